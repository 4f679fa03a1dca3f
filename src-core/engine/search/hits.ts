// Finds every occurrence of the terms in a document, in values and in keys.
import { groupIndices, findLowerBound } from '../../common/sorting.ts';
import { getJoinedKeys } from '../schema/key-names.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { isEmpty } from '../schema/nodes.ts';
import type { TermMatch, Scanner } from './scan.ts';
import type { Term } from './terms.ts';

/** Parallel columns with one entry per hit, in document order. */
export interface Hits {
  node: Int32Array;
  term: Int32Array;
  /** An offset into `document.text`. A hit in a key has length 0. */
  start: Int32Array;
  length: Int32Array;
  /** The match strength, from 0 to 1, multiplied by `STRENGTH_SCALE`. */
  strength: Int32Array;
  /** The hits of unit `u` are `members[starts[u]]` up to `starts[u + 1]`. */
  byUnit: { starts: Int32Array; members: Int32Array };
}

export const STRENGTH_SCALE = 100;
const INITIAL_CAPACITY = 1024;

type HitColumns = Omit<Hits, 'byUnit'>;

function createColumns(createColumn: (name: keyof HitColumns) => Int32Array): HitColumns {
  return {
    node: createColumn('node'),
    term: createColumn('term'),
    start: createColumn('start'),
    length: createColumn('length'),
    strength: createColumn('strength'),
  };
}

/** `createColumn` returns each column, with the hits in document order. */
export function createHits({ units }: DocumentSchema, createColumn: (name: keyof HitColumns) => Int32Array): Hits {
  const columns = createColumns(createColumn);
  const unitByHit = new Int32Array(columns.node.length);
  for (let hit = 0; hit < unitByHit.length; hit++) unitByHit[hit] = units.unitByNode[columns.node[hit]!]!;
  return { ...columns, byUnit: groupIndices(unitByHit, units.nodes.length) };
}

export function findHits(schema: DocumentSchema, terms: Term[], scan: Scanner): Hits {
  const { document } = schema;
  const { textStart, key } = document;
  let columns = createColumns(() => new Int32Array(INITIAL_CAPACITY));
  let count = 0;
  const addHit = (node: number, term: number, start: number, length: number, strength: number): void => {
    if (count === columns.node.length) {
      columns = createColumns((name) => {
        const resized = new Int32Array(count * 2);
        resized.set(columns[name]);
        return resized;
      });
    }
    columns.node[count] = node;
    columns.term[count] = term;
    columns.start[count] = start;
    columns.length[count] = length;
    columns.strength[count++] = strength * STRENGTH_SCALE;
  };

  const matchesByKey = findTermsInKeys(schema, terms, scan);
  let node = -1;
  const advanceToOffset = (offset: number): void => {
    while (node + 1 < document.size && textStart[node + 1]! <= offset) {
      const keyMatches = key[++node]! >= 0 ? matchesByKey[key[node]!] : undefined;
      if (!keyMatches || isEmpty(document, node)) continue;
      for (const { term, strength } of keyMatches) addHit(node, term, textStart[node]!, 0, strength);
    }
  };
  scan(document.text, (start, end, term, strength) => {
    advanceToOffset(start);
    addHit(node, term, start, end - start, strength);
  });
  advanceToOffset(document.text.length);
  return createHits(schema, (name) => columns[name].subarray(0, count));
}

function findTermsInKeys(schema: DocumentSchema, terms: Term[], scan: Scanner): (TermMatch[] | undefined)[] {
  const { text, ends } = getJoinedKeys(schema);
  const keyMatches = ends.map((): TermMatch[] | undefined => undefined);
  scan(text, (start, _end, term, strength) => {
    // Subwords are skipped: half the keys of a result may contain "id" or "at".
    if (!terms[term]!.isSubword) (keyMatches[findLowerBound(ends, start + 1)] ??= []).push({ term, strength });
  });
  return keyMatches;
}

export function getUnitHits({ byUnit }: Hits, unit: number): Int32Array {
  return byUnit.members.subarray(byUnit.starts[unit], byUnit.starts[unit + 1]);
}
