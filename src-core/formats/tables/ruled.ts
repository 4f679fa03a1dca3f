import type { DocumentBuilder } from '../builder.ts';
import { computeMatchRatio, Lines } from '../lines.ts';
import type { TextSample } from '../text-sample.ts';
import { type Cell, createCell, RecordWriter } from './records.ts';

const RULE = /^(?=.*[-=─━═]{2}|.*:-|\|-\|)(?=.*[|+┼╋╇╪╬┬┳╦╤┴┻╩╧])[-=:|+\s\u2500-\u257f]+$/;
const PIPE = /[|│┃║]/;
const CELL_END = /(?<!\\)[|│┃║]/g;
const MAX_RULE_LENGTH = 5000;

function isRule(lines: Lines, line: number): boolean {
  const text = lines.getText(line);
  return text.length < MAX_RULE_LENGTH && /^\s*[-=:|+\u2500-\u257f]/.test(text) && RULE.test(text);
}

/** Whether a pipe-delimited table starts at `line`, in Markdown, psql, MySQL or box-drawing style. */
export function isRuledTableStart(lines: Lines, line: number): boolean {
  const header = isRule(lines, line) ? line + 1 : line;
  return isRule(lines, header + 1) && PIPE.test(lines.getText(header));
}

/** Returns the fraction of the sampled lines that have a pipe, or 0 if no table starts in the sample's head. */
export function computeRuledRowRatio({ head, lines: sampledLines }: TextSample): number {
  const ratio = computeMatchRatio(sampledLines, PIPE);
  if (ratio === 0) return 0;
  const lines = new Lines(head);
  for (let line = 0; line < lines.count; line++) if (findRuledTableStop(lines, line) !== undefined) return ratio;
  return 0;
}

function splitRow(lines: Lines, line: number): Cell[] {
  const { text, start, end } = createCell(lines.text, lines.getStart(line), lines.getEnd(line));
  const cells: Cell[] = [];
  let from = start;
  for (const { index } of text.matchAll(CELL_END)) {
    cells.push(createCell(lines.text, from, start + index));
    from = start + index + 1;
  }
  cells.push(createCell(lines.text, from, end));
  return cells;
}

function isRow(lines: Lines, line: number): boolean {
  return PIPE.test(lines.getText(line)) && !isRule(lines, line);
}

/** Returns the line after the table at line `first`, or undefined if there is none. */
export function findRuledTableStop(lines: Lines, first: number): number | undefined {
  if (!isRuledTableStart(lines, first)) return undefined;
  let line = first + (isRule(lines, first) ? 3 : 2);
  if (!isRow(lines, line)) return undefined;
  while (PIPE.test(lines.getText(line)) || isRule(lines, line)) line++;
  return line;
}

/** Adds the table at line `first` and returns the line after it, or undefined if there is none. */
export function addRuledTable(builder: DocumentBuilder, lines: Lines, first: number): number | undefined {
  const stop = findRuledTableStop(lines, first);
  if (stop === undefined) return undefined;
  const headerLine = isRule(lines, first) ? first + 1 : first;
  const header = splitRow(lines, headerLine);
  // Without an outer border, a leading pipe follows an empty cell.
  const hasBorder = header[0]!.text === '' && !/^-+\+/.test(lines.getPrefix(headerLine + 1));
  const stripBorderCells = (cells: Cell[]): Cell[] =>
    hasBorder ? cells.slice(cells[0]!.text === '' ? 1 : 0, cells.at(-1)!.text === '' ? -1 : undefined) : cells;
  const records = new RecordWriter(builder, stripBorderCells(header), lines.getStart(first));
  for (let line = headerLine + 2; line < stop; line++) {
    // In Markdown, a row of dashes is data.
    if (isRow(lines, line) || /^\s*\| - /.test(lines.getPrefix(line)))
      records.add(stripBorderCells(splitRow(lines, line)), lines.getStart(line), lines.getEnd(line));
  }
  records.close(lines.getEnd(stop - 1));
  return stop;
}
