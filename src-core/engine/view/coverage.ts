// The line that reports, for each search term, how many of the records or passages with it a view shows.
import type { Span } from '../../api/call.ts';
import { findLowerBound, sortByScore } from '../../common/sorting.ts';
import { addNfdAlternatives, formatCount } from '../../common/text.ts';
import type { Document } from '../../formats/document.ts';
import { STRENGTH_SCALE } from '../search/hits.ts';
import { getInflectionPrefix } from '../search/scan.ts';
import type { SearchContext } from '../search/search-context.ts';
import { isExpansionTerm, type Term } from '../search/terms.ts';
import { EXPANSION_TERM_WEIGHT } from '../search/weights.ts';
import type { Fragment } from './fragments.ts';
import { truncateLine } from './quote.ts';

const MAX_QUESTION_TERM_COUNT = 5;
const MAX_TERM_COUNT = 10;
const MAX_TERM_LENGTH = 60;

/** Returns a function from the fragments of a view to its coverage line, which is empty when no term can be reported. */
export function createCoverageFormatter(context: SearchContext): (fragments: Fragment[]) => string {
  const { schema, question, ranking } = context;
  const unitCounts = countUnitsByTerm(context);
  const isCallerTerm = (term: Term): boolean => !isExpansionTerm(term) || question.writtenText.includes(term.text);
  const candidates = question.terms.filter(
    ({ kind, isSubword, weight }) => kind !== 'phrase' && !isSubword && weight >= EXPANSION_TERM_WEIGHT,
  );
  // A term that occurs in keys, or only in markup or longer words, has no meaningful count, and is not absent either.
  const absentTerms = findAbsentTerms(
    schema.document,
    candidates.filter((term) => ranking.weightedIdf[term.id] === 0 && isCallerTerm(term)),
  );
  const reportable = candidates.filter((term) => unitCounts[term.id]! > 0 || absentTerms.includes(term));
  const questionTerms = sortByScore(
    reportable.filter((term) => !isExpansionTerm(term)),
    ({ weight }) => weight,
  );
  const expansionTerms = sortByScore(reportable.filter(isExpansionTerm), ({ id }) => ranking.weightedIdf[id]!);
  const questionTermCount = Math.max(MAX_QUESTION_TERM_COUNT, MAX_TERM_COUNT - expansionTerms.length);
  const terms = [...questionTerms.slice(0, questionTermCount), ...expansionTerms]
    .slice(0, MAX_TERM_COUNT)
    .sort((a, b) => a.id - b.id);

  return (fragments) => {
    const shownUnitsByTerm = findShownUnits(context, fragments);
    const items = terms.map(({ id, text }) => {
      const count = `${shownUnitsByTerm.get(id)?.size ?? 0} of ${formatCount(unitCounts[id]!)} shown`;
      return `${truncateLine(text, MAX_TERM_LENGTH)} ${unitCounts[id] ? count : 'no match'}`;
    });
    return items.length > 0 ? `Coverage: ${items.join('; ')}` : '';
  };
}

/** True for a hit in a value that is a form of the term, not a longer word that starts with it. */
const isCountedHit = ({ ranking: { hits } }: SearchContext, hit: number): boolean =>
  hits.length[hit]! > 0 && hits.strength[hit] === STRENGTH_SCALE;

/** Returns 0 for a term that names a field. */
function countUnitsByTerm(context: SearchContext): Int32Array {
  const { hits, weightedIdf } = context.ranking;
  const counts = new Int32Array(weightedIdf.length);
  const keyCounts = new Int32Array(weightedIdf.length);
  const lastUnitByTerm = new Int32Array(weightedIdf.length).fill(-1);
  for (const hit of hits.byUnit.members) {
    const term = hits.term[hit]!;
    const unit = context.schema.units.unitByNode[hits.node[hit]!]!;
    if (hits.length[hit] === 0 && hits.strength[hit] === STRENGTH_SCALE) keyCounts[term]!++;
    if (lastUnitByTerm[term] === unit || !isCountedHit(context, hit)) continue;
    lastUnitByTerm[term] = unit;
    counts[term]!++;
  }
  return counts.map((count, term) => (keyCounts[term]! > count ? 0 : count));
}

/** A unit counts as shown for a term only when a quoted range contains one of the term's hits. */
function findShownUnits(context: SearchContext, fragments: Fragment[]): Map<number, Set<number>> {
  const { document, units } = context.schema;
  const { hits } = context.ranking;
  const unitsByTerm = new Map<number, Set<number>>();
  const quotedRanges = fragments.flatMap((fragment): [number, Span[]][] =>
    fragment.kind === 'row' ? [...fragment.rangesByNode] : [[fragment.node, fragment.ranges]],
  );
  for (const [node, ranges] of quotedRanges) {
    for (const { start, end } of ranges) {
      const offset = document.textStart[node]!;
      for (let hit = findLowerBound(hits.start, offset + start); hits.start[hit]! < offset + end; hit++) {
        if (isCountedHit(context, hit))
          unitsByTerm.getOrInsertComputed(hits.term[hit]!, () => new Set()).add(units.unitByNode[node]!);
      }
    }
  }
  return unitsByTerm;
}

function getFormPattern(term: Term): string {
  const root =
    term.kind === 'word' ? term.text.slice(0, getInflectionPrefix(term).replace(/(?<=..)[ey]$/, '').length) : term.text;
  const spellings = addNfdAlternatives(term.pattern ?? RegExp.escape(root));
  return `${/^\d/.test(root) ? '(?<!\\d)' : ''}(?:${spellings})${/\d$/.test(root) ? '(?!\\d)' : ''}`;
}

/** Also searches what ranking skips: markup, the keys of empty values, and substrings of longer words. */
function findAbsentTerms({ text, source }: Document, terms: Term[]): Term[] {
  let absentTerms = terms;
  // The source may escape any character but the ASCII letters and digits.
  for (const haystack of terms.every((term) => /^[a-z\d]+$/i.test(term.text)) ? [source.text] : [source.text, text]) {
    // One pass serves every term: each match removes its term from the pattern.
    for (let offset = 0; absentTerms.length > 0;) {
      const pattern = new RegExp(absentTerms.map((term) => `(${getFormPattern(term)})`).join('|'), 'gi');
      pattern.lastIndex = offset;
      const match = pattern.exec(haystack);
      if (!match) break;
      offset = match.index;
      absentTerms = absentTerms.filter((_, index) => match[index + 1] === undefined);
    }
  }
  return absentTerms;
}
