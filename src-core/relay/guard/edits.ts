// Recognises a search-and-replace edit that can only change text which the model was shown.
import type { Span } from '../../api/call.ts';
import { splitArgumentName } from '../../api/path-arguments.ts';
import { isJsonObject, type JsonObject } from '../../common/json.ts';
import { isContentArgument } from './write-effects.ts';

const OLD_TEXT_PATTERN = /^(?:old|search|find|original)(?: (?:text|string|str|content))?$/;
const NEW_TEXT_PATTERN = /^(?:new|replace|replacement|replace with)(?: (?:text|string|str|content))?$/;
/** A view shows the keys and punctuation of structured data in its own layout, outside the spans that it reports. */
const SYNTAX_PATTERN = /"[^"\n]*"\s*:|^\s*[\w.-]+:|[^\p{L}\p{N}]/gmu;
const MAX_EDIT_DEPTH = 3;

export interface Edit {
  oldText: string;
  newText: string;
}

export interface ShownOriginal {
  text: string;
  /** Sorted and disjoint. */
  shownSpans: Span[];
}

/** Returns undefined unless literal replacements are the only changes in `args`. */
export function parseEdits(args: JsonObject, depth = 0): Edit[] | undefined {
  if (depth > MAX_EDIT_DEPTH) return undefined;
  const edits: Edit[] = [];
  const directEdit: Partial<Edit> = {};
  for (const [name, value] of Object.entries(args)) {
    const words = splitArgumentName(name).join(' ');
    if (typeof value === 'string' && OLD_TEXT_PATTERN.test(words)) directEdit.oldText = value;
    else if (typeof value === 'string' && NEW_TEXT_PATTERN.test(words)) directEdit.newText = value;
    else if (typeof value === 'object' && value !== null) {
      for (const item of [value].flat()) {
        const nestedEdits = isJsonObject(item) ? parseEdits(item, depth + 1) : undefined;
        if (!nestedEdits) return undefined;
        edits.push(...nestedEdits);
      }
    } else if (value && (isContentArgument(name) || /regex/i.test(name) || value === 'regex')) return undefined;
  }
  const { oldText, newText } = directEdit;
  if (oldText && newText !== undefined) edits.push({ oldText, newText });
  else if (oldText !== undefined || newText !== undefined) return undefined;
  return edits.length > 0 ? edits : undefined;
}

/**
 * True when each edit's `oldText` occurs once in the originals and was shown, or occurs only in text that the model
 * wrote: `insertedTexts` or an earlier edit's `newText`. `originals` are reads of one document.
 */
export function areEditsWithinShownText(edits: Edit[], originals: ShownOriginal[], insertedTexts: string[]): boolean {
  const writtenTexts = [...insertedTexts];
  return edits.every(({ oldText, newText }) => {
    const occurrences = originals.map(({ text }) => findOccurrences(text, oldText));
    const isSafe = occurrences.every(({ length }) => length === 0)
      ? writtenTexts.some((text) => text.includes(oldText))
      : occurrences.every(({ length }) => length <= 1) &&
        occurrences.some(([span], index) => span && isSpanShown(span, originals[index]!));
    writtenTexts.push(newText);
    return isSafe;
  });
}

/** Returns at most two occurrences of each spelling: literal, with CRLF, and inside a JSON string. */
function findOccurrences(text: string, oldText: string): Span[] {
  const spellings = new Set([oldText, oldText.replaceAll(/\r?\n/g, '\r\n'), JSON.stringify(oldText).slice(1, -1)]);
  return [...spellings].flatMap((spelling) => {
    const first = text.indexOf(spelling);
    const starts = first < 0 ? [] : [first, text.indexOf(spelling, first + 1)];
    return starts.filter((start) => start >= 0).map((start) => ({ start, end: start + spelling.length }));
  });
}

function isSpanShown({ start, end }: Span, { text, shownSpans }: ShownOriginal): boolean {
  const overlapping = shownSpans.filter((span) => span.start < end && span.end > start);
  const gapStarts = [start, ...overlapping.map((span) => span.end)];
  const gaps = gapStarts.map((gapStart, index) => text.slice(gapStart, overlapping[index]?.start ?? end));
  return overlapping.length > 0 && gaps.every((gap) => gap.replaceAll(SYNTAX_PATTERN, '') === '');
}
