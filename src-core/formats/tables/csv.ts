import type { Span } from '../../api/call.ts';
import { Kind } from '../document.ts';
import type { ParserContext } from '../parser-context.ts';
import type { TextSample } from '../text-sample.ts';
import { addVerbatim } from '../verbatim.ts';
import {
  computeUniformRatio,
  countNonEmptyCells,
  inferCsvLayout,
  type CsvLayout,
  MISSING_VALUE,
  NUMBER,
} from './csv-layout.ts';
import { type Row, visitRows } from './csv-rows.ts';
import { formatLongRowsNote } from './notes.ts';
import { type Cell, createCell, RecordWriter } from './records.ts';

const MAX_UNIT_LENGTH = 20;
const MIN_NUMERIC_RATIO = 0.8;
/** The evidence of the least uniform table that `inferCsvLayout` accepts. */
const MIN_EVIDENCE = 0.9;

export function detectCsv({ text }: TextSample): number {
  const layout = inferCsvLayout(text, false);
  return layout ? MIN_EVIDENCE + (1 - MIN_EVIDENCE) * computeUniformRatio(layout) : 0;
}

/** Parses comma-, semicolon-, tab- or pipe-separated values, including spreadsheet exports with titles and totals. */
export function parseCsv(context: ParserContext): string | undefined {
  const { builder, text, extension } = context;
  const layout = inferCsvLayout(text, extension === 'csv' || extension === 'tsv');
  if (!layout) return undefined;
  const { delimiter, first, hasHeader, body } = layout;
  visitRows(text.slice(0, first.start), layout.from, delimiter, (title) => addPassage(context, title));
  const units = hasHeader && isUnitsRow(body) ? body[0]! : undefined;
  if (units) {
    // Every view needs the units to interpret the numbers.
    builder.pinNode(builder.size);
    addPassage(context, { start: first.start, end: units.end });
  }
  const from = hasHeader ? (units ?? first).end : first.start;
  let table = new CsvTableWriter(context, layout);
  visitRows(text, from, delimiter, (row) => {
    if (table.add(row)) return;
    table.close();
    table = new CsvTableWriter(context, { ...layout, first: row, width: row.cells.length });
  });
  table.close();
  return delimiter === '\t' ? 'TSV' : 'CSV';
}

function addPassage({ builder, text }: ParserContext, { start, end }: Span): void {
  addVerbatim(builder, Kind.Passage, text, start, end);
}

/** Adds a table's records, and after them its other rows as text. */
class CsvTableWriter {
  private readonly context: ParserContext;
  private readonly layout: CsvLayout;
  private readonly header: Cell[];
  private readonly records: RecordWriter;
  private readonly passages: Span[] = [];
  private readonly mergedRowIndexes: number[] = [];
  /** Candidate footer rows. They become records if another record follows them. */
  private footer: Row[] = [];
  private lastRecord: Row;

  constructor(context: ParserContext, layout: CsvLayout) {
    const { delimiter, first, hasHeader } = layout;
    this.context = context;
    this.layout = layout;
    this.header = hasHeader ? trimTrailingEmptyCells(first.cells) : first.cells.map((cell) => ({ ...cell, text: '' }));
    this.records = new RecordWriter(context.builder, this.header, first.start, delimiter === ';');
    this.lastRecord = first;
  }

  /** Returns false if the row is the header of another table. */
  add(row: Row): boolean {
    const { records, lastRecord: last } = this;
    const { width, hasHeader } = this.layout;
    const isPassage = (row.cells.length === 1 && width > 2) || (hasHeader && isRepeatedHeader(row, this.header));
    if (isPassage) this.passages.push({ start: row.start, end: row.end });
    else if (isFootnote(row, width)) this.footer.push(row);
    else if (hasHeader && row.start > last.end + 1 && isNewHeader(row, last)) return false;
    else {
      for (const footerRow of this.footer) records.add(footerRow.cells, footerRow.start, footerRow.end);
      if (this.footer.length > 0) this.footer = [];
      records.add(this.mergeSplitCells(row), row.start, row.end);
      this.lastRecord = row;
    }
    return true;
  }

  /** Rejoins a value such as "Acme, Inc." that lacks its quotes, if that alone gives the row the header's width. */
  private mergeSplitCells({ cells }: Row): Cell[] {
    const { text } = this.context;
    if (cells.length <= this.layout.first.cells.length || this.layout.delimiter !== ',') return cells;
    const merged: Cell[] = [];
    for (const cell of cells) {
      const previous = merged.at(-1);
      if (previous && text.startsWith(', ', previous.end) && text[previous.start] !== '"' && text[cell.start] !== '"')
        merged[merged.length - 1] = createCell(text, previous.start, cell.end);
      else merged.push(cell);
    }
    if (merged.length !== this.layout.first.cells.length) return cells;
    this.mergedRowIndexes.push(this.records.rowCount);
    return merged;
  }

  close(): void {
    const { passages, lastRecord: last, layout, mergedRowIndexes } = this;
    if (mergedRowIndexes.length > 0)
      this.context.builder.addNote(
        formatLongRowsNote(mergedRowIndexes, 'an unquoted comma before a space was read as text'),
      );
    this.records.close(last.end);
    if (last === layout.first && layout.hasHeader) passages.push(last);
    for (const passage of passages.concat(this.footer).toSorted((a, b) => a.start - b.start))
      addPassage(this.context, passage);
  }
}

function trimTrailingEmptyCells(cells: Cell[]): Cell[] {
  return cells.slice(0, cells.findLastIndex(({ text }) => text !== '') + 1);
}

function isRepeatedHeader({ cells }: Row, header: Cell[]): boolean {
  return cells[0]!.text === header[0]!.text && header.every(({ text }, column) => cells[column]?.text === text);
}

/** Whether `row`, which follows a blank line, has only names while the preceding `record` has numbers. */
function isNewHeader(row: Row, record: Row): boolean {
  const names = trimTrailingEmptyCells(row.cells);
  return (
    names.length > 1 &&
    names.every(({ text }) => !MISSING_VALUE.test(text) && !NUMBER.test(text)) &&
    record.cells.some(({ text }) => NUMBER.test(text))
  );
}

/** Whether the first body row contains only short non-numeric values, each in a numeric column. */
function isUnitsRow([row, ...records]: Row[]): boolean {
  const isUnit = ({ text }: Cell, column: number): boolean =>
    text.length <= MAX_UNIT_LENGTH &&
    !NUMBER.test(text) &&
    records.filter(({ cells }) => NUMBER.test(cells[column]?.text ?? '')).length > records.length * MIN_NUMERIC_RATIO;
  const { cells } = row!;
  return (
    cells.some(({ text }) => !MISSING_VALUE.test(text)) &&
    cells.every((cell, column) => MISSING_VALUE.test(cell.text) || isUnit(cell, column))
  );
}

function isFootnote(row: Row, width: number): boolean {
  if (width <= 2 || row.cells[1]?.text !== '' || countNonEmptyCells(row) > 1) return false;
  return row.cells.some(({ text }) => /\S \S+ \S|: /.test(text));
}
