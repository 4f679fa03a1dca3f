import { formatNoticeTag } from '../../api/markers.ts';
import { WinnowError } from '../../common/errors.ts';
import type { Source } from '../../formats/document.ts';
import { getLineNumber, getLineStarts } from '../schema/lines.ts';
import type { Pagination, RenderedSlice } from '../view/pages.ts';

/** Two blocks, as for a page: a notice, then the lines exactly. */
export function renderLineRange(source: Source, pagination: Pagination, handle: string, range: string): RenderedSlice {
  const starts = getLineStarts(source);
  const [, from, dash, to] = /^\s*(\d+)\s*(?:([-–:,]|\.\.)\s*(\d*))?\s*$/.exec(range) ?? [];
  const first = Number(from);
  const requestedLast = Math.min(starts.length, to ? Number(to) : dash ? Infinity : first);
  if (!(first >= 1 && requestedLast >= first)) {
    throw new WinnowError(
      'bad-lines',
      `lines must be a range such as 10-80. This result has lines 1 to ${starts.length}.`,
    );
  }
  const start = starts[first - 1]!;
  const getLineEnd = (line: number): number => starts[line] ?? source.text.length;
  const maxEnd = pagination.findSliceEnd(start);
  const last = getLineEnd(requestedLast) <= maxEnd ? requestedLast : getLineNumber(source, maxEnd) - 1;
  if (last < first) {
    throw new WinnowError(
      'bad-lines',
      `Line ${first} is too long for one reply. It starts on page ${pagination.findPageNumber(start)}; or use match or intent.`,
    );
  }
  const continuation = last < requestedLast ? ` No more fit: ask again from line ${last + 1}.` : '';
  const notice = `${formatNoticeTag(handle)} Lines ${first}-${last} of ${starts.length} are in the next block, exactly.${continuation}${pagination.getWarning()}`;
  return { blocks: [notice, source.text.slice(start, getLineEnd(last))], kept: [{ start, end: getLineEnd(last) }] };
}
