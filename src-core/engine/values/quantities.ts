// Splits one formatted number into its parts. What its unit and its marks mean depends on the whole column.
import { normalizeNfkc } from '../../common/text.ts';
import { parseTimedelta } from './python-times.ts';
import { DURATION, findFactor, LENGTH, MASS, type Dimension } from './units.ts';

export interface Quantity {
  amount: number;
  /** As written, or empty. A duration of several parts is in `s`. */
  unit: string;
  currency?: string;
  /** The decimal mark that the numeral proves, or `ambiguous` for one such as 1,234. */
  decimalMark?: '.' | ',' | 'ambiguous';
  /** Text beside the number that is not part of its value, such as a footnote. */
  annotation?: string;
  /** Written as a time before now, such as "3 days ago". */
  isAge?: boolean;
  /** Set for a duration such as 1:02:03. With two parts, `amount` reads them as minutes and seconds. */
  clockPartCount?: number;
}

const MAX_QUANTITY_LENGTH = 80;
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|RUB|TRY|AED|kr\.?|Rs\.?|zł|Kč|元|円`;
const CURRENCY_ALIASES: Record<string, string> = { USD: '$', US$: '$', EUR: '€', GBP: '£', INR: '₹' };
const NUMERAL = String.raw`\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?:[eE][-+]?\d+|\.(?!\d))?|[.,]\d+`;
const QUANTITY_PATTERN = new RegExp(
  String.raw`^([-+−–(]?) ?(?:(${CURRENCY}) ?)?([-+−(]?)(${NUMERAL})(-?) ?(?:(${CURRENCY})|([\p{L}%‰°][\p{L}/]{0,11}?[23]?)\.?(?: ?(${CURRENCY}))?)?(\)?)$`,
  'u',
);
const POINT_NUMERAL_PATTERN = /^(?:\d{1,3}(?:[,'’ ]\d{2,3})*[,'’ ]\d{3}|\d*)(?:\.\d*)?(?:e[-+]?\d+)?$/i;
const COMMA_NUMERAL_PATTERN = /^(?:\d{1,3}(?:[.'’ ]\d{3})+|\d*)(?:,\d+)?(?:e[-+]?\d+)?$/i;
const AMBIGUOUS_NUMERAL_PATTERN = /^[1-9]\d{0,2}[.,]\d{3}$/;
/** An IPv4 address such as 10.186.164.174 fits dots as group separators. */
const IPV4_PATTERN = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$/;
/** A bound or an approximation before the number, or a remark or a footnote after it. */
const ANNOTATION_PATTERN =
  /^(?:[~≈<>≤≥]=?|c\.|approx\.) ?|(?<=\d\D{0,12})(?: ?\([^()]*\)| ?\[[^[\]]*\]|[*†‡+]|(?<=\d)[⁰¹²³⁴-⁹]+)+$/gu;
const CLOCK_PATTERN = /^(-?)(?:(\d+)(?:-| days?,? |\.(?=\d+:\d+:)))?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?$/;
const ISO_DURATION_PATTERN = /^P(?=.*\d)((?:[\d.]+[YMWD])*)(?:T((?:[\d.]+[HMS])+))?$/;
const PART_PATTERN = /(\d+(?:\.\d+)?) ?(\p{L}+)(?:,? (?:and )?)?/guy;
const AGE_PATTERN = /^(?:about |over |almost |less than )?(.+) ago$/i;
const AGES_BY_WORD = new Map(Object.entries({ now: 0, 'just now': 0, today: 0, yesterday: 86_400 }));
const ORDINAL_ENDING_PATTERN = /^(?:st|nd|rd|th)$/;

/** Parses a number such as "1,234.5", "$3.9B", "(7)", "170Mi", "1h30m", "1:02:03" or "13 (5m ago)". */
export function parseQuantity(input: string, hasDecimalComma = false): Quantity | undefined {
  const seconds = parseTimedelta(input);
  if (seconds !== undefined) return { amount: seconds, unit: 's' };
  if (input.length > MAX_QUANTITY_LENGTH) return undefined;
  const text = input.trim();
  // Annotations go first, since normalization turns a superscript into a digit.
  const bareText = text.replace(ANNOTATION_PATTERN, '');
  const normalized = normalizeNfkc(bareText);
  const quantity =
    parseNumber(normalized, hasDecimalComma) ??
    parseDuration(normalized) ??
    parseCompound(normalized) ??
    parseAge(normalized);
  if (quantity && bareText !== text) quantity.annotation = text.match(ANNOTATION_PATTERN)![0].trim();
  return quantity;
}

function parseNumber(text: string, hasDecimalComma: boolean): Quantity | undefined {
  const match = QUANTITY_PATTERN.exec(text);
  if (!match) return undefined;
  const [, sign, prefix, innerSign, numeral, trailingSign, suffix, unit = '', unitSuffix, parenthesis] = match;
  const signs = sign! + innerSign! + trailingSign!;
  const canBePoint = POINT_NUMERAL_PATTERN.test(numeral!) && !numeral!.startsWith('0,');
  const canBeComma =
    COMMA_NUMERAL_PATTERN.test(numeral!) && !numeral!.startsWith('0.') && (hasDecimalComma || !IPV4_PATTERN.test(text));
  if (signs.includes('(') !== (parenthesis === ')') || !(canBePoint || canBeComma)) return undefined;
  const isComma = canBeComma && (hasDecimalComma || !canBePoint);
  const digits = isComma ? numeral!.replace(/[.'’ ]/g, '').replace(',', '.') : numeral!.replace(/[,'’ ]/g, '');
  const amount = Number(digits) * (/[^+]/.test(signs) ? -1 : 1);
  if (!Number.isFinite(amount)) return undefined;
  const currency = prefix ?? suffix ?? unitSuffix;
  const provenMark = canBePoint === canBeComma ? undefined : canBePoint ? '.' : ',';
  return {
    amount,
    unit: ORDINAL_ENDING_PATTERN.test(unit) ? '' : unit,
    currency: currency && (CURRENCY_ALIASES[currency] ?? currency),
    decimalMark: AMBIGUOUS_NUMERAL_PATTERN.test(numeral!) ? 'ambiguous' : provenMark,
  };
}

function parseDuration(text: string): Quantity | undefined {
  const clock = CLOCK_PATTERN.exec(text);
  if (clock) {
    const [, sign, days = 0, first, second, third, fraction = ''] = clock;
    const parts = third === undefined ? [first, second] : [first, second, third];
    const seconds = parts.reduce((sum, part) => sum * 60 + Number(part), 0) + Number(fraction.replace(',', '.'));
    return { amount: (Number(days) * 86_400 + seconds) * (sign ? -1 : 1), unit: 's', clockPartCount: parts.length };
  }
  const iso = ISO_DURATION_PATTERN.exec(text);
  const amount = sumParts(iso ? (iso[1]!.replace('M', 'mo') + (iso[2] ?? '')).toLowerCase() : text, DURATION);
  return amount === undefined ? undefined : { amount, unit: 's' };
}

/** Parses a length or a mass such as "6 ft 2 in", in the unit of its first part. */
function parseCompound(input: string): Quantity | undefined {
  const text = input.replace(/^(\d)['′] ?([\d.]+)(?:"|′′)$/, '$1 ft $2 in');
  const unit = /^[\d.]+ ?(ft|feet|lbs?)\b/.exec(text)?.[1];
  if (!unit) return undefined;
  const dimension = findFactor(LENGTH, unit) ? LENGTH : MASS;
  const amount = sumParts(text, dimension);
  return amount === undefined ? undefined : { amount: amount / findFactor(dimension, unit)!, unit };
}

/** Returns undefined unless all of `text` is numbers with units of `dimension`. */
function sumParts(text: string, dimension: Dimension): number | undefined {
  let amount = 0;
  let parsedLength = 0;
  for (const [part, count, unit] of text.matchAll(PART_PATTERN)) {
    amount += Number(count) * (findFactor(dimension, unit!) ?? NaN);
    parsedLength += part.length;
  }
  return parsedLength > 0 && parsedLength === text.length && !Number.isNaN(amount) ? amount : undefined;
}

function parseAge(text: string): Quantity | undefined {
  const duration = AGE_PATTERN.exec(text)?.[1]!.replace(/^(?:an?|one) /i, '1 ');
  const amount = duration ? parseDuration(duration)?.amount : AGES_BY_WORD.get(text.toLowerCase());
  return amount === undefined ? undefined : { amount, unit: 's', isAge: true };
}
