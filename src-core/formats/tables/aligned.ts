import type { DocumentBuilder } from '../builder.ts';
import type { Lines } from '../lines.ts';
import { type Cell, createCell, RecordWriter } from './records.ts';

const HEADER = /^ *[%#]?[\w\p{L}][\w\p{L}%#/().:+@ -]*$/u;
/** Times, labels, numbers and versions, none of which occur in a header. */
const DATA_VALUE = /\d\d:|: |(?:^| )\d+(?:[ .:~+-]|[a-z]+\d|$)/;
const DASHES = /^ *[-=]{2,}(?: +[-=]+)+ *$/;
/** The header and rule of `dpkg -l`. Each run of the rule is a column. */
const PACKAGE_HEADER = /^\|\|\/ \w/;
const PACKAGE_RULE = /^\+\+\+(?:-=+)+$/;
/** A rule between the rows, as above a total. */
const INNER_RULE = /^[ =-]*[=-]{3} *$/;
const LISTING =
  /^([-dlbcps][-rwxsStT]{9}[.+@]?) +(\d+) +(\S+) +(\S+) +(\d+, +\d+|\S+) +(\d{4}-\S+ +\S+(?: [+-]\d{4})?|\S+ +\S+ +\S+) +(.+)$/d;
const LISTING_NAMES = ['mode', 'links', 'owner', 'group', 'size', 'modified', 'name'];
const MAX_HEADER_LENGTH = 1000;

/** Splits `line` into cells. Returns undefined if it is not a row. */
type RowSplitter = (line: number) => Cell[] | undefined;
interface Table {
  header: Cell[];
  firstRow: number;
  split: RowSplitter;
}

/** Adds the space-aligned table at line `first` and returns the line after it, or undefined if there is none. */
export function addAlignedTable(builder: DocumentBuilder, lines: Lines, first: number): number | undefined {
  const table = findAlignedTable(lines, first);
  if (!table) return undefined;
  const records = new RecordWriter(builder, table.header, lines.getStart(first));
  let line = table.firstRow;
  for (; !lines.isBlank(line); line++) {
    if (INNER_RULE.test(lines.getPrefix(line))) continue;
    const cells = table.split(line);
    if (!cells) break;
    records.add(cells, lines.getStart(line), lines.getEnd(line));
  }
  records.close(lines.getEnd(line - 1));
  return line;
}

export const isAlignedTableStart = (lines: Lines, line: number): boolean => findAlignedTable(lines, line) !== undefined;

function findAlignedTable(lines: Lines, first: number): Table | undefined {
  return findListing(lines, first) ?? findPackageList(lines, first) ?? findTable(lines, first);
}

function findPackageList(lines: Lines, first: number): Table | undefined {
  const rule = lines.getText(first + 1);
  if (!PACKAGE_HEADER.test(lines.getPrefix(first)) || rule.length > MAX_HEADER_LENGTH || !PACKAGE_RULE.test(rule))
    return undefined;
  const gutters = Array.from(rule.matchAll(/-/g), ({ index }) => index);
  const splitByOffset = createOffsetSplitter(lines, [0, ...gutters]);
  const splitByWord = createWordSplitter(lines, gutters.length + 1);
  const split: RowSplitter = (line) => {
    const text = lines.getText(line);
    return gutters.every((offset) => (text[offset] ?? ' ') === ' ') ? splitByOffset(line) : splitByWord(line);
  };
  const header = split(first);
  return header && { header: header.with(0, { ...header[0]!, text: 'Status' }), firstRow: first + 2, split };
}

/** Detects the output of `ls -l`, which has no header. */
function findListing(lines: Lines, first: number): Table | undefined {
  const split: RowSplitter = (line) => {
    const start = lines.getStart(line);
    const spans = LISTING.exec(lines.getText(line))?.indices?.slice(1);
    return spans?.map((span) => createCell(lines.text, start + span![0], start + span![1]));
  };
  const header = split(first)?.map((cell, column) => ({ ...cell, text: LISTING_NAMES[column]! }));
  return header && { header, firstRow: first, split };
}

function findTable(lines: Lines, first: number): Table | undefined {
  const headerText = lines.getText(first);
  if (headerText.length > MAX_HEADER_LENGTH || !HEADER.test(headerText) || DATA_VALUE.test(headerText))
    return undefined;
  const isUnderlined = DASHES.test(lines.getPrefix(first + 1));
  const isUpperCase = headerText === headerText.toUpperCase();
  const gapCount = headerText.trim().split(/ {2,}/).length - 1;
  const firstWord = /^ *\S+ /.exec(headerText)?.[0];
  if (firstWord && lines.getText(first + 1).startsWith(firstWord)) return undefined;
  if (gapCount < (isUnderlined ? 0 : isUpperCase ? 1 : 2)) return undefined;

  const firstRow = first + (isUnderlined ? 2 : 1);
  const occupancy = new Int32Array(headerText.length);
  let stop = firstRow;
  for (; !lines.isBlank(stop); stop++) {
    if (INNER_RULE.test(lines.getPrefix(stop))) continue;
    const start = lines.getStart(stop);
    const length = Math.min(headerText.length, lines.getEnd(stop) - start);
    for (let column = 0; column < length; column++)
      if (lines.text.charCodeAt(start + column) !== 32) occupancy[column]!++;
  }
  const rowCount = stop - firstRow;
  if (rowCount < (isUnderlined || isUpperCase ? 1 : 3)) return undefined;

  const columnStarts = findColumnStarts(headerText, occupancy, rowCount);
  if (columnStarts) {
    const split = createOffsetSplitter(lines, columnStarts);
    return columnStarts.length > 1 ? { header: split(first), firstRow, split } : undefined;
  }
  // Values that overflow their columns, as in `ps`, are still one word each, except for the last.
  const split = createWordSplitter(lines, headerText.trim().split(/ +/).length);
  const sample = Array.from({ length: Math.min(rowCount, 50) }, (_, index) => firstRow + index);
  return isUpperCase && gapCount > 1 && sample.every(split) ? { header: split(first)!, firstRow, split } : undefined;
}

/** Returns the start offset of each column. `occupancy` is the number of rows with text at each offset. */
function findColumnStarts(headerText: string, occupancy: Int32Array, rowCount: number): number[] | undefined {
  const columnStarts = [0];
  for (const { 0: gap, index } of headerText.matchAll(/(?<=\S) +(?=\S)/g)) {
    const end = index + gap.length;
    const gutter = occupancy.subarray(index, end).lastIndexOf(0);
    if (gap.length > 1) {
      if (gutter < 0) return undefined;
      columnStarts.push(index + gutter);
    } else if (gutter < 0) {
      // A single space at an offset where most rows have text is part of a name, such as "CONTAINER ID".
      if (
        occupancy[index]! * 2 < rowCount &&
        occupancy[index - 1]! > occupancy[index]! &&
        occupancy[end + 1]! > occupancy[index]!
      )
        return undefined;
    } else {
      const wordEnd = `${headerText} `.indexOf(' ', end);
      const hasText = (from: number, to: number): boolean => occupancy.subarray(from, to).some((count) => count > 0);
      if (hasText(end, wordEnd) && hasText(columnStarts.at(-1)!, index)) columnStarts.push(index);
    }
  }
  return columnStarts;
}

function createOffsetSplitter(lines: Lines, columnStarts: number[]): (line: number) => Cell[] {
  return (line) => {
    const [start, end] = [lines.getStart(line), lines.getEnd(line)];
    const toSourceOffset = (columnStart: number | undefined): number =>
      Math.min(end, start + (columnStart ?? Infinity));
    return columnStarts.map((columnStart, column) =>
      createCell(lines.text, toSourceOffset(columnStart), toSourceOffset(columnStarts[column + 1])),
    );
  };
}

function createWordSplitter(lines: Lines, columnCount: number): RowSplitter {
  const word = / *[^ \n]+/y;
  return (line) => {
    const cells: Cell[] = [];
    word.lastIndex = lines.getStart(line);
    while (cells.length < columnCount) {
      const start = word.lastIndex;
      if (!word.test(lines.text)) return undefined;
      cells.push(createCell(lines.text, start, cells.length === columnCount - 1 ? lines.getEnd(line) : word.lastIndex));
    }
    return cells;
  };
}
