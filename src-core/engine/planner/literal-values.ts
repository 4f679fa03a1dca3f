// The value of a number or a date in a question, where no column settles what it means.
import { isValidDate, parseDate, SECONDS_PER_DAY } from '../values/dates.ts';
import { parseQuantity } from '../values/quantities.ts';
import { DURATION, findFactor, MAGNITUDE, MAX_FIXED_DURATION, SIZE } from '../values/units.ts';

/** A half-open interval at the precision of its text: "2020-07" is all of July. Wall-clock times, in milliseconds. */
export interface Period {
  start: number;
  /** Exclusive. */
  end: number;
  /** The UTC offset in the text, in milliseconds. */
  utcOffset: number;
}

export interface ScaledNumber {
  /** In the dimension's base unit. */
  amount: number;
  dimension: 'plain' | 'seconds' | 'bytes';
}

const DIMENSIONS_BY_NAME = [
  ['seconds', DURATION],
  ['plain', MAGNITUDE],
  ['bytes', SIZE],
] as const;
const UNSCALED_UNIT_PATTERN = /^(?:%|percent|\p{Sc}|usd|eur|gbp|dollars?|euros?|°[cf]?|kg|km)?$/iu;

/** Returns one unit as a number, such as 0.001 seconds for "ms". */
export function parseUnit(symbol: string): ScaledNumber | undefined {
  if (UNSCALED_UNIT_PATTERN.test(symbol)) return { amount: 1, dimension: 'plain' };
  for (const [dimension, units] of DIMENSIONS_BY_NAME) {
    const amount = findFactor(units, symbol);
    if (amount) return units === DURATION && amount > MAX_FIXED_DURATION ? undefined : { amount, dimension };
  }
  return undefined;
}

export function parseScaledNumber(text: string): ScaledNumber | undefined {
  const quantity = parseQuantity(text);
  if (!quantity || quantity.annotation || quantity.isAge || quantity.clockPartCount) return undefined;
  const unit = parseUnit(quantity.unit);
  return unit && { ...unit, amount: quantity.amount * unit.amount };
}

/** Returns undefined for a date without a full year, and for one such as 3/5/2024 that has two readings. */
export function parsePeriod(text: string): Period | undefined {
  if (/^\d{4}$/.test(text)) return { start: Date.UTC(Number(text), 0), end: Date.UTC(Number(text), 12), utcOffset: 0 };
  const fields = parseDate(text);
  if (!fields?.year || fields.year < 100) return undefined;
  const canSwap = fields.separator && fields.day !== fields.month;
  const readings = [fields, ...(canSwap ? [{ ...fields, month: fields.day!, day: fields.month }] : [])].filter(
    isValidDate,
  );
  if (readings.length !== 1) return undefined;
  const { month, day, time } = readings[0]!;
  const start = Date.UTC(
    fields.year,
    month - 1,
    day ?? 1,
    0,
    0,
    time?.seconds ?? 0,
    Number(`0.${time?.fraction ?? ''}`) * 1000,
  );
  const precisionMs = !time ? SECONDS_PER_DAY * 1000 : time.fraction ? 1 : /\d:\d\d:\d\d/.test(text) ? 1000 : 60_000;
  const end = day === undefined ? Date.UTC(fields.year, month) : start + precisionMs;
  return { start, end, utcOffset: (time?.utcOffset ?? 0) * 60_000 };
}
