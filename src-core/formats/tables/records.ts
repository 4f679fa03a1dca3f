import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import { DecimalMarkDetector } from './decimal-marks.ts';
import { formatLongRowsNote } from './notes.ts';

export interface Cell {
  text: string;
  start: number;
  end: number;
}

/** Creates the cell for [`start`, `end`) of `text`, without surrounding white space. */
export function createCell(text: string, start: number, end: number): Cell {
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return { text: text.slice(start, end), start, end };
}

/** Adds a table as an Array with an Object for each row. */
export class RecordWriter {
  private readonly builder: DocumentBuilder;
  private readonly keys: number[];
  private readonly hasSemicolons: boolean;
  private readonly decimalMarks = new DecimalMarkDetector();
  private readonly longRowIndexes: number[] = [];
  rowCount = 0;

  constructor(builder: DocumentBuilder, header: Cell[], start: number, hasSemicolons = false) {
    this.builder = builder;
    this.hasSemicolons = hasSemicolons;
    this.keys = internColumnNames(
      builder,
      header.map(({ text }) => text),
    );
    builder.open(Kind.Array, '', start);
  }

  /** A short row lacks its last fields, and the extra cells of a long one are named by their position. */
  add(cells: Cell[], start: number, end: number): void {
    const { builder, keys } = this;
    builder.open(Kind.Object, '', start);
    for (let column = 0; column < cells.length; column++) {
      const cell = cells[column]!;
      if (column >= keys.length && cell.text === '') continue;
      const key = keys[column] ?? builder.internKey(formatDefaultColumnName(column));
      builder.add(Kind.String, cell.text, cell.start, cell.end, key);
      if (column < keys.length) this.decimalMarks.addValue(this.rowCount, column, cell.text);
    }
    if (cells.length > keys.length && cells.findLastIndex(({ text }) => text !== '') >= keys.length)
      this.longRowIndexes.push(this.rowCount);
    this.rowCount++;
    builder.close(end);
  }

  close(end: number): void {
    const { builder, keys, longRowIndexes } = this;
    if (longRowIndexes.length > 0)
      builder.addNote(formatLongRowsNote(longRowIndexes, 'their values may be in the wrong columns'));
    for (const column of this.decimalMarks.getCommaColumns(this.hasSemicolons))
      builder.decimalCommaKeys.add(keys[column]!);
    builder.close(end);
  }
}

/** Returns a distinct key for each of `names`, which may be blank or repeated. */
export function internColumnNames(builder: DocumentBuilder, names: string[]): number[] {
  const counts = new Map<string, number>();
  return names.map((text, column) => {
    const name = text.trim() || formatDefaultColumnName(column);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return builder.internKey(count === 1 ? name : `${name} (${count})`);
  });
}

export function formatDefaultColumnName(column: number): string {
  return `column ${column + 1}`;
}
