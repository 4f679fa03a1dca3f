import type { DocumentBuilder } from './builder.ts';
import { Kind } from './document.ts';
import type { Lines } from './lines.ts';

export const MAX_LENGTH = { [Kind.Passage]: 1000, [Kind.Entry]: 4000, [Kind.Block]: 6000 } as const;
export type VerbatimKind = keyof typeof MAX_LENGTH;

// Groups of separators at which a long text may be split, in order of preference.
const SENTENCE_SEPARATORS = ['. ', '.\n', '? ', '! ', '。', '？', '！'];
const FALLBACK_SEPARATORS = [['\n'], ['},', '; '], [' '], [',', '，', '>']];
const PROSE_SEPARATORS = [SENTENCE_SEPARATORS, ...FALLBACK_SEPARATORS];
const LINE_SEPARATORS = [['\n\n'], ...FALLBACK_SEPARATORS];

/** Returns the length of the chunk at `start`: up to the best separator, and never within a surrogate pair. */
function computeChunkLength(kind: VerbatimKind, text: string, start: number): number {
  const maxLength = MAX_LENGTH[kind];
  const secondHalf = text.slice(start + maxLength / 2, start + maxLength);
  for (const separators of kind === Kind.Passage ? PROSE_SEPARATORS : LINE_SEPARATORS) {
    const ends = separators.map((separator) =>
      secondHalf.includes(separator) ? secondHalf.lastIndexOf(separator) + separator.trimEnd().length : -1,
    );
    const end = Math.max(...ends);
    if (end >= 0) return maxLength / 2 + end;
  }
  return text.codePointAt(start + maxLength - 1)! > 0xffff ? maxLength - 1 : maxLength;
}

/** Adds a span of `text` as one node, or as several if it exceeds the maximum length of `kind`. */
export function addVerbatim(
  builder: DocumentBuilder,
  kind: VerbatimKind,
  text: string,
  start: number,
  end: number,
): void {
  while (end - start > MAX_LENGTH[kind]) {
    const chunkEnd = start + computeChunkLength(kind, text, start);
    builder.addSlice(kind, text, start, chunkEnd);
    start = text[chunkEnd] === ' ' ? chunkEnd + 1 : chunkEnd;
    while (start < end && text[start] === '\n') start++;
  }
  if (start < end) builder.addSlice(kind, text, start, end);
}

/** Adds the lines in [`first`, `stop`), without leading and trailing blank lines. */
export function addLines(
  builder: DocumentBuilder,
  kind: VerbatimKind,
  lines: Lines,
  first: number,
  stop: number,
): void {
  stop = lines.trimBlankLines(first, stop);
  if (first < stop)
    addVerbatim(builder, kind, lines.text, lines.getStart(lines.skipBlankLines(first)), lines.getEnd(stop - 1));
}

export function addEachLine(builder: DocumentBuilder, lines: Lines, first: number, stop: number): void {
  for (let line = first; line < stop; line++) addLines(builder, Kind.Passage, lines, line, line + 1);
}
