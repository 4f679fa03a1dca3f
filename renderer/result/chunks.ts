import type { Span } from '../../src-core/api/call.ts';
import type { OriginalSlice } from '../../src-core/api/engine-app-service.ts';

// An original is rendered in chunks that load as they scroll into view, so rendering cost is independent of its size.
const CHUNK_LENGTH = 6000;
const BOUNDARY_LOOKAHEAD = 600;

export const getChunkCount = (length: number): number => Math.max(1, Math.ceil(length / CHUNK_LENGTH));

/** Returns the index of the chunk that contains `offset`, or of the next one if `offset` is in a boundary's lookahead. */
export const getChunkIndex = (offset: number): number => Math.floor(offset / CHUNK_LENGTH);

export const getChunkWindow = (index: number): Span => ({
  start: index * CHUNK_LENGTH,
  end: (index + 1) * CHUNK_LENGTH + BOUNDARY_LOOKAHEAD,
});

/** Advances `offset` to the next line end, or else word end. Adjacent chunks compute the same boundary. */
function findChunkBoundary(window: OriginalSlice, offset: number): number {
  if (offset === 0 || offset >= window.length) return Math.min(offset, window.length);
  const lookahead = window.text.slice(offset - window.start, offset - window.start + BOUNDARY_LOOKAHEAD);
  const splitsSurrogatePair = /^[\udc00-\udfff]/.test(lookahead);
  return offset + (lookahead.indexOf('\n') + 1 || lookahead.search(/[ ,]/) + 1 || Number(splitsSurrogatePair));
}

export interface Segment {
  start: number;
  text: string;
  isKept: boolean;
}

/** `kept` must be sorted and disjoint. The segments of all chunks concatenate to the original. */
export function splitChunk(index: number, window: OriginalSlice, kept: Span[]): Segment[] {
  const end = findChunkBoundary(window, (index + 1) * CHUNK_LENGTH);
  const segments: Segment[] = [];
  let offset = findChunkBoundary(window, index * CHUNK_LENGTH);
  const appendSegment = (limit: number, isKept: boolean): void => {
    const segmentEnd = Math.min(limit, end);
    if (segmentEnd <= offset) return;
    segments.push({ start: offset, text: window.text.slice(offset - window.start, segmentEnd - window.start), isKept });
    offset = segmentEnd;
  };
  for (const span of kept) {
    appendSegment(span.start, false);
    appendSegment(span.end, true);
  }
  appendSegment(end, false);
  return segments;
}

/** Sorts `spans`, and merges those that overlap or are at most `maxGap` apart. */
export function mergeSpans(spans: Span[], maxGap: number): Span[] {
  const merged: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end + maxGap) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}
