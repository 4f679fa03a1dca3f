import { type Row, visitRows } from './csv-rows.ts';

const DELIMITERS = ['\t', ';', '|', ','];
const SEPARATOR_LINE = /^"?sep=([^\s"']|\t)"?\n/i;
const COMMENT_LINES = /(?:#.*\n+)*/y;
const SAMPLE_ROWS = 60;
const SAMPLE_LENGTH = 200_000;
const MAX_TITLE_ROWS = 12;
const MAX_COLUMN_NAME_LENGTH = 300;
/** The fraction of rows that must have the table's width, by the evidence that the first row gives. */
const MIN_UNIFORM_RATIO = { noHeader: 0.95, ambiguousHeader: 0.8, header: 0.7 };
const MIN_NEAR_WIDTH_RATIO = 0.85;
export const NUMBER = /^[^\p{L}\d]{0,3}\d[\d\s.,:/'TZ+-]*[^\p{L}\d]{0,2}$/u;
export const MISSING_VALUE = /^(?:#?n\/?a|nan|none|null|unknown|-*|\?)$/i;
const PERIOD = /^(?:(?:19|20)\d\d(?:-\d\d){0,2}|\d\d?\/\d\d?\/\d{2,4})$/;
const PATH_URL_OR_EMAIL = /^(?:\.{0,2}\/|\w+:\/\/|[A-Z]:\\)\S|^[^\s@]+@[^\s@]+\.\w+$/;
/** Lists, code and sentences. A wide table's names may be survey questions, so only its first name is tested. */
const INVALID_FIRST_NAME = /^[-*>] |^[[{<]|^\/[/*]|\{/;
const INVALID_NAME = /^# |[={]|\d\d:\d\d|: .* .* |[.!?] \p{Lu}.* .* .* |^[^(]*\)|\([^)]*$|^(?:\S+ ){14}/u;

export interface CsvLayout {
  delimiter: string;
  /** The offset of the title rows, after any `sep=` line. */
  from: number;
  width: number;
  /** The header, or else the first record. */
  first: Row;
  hasHeader: boolean;
  /** The first rows after `first`. */
  body: Row[];
}

/** Infers the delimiter and the first row of the table. Detection is less strict with `hasTableExtension`. */
export function inferCsvLayout(text: string, hasTableExtension: boolean): CsvLayout | undefined {
  const declared = SEPARATOR_LINE.exec(text.slice(0, 10));
  const sample = text.slice(0, SAMPLE_LENGTH);
  const isDeclaredTable = hasTableExtension || declared !== null;
  const countUniformCells = (layout: CsvLayout): number =>
    (computeUniformRatio(layout) * layout.body.length + 1) * layout.width;
  return (declared ? [declared[1]!] : DELIMITERS)
    .flatMap(
      (delimiter) => inferLayoutWithDelimiter(delimiter, sample, declared?.[0].length ?? 0, isDeclaredTable) ?? [],
    )
    .filter((layout) =>
      isDeclaredTable ? computeRowRatio(layout, ({ cells }) => cells.length > 1) > 0.5 : isTable(layout, sample),
    )
    .toSorted((a, b) => Number(b.hasHeader) - Number(a.hasHeader) || countUniformCells(b) - countUniformCells(a))[0];
}

export function countNonEmptyCells({ cells }: Row): number {
  return cells.filter(({ text }) => text !== '').length;
}

function inferLayoutWithDelimiter(
  delimiter: string,
  sample: string,
  from: number,
  isDeclaredTable: boolean,
): CsvLayout | undefined {
  if (!sample.includes(delimiter)) return undefined;
  const rows: Row[] = [];
  visitRows(sample, findLastCommentStart(sample, from), delimiter, (row) => rows.push(row) === SAMPLE_ROWS);
  const width = findMode(rows.map(({ cells }) => cells.length).filter((length) => length > 1));
  const nonEmptyCounts = rows.map(countNonEmptyCells);
  const minNonEmptyCount = Math.max(1, Math.min(Math.max(...nonEmptyCounts), width) / 2);
  // A header may lack the name of a first column that numbers the rows.
  const index = rows
    .slice(0, MAX_TITLE_ROWS)
    .findIndex(
      ({ cells }, rowIndex) =>
        cells.length + (cells.length > 2 ? 1 : 0) >= width &&
        nonEmptyCounts[rowIndex]! > minNonEmptyCount &&
        nonEmptyCounts[rowIndex]! + 1 >= (nonEmptyCounts[rowIndex + 1] ?? 0),
    );
  const first = rows[index];
  const body = rows.slice(index + 1);
  if (!first || body.length < (isDeclaredTable ? 1 : 2)) return undefined;
  return { delimiter, from, width, first, hasHeader: isHeader(first, body[0]!, isDeclaredTable), body };
}

/** Returns the offset of the last leading comment line, which may be the header, or `from` if there is none. */
function findLastCommentStart(sample: string, from: number): number {
  COMMENT_LINES.lastIndex = from;
  return from + COMMENT_LINES.exec(sample)![0].trimEnd().lastIndexOf('\n') + 1;
}

function computeRowRatio({ body }: CsvLayout, predicate: (row: Row) => boolean): number {
  return body.filter(predicate).length / body.length;
}

export function computeUniformRatio(layout: CsvLayout): number {
  return computeRowRatio(layout, ({ cells }) => cells.length === layout.width);
}

/** Excludes prose, code, logs and ruled tables, which also contain delimiters. */
function isTable(layout: CsvLayout, sample: string): boolean {
  const { delimiter, width, first, body } = layout;
  const hasBorder = delimiter === '|' && first.cells[0]!.text === '';
  const isRuled = /^[-=+|: ]+$/.test(sample.slice(body[0]!.start, body[0]!.end));
  const isIndented = width < 4 && computeRowRatio(layout, ({ start }) => /[ \t]/.test(sample[start]!)) > 0.5;
  if (hasBorder || isRuled || isIndented) return false;

  const uniformRatio = computeUniformRatio(layout);
  const isSpaced =
    delimiter !== '\t' && computeRowRatio(layout, ({ cells }) => sample[(cells[1]?.start ?? 0) - 1] === ' ') > 0.5;
  if (!layout.hasHeader) {
    const hasTitle = /^[^#\n]/m.test(sample.slice(0, first.start));
    const isLog = /\d\d:\d\d,\d{3} /.test(sample.slice(first.start, first.end));
    return (
      uniformRatio > MIN_UNIFORM_RATIO.noHeader &&
      (width > 2 || delimiter === '\t') &&
      delimiter !== '|' &&
      !hasTitle &&
      !isSpaced &&
      !isLog
    );
  }
  if (isSpaced || width === 2)
    return (
      uniformRatio > MIN_UNIFORM_RATIO.ambiguousHeader &&
      first.cells.every(({ text }) => text.split(' ').length <= 3 && !text.endsWith('.'))
    );
  const isNearTableWidth = ({ cells }: Row): boolean =>
    cells.length > width / 2 && cells.length <= first.cells.length + 1;
  return uniformRatio > MIN_UNIFORM_RATIO.header || computeRowRatio(layout, isNearTableWidth) > MIN_NEAR_WIDTH_RATIO;
}

function isHeader({ cells }: Row, next: Row, isDeclaredTable: boolean): boolean {
  const isWide = cells.length > 5;
  return cells.every(({ text }, column) => {
    // A table may have a column for each year or day.
    if (PERIOD.test(text)) return !PERIOD.test(next.cells[column]?.text ?? '');
    if (PATH_URL_OR_EMAIL.test(text) && PATH_URL_OR_EMAIL.test(next.cells[column]?.text ?? '')) return false;
    if (text.length > MAX_COLUMN_NAME_LENGTH || NUMBER.test(text)) return false;
    return (
      isDeclaredTable ||
      (isWide && column > 0) ||
      !(INVALID_FIRST_NAME.test(text) || (!isWide && INVALID_NAME.test(text)))
    );
  });
}

function findMode(values: number[]): number {
  const countOccurrences = (value: number): number => values.filter((other) => other === value).length;
  return values.reduce((best, value) => (countOccurrences(value) > countOccurrences(best) ? value : best), 0);
}
