// Escapes and truncates text from the original, so that it cannot be mistaken for a view's own syntax.
import type { Span } from '../../api/call.ts';
import { GAP } from '../../api/markers.ts';
import { formatCount } from '../../common/text.ts';

/** Every character that some client treats as a line terminator. */
const LINE_BREAKS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`;
const TABLE_KEYWORDS = '## |Columns: |Always empty: |Unless a row ';
const AMBIGUOUS_CELL_PATTERN = new RegExp(
  String.raw`[${LINE_BREAKS}|‹]|^(?:["\s§]|${TABLE_KEYWORDS})|\s$|^(?:\(none\))?$`,
);
const AMBIGUOUS_NESTED_VALUE_PATTERN = new RegExp(String.raw`[${LINE_BREAKS}|‹]|, |^["\s{[]|[\s}\]]$|^$`);
const AMBIGUOUS_NAME_PATTERN = /[|‹›]|: | = |, |^["§]/;
const AMBIGUOUS_SUMMARY_VALUE_PATTERN = /[;:,] |\||^["{[]|[}\]]$|^$| (?:at|and) /;
const WHITESPACE_PATTERN = new RegExp(String.raw`[\s${LINE_BREAKS}]+`, 'g');
const NOTICE_TAG_PATTERN = new RegExp(String.raw`(?<!\(quoted\) )(?=\[\p{Cf}*winnow[\s\p{Cf}]+wn_)`, 'giu');
const MARKER_LINE_PATTERN = new RegExp(String.raw`(?<=^|[${LINE_BREAKS}])(?=[\t\p{Zs}\p{Cf}]*\[(?:winnow|⋯\]))`, 'giu');
const QUOTED_PREFIX = '(quoted) ';
const MAX_BLANK_GAP_LENGTH = 200;

/** Also escapes the line terminators that JSON permits, and ‹, which starts a column reference in a table. */
export const quoteJsonString = (text: string): string =>
  JSON.stringify(text).replace(
    /[\x85\u2028\u2029‹]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const quoteIfAmbiguous = (value: string, pattern: RegExp): string =>
  pattern.test(value) ? quoteJsonString(value) : value;

export const quoteCell = (value: string): string => quoteIfAmbiguous(value, AMBIGUOUS_CELL_PATTERN);

export const quoteNestedValue = (value: string): string => quoteIfAmbiguous(value, AMBIGUOUS_NESTED_VALUE_PATTERN);

/** Quotes a key or a column name. */
export const quoteName = (name: string, maxLength: number): string =>
  quoteIfAmbiguous(truncateLine(name, maxLength), AMBIGUOUS_NAME_PATTERN);

/** Quotes a value for use inside a generated summary line. */
export const quoteSummaryValue = (value: string, maxLength: number): string =>
  quoteIfAmbiguous(truncateLine(value, maxLength), AMBIGUOUS_SUMMARY_VALUE_PATTERN);

/** Prefixes each notice tag, and each line that starts with a view marker, with `QUOTED_PREFIX`. */
export const escapeMarkers = (text: string): string =>
  /winnow|⋯/i.test(text)
    ? text.replace(MARKER_LINE_PATTERN, QUOTED_PREFIX).replace(NOTICE_TAG_PATTERN, QUOTED_PREFIX)
    : text;

/** Moves `offset` back by one when it would split a surrogate pair. */
export const alignToCodePoint = (text: string, offset: number): number =>
  (text.charCodeAt(offset) & 0xfc00) === 0xdc00 && offset > 0 ? offset - 1 : offset;

/** Truncates `text` to `maxLength` characters and collapses it to one line. */
export function truncateLine(text: string, maxLength: number): string {
  const truncated = text.length > maxLength ? `${text.slice(0, alignToCodePoint(text, maxLength))}${GAP}` : text;
  return truncated.replace(WHITESPACE_PATTERN, ' ').trim().replace(NOTICE_TAG_PATTERN, QUOTED_PREFIX);
}

/** Concatenates the sorted `ranges` of `text`, with a gap marker wherever more than whitespace is omitted. */
export function joinRanges(text: string, ranges: Span[], escapeText = (part: string): string => part): string {
  let output = '';
  let offset = 0;
  const appendGap = (gapEnd: number): void => {
    const isBlank = gapEnd - offset < MAX_BLANK_GAP_LENGTH && text.slice(offset, gapEnd).trim() === '';
    const separator = text[gapEnd - 1] === '\n' && output ? '\n' : ' ';
    if (isBlank) output += text.slice(offset, gapEnd);
    else output = `${output.trimEnd()}${output && ' '}${GAP}${gapEnd < text.length ? separator : ''}`;
  };
  for (const { start, end } of ranges) {
    if (start > offset) appendGap(start);
    output += escapeText(text.slice(Math.max(start, offset), end));
    offset = Math.max(offset, end);
  }
  if (offset < text.length) appendGap(text.length);
  return output;
}

/** Joins the first `maxCount` items and counts the rest. A single remaining item is listed. */
export function formatList(items: string[], maxCount: number, separator = ', '): string {
  const remainingCount = items.length - maxCount;
  return remainingCount > 1
    ? `${items.slice(0, maxCount).join(separator)} and ${formatCount(remainingCount)} more`
    : items.join(separator);
}
