// Infers one type for a whole column, and converts its cells to values that SQLite compares correctly.
import { sampleEvenly } from '../../common/sorting.ts';
import { splitWords } from '../../common/words.ts';
import { createCodec, hasNameWord, type Codec, type TypeHints } from './codec.ts';
import { createDateCodec, createTimeOfDayCodec } from './date-codec.ts';
import { isValidDate, MONTH_NAME_PATTERN, parseDate, parseEpoch, parseSerialDate, parseTime } from './dates.ts';
import { createNumberCodec, parsePlainNumber } from './number-codec.ts';
import { parseQuantity } from './quantities.ts';
import { assessTwoPartVersions, encodeVersion } from './versions.ts';

export type { Codec, ColumnType, TypeHints } from './codec.ts';

/** A value as the source wrote it, or undefined when it is absent or null. */
export type Cell = string | undefined;
export type TypedValue = string | number | null;

export interface TypedColumn {
  codec: Codec;
  values: TypedValue[];
  /** The rows whose cell is not blank and not of the column's type. Their values are NULL. */
  mismatchedRows: number[];
}

/** A type is chosen from `sample`, so that a column of text is rejected at constant cost. */
interface ColumnEvidence {
  /** Values that have a digit. */
  sample: string[];
  values: string[];
  hints: TypeHints;
}

export const TEXT_CODEC: Codec = { type: 'text', parseCell: (cell) => cell };
export const JSON_CODEC: Codec = { ...TEXT_CODEC, type: 'json' };

const SAMPLE_COUNT = 256;
/** The share of the values with a digit that must be of a type. */
const MIN_MATCH_RATIO = 0.9;
/** Other text rarely looks like a date, and dates that compare as text give wrong figures. */
const MIN_DATE_RATIO = 0.5;
/** Words such as "never" or "unlimited" may replace the other values. */
const MIN_DIGIT_RATIO = { date: 0.2, other: 0.6 };
/** The share of the values that must be unmistakable, where the others fit more than one type. */
const MIN_EVIDENCE_RATIO = 0.1;
const MIN_COMPACT_DATE_COUNT = 20;
/** Clock values that never reach this hour are durations. */
const MIN_LATEST_HOUR = 6;
const MAX_INTEGER = String(2n ** 63n - 1n);

const PLACEHOLDER_PATTERN = /^\s*(?:#?n\/?a|nan|none|null|nil|unknown|<none>|\\N|[-–—]+|\?)?\s*$/i;
const DATE_LIKE_PATTERN = new RegExp(
  String.raw`^(?:\d\d?[-/.]\d\d?[-/.]|(?:\d\d? )?${MONTH_NAME_PATTERN}\b[^\p{L}]{1,8}|[QH]\d[ -])(?:19|20)\d\d.{0,20}$`,
  'iu',
);
const SERIAL_NAME_PATTERN = /^(?:date|datetime|dob|timestamp|created|updated|modified)$/;
const TIME_NAME_PATTERN =
  /^(?:ts|time|timestamp|date|datetime|at|on|utc|epoch|created|updated|modified|start|end|expires|[acm]time)$/;
const DATE_NAME_PATTERN = /^(?:date|day|dob|birthday)$/;
const DURATION_NAME_PATTERN = /^(?:duration|elapsed|length|runtime|uptime|pace|lap|total|spent|hours|cpu)$/;
const VERSION_NAME_PATTERN = /^(?:versions?|ver|release|semver)$/;
const BOOLEAN_PAIRS = [
  ['true', 'false'],
  ['yes', 'no'],
  ['y', 'n'],
  ['t', 'f'],
];
const BOOLEANS_BY_WORD = new Map(
  BOOLEAN_PAIRS.flatMap((pair) => pair.map((word, index) => [word, 1 - index] as const)),
);

export const isPlaceholder = (cell: string): boolean => PLACEHOLDER_PATTERN.test(cell);

/** `cells` may be the whole column or a sample of it. */
export function inferCodec(cells: Cell[], hints: TypeHints): Codec {
  const values = selectValues(cells);
  const fullSample = sampleValues(values);
  const sample = fullSample.filter((value) => /\p{Nd}/u.test(value));
  if (fullSample.length === 0) return TEXT_CODEC;
  const digitRatio = sample.length / fullSample.length;
  if (digitRatio < MIN_DIGIT_RATIO.date) return inferBooleanCodec(fullSample) ?? TEXT_CODEC;
  const inferences =
    digitRatio >= MIN_DIGIT_RATIO.other
      ? [inferVersionCodec, inferEpochCodec, inferDateCodec, inferTimeOfDayCodec, inferNumberCodec]
      : [inferDateCodec];
  for (const infer of inferences) {
    const codec = infer({ sample, values, hints });
    if (codec) return codec;
  }
  return createCodec(TEXT_CODEC, [describeTextOrder(sample, hints)]);
}

/** Text that resembles dates or versions would otherwise be compared in alphabetical order without a note. */
function describeTextOrder(sample: string[], hints: TypeHints): string | undefined {
  if (isTrueForMost(sample, (value) => DATE_LIKE_PATTERN.test(value), MIN_DATE_RATIO))
    return 'has dates in an unknown format, so it compares as text and not by time';
  const isVersionLike = hasNameWord(hints, VERSION_NAME_PATTERN) && sample.some((value) => /\d\.\d/.test(value));
  return isVersionLike ? 'has versions in an unknown format, so it compares as text (3.9 is after 3.12)' : undefined;
}

/** For a column that a statement uses as a number or a date although that is not its type. */
export function forceCodec(cells: Cell[], hints: TypeHints, type: 'number' | 'date'): Codec {
  const values = selectValues(cells);
  if (type === 'number') return createNumberCodec(values, hints);
  const codec = createDateCodec(values, hints, parseEpoch);
  return createCodec(codec, [sampleValues(values).some(parseEpoch) && 'is read as Unix time in UTC', codec.assumption]);
}

export function convertCells(cells: Cell[], codec: Codec): TypedColumn {
  const mismatchedRows: number[] = [];
  const values = cells.map((cell, row) => {
    const value = cell === undefined ? undefined : codec.parseCell(cell);
    if (value === undefined && cell?.trim()) mismatchedRows.push(row);
    return value ?? null;
  });
  return { codec, values, mismatchedRows };
}

const isFilled = (cell: Cell): cell is string => cell !== undefined && cell !== '';
const selectValues = (cells: Cell[]): string[] => (cells.every(isFilled) ? cells : cells.filter(isFilled));

function sampleValues(values: string[]): string[] {
  const isValue = (value: string): boolean => !isPlaceholder(value);
  const sample = sampleEvenly(values, SAMPLE_COUNT).filter(isValue);
  return sample.length < SAMPLE_COUNT / 8 ? sampleEvenly(values.filter(isValue), SAMPLE_COUNT) : sample;
}

/** Stops as soon as `minRatio` is out of reach. */
function isTrueForMost(sample: string[], predicate: (value: string) => unknown, minRatio = MIN_MATCH_RATIO): boolean {
  let remainingCount = sample.length - Math.ceil(minRatio * sample.length);
  return sample.every((value) => predicate(value) || --remainingCount >= 0);
}

function inferBooleanCodec(sample: string[]): Codec | undefined {
  const parseCell = (cell: string): number | undefined => BOOLEANS_BY_WORD.get(cell.trim().toLowerCase());
  if (!isTrueForMost(sample, (value) => parseCell(value) !== undefined)) return undefined;
  const words = new Set(sample.map((value) => value.trim().toLowerCase()));
  // One letter alone may be any code.
  const pair = BOOLEAN_PAIRS.find((each) =>
    each[0]!.length > 1 ? each.some((word) => words.has(word)) : each.every((word) => words.has(word)),
  );
  if (!pair) return undefined;
  const parseLiteral = (literal: string): number | undefined =>
    /^[01]$/.test(literal) ? Number(literal) : parseCell(literal);
  return createCodec({ type: 'boolean', parseCell, parseLiteral }, [
    pair[0] !== 'true' && `is 1 for ${pair[0]} and 0 for ${pair[1]}`,
  ]);
}

function inferVersionCodec({ sample, hints }: ColumnEvidence): Codec | undefined {
  if (!sample.some((value) => value.includes('.')) || !isTrueForMost(sample, encodeVersion)) return undefined;
  const isDottedDate = (value: string): boolean => /^(?:\d\d?\.\d\d?\.(?:\d\d){1,2}|\d{4}\.\d\d?\.\d\d?)$/.test(value);
  // 1.2.10 is a date only with more evidence: a name, a leading zero, a full year or a late day.
  const isDate =
    isTrueForMost(sample, (value) => isDottedDate(value) && isPossibleDate(value)) &&
    (hasNameWord(hints, TIME_NAME_PATTERN) || sample.some((value) => /\b0\d|\d{4}|^(?:1[3-9]|[23]\d)\./.test(value)));
  // Neither grouped thousands nor an IP address is a version.
  const isUnmistakable = (value: string): boolean =>
    /^[~^]?v\d+\.|^[~^]?\d+\.\d+\.\d/.test(value) && !/^\d{1,3}(?:(?:\.\d{3})+|(?:\.\d{1,3}){3})$/.test(value);
  const isVersion = hasNameWord(hints, VERSION_NAME_PATTERN)
    ? !(isDate && !hasNameWord(hints, /^versions?$/))
    : !isDate &&
      (isTrueForMost(sample, isUnmistakable, MIN_EVIDENCE_RATIO) || assessTwoPartVersions(sample) === 'certain');
  return isVersion
    ? { type: 'version', parseCell: encodeVersion, assumption: 'compares as a version (3.9 is before 3.12)' }
    : undefined;
}

function inferEpochCodec({ sample, hints }: ColumnEvidence): Codec | undefined {
  // Many sources write 0 for "never".
  const timestamps = sample.filter((value) => value !== '0');
  if (timestamps.length === 0 || !hasNameWord(hints, TIME_NAME_PATTERN) || !isTrueForMost(timestamps, parseEpoch))
    return undefined;
  const digitCount = timestamps.find(parseEpoch)!.split('.', 1)[0]!.length;
  const unit = ['milliseconds', 'microseconds', 'nanoseconds'][Math.ceil((digitCount - 10) / 3) - 1];
  return createCodec({ type: 'unix time', parseCell: parsePlainNumber }, [unit && `is Unix time in ${unit}`]);
}

/** Whether `value` is a date in some order of its parts. */
function isPossibleDate(value: string): boolean {
  const date = parseDate(value);
  if (!date?.separator) return date !== undefined && isValidDate(date);
  return isValidDate(date) || isValidDate({ ...date, month: date.day!, day: Math.min(date.month, 28) });
}

function inferDateCodec({ sample, values, hints }: ColumnEvidence): Codec | undefined {
  const isNamedDate = hasNameWord(hints, DATE_NAME_PATTERN);
  // In a name such as `created_by`, the last word is the measure.
  const isNamedSerial = SERIAL_NAME_PATTERN.test(
    splitWords(hints.columnName).findLast((word) => !/^(?:at|on)$/.test(word)) ?? '',
  );
  if (isNamedSerial && isTrueForMost(sample, parseSerialDate)) {
    const codec = createDateCodec(values, hints, parseSerialDate);
    return createCodec(codec, ['is read as spreadsheet serial dates', codec.assumption]);
  }
  // 20240305 may be a number, and 2010-11 a season.
  const isWeakFormat = sample.every((value) => /^\d+$|^\d{4}-\d\d$/.test(value));
  if (!isTrueForMost(sample, isPossibleDate, isWeakFormat ? 1 : MIN_DATE_RATIO)) return undefined;
  const isNumber = !isNamedDate && new Set(sample).size < MIN_COMPACT_DATE_COUNT && /^\d+$/.test(sample[0]!);
  return isWeakFormat && isNumber ? undefined : createDateCodec(values, hints);
}

function inferTimeOfDayCodec({ sample, values, hints }: ColumnEvidence): Codec | undefined {
  const parseClock = (value: string): ReturnType<typeof parseTime> => parseTime(value.replace(/\s/g, ' '));
  if (hasNameWord(hints, DURATION_NAME_PATTERN) || !isTrueForMost(sample, parseClock)) return undefined;
  const hasDayHours =
    sample.every((value) => parseClock(value)) &&
    sample.some((value) => /^\d\d:/.test(value) && parseClock(value)!.seconds >= MIN_LATEST_HOUR * 3600) &&
    (hasNameWord(hints, TIME_NAME_PATTERN) || sample.every((value) => /^\d\d:/.test(value)));
  const isTimeOfDay = hasDayHours || hasNameWord(hints, /^timestamp$/) || sample.some((value) => /m\.?$/i.test(value));
  return isTimeOfDay ? createTimeOfDayCodec(values) : undefined;
}

/** Leading zeros, or more than a 64-bit integer holds, mark an identifier. */
function isIdentifier(value: string): boolean {
  const { length } = value;
  const isTooLarge = length > MAX_INTEGER.length || (length === MAX_INTEGER.length && value > MAX_INTEGER);
  return (isTooLarge || (value[0] === '0' && length > 1)) && /^\d+$/.test(value);
}

function inferNumberCodec({ sample, values, hints }: ColumnEvidence): Codec | undefined {
  // Words may follow some numbers, but a column of street addresses has no number alone.
  if (!isTrueForMost(sample, parseQuantity, MIN_EVIDENCE_RATIO)) return undefined;
  const sampleCodec = createNumberCodec(sample, hints);
  if (!isTrueForMost(sample, (value) => sampleCodec.parseCell(value) !== undefined) || values.some(isIdentifier))
    return undefined;
  const codec = createNumberCodec(values, hints);
  return createCodec(codec, [codec.assumption ?? describePoints(sample)]);
}

/** Names the other meaning of a column of plain decimals, where its values suggest one. */
function describePoints(sample: string[]): string | undefined {
  if (assessTwoPartVersions(sample) && new Set(sample).size * 2 <= sample.length)
    return 'is read as decimals (3.9 is above 3.12); if it holds versions, use version() on it';
  const dotted = sample.filter((value) => value.includes('.'));
  // Decimals with a fixed precision have no integers among them, and others have no trailing zero.
  const mayBeGrouped =
    dotted.length < sample.length &&
    dotted.some((value) => value.endsWith('0')) &&
    sample.every((value) => /^-?(?:0|[1-9]\d{0,2}(?:\.\d{3})?)$/.test(value));
  return mayBeGrouped ? 'is read with a decimal point, but is ambiguous: 1.234 may mean 1234' : undefined;
}
