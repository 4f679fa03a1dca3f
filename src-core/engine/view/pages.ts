// The original in exact slices, each within the client's result limit.
import type { Span } from '../../api/call.ts';
import type { ClientProfile } from '../../api/client-profiles.ts';
import { formatNoticeTag } from '../../api/markers.ts';
import { WinnowError } from '../../common/errors.ts';
import { once } from '../../common/memoize.ts';
import { computeLimitRatio, RETRY_MARGIN } from '../values/result-size.ts';
import { alignToCodePoint } from './quote.ts';

const MAX_PAGE_LENGTH = 60_000;
/** The part of the client's limit that is left for the notice block. */
const NOTICE_RESERVE = 800;
/** A page ends with a line if one ends after this share of its length. */
const MIN_PAGE_FILL = 0.9;

export interface RenderedSlice {
  /** A notice, then an exact slice of the original. */
  blocks: string[];
  kept: Span[];
}

/** The pages of one original for one client. */
export class Pagination {
  readonly #text: string;
  readonly #client: ClientProfile;
  /** Returns the suffix of a slice's notice: the server's warning about untrusted data, or an empty string. */
  readonly getWarning: () => string;
  #spans: Span[] | undefined;

  constructor(text: string, client: ClientProfile, describeWarning: () => string) {
    this.#text = text;
    this.#client = client;
    this.getWarning = once(describeWarning);
  }

  get spans(): Span[] {
    if (this.#spans) return this.#spans;
    const spans = [{ start: 0, end: this.#findPageEnd(0) }];
    for (let start = spans[0]!.end; start < this.#text.length; start = spans.at(-1)!.end) {
      spans.push({ start, end: this.#findPageEnd(start) });
    }
    return (this.#spans = spans);
  }

  /** Returns the end of the longest slice from `start` that fits in one reply. */
  findSliceEnd(start: number): number {
    const text = this.#text;
    const noticeSize = NOTICE_RESERVE + Buffer.byteLength(this.getWarning());
    const maxResultSize = Math.min(MAX_PAGE_LENGTH, this.#client.maxResultSize - noticeSize);
    const sliceLimit = { ...this.#client, maxResultSize };
    for (let length = maxResultSize; ;) {
      const end = start + length >= text.length ? text.length : alignToCodePoint(text, start + length);
      const limitRatio = computeLimitRatio(text.slice(start, end), sliceLimit);
      if (limitRatio <= 1) return end;
      length = Math.floor((RETRY_MARGIN * (end - start)) / limitRatio);
    }
  }

  /** Returns the number, from 1, of the page that contains `offset`. */
  findPageNumber(offset: number): number {
    return Math.max(1, this.spans.findLastIndex(({ start }) => start <= offset) + 1);
  }

  renderPage(handle: string, pageNumber: number): RenderedSlice {
    const pageCount = this.spans.length;
    const span = this.spans[pageNumber - 1];
    if (!span) {
      throw new WinnowError('no-such-page', `There is no page ${pageNumber}. This result has pages 1 to ${pageCount}.`);
    }
    const continuation =
      pageNumber < pageCount
        ? `For the next, call winnow_query with this handle and page ${pageNumber + 1}.`
        : 'This is the last.';
    const notice = `${formatNoticeTag(handle)} Page ${pageNumber} of ${pageCount}, exactly as the server sent it, is in the next block. ${continuation}${this.getWarning()}`;
    return { blocks: [notice, this.#text.slice(span.start, span.end)], kept: [span] };
  }

  #findPageEnd(start: number): number {
    const maxEnd = this.findSliceEnd(start);
    if (maxEnd === this.#text.length) return maxEnd;
    const minEnd = start + Math.floor(MIN_PAGE_FILL * (maxEnd - start));
    const lineFeedIndex = this.#text.slice(minEnd, maxEnd).lastIndexOf('\n');
    return lineFeedIndex >= 0 ? minEnd + lineFeedIndex + 1 : maxEnd;
  }
}
