const createNumberFormatter = (options: Intl.NumberFormatOptions): ((value: number) => string) => {
  const format = new Intl.NumberFormat('en', { signDisplay: 'negative', ...options });
  return (value) => format.format(value).replace('-', '−');
};

export const formatInteger = createNumberFormatter({ maximumFractionDigits: 0 });
export const formatCompact = createNumberFormatter({ notation: 'compact', maximumSignificantDigits: 3 });
export const formatDollars = createNumberFormatter({ style: 'currency', currency: 'USD' });
/** Keeps every decimal of a price that the user entered. */
export const formatPrice = createNumberFormatter({ style: 'currency', currency: 'USD', maximumFractionDigits: 20 });
/** Truncates, so that 99.9% is not shown as 100%. */
export const formatPercent = createNumberFormatter({ style: 'percent', roundingMode: 'trunc' });

const formatTwoDigits = createNumberFormatter({
  maximumSignificantDigits: 2,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
});

export function formatDuration(ms: number): string {
  if (ms < 1) return '<1 ms';
  return ms < 1000 ? `${formatInteger(ms)} ms` : `${formatTwoDigits(ms / 1000)} s`;
}

export function formatBytes(count: number): string {
  if (count >= 2 ** 30) return `${formatTwoDigits(count / 2 ** 30)} GB`;
  return count >= 2 ** 20 ? `${formatTwoDigits(count / 2 ** 20)} MB` : `${formatInteger(count / 2 ** 10)} KB`;
}

export const formatCount = (count: number, noun: string): string =>
  `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`;

const createDateFormatter = (options: Intl.DateTimeFormatOptions): ((time: number) => string) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(time);
};

export const formatTime = createDateFormatter({ timeStyle: 'short' });
export const formatDate = createDateFormatter({ month: 'short', day: 'numeric' });
export const formatDateTime = createDateFormatter({ dateStyle: 'medium', timeStyle: 'short' });

export const isToday = (time: number): boolean => new Date(time).toDateString() === new Date().toDateString();

const listFormat = new Intl.ListFormat('en-GB');
export const formatList = (items: string[]): string => listFormat.format(items);
