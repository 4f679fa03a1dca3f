// Finds the fields that an intent refers to, by matching its terms against their keys.
import { sortByScore } from '../../common/sorting.ts';
import { splitWords, STOP_WORDS } from '../../common/words.ts';
import { extractStems, stemWord } from '../../common/text.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getKeyNames, type KeyName, type StemmedWord } from '../schema/key-names.ts';
import type { Path } from '../schema/paths.ts';
import type { ParsedIntent } from './intent.ts';
import { isExpansionTerm } from './terms.ts';
import { FIELD_WEIGHTS } from './weights.ts';

export interface FieldMention {
  path: Path;
  /** From 0 to about 1.5: how well the intent matches the key, with a bonus for matching ancestor keys. */
  score: number;
  /** The score without expansion terms and ancestor keys. */
  questionScore: number;
  /** The offset of the mention in the question, or -1 when only an expansion term matches. */
  offset: number;
}

type NameScore = Omit<FieldMention, 'path'>;

/** These carry little meaning in a key: `restartCount` is about restarts. */
const FILLER_WORDS = new Set('count total num number n at is has value display'.split(' '));
/** Common names for the same field. */
const SYNONYMS = [
  'url uri href link',
  'message msg',
  'time timestamp ts',
  'status state',
  'parameter param',
  'quantity qty',
  'memory ram',
];
const SYNONYM_GROUP_BY_STEM = new Map(
  SYNONYMS.flatMap((words, group) => extractStems(words).map((stem) => [stem, group])),
);

/** Returns the mentions by descending score. */
export function findFieldMentions(schema: DocumentSchema, question: ParsedIntent): FieldMention[] {
  const { names, nameIndexByPath } = getKeyNames(schema);
  const nameScores = names.map(createNameScorer(question));
  const inheritedScores = new Float32Array(schema.paths.all.length);
  const mentions: FieldMention[] = [];
  for (const path of schema.paths.all) {
    const { score, questionScore, offset } = nameScores[nameIndexByPath[path.id]!]!;
    const ancestorScore = path.parent ? inheritedScores[path.parent.id]! : 0;
    inheritedScores[path.id] = Math.max(score, path.name ? ancestorScore * FIELD_WEIGHTS.ancestorDecay : ancestorScore);
    if (score === 0) continue;
    const ancestorBonus = FIELD_WEIGHTS.ancestor * ancestorScore * Math.min(1, score);
    mentions.push({ path, questionScore, offset, score: score + ancestorBonus });
  }
  return sortByScore(mentions, ({ score }) => score);
}

function createNameScorer(question: ParsedIntent): (name: KeyName) => NameScore {
  const wholeTerms = question.terms
    .filter(({ isSubword }) => !isSubword)
    .map(({ text, offset, kind }) => ({ stem: stemWord(splitWords(text).join('')), offset, kind }));
  const termStems = new Set(wholeTerms.map(({ stem }) => stem));
  const scoreWord = createWordScorer(question);
  const wordScores = new Map<StemmedWord, NameScore>();

  return ({ joined, stem, words }) => {
    const isExactMatch = joined !== '' && termStems.has(stem);
    const questionTerm = isExactMatch && wholeTerms.find((term) => term.stem === stem && !isExpansionTerm(term));
    if (questionTerm) {
      const score = questionTerm.kind === 'word' ? 1 : FIELD_WEIGHTS.exactCompound;
      return { score, questionScore: 1, offset: questionTerm.offset };
    }

    const sum = { score: 0, questionScore: 0, offset: -1 };
    let maxSum = 0;
    for (const keyWord of words) {
      const importance = FILLER_WORDS.has(keyWord.word) || STOP_WORDS.has(keyWord.word) ? FIELD_WEIGHTS.fillerWord : 1;
      const { score, questionScore, offset } = wordScores.getOrInsertComputed(keyWord, scoreWord);
      sum.score += importance * score;
      sum.questionScore += importance * questionScore;
      if (questionScore > 0) sum.offset = offset;
      maxSum += importance;
    }
    const questionScore = normalizeScore(sum.questionScore, maxSum);
    const score = isExactMatch
      ? FIELD_WEIGHTS.expansionTerm +
        FIELD_WEIGHTS.exactExpansionBonus +
        questionScore / FIELD_WEIGHTS.questionScoreDivisor
      : normalizeScore(sum.score, maxSum);
    return { score, questionScore, offset: sum.offset };
  };
}

const normalizeScore = (sum: number, maxSum: number): number =>
  sum === 0 ? 0 : FIELD_WEIGHTS.wordByWord * (sum / maxSum) ** FIELD_WEIGHTS.matchedRatioExponent;

function createWordScorer({ terms }: ParsedIntent): (keyWord: StemmedWord) => NameScore {
  const wordTerms = terms
    .filter(({ kind }) => kind === 'word')
    .map((term) => ({
      word: term.text.toLowerCase(),
      stem: term.stem,
      synonymGroup: SYNONYM_GROUP_BY_STEM.get(term.stem),
      offset: term.offset,
      weight: (isExpansionTerm(term) ? FIELD_WEIGHTS.expansionTerm : 1) * (term.isSubword ? FIELD_WEIGHTS.subword : 1),
    }));
  return (keyWord) => {
    const best = { score: 0, questionScore: 0, offset: -1 };
    const synonymGroup = SYNONYM_GROUP_BY_STEM.get(keyWord.stem);
    for (const term of wordTerms) {
      let similarity = 0;
      if (keyWord.stem === term.stem) similarity = 1;
      else if (synonymGroup !== undefined && synonymGroup === term.synonymGroup) similarity = FIELD_WEIGHTS.synonym;
      else if (isPartialMatch(keyWord, term)) similarity = FIELD_WEIGHTS.partialWord;
      const score = term.weight * similarity;
      best.score = Math.max(best.score, score);
      if (!isExpansionTerm(term) && score > best.questionScore) {
        best.questionScore = score;
        best.offset = term.offset;
      }
    }
    return best;
  };
}

const MIN_PARTIAL_STEM_LENGTH = 4;
const MIN_PARTIAL_KEY_LENGTH = 3;
const SHARED_PREFIX_LENGTH = 5;
const MAX_ABBREVIATION_LENGTH = 4;
const MIN_LONG_WORD_LENGTH = 7;

/** True for a shared prefix ("resolved", `resolutiondate`), a suffix ("gross", `intgross`) or an abbreviation. */
function isPartialMatch(key: StemmedWord, term: StemmedWord): boolean {
  if (term.stem.length < MIN_PARTIAL_STEM_LENGTH || key.word.length < MIN_PARTIAL_KEY_LENGTH) return false;
  if (key.word.endsWith(term.stem) || key.word.endsWith(term.word)) return true;
  if (key.word[0] !== term.word[0]) return false;
  const prefixLength = Math.min(SHARED_PREFIX_LENGTH, term.stem.length);
  const hasSharedPrefix =
    key.word.startsWith(term.word.slice(0, prefixLength)) &&
    (prefixLength === SHARED_PREFIX_LENGTH || key.word.length >= MIN_LONG_WORD_LENGTH);
  const isAbbreviation =
    key.word.length <= MAX_ABBREVIATION_LENGTH &&
    term.word.length >= MIN_LONG_WORD_LENGTH &&
    term.word.startsWith(key.word);
  return hasSharedPrefix || isAbbreviation;
}
