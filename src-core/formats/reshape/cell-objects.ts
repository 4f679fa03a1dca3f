// Sheets that have one object or one map entry for each cell.
import { type Document, getChildren, getNodeKey, getNodeText, Kind, NO_NODE } from '../document.ts';
import { createGridRewrite, findCellValue, type Grid, type GridRow } from './grid.ts';
import { findHeaderRow } from './header-row.ts';
import { findField, type LayoutDetector, type Rewrite } from './rewrite.ts';

const ADDRESS_KEY = /^(?:address|cell|coordinate|ref(?:erence)?|a1)$/i;
const ROW_KEY = /^(?:r|row(?:_?(?:index|num(?:ber)?))?)$/i;
const COLUMN_KEY = /^(?:c|col(?:umn)?(?:_?(?:index|num(?:ber)?|letter))?)$/i;
const POSITION_KEY = new RegExp([ADDRESS_KEY, ROW_KEY, COLUMN_KEY].map(({ source }) => source).join('|'), 'i');
const ADDRESS = /^(?:.{1,100}!)?\$?([A-Z]{1,3})\$?(\d{1,7})$/;
const MIN_CELL_COUNT = 6;
/** Sparser positions are those of findings or annotations, not of a table. */
const MIN_FILL_RATIO = 0.4;

interface Position {
  row: number;
  column: number;
  /** The field that has the row's number, or else the cell's address. */
  rowField?: number;
}

const parseColumn = (text: string): number =>
  /^[A-Z]{1,3}$/.test(text)
    ? Array.from(text).reduce((index, letter) => index * 26 + Number.parseInt(letter, 36) - 9, 0)
    : Number(text);

function parseAddress(text: string): Position | undefined {
  const match = ADDRESS.exec(text);
  return match ? { row: Number(match[2]), column: parseColumn(match[1]!) } : undefined;
}

function findPosition(document: Document, cell: number): Position | undefined {
  const rowField = findField(document, cell, ROW_KEY);
  const columnField = rowField === NO_NODE ? NO_NODE : findField(document, cell, COLUMN_KEY);
  if (columnField !== NO_NODE) {
    const [row, column] = [Number(getNodeText(document, rowField)), parseColumn(getNodeText(document, columnField))];
    if (Number.isInteger(row) && Number.isInteger(column)) return { row, column, rowField };
  }
  const addressField = findField(document, cell, ADDRESS_KEY);
  const position = addressField === NO_NODE ? undefined : parseAddress(getNodeText(document, addressField));
  return position && { ...position, rowField: addressField };
}

function createCellRewrite(
  document: Document,
  node: number,
  getPosition: (cell: number) => Position | undefined,
): Rewrite | undefined {
  const cells = getChildren(document, node);
  const positions: Position[] = [];
  for (const cell of cells) {
    const position = getPosition(cell);
    if (!position) return undefined;
    positions.push(position);
  }
  const sortUnique = (numbers: number[]): number[] => [...new Set(numbers)].sort((a, b) => a - b);
  const rowNumbers = sortUnique(positions.map(({ row }) => row));
  const columnIndices = new Map(
    sortUnique(positions.map(({ column }) => column)).map((column, index) => [column, index]),
  );
  if (cells.length < Math.max(MIN_CELL_COUNT, MIN_FILL_RATIO * rowNumbers.length * columnIndices.size))
    return undefined;

  const rowsByNumber = new Map<number, GridRow>();
  for (const [index, { row: rowNumber, column, rowField }] of positions.entries()) {
    const cell = cells[index]!;
    const row = rowsByNumber.getOrInsertComputed(rowNumber, () => ({
      cells: Array.from(columnIndices, () => NO_NODE as number),
      fields: rowField === undefined ? [] : [rowField],
      first: cell,
      last: cell,
    }));
    // A position that repeats belongs to another sheet or to a history of edits.
    if (row.cells[columnIndices.get(column)!] !== NO_NODE) return undefined;
    row.cells[columnIndices.get(column)!] = row.last = cell;
  }
  const grid: Grid = {
    document,
    node,
    rowCount: rowNumbers.length,
    getRow: (index) => rowsByNumber.get(rowNumbers[index]!)!,
    cellPositionKey: POSITION_KEY,
    startsAtFirstRow: rowNumbers[0]! <= 1,
  };
  const layout = findHeaderRow(grid);
  return layout && createGridRewrite(grid, layout);
}

/** Detects `[{"address": "A1", "value": "Name"}, ...]`, also with a row and a column in place of the address. */
export const detectCellList: LayoutDetector = (document, node) => {
  if (document.next[node]! - node < MIN_CELL_COUNT * 3 || findCellValue(document, node + 1) === NO_NODE)
    return undefined;
  return createCellRewrite(document, node, (cell) => findPosition(document, cell));
};

/** Detects `{"A1": "Name", ...}`. */
export const detectCellMap: LayoutDetector = (document, node) =>
  createCellRewrite(document, node, (cell) => {
    const hasValue = document.kind[cell] !== Kind.Object || findCellValue(document, cell) !== NO_NODE;
    return hasValue ? parseAddress(getNodeKey(document, cell)!) : undefined;
  });
