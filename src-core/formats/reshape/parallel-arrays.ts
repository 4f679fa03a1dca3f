// Tables that are stored by column: `{"time": [...], "temperature": [...]}`.
import { type Document, getChildren, getNodeKey, getNodeText, Kind, ROOT } from '../document.ts';
import { createGridRewrite, type Grid } from './grid.ts';
import { isEveryChild, isScalar, type LayoutDetector, type Rewrite } from './rewrite.ts';

/** Shorter arrays often have equal lengths by accident. */
const MIN_ROW_COUNT = 8;
const MIN_TEXT_ROW_COUNT = 30;
const MAX_COLUMN_COUNT = 500;
const RECORDS_KEY = '#records';
const FIGURE = /^-?\d[\d.:TZ +-]*$/;
/** A path or a file name, which is the key of a map's entry and not a column's name. */
const PATH_KEY = /^\S*[/\\]\S*$|\.[a-z]{1,4}$/;

/** `columns` are containers with equally many children. */
export function createColumnGrid(document: Document, node: number, columns: number[]): Grid {
  const cellsByColumn = columns.map((column) => getChildren(document, column));
  return {
    document,
    node,
    rowCount: cellsByColumn[0]!.length,
    getRow(index) {
      const cells = cellsByColumn.map((columnCells) => columnCells[index]!);
      return { cells, fields: [], first: cells[0]!, last: cells.at(-1)! };
    },
  };
}

const getSubtreeSize = ({ next }: Document, node: number): number => next[node]! - node;

const hasScalarChildren = (document: Document, node: number): boolean =>
  isEveryChild(document, node, (child) => isScalar(document, child));

function createColumnsRewrite(document: Document, object: number, columns: number[]): Rewrite {
  const names = columns.map((column) => getNodeKey(document, column)!);
  const records = createGridRewrite(createColumnGrid(document, object, columns), { names });
  const fields = getChildren(document, object);
  return {
    node: object,
    write(copier, key) {
      // As a list's item the object stays, so that the list does not become a list of lists.
      const isItem = document.parent[object] !== ROOT && document.kind[document.parent[object]!] === Kind.Array;
      if (fields.length === columns.length && !isItem) return records.write(copier, key);
      copier.addContainer(Kind.Object, object, key, () => {
        for (const field of fields) if (!columns.includes(field)) copier.copy(field);
        records.write(copier, copier.builder.internKey(RECORDS_KEY));
      });
    },
  };
}

/** Detects the object of which `node` is the first column. */
export const detectParallelArrays: LayoutDetector = (document, node, isKnownKey) => {
  const { kind, next } = document;
  const object = document.parent[node]!;
  const size = getSubtreeSize(document, node);
  if (kind[object] !== Kind.Object || (size <= MIN_ROW_COUNT && !isKnownKey)) return undefined;
  const columns: number[] = [];
  let otherArrayCount = 0;
  for (let field = object + 1, count = 0; field < next[object]!; field = next[field]!) {
    if (++count > MAX_COLUMN_COUNT) return undefined;
    if (kind[field] !== Kind.Array) continue;
    if (getSubtreeSize(document, field) !== size) otherArrayCount++;
    else if (field < node) return undefined;
    else columns.push(field);
  }
  // Among many lists, some have equal lengths by accident.
  if (columns.length < 2 || otherArrayCount * 2 > columns.length) return undefined;
  if (!columns.every((column) => hasScalarChildren(document, column))) return undefined;
  if (columns.every((column) => PATH_KEY.test(getNodeKey(document, column)!))) return undefined;
  const hasFigures = columns.some(
    (column) => FIGURE.test(getNodeText(document, column + 1)) || kind[column + 1] === Kind.Literal,
  );
  return hasFigures || isKnownKey || size > MIN_TEXT_ROW_COUNT
    ? createColumnsRewrite(document, object, columns)
    : undefined;
};

/** Detects a data frame whose columns map each row's index to its value. `node` is its first column. */
export const detectIndexedColumns: LayoutDetector = (document, node) => {
  const object = document.parent[node]!;
  const size = getSubtreeSize(document, node);
  if (object !== node - 1 || document.kind[object] !== Kind.Object || size <= MIN_ROW_COUNT) return undefined;
  const isColumn = (column: number): boolean =>
    getSubtreeSize(document, column) === size &&
    isEveryChild(
      document,
      column,
      (cell) => isScalar(document, cell) && getNodeKey(document, cell) === String(cell - column - 1),
    );
  const columns = getChildren(document, object);
  const isFrame = columns.length > 1 && columns.length <= MAX_COLUMN_COUNT && columns.every(isColumn);
  // In a map of histograms, the keys are also numbers.
  return isFrame && columns.some((column) => document.kind[column + 1] === Kind.String || size > MIN_TEXT_ROW_COUNT)
    ? createColumnsRewrite(document, object, columns)
    : undefined;
};
