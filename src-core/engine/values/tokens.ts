import { BytePairEncodingCore, type RawBytePairRanks } from 'gpt-tokenizer/BytePairEncodingCore';
import { once } from '../../common/memoize.ts';
import { sumOverPieces } from './token-pieces.ts';
import { RankMap } from './token-ranks.ts';
import { BYTE_TOKENS, PACKED_RANKS } from './token-vocabulary.ts';

const SAMPLE_COUNT = 24;
const SAMPLE_LENGTH = 400;
/** A token contains at most one match: the start of a word, or up to three digits. */
const TOKEN_START_PATTERN = /[^\p{L}\p{M}']\p{L}|\p{N}{1,3}/gu;
const MAX_TOKEN_LENGTH = 128;
/** Matches of `TOKEN_START_PATTERN` are seldom denser than this, so shorter text skips the scan. */
const MIN_CHARACTERS_PER_TOKEN_START = 3;

/** The `o200k_base` encoding without special tokens. The library indexes only `BYTE_TOKENS`, and finds the rest packed. */
const encoder = new BytePairEncodingCore({
  // The constructor only calls `forEach`, which is slow on a sparse array.
  bytePairRankDecoder: new Map(BYTE_TOKENS) as unknown as RawBytePairRanks,
  // Unused, since `countTokens` splits the text.
  tokenSplitRegex: /$/g,
});
const ranks = new RankMap(PACKED_RANKS);
for (const [token, rank] of encoder['bytePairStringRankEncoder']) ranks.set(token, rank);
Object.assign(encoder, { bytePairStringRankEncoder: ranks });

const countPieceTokens = (piece: string): number => encoder['countPiece'](piece) as number;

export function countTokens(text: string): number {
  return sumOverPieces(text, countPieceTokens);
}

/** A cheap lower-bound check: it has false negatives but no false positives. */
export function isCertainlyOverTokenLimit(text: string, limit: number): boolean {
  if (text.length > limit * MAX_TOKEN_LENGTH) return true;
  if (text.length <= limit * MIN_CHARACTERS_PER_TOKEN_START) return false;
  let startCount = 0;
  TOKEN_START_PATTERN.lastIndex = 0;
  while (startCount <= limit && TOKEN_START_PATTERN.test(text)) startCount++;
  return startCount > limit;
}

/** Exact for short text. Longer text is extrapolated from evenly spaced samples, in constant time. */
export function estimateTokens(text: string): number {
  const sampledLength = SAMPLE_COUNT * SAMPLE_LENGTH;
  if (text.length <= sampledLength) return countTokens(text);
  const stride = (text.length - SAMPLE_LENGTH) / (SAMPLE_COUNT - 1);
  let tokenCount = 0;
  for (let index = 0; index < SAMPLE_COUNT; index++) {
    const start = Math.floor(index * stride);
    // Each cut splits about one token in two.
    tokenCount += countTokens(text.slice(start, start + SAMPLE_LENGTH)) - 1;
  }
  return Math.round((tokenCount * text.length) / sampledLength);
}

/** Returns a predicate for "`text` has more than `limit` tokens". It estimates only if the lower bound is too low. */
export function createTokenLimitCheck(text: string): (limit: number) => boolean {
  const getEstimate = once(() => estimateTokens(text));
  return (limit) => isCertainlyOverTokenLimit(text, limit) || getEstimate() > limit;
}
