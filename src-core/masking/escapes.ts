// Decodes the JSON escapes of every nesting depth in one pass, so that detection sees a secret as it was before any
// number of serializations. The result is UTF-8, like the source.

const BACKSLASH = 0x5c;
const QUOTE = 0x22;
const LETTER_U = 0x75;
const SPACE = 0x20;
/** An escaped quote decodes to the control character whose code is its depth: 1 for `\"`, 2 for `\\\"`. */
const MAX_QUOTE_DEPTH = 7;
/** The source of a character class, without brackets, for a double quote of any depth. */
export const DOUBLE_QUOTES = String.raw`"\x01-\x07`;

const SINGLE_CHARACTER_ESCAPES = new Uint8Array(256);
for (const [letter, character] of Object.entries({ n: '\n', r: '\r', t: '\t', b: ' ', f: ' ', '/': '/', "'": "'" }))
  SINGLE_CHARACTER_ESCAPES[letter.charCodeAt(0)] = character.charCodeAt(0);
const HEX_VALUES = Int32Array.from({ length: 256 }, (_, code) => {
  const value = Number.parseInt(String.fromCharCode(code), 16);
  return Number.isNaN(value) ? -1 : value;
});

/** A source offset is found by decoding again from the last of the positions that are recorded at this interval. */
const CHECKPOINT_INTERVAL = 4096;

export interface DecodedText {
  bytes: Buffer;
  /** Maps an offset in `bytes` to one in the source, never inside an escape. Offsets must not decrease between calls. */
  findSourceOffset: (offset: number) => number;
}

/** A position between two escapes or plain bytes. */
interface Position {
  sourceOffset: number;
  outputOffset: number;
}

/** Returns the depth of the double quote `code`, or undefined for any other character. */
export function getQuoteDepth(code: number): number | undefined {
  if (code === QUOTE) return 0;
  return code >= 1 && code <= MAX_QUOTE_DEPTH ? code : undefined;
}

const countTrailingZeros = (value: number): number => 31 - Math.clz32(value & -value);

/** Returns a negative number unless four hexadecimal digits start at `start`. */
function parseCodeUnit(source: Buffer, start: number): number {
  let codeUnit = 0;
  for (let index = start; index < start + 4; index++) codeUnit = (codeUnit << 4) | HEX_VALUES[source[index] ?? 0]!;
  return codeUnit;
}

export function decodeEscapes(source: Buffer): DecodedText {
  if (!source.includes(BACKSLASH)) return { bytes: source, findSourceOffset: (offset) => offset };
  const output = Buffer.allocUnsafe(source.length);
  const checkpoints: Position[] = [];
  let position: Position = { sourceOffset: 0, outputOffset: 0 };
  while (position.sourceOffset < source.length) {
    checkpoints.push(position);
    position = decodeUntil(source, output, position, position.outputOffset + CHECKPOINT_INTERVAL);
  }
  const bytes = output.subarray(0, position.outputOffset);

  let checkpointIndex = 0;
  function findSourceOffset(offset: number): number {
    while (checkpointIndex < checkpoints.length && checkpoints[checkpointIndex]!.outputOffset <= offset)
      position = checkpoints[checkpointIndex++]!;
    position = decodeUntil(source, output, position, offset);
    return position.sourceOffset;
  }
  return { bytes, findSourceOffset };
}

/** Decodes from `start`, and returns the first position whose `outputOffset` is at least `outputEnd`, or the end. */
function decodeUntil(source: Buffer, output: Buffer, start: Position, outputEnd: number): Position {
  const sourceLength = source.length;
  let { sourceOffset: index, outputOffset: length } = start;
  while (index < sourceLength && length < outputEnd) {
    const byte = source[index]!;
    if (byte !== BACKSLASH) {
      output[length++] = byte;
      index++;
      continue;
    }
    const runStart = index;
    while (index < sourceLength && source[index] === BACKSLASH) index++;
    const runLength = index - runStart;
    const next = index < sourceLength ? source[index]! : 0;
    const codeUnit = next === LETTER_U ? parseCodeUnit(source, index + 1) : -1;
    if (next === QUOTE) {
      // A quote of depth d has 2^d - 1 backslashes. Any before those are literal.
      const depth = countTrailingZeros(runLength + 1);
      const escapeLength = (1 << depth) - 1;
      const hasLiteralBackslash = runLength > escapeLength;
      output[length++] = hasLiteralBackslash ? BACKSLASH : Math.min(depth, MAX_QUOTE_DEPTH);
      index += hasLiteralBackslash ? -escapeLength : 1;
    } else if (codeUnit >= 0) {
      if (codeUnit === QUOTE) output[length++] = Math.min(countTrailingZeros(runLength) + 1, MAX_QUOTE_DEPTH);
      else if (codeUnit < 0x80) output[length++] = codeUnit <= MAX_QUOTE_DEPTH ? SPACE : codeUnit;
      else length += writeCodeUnit(output, length, codeUnit);
      index += 'u0000'.length;
    } else if (SINGLE_CHARACTER_ESCAPES[next]) {
      output[length++] = SINGLE_CHARACTER_ESCAPES[next];
      index++;
    } else output[length++] = BACKSLASH;
  }
  return { sourceOffset: index, outputOffset: length };
}

/** Writes a non-ASCII `codeUnit` as UTF-8 and returns the byte count. `Buffer.write` is too slow to call for each. */
function writeCodeUnit(output: Buffer, start: number, codeUnit: number): number {
  let index = start;
  if (codeUnit < 0x800) output[index++] = 0xc0 | (codeUnit >> 6);
  else {
    output[index++] = 0xe0 | (codeUnit >> 12);
    output[index++] = 0x80 | ((codeUnit >> 6) & 0x3f);
  }
  output[index++] = 0x80 | (codeUnit & 0x3f);
  return index - start;
}
