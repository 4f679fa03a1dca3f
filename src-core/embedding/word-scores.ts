// Scores passages by averaging two word-embedding measures: IDF-weighted sum, and maximum similarity per query word.
import { memoize, once } from '../common/memoize.ts';
import { STOP_WORDS, splitWords } from '../common/words.ts';
import { addScaledVector, computeDotProduct, computeNorm, computeZScores } from './vector-math.ts';

/** Returns a z-score for each passage, or undefined when `question` has no content word. */
export type WordScorer = (question: string, passages: string[]) => number[] | undefined;

const MAX_VOCABULARY_SIZE = 8000;
const MAX_QUERY_WORDS = 24;
const LATIN_WORD = /^\p{Script=Latin}{2,24}$/u;
const ANY_SCRIPT_WORD = /^[\p{L}\p{M}]{1,24}$/u;
/** Letters without case, which include the scripts that are written without spaces. */
const CASELESS_LETTER = /\p{Lo}/u;
/** Keeps the z-scores small for a query word that is about equally similar to every passage. */
const STANDARD_DEVIATION_EPSILON = 0.02;
/** Norms are only compared with each other, so this many dimensions estimate them well enough. */
const NORM_DIMENSION_COUNT = 128;
const LENGTH_NORM_OFFSET = 10;
const LENGTH_NORM_EXPONENT = 0.2;

interface Word {
  id: number;
  vector: Float32Array;
  norm: number;
  documentFrequency: number;
  lastPassage: number;
}

const getSegmenter = once(() => new Intl.Segmenter(undefined, { granularity: 'word' }));

const segmentWord = (word: string): string[] =>
  CASELESS_LETTER.test(word) ? Array.from(getSegmenter().segment(word), ({ segment }) => segment) : [word];

function extractContentWords(text: string, isEnglishOnly: boolean): string[] {
  const words = isEnglishOnly ? splitWords(text) : splitWords(text).flatMap(segmentWord);
  const pattern = isEnglishOnly ? LATIN_WORD : ANY_SCRIPT_WORD;
  return [...new Set(words)].filter((word) => pattern.test(word) && !STOP_WORDS.has(word));
}

/** Length normalization: a long passage is more likely to contain a similar word by chance. */
const computeLengthNorm = (wordCount: number): number => (wordCount + LENGTH_NORM_OFFSET) ** LENGTH_NORM_EXPONENT;

export function createWordScorer(embedWord: (word: string) => Float32Array, isEnglishOnly: boolean): WordScorer {
  const indexPassages = memoize((passages: string[]) => {
    const vocabulary = new Map<string, Word>();
    const createWord = (text: string): Word => {
      const vector = embedWord(text);
      return { id: vocabulary.size, vector, norm: computeNorm(vector), documentFrequency: 0, lastPassage: -1 };
    };
    // Tokens repeat, so each is split into words only once.
    const wordsByToken = new Map<string, Word[]>();
    const findWords = (token: string): Word[] =>
      extractContentWords(token, isEnglishOnly)
        .filter((text) => vocabulary.size < MAX_VOCABULARY_SIZE || vocabulary.has(text))
        .map((text) => vocabulary.getOrInsertComputed(text, createWord));
    const passageWordIds = passages.map((passage, index) => {
      const wordIds: number[] = [];
      for (const token of passage.split(' ')) {
        for (const word of wordsByToken.getOrInsertComputed(token, findWords)) {
          if (word.lastPassage === index) continue;
          word.lastPassage = index;
          word.documentFrequency++;
          wordIds.push(word.id);
        }
      }
      return wordIds;
    });
    const computeIdf = (word?: Word): number =>
      Math.log((passages.length + 1) / ((word?.documentFrequency ?? 1) + 0.5));
    const words = [...vocabulary.values()];
    const weightedNorms = Float32Array.from(words, (word) => computeIdf(word) * word.norm);
    const idfs = words.map(computeIdf);
    const sum = embedWord('').slice(0, NORM_DIMENSION_COUNT);
    const passageNorms = passageWordIds.map((ids) => {
      sum.fill(0);
      for (const id of ids) addScaledVector(sum, words[id]!.vector, idfs[id]!);
      return computeNorm(sum);
    });
    return { vocabulary, words, weightedNorms, passageWordIds, passageNorms, computeIdf };
  });

  return (question, passages) => {
    const queryWords = extractContentWords(question, isEnglishOnly).slice(0, MAX_QUERY_WORDS);
    if (queryWords.length === 0) return undefined;
    const { vocabulary, words, weightedNorms, passageWordIds, passageNorms, computeIdf } = indexPassages(passages);
    const [sumScores, maxSimilarityScores] = [passages.map(() => 0), passages.map(() => 0)];
    for (const text of queryWords) {
      const vector = embedWord(text);
      const queryNorm = computeNorm(vector);
      const queryWeight = computeIdf(vocabulary.get(text)) * queryNorm;
      const cosines = Float32Array.from(
        words,
        (word) => computeDotProduct(vector, word.vector) / queryNorm / word.norm,
      );
      const maxSimilarities = passageWordIds.map((ids, index) => {
        let [best, sum] = [0, 0];
        for (const id of ids) {
          sum += cosines[id]! * weightedNorms[id]!;
          best = Math.max(best, cosines[id]!);
        }
        sumScores[index]! += (queryWeight * sum) / passageNorms[index]!;
        return best;
      });
      computeZScores(maxSimilarities, STANDARD_DEVIATION_EPSILON).forEach(
        (zScore, index) => (maxSimilarityScores[index]! += zScore),
      );
    }
    const maxSimilarityZScores = computeZScores(
      maxSimilarityScores.map((score, index) => score / computeLengthNorm(passageWordIds[index]!.length)),
    );
    return computeZScores(sumScores).map((score, index) => (score + maxSimilarityZScores[index]!) / 2);
  };
}
