// Converts a column of dates to ISO 8601 in UTC. Every value gets the same precision, so that the strings sort by time.
import { createCodec, hasNameWord, reuseResults, type Codec, type TypeHints } from './codec.ts';
import { inferCentury, inferOrder, inferYear } from './date-conventions.ts';
import {
  AMBIGUOUS_ZONES,
  isValidDate,
  parseDate,
  parseTime,
  resolveZone,
  SECONDS_PER_DAY,
  type DateFields,
  type DayCache,
  type TimeFields,
} from './dates.ts';

type DateParser = (text: string) => DateFields | undefined;

/** A date that converts without the parser. 29 February is not matched. */
const ISO_PATTERN =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]|(?<!02-)(?:29|30)|(?<=(?:0[13578]|1[02])-)31)(?:[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?(?:Z|[-+][01]\d:[0-5]\d)?)?$/;
const OFFSET_LENGTH = '+HH:MM'.length;
const DAY_LENGTH = 'YYYY-MM-DD'.length;
const SECOND_LENGTH = 'YYYY-MM-DDTHH:MM:SS'.length;
const PAST_NAME_PATTERN = /^(?:birth\w*|dob|born|death|died|founded|hired?)$/;

/** `parseOtherFormat` accepts more than date formats, such as Unix timestamps. */
export function createDateCodec(values: string[], hints: TypeHints, parseOtherFormat?: DateParser): Codec {
  const dayCache: DayCache = new Map();
  const parseText: DateParser = (text) => parseOtherFormat?.(text) ?? parseDate(text, dayCache);
  const { isoSamples, otherTexts } = partitionByFormat(values);
  const otherDates = otherTexts.map(parseText);
  const parse = reuseResults(otherTexts, otherDates, parseText);
  const formatSeconds = createSecondsFormatter();
  const parsed = otherDates.concat(isoSamples.map(parseText)).filter((date) => date !== undefined);
  const order = inferOrder(parsed, hints.hasDecimalComma ?? false);
  const dates = parsed.map((date) => order.apply(date)).filter(isValidDate);
  const century = inferCentury(dates, hasNameWord(hints, PAST_NAME_PATTERN));
  const year = inferYear(dates);
  const times = dates.map((date) => resolveZone(date).time).filter((time) => time !== undefined);
  const hasTimes = times.length > 0;
  const fractionLength = getFractionLength(times);
  const hasYears = dates.some((date) => date.year !== undefined);
  const isMonthly = dates.every(({ day }) => day === undefined);
  const isoLength = hasTimes ? SECOND_LENGTH + (fractionLength && fractionLength + 1) + 1 : DAY_LENGTH;

  function convertDate(text: string, isLiteral: boolean): string | undefined {
    const fields = parse(text);
    const date = fields && order.apply(fields);
    if (!date || !isValidDate(date)) return undefined;
    const { year: fullYear, month, day = 1, time } = resolveZone(year.apply(century.apply(date)));
    const seconds = (time?.seconds ?? 0) - (time?.utcOffset ?? 0) * 60;
    const iso = formatSeconds(Date.UTC(fullYear!, month - 1, day) / 1000 + seconds);
    // A literal without a time stays a prefix, and one with a time must not lose it.
    const isDay = hasTimes ? isLiteral && !time : !isLiteral || seconds === 0;
    if (isDay) return iso.slice(0, DAY_LENGTH);
    return `${iso}${formatFraction(time?.fraction ?? '', fractionLength)}Z`;
  }

  function parseCell(cell: string): string | undefined {
    if (!ISO_PATTERN.test(cell)) return convertDate(cell, false);
    if (cell.length === isoLength && (!hasTimes || (cell[DAY_LENGTH] === 'T' && cell.endsWith('Z')))) return cell;
    const zone = getIsoZone(cell);
    const local = `${cell.slice(0, DAY_LENGTH)}T${cell.slice(DAY_LENGTH + 1, SECOND_LENGTH) || '00:00:00'}`;
    const isUtc = zone.length < OFFSET_LENGTH || zone === '+00:00';
    const utc = isUtc ? local : formatSeconds(Date.parse(local + zone) / 1000);
    return `${utc}${formatFraction(cell.slice(SECOND_LENGTH + 1, cell.length - zone.length), fractionLength)}Z`;
  }

  function parseLiteral(literal: string): string | undefined {
    // A prefix such as '2024-07' already compares correctly, except for equality with a month.
    const isPrefix = /^\d{4}$/.test(literal) || (/^\d{4}-\d\d$/.test(literal) && hasYears && !isMonthly);
    return isPrefix ? literal : convertDate(literal.replace(/^\d{4}-\d\d-\d\d[T ]\d\d$/, '$&:00'), true);
  }

  const assumptions = [order.assumption, century.assumption, year.assumption, ...describeZones(times)];
  return createCodec({ type: 'date', parseCell, parseLiteral }, assumptions);
}

const padPart = (value: number): string => (value < 10 ? `0${value}` : String(value));

const formatClock = (seconds: number): string =>
  `${padPart(Math.floor(seconds / 3600) % 24)}:${padPart(Math.floor(seconds / 60) % 60)}:${padPart(seconds % 60)}`;

/** Formats Unix seconds as YYYY-MM-DDTHH:MM:SS. `toISOString` is slow, so it runs once for each day. */
function createSecondsFormatter(): (unixSeconds: number) => string {
  const prefixesByDay = new Map<number, string>();
  const formatPrefix = (day: number): string =>
    new Date(day * SECONDS_PER_DAY * 1000).toISOString().slice(0, DAY_LENGTH + 1);
  return (unixSeconds) => {
    const day = Math.floor(unixSeconds / SECONDS_PER_DAY);
    return prefixesByDay.getOrInsertComputed(day, formatPrefix) + formatClock(unixSeconds - day * SECONDS_PER_DAY);
  };
}

/** `iso` matches `ISO_PATTERN`. */
function getIsoZone(iso: string): string {
  if (iso.endsWith('Z')) return 'Z';
  const sign = iso.length > SECOND_LENGTH && iso.at(-OFFSET_LENGTH);
  return sign === '+' || sign === '-' ? iso.slice(-OFFSET_LENGTH) : '';
}

/** ISO dates of one length and zone all give the same evidence, so one of them is enough. */
function partitionByFormat(values: string[]): { isoSamples: string[]; otherTexts: string[] } {
  const zonesByLength: string[][] = [];
  const isoSamples: string[] = [];
  const otherTexts: string[] = [];
  for (const value of values) {
    if (!ISO_PATTERN.test(value)) {
      otherTexts.push(value);
      continue;
    }
    const zones = (zonesByLength[value.length] ??= []);
    const zone = getIsoZone(value);
    if (zones.includes(zone)) continue;
    zones.push(zone);
    isoSamples.push(value);
  }
  return { isoSamples, otherTexts };
}

/** Returns 0, 3, 6 or 9. */
const getFractionLength = (times: TimeFields[]): number =>
  Math.min(9, Math.ceil(times.reduce((max, { fraction }) => Math.max(max, fraction.length), 0) / 3) * 3);

const formatFraction = (digits: string, length: number): string =>
  length === 0 ? '' : `.${digits.padEnd(length, '0').slice(0, length)}`;

function describeZones(times: TimeFields[]): string[] {
  const offsetsByName = new Map<string | undefined, number | undefined>();
  for (const { zoneName, utcOffset } of times) offsetsByName.set(zoneName, utcOffset);
  const assumptions = [...offsetsByName].flatMap(([name, utcOffset]) => {
    if (name === undefined) return [];
    if (utcOffset === undefined) return [`has the unknown zone ${name}, read as UTC`];
    return AMBIGUOUS_ZONES[name] ? [`has the ambiguous zone ${name}, read as ${AMBIGUOUS_ZONES[name]}`] : [];
  });
  if (!times.some(({ utcOffset }) => utcOffset)) return assumptions;
  const hasLocalTimes = times.some(({ zoneName, utcOffset }) => zoneName === undefined && utcOffset === undefined);
  return [`is converted to UTC${hasLocalTimes ? ', and times without a zone are read as UTC' : ''}`, ...assumptions];
}

/** Converts times without a date to HH:MM:SS, which SQLite's date functions accept. */
export function createTimeOfDayCodec(values: string[]): Codec {
  const parseCellTime = (cell: string): TimeFields | undefined => parseTime(cell.trim().replace(/\s+/g, ' '));
  const times = values.flatMap((value) => parseCellTime(value) ?? []);
  const fractionLength = getFractionLength(times);
  function parseCell(cell: string): string | undefined {
    const time = parseCellTime(cell);
    return time && formatClock(time.seconds) + formatFraction(time.fraction, fractionLength);
  }
  const hasSeveralZones = new Set(times.map(({ utcOffset }) => utcOffset)).size > 1;
  return createCodec({ type: 'date', parseCell }, [
    `is a time of day${hasSeveralZones ? ', with its zone ignored' : ''}`,
  ]);
}
