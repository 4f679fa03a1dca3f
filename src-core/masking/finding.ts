import type { Span } from '../api/call.ts';
import { DOUBLE_QUOTES } from './escapes.ts';

/** A secret in the bytes that `decodeEscapes` returns. It never contains an unescaped quote. */
export interface Finding extends Span {
  /** The name that Activity shows, such as `GitHub token`. */
  kind: string;
  /** Only the surrounding text identifies the secret, so the same value can have another `kind` elsewhere. */
  isContextual?: true;
}

export interface Detector {
  /** Every match of the detector's pattern starts with one of these, in any case. */
  keywords: string[];
  /** `offsets` includes the start of each keyword in `text`. */
  findSecrets: (text: string, offsets: number[]) => Iterable<Finding>;
}

const MAX_NAME_LENGTH = 48;
const CURSOR_NAME_PATTERN = new RegExp(
  String.raw`(?:cursor|requestState|(?:page|paging|pagination|next|continuation|sync|delta|skip|progress|resume)[_-]?token)[${DOUBLE_QUOTES}']? ?[:=] ?[${DOUBLE_QUOTES}']?$`,
  'i',
);

/** True when the value at `start` is named as a cursor, which the caller must be able to send back. */
export const isCursorValue = (text: string, start: number): boolean =>
  CURSOR_NAME_PATTERN.test(text.slice(Math.max(0, start - MAX_NAME_LENGTH), start));

/**
 * Returns a function that finds the first match of the global, one-character `terminator` at or after an offset, or
 * the end of `text`. Offsets must not decrease; each character is then read once.
 */
export function createEndFinder(text: string, terminator: RegExp): (start: number) => number {
  let end = -1;
  return (start) => {
    if (start <= end) return end;
    terminator.lastIndex = start;
    return (end = terminator.test(text) ? terminator.lastIndex - 1 : text.length);
  };
}
