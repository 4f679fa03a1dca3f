// Decides whether a grid's first row names its columns. A record that is taken for the header would be lost.
import { Kind, ROOT } from '../document.ts';
import { MISSING_VALUE, NUMBER } from '../tables/csv-layout.ts';
import { getCellTexts, type Grid, type GridLayout, hasNestedCell } from './grid.ts';

const SAMPLE_ROW_COUNT = 200;
const MAX_TITLE_ROW_COUNT = 10;
const MAX_NAME_LENGTH = 200;
const MIN_NAMED_RATIO = 0.6;
const MIN_DISTINCT_RATIO = 0.7;
const MIN_FIGURE_RATIO = 0.9;
const MIN_CATEGORY_VALUE_COUNT = 10;
/** The share of a column's values that occur once estimates the chance that a record has a value not seen before. */
const MAX_SINGLETON_RATIO = 0.05;
/** Numbers, dates, identifiers, addresses and booleans. */
const FIGURE = /^\W{0,3}\d|\d\d|\S@\S|:\/\/|^(?:true|false)$/i;
const PERIOD = /^(?:(?:19|20)\d\d(?:-\d\d){0,2}|\d\d?\/\d\d?\/\d{2,4})$/;
const PLACEHOLDER = /^(?:#?n\/a|nan|null|-+)$/i;
const ASSUMED_HEADER_NOTE = 'The first row of the sheet is read as column names, not as a record.';

/** Returns undefined without evidence that a row is a header. */
export function findHeaderRow(grid: Grid): GridLayout | undefined {
  const rows = Array.from({ length: Math.min(grid.rowCount, SAMPLE_ROW_COUNT) }, (_, index) =>
    getCellTexts(grid, grid.getRow(index)),
  );
  const headerIndex = rows.findIndex((texts) => texts.filter(Boolean).length > 1);
  const names = rows[headerIndex];
  if (!names || headerIndex > (canHaveTitles(grid) ? MAX_TITLE_ROW_COUNT : 0)) return undefined;
  if (rows.some((_, index) => index <= headerIndex && hasNestedCell(grid, grid.getRow(index)))) return undefined;
  const body = rows.slice(headerIndex + 1).filter((texts) => texts.some((text, column) => text !== names[column]));
  if (body.length === 0 || !isValidHeader(names, Math.max(...body.map((texts) => texts.findLastIndex(Boolean) + 1))))
    return undefined;

  const columns = names.flatMap((name, column) => {
    const values = body.map((texts) => texts[column] ?? '').filter((text) => !MISSING_VALUE.test(text));
    return name && values.length > 0 ? { name, values } : [];
  });
  const isPeriodHeader = (name: string, values: string[]): boolean =>
    PERIOD.test(name) && values.filter((value) => PERIOD.test(value)).length * 2 < values.length;
  if (columns.some(({ name, values }) => !isPeriodHeader(name, values) && resemblesValues(name, values)))
    return undefined;
  const periodCount = columns.filter(({ name, values }) => isPeriodHeader(name, values)).length;
  if (periodCount > 1 || columns.some(({ name, values }) => differsFromValues(name, values)))
    return { names, headerIndex };
  return grid.startsAtFirstRow ? { names, headerIndex, note: ASSUMED_HEADER_NOTE } : undefined;
}

/** A title becomes a sibling of the list, and in an Array it would count as an item. */
function canHaveTitles({ document, node }: Grid): boolean {
  const parent = document.parent[node]!;
  return parent === ROOT || document.kind[parent] !== Kind.Array;
}

function isValidHeader(names: string[], width: number): boolean {
  const givenNames = names.filter(Boolean);
  return (
    givenNames.length >= MIN_NAMED_RATIO * width &&
    new Set(givenNames).size >= MIN_DISTINCT_RATIO * givenNames.length &&
    givenNames.every((name) => name.length <= MAX_NAME_LENGTH && (!NUMBER.test(name) || PERIOD.test(name)))
  );
}

const computeShape = (text: string): string => text.replace(/\p{L}+/gu, 'a').replace(/\d+/g, '9');

function resemblesValues(name: string, values: string[]): boolean {
  if (values.includes(name) || PLACEHOLDER.test(name)) return true;
  if (!FIGURE.test(name)) return false;
  const shape = computeShape(name);
  return values.filter((value) => computeShape(value) === shape).length * 2 >= values.length;
}

/** True for a word above figures, or above a closed set of categories. */
function differsFromValues(name: string, values: string[]): boolean {
  if (FIGURE.test(name)) return false;
  if (values.filter((value) => FIGURE.test(value)).length >= MIN_FIGURE_RATIO * values.length) return true;
  const singletonCount = [...Map.groupBy(values, (value) => value).values()].filter(
    ({ length }) => length === 1,
  ).length;
  return values.length >= MIN_CATEGORY_VALUE_COUNT && singletonCount <= MAX_SINGLETON_RATIO * values.length;
}
