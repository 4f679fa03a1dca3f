// Converts the output of a user's statement to a preview for the window, or to CSV.
import Papa from 'papaparse';
import { MAX_CSV_MEGABYTES, MAX_CSV_ROW_COUNT, type CsvExport, type StatementPreview } from '../api/statement.ts';
import type { StatementOptions, StatementResult } from '../engine/sql/execute.ts';
import { MAX_CELL_LENGTH } from '../engine/sql/runner.ts';
import { describeTestedValues } from '../engine/view/column-list.ts';

export type StatementRunner = (options: StatementOptions) => Promise<StatementResult>;

const MAX_PREVIEW_ROW_COUNT = 500;
const MAX_PREVIEW_CELL_COUNT = 8000;
const MAX_PREVIEW_CELL_LENGTH = 300;

const PLAIN_NUMBER_PATTERN = /^-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** A leading tab or CR, or an operator after any whitespace or invisible characters. Includes full-width and small forms. */
const FORMULA_PATTERN = /^ *[\t\r]|^[\s\p{C}]*[-=+@＝＋－＠﹦﹢﹣﹫]/u;
/** Without it, Excel does not decode the file as UTF-8. */
const BYTE_ORDER_MARK = '\uFEFF';

export async function createPreview(runStatement: StatementRunner): Promise<StatementPreview> {
  const result = await runStatement({ maxRowCount: MAX_PREVIEW_ROW_COUNT });
  const { sql, columns, rows, rowCount } = result;
  const truncateCell = (cell: string): string =>
    cell.length > MAX_PREVIEW_CELL_LENGTH ? `${cell.slice(0, MAX_PREVIEW_CELL_LENGTH).toWellFormed()}…` : cell;
  return {
    sql,
    columnNames: columns.map(({ name }) => name),
    rows: rows
      .slice(0, Math.ceil(MAX_PREVIEW_CELL_COUNT / columns.length))
      .map(({ cells }) => cells.map((cell) => (cell === undefined ? null : truncateCell(cell)))),
    rowCount,
    notes: [...result.notes, ...(result.isEmpty ? describeTestedValues(result) : [])],
  };
}

/** Quotes every cell but a plain number, and prefixes an apostrophe to any that a spreadsheet could evaluate. */
export function formatCsvRow(cells: (string | undefined)[]): string {
  const isText = (cell: string): boolean => !PLAIN_NUMBER_PATTERN.test(cell);
  const values = cells.map((cell = '') => (isText(cell) && FORMULA_PATTERN.test(cell) ? `'${cell}` : cell));
  return `${Papa.unparse([values], { quotes: isText })}\r\n`;
}

/** Stops at `MAX_CSV_ROW_COUNT` rows or `MAX_CSV_MEGABYTES`. */
export async function createCsv(runStatement: StatementRunner): Promise<CsvExport & { text: string }> {
  let page = await runStatement({ maxRowCount: MAX_CSV_ROW_COUNT });
  const { columns, rowCount, sql } = page;
  const csv = { text: '', savedRowCount: 0, rowCount, truncatedCellCount: 0 };
  csv.text = BYTE_ORDER_MARK + formatCsvRow(columns.map(({ name }) => name));
  let remainingBytes = MAX_CSV_MEGABYTES * 1e6 - Buffer.byteLength(csv.text);
  // The executor bounds one run's output, so each further page is a new run, which `random()` would reorder.
  const isRepeatable = !/\brandom\s*\(/i.test(sql);
  while (page.rows.length > 0) {
    for (const { cells } of page.rows) {
      const line = formatCsvRow(cells);
      remainingBytes -= Buffer.byteLength(line);
      if (remainingBytes < 0) return csv;
      csv.text += line;
      csv.savedRowCount++;
      csv.truncatedCellCount += cells.filter((cell) => cell?.length === MAX_CELL_LENGTH + 1).length;
    }
    const offset = csv.savedRowCount;
    if (!isRepeatable || offset >= Math.min(rowCount, MAX_CSV_ROW_COUNT)) break;
    page = await runStatement({ offset, maxRowCount: MAX_CSV_ROW_COUNT - offset });
  }
  return csv;
}
