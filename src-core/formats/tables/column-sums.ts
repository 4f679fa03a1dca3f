// Column sums for total row detection. Values are parsed loosely, since they are only compared with each other.

/** A row's cells by key id. An empty or null cell is absent. */
export type RowCells = Map<number, string>;

export interface Figure {
  value: number;
  /** The largest error that rounding to the written digits can cause. */
  roundingError: number;
}

export interface ColumnSum {
  sum: number;
  nonZeroCount: number;
}

const FIGURE = /^([^\p{L}\d]{0,4}|[A-Z]{3} -?)(\d[\d\s.,']*)(?:([kmgbt])(?:i?b?|n)|\p{L}{1,5})?[^\p{L}\d]{0,3}$/iu;
const SCALE_BY_SUFFIX: Record<string, number> = { k: 1e3, m: 1e6, g: 1e9, b: 1e9, t: 1e12 };
const MAX_FIGURE_LENGTH = 40;
const EMPHASIS = /^[*_]{1,3}(?=[^*_])|(?<=[^*_])[*_]{1,3}$/g;
/** Most cells are already in the form that `normalizeFigure` gives, and need no captures. */
const NORMALIZED_DIGITS = /^\d{1,20}(?:\.\d{1,19})?$/;

const isEmphasisMark = (character: string | undefined): boolean => character === '*' || character === '_';

/** Removes the Markdown emphasis that total rows often have. */
export const stripEmphasis = (text: string): string =>
  isEmphasisMark(text.at(0)) || isEmphasisMark(text.at(-1)) ? text.replace(EMPHASIS, '') : text;

/** Returns the digits with a decimal point, and the signed factor that the text around them stands for. */
function normalizeFigure(text: string, hasDecimalComma: boolean): { digits: string; factor: number } | undefined {
  if (!hasDecimalComma && NORMALIZED_DIGITS.test(text)) return { digits: text, factor: 1 };
  const match = text.length <= MAX_FIGURE_LENGTH && FIGURE.exec(text);
  if (!match) return undefined;
  const digits = hasDecimalComma
    ? match[2]!.replace(/[^\d,]/g, '').replace(',', '.')
    : match[2]!.replace(/[^\d.]/g, '');
  const scale = SCALE_BY_SUFFIX[match[3]?.toLowerCase() ?? ''] ?? 1;
  return { digits, factor: /[-−(]/.test(match[1]!) ? -scale : scale };
}

/** Returns NaN when `text` is not a figure. */
export function parseFigureValue(text: string, hasDecimalComma: boolean): number {
  const figure = normalizeFigure(text, hasDecimalComma);
  return figure ? Number(figure.digits) * figure.factor : NaN;
}

export function parseFigure(text: string, hasDecimalComma: boolean): Figure | undefined {
  const value = parseFigureValue(text, hasDecimalComma);
  if (Number.isNaN(value)) return undefined;
  const { digits, factor } = normalizeFigure(text, hasDecimalComma)!;
  const decimalCount = digits.includes('.') ? digits.length - digits.indexOf('.') - 1 : 0;
  return { value, roundingError: (Math.abs(factor) * 10 ** -decimalCount) / 2 };
}

export function parseFigures(cells: RowCells, decimalCommaKeys: Set<number>): Map<number, Figure> {
  const figures = new Map<number, Figure>();
  for (const [key, text] of cells) {
    const figure = parseFigure(text, decimalCommaKeys.has(key));
    if (figure) figures.set(key, figure);
  }
  return figures;
}

const createColumnSum = (): ColumnSum => ({ sum: 0, nonZeroCount: 0 });

/** The sum of each column over a run of rows. */
export class ColumnSums {
  rowCount = 0;
  readonly byKey = new Map<number, ColumnSum>();

  addRow(figures: Map<number, Figure>): void {
    this.rowCount++;
    for (const [key, { value }] of figures) this.addValue(key, value);
  }

  addValue(key: number, value: number): void {
    this.addToColumn(key, value, Number(value !== 0));
  }

  addSums(other: ColumnSums): void {
    this.rowCount += other.rowCount;
    for (const [key, { sum, nonZeroCount }] of other.byKey) this.addToColumn(key, sum, nonZeroCount);
  }

  private addToColumn(key: number, sum: number, nonZeroCount: number): void {
    const column = this.byKey.getOrInsertComputed(key, createColumnSum);
    column.sum += sum;
    column.nonZeroCount += nonZeroCount;
  }
}
