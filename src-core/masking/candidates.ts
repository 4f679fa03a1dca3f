// One pass over the bytes finds the offsets at which the detectors' patterns can match. Searching with each pattern
// takes ten times as long.

/** Shorter base64 cannot contain a secret together with what identifies it. */
const MIN_BASE64_LENGTH = 20;
const BASE64_MASKS = Int8Array.from({ length: 256 }, (_, code) => (/[\w+/-]/.test(String.fromCharCode(code)) ? -1 : 0));
const TRIGRAM_LENGTH = 3;
const TRIGRAM_COUNT = 2 ** 15;

/** Keeps five bits of each byte, which ignores the case of a letter. A collision only adds a candidate. */
function appendToTrigram(trigram: number, byte: number): number {
  return ((trigram << 5) | (byte & 31)) & 0x7f_ff;
}

export interface Candidates {
  /** For each list of keywords, the offsets at which one of them may start, in any case. */
  keywordOffsets: number[][];
  /** The start of each run of at least `MIN_BASE64_LENGTH` base64 characters. */
  base64Offsets: number[];
}

interface ScanState {
  end: number;
  /** The three bytes before `end`. */
  trigram: number;
  /** The number of base64 characters before `end`. */
  runLength: number;
}

/** Takes up to eight lists of keywords, each keyword of three or more ASCII characters. */
export function createCandidateFinder(keywordLists: string[][]): (bytes: Buffer) => Candidates {
  const listFlags = new Uint8Array(TRIGRAM_COUNT);
  for (const [listIndex, keywords] of keywordLists.entries()) {
    for (const keyword of keywords)
      listFlags[Buffer.from(keyword.slice(0, TRIGRAM_LENGTH)).reduce(appendToTrigram, 0)]! |= 1 << listIndex;
  }
  return (bytes) => {
    const candidates = { keywordOffsets: keywordLists.map((): number[] => []), base64Offsets: [] as number[] };
    const state = { end: 0, trigram: 0, runLength: 0 };
    while (scanToCandidate(bytes, listFlags, state)) {
      const { end, trigram, runLength } = state;
      if (runLength === MIN_BASE64_LENGTH) candidates.base64Offsets.push(end - MIN_BASE64_LENGTH);
      for (let flags = listFlags[trigram]!; flags !== 0 && end >= TRIGRAM_LENGTH; flags &= flags - 1)
        candidates.keywordOffsets[31 - Math.clz32(flags & -flags)]!.push(end - TRIGRAM_LENGTH);
    }
    return candidates;
  };
}

/** Advances `state` to the end of the next candidate. Its loop has no calls, so that it stays in registers. */
function scanToCandidate(bytes: Buffer, listFlags: Uint8Array, state: ScanState): boolean {
  const base64Masks = BASE64_MASKS;
  const byteCount = bytes.length;
  let { end, trigram, runLength } = state;
  while (end < byteCount) {
    const byte = bytes[end++]!;
    trigram = appendToTrigram(trigram, byte);
    runLength = (runLength + 1) & base64Masks[byte]!;
    if (runLength !== MIN_BASE64_LENGTH && listFlags[trigram] === 0) continue;
    state.end = end;
    state.trigram = trigram;
    state.runLength = runLength;
    return true;
  }
  return false;
}

/** Like `text.matchAll`, for a sticky `pattern` that can match only at the ascending `offsets`. */
export function* matchAtOffsets(text: string, pattern: RegExp, offsets: number[]): Generator<RegExpExecArray> {
  let end = 0;
  for (const offset of offsets) {
    if (offset < end) continue;
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (!match) continue;
    end = pattern.lastIndex;
    yield match;
  }
}
