// Describes tables to the caller: their columns and types, and the values that a failed condition tested.
import { sortByScore } from '../../common/sorting.ts';
import { extractStems, formatCount } from '../../common/text.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { findGroupedList } from '../schema/paths.ts';
import type { ColumnBinding } from '../sql/bound-statement.ts';
import type { StatementResult } from '../sql/execute.ts';
import { formatIdentifier, quoteString } from '../sql/statement.ts';
import type { TableCatalog } from '../sql/table-catalog.ts';
import { describeColumn, listVisibleColumns } from '../sql/table-description.ts';
import type { Column, Table } from '../sql/table.ts';
import { formatList, truncateLine } from './quote.ts';
import type { ViewBuilder } from './view-builder.ts';

const MAX_NAME_LENGTH = 80;
const MAX_OTHER_TABLE_COUNT = 4;
const MIN_LISTED_ROW_COUNT = 3;
/** The length of a view's column list for each token of its budget. */
const COLUMN_LIST_CHARACTERS_PER_TOKEN = 0.25;
const MAX_TESTED_COLUMN_COUNT = 4;
const MAX_VALUE_COUNT = 12;
const MAX_VALUE_LENGTH = 50;
const MAX_DISTINCT_VALUE_COUNT = 5000;
/** A column of longer values is prose, for which a few examples are not representative. */
const MAX_MEAN_VALUE_LENGTH = 100;

const formatName = (name: string): string => formatIdentifier(truncateLine(name, MAX_NAME_LENGTH));

function formatColumn(column: Column): string {
  const { type } = describeColumn(column);
  return `${formatName(column.name)}${type === 'text' ? '' : ` (${type})`}`;
}

/**
 * Lists the columns of `SELECT *`, with every type but text, in about `maxLength` characters. When not all fit, the
 * shallowest are listed, and `a.*` stands for the other fields of `a`.
 */
export function formatColumnList(table: Table, maxLength: number): string {
  const columns = listVisibleColumns(table);
  const getCost = ({ name }: Column): number => name.split('.').length + (/(?:url|href|self)s?$/i.test(name) ? 10 : 0);
  const listed = new Set<Column>();
  let remainingLength = maxLength;
  for (const column of sortByScore(columns, (each) => -getCost(each))) {
    remainingLength -= Math.min(column.name.length, MAX_NAME_LENGTH) + 2;
    if (remainingLength < 0) break;
    listed.add(column);
  }
  const omitted = columns.filter((column) => !listed.has(column));
  const prefixes = new Set(
    omitted.flatMap(({ name }) => (name.includes('.') ? [`${formatName(name.split('.', 1)[0]!)}.*`] : [])),
  );
  const names = [
    ...columns.filter((column) => listed.has(column)).map(formatColumn),
    ...[...prefixes].slice(0, MAX_VALUE_COUNT),
  ];
  const rest = omitted.length > 0 ? ` (${formatCount(omitted.length)} more: SELECT * FROM result LIMIT 0)` : '';
  return `Columns: ${names.join(', ')}${rest}`;
}

/** Lists what a follow-up statement can read. The columns of plain text are in the tool's definition. */
export function addColumnList(view: ViewBuilder, catalog: TableCatalog): void {
  const { contentKind } = catalog.schema;
  if (contentKind === 'prose' || contentKind === 'page') return;
  const usedTokens = view.usedTokens;
  view.addSummaryLine(formatColumnList(catalog.mainTable, COLUMN_LIST_CHARACTERS_PER_TOKEN * view.budget));
  for (const line of [...describeMapOfLists(catalog.schema), ...listOtherTables(catalog, MAX_OTHER_TABLE_COUNT)])
    view.addSummaryLine(line);
  view.overheadTokens += view.usedTokens - usedTokens;
}

/** Returns one line when the result is a map of lists, where a count of keys and a count of items are easily confused. */
function describeMapOfLists({ lists: [list] }: DocumentSchema): string[] {
  const map = list?.name === '*' ? list : list?.parent;
  const items = map?.name === '*' ? findGroupedList(map) : undefined;
  if (!map || !items) return [];
  const keyNoun = map.keyName === 'path' ? 'paths' : 'keys';
  return [
    `The result has ${formatCount(map.nodes.length)} ${keyNoun}, with ${formatCount(items.nodes.length)} items under them.`,
  ];
}

/** Returns one line, or none when the result has no other list. */
export function listOtherTables(catalog: TableCatalog, maxCount: number): string[] {
  const otherTables = catalog.tables.slice(1).filter(({ definition }) => definition.rowCount >= MIN_LISTED_ROW_COUNT);
  const names = otherTables.map(({ definition }) => formatName(definition.name));
  return names.length > 0 ? [`Other tables: ${formatList(names, maxCount)}`] : [];
}

export function describeTestedValues({ testedColumns, soughtTexts }: StatementResult): string[] {
  const searchStems = new Set(soughtTexts.flatMap(extractStems));
  return testedColumns
    .slice(0, MAX_TESTED_COLUMN_COUNT)
    .flatMap((binding) => describeValues(binding, searchStems) ?? []);
}

function describeValues({ column, variant }: ColumnBinding, searchStems: Set<string>): string | undefined {
  const { codec, values } = column.getTyped(variant);
  const name = formatName(column.name);
  const formatCell = (row: number): string =>
    quoteString(truncateLine(column.definition.getCell(row) ?? '', MAX_VALUE_LENGTH));
  const entriesByValue = new Map<string | number, { row: number; count: number }>();
  let [minRow, maxRow, totalLength, valueCount] = [-1, -1, 0, 0];
  for (const [row, value] of values.entries()) {
    if (value === null) continue;
    if (minRow < 0 || value < values[minRow]!) minRow = row;
    if (maxRow < 0 || value > values[maxRow]!) maxRow = row;
    totalLength += typeof value === 'string' ? value.length : 0;
    valueCount++;
    if (entriesByValue.size < MAX_DISTINCT_VALUE_COUNT) entriesByValue.getOrInsert(value, { row, count: 0 }).count++;
  }
  if (valueCount === 0) return `${name} is NULL in every row.`;
  const isOrdered = codec.type !== 'text' && codec.type !== 'json';
  if (isOrdered && entriesByValue.size > MAX_VALUE_COUNT)
    return `${name} (${codec.type}) ranges from ${formatCell(minRow)} to ${formatCell(maxRow)}.`;
  if (codec.type === 'text' && totalLength / valueCount > MAX_MEAN_VALUE_LENGTH) return undefined;
  // Values that share a word with the sought text come first, then the most frequent.
  const ranked = sortByScore(entriesByValue, ([value, { count }]) => {
    const sharedCount = extractStems(String(value).slice(0, MAX_MEAN_VALUE_LENGTH)).filter((stem) =>
      searchStems.has(stem),
    ).length;
    return sharedCount + count / (valueCount + 1);
  });
  const examples = ranked.slice(0, MAX_VALUE_COUNT).map(([, { row }]) => formatCell(row));
  return `${name} ${ranked.length > MAX_VALUE_COUNT ? 'has values such as' : 'holds only'} ${examples.join(', ')}.`;
}
