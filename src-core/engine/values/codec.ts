// The contract between a column's type and the SQL executor.
import { splitWords } from '../../common/words.ts';

export type ColumnType =
  | 'text'
  | 'json'
  | 'number'
  | 'bytes'
  | 'seconds'
  | 'metres'
  | 'kilograms'
  | 'litres'
  | 'unix time'
  | 'date'
  | 'boolean'
  | 'version';

/** True when the typed values of `type` are strings that compare as text. */
export const isTextType = (type: ColumnType): boolean => ['text', 'json', 'date', 'version'].includes(type);

export interface TypeHints {
  columnName: string;
  hasDecimalComma?: boolean;
}

export interface Codec {
  type: ColumnType;
  /** Returns undefined when `cell` is not of this type. */
  parseCell(cell: string): string | number | undefined;
  /** Converts a string literal that a statement compares with the column. By default, `parseCell`. */
  parseLiteral?(literal: string): string | number | undefined;
  /** States a conversion or an ambiguity after the column's name, such as "is read as day/month/year". */
  assumption?: string;
}

/** Joins the `assumptions` that apply. */
export const createCodec = (codec: Codec, assumptions: (string | false | undefined)[]): Codec => ({
  ...codec,
  assumption: assumptions.filter(Boolean).join('; it ') || undefined,
});

/**
 * Inference and conversion parse the same `texts` in the same order. The returned parser takes the next of `results` while
 * its calls follow that order, and otherwise calls `parse`. A `Map` lookup would cost almost as much as parsing again.
 */
export function reuseResults<Result>(
  texts: string[],
  results: Result[],
  parse: (text: string) => Result,
): (text: string) => Result {
  let index = 0;
  return (text) => {
    if (text !== texts[index]) return parse(text);
    const result = results[index++]!;
    // The codec outlives the conversion.
    if (index === texts.length) [texts, results] = [[], []];
    return result;
  };
}

export const hasNameWord = ({ columnName }: TypeHints, pattern: RegExp): boolean =>
  splitWords(columnName).some((word) => pattern.test(word));
