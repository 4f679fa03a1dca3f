// Orders matches so that each adds the most to those before it, and rates their reliability.
import type { DocumentSchema } from '../schema/document-schema.ts';
import { isText } from '../schema/nodes.ts';
import { getUnitHits } from './hits.ts';
import type { ParsedIntent } from './intent.ts';
import { isSequential, type Match, type Ranking } from './rank.ts';
import type { SearchContext } from './search-context.ts';
import { isExpansionTerm, type Term } from './terms.ts';
import { CERTAINTY, DIVERSITY, EXPANSION_TERM_WEIGHT } from './weights.ts';

export interface RankedMatch extends Match {
  /** From 0 to 1: the score relative to the best match of the same need, less the discounts for repetition. */
  normalizedScore: number;
}

interface QueueEntry {
  match: Match;
  gain: number;
  /** The group for which the match has its gain. */
  group?: TermGroup;
  wordPairs?: number[];
}

/** A need, a rare term or the embedding model's ranking, with the number of matches that were taken for it. */
interface TermGroup {
  termIds: number[];
  semanticWeight: number;
  /** Normalizes the score of the group's best match. */
  scale: number;
  matchCount: number;
}

const MAX_RANKED_MATCH_COUNT = 80;
const MAX_RARE_MATCH_COUNT = 5;
const UNDISCOUNTED_MATCH_COUNT = 2;
/** An entry within this factor of the next one's upper bound is taken, which saves most updates. */
const GAIN_TOLERANCE = 0.97;
/** Digits, whitespace and most punctuation precede "A", and so separate words. */
const FIRST_LETTER_CODE = 65;
/** Keeps a hash a small integer, which a `Set` stores without allocation. */
const HASH_MASK = 2 ** 30 - 1;
const MAX_COMPARED_LENGTH = 600;
/** The number of top matches that term coverage examines. */
const TOP_MATCH_COUNT = 3;
/** A lexical match is reliable with this term coverage, or with this many matched expansion terms. */
export const MIN_RELIABLE_COVERAGE = 0.5;
export const MIN_RELIABLE_EXPANSION_COUNT = 3;
/** With fewer, the caller is told that the matches are weak. */
const MIN_MATCHED_EXPANSION_COUNT = 2;
/** An identifier that occurs in more matches than this does not identify a record. */
const MAX_IDENTIFIER_MATCH_COUNT = 3;

/** Maximal marginal relevance: the best match of each need comes first, and repeated wording counts less. */
export function orderMatches({ schema, question }: SearchContext, matches: Match[]): RankedMatch[] {
  const entries = matches.map((match): QueueEntry => ({ match, gain: 0 }));
  const groups = createTermGroups(question, entries);
  const needExponent = question.needs.length > 1 ? DIVERSITY.needExponent : 0;
  const seenPairs = new Set<number>();
  const computeNoveltyFactor = (entry: QueueEntry): number => {
    const pairs = (entry.wordPairs ??= hashWordPairs(schema, entry.match.node));
    let seenCount = 0;
    for (const pair of pairs) if (seenPairs.has(pair)) seenCount++;
    return 1 - (1 - DIVERSITY.minNoveltyFactor) * (seenCount / Math.max(1, pairs.length)) ** DIVERSITY.noveltyExponent;
  };
  const updateGain = (entry: QueueEntry, noveltyFactor: number): void => {
    entry.gain = 0;
    for (const group of groups) {
      // Needs may have answers that are worded similarly, so the first matches of each are never treated as duplicates.
      const wordingFactor = group.matchCount < UNDISCOUNTED_MATCH_COUNT ? 1 : noveltyFactor;
      const gain = (computeGroupScore(group, entry) * wordingFactor) / (group.matchCount + 1) ** needExponent;
      if (gain > entry.gain) [entry.gain, entry.group] = [gain, group];
    }
  };

  for (const entry of entries) updateGain(entry, 1);
  // Gains only decrease, so an outdated one is an upper bound, and only the first entry needs an update.
  const queue = entries.filter(({ group }) => group).sort((a, b) => b.gain - a.gain);
  const ordered: RankedMatch[] = [];
  while (queue.length > 0 && ordered.length < MAX_RANKED_MATCH_COUNT) {
    const entry = queue.shift()!;
    updateGain(entry, computeNoveltyFactor(entry));
    if (entry.gain < (queue[0]?.gain ?? 0) * GAIN_TOLERANCE) {
      queue.splice(queue.findLastIndex(({ gain }) => gain >= entry.gain) + 1, 0, entry);
      continue;
    }
    ordered.push({ ...entry.match, normalizedScore: entry.gain });
    for (const pair of entry.wordPairs!) seenPairs.add(pair);
    entry.group!.matchCount++;
  }
  return ordered;
}

function createTermGroups({ needs, terms }: ParsedIntent, entries: QueueEntry[]): TermGroup[] {
  const createGroup = (termIds: number[], semanticWeight: number, weight: number): TermGroup => {
    const group = { termIds, semanticWeight, scale: 1, matchCount: 0 };
    const topScore = Math.max(0, ...entries.map((entry) => computeGroupScore(group, entry)));
    return { ...group, scale: weight / (topScore || 1) };
  };
  const isRare = (term: Term): boolean =>
    isWholeToken(term) &&
    term.weight >= EXPANSION_TERM_WEIGHT &&
    entries.filter(({ match }) => match.termScores[term.id]! > 0).length <= MAX_RARE_MATCH_COUNT;
  return [
    ...terms.filter(isRare).map(({ id }) => createGroup([id], 0, DIVERSITY.rareTermWeight)),
    ...needs.map((termIds) => createGroup(termIds, 1 / needs.length, 1)),
    // The model's best matches get a share even when they contain no term.
    createGroup([], 1, DIVERSITY.semanticWeight),
  ];
}

function computeGroupScore(group: TermGroup, { match }: QueueEntry): number {
  let score = group.semanticWeight * (match.semanticScore ?? 0);
  for (const id of group.termIds) score += match.termScores[id]!;
  return score * group.scale;
}

/** Returns none for a record, since the records of a list share much wording without being repetitions. */
function hashWordPairs({ document }: DocumentSchema, node: number): number[] {
  if (!isText(document, node)) return [];
  const start = document.textStart[node]!;
  const end = Math.min(document.textStart[node + 1]!, start + MAX_COMPARED_LENGTH);
  const pairs: number[] = [];
  let [previousHash, hash] = [0, 0];
  for (let offset = start; offset < end; offset++) {
    const code = document.text.charCodeAt(offset);
    if (code >= FIRST_LETTER_CODE) hash = (hash * 31 + code) & HASH_MASK;
    else if (hash !== 0) {
      if (previousHash !== 0) pairs.push((previousHash * 127 + hash) & HASH_MASK);
      [previousHash, hash] = [hash, 0];
    }
  }
  return pairs;
}

/** True when the unit of `match` itself contains the term, not only its window. */
export const hasTerm = ({ hits }: Ranking, match: Match | undefined, { id }: Term): boolean =>
  match !== undefined && getUnitHits(hits, match.unit).some((hit) => hits.term[hit] === id);

const isWholeToken = ({ kind, isSubword }: Term): boolean => kind !== 'phrase' && !isSubword;

const sumQuestionWeights = (terms: Term[]): number =>
  terms.reduce((sum, term) => sum + (isExpansionTerm(term) ? 0 : term.weight), 0);

/** True when the top matches together contain few of the question's terms and few expansion terms. */
export function isWeaklyMatched({ question, ranking }: SearchContext): boolean {
  const terms = question.terms.filter(isWholeToken);
  const topMatches = ranking.matches.slice(0, TOP_MATCH_COUNT * question.needs.length);
  const matchedTerms = terms.filter((term) => topMatches.some((match) => hasTerm(ranking, match, term)));
  return (
    matchedTerms.filter(isExpansionTerm).length < MIN_MATCHED_EXPANSION_COUNT &&
    sumQuestionWeights(matchedTerms) < sumQuestionWeights(terms) * MIN_RELIABLE_COVERAGE
  );
}

/** Returns the largest fraction of the question's terms, by weight, that one of the top matches contains. */
export function computeTermCoverage({ question, ranking }: SearchContext): number {
  const terms = question.terms.filter(isWholeToken);
  const matchedWeights = ranking.matches
    .slice(0, TOP_MATCH_COUNT)
    .map((match) => sumQuestionWeights(terms.filter((term) => hasTerm(ranking, match, term))));
  return Math.max(0, ...matchedWeights) / (sumQuestionWeights(terms) || 1);
}

/**
 * True when a single need has a unique identifier, or one record has nearly all its terms and no other comes near. In
 * prose and conversation, the passage with the question's words often only introduces the topic.
 */
export function isCertainlyMatched(context: SearchContext): boolean {
  const { question, ranking } = context;
  const [best, second] = ranking.matches;
  const { isListQuery, isOverviewQuery, isErrorQuery, isCountQuery, isExplanationQuery } = question;
  const isLookup = !(isListQuery || isOverviewQuery || isErrorQuery || isCountQuery || isExplanationQuery);
  if (!best || !isLookup || question.needs.length > 1) return false;
  const hasUniqueIdentifier = question.terms.some(
    (term) =>
      term.kind === 'identifier' &&
      !isExpansionTerm(term) &&
      hasTerm(ranking, best, term) &&
      ranking.matches.filter((match) => hasTerm(ranking, match, term)).length <= MAX_IDENTIFIER_MATCH_COUNT,
  );
  const hasClearLead =
    !isSequential(context.schema, best.node) && (second?.score ?? 0) < CERTAINTY.maxRunnerUpRatio * best.score;
  return (
    computeTermCoverage(context) >=
    (hasUniqueIdentifier ? CERTAINTY.minCoverageWithIdentifier : hasClearLead ? CERTAINTY.minCoverage : Infinity)
  );
}
