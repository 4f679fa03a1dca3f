// "1,234" and "1.234" are ambiguous, so the decimal mark is inferred from the whole column, then from the table.

const DECIMAL_COMMA = 1;
const DECIMAL_POINT = 2;
const AMBIGUOUS_COMMA = 4;
const AMBIGUOUS_POINTS = 8;
const NO_MARK = 16;

const NUMBER = /^[^\d,.]{0,4}(\d[\d,. '\u00a0\u202f]{0,24}\d|\d)[^\d,.]{0,4}$/;
/** The first pattern that matches a number gives its evidence flag. */
const EVIDENCE_PATTERNS: [RegExp, number][] = [
  [/^[^,.]*$/, NO_MARK],
  [/^[1-9]\d{0,2},\d{3}$/, AMBIGUOUS_COMMA],
  [/^[1-9]\d{0,2}(?:\.\d{3})+$/, AMBIGUOUS_POINTS],
  [/^(?:\d{1,3}(?:[^\d,]\d{3})+|\d+),\d+$/, DECIMAL_COMMA],
  [/^[^.]+\.\d+$|^\d{1,3}(?:,\d{3})+$/, DECIMAL_POINT],
];
/** After this many rows, a column of only text or integers is checked only in values that contain a comma. */
const FULLY_SCANNED_ROWS = 200;

/** Collects evidence of the decimal mark from the cells of a table. */
export class DecimalMarkDetector {
  private readonly columnFlags: number[] = [];

  addValue(row: number, column: number, value: string): void {
    const flags = this.columnFlags[column] ?? 0;
    if (flags & DECIMAL_POINT || value.length > 30) return;
    if (row > FULLY_SCANNED_ROWS && (flags | NO_MARK) === NO_MARK && !value.includes(',')) return;
    const digits = NUMBER.exec(value)?.[1];
    if (digits)
      this.columnFlags[column] = flags | (EVIDENCE_PATTERNS.find(([pattern]) => pattern.test(digits))?.[1] ?? 0);
  }

  /** Returns the columns that use a decimal comma. Spreadsheets in such locales use semicolons as the delimiter. */
  getCommaColumns(hasSemicolons: boolean): number[] {
    const hasOnlyCommaEvidence = (flags: number): boolean =>
      (flags & (DECIMAL_COMMA | DECIMAL_POINT)) === DECIMAL_COMMA;
    const hasPointEvidence = this.columnFlags.some((flags) => flags & DECIMAL_POINT);
    const isCommaTable = this.columnFlags.some(hasOnlyCommaEvidence) && (hasSemicolons || !hasPointEvidence);
    const isLikelyCommaTable = hasSemicolons && !hasPointEvidence;
    return this.columnFlags.flatMap((flags, column) => {
      if (flags & DECIMAL_POINT || flags === NO_MARK) return [];
      // A value with three decimals always has a point, whereas a grouped integer below 1,000 has none.
      const followsTable = isCommaTable || (isLikelyCommaTable && flags & (AMBIGUOUS_COMMA | NO_MARK));
      return hasOnlyCommaEvidence(flags) || followsTable ? [column] : [];
    });
  }
}
