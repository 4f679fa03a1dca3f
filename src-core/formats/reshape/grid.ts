// A table of document nodes, and its conversion to records.
import { type Document, getChildren, getNodeKey, getNodeText, isNull, Kind, NO_KEY, NO_NODE } from '../document.ts';
import { formatDefaultColumnName, internColumnNames } from '../tables/records.ts';
import { isScalar, type NodeCopier, type Rewrite } from './rewrite.ts';

const CELL_VALUE_KEY = /^v$|value$/i;
const NULL_FLAG_KEY = /^is_?null$/i;

export interface GridRow {
  /** A missing cell is `NO_NODE`. */
  cells: number[];
  /** The fields that the row has besides its cells, such as its number. */
  fields: number[];
  /** The first and the last node of the row's span. */
  first: number;
  last: number;
}

export interface Grid {
  document: Document;
  /** The node that the records replace. */
  node: number;
  rowCount: number;
  getRow(index: number): GridRow;
  /** Set when each cell is an Object around its value. Matches the keys that only repeat the cell's position. */
  cellPositionKey?: RegExp;
  /** Whether the source declares that the grid starts at a sheet's first row. */
  startsAtFirstRow?: boolean;
}

export interface GridLayout {
  names: string[];
  /** The index of the row that has `names`. The rows above it are titles. */
  headerIndex?: number;
  note?: string;
}

/** Returns the field of the Object `cell` that has its value, or `NO_NODE`. */
export function findCellValue(document: Document, cell: number): number {
  for (let field = cell + 1; field < document.next[cell]!; field = document.next[field]!) {
    const name = getNodeKey(document, field) ?? '';
    if (name === 'v' || name === 'value' || (isScalar(document, field) && CELL_VALUE_KEY.test(name))) return field;
  }
  return NO_NODE;
}

const isWrappedCell = ({ document, cellPositionKey }: Grid, cell: number): boolean =>
  cellPositionKey !== undefined && document.kind[cell] === Kind.Object;

/** Returns the text of each cell of `row`. That of a missing, null or nested value is empty. */
export function getCellTexts(grid: Grid, { cells }: GridRow): string[] {
  const { document } = grid;
  return cells.map((cell) => {
    const value = isWrappedCell(grid, cell) ? findCellValue(document, cell) : cell;
    return value === NO_NODE || isNull(document, value) ? '' : getNodeText(document, value).trim();
  });
}

export function createGridRewrite(grid: Grid, layout: GridLayout): Rewrite {
  return { node: grid.node, write: (copier, key) => writeRecords(copier, grid, layout, key) };
}

function writeRecords(copier: NodeCopier, grid: Grid, { names, headerIndex, note }: GridLayout, key: number): void {
  const { builder, document } = copier;
  const keys = internColumnNames(builder, names);
  const getColumnKey = (column: number): number =>
    (keys[column] ??= builder.internKey(formatDefaultColumnName(column)));
  const columnKeys = new Set(keys);
  let isFirstRecord = true;

  function addWrappedCell(cell: number, columnKey: number): void {
    const value = findCellValue(document, cell);
    for (const field of getChildren(document, cell)) {
      const name = getNodeKey(document, field)!;
      if (field === value) copier.copy(field, columnKey);
      else if (!grid.cellPositionKey!.test(name) && !NULL_FLAG_KEY.test(name))
        copier.copy(field, builder.internKey(`${builder.keys[columnKey]} (${name})`));
    }
  }

  function addRecord({ cells, fields, first, last }: GridRow): void {
    builder.open(Kind.Object, '', document.sourceStart[first]!);
    cells.forEach((cell, column) => {
      if (isWrappedCell(grid, cell)) addWrappedCell(cell, getColumnKey(column));
      else if (cell !== NO_NODE) copier.copy(cell, getColumnKey(column));
    });
    // A sheet omits trailing empty cells, and a name that no record has would be lost.
    for (const columnKey of isFirstRecord ? keys.slice(cells.length, names.length) : [])
      builder.add(Kind.String, '', document.sourceEnd[last]!, document.sourceEnd[last]!, columnKey);
    isFirstRecord = false;
    for (const field of fields) {
      const isColumnName = columnKeys.has(document.key[field]!);
      copier.copy(field, isColumnName ? builder.internKey(`#${getNodeKey(document, field)}`) : undefined);
    }
    builder.close(document.sourceEnd[last]!);
  }

  /** Adds a row that is not a record beside the list. */
  function addTextRow(row: GridRow, role: string): void {
    const text = getCellTexts(grid, row).filter(Boolean).join(' | ');
    if (text === '') return;
    const [start, end] = [document.sourceStart[row.first]!, document.sourceEnd[row.last]!];
    if (key === NO_KEY) builder.add(Kind.Passage, text, start, end);
    else builder.add(Kind.String, text, start, end, builder.internKey(`#${role}`));
  }

  for (let index = 0; index < (headerIndex ?? 0); index++) addTextRow(grid.getRow(index), 'title');
  builder.open(Kind.Array, '', document.sourceEnd[grid.node]!, key);
  for (let index = (headerIndex ?? -1) + 1; index < grid.rowCount; index++) {
    const row = grid.getRow(index);
    if (headerIndex === undefined || isRecordRow(grid, row, names)) addRecord(row);
  }
  builder.close(document.sourceEnd[grid.node]!);
  if (note) builder.addNote(note);
}

/** False for a sheet's empty row and for a repeated header. */
function isRecordRow(grid: Grid, row: GridRow, names: string[]): boolean {
  const texts = getCellTexts(grid, row);
  if (texts.length === names.length && texts.every((text, column) => text === names[column])) return false;
  return texts.some(Boolean) || hasNestedCell(grid, row);
}

export const hasNestedCell = (grid: Grid, { cells }: GridRow): boolean =>
  cells.some((cell) => cell !== NO_NODE && !isWrappedCell(grid, cell) && !isScalar(grid.document, cell));
