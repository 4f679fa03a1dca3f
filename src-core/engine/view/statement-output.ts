// Renders a statement's output within a token budget, and reports what was omitted.
import type { Span } from '../../api/call.ts';
import { GAP } from '../../api/markers.ts';
import { formatCount } from '../../common/text.ts';
import type { StatementFailure, StatementResult } from '../sql/execute.ts';
import type { OutputRow } from '../sql/output-cells.ts';
import { MAX_CELL_LENGTH } from '../sql/runner.ts';
import type { Cell } from '../values/column-types.ts';
import { countTokens, isCertainlyOverTokenLimit } from '../values/tokens.ts';
import { describeTestedValues, formatColumnList, listOtherTables } from './column-list.ts';
import {
  alignToCodePoint,
  escapeMarkers,
  formatList,
  joinRanges,
  quoteCell,
  quoteJsonString,
  quoteName,
  truncateLine,
} from './quote.ts';

export interface RenderedStatement {
  /** Follows the reply's tag. */
  headline: string;
  /** The statement, its output and its notes. Empty for a statement that did not run. */
  body: string;
  kept: Span[];
  listsColumns?: boolean;
}

interface Layout {
  columnIndices: number[];
  maxCellLength: number;
}

const SEPARATOR = ' | ';
const NULL_TEXT = 'NULL';
/** A cell that would be read as a null or as one of the reply's own lines. */
const RESERVED_CELL_PATTERN = /^(?:NULL$|(?:SQL|Coverage|Note): )/i;
const CELL_LENGTHS = [MAX_CELL_LENGTH, 4000, 1500, 600, 300];
const MIN_CELL_LENGTH = 80;
const MAX_NAME_LENGTH = 80;
const MAX_NOTE_LENGTH = 300;
const MAX_NOTE_COUNT = 8;
/** A few wide rows are easier to read with each name beside its value. */
const MIN_LABELED_COLUMN_COUNT = 13;
const MAX_LABELED_ROW_COUNT = 3;
const MAX_EXCERPT_COUNT = 3;
const MAX_COLUMN_LIST_LENGTH = 6000;
const MAX_TABLE_NAME_COUNT = 12;
const HEADLINE_TOKENS = 70;
/** Of the budget, and of what the statement leaves of it. */
const MAX_SQL_SHARE = 0.7;
const MAX_NOTE_SHARE = 0.7;

/** `keywords` choose the part of a long value that is shown, after the texts that the statement seeks. */
export function renderStatement(result: StatementResult, maxTokens: number, keywords: string[]): RenderedStatement {
  const { rows, columns } = result;
  const sqlLine = `SQL: ${truncateSql(result.sql, maxTokens)}`;
  const noteShare = result.isEmpty ? 1 : MAX_NOTE_SHARE;
  const notes = renderNotes(result, noteShare * (maxTokens - HEADLINE_TOKENS - countTokens(sqlLine)));
  const rowTokens = maxTokens - HEADLINE_TOKENS - countTokens([sqlLine, ...notes].join('\n'));
  const patterns = [result.soughtTexts, keywords]
    .filter(({ length }) => length > 0)
    .map((texts) => new RegExp(texts.map((text) => RegExp.escape(text)).join('|'), 'gi'));

  const layouts = listLayouts(result);
  let layout = layouts[0]!;
  let lines: string[] = [];
  for (layout of layouts) {
    lines = renderRows(result, layout, rowTokens, patterns);
    if (lines.length > rows.length) break;
  }
  if (lines.length <= 1 && rows.length > 0) {
    layout = { ...layout, maxCellLength: MIN_CELL_LENGTH };
    lines = renderRows(result, layout, rowTokens, patterns);
  }

  const shownRows = rows.slice(0, Math.max(0, lines.length - 1));
  const isCut = (cell: Cell): boolean => (cell?.length ?? 0) > layout.maxCellLength;
  const hasCutCells = shownRows.some(({ cells }) => layout.columnIndices.some((index) => isCut(cells[index])));
  const omittedNames = columns
    .filter((_, index) => !layout.columnIndices.includes(index) && !isBlankColumn(result, index))
    .map(({ name }) => quoteName(name, MAX_NAME_LENGTH));
  if (omittedNames.length > 0)
    notes.push(`Note: Select these by name to see them: ${formatList(omittedNames, MAX_NOTE_COUNT)}.`);
  const isComplete = shownRows.length === result.rowCount && !hasCutCells && omittedNames.length === 0;
  return {
    headline: formatHeadline(result, shownRows.length, isComplete, hasCutCells),
    body: escapeMarkers(
      [[sqlLine, ...lines].filter(Boolean).join('\n'), notes.join('\n')].filter(Boolean).join('\n\n'),
    ),
    kept: shownRows.flatMap((row) =>
      layout.columnIndices.flatMap((index) => (isCut(row.cells[index]) ? [] : (row.getSpan(index) ?? []))),
    ),
  };
}

function truncateSql(sql: string, maxTokens: number): string {
  let text = sql;
  while (text.length > MAX_NOTE_LENGTH && countTokens(text) > MAX_SQL_SHARE * maxTokens)
    text = truncateLine(sql, Math.floor(text.length / 2));
  return text;
}

/** Always includes the first note, and counts those that do not fit. */
function renderNotes(result: StatementResult, maxTokens: number): string[] {
  const notes = [...result.notes, ...(result.isEmpty ? describeTestedValues(result) : [])];
  const lines = notes.slice(0, MAX_NOTE_COUNT).map((note) => `Note: ${truncateLine(note, 2 * MAX_NOTE_LENGTH)}`);
  while (lines.length > 1 && countTokens(lines.join('\n')) > maxTokens) lines.pop();
  const omittedCount = notes.length - lines.length;
  return omittedCount > 0 ? [...lines, `Note: ${omittedCount} more did not fit.`] : lines;
}

export function renderFailure({ error, tables, catalog }: StatementFailure, maxTokens: number): RenderedStatement {
  const columnLists = tables.map((table) =>
    formatColumnList(table, Math.min(maxTokens, MAX_COLUMN_LIST_LENGTH) / tables.length),
  );
  return {
    headline: `The statement did not run. ${truncateLine(error.message, 2 * MAX_NOTE_LENGTH)}`,
    body: escapeMarkers(
      [...columnLists, ...(tables.length > 0 ? listOtherTables(catalog, MAX_TABLE_NAME_COUNT) : [])].join('\n'),
    ),
    kept: [],
    listsColumns: tables.length > 0,
  };
}

/** A column of `*` that has no value in any row. */
const isBlankColumn = ({ columns, rows }: StatementResult, index: number): boolean =>
  columns[index]!.isImplicit && rows.length > 0 && rows.every(({ cells }) => cells[index] === undefined);

/** In descending order of size. Only columns of `*` are dropped: links first, then nested fields. */
function listLayouts(result: StatementResult): Layout[] {
  const { columns, rows, testedColumns } = result;
  const isOptional = (index: number): boolean =>
    columns[index]!.isImplicit && !testedColumns.some(({ column }) => column === columns[index]!.source?.column);
  const isLink = (index: number): boolean =>
    /^\w+:\/\//.test(rows.find(({ cells }) => cells[index])?.cells[index] ?? '');
  const getDepth = (index: number): number => columns[index]!.name.split('.').length;
  const all = [...columns.keys()].filter((index) => !isBlankColumn(result, index));
  const withoutLinks = all.filter((index) => !isOptional(index) || !isLink(index));
  const minDepth = Math.min(...withoutLinks.map(getDepth));
  const shallow = withoutLinks.filter((index) => !isOptional(index) || getDepth(index) <= minDepth + 1);
  const longestLength = rows.reduce(
    (max, { cells }) => cells.reduce((length, cell) => Math.max(length, cell?.length ?? 0), max),
    0,
  );
  const lengths = CELL_LENGTHS.filter((length, index) => index === 0 || length < longestLength);
  return [
    ...(withoutLinks.length < all.length && all.length < MIN_LABELED_COLUMN_COUNT
      ? [{ columnIndices: all, maxCellLength: MAX_CELL_LENGTH }]
      : []),
    ...lengths.map((maxCellLength) => ({ columnIndices: withoutLinks.length > 0 ? withoutLinks : all, maxCellLength })),
    ...(shallow.length < withoutLinks.length ? [{ columnIndices: shallow, maxCellLength: lengths.at(-1)! }] : []),
  ];
}

/** Returns the header, which is empty for labeled rows, and then the rows that fit in `maxTokens`. */
function renderRows(
  { columns, rows }: StatementResult,
  { columnIndices, maxCellLength }: Layout,
  maxTokens: number,
  patterns: RegExp[],
): string[] {
  const isLabeled =
    columnIndices.length >= MIN_LABELED_COLUMN_COUNT && rows.length > 0 && rows.length <= MAX_LABELED_ROW_COUNT;
  const getName = (index: number): string => quoteName(columns[index]!.name, MAX_NAME_LENGTH);
  function renderRow({ cells }: OutputRow): string {
    const indices = isLabeled ? columnIndices.filter((index) => cells[index] !== undefined) : columnIndices;
    return (
      indices
        .map((index) => `${isLabeled ? `${getName(index)}: ` : ''}${renderCell(cells[index], maxCellLength, patterns)}`)
        .join(SEPARATOR) || NULL_TEXT
    );
  }

  const header = isLabeled ? '' : columnIndices.map(getName).join(SEPARATOR);
  let remainingTokens = maxTokens - countTokens(header);
  if (remainingTokens < 0) return [];
  const lines = [header];
  for (const row of rows) {
    const line = renderRow(row);
    if (isCertainlyOverTokenLimit(line, remainingTokens)) break;
    remainingTokens -= countTokens(line) + 1;
    if (remainingTokens < 0) break;
    lines.push(line);
  }
  return lines;
}

function renderCell(cell: Cell, maxLength: number, patterns: RegExp[]): string {
  if (cell === undefined) return NULL_TEXT;
  const text = cell.length > maxLength ? joinRanges(cell, selectExcerptRanges(cell, maxLength, patterns)) : cell;
  return RESERVED_CELL_PATTERN.test(text) ? quoteJsonString(text) : quoteCell(text);
}

/** Returns ranges around the first matches of the first pattern that matches, or else the start of `text`. */
function selectExcerptRanges(text: string, maxLength: number, patterns: RegExp[]): Span[] {
  const pattern = patterns.find((each) => text.search(each) >= 0);
  const minDistance = maxLength / MAX_EXCERPT_COUNT;
  const offsets: number[] = [];
  for (const { index } of pattern ? text.matchAll(pattern) : []) {
    if (index >= (offsets.at(-1) ?? -Infinity) + minDistance && offsets.push(index) === MAX_EXCERPT_COUNT) break;
  }
  const length = Math.floor(maxLength / Math.max(1, offsets.length));
  return (offsets.length > 0 ? offsets : [0]).map((offset) => {
    const start = Math.max(0, Math.min(offset - Math.floor(length / 3), text.length - length));
    return { start: alignToCodePoint(text, start), end: alignToCodePoint(text, start + length) };
  });
}

function formatHeadline(
  { rowCount, offset, tables, isEmpty, testedColumns }: StatementResult,
  shownCount: number,
  isComplete: boolean,
  hasCutCells: boolean,
): string {
  const formatRows = (count: number): string => `${formatCount(count)} ${count === 1 ? 'row' : 'rows'}`;
  const sources = tables.map(
    ({ definition }) => `${formatCount(definition.rowCount)} ${truncateLine(definition.rowNoun, MAX_NAME_LENGTH)}`,
  );
  const origin = sources.length > 0 ? `, from ${sources.join(' and ')}` : '';
  if (isEmpty && testedColumns.length > 0) return `No row passes the conditions${origin}.`;
  if (isComplete) return `Complete: ${formatRows(rowCount)}${origin}.`;
  const nextOffset = offset + shownCount;
  const range =
    shownCount === rowCount
      ? `all ${formatRows(rowCount)}`
      : `${formatCount(shownCount)} of ${formatRows(rowCount)}${offset > 0 ? ` at offset ${offset}` : ''}`;
  return [
    `Partial: ${range}${origin}.`,
    nextOffset < rowCount &&
      (shownCount > 0
        ? `For the next, call winnow_query with this sql and offset ${nextOffset}.`
        : 'Select fewer columns.'),
    hasCutCells && `${GAP} marks a gap in a long value; select fewer rows to see it whole.`,
  ]
    .filter(Boolean)
    .join(' ');
}
