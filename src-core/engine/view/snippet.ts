// Selects the sentences of a long text that contain query terms.
import type { Span } from '../../api/call.ts';
import { findLowerBound, sortByScore } from '../../common/sorting.ts';
import { getNodeText } from '../../formats/document.ts';
import { findEnvelopeLayout, MAX_WARNING_LENGTH } from '../../formats/envelope.ts';
import { isText } from '../schema/nodes.ts';
import type { SearchContext } from '../search/search-context.ts';
import { alignToCodePoint } from './quote.ts';
import { EXCERPT } from './weights.ts';

const SENTENCE_END_PATTERN = /(?<!\b(?:e\.g|i\.e|vs|etc))[.!?](?=\s)\s*|[。！？]\s*|\n\s*(?=[-*#>\d|])|\n\s*\n/g;
const LINE_END_PATTERN = /\n/g;
const MAX_LENGTH_BEFORE_HIT = 160;
const MAX_LENGTH_AFTER_HIT = 450;
const PREFIX_LENGTH = 70;
/** A field value up to this multiple of the target length keeps its prefix. */
const MAX_PREFIXED_LENGTH_FACTOR = 3;
const MIN_EXTENSION_LENGTH = 40;
const MAX_WORD_LENGTH = 60;
const MAX_HIT_COUNT = 300;

interface ScoredSentence extends Span {
  score: number;
}

/** Returns sorted ranges of the text of `node`, about `targetLength` characters in total. */
export function selectSnippet(context: SearchContext, node: number, targetLength: number, isLineBased = false): Span[] {
  const { document } = context.schema;
  const text = getNodeText(document, node);
  if (text.length <= targetLength * EXCERPT.lengthTolerance) return [{ start: 0, end: text.length }];
  const boundaryPattern = isLineBased ? LINE_END_PATTERN : SENTENCE_END_PATTERN;

  const ranges: Span[] = [];
  let remainingLength = targetLength;
  const addRange = ({ start, end }: Span): void => {
    ranges.push({ start, end });
    remainingLength -= end - start;
  };
  const sentences = rankSentences(context, node, text, boundaryPattern);
  for (const sentence of sentences) {
    const isRelevant = sentence.score >= EXCERPT.minSentenceScore * sentences[0]!.score;
    if (ranges.length === 0 || (isRelevant && sentence.end - sentence.start <= remainingLength)) addRange(sentence);
  }
  // The first words identify the topic of the passage.
  const isPrefixUseful = isText(document, node) || text.length < MAX_PREFIXED_LENGTH_FACTOR * targetLength;
  if (ranges.length === 0 || (isPrefixUseful && !ranges.some(({ start }) => start === 0)))
    addRange({ start: 0, end: findWordEnd(text, ranges.length > 0 ? PREFIX_LENGTH : targetLength) });
  for (const range of ranges) {
    while (
      remainingLength > MIN_EXTENSION_LENGTH &&
      range.end < text.length &&
      !ranges.some(({ start }) => start === range.end)
    ) {
      const { end } = findSentence(text, range.end, boundaryPattern);
      remainingLength -= end - range.end;
      range.end = end;
    }
  }
  const envelopeRanges = isText(document, node) ? [] : findEnvelopeRanges(text);
  return [...ranges, ...envelopeRanges].sort((a, b) => a.start - b.start);
}

/** Returns the warning and boundaries of a value that a server wrapped individually, which truncation must preserve. */
function findEnvelopeRanges(text: string): Span[] {
  const { data, opening } = findEnvelopeLayout(text) ?? {};
  if (!data || !opening) return [];
  return [
    { start: Math.min(opening.start, Math.max(0, data.start - MAX_WARNING_LENGTH)), end: data.start },
    { start: data.end, end: Math.min(text.length, data.end + MAX_WARNING_LENGTH) },
  ];
}

/** Returns the sentences that contain a hit, in descending order of the summed weights of their distinct terms. */
function rankSentences(
  { schema, ranking }: SearchContext,
  node: number,
  text: string,
  boundaryPattern: RegExp,
): ScoredSentence[] {
  const { hits } = ranking;
  const getTermWeight = (term: number): number => ranking.weightedIdf[term]!;
  const firstHit = findLowerBound(hits.node, node);
  const hitCount = findLowerBound(hits.node, node + 1) - firstHit;
  const allHits = Array.from({ length: hitCount }, (_, index) => firstHit + index).filter(
    (hit) => hits.length[hit]! > 0,
  );
  const topHits =
    allHits.length > MAX_HIT_COUNT
      ? sortByScore(allHits, (hit) => getTermWeight(hits.term[hit]!)).slice(0, MAX_HIT_COUNT)
      : allHits;

  const sentencesByStart = new Map<number, Span & { terms: Set<number> }>();
  let sentence: (Span & { terms: Set<number> }) | undefined;
  for (const hit of topHits.sort((a, b) => a - b)) {
    const offset = hits.start[hit]! - schema.document.textStart[node]!;
    if (!sentence || offset >= sentence.end) {
      const span = findSentence(text, offset, boundaryPattern);
      sentence = sentencesByStart.getOrInsertComputed(span.start, () => ({ ...span, terms: new Set() }));
    }
    sentence.terms.add(hits.term[hit]!);
  }
  const scoredSentences = Array.from(sentencesByStart.values(), ({ start, end, terms }) => ({
    start,
    end,
    score: terms.values().reduce((sum, term) => sum + getTermWeight(term), 0),
  }));
  return sortByScore(scoredSentences, ({ score }) => score);
}

function findSentence(text: string, offset: number, boundaryPattern: RegExp): Span {
  const windowStart = Math.max(0, offset - MAX_LENGTH_BEFORE_HIT);
  const windowEnd = offset + MAX_LENGTH_AFTER_HIT;
  let start = windowStart === 0 ? 0 : Math.min(offset, findWordEnd(text, windowStart));
  for (const match of text.slice(windowStart, windowEnd).matchAll(boundaryPattern)) {
    const end = windowStart + match.index + match[0].length;
    if (end > offset) return { start, end };
    start = end;
  }
  return { start, end: findWordEnd(text, windowEnd) };
}

/** Returns the offset after the next word separator, so that no word or number is split. */
function findWordEnd(text: string, offset: number): number {
  if (offset >= text.length) return text.length;
  const separatorIndex = text.slice(offset, offset + MAX_WORD_LENGTH).search(/[\s，。、]/);
  return separatorIndex >= 0 ? offset + separatorIndex + 1 : alignToCodePoint(text, offset);
}
