// Tables whose rows are arrays of cells, alone or in an object such as `{"f": [{"v": 1}]}`.
import { type Document, getChildren, getNodeText, Kind, NO_KEY, NO_NODE } from '../document.ts';
import { findColumnNameLists } from './column-names.ts';
import { createGridRewrite, findCellValue, getCellTexts, type Grid, type GridRow } from './grid.ts';
import { findHeaderRow } from './header-row.ts';
import { createColumnGrid } from './parallel-arrays.ts';
import { findField, hasKey, isEveryChild, isScalar, type LayoutDetector } from './rewrite.ts';

const ROWS_KEY = /rows?$|data|values|records|results?$|items|tuples|entries|table|body|cells|^row_?set$/i;
const CELLS_KEY = /^(?:f|c|cells|values|row|data)$/i;
const RANGE_KEY = /range$/i;
const FIRST_ROW_RANGE = /(?:^|!)\$?[A-Z]{1,3}\$?1(?::|$)/;
const NO_POSITION_KEY = /^$/;
const MIN_HEADED_ROW_COUNT = 3;
const MIN_POSITIONAL_ROW_COUNT = 10;
/** A list without declared names must have this fraction of the document's nodes. */
const MIN_HEADED_NODE_RATIO = 0.01;
const MIN_POSITIONAL_NODE_RATIO = 0.1;
const MAX_WRAPPER_FIELD_COUNT = 4;

/** Returns the Array of the cells of `row`, or `NO_NODE`. An empty Object is a row without cells. */
function findCells(document: Document, row: number): number {
  const { kind, next } = document;
  if (kind[row] !== Kind.Object) return kind[row] === Kind.Array ? row : NO_NODE;
  let cells = next[row] === row + 1 ? row : NO_NODE;
  for (let field = row + 1, count = 0; field < next[row]!; field = next[field]!) {
    if (++count > MAX_WRAPPER_FIELD_COUNT) return NO_NODE;
    if (kind[field] === Kind.Array && hasKey(document, field, CELLS_KEY)) cells = field;
    else if (!isScalar(document, field)) return NO_NODE;
  }
  return cells;
}

function createRowGrid(document: Document, node: number): Grid | undefined {
  const rowKind = document.kind[node + 1];
  if (!isEveryChild(document, node, (row) => document.kind[row] === rowKind && findCells(document, row) !== NO_NODE))
    return undefined;
  const rows = getChildren(document, node);
  const getRow = (index: number): GridRow => {
    const row = rows[index]!;
    const cells = findCells(document, row);
    const fields = cells === row ? [] : getChildren(document, row).filter((field) => field !== cells);
    return { cells: getChildren(document, cells), fields, first: row, last: row };
  };
  const { cells } = getRow(Math.min(1, rows.length - 1));
  const hasWrappedCells =
    cells.every((cell) => document.kind[cell] === Kind.Object) &&
    cells.some((cell) => findCellValue(document, cell) !== NO_NODE);
  return {
    document,
    node,
    rowCount: rows.length,
    getRow,
    cellPositionKey: hasWrappedCells ? NO_POSITION_KEY : undefined,
  };
}

const computeNodeRatio = ({ next, size }: Document, node: number): number => (next[node]! - node) / size;

/** An object around the cells that has more than the row's number is a record already. */
const isBareRow = (document: Document, { fields }: GridRow): boolean =>
  fields.length <= 1 && fields.every((field) => document.kind[field] === Kind.Literal);

/** Detects rows whose names are declared beside them or are in the first row. */
export const detectRowArrays: LayoutDetector = (document, node, isKnownKey) => {
  if (findCells(document, node + 1) === NO_NODE) return undefined;
  const isPart = document.key[node] === NO_KEY;
  const nameLists = isPart || hasKey(document, node, ROWS_KEY) ? findColumnNameLists(document, node) : [];
  const isLarge = isKnownKey || computeNodeRatio(document, node) >= MIN_HEADED_NODE_RATIO;
  const grid = nameLists.length > 0 || isLarge ? createRowGrid(document, node) : undefined;
  if (!grid) return undefined;

  const widths = new Set<number>();
  if (nameLists.length > 0)
    for (let index = 0; index < grid.rowCount; index++) widths.add(grid.getRow(index).cells.length);
  const width = Math.max(...widths);
  const names = nameLists.find(({ length }) => length === width);
  if (names) {
    const repeatsNames = getCellTexts(grid, grid.getRow(0)).join('\n') === names.join('\n');
    return createGridRewrite(grid, { names, headerIndex: repeatsNames ? 0 : undefined });
  }
  const columnNames = widths.size === 1 && nameLists.find(({ length }) => length === grid.rowCount);
  if (columnNames && document.kind[node + 1] === Kind.Array)
    return createGridRewrite(createColumnGrid(document, node, getChildren(document, node)), { names: columnNames });

  const firstRow = grid.getRow(0);
  if (!isLarge || (grid.rowCount < MIN_HEADED_ROW_COUNT && !isKnownKey) || !isBareRow(document, firstRow))
    return undefined;
  const range = findField(document, document.parent[node]!, RANGE_KEY);
  // Row numbers are no evidence, since some servers number the rows of any range from 1.
  const startsAtFirstRow = range !== NO_NODE && FIRST_ROW_RANGE.test(getNodeText(document, range));
  const layout = findHeaderRow({ ...grid, startsAtFirstRow });
  return layout && createGridRewrite(grid, layout);
};

/** Detects rows without names, such as the tuples of a database cursor. A matrix of numbers is left as it is. */
export const detectPositionalRows: LayoutDetector = (document, node) => {
  const grid =
    computeNodeRatio(document, node) >= MIN_POSITIONAL_NODE_RATIO ? createRowGrid(document, node) : undefined;
  if (!grid || grid.rowCount < MIN_POSITIONAL_ROW_COUNT) return undefined;
  const firstRow = grid.getRow(0);
  const { cells } = firstRow;
  if (cells.length < 2 || !isBareRow(document, firstRow) || !cells.some((cell) => document.kind[cell] === Kind.String))
    return undefined;
  for (let index = 1; index < grid.rowCount; index++)
    if (grid.getRow(index).cells.length !== cells.length) return undefined;
  return createGridRewrite(grid, { names: [] });
};
