import { COLLECTION_STYLE, EVENT_ID, type Event, parseEvents, SCALAR_STYLE, YAMLException } from 'js-yaml';
import { FormatMismatchError, MAX_DEPTH } from '../builder.ts';
import { findLineEnd } from '../lines.ts';

const CHUNK_LENGTH = 30_000;
const INDENT = / */y;

/** An open collection. */
interface Frame {
  parent: Frame | undefined;
  isMapping: boolean;
  /** The column of its keys or dashes, or -1 for flow style. */
  column: number;
  childCount: number;
}

/** A line that starts a key or an item, where parsing can resume. */
interface ResumePoint {
  frame: Frame;
  eventIndex: number;
  offset: number;
}

/**
 * Yields the parser events of `text` in chunks, because the full event list takes twenty times its size. Each chunk is
 * parsed after a synthetic prefix that reopens the collections that were open at the end of the previous chunk.
 */
export function* streamYamlEvents(text: string, chunkLength: number = CHUNK_LENGTH): Generator<Event[], void> {
  let prefix = { text: '', eventCount: 0 };
  for (let start = 0, length = chunkLength; start < text.length;) {
    const end = findLineEnd(text, start + length) + 1;
    const isLast = end >= text.length;
    const chunk = prefix.text + text.slice(start, end);
    const events = tryParseEvents(chunk);
    if (!events && isLast) throw new FormatMismatchError(`YAML has a syntax error after offset ${start}`);
    // An earlier chunk may end inside quotes or brackets, in which case it is retried at twice the length.
    const resumePoint = events && !isLast ? findLastResumePoint(chunk, events) : undefined;
    if (!events || (!isLast && (!resumePoint || resumePoint.offset <= prefix.text.length))) {
      length *= 2;
      continue;
    }
    const shift = start - prefix.text.length;
    yield events.slice(prefix.eventCount, resumePoint?.eventIndex).map((event) => shiftEvent(event, shift));
    if (!resumePoint) return;
    start = resumePoint.offset + shift;
    length = chunkLength;
    prefix = createChunkPrefix(resumePoint.frame);
  }
}

/** Returns undefined on a syntax error, which includes exceeding `MAX_DEPTH`. */
function tryParseEvents(chunk: string): Event[] | undefined {
  try {
    return parseEvents(chunk, { maxDepth: MAX_DEPTH });
  } catch (error) {
    if (error instanceof YAMLException) return undefined;
    throw error;
  }
}

function findLastResumePoint(chunk: string, events: Event[]): ResumePoint | undefined {
  let resumePoint: ResumePoint | undefined;
  let frame: Frame | undefined;
  for (const [index, event] of events.entries()) {
    if (event.type === EVENT_ID.POP) frame = frame?.parent;
    if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) continue;
    const isCollection = event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE;
    const start = isCollection ? event.start : getInlineScalarStart(event);
    const isEntry = frame !== undefined && (frame.childCount++ % 2 === 0 || !frame.isMapping);
    if (frame && isEntry && frame.column >= 0 && start >= 0) {
      const offset = (INDENT.lastIndex = chunk.lastIndexOf('\n', start) + 1);
      INDENT.test(chunk);
      if (INDENT.lastIndex - offset === frame.column) resumePoint = { frame, eventIndex: index, offset };
    }
    if (isCollection) {
      const column = event.style === COLLECTION_STYLE.BLOCK ? start - chunk.lastIndexOf('\n', start) - 1 : -1;
      frame = { parent: frame, isMapping: event.type === EVENT_ID.MAPPING, column, childCount: 0 };
    }
  }
  return resumePoint;
}

/** A block scalar's value starts on the line after its dash, which may be the next item's. */
function getInlineScalarStart(event: Event): number {
  if (event.type !== EVENT_ID.SCALAR) return -1;
  return event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK
    ? -1
    : event.valueStart;
}

function createChunkPrefix(innermost: Frame): { text: string; eventCount: number } {
  // The document and the innermost collection emit their opening events without a prefix.
  const prefix = { text: '', eventCount: 2 };
  for (let frame = innermost.parent; frame; frame = frame.parent) {
    prefix.text = `${' '.repeat(frame.column)}${frame.isMapping ? 'k:' : '-'}\n${prefix.text}`;
    prefix.eventCount += frame.isMapping ? 2 : 1;
  }
  return prefix;
}

/** Adds `shift` to the offsets of `event`, except those that are -1 (absent). */
function shiftEvent(event: Event, shift: number): Event {
  if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return event;
  if (event.anchorStart >= 0) {
    event.anchorStart += shift;
    event.anchorEnd += shift;
  }
  if (event.type === EVENT_ID.ALIAS) return event;
  if (event.tagStart >= 0) {
    event.tagStart += shift;
    event.tagEnd += shift;
  }
  if (event.type !== EVENT_ID.SCALAR) event.start += shift;
  else if (event.valueStart >= 0) {
    event.valueStart += shift;
    event.valueEnd += shift;
  }
  return event;
}
