// The build evaluates this module, and replaces it with its values. See `build/vite/vocabulary.ts`.
import vocabulary from 'gpt-tokenizer/bpeRanks/o200k_base';
import { packRanks } from './token-ranks.ts';

export const PACKED_RANKS = packRanks(vocabulary);

/**
 * The tokens that the tokenizer indexes by their bytes: single bytes, and sequences that are not valid UTF-8. It sorts
 * them at start-up, which takes one pass if they are in order.
 */
export const BYTE_TOKENS = [...vocabulary.entries()]
  .filter(([, token]) => typeof token !== 'string' || (token.length === 1 && token < '\x80'))
  .sort(([, a], [, b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
