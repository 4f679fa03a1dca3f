import { findLowerBound } from '../../common/sorting.ts';
import type { Source } from '../../formats/document.ts';

/** Returns the offset of each line in `source.text`. */
export const getLineStarts = (source: Source): number[] => (source.lineStarts ??= computeLineStarts(source.text));

function computeLineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf('\n'); end !== -1 && end + 1 < text.length; end = text.indexOf('\n', end + 1)) {
    starts.push(end + 1);
  }
  return starts;
}

/** Returns the 1-based number of the line that contains `offset`. */
export const getLineNumber = (source: Source, offset: number): number =>
  findLowerBound(getLineStarts(source), offset + 1);
