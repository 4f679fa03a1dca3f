// Recovers the complete records of a JSON or Python value that the server truncated.
import { findStringEnd } from '../../common/json.ts';
import { Kind } from '../document.ts';
import type { ParserContext } from '../parser-context.ts';
import { addVerbatim } from '../verbatim.ts';
import { PythonScanner } from './python-scanner.ts';

export const TRUNCATION_NOTE =
  'The result is cut off before its end. Only its complete records are counted, so figures may be below the true totals.';

/** The longest text after a syntax error that is taken for a notice of truncation. */
const MAX_NOTICE_LENGTH = 600;
/** A server that drops the middle of a value inserts a truncation marker there. */
const TRUNCATION_MARKER = /truncat|omitted|elided|\bsnip|\d (?:more|characters|chars|bytes|tokens)\b/i;
const MARKER_DISTANCE = 150;
/** The fraction of the text that must precede the syntax error. */
const MIN_SCANNED_RATIO = 0.25;
/** An incomplete item above this fraction of the value is not a record but contains the records. */
const MAX_ITEM_RATIO = 0.75;
/** The same limit for an incomplete object in an object, which may be a map's entry. */
const MAX_ENTRY_RATIO = 0.1;
const STRUCTURE = /["'{}[\](),]/g;
const CLOSERS: Record<string, string> = { '{': '}', '[': ']', '(': ')' };

interface OpenContainer {
  start: number;
  /** The end of its last complete member, or of its opening bracket. */
  memberEnd: number;
}

interface Cut {
  offset: number;
  /** The characters that complete the text before `offset`. */
  closers: string;
}

/** True when the syntax error at `errorOffset`, in the value at `start`, looks like truncation. Takes constant time. */
export function isTruncationError(text: string, start: number, errorOffset: number): boolean {
  if (errorOffset - start < MIN_SCANNED_RATIO * text.length) return false;
  return (
    text.length - errorOffset <= MAX_NOTICE_LENGTH ||
    TRUNCATION_MARKER.test(text.slice(Math.max(start, errorOffset - MARKER_DISTANCE), errorOffset + MARKER_DISTANCE))
  );
}

/** Adds the complete part of the value at `start`, then the rest of the text as passages. */
export function addTruncatedValue(context: ParserContext, start: number, errorOffset: number): true | undefined {
  const { builder, text } = context;
  const cut = findCut(text, start, errorOffset);
  if (!cut || cut.offset - start < MIN_SCANNED_RATIO * text.length) return undefined;
  const scanner = new PythonScanner({ ...context, text: text.slice(0, cut.offset) + cut.closers });
  const clampOffset = (offset: number): number => Math.min(offset, cut.offset);
  if (!builder.withOffsetMapping(clampOffset, () => scanner.scan(start))) return undefined;
  const restIndex = text.slice(cut.offset).search(/[^\s,]/);
  if (restIndex >= 0) addVerbatim(builder, Kind.Passage, text, cut.offset + restIndex, text.length);
  builder.addNote(TRUNCATION_NOTE);
  return true;
}

function findCut(text: string, start: number, errorOffset: number): Cut | undefined {
  const containers: OpenContainer[] = [];
  const length = errorOffset - start;
  const formatClosers = (): string =>
    containers
      .map((each) => CLOSERS[text[each.start]!])
      .reverse()
      .join('');
  STRUCTURE.lastIndex = start;
  while (STRUCTURE.test(text) && STRUCTURE.lastIndex <= errorOffset) {
    const offset = STRUCTURE.lastIndex - 1;
    const character = text[offset]!;
    if (character === '"' || character === "'") {
      const end = (STRUCTURE.lastIndex = findStringEnd(text, offset));
      if (end <= text.length) continue;
      if (text.length - offset <= MAX_ITEM_RATIO * length) break;
      // The unterminated string is most of the value. It may end within an escape.
      return {
        offset: text.length - (/\\{1,20}$/.exec(text.slice(-20))?.[0].length ?? 0),
        closers: character + formatClosers(),
      };
    }
    if (character in CLOSERS) containers.push({ start: offset, memberEnd: offset + 1 });
    else {
      if (character !== ',') containers.pop();
      const parent = containers.at(-1);
      if (!parent) return undefined;
      parent.memberEnd = character === ',' ? offset : offset + 1;
    }
  }
  const incompleteRecordIndex = containers.findIndex((container, index) => {
    const parent = containers[index - 1];
    if (!parent) return false;
    const ratio = (errorOffset - container.start) / length;
    if (text[parent.start] === '[') return ratio < MAX_ITEM_RATIO;
    return text[container.start] !== '[' && ratio < MAX_ENTRY_RATIO;
  });
  if (incompleteRecordIndex > 0) containers.length = incompleteRecordIndex;
  const innermost = containers.at(-1);
  return innermost && { offset: innermost.memberEnd, closers: formatClosers() };
}
