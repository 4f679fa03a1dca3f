// A shift-and prefilter: finds the offsets where any of many words may start, at a cost independent of their number.
// One regular expression of all the words would try each at every offset, and V8 would recompile it for each intent.

/** The number of leading characters of a word that the prefilter compares. */
const PREFIX_LENGTH = 3;
/** Only the low byte of a character is compared, so the caller must verify each candidate offset. */
const LOW_BYTE_MASK = 0xff;
const ROW_SIZE = LOW_BYTE_MASK + 1;
/** Words share this many bits for each prefix position, so that one integer holds the state of the scan. */
const BUCKET_COUNT = 8;
const LAST_POSITION_MASK = 0xff << (BUCKET_COUNT * (PREFIX_LENGTH - 1));

export interface Prefilter {
  /** One row per prefix position. A cell is the bit mask of the words that may have that byte at that position. */
  masks: Int32Array;
  /** The rows of `masks` folded to one byte each, so that the scan needs one lookup per character. */
  buckets: Int32Array;
}

export const createPrefilter = (): Prefilter => ({
  masks: new Int32Array(PREFIX_LENGTH * ROW_SIZE),
  buckets: new Int32Array(ROW_SIZE),
});

/** A case-insensitive pattern treats the micro sign as mu, and the final sigma as sigma. */
const THREE_WAY_CASE_GROUPS = ['\u00b5\u03bc\u039c', 'ςσΣ'];

const getCaseVariants = (character: string): string =>
  THREE_WAY_CASE_GROUPS.find((cases) => cases.includes(character)) ??
  character + character.toLowerCase()[0]! + character.toUpperCase()[0]!;

/** Adds `prefix` in every case, both as given and in NFD. `mask` is a single bit, which words may share. */
export function addPrefix({ masks, buckets }: Prefilter, prefix: string, mask: number): void {
  const addByte = (position: number, byte: number): void => {
    masks[position * ROW_SIZE + byte]! |= mask;
    buckets[byte]! |= 1 << (position * BUCKET_COUNT + (Math.clz32(mask) % BUCKET_COUNT));
  };
  for (const form of new Set([prefix, prefix.normalize('NFD')])) {
    for (let position = 0; position < PREFIX_LENGTH; position++) {
      const character = form[position];
      if (character === undefined) for (let byte = 0; byte < ROW_SIZE; byte++) addByte(position, byte);
      else for (const variant of getCaseVariants(character)) addByte(position, variant.charCodeAt(0) & LOW_BYTE_MASK);
    }
  }
}

const WINDOW_SIZE = 16_384;
/** The bytes of one 32-bit read. */
const BLOCK_SIZE = 4;
// `searchWindow` reads only bytes and calls nothing, so V8 optimizes it once for every string representation.
const lowBytes = Buffer.alloc(WINDOW_SIZE + 2 * BLOCK_SIZE);
const lowBytesView = new DataView(lowBytes.buffer, lowBytes.byteOffset, lowBytes.length);
const candidateBlocks = new Int32Array(lowBytes.length / BLOCK_SIZE);

/** Calls `visit` with each candidate offset and the bit mask of the words that may start there. Not reentrant. */
export function findCandidateOffsets(
  { masks, buckets }: Prefilter,
  text: string,
  visit: (offset: number, mask: number) => void,
): void {
  for (let windowStart = 0; windowStart < text.length; windowStart += WINDOW_SIZE) {
    const byteCount = lowBytes.write(text.slice(windowStart, windowStart + WINDOW_SIZE + PREFIX_LENGTH), 'latin1');
    const length = Math.min(WINDOW_SIZE, byteCount);
    const blockCount = searchWindow(buckets, lowBytesView, length + PREFIX_LENGTH - 1);
    for (let index = 0; index < blockCount; index++) {
      const firstOffset = candidateBlocks[index]! - PREFIX_LENGTH + 1;
      const endOffset = Math.min(firstOffset + BLOCK_SIZE, length);
      for (let offset = Math.max(0, firstOffset); offset < endOffset; offset++) {
        const mask =
          masks[lowBytes[offset]!]! &
          masks[ROW_SIZE + lowBytes[offset + 1]!]! &
          masks[2 * ROW_SIZE + lowBytes[offset + 2]!]!;
        if (mask !== 0) visit(windowStart + offset, mask);
      }
    }
  }
}

/**
 * Fills `candidateBlocks` with the offset of each block in which a prefix may end, and returns their number. Bytes past
 * the end of the text are stale, which is safe: a prefix shorter than `PREFIX_LENGTH` accepts any byte.
 */
function searchWindow(buckets: Int32Array, bytes: DataView, length: number): number {
  let count = 0;
  let state = 0;
  for (let offset = 0; offset < length; offset += BLOCK_SIZE) {
    const block = bytes.getInt32(offset, true);
    const state1 = ((state << 8) | 0xff) & buckets[block & 0xff]!;
    const state2 = ((state1 << 8) | 0xff) & buckets[(block >> 8) & 0xff]!;
    const state3 = ((state2 << 8) | 0xff) & buckets[(block >> 16) & 0xff]!;
    state = ((state3 << 8) | 0xff) & buckets[block >>> 24]!;
    if (((state1 | state2 | state3 | state) & LAST_POSITION_MASK) !== 0) candidateBlocks[count++] = offset;
  }
  return count;
}
