// Settles from a whole column what one date leaves open: the order of its parts, its century and its year.
import { isValidDate, SECONDS_PER_DAY, type DateFields } from './dates.ts';

/** Completes one aspect of a column's dates. */
export interface DateConvention {
  apply(date: DateFields): DateFields;
  assumption?: string;
}

const IDENTITY_CONVENTION: DateConvention = { apply: (date) => date };

const ORDERS = {
  'month/day/year': (date) => date,
  'day/month/year': (date) => ({ ...date, month: date.day!, day: date.month }),
  'year/month/day': (date) => ({ ...date, year: date.month, month: date.day!, day: date.year }),
} satisfies Record<string, DateConvention['apply']>;
type Order = keyof typeof ORDERS;

/** The middle of a column's two-digit years is at most this far in the future. */
const MAX_FUTURE_YEAR_COUNT = 25;
/** With a smaller gap, two-digit years fill the century and do not show where it starts. */
const MIN_YEAR_GAP = 5;
/** A step of this many months between adjacent rows crosses New Year. */
const MIN_NEW_YEAR_STEP = 9;

const getCurrentYear = (): number => new Date().getUTCFullYear();
const countDistinct = (dates: DateFields[], field: 'year' | 'month' | 'day'): number =>
  new Set(dates.map((date) => date[field])).size;

/** `prefersDayFirst` decides when no date does. */
export function inferOrder(allDates: DateFields[], prefersDayFirst: boolean): DateConvention {
  const dates = allDates.filter(({ separator }) => separator);
  if (dates.length === 0) return IDENTITY_CONVENTION;
  const isValidAs = (order: Order, date: DateFields): boolean => isValidDate(ORDERS[order](date));
  const countExclusive = (order: Order, other: Order): number =>
    dates.filter((date) => isValidAs(order, date) && !isValidAs(other, date)).length;
  const createConvention = (order: Order, caveat = '', fallback = order): DateConvention => ({
    apply: (date) => (date.separator ? ORDERS[isValidAs(order, date) ? order : fallback](date) : date),
    assumption: `is read as ${order}${caveat}`,
  });

  const dayFirstCount = countExclusive('day/month/year', 'month/day/year');
  const monthFirstCount = countExclusive('month/day/year', 'day/month/year');
  const canBeYearFirst = dates.every((date) => date.month > 12 && isValidAs('year/month/day', date));
  if (canBeYearFirst) {
    if (dayFirstCount < dates.length) return createConvention('year/month/day');
    // Days vary more than years do.
    const [firstCount, lastCount] = [countDistinct(dates, 'month'), countDistinct(dates, 'year')];
    const isPast = dates.every(({ month }) => month <= getCurrentYear() % 100);
    if (isPast && firstCount < lastCount) return createConvention('year/month/day', ', but may be day/month/year');
    if (firstCount <= lastCount) return createConvention('day/month/year', ', but may be year/month/day');
  }
  const isDotted = dates[0]!.separator === '.';
  const isSettled = dayFirstCount + monthFirstCount > 0;
  const isDayFirst = isSettled
    ? dayFirstCount > monthFirstCount
    : isDotted || (guessDayFirst(dates) ?? prefersDayFirst);
  const [order, other]: [Order, Order] = isDayFirst
    ? ['day/month/year', 'month/day/year']
    : ['month/day/year', 'day/month/year'];
  if (dayFirstCount > 0 && monthFirstCount > 0)
    return createConvention(order, `, but is ambiguous: some values can only be ${other}, and are read so`, other);
  return createConvention(order, isSettled || isDotted ? '' : `, but is ambiguous: every value also fits ${other}`);
}

/** Prefers the order that makes a monthly series of `dates`, or else the only one that sorts them. */
function guessDayFirst(dates: DateFields[]): boolean | undefined {
  const isMonthly = (order: Order): boolean =>
    countDistinct(dates, 'year') > 1 && dates.every((date) => ORDERS[order](date).day === 1);
  function isSorted(order: Order): boolean {
    const keys = dates.map(ORDERS[order]).map(({ year, month, day }) => (year! * 100 + month) * 100 + day!);
    return [1, -1].some((sign) => keys.every((key, index) => index === 0 || sign * (key - keys[index - 1]!) >= 0));
  }
  const test = [isMonthly, isSorted].find((each) => each('day/month/year') !== each('month/day/year'));
  return test?.('day/month/year');
}

/** Keeps the two-digit years of a column in one run, such as 1955 to 2004. With `isPast`, none is in the future. */
export function inferCentury(dates: DateFields[], isPast: boolean): DateConvention {
  const shortYears = [...new Set(dates.map(({ year }) => year))]
    .filter((year): year is number => year !== undefined && year < 100)
    .sort((a, b) => a - b);
  const gaps = shortYears.map((year, index) => (shortYears[index + 1] ?? shortYears[0]! + 100) - year);
  const largestGap = Math.max(0, ...gaps);
  const expandYear = (shortYear: number, maxYear: number): number => maxYear - ((maxYear - shortYear) % 100);
  let maxYear = getCurrentYear();
  if (!isPast && largestGap >= MIN_YEAR_GAP) {
    const halfSpan = (100 - largestGap) >> 1;
    const lastYear = expandYear(shortYears[gaps.indexOf(largestGap)]!, maxYear + MAX_FUTURE_YEAR_COUNT + halfSpan);
    // The middle of the gap, so that a literal just outside the run stays beside it.
    maxYear = lastYear + (largestGap >> 1);
  }
  const years = shortYears.map((year) => expandYear(year, maxYear));
  const range = [...new Set([Math.min(...years), Math.max(...years)])].join(' to ');
  return {
    apply: (date) => ((date.year ?? 100) < 100 ? { ...date, year: expandYear(date.year!, maxYear) } : date),
    assumption: years.length > 0 ? `has two-digit years, read as ${range}` : undefined,
  };
}

/** Gives dates without a year the latest year that is not in the future. */
export function inferYear(dates: DateFields[]): DateConvention {
  const yearless = dates.filter(({ year }) => year === undefined);
  if (yearless.length < dates.length || dates.length === 0) {
    return {
      apply: (date) => (date.year === undefined ? { ...date, year: findLatestYear([date]) } : date),
      assumption: yearless.length > 0 ? 'has dates without a year, read as within the last 12 months' : undefined,
    };
  }
  const firstMonth = findFirstMonth(dates.map(({ month }) => month));
  const lastYear = findLatestYear(firstMonth > 1 ? dates.filter(({ month }) => month < firstMonth) : dates);
  return {
    apply: (date) => ({ ...date, year: firstMonth > 1 && date.month >= firstMonth ? lastYear - 1 : lastYear }),
    assumption: `has no year, so ${firstMonth > 1 ? `${lastYear - 1} to ` : ''}${lastYear} is assumed, also in literals`,
  };
}

function findLatestYear(dates: DateFields[]): number {
  // The source's zone may be a day ahead.
  const maxTime = Date.now() + SECONDS_PER_DAY * 1000;
  const isPossible = (year: number): boolean =>
    dates.every((date) => isValidDate({ ...date, year }) && Date.UTC(year, date.month - 1, date.day) <= maxTime);
  const years = Array.from({ length: 9 }, (_, index) => getCurrentYear() + 1 - index);
  return years.find(isPossible) ?? getCurrentYear();
}

/** Returns the month from which dates belong to the earlier year when `months` cross New Year once, and otherwise 1. */
function findFirstMonth(months: number[]): number {
  const index = months.findIndex((month, row) => row > 0 && Math.abs(month - months[row - 1]!) >= MIN_NEW_YEAR_STEP);
  if (index < 0) return 1;
  const runs = [new Set(months.slice(0, index)), new Set(months.slice(index))];
  const [earlier, later] = months[index]! < months[index - 1]! ? runs : runs.toReversed();
  const [start, end] = [Math.min(...earlier!), Math.max(...later!)];
  return start > end ? Math.ceil((start + end) / 2) : 1;
}
