// Fuses the lexical ranking with scores from the embedding model, when the lexical match is unreliable.
import { findLowerBound, sortByScore } from '../../common/sorting.ts';
import { getLeadingChunks, splitIntoChunks, type Chunks, type ChunkSpan } from '../schema/chunks.ts';
import { createHits, STRENGTH_SCALE } from './hits.ts';
import { isKeywordList } from './intent.ts';
import type { SemanticScorer } from './model-interfaces.ts';
import {
  computeTermCoverage,
  hasTerm,
  isCertainlyMatched,
  MIN_RELIABLE_EXPANSION_COUNT,
  orderMatches,
  type RankedMatch,
} from './order.ts';
import type { Match, Ranking } from './rank.ts';
import type { SearchContext } from './search-context.ts';
import { isExpansionTerm } from './terms.ts';
import { FUSION } from './weights.ts';

export interface SearchResult {
  context: SearchContext;
  rankedMatches: RankedMatch[];
}

/** One occurrence of a chunk that is similar to the question. */
interface ChunkMatch {
  spans: ChunkSpan[];
  score: number;
}

/** With this many expansion terms, lexical search outperforms the model unless none of them matches. */
const MIN_FULL_EXPANSION_COUNT = 5;
/** The characters of lexical matches beyond the leading chunks that the model also scores. */
const MAX_MATCH_CHUNKS_LENGTH = 100_000;
const MAX_CHUNK_MATCH_COUNT = 60;

/** Returns undefined when the lexical match is reliable, or when `scorer` finds no similar chunk. */
export async function searchSemantically(
  lexical: SearchContext,
  scorer: SemanticScorer,
): Promise<SearchResult | undefined> {
  if (!isSemanticSearchNeeded(lexical)) return undefined;
  const { question, ranking } = lexical;
  const { texts, occurrences } = selectChunks(lexical);
  const similarities = await scorer.scorePassages(`${question.text} ${question.expansionTerms}`, texts);
  const chunkMatches = similarities ? rankChunks(similarities, occurrences, ranking.matches[0]?.score || 1) : [];
  if (chunkMatches.length === 0) return undefined;

  const matches = fuseScores(lexical, chunkMatches);
  const context = { ...lexical, ranking: { ...addChunkHits(lexical, chunkMatches), matches } };
  return { context, rankedMatches: orderMatches(context, matches) };
}

function isSemanticSearchNeeded(context: SearchContext): boolean {
  const { question, ranking } = context;
  if (question.terms.length === 0 || question.isOverviewQuery) return false;
  // An intent that is only a list of keywords has already been expanded by its author.
  const isExpanded = !question.expansionTerms && isKeywordList(question.text);
  const expansionTerms = question.terms.filter(
    (term) => (isExpanded || isExpansionTerm(term)) && term.kind !== 'phrase',
  );
  const matchedCount = expansionTerms.filter((term) => hasTerm(ranking, ranking.matches[0], term)).length;
  const requiredCount = expansionTerms.length >= MIN_FULL_EXPANSION_COUNT ? 1 : MIN_RELIABLE_EXPANSION_COUNT;
  return (
    matchedCount < requiredCount && computeTermCoverage(context) < FUSION.maxCoverage && !isCertainlyMatched(context)
  );
}

function selectChunks({ schema, ranking }: SearchContext): Chunks {
  const leading = getLeadingChunks(schema);
  const laterUnits = ranking.matches
    .map(({ unit }) => unit)
    .filter((unit) => unit > (leading.truncatedAtUnit ?? Infinity));
  if (laterUnits.length === 0) return leading;
  const { texts, occurrences } = splitIntoChunks(schema, laterUnits, MAX_MATCH_CHUNKS_LENGTH);
  return { texts: [...texts, ...leading.texts], occurrences: [...occurrences, ...leading.occurrences] };
}

/** Returns matches by descending score, scaled linearly from `maxScore` down to 0 at the first excluded chunk. */
function rankChunks(similarities: number[], occurrences: Chunks['occurrences'], maxScore: number): ChunkMatch[] {
  const order = sortByScore(similarities.keys(), (index) => similarities[index]!);
  const cutoff = order.length > MAX_CHUNK_MATCH_COUNT ? similarities[order[MAX_CHUNK_MATCH_COUNT]!]! : 0;
  const chunkMatches = order
    .filter((index) => similarities[index]! > cutoff)
    .flatMap((index) => {
      const score = (maxScore * (similarities[index]! - cutoff)) / (1 - cutoff);
      return occurrences[index]!.map((spans, repeat) => ({
        spans,
        score: score * FUSION.repeatedChunkDecay ** repeat,
      }));
    });
  return sortByScore(chunkMatches, ({ score }) => score);
}

/** A unit's fused score is its weighted lexical score plus the score of its best chunk. */
function fuseScores(lexical: SearchContext, chunkMatches: ChunkMatch[]): Match[] {
  const { schema, question, ranking } = lexical;
  const lexicalWeight = FUSION.minLexicalWeight + FUSION.coverageWeight * computeTermCoverage(lexical);
  const matches = new Map<number, Match>(
    ranking.matches.map((match) => [
      match.unit,
      {
        ...match,
        score: match.score * lexicalWeight,
        termScores: match.termScores.map((score) => score * lexicalWeight),
      },
    ]),
  );
  const termScores = new Float32Array(question.terms.length);
  const scoredUnits = new Set<number>();
  for (const { spans, score } of chunkMatches) {
    const unit = schema.units.unitByNode[spans[0]!.node]!;
    if (scoredUnits.has(unit)) continue;
    scoredUnits.add(unit);
    const node = schema.units.nodes[unit]!;
    const match = matches.get(unit) ?? { unit, node, score: 0, termScores, duplicateEntries: [] };
    matches.set(unit, { ...match, score: match.score + score, semanticScore: score });
  }
  return sortByScore(matches.values(), ({ score }) => score);
}

/**
 * Views quote the sentences and fields that contain hits, so each chunk match is added as the hits of a synthetic term,
 * whose id follows those of the intent's terms.
 */
function addChunkHits({ schema, ranking }: SearchContext, chunkMatches: ChunkMatch[]): Ranking {
  const { hits, weightedIdf } = ranking;
  const newHits = chunkMatches
    .flatMap(({ spans }, index) =>
      spans.map((span) => ({ ...span, term: weightedIdf.length + index, strength: STRENGTH_SCALE })),
    )
    .sort((a, b) => a.start - b.start);
  const insertionIndices = newHits.map(({ start }) => findLowerBound(hits.start, start + 1));
  const mergeColumn = (name: keyof (typeof newHits)[number]): Int32Array => {
    const column = new Int32Array(hits[name].length + newHits.length);
    for (let index = 0; index <= newHits.length; index++) {
      const start = insertionIndices[index - 1] ?? 0;
      column.set(hits[name].subarray(start, insertionIndices[index]), start + index);
    }
    newHits.forEach((hit, index) => (column[insertionIndices[index]! + index] = hit[name]));
    return column;
  };
  return {
    ...ranking,
    weightedIdf: Float32Array.of(...weightedIdf, ...chunkMatches.map(({ score }) => score)),
    hits: createHits(schema, mergeColumn),
  };
}
