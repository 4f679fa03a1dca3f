// Adds the records with the highest or lowest values of a field, for a superlative that no statement accounts for.
import { sortByScore } from '../../common/sorting.ts';
import { splitWords } from '../../common/words.ts';
import { KEYWORDS } from '../planner/vocabulary.ts';
import { findRecordList, getFieldNodes } from '../schema/document-schema.ts';
import { getFieldProfile } from '../schema/field-profile.ts';
import { getPathKeys, type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { describeCurrencyColumn } from '../sql/currency-notes.ts';
import { describeConversion } from '../sql/execute.ts';
import { formatIdentifier } from '../sql/statement.ts';
import type { TableCatalog } from '../sql/table-catalog.ts';
import { isTextType } from '../values/codec.ts';
import { addNode } from './add-nodes.ts';
import { truncateLine } from './quote.ts';
import type { ViewBuilder } from './view-builder.ts';
import { BUDGET_INCREMENT, COLUMN } from './weights.ts';

const MAX_FIELD_COUNT = 2;
const RECORD_COUNT = 5;
const MAX_NAME_LENGTH = 80;
const TOTAL_KEY_PATTERN = /^(?:total|count|total_?count)$/i;

export function addExtremes(view: ViewBuilder, context: SearchContext, catalog: TableCatalog): void {
  const { schema } = context;
  const superlative = splitWords(context.question.text)
    .map((word) => KEYWORDS.get(word))
    .find((keyword) => keyword?.type === 'superlative' && keyword.measure !== 'position');
  if (!superlative) return;
  const isDescending = superlative.aggregate === 'max';
  const tokenLimit = view.usedTokens + BUDGET_INCREMENT.extremes * view.budget;
  for (const field of findNumericFields(context)) {
    const list = findRecordList(field)!;
    const table = catalog.getTable(list);
    const column = table.findColumn(getPathKeys(field, list).join('.'));
    if (!column?.isScalar) continue;
    const { codec, values } = column.getTyped();
    if (isTextType(codec.type)) continue;
    // An integer past 2^53 is a string.
    const rows = sortByScore(
      values.keys().filter((row) => values[row] !== null),
      (row) => (isDescending ? 1 : -1) * Number(values[row]),
    ).slice(0, RECORD_COUNT);
    const areAllShown = rows.every((row) => {
      const record = list.nodes[row]!;
      const root = schema.units.nodes[schema.units.unitByNode[record]!]!;
      const requiredNodes = getFieldNodes(schema, field, record);
      return addNode(view, context, root, { targetLength: 0, requiredNodes, tokenLimit });
    });
    if (!areAllShown || rows.length === 0) continue;
    const name = formatIdentifier(truncateLine(column.name, MAX_NAME_LENGTH));
    const summary = `The rows include the ${rows.length} ${isDescending ? 'highest' : 'lowest'} values of ${name}.`;
    const binding = { table, column };
    // The notes share the line, so that a view never has the summary without them.
    view.addSummaryLine([summary, ...describeConversion(binding), ...describeCurrencyColumn(binding)].join(' '));
  }
}

/** A mentioned object, such as `reactions`, stands for its total. */
function findNumericFields({ mentions }: SearchContext): Path[] {
  const fields = mentions
    .values()
    .filter(({ questionScore }) => questionScore > COLUMN.minNearestMention)
    .map(({ path }) => path.children.values().find(({ name }) => TOTAL_KEY_PATTERN.test(name)) ?? path)
    .filter((path) => path.nodes.length > RECORD_COUNT && findRecordList(path))
    .filter((path) => getFieldProfile(path).type === 'number');
  return [...new Set(fields.take(MAX_FIELD_COUNT))];
}
