// Splits one date into its fields. What only the whole column can settle, such as the century, stays open.
import { normalizeNfkc } from '../../common/text.ts';
import { convertPythonDate, formatZoneOffset } from './python-times.ts';

export interface TimeFields {
  /** Whole seconds since midnight. */
  seconds: number;
  /** The digits after the seconds' decimal mark. */
  fraction: string;
  /** Minutes east of UTC. Undefined when the text has no zone, or one that is not in `ZONE_OFFSETS`. */
  utcOffset?: number;
  /** Set when no numeric offset accompanies the name. */
  zoneName?: string;
}

export interface DateFields {
  /** Below 100 for a two-digit year. */
  year: number | undefined;
  month: number;
  day: number | undefined;
  time?: TimeFields;
  /** Set for a date such as 3/5/24, whose order is unknown. Its fields are then assigned as month, day, year. */
  separator?: string;
}

export const MONTH_NAME_PATTERN =
  '(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)';
const MONTH_ABBREVIATIONS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const ENGLISH_MONTH_PATTERN = new RegExp(`^${MONTH_NAME_PATTERN}$`, 'i');
/** In de, es, fr, it, nl, pl, pt, ru and sv, as CLDR has them beside a day. Reading them from `Intl` takes 40 ms. */
const MONTHS_BY_LOCALIZED_NAME = new Map(
  [
    'januar enero ene janvier janv gennaio gen januari stycznia sty janeiro января янв',
    'februar febrero février févr febbraio februari lutego lut fevereiro fev февраля февр',
    'märz marzo mars maart mrt marca março марта мар',
    'abril abr avril avr aprile kwietnia kwi апреля апр',
    'mai mayo maggio mag mei maja maj maio мая',
    'juni junio juin giugno giu czerwca cze junho июня июн',
    'juli julio juillet juil luglio lug lipca lip julho июля июл',
    'agosto ago août augustus sierpnia sie августа авг augusti',
    'septiembre septembre settembre set września wrz setembro сентября сент',
    'oktober okt octubre octobre ottobre ott października paź outubro out октября окт',
    'noviembre novembre listopada lis novembro ноября нояб',
    'dezember dez diciembre dic décembre déc dicembre grudnia gru dezembro декабря дек',
  ].flatMap((names, index) => names.split(' ').map((name) => [name, index + 1] as const)),
);
const MAX_DATE_LENGTH = 80;
export const SECONDS_PER_DAY = 86_400;

const ZONE_NAMES_BY_HOURS: [number, string][] = [
  [-10, 'HST'],
  [-9, 'AKST'],
  [-8, 'PST AKDT'],
  [-7, 'MST PDT'],
  [-6, 'CST MDT'],
  [-5, 'EST CDT'],
  [-4, 'AST EDT'],
  [-3.5, 'NST'],
  [-3, 'ADT ART BRT'],
  [-2.5, 'NDT'],
  [0, 'Z UT UTC GMT WET'],
  [1, 'BST CET MEZ WAT WEST'],
  [2, 'CAT CEST EET MESZ SAST'],
  [3, 'EAT EEST IDT MSK TRT'],
  [4, 'GST'],
  [5, 'PKT'],
  [5.5, 'IST'],
  [7, 'ICT WIB'],
  [8, 'AWST HKT MYT PHT SGT'],
  [9, 'JST KST'],
  [9.5, 'ACST'],
  [10, 'AEST'],
  [10.5, 'ACDT'],
  [11, 'AEDT'],
  [12, 'NZST'],
  [13, 'NZDT'],
];
const ZONE_OFFSETS = new Map(
  ZONE_NAMES_BY_HOURS.flatMap(([hours, names]) => names.split(' ').map((name) => [name, hours * 60] as const)),
);
/** For each zone name with several meanings: the one in `ZONE_OFFSETS`, and the others. */
export const AMBIGUOUS_ZONES: Record<string, string> = {
  AST: 'Atlantic time (UTC-4), not Arabia',
  BST: 'British time (UTC+1), not Bangladesh',
  CST: 'US Central time (UTC-6), not China or Cuba',
  IST: 'India time (UTC+5:30), not Ireland or Israel',
};

/** Names whose offset depends on the date. */
const IANA_ZONES: Record<string, string> = {
  ET: 'America/New_York',
  CT: 'America/Chicago',
  MT: 'America/Denver',
  PT: 'America/Los_Angeles',
};

const CLOCK = String.raw`(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?|(?= ?[ap]\.? ?m))(?: ?([ap])\.? ?m\b\.?)?`;
const ZONE = String.raw`(?: ?([a-z]{1,5}|[a-z]+\/[a-z_/-]+))?(?: ?([-+])(\d\d?):?(\d\d)?)?(?: [a-z]{3,5}| \(.*\)|\[.*\])?`;
const TIME_PATTERN = new RegExp(`^${CLOCK}${ZONE}$`, 'i');
/** The first offset from which the rest of a date can be its time. */
const TIME_START_PATTERN = /(?:(?<=\d)[T_]|(?<=\/\d{4}):|,? (?:- )?)(?=\d\d?(?::\d\d| ?[ap]\.? ?m\b))/i;

/** Replacements that convert other formats to those of `DATE_FORMATS`. */
const FORMAT_REPLACEMENTS: [RegExp, string][] = [
  [/\s+(?:(?:at|de|of|à|um) )?/g, ' '],
  // A footnote or a remark
  [/ ?(?:\[[^[\]]*\]|\([^()]*\)|[*†‡])$/, ''],
  // 14.30 after a date
  [/(?<=\d{4},? )(\d\d?)\.(\d\d)(?:\.(\d\d))?$/, '$1:$2:$3'],
  [/:$/, ''],
  [/^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? |^\p{L}{2,12}\.?, /iu, ''],
  // 31. 1. 2024, 2024. 1. 31., 2024年1月31日 and 2024년 1월 31일
  [/^(\d{1,4})[.년年] ?(\d\d?)[.월月] ?(\d{1,4})(?:[일日]|\.(?!\d))?/, '$1.$2.$3'],
  // 20240131T093000Z and 2024-01-31-09.30.00
  [/^((?:19|20)\d\d)-?(\d\d)-?(\d\d)[-T ]?(\d\d)\.?(\d\d)\.?(\d\d)(?=(?:\.\d+)?Z?$)/, '$1-$2-$3 $4:$5:$6'],
  // 240131 093000
  [/^(\d\d)(\d\d)(\d\d) (\d\d)(\d\d)(\d\d)$/, '20$1-$2-$3 $4:$5:$6'],
  // The year after the time, as `date` and git print it
  [/^([a-z]{3} \d\d?) (\d\d?:[\d:.]+(?: [ap]m)?(?: [a-z]{3,5}| [-+]\d{4})?) (\d{4})/i, '$1 $3 $2'],
  // The time before the date
  [/^(\d\d?:[\d:]{2,5}(?: ?[ap]m)?),? (.*\d)$/i, '$2 $1'],
];

const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|\.)?`;
const MONTH = String.raw`(?<month>\p{L}{3,12})\.?`;
const YEAR = String.raw`'?(?<year>\d{4}|\d\d)`;
const DATE_FORMATS = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<month>\d\d?)(?<separator>[-/.])(?<day>\d\d?)\k<separator>${YEAR}`,
  String.raw`(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)`,
  String.raw`(?<year>(?:19|20)\d\d)[-/年](?<month>\d\d|\d(?=月))月?`,
  String.raw`(?<month>\d\d?)/(?<year>(?:19|20)\d\d)`,
  String.raw`${DAY}[ /-]?${MONTH}(?:,?[ /-]?${YEAR})?`,
  // "Jan 31" has no year, but a spreadsheet's "Jan-31" has.
  String.raw`${MONTH} ${DAY}`,
  String.raw`${MONTH}[ /-](?:${DAY}(?:, ?|[ /-]))?${YEAR}`,
  String.raw`(?<year>\d{4})[ /-]${MONTH}(?:[ /-]${DAY})?`,
].map((format) => new RegExp(`^${format}$`, 'u'));
/** Only a time after it marks this as a date, as in the logs of Android and glog. */
const MONTH_DAY_FORMAT = /^(?<month>\d\d)[-/.]?(?<day>\d\d)$/;

/** Accepts a number, or a name in English or in `MONTHS_BY_LOCALIZED_NAME`. */
function parseMonth(text: string): number | undefined {
  if (/^\d/.test(text)) return Number(text);
  if (ENGLISH_MONTH_PATTERN.test(text)) return MONTH_ABBREVIATIONS.indexOf(text.slice(0, 3).toLowerCase()) + 1;
  return MONTHS_BY_LOCALIZED_NAME.get(text.toLowerCase());
}

/** Parses a time of day, such as "14:30:00.5+01:00" or "2:30 p.m. PST". */
export function parseTime(text: string): TimeFields | undefined {
  const match = TIME_PATTERN.exec(text);
  if (!match) return undefined;
  const [, hour, minute = 0, second = 0, fraction = '', meridiem, name, sign, offsetHours, offsetMinutes = 0] = match;
  if (Number(hour) > (meridiem ? 12 : 24) || Number(minute) > 59 || Number(second) > 60) return undefined;
  const hours = meridiem ? (Number(hour) % 12) + (/p/i.test(meridiem) ? 12 : 0) : Number(hour);
  const seconds = hours * 3600 + Number(minute) * 60 + Number(second);
  if (sign) {
    const utcOffset = (Number(offsetHours) * 60 + Number(offsetMinutes)) * (sign === '-' ? -1 : 1);
    return { seconds, fraction, utcOffset };
  }
  const zoneName = name?.includes('/') ? name : name?.toUpperCase();
  return { seconds, fraction, zoneName, utcOffset: ZONE_OFFSETS.get(zoneName ?? '') };
}

/** The fields of each date text without its time. A column has far fewer distinct days than rows. */
export type DayCache = Map<string, DateFields | undefined>;

/** Returns undefined when `input` has no date format. `isValidDate` checks the ranges of the fields. */
export function parseDate(input: string, dayCache: DayCache = new Map()): DateFields | undefined {
  const text = convertPythonDate(input) ?? input;
  if (text.length > MAX_DATE_LENGTH) return undefined;
  return parseNormalizedDate(text, dayCache) ?? parseNormalizedDate(normalizeDate(text), dayCache);
}

const normalizeDate = (input: string): string =>
  FORMAT_REPLACEMENTS.reduce(
    (text, [pattern, replacement]) => text.replace(pattern, replacement),
    normalizeNfkc(input).trim(),
  );

function parseNormalizedDate(text: string, dayCache: DayCache): DateFields | undefined {
  const timeStart = TIME_START_PATTERN.exec(text);
  const dayText = text.slice(0, timeStart?.index);
  const date = dayCache.getOrInsertComputed(dayText, parseDay);
  if (!timeStart) return date;
  const fields = date ?? parseDay(dayText, [MONTH_DAY_FORMAT]);
  const time = fields && parseTime(text.slice(timeStart.index + timeStart[0].length));
  return time && { ...fields, time };
}

function parseDay(text: string, formats = DATE_FORMATS): DateFields | undefined {
  for (const format of formats) {
    const groups = format.exec(text)?.groups;
    if (!groups) continue;
    const month = parseMonth(groups.month!);
    const [year, day] = [groups.year, groups.day].map((digits) => (digits === undefined ? undefined : Number(digits)));
    if (month === undefined) return undefined;
    return { year, month, day, time: undefined, separator: groups.separator };
  }
  return undefined;
}

/** Sets the offset of a zone such as `Europe/Paris` or `ET`. The order of the parts of `date` must be settled. */
export function resolveZone(date: DateFields): DateFields {
  const { year, month, day, time } = date;
  const zone = time?.zoneName?.includes('/') ? time.zoneName : IANA_ZONES[time?.zoneName ?? ''];
  if (!time || !zone) return date;
  const offset = formatZoneOffset(zone, Date.UTC(year ?? 2000, month - 1, day ?? 1, 0, 0, time.seconds));
  return offset ? { ...date, time: { ...time, utcOffset: parseTime(`0:00${offset}`)!.utcOffset } } : date;
}

/** Without a year, 29 February is valid. */
export function isValidDate({ year = 0, month, day = 1 }: DateFields): boolean {
  if (month < 1 || month > 12 || day < 1) return false;
  return day <= 28 || day <= new Date(Date.UTC(year < 100 ? 2000 + year : year, month, 0)).getUTCDate();
}

/** The spreadsheet serial number of 1970-01-01. Serial numbers count days from the end of 1899. */
const UNIX_EPOCH_SERIAL = 25_569;
const EPOCH_PATTERN = /^([1-3]\d{9}|[6-9]\d{8})(?:((?:\d{3}){1,3})(?:\.\d+)?|\.(\d+))?$/;

/** Parses a Unix timestamp between 1989 and 2096, in seconds, milliseconds, microseconds or nanoseconds. */
export function parseEpoch(text: string): DateFields | undefined {
  const match = EPOCH_PATTERN.exec(text);
  return match ? convertUnixTime(Number(match[1]), match[2] ?? match[3] ?? '') : undefined;
}

/** Parses a spreadsheet serial number between 1954 and 2064. */
export function parseSerialDate(text: string): DateFields | undefined {
  if (!/^[2-5]\d{4}(?:[.,]\d+)?$/.test(text)) return undefined;
  const days = Number(text.replace(',', '.')) - UNIX_EPOCH_SERIAL;
  const fields = convertUnixTime(Math.round(days * SECONDS_PER_DAY), '');
  return Number.isInteger(days) ? { ...fields, time: undefined } : fields;
}

function convertUnixTime(unixSeconds: number, fraction: string): DateFields {
  const date = new Date(unixSeconds * 1000);
  const seconds = unixSeconds - Math.floor(unixSeconds / SECONDS_PER_DAY) * SECONDS_PER_DAY;
  const time = { seconds, fraction, utcOffset: 0 };
  return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate(), time };
}
