// What the window shows of a stored result's tables, and of a statement that the user runs on them.

export const MAX_CSV_ROW_COUNT = 100_000;
export const MAX_CSV_MEGABYTES = 50;

export interface TableDescription {
  /** Each name is spelled as a statement must write it. */
  name: string;
  rowCount: number;
  columns: { name: string; type: string }[];
  /** Includes the columns that `columns` omits. */
  columnCount: number;
}

export interface StatementPreview {
  /** The statement that ran. */
  sql: string;
  columnNames: string[];
  /** The first rows, with long cells truncated. */
  rows: (string | null)[][];
  /** Of the whole output. */
  rowCount: number;
  notes: string[];
}

export interface CsvExport {
  savedRowCount: number;
  /** Of the whole output. */
  rowCount: number;
  /** The cells that were cut at the executor's limit. */
  truncatedCellCount: number;
}
