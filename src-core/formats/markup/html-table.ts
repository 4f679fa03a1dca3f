import type { DocumentBuilder } from '../builder.ts';
import { type Cell, RecordWriter } from '../tables/records.ts';

export interface TableCell extends Cell {
  isHeader: boolean;
  columnSpan: number;
  rowSpan: number;
}

const MAX_SPAN = 50;
/** A longer value is not repeated in the rows that it spans. */
const MAX_REPEATED_LENGTH = 200;

export function parseSpanAttribute(attribute: string | undefined): number {
  return Math.min(MAX_SPAN, Math.max(1, Number.parseInt(attribute ?? '', 10) || 1));
}

export function isHeaderRow(cells: TableCell[]): boolean {
  return (
    cells.filter(({ isHeader }) => isHeader).length > 1 && cells.every(({ isHeader, text }) => isHeader || text === '')
  );
}

/** A table with a header row. Expands `colspan` and `rowspan` so that each cell is in its column. */
export class DataTable {
  private readonly records: RecordWriter;
  private readonly previousRow: (TableCell | undefined)[] = [];

  constructor(builder: DocumentBuilder, header: TableCell[], start: number) {
    const names = header.flatMap((cell) => Array.from({ length: cell.columnSpan }, () => cell));
    this.records = new RecordWriter(builder, names, start);
  }

  addRow(cells: TableCell[], start: number, end: number): void {
    const row: Cell[] = [];
    const fillRowSpans = (): void => {
      for (let cell; (cell = this.previousRow[row.length]) && --cell.rowSpan > 0;) {
        row.push({ text: cell.text.length > MAX_REPEATED_LENGTH ? '' : cell.text, start, end: start });
      }
    };
    for (const cell of cells) {
      fillRowSpans();
      for (let column = 0; column < cell.columnSpan; column++) {
        const columnCell = column === 0 ? cell : { ...cell, text: '' };
        this.previousRow[row.length] = columnCell;
        row.push(columnCell);
      }
    }
    fillRowSpans();
    if (cells.some(({ text }) => text !== '')) this.records.add(row, start, end);
  }

  close(end: number): void {
    this.records.close(end);
  }
}
