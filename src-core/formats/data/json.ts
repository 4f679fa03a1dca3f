import { Kind } from '../document.ts';
import { findLineEnd } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { parseProse } from '../prose/prose.ts';
import { JsonScanner } from './json-scanner.ts';
import { PythonScanner } from './python-scanner.ts';
import { addTruncatedValue, isTruncationError, TRUNCATION_NOTE } from './truncated-json.ts';

/** Above this fraction of prose, the text is prose that merely contains JSON. */
export const MAX_PROSE_RATIO = 0.4;
export const MAX_PREAMBLE_LENGTH = 4000;
/** A tuple, a call that prints an object or a mapping, or a record in angle brackets. */
const PYTHON_START = String.raw`\((?:['"]|-?\d[\d.]{0,30},|(?:UUID|Decimal|datetime\.\w+)\()|(?:[A-Z][\w.]{0,80}|namespace|defaultdict)\((?:\w{1,100}=|[[({<])|<[A-Z]\w{0,80} \w{1,100}=[^"]`;
const LINE_VALUE = new RegExp(String.raw`^[ \t]{0,200}(?=[{[]|${PYTHON_START})`, 'gm');
/** A list or an object within a line of prose or a tag. */
const INLINE_VALUE = /\[\s*(?:\{\s*["']|[[(]["'\d]|[A-Z][\w.]{0,80}\(\w{1,100}=)|\{\s*["']/;
/** The limit for the prose before and for the prose after a value that shares its line with it. */
const MAX_INLINE_PROSE_LENGTH = 500;
const MIN_INLINE_VALUE_LENGTH = 1000;
const LABELLED_VALUE = /^[^\n{["]{1,200}[:=.] ?(?=\{\s*["']|\[\s*[{["'])/m;
const AFTER_VALUE = /[ \t]*(?:$|(?=[{[]))/my;
const NON_WHITESPACE = /\S/;

type Span = [start: number, end: number];

/** Parses one JSON value or a sequence of them, with any surrounding prose. */
export function parseJson(context: ParserContext): string | undefined {
  const { builder } = context;
  return builder.tryParse(() => parseLineValues(context)) ?? parseInlineValue(context);
}

/** Parses a value that is nearly all of the text, wherever in a line it starts and ends. */
function parseInlineValue(context: ParserContext): string | undefined {
  const { builder, text } = context;
  const head = text.slice(0, MAX_INLINE_PROSE_LENGTH);
  const start = head.search(INLINE_VALUE);
  // An earlier bracket may enclose this value, and a fence belongs to Markdown.
  if (start < 0 || /^\s*[{["]|```/.test(head.slice(0, start))) return undefined;
  addProse(context, [0, start]);
  const scanner = new PythonScanner(context);
  if (builder.tryParse(() => scanner.scan(start) || undefined)) {
    const end = scanner.offset;
    if (end - start < MIN_INLINE_VALUE_LENGTH || text.length - end > MAX_INLINE_PROSE_LENGTH) return undefined;
    addProse(context, [end, text.length]);
    return 'JSON';
  }
  const isTruncated = isTruncationError(text, start, scanner.offset);
  return isTruncated && addTruncatedValue(context, start, scanner.offset) ? 'JSON' : undefined;
}

function parseLineValues(context: ParserContext): string | undefined {
  const { builder, text } = context;
  const head = text.slice(0, MAX_PREAMBLE_LENGTH);
  const label = LABELLED_VALUE.exec(head);
  const firstLineValue = findNextLineValue(head, 0);
  const first = label && label.index < firstLineValue ? label.index + label[0].length : firstLineValue;
  if (first === head.length) return /^\s*"/.test(head) ? parseTopLevelString(context) : undefined;

  let isSequence = false;
  const format = builder.tryParse(() => {
    const outcome = scanValues(context, first, undefined);
    isSequence = outcome === 'sequence';
    return outcome === 'accepted' ? 'JSON' : undefined;
  });
  if (!isSequence) return format;

  const proseSpans: Span[] = [];
  if (scanValues(context, first, proseSpans) !== 'accepted') return undefined;
  for (const gap of proseSpans) addProse(context, gap);
  return 'JSON Lines';
}

function parseTopLevelString(context: ParserContext): string | undefined {
  const scanner = new JsonScanner(context);
  return scanner.scan(0) && !NON_WHITESPACE.test(context.text.slice(scanner.offset)) ? 'JSON' : undefined;
}

function findNextLineValue(text: string, offset: number): number {
  LINE_VALUE.lastIndex = offset;
  return LINE_VALUE.test(text) ? LINE_VALUE.lastIndex : text.length;
}

export function addProse(context: ParserContext, [start, end]: Span): void {
  const text = context.text.slice(start, end);
  if (!NON_WHITESPACE.test(text)) return;
  context.builder.withOffsetMapping(
    (offset) => start + offset,
    () => parseProse({ ...context, text, canEmbed: false }),
  );
}

/**
 * Without `gaps`, adds values and prose in source order, and returns `sequence` at two consecutive values. With
 * `gaps`, adds all values to one Array and collects the prose spans, which the caller adds after the Array.
 */
function scanValues(
  context: ParserContext,
  first: number,
  proseSpans: Span[] | undefined,
): 'accepted' | 'sequence' | 'rejected' {
  const { builder, text } = context;
  const scanner = new PythonScanner(context);
  const maxProseLength = text.length * MAX_PROSE_RATIO;
  let proseLength = 0;
  let valueCount = 0;
  let parsedEnd = 0;
  let lastCandidateStart = 0;
  for (let start = first; start < text.length;) {
    const gap = text.slice(parsedEnd, start);
    if (proseLength + gap.length > maxProseLength || text.slice(lastCandidateStart, start).includes('```'))
      return 'rejected';
    lastCandidateStart = start;
    // Prose is added before its value, so a dry run avoids parsing it again for each invalid candidate.
    const hasProse = NON_WHITESPACE.test(gap);
    const scanWhole = (): true | undefined => {
      if (!scanner.scan(start)) return undefined;
      AFTER_VALUE.lastIndex = scanner.offset;
      return AFTER_VALUE.test(text) || undefined;
    };
    const scanWithProse = (): true | undefined => {
      if (hasProse && (!proseSpans || valueCount === 0)) addProse(context, [parsedEnd, start]);
      if (proseSpans && valueCount === 0) builder.open(Kind.Array, '', start);
      return scanWhole();
    };
    let isValue = start === first || !hasProse || (proseSpans !== undefined && valueCount > 0);
    if (!isValue) builder.tryParse(() => void (isValue = scanWhole() ?? false));
    if (isValue && builder.tryParse(scanWithProse)) {
      if (!proseSpans && valueCount > 0 && !hasProse) return 'sequence';
      if (hasProse && valueCount > 0) proseSpans?.push([parsedEnd, start]);
      if (hasProse) proseLength += gap.length;
      valueCount++;
      parsedEnd = scanner.offset;
      const after = AFTER_VALUE.lastIndex;
      start = text[after] === '\n' ? findNextLineValue(text, after) : after;
    } else {
      const errorOffset = scanner.offset;
      if (!proseSpans && isTruncationError(text, start, errorOffset)) {
        const addTruncated = (): true | undefined => {
          addProse(context, [parsedEnd, start]);
          return addTruncatedValue(context, start, errorOffset);
        };
        if (builder.tryParse(addTruncated)) return 'accepted';
      }
      if (valueCount > 0 && text[start] === '{' && errorOffset === text.length) builder.addNote(TRUNCATION_NOTE);
      // The syntax error of a truncated line is at the start of the next line, which may be valid.
      const errorLineStart = text.lastIndexOf('\n', errorOffset - 1) + 1;
      start = findNextLineValue(text, Math.max(errorLineStart, findLineEnd(text, start)));
    }
  }
  if (valueCount === 0 || proseLength + text.slice(parsedEnd).trim().length > maxProseLength) return 'rejected';
  if (proseSpans) builder.close(parsedEnd);
  if (proseSpans) proseSpans.push([parsedEnd, text.length]);
  else addProse(context, [parsedEnd, text.length]);
  return 'accepted';
}
