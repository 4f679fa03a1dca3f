// The baselines against which Winnow is measured: truncation, and BM25 over fixed-size chunks.
import { decode, encode } from 'gpt-tokenizer/encoding/o200k_base';
import { stemmer } from 'stemmer';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';

const CHUNK_CHARACTERS = 800;
const BM25_K1 = 1.2;
const BM25_B = 0.75;
const MAX_CHARACTERS_PER_TOKEN = 20;

export function truncateToTokens(text: string, budget: number) {
  const tokens = encode(text.slice(0, budget * MAX_CHARACTERS_PER_TOKEN), { disallowedSpecial: new Set() });
  // Truncating inside a character can add a token when the text is counted again.
  return decode(tokens.length <= budget ? tokens : tokens.slice(0, budget - 2));
}

/** Splits at the last line feed, or else the last space, in the second half of each chunk. */
function splitChunks(text: string) {
  const chunks: string[] = [];
  for (let start = 0; start < text.length; start += chunks.at(-1)!.length) {
    const window = text.slice(start, start + CHUNK_CHARACTERS);
    const splitIndex = ['\n', ' ']
      .map((separator) => window.lastIndexOf(separator))
      .find((index) => index > CHUNK_CHARACTERS / 2);
    chunks.push(
      splitIndex === undefined || window.length < CHUNK_CHARACTERS ? window : window.slice(0, splitIndex + 1),
    );
  }
  return chunks;
}

/** Returns stemmed words, and character bigrams for Chinese and Japanese. */
function extractTerms(text: string) {
  const spaced = text.replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const words = spaced.replaceAll(/[\u3040-\u9fff]/g, ' ').match(/[\p{L}\p{N}]+/gu) ?? [];
  const pairs = Array.from(spaced.matchAll(/(?=([\u3040-\u9fff]{2}))/g), (match) => match[1]!);
  return [...words.map((word) => stemmer(word)), ...pairs];
}

function computeBm25Scores(chunks: string[], question: string) {
  const terms = chunks.map(extractTerms);
  const meanLength = terms.reduce((sum, { length }) => sum + length, 0) / chunks.length;
  const scores = chunks.map(() => 0);
  for (const queryTerm of new Set(extractTerms(question))) {
    const counts = terms.map((list) => list.filter((term) => term === queryTerm).length);
    const documentFrequency = counts.filter(Boolean).length;
    const idf = Math.log(1 + (chunks.length - documentFrequency + 0.5) / (documentFrequency + 0.5));
    counts.forEach((count, index) => {
      if (count === 0) return;
      scores[index]! +=
        (idf * count * (BM25_K1 + 1)) / (count + BM25_K1 * (1 - BM25_B + (BM25_B * terms[index]!.length) / meanLength));
    });
  }
  return scores;
}

/** Returns the top-scoring chunks that fit in `budget` tokens, in their original order. */
export function selectBestChunks(text: string, question: string, budget: number) {
  const chunks = splitChunks(text);
  const scores = computeBm25Scores(chunks, question);
  let selected: number[] = [];
  const joinChunks = (indexes: number[]) => indexes.map((index) => chunks[index]).join('');
  for (const index of [...chunks.keys()].sort((x, y) => scores[y]! - scores[x]!)) {
    const extended = [...selected, index].sort((x, y) => x - y);
    if (countTokens(joinChunks(extended)) > budget) break;
    selected = extended;
  }
  return joinChunks(selected);
}
