// Two-stage retrieval: word embeddings score every passage, then full inference reranks the top passages.
import { sortByScore } from '../common/sorting.ts';
import type { Encoder } from './encoder.ts';
import { computeDotProduct, computeNorm, computeZScores } from './vector-math.ts';
import { createWordScorer } from './word-scores.ts';

/** The inference budget of one call. A token budget keeps scores independent of CPU load, until the timeout. */
export const TOKENS_PER_CALL = 1000;
const INFERENCE_TIMEOUT_MS = 3000;
/** The weight of the word-embedding score in the reranking; the inference score has weight 1. */
const WORD_SCORE_WEIGHT = 0.25;
/** Two texts with a lower cosine similarity are considered unrelated. */
const MIN_SIMILARITY = 0.2;
const MAX_NON_LATIN_RATIO = 0.25;

export type PassageScorer = (question: string, passages: string[]) => Promise<number[] | undefined>;

/** An English-only model's scores for a `question` in a non-Latin script are noise. */
function isLatinScript(question: string): boolean {
  const letters = question.replace(/\P{L}+/gu, '');
  return letters.replace(/\p{Script=Latin}+/gu, '').length <= letters.length * MAX_NON_LATIN_RATIO;
}

export function createPassageScorer(encoder: Encoder, { isEnglishOnly }: { isEnglishOnly: boolean }): PassageScorer {
  const scoreByWords = createWordScorer((word) => encoder.embedWord(word), isEnglishOnly);

  /** Returns cosine similarities for as much of `order` as the budget and timeout allow, by rank. Rank 0 is always one. */
  async function computeSimilarities(
    question: string,
    passages: string[],
    order: number[],
  ): Promise<Map<number, number>> {
    const deadline = performance.now() + INFERENCE_TIMEOUT_MS;
    const inputs: number[][] = [];
    for (let tokenCount = 0; tokenCount < TOKENS_PER_CALL && inputs.length < order.length;) {
      inputs.push(encoder.tokenizeText(passages[order[inputs.length]!]!, 'passage'));
      tokenCount += inputs.at(-1)!.length;
    }
    const [questionBatch] = await Array.fromAsync(encoder.embedInputs([encoder.tokenizeText(question, 'query')]));
    const questionVector = questionBatch!.get(0)!;
    const questionNorm = computeNorm(questionVector);
    const similarities = new Map<number, number>();
    for await (const vectors of encoder.embedInputs(inputs)) {
      for (const [index, vector] of vectors)
        similarities.set(index, computeDotProduct(questionVector, vector) / questionNorm / computeNorm(vector));
      if (performance.now() > deadline) break;
    }
    return similarities;
  }

  return async (question, passages) => {
    const scores = !isEnglishOnly || isLatinScript(question) ? scoreByWords(question, passages) : undefined;
    if (!scores) return undefined;
    const order = sortByScore(scores.keys(), (index) => scores[index]!);
    const similaritiesByRank = await computeSimilarities(question, passages, order);
    if (Math.max(...similaritiesByRank.values()) < MIN_SIMILARITY) return undefined;
    const ranks = [...similaritiesByRank.keys()].sort((a, b) => a - b);
    const modelZScores = computeZScores(ranks.map((rank) => similaritiesByRank.get(rank)!));
    const topScores = ranks.map((rank) => scores[order[rank]!]!);
    const wordZScores = computeZScores(topScores);
    // Permuting the existing scores keeps the reranked passages on the same scale as the rest.
    sortByScore(ranks.keys(), (index) => modelZScores[index]! + WORD_SCORE_WEIGHT * wordZScores[index]!).forEach(
      (index, newIndex) => (scores[order[ranks[index]!]!] = topScores[newIndex]!),
    );
    return scores.map((score) => (score >= topScores[0]! ? 1 : score > 0 ? score / topScores[0]! : 0));
  };
}
