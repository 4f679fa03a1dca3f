// A log as a table: one row for each entry, with its timestamp, level, template and key-value pairs.
import { sampleIndices } from '../../common/sorting.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { findLevel, findTimestamp, parsePairs } from '../schema/log-fields.ts';
import { isVariableToken, splitEntry } from '../schema/log-templates.ts';
import { TEXT_CODEC } from '../values/column-types.ts';
import type { ColumnDefinition, TableDefinition } from './table.ts';
import { defineTextTable } from './text-table.ts';

const SAMPLE_ROW_COUNT = 200;
/** The share of the sampled entries that must have a key for it to be listed. */
const MIN_LISTED_KEY_RATIO = 0.02;
const MAX_LISTED_KEY_COUNT = 40;
const MAX_TEMPLATE_LENGTH = 400;
const MAX_CACHED_TEMPLATE_COUNT = 2000;

export function defineLogTable(schema: DocumentSchema): TableDefinition {
  const textTable = defineTextTable(schema);
  const { rowCount } = textTable;
  const textColumns = textTable.getColumns().filter(({ name }) => name !== 'heading');
  const textColumn = textColumns.find(({ name }) => name === 'text')!;
  const getEntry = (row: number): string => textColumn.getCell(row)!;
  const timestampColumn: ColumnDefinition = { name: 'timestamp', getCell: (row) => findTimestamp(getEntry(row)) };
  const formatTemplate = createTemplateFormatter();
  const derivedColumns: ColumnDefinition[] = [
    timestampColumn,
    { name: 'level', codec: TEXT_CODEC, getCell: (row) => findLevel(getEntry(row)) },
    { name: 'template', codec: TEXT_CODEC, getCell: (row) => formatTemplate(getEntry(row)) },
  ];

  function definePairColumn(key: string): ColumnDefinition {
    const foldedKey = key.toLowerCase();
    const keyPattern = new RegExp(`${RegExp.escape(key)}"?[=:]`, 'i');
    return {
      name: key,
      getCell(row) {
        const entry = getEntry(row);
        if (!keyPattern.test(entry)) return undefined;
        return parsePairs(entry).find((pair) => pair.key.toLowerCase() === foldedKey)?.value;
      },
    };
  }

  function getColumns(): ColumnDefinition[] {
    const rows = sampleIndices(rowCount, SAMPLE_ROW_COUNT);
    // A pair such as `level=info` is already the derived column of its name.
    const isDuplicate = (column: ColumnDefinition): boolean => {
      const derived = derivedColumns.find(({ name }) => name === column.name.toLowerCase());
      const isSameCell = (row: number): boolean =>
        [undefined, derived!.getCell(row)?.toLowerCase()].includes(column.getCell(row)?.toLowerCase());
      return derived !== undefined && rows.every(isSameCell);
    };
    const pairColumns = findFrequentKeys(rows.map(getEntry))
      .map(definePairColumn)
      .filter((column) => !isDuplicate(column));
    const hideIfEmpty = (column: ColumnDefinition): ColumnDefinition => ({
      ...column,
      isHidden: rows.every((row) => column.getCell(row) === undefined),
    });
    return [...textColumns, ...derivedColumns.map(hideIfEmpty), ...pairColumns];
  }

  function findUnlistedColumn(name: string): ColumnDefinition | undefined {
    const column = definePairColumn(name);
    for (let row = 0; row < rowCount; row++) if (column.getCell(row) !== undefined) return column;
    return name.toLowerCase() === 'time' ? { ...timestampColumn, name, isHidden: true } : undefined;
  }

  return { ...textTable, getColumns, findUnlistedColumn };
}

/** Returns the keys by descending frequency. */
function findFrequentKeys(entries: string[]): string[] {
  const pairsByKey = Map.groupBy(entries.flatMap(parsePairs), ({ key }) => key.toLowerCase());
  return [...pairsByKey.values()]
    .filter(({ length }) => length >= MIN_LISTED_KEY_RATIO * entries.length)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_LISTED_KEY_COUNT)
    .map((pairs) => pairs[0]!.key);
}

/** The formatter returns the first line of `entry` without its timestamp, and with `*` for each token that has a digit. */
function createTemplateFormatter(): (entry: string) => string {
  const templatesByMessage = new Map<string, string>();
  return (entry) => {
    const [firstLine] = /^[^\n]*/.exec(entry.slice(0, MAX_TEMPLATE_LENGTH))!;
    // Messages that differ only in their numbers share a cache entry.
    const message = firstLine.replace(findTimestamp(firstLine) ?? '', '').replace(/\d+/g, '0');
    if (templatesByMessage.size >= MAX_CACHED_TEMPLATE_COUNT) templatesByMessage.clear();
    return templatesByMessage.getOrInsertComputed(message, replaceVariableTokens);
  };
}

const replaceVariableTokens = (message: string): string =>
  splitEntry(message)
    .map((token, index) => (index % 2 === 1 && isVariableToken(token) ? '*' : token))
    .join('')
    .replace(/^\[\s*\]/, '')
    .replace(/\s+/g, ' ')
    .trim();
