// Rewrites tables that are stored as arrays into lists of records, whichever format they were parsed from.
import { type Document, Kind, NO_KEY, ROOT } from '../document.ts';
import { detectCellList, detectCellMap } from './cell-objects.ts';
import { detectIndexedColumns, detectParallelArrays } from './parallel-arrays.ts';
import { applyRewrites, type LayoutDetector, type Rewrite } from './rewrite.ts';
import { detectPositionalRows, detectRowArrays } from './row-arrays.ts';
import { detectSample, detectSampleList } from './samples.ts';

/** The detectors for an Array, by the kind of its first item and in order of precedence. */
const SCALAR_ARRAY_DETECTORS = [detectSample, detectParallelArrays];
const DETECTORS_BY_ITEM_KIND: Partial<Record<number, LayoutDetector[]>> = {
  [Kind.Array]: [detectRowArrays, detectSampleList, detectPositionalRows],
  [Kind.Object]: [detectRowArrays, detectPositionalRows, detectCellList],
  [Kind.String]: SCALAR_ARRAY_DETECTORS,
  [Kind.Literal]: SCALAR_ARRAY_DETECTORS,
};
/** The detectors for an Object, by a key that it must have. */
const DETECTORS_BY_KEY: Record<string, LayoutDetector> = { A1: detectCellMap, 0: detectIndexedColumns };

/** After this many rejections under one key, its small arrays are not examined, which keeps ordinary JSON fast. */
const MAX_REJECTION_COUNT = 100;
const MAX_SKIPPED_SIZE = 64;

export const reshapeDocument = (document: Document): Document => applyRewrites(document, findRewrites(document));

function findRewrites(document: Document): Map<number, Rewrite> {
  const { kind, key, next, parent } = document;
  const rewrites = new Map<number, Rewrite>();
  const detectorsByKey = new Map<number, LayoutDetector>();
  const addRewrite = (node: number, detect: LayoutDetector, isKnownKey: boolean): boolean => {
    const rewrite = detect(document, node, isKnownKey);
    if (rewrite) rewrites.set(rewrite.node, rewrite);
    return rewrite !== undefined;
  };

  const findDetector = (node: number): LayoutDetector | undefined =>
    DETECTORS_BY_ITEM_KIND[kind[node + 1]!]?.find((detect) => addRewrite(node, detect, false));

  const rejectedArrays: number[] = [];
  const rejectionCounts = new Int32Array(document.keys.length + 1);
  for (let node = ROOT; (node = kind.indexOf(Kind.Array, node + 1)) >= 0;) {
    if (next[node] === node + 1) continue;
    const slot = key[node]! - NO_KEY;
    const isSkipped = rejectionCounts[slot]! >= MAX_REJECTION_COUNT && next[node]! - node < MAX_SKIPPED_SIZE;
    const detector = isSkipped ? undefined : findDetector(node);
    if (!detector) rejectionCounts[slot]!++;
    if (key[node] === NO_KEY) continue;
    if (detector) detectorsByKey.set(key[node]!, detector);
    else rejectedArrays.push(node);
  }
  for (const node of detectorsByKey.size > 0 ? rejectedArrays : []) {
    const detect = detectorsByKey.get(key[node]!);
    if (detect) addRewrite(node, detect, true);
  }

  for (const [name, detect] of Object.entries(DETECTORS_BY_KEY)) {
    const keyId = document.keys.indexOf(name);
    if (keyId < 0) continue;
    const objects = new Set<number>();
    for (let node = ROOT; (node = key.indexOf(keyId, node + 1)) >= 0;) objects.add(parent[node]!);
    for (const object of objects) if (kind[object] === Kind.Object) addRewrite(object, detect, false);
  }
  return rewrites;
}
