// Extracts the timestamp, the level and the key-value pairs from the text of a log entry.
import { MONTH_NAME_PATTERN } from '../values/dates.ts';

export interface LogPair {
  key: string;
  value: string;
}

/** A timestamp or a level after this offset is part of the message. */
const MAX_PREFIX_LENGTH = 160;

const CLOCK = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M\b)?`;
const ZONE = String.raw`(?:Z\b| ?[-+]\d\d:?\d\d\b|[-+]\d\d\b| (?:UTC|GMT|[A-Z]{1,2}[SD]T|[CEW]ET)\b)?`;
const TIMESTAMP_PATTERN = new RegExp(
  `(?<![\\d.:])(?:${[
    String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T_]| +| - )${CLOCK}${ZONE}`,
    String.raw`\d{4}-\d\d-\d\d-\d\d\.\d\d\.\d\d(?:\.\d+)?`,
    String.raw`\d\d?(?:[-/.]\d\d?[-/.]|[-/ ]${MONTH_NAME_PATTERN}[-/ ])(?:\d{4}|\d\d)(?::|,? +)${CLOCK}${ZONE}`,
    String.raw`\b${MONTH_NAME_PATTERN} +\d\d?(?:,? \d{4})?,? ${CLOCK}${ZONE}(?: (?:19|20)\d\d\b)?`,
    String.raw`(?:\d\d[-/.]\d\d|(?<=^[IWEF])\d{4}) ${CLOCK}`,
    String.raw`^\d{6} \d{6}\b`,
    String.raw`(?<=^\[?|\b(?:ts|time|timestamp)=)1\d{9}(?:\d{3}|\.\d+)?\b`,
    String.raw`(?<=^\[ *)\d+\.\d{3,}(?=\])`,
    String.raw`(?<=^|[\s[])\d\d:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M\b)?(?![:\d])`,
  ].join('|')})`,
  'i',
);

/** Returns the first timestamp of `entry`, as written. */
export const findTimestamp = (entry: string): string | undefined =>
  TIMESTAMP_PATTERN.exec(entry.slice(0, MAX_PREFIX_LENGTH))?.[0];

const LEVEL = 'TRACE|VERBOSE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|SEVERE|CRIT(?:ICAL)?|ALERT|EMERG|FATAL|PANIC';
const CAPITALIZED_LEVEL = LEVEL.replace(/(?<=[A-Z:])[A-Z]+/g, (letters) => letters.toLowerCase());
/** In lower case, a level needs the punctuation or the position of a label, unlike "no error" in a message. */
const LEVEL_PATTERN = new RegExp(
  [
    String.raw`(?<![\w=/.-])(?:${LEVEL}|DBG|INF|WRN|FTL)(?![\w=/])`,
    String.raw`(?<=\b(?:level|lvl|severity)"?[=:] ?"?)[A-Za-z]+`,
    String.raw`(?<=[[<|] ?|\[\w{1,20}:)(?:${LEVEL.toLowerCase()}|${CAPITALIZED_LEVEL})(?= *[\]>|])`,
    String.raw`(?<=^|^npm |:\d\d[\d.,:+Z-]{0,16}[\],]?\s{1,8})(?:${LEVEL.toLowerCase()}|${CAPITALIZED_LEVEL})(?=[\s:[])`,
    String.raw`(?<=: )(?:warning|error|fatal)(?=:| [A-Z]+\d+:)`,
    // The one-letter levels of glog and logcat.
    String.raw`^[IWEF](?=\d{4} )|(?<=\d )[VDIWEF](?=\/\w| [\w.-]+ *:)`,
  ].join('|'),
);
const LEVELS_BY_ABBREVIATION: Record<string, string> = {
  V: 'VERBOSE',
  D: 'DEBUG',
  DBG: 'DEBUG',
  I: 'INFO',
  INF: 'INFO',
  W: 'WARN',
  WRN: 'WARN',
  E: 'ERROR',
  ERR: 'ERROR',
  F: 'FATAL',
  FTL: 'FATAL',
};

/** Returns the first level of `entry` in upper case, so that one level has one spelling. */
export function findLevel(entry: string): string | undefined {
  const level = LEVEL_PATTERN.exec(entry.slice(0, MAX_PREFIX_LENGTH).split('\n', 1)[0]!)?.[0].toUpperCase();
  return level && (LEVELS_BY_ABBREVIATION[level] ?? level);
}

/** A colon needs a space or a quoted key, unlike the one in `host:8080`. */
const KEY_PATTERN =
  /(?<![^\s,;|([{])(?:"([\p{L}_@][\p{L}\d_.-]{0,63})": *|([\p{L}_][\p{L}\d_.-]{0,63})(?:=(?!=)|:[ \t]+))/gu;
const QUOTED_VALUE_PATTERN = /"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'(?!\w)/y;
const DELIMITER_PATTERN = /[()[\]{};|\n\t]|,(?!\d)| - /g;

/** Returns the pairs in order. An unquoted value runs to the next key or delimiter. */
export function parsePairs(entry: string): LogPair[] {
  const pairs: LogPair[] = [];
  let match = findKey(entry, 0);
  while (match) {
    const key = (match[1] ?? match[2])!;
    const start = match.index + match[0].length;
    QUOTED_VALUE_PATTERN.lastIndex = start;
    const quoted = QUOTED_VALUE_PATTERN.exec(entry);
    match = findKey(entry, start + (quoted?.[0].length ?? 0));
    const value = quoted
      ? (quoted[1] ?? quoted[2])!.replace(/\\(["'\\])/g, '$1')
      : trimAtDelimiter(entry.slice(start, match?.index));
    if (quoted || value) pairs.push({ key, value });
  }
  return pairs;
}

function findKey(entry: string, offset: number): RegExpExecArray | null {
  KEY_PATTERN.lastIndex = offset;
  return KEY_PATTERN.exec(entry);
}

/** Brackets that open and close within `text` are part of the value. */
function trimAtDelimiter(text: string): string {
  let depth = 0;
  let end = text.length;
  DELIMITER_PATTERN.lastIndex = 0;
  for (let match; (match = DELIMITER_PATTERN.exec(text));) {
    const [delimiter] = match;
    if ('([{'.includes(delimiter)) {
      if (depth++ === 0) end = match.index;
    } else if (depth === 0) return text.slice(0, match.index).trim();
    else if (')]}'.includes(delimiter) && --depth === 0) end = text.length;
  }
  return text.slice(0, end).trim();
}
