import type { Span } from '../../api/call.ts';
import { WinnowError } from '../../common/errors.ts';
import type { JsonObject } from '../../common/json.ts';

export interface Edit extends Span {
  text: string;
}

/** The spans of a key and its value in the source text. */
export interface Member {
  key: Span;
  value: Span;
  /** The elements, when the value is an array. */
  items: Span[];
  /** The member is delimited by line ends, not by commas. */
  isLineDelimited: boolean;
  /** The end offset of the previous member of the same object. */
  previousEnd: number | undefined;
}

export interface ConfigDocument {
  text: string;
  value: JsonObject;
  findMember(path: string[]): Member | undefined;
  /** Returns each occurrence of the last key of `path`, with its quotes. TOML repeats it in dotted keys and headers. */
  findKeySpans(path: string[]): Span[];
  /** Formats a single-line object from pairs of a key and the source text of its value. */
  formatObject(members: [string, string][]): string;
  addEntry(serversKey: string, name: string, entry: JsonObject): Edit[];
  removeEntry(path: string[]): Edit[];
}

/** Parses a config file. Throws a `WinnowError` with the line number on a syntax error. */
export type ConfigFormat = (text: string) => ConfigDocument;

export function createSyntaxError(line: number, problem: string): WinnowError {
  return new WinnowError('config-syntax', `line ${line}: ${problem}`);
}

/** Returns the spans of the parts of a key, such as `a."b.c"`. A JSON key has one part. */
export function splitKey(text: string, { start, end }: Span): Span[] {
  const parts = text.slice(start, end).matchAll(/"(?:[^"\\]|\\.)*"|'[^']*'|[\w-]+/g);
  return [...parts].map((part) => ({ start: start + part.index, end: start + part.index + part[0].length }));
}

export const formatInlineObject = (members: [string, string][], assignment: string): string =>
  `{ ${members.map(([key, source]) => JSON.stringify(key) + assignment + source).join(', ')} }`;

export const createInsertion = (offset: number, text: string): Edit => ({ start: offset, end: offset, text });
export const createRemoval = (start: number, end: number): Edit => ({ start, end, text: '' });

export function applyEdits(text: string, edits: Edit[]): string {
  let edited = '';
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    // An edit inside a removed span is void, such as the renaming of a key whose member is removed.
    if (edit.start >= position) edited += text.slice(position, edit.start) + edit.text;
    position = Math.max(position, edit.end);
  }
  return edited + text.slice(position);
}

export const detectLineEnd = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

/** Returns the start of the whitespace run that ends at `offset`. */
export function findWhitespaceStart(text: string, offset: number): number {
  while (offset > 0 && ' \t\r\n'.includes(text.charAt(offset - 1))) offset--;
  return offset;
}

/** Returns the separator for a sibling of the token at `offset`: a line end with the same indent, or one space. */
export function getSeparatorBefore(text: string, offset: number): string {
  return /\r?\n[ \t]*$/.exec(text.slice(findWhitespaceStart(text, offset), offset))?.[0] ?? ' ';
}

/** Returns the offset of the comma after `offset`, if only whitespace and comments precede it. */
function findCommaAfter(text: string, offset: number): number | undefined {
  const triviaPattern = /\s+|(?:\/\/|#)[^\r\n]*|\/\*[^]*?\*\//y;
  for (triviaPattern.lastIndex = offset; triviaPattern.test(text);) offset = triviaPattern.lastIndex;
  return text[offset] === ',' ? offset : undefined;
}

/** Removes an array element with its trailing comma and whitespace. Preserves comments. */
export function removeItem(text: string, { start, end }: Span): Edit[] {
  const comma = findCommaAfter(text, end);
  if (comma === undefined) return [createRemoval(start, end)];
  const after = comma + 1 + text.slice(comma + 1).search(/\S|$/);
  return findWhitespaceStart(text, comma) === end
    ? [createRemoval(start, after)]
    : [createRemoval(start, end), createRemoval(comma, after)];
}

/** Removes a member and one separator. Preserves comments. */
export function removeMember(text: string, { key, value, isLineDelimited, previousEnd }: Member): Edit[] {
  const before = findWhitespaceStart(text, key.start);
  if (isLineDelimited) return [createRemoval(before, value.end)];
  const comma = previousEnd === undefined ? undefined : findCommaAfter(text, previousEnd);
  if (comma === before - 1) return [createRemoval(comma, value.end)];
  const edits = removeItem(text, { start: key.start, end: value.end });
  const isLast = findCommaAfter(text, value.end) === undefined;
  return isLast && comma !== undefined ? [...edits, createRemoval(comma, comma + 1)] : edits;
}
