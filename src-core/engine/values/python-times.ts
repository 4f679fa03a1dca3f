// Python's reprs of dates and durations, such as `datetime.date(2024, 3, 5)`.

const DATETIME_PATTERN =
  /^(?:datetime\.)?date(?:time)?\((\d{1,4}(?:, \d{1,6}){2,6})(?:, fold=1)?(?:, tzinfo=(.+))?\)$/i;
const TIMEDELTA_PATTERN = /timedelta\((?:0|(?:days=(-?\d+))?(?:, )?(?:seconds=(\d+))?(?:, )?(?:microseconds=(\d+))?)\)/;
const ZONE_NAME_PATTERN = /'([A-Z][\w+-]+(?:\/[\w+-]+)+)'/;
const SECONDS_PER_DAY = 86_400;
const offsetFormatsByZone = new Map<string, Intl.DateTimeFormat>();

/** Returns the seconds of the first `timedelta(...)` in `text`. */
function findTimedelta(text: string): number | undefined {
  const [match, days = 0, seconds = 0, microseconds = 0] = TIMEDELTA_PATTERN.exec(text) ?? [];
  return match ? Number(days) * SECONDS_PER_DAY + Number(seconds) + Number(microseconds) / 1e6 : undefined;
}

/** Returns the seconds of `datetime.timedelta(days=1, seconds=5)`. */
export const parseTimedelta = (text: string): number | undefined =>
  text.startsWith('datetime.timedelta(') ? findTimedelta(text) : undefined;

/** Returns the ISO 8601 form of a `date` or `datetime`, or undefined for other text and for an unknown time zone. */
export function convertPythonDate(text: string): string | undefined {
  const [, numbers, zone] = DATETIME_PATTERN.exec(text) ?? [];
  if (!numbers) return undefined;
  const [year, month, day, hour, minute = '00', second = '00', microsecond] = numbers
    .split(', ')
    .map((part) => part.padStart(2, '0'));
  const date = `${year!.padStart(4, '0')}-${month}-${day}`;
  if (hour === undefined) return date;
  const wallTime = `${date}T${hour}:${minute}:${second}${microsecond ? `.${microsecond.padStart(6, '0')}` : ''}`;
  const offset = zone === undefined ? '' : formatUtcOffset(zone, Date.parse(`${wallTime}Z`));
  return offset === undefined ? undefined : wallTime + offset;
}

function formatUtcOffset(zone: string, wallTime: number): string | undefined {
  const seconds = findTimedelta(zone) ?? Number(/^(?:tzoffset\(\S+ |TzInfo\()(-?\d+)\)$/.exec(zone)?.[1]);
  const zoneName = ZONE_NAME_PATTERN.exec(zone)?.[1];
  if (zoneName) return formatZoneOffset(zoneName, wallTime);
  if (Number.isNaN(seconds)) return /utc|gmt/i.test(zone) ? 'Z' : /[-+]\d\d:\d\d/.exec(zone)?.[0];
  const minutes = Math.round(Math.abs(seconds) / 60);
  const parts = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0'));
  return `${seconds < 0 ? '-' : '+'}${parts.join(':')}`;
}

/** Returns an offset such as `+01:00`, or undefined when `timeZone` is not an IANA zone. */
export function formatZoneOffset(timeZone: string, wallTime: number): string | undefined {
  try {
    const format = offsetFormatsByZone.getOrInsertComputed(
      timeZone,
      () => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
    );
    const formatOffset = (time: number): string => /[-+]\d\d:\d\d/.exec(format.format(time))?.[0] ?? '+00:00';
    // The offset at the wall time read as UTC is wrong within hours of a transition, so it is only an estimate.
    return formatOffset(wallTime + Date.parse(`1970-01-01T00:00${formatOffset(wallTime)}`));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
