// Ranks the units of a document with BM25, where hits in nearby units add to the term frequency.
import { Kind } from '../../formats/document.ts';
import {
  getMeanUnitLength,
  getNodePath,
  isLinkValue,
  isRecordList,
  type DocumentSchema,
} from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { getTemplateId } from '../schema/log-templates.ts';
import { findHits, STRENGTH_SCALE, type Hits } from './hits.ts';
import { createScanner } from './scan.ts';
import type { ParsedIntent } from './intent.ts';
import type { Term } from './terms.ts';
import { BM25, LINK_HIT_STRENGTH, MIN_ADDITIVE_STRENGTH, MIN_SPECIFIC_IDF, WINDOW } from './weights.ts';

export interface Match {
  unit: number;
  node: number;
  score: number;
  /** Each term's contribution to `score`, by term id. */
  termScores: Float32Array;
  /** The embedding model's contribution to `score`. */
  semanticScore?: number;
  /** The nodes of later log entries that have the same template and match the same terms. */
  duplicateEntries: number[];
}

export interface Ranking {
  hits: Hits;
  /** Each term's weight times its IDF, by term id; 0 for a term without hits. */
  weightedIdf: Float32Array;
  /** Each unit's BM25 score, without neighbor credit. */
  scores: Float32Array;
  /** The best matches of each need, by descending score. */
  matches: Match[];
}

const MAX_MATCH_COUNT = 240;
/** Keeps the matches of a frequent term from displacing those of every other term. */
const MAX_MATCHES_PER_TERM_SET = 80;
/** Common terms that occur together in fewer units are specific as a set. */
const MIN_COMMON_UNIT_COUNT = 13;
/** These bound the cost of a window. */
const MAX_NEIGHBOR_HIT_COUNT = 48;
const MAX_WINDOW_RADIUS = 20;

export function rankUnits(schema: DocumentSchema, { terms, needs }: ParsedIntent): Ranking {
  const { document, units } = schema;
  const hits = findHits(schema, terms, createScanner(terms));
  const weightedIdf = computeWeightedIdf(hits, terms, units.nodes.length);
  const scoreUnit = createScorer(schema, hits, weightedIdf);

  const scores = new Float32Array(units.nodes.length);
  const scratchScores = new Float32Array(terms.length);
  const rootGroup = createTermSetGroup([]);
  const groups: TermSetGroup[] = [];
  const duplicatesByUnit = new Map<number, number[]>();
  for (let unit = 0; unit < scores.length; unit++) {
    if (hits.byUnit.starts[unit] === hits.byUnit.starts[unit + 1]) continue;
    const node = units.nodes[unit]!;
    scores[unit] = scoreUnit(unit, scratchScores, false);
    const group = getTermSetGroup(rootGroup, scratchScores);
    if (group.units.length === 0) groups.push(group);
    const isEntry = document.kind[node] === Kind.Entry;
    const firstUnit = isEntry ? group.firstUnitByTemplate.getOrInsert(getTemplateId(schema, node), unit) : unit;
    if (firstUnit === unit) group.units.push(unit);
    else duplicatesByUnit.getOrInsertComputed(firstUnit, () => []).push(node);
  }

  // A passage or message with only common terms, such as its speaker's name, gets no credit for its neighbors. It would
  // otherwise displace the context of a real match.
  const specificTerms = terms.filter(({ id, weight }) => weightedIdf[id]! >= MIN_SPECIFIC_IDF * weight);
  const candidates: number[] = [];
  const commonUnits = new Set<number>();
  for (const group of groups) {
    const isCommon =
      specificTerms.length > 0 &&
      group.units.length >= MIN_COMMON_UNIT_COUNT &&
      !specificTerms.some(({ id }) => group.termIds.includes(id));
    for (const unit of selectTopUnits(group.units, MAX_MATCHES_PER_TERM_SET, (each) => scores[each]!)) {
      candidates.push(unit);
      if (isCommon && document.kind[units.nodes[unit]!] !== Kind.Entry) commonUnits.add(unit);
    }
  }
  const topUnits = new Set(
    needs.flatMap((need) =>
      selectTopUnits(candidates, Math.ceil(MAX_MATCH_COUNT / needs.length), (unit) => {
        if (needs.length === 1) return scores[unit]!;
        scoreUnit(unit, scratchScores, false);
        return sumTermScores(scratchScores, need);
      }),
    ),
  );
  // Subarrays of one buffer are much cheaper than many small typed arrays.
  const buffer = new Float32Array(topUnits.size * terms.length);
  const matches = Array.from(topUnits, (unit, index): Match => {
    const termScores = buffer.subarray(index * terms.length, (index + 1) * terms.length);
    const score = scoreUnit(unit, termScores, !commonUnits.has(unit));
    return { unit, node: units.nodes[unit]!, score, termScores, duplicateEntries: duplicatesByUnit.get(unit) ?? [] };
  });
  return { hits, weightedIdf, scores, matches: matches.sort((a, b) => b.score - a.score || a.unit - b.unit) };
}

/** The units that match the same terms. Of log entries, it has one for each template. */
interface TermSetGroup {
  termIds: number[];
  units: number[];
  firstUnitByTemplate: Map<number, number>;
  /** The groups with one additional term, by its id. They form a trie, so that finding a group allocates nothing. */
  children: (TermSetGroup | undefined)[];
}

const createTermSetGroup = (termIds: number[]): TermSetGroup => ({
  termIds,
  units: [],
  firstUnitByTemplate: new Map(),
  children: [],
});

/** Returns the group of the terms with a positive score. */
function getTermSetGroup(rootGroup: TermSetGroup, termScores: Float32Array): TermSetGroup {
  let group = rootGroup;
  for (let term = 0; term < termScores.length; term++)
    if (termScores[term]! > 0) group = group.children[term] ??= createTermSetGroup([...group.termIds, term]);
  return group;
}

const sumTermScores = (termScores: Float32Array, termIds: number[]): number =>
  termIds.reduce((sum, id) => sum + termScores[id]!, 0);

/** Returns the `count` best units. Finding the threshold in a typed array is much faster than sorting all of them. */
function selectTopUnits(units: number[], count: number, getScore: (unit: number) => number): number[] {
  if (units.length <= count) return units;
  const scores = new Float32Array(units.map(getScore));
  const minScore = scores.toSorted().at(-count)!;
  const better = units.filter((_, index) => scores[index]! > minScore);
  return [...better, ...units.filter((_, index) => scores[index] === minScore).slice(0, count - better.length)];
}

/** A unit adds the strength of its first hit of a term to that term's document frequency. */
function computeWeightedIdf({ term, strength, byUnit }: Hits, terms: Term[], unitCount: number): Float32Array {
  const documentFrequencies = new Float32Array(terms.length);
  const lastUnitByTerm = new Int32Array(terms.length).fill(-1);
  for (let unit = 0; unit < unitCount; unit++) {
    for (let index = byUnit.starts[unit]!; index < byUnit.starts[unit + 1]!; index++) {
      const hit = byUnit.members[index]!;
      if (lastUnitByTerm[term[hit]!] !== unit) documentFrequencies[term[hit]!]! += strength[hit]! / STRENGTH_SCALE;
      lastUnitByTerm[term[hit]!] = unit;
    }
  }
  return documentFrequencies.map((documentFrequency, id) => {
    const idf = Math.log(1 + (unitCount - documentFrequency + 0.5) / (documentFrequency + 0.5));
    return documentFrequency > 0 ? terms[id]!.weight * idf : 0;
  });
}

/** Fills `termScores` for `unit` and returns their sum. With `hasWindow`, hits around the unit count too. */
type Scorer = (unit: number, termScores: Float32Array, hasWindow: boolean) => number;

function createScorer(schema: DocumentSchema, hits: Hits, weightedIdf: Float32Array): Scorer {
  const { units } = schema;
  const { starts, members } = hits.byUnit;
  const meanLength = getMeanUnitLength(schema);
  const frequencies = new Float32Array(weightedIdf.length);

  const addNeighborHits = (unit: number, weight: number): void => {
    const end = Math.min(starts[unit + 1]!, starts[unit]! + MAX_NEIGHBOR_HIT_COUNT);
    for (let index = starts[unit]!; index < end; index++) {
      const hit = members[index]!;
      frequencies[hits.term[hit]!]! += (weight * hits.strength[hit]!) / STRENGTH_SCALE;
    }
  };
  const addWindowHits = (unit: number): void => {
    for (const direction of [-1, 1] as const) {
      visitNeighbors(schema, unit, direction, WINDOW.maxDistance, (neighbor, distance) => {
        const centerDistance = distance + units.lengths[neighbor]! / 2;
        addNeighborHits(neighbor, WINDOW.neighborWeight * Math.exp(-centerDistance / WINDOW.decayLength));
      });
    }
  };

  return (unit, termScores, hasWindow) => {
    const length = Math.max(units.lengths[unit]!, meanLength / BM25.minLengthDivisor);
    const lengthNorm = 1 - BM25.b + (BM25.b * length) / meanLength;
    for (let index = starts[unit]!, end = starts[unit + 1]!; index < end; index++) {
      const hit = members[index]!;
      const isInLink = hits.length[hit]! > 0 && isLinkValue(schema, hits.node[hit]!);
      const strength = (hits.strength[hit]! / STRENGTH_SCALE) * (isInLink ? LINK_HIT_STRENGTH : 1);
      const term = hits.term[hit]!;
      const added = strength / lengthNorm;
      frequencies[term] =
        strength < MIN_ADDITIVE_STRENGTH ? Math.max(frequencies[term]!, added) : frequencies[term]! + added;
    }
    if (hasWindow) addWindowHits(unit);
    let score = 0;
    for (let term = 0; term < frequencies.length; term++) {
      const frequency = frequencies[term]!;
      termScores[term] = frequency && (weightedIdf[term]! * frequency * (BM25.k1 + 1)) / (frequency + BM25.k1);
      score += termScores[term]!;
      frequencies[term] = 0;
    }
    return score;
  };
}

/** Visits the siblings on one side of a sequential `unit`, with the number of characters between it and each. */
export function visitNeighbors(
  schema: DocumentSchema,
  unit: number,
  direction: -1 | 1,
  maxDistance: number,
  visit: (neighbor: number, distance: number) => void,
): void {
  const { document, units } = schema;
  if (!isSequential(schema, units.nodes[unit]!)) return;
  const parent = document.parent[units.nodes[unit]!];
  for (let step = 1, distance = 0; step <= MAX_WINDOW_RADIUS && distance < maxDistance; step++) {
    const neighbor = unit + direction * step;
    const node = units.nodes[neighbor];
    if (node === undefined || document.parent[node] !== parent || document.kind[node] === Kind.Section) return;
    visit(neighbor, distance);
    distance += units.lengths[neighbor]!;
  }
}

/** True for messages, passages and log entries, whose neighbors tend to share their topic. */
export function isSequential(schema: DocumentSchema, node: number): boolean {
  const kind = schema.document.kind[node];
  if (kind === Kind.Passage || kind === Kind.Entry) return true;
  const path = getNodePath(schema, node);
  return isRecordList(path) && getKeyFields(path).isStream;
}

/** Returns the nodes of `unit` with hits in their text, each scored by the weighted IDF of its distinct terms. */
export function computeNodeScores({ hits, weightedIdf }: Ranking, unit: number): { node: number; score: number }[] {
  const totals: { node: number; score: number; terms: number[] }[] = [];
  const { starts, members } = hits.byUnit;
  for (let index = starts[unit]!; index < starts[unit + 1]!; index++) {
    const hit = members[index]!;
    if (hits.length[hit] === 0) continue;
    const node = hits.node[hit]!;
    const term = hits.term[hit]!;
    if (totals.at(-1)?.node !== node) totals.push({ node, score: 0, terms: [] });
    const total = totals.at(-1)!;
    if (total.terms.includes(term)) continue;
    total.terms.push(term);
    total.score += (weightedIdf[term]! * hits.strength[hit]!) / STRENGTH_SCALE;
  }
  return totals;
}
