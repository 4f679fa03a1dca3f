// Finds base64 that encodes text, since a view decodes it and a model can.
import { isUtf8 } from 'node:buffer';
import type { Span } from '../api/call.ts';
import { createEndFinder } from './finding.ts';

export interface EncodedText extends Span {
  bytes: Buffer;
  /** The first line break, when the base64 has several lines. */
  lineBreak?: Span;
}

const MIN_WRAPPED_LINE_LENGTH = 40;
const SAMPLE_LENGTH = 40;
const TERMINATOR = /[^\w+/-]/g;
/** A line break, then a line of base64 only. */
// oxlint-disable-next-line no-control-regex -- `decodeEscapes` represents escaped quotes as control characters
const NEXT_LINE_PATTERN = /(\r?\n *)([\w+/-]+)(?=={0,2}(?:[\r\n"'<\x01-\x07]|$))/y;
// oxlint-disable-next-line no-control-regex -- control characters identify binary data
const CONTROL_CHARACTER = /[\0-\x08\x0e-\x1a\x1c-\x1f\x7f]/;

/** `runOffsets` holds the start of each long run of base64 characters. */
export function* findEncodedTexts(text: string, runOffsets: number[]): Generator<EncodedText> {
  const findEnd = createEndFinder(text, TERMINATOR);
  let end = 0;
  for (const start of runOffsets) {
    if (start < end) continue;
    const firstLineEnd = findEnd(start);
    const encodedText = mayEncodeText(text, start, firstLineEnd) ? decodeLines(text, start, firstLineEnd) : undefined;
    if (encodedText?.bytes.length) yield encodedText;
    end = encodedText?.end ?? firstLineEnd;
  }
}

/** Rejects hexadecimal ids, paths and most binary data by their first characters. */
function mayEncodeText(text: string, start: number, end: number): boolean {
  const sample = text.slice(start, Math.min(end, start + SAMPLE_LENGTH));
  return /[A-Z]/.test(sample) && !CONTROL_CHARACTER.test(Buffer.from(sample, 'base64').toString('latin1'));
}

/** `bytes` is empty when the lines do not encode text. */
function decodeLines(text: string, start: number, firstLineEnd: number): EncodedText {
  const width = firstLineEnd - start;
  let lineBreak: Span | undefined;
  let previousEnd = firstLineEnd;
  let end = firstLineEnd;
  for (let lineLength = width; lineLength === width && width >= MIN_WRAPPED_LINE_LENGTH;) {
    NEXT_LINE_PATTERN.lastIndex = end;
    const [match, separator = '', line = ''] = NEXT_LINE_PATTERN.exec(text) ?? [];
    if (!match || line.length > width) break;
    lineBreak ??= { start: end, end: end + separator.length };
    lineLength = line.length;
    previousEnd = end;
    end += match.length;
  }
  // The last line may be a word that follows the base64.
  for (const candidateEnd of new Set([end, previousEnd, firstLineEnd])) {
    const bytes = Buffer.from(text.slice(start, candidateEnd), 'base64');
    if (!isUtf8(bytes) || CONTROL_CHARACTER.test(bytes.toString('latin1'))) continue;
    const paddingLength = /^=*/.exec(text.slice(candidateEnd, candidateEnd + 2))![0].length;
    return { start, end: candidateEnd + paddingLength, bytes, ...(candidateEnd > firstLineEnd && { lineBreak }) };
  }
  return { start, end, bytes: Buffer.alloc(0) };
}

/** Encodes `bytes` in the alphabet of the base64 `original`. */
export function encodeLike(original: string, bytes: Buffer): string {
  if (!/[_-]/.test(original)) return bytes.toString('base64');
  const encoded = bytes.toString('base64url');
  return original.endsWith('=') ? encoded.padEnd(Math.ceil(encoded.length / 4) * 4, '=') : encoded;
}
