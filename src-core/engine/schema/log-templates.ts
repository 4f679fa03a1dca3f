// Log entries share a template when they differ only in their timestamps, numbers and ids.
import { MONTH_NAME_PATTERN } from '../values/dates.ts';
import type { DocumentSchema } from './document-schema.ts';

const SEPARATORS = ' \t\n=,;()[]{}<>"\'|';
const IS_SEPARATOR = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(SEPARATORS.includes(String.fromCharCode(code))),
);
const CALENDAR_WORD_PATTERN = new RegExp(`^(?:${MONTH_NAME_PATTERN}|mon|tue|wed|thu|fri|sat|sun)$`, 'i');
const TOKEN_PATTERN = /([^ \t\n=,;()[\]{}<>"'|]+)/;

const FNV_PRIME = 16_777_619;

const updateHash = (hash: number, code: number): number => Math.imul(hash ^ code, FNV_PRIME);
const hashWord = (word: string): number =>
  Array.from(word).reduce((hash, character) => updateHash(hash, character.charCodeAt(0)), 1);
const CALENDAR_HASHES = new Set(
  'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun'.split(' ').map(hashWord),
);

/** Returns a positive 52-bit hash of the entry's template. It combines two hashes to make collisions unlikely. */
export function getTemplateId({ document, cache }: DocumentSchema, node: number): number {
  const templateIds = (cache.templateIds ??= new Float64Array(document.size));
  if (templateIds[node]) return templateIds[node];
  const { text, textStart } = document;
  let fnvHash = 1;
  let polynomialHash = 1;
  let tokenHash = 1;
  let tokenLength = 0;
  let hasDigit = false;
  for (let offset = textStart[node]!, end = textStart[node + 1]!; offset < end; offset++) {
    const code = text.charCodeAt(offset);
    if (code >= 128 || !IS_SEPARATOR[code]) {
      hasDigit ||= code >= 48 && code <= 57;
      tokenHash = updateHash(tokenHash, code);
      tokenLength++;
    } else if (tokenLength > 0) {
      if (hasDigit || (tokenLength === 3 && CALENDAR_HASHES.has(tokenHash))) tokenHash = 0;
      fnvHash = updateHash(fnvHash, tokenHash);
      polynomialHash = (Math.imul(polynomialHash, 31) + tokenHash + 1) | 0;
      tokenHash = 1;
      tokenLength = 0;
      hasDigit = false;
    }
  }
  return (templateIds[node] = (fnvHash >>> 0) * 2 ** 20 + (polynomialHash >>> 12) + 1);
}

/** Returns separators at even indices and tokens at odd indices. The indices align across entries of one template. */
export const splitEntry = (text: string): string[] => text.split(TOKEN_PATTERN);

export const isVariableToken = (token: string): boolean => /\d/.test(token) || CALENDAR_WORD_PATTERN.test(token);

export const isTimestampToken = (token: string): boolean =>
  CALENDAR_WORD_PATTERN.test(token) || /\d:\d\d:\d\d|^\d{4}[-/]\d\d[-/]\d\d/.test(token);

export const ERROR_WORD_PATTERN =
  /\b(?:fatal|panic|critical|severe|error|err|exception|traceback|fail(?:ed|ure|s)?|denied|refused|abort(?:ed)?|timed? ?out)\b|[a-z](?:Error|Exception)\b|错误|失败|异常/i;
/** Matches an error word used as a log level or a label, not as part of a name. */
export const ERROR_LEVEL_PATTERN =
  /\b(?:FATAL|PANIC|CRITICAL|SEVERE|ERROR|FAIL(?:ED|URE)?)\b|(?:[Ee]rror|Exception|Failure|[Ff]atal|panic):|level=(?:error|fatal)|Traceback/;
export const WARNING_PATTERN = /\bwarn(?:ing)?\b|警告/i;
