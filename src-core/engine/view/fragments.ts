// The units that a view consists of: rows of structured data and excerpts of text.
import type { Span } from '../../api/call.ts';
import type { Path } from '../schema/paths.ts';

/** A subset of the values of one record or object. */
export interface Row {
  kind: 'row';
  node: number;
  /** The fields that every row of this list displays, in order. */
  columns: Path[];
  /** The nodes to display, each with the selected ranges of its text. */
  rangesByNode: Map<number, Span[]>;
  /** True for sorted output, which keeps its insertion order and precedes the other fragments. */
  isOrdered?: boolean;
}

/** Ranges of a passage, block, log entry or page element. */
export interface Excerpt {
  kind: 'excerpt';
  node: number;
  ranges: Span[];
  /** Generated text for the location line above the excerpt. */
  annotation?: string;
  isOrdered?: boolean;
}

export type Fragment = Row | Excerpt;

/** Returns the `isOrdered` fragments in insertion order, then the others in document order. */
export function sortFragments<Item extends Fragment>(fragments: Item[]): Item[] {
  const unordered = fragments.filter(({ isOrdered }) => !isOrdered).sort((a, b) => a.node - b.node);
  return [...fragments.filter(({ isOrdered }) => isOrdered), ...unordered];
}

export const sumSpanLengths = (spans: Span[]): number => spans.reduce((sum, { start, end }) => sum + end - start, 0);

/** Returns the union of two fragments of one node, or `existing` itself when it already contains `added`. */
export function mergeFragments(existing: Fragment, added: Fragment): Fragment {
  if (existing.kind === 'excerpt' && added.kind === 'excerpt') {
    const annotation = existing.annotation ?? added.annotation;
    if (isSuperset(existing.ranges, added.ranges) && annotation === existing.annotation) return existing;
    return { ...existing, ranges: mergeSpans([...existing.ranges, ...added.ranges]), annotation };
  }
  if (existing.kind !== 'row' || added.kind !== 'row') return existing;
  if (added.rangesByNode.entries().every(([node, ranges]) => isSuperset(existing.rangesByNode.get(node), ranges)))
    return existing;
  const rangesByNode = new Map(existing.rangesByNode);
  for (const [node, ranges] of added.rangesByNode)
    rangesByNode.set(node, mergeSpans([...(rangesByNode.get(node) ?? []), ...ranges]));
  return { ...existing, rangesByNode };
}

const isSuperset = (outerSpans: Span[] | undefined, innerSpans: Span[]): boolean =>
  outerSpans !== undefined &&
  innerSpans.every((inner) => outerSpans.some(({ start, end }) => start <= inner.start && end >= inner.end));

function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}
