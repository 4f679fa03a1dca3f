// Summarizes the structure of a result, for broad questions and for questions without a match.
import { sortByScore } from '../../common/sorting.ts';
import { formatCount } from '../../common/text.ts';
import { getNodeText } from '../../formats/document.ts';
import { describeListItems, isRecordList } from '../schema/document-schema.ts';
import { getFieldProfile, isCategoricalField } from '../schema/field-profile.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { ERROR_LEVEL_PATTERN, ERROR_WORD_PATTERN, getTemplateId, WARNING_PATTERN } from '../schema/log-templates.ts';
import { getAncestors, getTextLength, isEmpty } from '../schema/nodes.ts';
import { formatPath, getDescendantPaths, getPathDepth, type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { addNode } from './add-nodes.ts';
import { addOutline } from './outline.ts';
import { formatList, quoteName, quoteSummaryValue, truncateLine } from './quote.ts';
import { DETAILED_ROW_LENGTH } from './row-selector.ts';
import type { ViewBuilder } from './view-builder.ts';
import { COLUMN, OVERVIEW_SHARE } from './weights.ts';

const MAX_VALUE_LENGTH = 60;
const MAX_PASSAGE_COUNT = 500;
const MAX_LIST_COUNT = 4;
const MIN_LIST_SIZE = 3;
const MAX_NOUN_LENGTH = 120;
const MAX_CATEGORY_COUNT = 3;
const MAX_CATEGORY_DEPTH = 3;
const MAX_CATEGORY_CANDIDATE_COUNT = 300;
const MAX_GROUP_COUNT = 6;
const MAX_TEMPLATE_COUNT = 200;
const MAX_SEVERITY_SCAN_LENGTH = 400;
const MAX_ERROR_LABEL_LENGTH = 30;
const SEVERITY_SCORES: [RegExp, number][] = [
  [ERROR_LEVEL_PATTERN, 6],
  [WARNING_PATTERN, 4],
  [ERROR_WORD_PATTERN, 3],
];
const DEFAULT_SEVERITY_SCORE = -5;

export function addOverview(view: ViewBuilder, context: SearchContext, tokenLimit: number): void {
  const { schema } = context;
  const getPartialLimit = (share: number): number => view.usedTokens + (tokenLimit - view.usedTokens) * share;
  const addUntilFull = (nodes: Iterable<number>, targetLength: number): void => {
    for (const node of nodes) if (!addNode(view, context, node, { targetLength, tokenLimit })) return;
  };
  const addDetailedRow = (node: number, share: number): boolean =>
    addNode(view, context, node, { targetLength: DETAILED_ROW_LENGTH, tokenLimit: getPartialLimit(share) });

  if (schema.contentKind === 'log') return addLogTemplates(view, context, tokenLimit);
  if (schema.contentKind !== 'records' && schema.contentKind !== 'object') {
    addOutline(view, getPartialLimit(OVERVIEW_SHARE.outline));
    return addUntilFull(schema.paths.text.nodes.subarray(0, MAX_PASSAGE_COUNT), 0);
  }

  const mainList = schema.lists[0];
  for (const list of schema.lists.slice(1, MAX_LIST_COUNT).filter(({ nodes }) => nodes.length >= MIN_LIST_SIZE)) {
    const line = `${formatCount(list.nodes.length)} ${truncateLine(describeListItems(schema, list), MAX_NOUN_LENGTH)}`;
    view.addSummaryLine(line, getPartialLimit(OVERVIEW_SHARE.listSizes));
  }
  for (const field of mainList && isRecordList(mainList) ? findCategoryFields(mainList) : []) {
    view.addSummaryLine(
      describeCategory(field, formatPath(field, mainList)),
      getPartialLimit(OVERVIEW_SHARE.categories),
    );
  }
  if (schema.contentKind === 'object' || !mainList) return addUntilFull(schema.units.nodes, DETAILED_ROW_LENGTH);
  // The objects that enclose the list often contain its totals.
  for (const ancestor of getAncestors(schema.document, mainList.nodes[0]!).reverse())
    addDetailedRow(ancestor, OVERVIEW_SHARE.listAncestors);
  if (mainList.nodes.length > MIN_LIST_SIZE && context.ranking.matches.length === 0)
    addDetailedRow(mainList.nodes[0]!, OVERVIEW_SHARE.sampleRecord);
  const hasKeyFields = isRecordList(mainList) && getKeyFields(mainList).fields.length > 0;
  addUntilFull(mainList.nodes, hasKeyFields ? 0 : DETAILED_ROW_LENGTH);
}

/** Lists the most frequent values without counts, since every figure comes from a statement. */
function describeCategory({ document, nodes }: Path, label: string): string {
  const nodesByValue = Map.groupBy(
    nodes.filter((node) => !isEmpty(document, node)),
    (node) => getNodeText(document, node),
  );
  const values = sortByScore(nodesByValue, ([, { length }]) => length).map(([value]) =>
    quoteSummaryValue(value, MAX_VALUE_LENGTH),
  );
  return `Values of ${quoteName(label, MAX_NOUN_LENGTH)}, most frequent first: ${formatList(values, MAX_GROUP_COUNT)}`;
}

function findCategoryFields(list: Path): Path[] {
  const categories = getDescendantPaths(list, false)
    .filter(
      (path) =>
        getPathDepth(path, list) <= MAX_CATEGORY_DEPTH && path.nodes.length > list.nodes.length * COLUMN.minPresence,
    )
    .slice(0, MAX_CATEGORY_CANDIDATE_COUNT)
    .filter((path) => isCategoricalField(path) && getFieldProfile(path).type !== 'number' && !/id$/i.test(path.name));
  return sortByScore(
    categories,
    (path) =>
      (getFieldProfile(path).type === 'flag' ? -1 : 0) - getPathDepth(path) - getFieldProfile(path).distinctRatio,
  ).slice(0, MAX_CATEGORY_COUNT);
}

/** Adds one entry per log template: errors, then warnings, then the most frequent templates. */
function addLogTemplates(view: ViewBuilder, context: SearchContext, tokenLimit: number): void {
  const { document, paths } = context.schema;
  const entriesByTemplate = Map.groupBy(paths.text.nodes, (node) => getTemplateId(context.schema, node));
  const computePriority = (entries: number[]): number => {
    const text = getNodeText(document, entries[0]!).slice(0, MAX_SEVERITY_SCAN_LENGTH);
    const severity = SEVERITY_SCORES.find(([pattern]) => pattern.test(text))?.[1] ?? DEFAULT_SEVERITY_SCORE;
    return severity + Math.log(entries.length) + entries.at(-1)! / document.size;
  };
  const request = { targetLength: 0, tokenLimit };
  addNode(view, context, paths.text.nodes.at(-1)!, request);
  for (const entries of sortByScore(entriesByTemplate.values(), computePriority).slice(0, MAX_TEMPLATE_COUNT)) {
    const node = entries[0]!;
    if (!addNode(view, context, node, { ...request, duplicates: entries.slice(1) })) return;
    // The message of a bare "Error:" label is in the following lines.
    const isErrorLabel =
      getTextLength(document, node) < MAX_ERROR_LABEL_LENGTH && ERROR_WORD_PATTERN.test(getNodeText(document, node));
    for (const nextNode of isErrorLabel ? [node + 1, node + 2] : [])
      if (nextNode < document.size) addNode(view, context, nextNode, request);
  }
}
