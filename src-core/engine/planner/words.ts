// Splits a question into words, and reads the numbers and dates among them.
import { normalizeNfkc } from '../../common/text.ts';
import { splitWords } from '../../common/words.ts';
import { MONTH_NAME_PATTERN } from '../values/dates.ts';
import { parsePeriod, parseScaledNumber, parseUnit, type Period, type ScaledNumber } from './literal-values.ts';
import { computeStem, NUMBER_WORDS, UNIT_GROUPS } from './vocabulary.ts';

export interface Word {
  /** Without quotes or a possessive ending. */
  text: string;
  lower: string;
  isQuoted: boolean;
}

export interface NumberLiteral extends ScaledNumber {
  /** The stems that name a unit of `UNIT_GROUPS`. */
  unitStems?: Set<string>;
  isPercentage?: boolean;
  isMoney?: boolean;
}

export interface DateLiteral {
  /** Set for a month, a quarter or a day that is written without its year. */
  needsYear: boolean;
  getPeriod(year: number): Period;
}

const WORD_PATTERN =
  /(?<![\p{L}\p{N}])(?:["“](?<double>[^"”]+)["”]|['‘`](?<single>[^'’`]+)['’`](?![\p{L}\p{N}]))|[<>!]=|[<>=,]|(?:[^\s,;?!()<>="“”]|(?<=\d),(?=\d{3}(?!\d)))+/gu;
const MONTH = MONTH_NAME_PATTERN;
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const YEARLESS_DATE_PATTERN = new RegExp(`^(?:${MONTH}(?: ${DAY})?|${DAY}(?: of)? ${MONTH}|q[1-4])$`, 'i');
const YEAR_PATTERN = /^(?:1[5-9]|20)\d\d$/;
/** A final clause that says that a column is not a condition. */
const NON_RESTRICTIVE_CLAUSE_PATTERN =
  /,? (?:whatever|regardless of|irrespective of|(?:in|of) any(?= (?:state|status|kind|type)))(?: their| its| the)? \w+[?. ]*$/i;
const LEAP_YEAR = 2000;

export function splitQuestion(question: string): Word[] {
  const expanded = normalizeNfkc(question)
    .replace(/n['’]t\b/g, ' not')
    .replace(/\bnon-/gi, 'non ')
    .replace(NON_RESTRICTIVE_CLAUSE_PATTERN, '');
  return [...expanded.matchAll(WORD_PATTERN)].flatMap(({ 0: match, groups }) => {
    const quoted = groups!.double ?? groups!.single;
    const text = quoted ?? match.replace(/(?:['’]s?)?[.:]*$/, '');
    return text ? [{ text, lower: text.toLowerCase(), isQuoted: quoted !== undefined }] : [];
  });
}

export const joinWords = (words: Word[]): string =>
  words
    .map(({ text }) => text)
    .join(' ')
    .replaceAll(' ,', ',');

export const computeStems = (text: string): string[] => splitWords(text).map(computeStem);

export const isPlural = (word: string): boolean =>
  /^[a-z_-]{2,}(?<![su])s$|^people$/.test(word) && !/^(?:has|was|this|does|its)$/.test(word);

/** Reads a number with an optional unit, such as "7.5", "$2 million", "two hours" or "8,000 meters". */
export function parseNumberLiteral(words: Word[]): NumberLiteral | undefined {
  const [first, unitWord] = words as [Word, Word?];
  if (first.isQuoted || (words.length > 2 && !/^\S+ years old$/.test(joinWords(words)))) return undefined;
  const spelledAmount = Math.max(NUMBER_WORDS.indexOf(first.lower), ['', 'once', 'twice'].lastIndexOf(first.lower));
  // "5m" may be minutes, meters or millions.
  if (/\dm$/.test(first.text)) return undefined;
  // An address or a version.
  if (/\..*\./.test(first.text)) return undefined;
  const number = parseScaledNumber(spelledAmount >= 0 ? String(spelledAmount) : first.text.replace(/^#/, ''));
  if (!number) return undefined;
  const text = joinWords(words);
  const traits = { isPercentage: /%|percent/.test(text), isMoney: /\p{Sc}|dollar|euro|usd|eur|gbp/iu.test(text) };
  const unitName = unitWord?.lower ?? /\d([a-z]+)$/.exec(first.lower)?.[1] ?? '';
  const unitStems = UNIT_GROUPS.find((group) => group.has(computeStem(unitName)));
  if (!unitWord || unitStems) return { ...number, ...traits, unitStems };
  const unit = parseUnit(unitWord.text);
  return unit && { ...traits, amount: number.amount * unit.amount, dimension: unit.dimension };
}

/** Reads a day, a month, a quarter, a year or a decade. */
export function parseDateLiteral(words: Word[]): DateLiteral | undefined {
  const text = joinWords(words).replace(/ of (?=\d{4}$)/, ' ');
  const needsYear = YEARLESS_DATE_PATTERN.test(text);
  const parseWithYear = (year: number): Period | undefined => parseFullDate(needsYear ? `${text} ${year}` : text);
  return parseWithYear(LEAP_YEAR) && { needsYear, getPeriod: (year) => parseWithYear(year)! };
}

function parseFullDate(text: string): Period | undefined {
  const [, quarter, year] = /^q([1-4]) (\d{4})$/i.exec(text) ?? [];
  if (quarter) return createMonthRange(Number(year), 3 * (Number(quarter) - 1), 3);
  if (/^\d{3}0s$/.test(text)) return createMonthRange(parseInt(text, 10), 0, 120);
  if (!/\d{4}/.test(text) || (/^[\d.]+$/.test(text) && !YEAR_PATTERN.test(text))) return undefined;
  // `parsePeriod` skips a leading word as a weekday, which would hide "before" or "after".
  if (/^[a-z]/i.test(text) && !new RegExp(`^${MONTH}\\b`, 'i').test(text)) return undefined;
  return parsePeriod(text);
}

const createMonthRange = (year: number, month: number, monthCount: number): Period => ({
  start: Date.UTC(year, month),
  end: Date.UTC(year, month + monthCount),
  utcOffset: 0,
});
