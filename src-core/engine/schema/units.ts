// Splits a document into the units that are ranked: records, passages, log entries and page elements.
import { Kind, ROOT, type Document } from '../../formats/document.ts';
import { isContainer, isText, getTextLength, estimateRenderedLength } from './nodes.ts';
import type { Path, PathIndex } from './paths.ts';

export interface UnitIndex {
  /** Each unit's root node, in document order. */
  nodes: Int32Array;
  /** In characters. */
  lengths: Int32Array;
  /** The unit index of each node. The scalar fields of a split object form one unit. */
  unitByNode: Int32Array;
}

const MAX_SMALL_LENGTH = 1500;
/** The limit for an array that is a field, and for a record of a recursive list. */
const MAX_NESTED_LENGTH = 300;
const MIN_LONG_LIST_COUNT = 12;
const MAX_SHORT_LIST_ITEM_LENGTH = 6000;
const MAX_LONG_LIST_ITEM_LENGTH = 200_000;
/** An item this many times longer than its even share of the document is split. */
const MAX_LENGTH_SKEW = 10;

export function splitIntoUnits(document: Document, paths: PathIndex): UnitIndex {
  const { kind, next, parent, size } = document;
  // A document has at most one unit for each node, and the unused rest of these arrays takes no physical memory.
  const nodes = new Int32Array(size);
  const lengths = new Int32Array(size);
  const unitByNode = new Int32Array(size);
  const textContainers = findTextContainers(document);
  let unitCount = 0;
  for (let node = ROOT; node < size;) {
    const isLeaf = !isContainer(document, node);
    const path = paths.all[paths.idByNode[node]!]!;
    const isWhole = !isLeaf && node !== ROOT && !textContainers.has(node) && isSingleUnit(document, node, path);
    const isField = isLeaf && !isText(document, node) && !path.isItem && kind[parent[node]!] === Kind.Object;
    const unit = isField ? unitByNode[parent[node]!]! : unitCount++;
    if (!isField) nodes[unit] = node;
    lengths[unit]! += isWhole ? estimateRenderedLength(document, node) : getTextLength(document, node);
    const end = isWhole ? next[node]! : node + 1;
    fillRange(unitByNode, unit, node, end);
    node = end;
  }
  return { nodes: nodes.subarray(0, unitCount), lengths: lengths.subarray(0, unitCount), unitByNode };
}

/** For a short range, the call of `Int32Array.prototype.fill` costs more than this loop. */
function fillRange(array: Int32Array, value: number, start: number, end: number): void {
  for (let index = start; index < end; index++) array[index] = value;
}

function isSingleUnit(document: Document, container: number, path: Path): boolean {
  const totalLength = estimateRenderedLength(document, ROOT);
  const length = estimateRenderedLength(document, container);
  if (length > totalLength / 2) return false;
  if (!path.isItem) return length <= (document.kind[container] === Kind.Array ? MAX_NESTED_LENGTH : MAX_SMALL_LENGTH);
  const isLongList = path.nodes.length >= MIN_LONG_LIST_COUNT;
  // An item that accounts for much of its list's length, such as a region among regions, is itself a list.
  const isOutlier = length > 2 * MAX_SMALL_LENGTH && length > (MAX_LENGTH_SKEW * totalLength) / path.nodes.length;
  if (isLongList && isOutlier) return false;
  if (path.isRecursive) return length <= MAX_NESTED_LENGTH;
  if (!isLongList) return length <= MAX_SHORT_LIST_ITEM_LENGTH;
  return length <= Math.min(MAX_LONG_LIST_ITEM_LENGTH, Math.max(totalLength / 4, MAX_SMALL_LENGTH));
}

/** Returns the containers that have an embedded text document among their descendants. */
function findTextContainers({ kind, parent }: Document): Set<number> {
  const containers = new Set<number>();
  for (let node = kind.indexOf(Kind.Section); node !== -1; node = kind.indexOf(Kind.Section, node + 1)) {
    for (
      let ancestor = parent[node]!;
      ancestor > ROOT && kind[ancestor]! <= Kind.Array && !containers.has(ancestor);
      ancestor = parent[ancestor]!
    ) {
      containers.add(ancestor);
    }
  }
  return containers;
}
