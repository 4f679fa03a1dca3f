// A hash table from token to rank in one flat array, which is usable as soon as it is read from a file. Filling a `Map`
// with the tokenizer's 200,000 tokens takes over 100 ms in every process.

/** Indexed by rank. A token that is not valid UTF-8 is an array of bytes. */
export type Vocabulary = readonly (string | readonly number[])[];

/** Keeps the load factor under 0.4, since most lookups during a merge are misses. */
const SLOT_COUNT = 2 ** 19;

/** FNV-1a over UTF-16 code units. */
function computeSlot(token: string): number {
  let hash = 0x81_1c_9d_c5 | 0;
  for (let index = 0; index < token.length; index++) hash = Math.imul(hash ^ token.charCodeAt(index), 0x01_00_01_93);
  return (hash ^ (hash >>> 15)) & (SLOT_COUNT - 1);
}

const getNextSlot = (slot: number): number => (slot + 1) & (SLOT_COUNT - 1);

/**
 * Returns `SLOT_COUNT` slots, followed by the entries. A slot holds 0 or the index of an entry. An entry is a word with
 * the rank and the length, followed by the token's code units, two in a word.
 */
export function packRanks(vocabulary: Vocabulary): Uint32Array {
  const maxLength = vocabulary.reduce((sum, token) => sum + 1 + Math.ceil(token.length / 2), SLOT_COUNT);
  const words = new Uint32Array(maxLength);
  const codeUnits = new Uint16Array(words.buffer);
  let end = SLOT_COUNT;
  vocabulary.forEach((token, rank) => {
    if (typeof token !== 'string') return;
    let slot = computeSlot(token);
    while (words[slot] !== 0) slot = getNextSlot(slot);
    words[slot] = end;
    words[end++] = (rank << 8) | token.length;
    for (let index = 0; index < token.length; index++) codeUnits[2 * end + index] = token.charCodeAt(index);
    end += Math.ceil(token.length / 2);
  });
  return words.subarray(0, end);
}

/** A map whose initial entries are those of a `packRanks` table. Only `get` sees them. */
export class RankMap<Value> extends Map<string, Value | number> {
  readonly #words: Uint32Array;
  readonly #codeUnits: Uint16Array;

  constructor(words: Uint32Array) {
    super();
    this.#words = words;
    this.#codeUnits = new Uint16Array(words.buffer, words.byteOffset, 2 * words.length);
  }

  override get(token: string): Value | number | undefined {
    const words = this.#words;
    const codeUnits = this.#codeUnits;
    for (let slot = computeSlot(token), entry; (entry = words[slot]!) !== 0; slot = getNextSlot(slot)) {
      if ((words[entry]! & 0xff) !== token.length) continue;
      let index = 0;
      while (index < token.length && codeUnits[2 * (entry + 1) + index] === token.charCodeAt(index)) index++;
      if (index === token.length) return words[entry]! >>> 8;
    }
    return super.get(token);
  }
}
