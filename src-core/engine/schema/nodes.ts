import { findLowerBound } from '../../common/sorting.ts';
import { isNull, Kind, type Document } from '../../formats/document.ts';

export const isContainer = (document: Document, node: number): boolean => document.kind[node]! <= Kind.Array;

export const isValue = (document: Document, node: number): boolean =>
  document.kind[node] === Kind.String || document.kind[node] === Kind.Literal;

/** True for the kinds that are quoted as lines, not as fields. */
export const isText = (document: Document, node: number): boolean => document.kind[node]! >= Kind.Section;

export const getTextLength = (document: Document, node: number): number =>
  Math.max(0, document.textStart[node + 1]! - document.textStart[node]! - 1);

export const CHARACTERS_PER_KEY = 8;

/** Estimates the number of characters needed to render `node` and its descendants. */
export function estimateRenderedLength(document: Document, node: number): number {
  const end = document.next[node]!;
  return document.textStart[end]! - document.textStart[node]! + CHARACTERS_PER_KEY * (end - node - 1);
}

/** True for `null`, an empty string, or an empty container. */
export function isEmpty(document: Document, node: number): boolean {
  if (document.next[node]! > node + 1) return false;
  return getTextLength(document, node) === 0 || isNull(document, node);
}

export const containsNode = (document: Document, ancestor: number, node: number): boolean =>
  node >= ancestor && node < document.next[ancestor]!;

/** `Int32Array.prototype.filter` is several times slower. */
export function filterNodes(nodes: Int32Array, predicate: (node: number) => boolean): number[] {
  const matches: number[] = [];
  for (let index = 0; index < nodes.length; index++) if (predicate(nodes[index]!)) matches.push(nodes[index]!);
  return matches;
}

/** Returns the ancestors from the parent upwards, excluding the root. */
export function getAncestors(document: Document, node: number): number[] {
  const ancestors: number[] = [];
  for (let ancestor = document.parent[node]!; ancestor > 0; ancestor = document.parent[ancestor]!)
    ancestors.push(ancestor);
  return ancestors;
}

/** Returns the node whose text contains `offset`, an offset into `document.text`. */
export const getNodeAtOffset = ({ textStart }: Document, offset: number): number =>
  findLowerBound(textStart, offset + 1) - 1;
