// Locates the outer values of a JSON message in one linear pass over its bytes, so that a large string in it is neither
// decoded nor copied. Skipped values are not validated.
import type { Span } from '../api/call.ts';
import { parseJson } from '../common/json.ts';

/** The members to descend into, as a tree of keys. The key `*` selects every element of an array. */
export interface ScanPaths {
  [key: string]: ScanPaths;
}

/** A value and its span in bytes. `end` is `Infinity` when the value is truncated or malformed. */
export interface SpanNode extends Span {
  /** `*` for an array element. */
  key: string;
  /** The offset of the key's opening quote. Equals `start` for an array element. */
  keyStart: number;
  /** Empty unless `ScanPaths` selects this value. */
  children: SpanNode[];
}

export const QUOTE = 0x22;
export const OPEN_ARRAY = 0x5b;
export const OPEN_OBJECT = 0x7b;
const CLOSE_ARRAY = 0x5d;
const CLOSE_OBJECT = 0x7d;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/** `Buffer.indexOf` is faster than a loop between distant quotes, but too costly to call for each of many close ones. */
const BYTES_PER_NATIVE_SEARCH = 8192;
/** Shorter strings are scanned faster than `Buffer.compare` is called. */
const MIN_COMPARED_STRING_BYTES = 256;

const isOpeningBracket = (byte: number | undefined): boolean => byte === OPEN_ARRAY || byte === OPEN_OBJECT;
const isClosingBracket = (byte: number | undefined): boolean => byte === CLOSE_ARRAY || byte === CLOSE_OBJECT;

/** Throws a `SyntaxError` when `bytes` is truncated, or a selected object or array is malformed. */
export function scanSpans(bytes: Buffer, paths: ScanPaths): SpanNode {
  const root = scanValidPrefix(bytes, paths);
  if (root.end === Infinity)
    throw new SyntaxError(`The JSON message of ${bytes.length} bytes is truncated or malformed.`);
  return root;
}

/** Like `scanSpans`, but stops at the first syntax error and returns the nodes up to it. */
export function scanValidPrefix(bytes: Buffer, rootPaths: ScanPaths): SpanNode {
  let longestString: Span = { start: 0, end: 0 };

  /** Many servers send their text twice, and comparing is ten times faster than scanning. */
  function findLeafEnd(start: number): number {
    if (bytes[start] !== QUOTE) return findValueEnd(bytes, start);
    const copyEnd = start + longestString.end - longestString.start;
    const canBeCopy = copyEnd - start >= MIN_COMPARED_STRING_BYTES && copyEnd <= bytes.length;
    if (canBeCopy && bytes.compare(bytes, longestString.start, longestString.end, start, copyEnd) === 0) return copyEnd;
    const end = findStringEnd(bytes, start);
    if (end > copyEnd) longestString = { start, end };
    return end;
  }

  function scanValue(paths: ScanPaths | undefined, key: string, keyStart: number, start: number): SpanNode {
    const node: SpanNode = { key, keyStart, start, end: Infinity, children: [] };
    if (!paths || !isOpeningBracket(bytes[start])) {
      node.end = findLeafEnd(start);
      return node;
    }
    let index = skipWhitespace(bytes, start + 1);
    while (!isClosingBracket(bytes[index])) {
      const child = bytes[start] === OPEN_OBJECT ? scanMember(paths, index) : scanValue(paths['*'], '*', index, index);
      if (!child) return node;
      node.children.push(child);
      index = skipWhitespace(bytes, child.end);
      if (bytes[index] === COMMA) index = skipWhitespace(bytes, index + 1);
      else if (!isClosingBracket(bytes[index])) return node;
    }
    node.end = index + 1;
    return node;
  }

  function scanMember(paths: ScanPaths, keyStart: number): SpanNode | undefined {
    const keyEnd = bytes[keyStart] === QUOTE ? findStringEnd(bytes, keyStart) : Infinity;
    if (keyEnd === Infinity) return undefined;
    const rawKey = bytes.toString('utf8', keyStart + 1, keyEnd - 1);
    const key = rawKey.includes('\\') ? parseJson(`"${rawKey}"`) : rawKey;
    if (typeof key !== 'string') return undefined;
    const start = skipWhitespace(bytes, skipWhitespace(bytes, keyEnd) + 1);
    return scanValue(Object.hasOwn(paths, key) ? paths[key] : undefined, key, keyStart, start);
  }

  const rootStart = skipWhitespace(bytes, 0);
  return scanValue(rootPaths, '', rootStart, rootStart);
}

/** When `key` is repeated, returns the last member, as `JSON.parse` does. */
export function findMember(parent: SpanNode | undefined, key: string): SpanNode | undefined {
  return parent?.children.findLast((child) => child.key === key);
}

function skipWhitespace(bytes: Buffer, start: number): number {
  let index = start;
  while (bytes[index]! <= SPACE) index++;
  return index;
}

/** Returns the offset after the closing quote, or `Infinity` for an unterminated string. */
function findStringEnd(bytes: Buffer, start: number): number {
  // `| 0` keeps `index` an integer for the optimizer, although offsets elsewhere can be `Infinity`.
  for (let index = (start + 1) | 0; ;) {
    const blockEnd = Math.min(index + BYTES_PER_NATIVE_SEARCH, bytes.length);
    index = skipStringContent(bytes, index, blockEnd);
    if (index < blockEnd) return index + 1;
    let resumeIndex = bytes.indexOf(QUOTE, index);
    if (resumeIndex < 0) return Infinity;
    // The loop must read the backslashes before the quote, which decide whether it is escaped.
    while (resumeIndex > index && bytes[resumeIndex - 1] === BACKSLASH) resumeIndex--;
    index = resumeIndex;
  }
}

/** Returns the offset of the first unescaped quote before `end`, or else an offset from `end` that splits no escape. */
function skipStringContent(bytes: Buffer, start: number, end: number): number {
  let index = start;
  for (; index < end; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) break;
    if (byte === BACKSLASH) index++;
  }
  return index;
}

/** Returns `Infinity` for an unterminated object or array. */
function findValueEnd(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let index = start; index < bytes.length; index++) {
    const byte = bytes[index]!;
    if (byte === QUOTE) {
      const stringEnd = findStringEnd(bytes, index);
      if (stringEnd === Infinity) return Infinity;
      index = stringEnd - 1;
    } else if (depth === 0 && (byte === COMMA || byte <= SPACE || isClosingBracket(byte))) return index;
    else if (isOpeningBracket(byte)) depth++;
    else if (isClosingBracket(byte)) depth--;
  }
  return depth === 0 && start < bytes.length ? bytes.length : Infinity;
}
