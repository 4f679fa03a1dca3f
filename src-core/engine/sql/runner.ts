// The contract with the process that runs SQLite. A statement cannot be interrupted, so it never runs in the engine's own.
import type { TypedValue } from '../values/column-types.ts';

export const MAX_CELL_LENGTH = 100_000;

export type OutputValue = string | number | null;

export interface StoredColumn {
  name: string;
  affinity: 'TEXT' | 'NUMERIC' | 'REAL';
}

export interface StoredTable {
  /** Unique to these rows and columns, so a table that is already loaded can be reused. */
  name: string;
  rowCount: number;
  /** A column without `values` is NULL in every row. At least one has values. */
  columns: (StoredColumn & { values?: TypedValue[] })[];
  /** The index into `values` of each stored row. By default, rows are stored in the order of `values`. */
  rowOrder?: Int32Array;
}

/** A table without its values. */
export interface TableHeader {
  name: string;
  columns: StoredColumn[];
  /** The names of the columns that have values. */
  loadedNames: string[];
}

export interface SelectRequest {
  sql: string;
  tableNames: string[];
  offset: number;
  maxRowCount: number;
}

export interface SqlOutput {
  /** `tableName` and `columnName` are set for a column that is not computed. */
  columns: { name: string; tableName: string | null; columnName: string | null }[];
  /** From `offset`. */
  rows: OutputValue[][];
  /** Of the whole output. */
  rowCount: number;
}

/** Rejects with a `WinnowError` when the statement is invalid or exceeds a limit. */
export type SqlRunner = (request: SelectRequest, tables: StoredTable[]) => Promise<SqlOutput>;

/** Yields the values of `table`, row after row, in at least one batch of about `maxLength` characters. */
export function* iterateBatches(table: StoredTable, maxLength: number): Generator<TypedValue[]> {
  const loadedColumns = table.columns.flatMap(({ values }) => (values ? [values] : []));
  let startRow = 0;
  do {
    const batch = readBatch(table, loadedColumns, startRow, maxLength);
    startRow += batch.length / loadedColumns.length;
    yield batch;
  } while (startRow < table.rowCount);
}

function readBatch(
  { rowCount, rowOrder }: StoredTable,
  loadedColumns: TypedValue[][],
  startRow: number,
  maxLength: number,
): TypedValue[] {
  const batch: TypedValue[] = [];
  for (let row = startRow, length = 0; row < rowCount && length < maxLength; row++) {
    const sourceRow = rowOrder ? rowOrder[row]! : row;
    for (const values of loadedColumns) {
      const value = values[sourceRow]!;
      batch.push(value);
      length += 16 + (typeof value === 'string' ? value.length : 0);
    }
  }
  return batch;
}

export const getTableHeader = ({ name, columns }: StoredTable): TableHeader => ({
  name,
  columns: columns.map((column) => ({ name: column.name, affinity: column.affinity })),
  loadedNames: columns.filter(({ values }) => values).map((column) => column.name),
});
