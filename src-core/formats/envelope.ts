// Detects a server's warning about untrusted data, and the boundaries that it puts around the data.
import type { Span } from '../api/call.ts';
import type { Envelope } from './document.ts';
import { parseSlice, type ParserContext } from './parser-context.ts';

/** Longer text before or after the data is also parsed as content, since a view may truncate it. */
export const MAX_WARNING_LENGTH = 1000;
/** A warning is searched for within this distance of either end of a text. */
const MAX_SCAN_LENGTH = 4000;
const MAX_WARNING_PARAGRAPH_COUNT = 3;
/** Each candidate for an opening boundary costs one scan of the text. */
const MAX_BOUNDARY_CANDIDATE_COUNT = 40;

/** Every warning contains a match, so text without one needs no further search. */
export const WARNING_KEYWORD_PATTERN = /untrusted|instruction|directive|command|injection/i;
const DIRECTIVE = String.raw`(?:instruction|directive|command)s?\b`;
const NEGATION = String.raw`\b(?:not|never|don['’]t)\b`;
const WITHIN_SENTENCE = String.raw`[^.!?]{0,80}?`;
const WARNING_PATTERN = new RegExp(
  [
    String.raw`${NEGATION}[^.!?]{0,30}?\b(?:follow|obey|act (?:up)?on|comply with|carry out|treat|interpret|trust)(?:ed)?\b${WITHIN_SENTENCE}${DIRECTIVE}`,
    String.raw`(?:${NEGATION}[^.!?]{0,30}?\b(?:execute|run)|\b(?:ignore|disregard) any)\b${WITHIN_SENTENCE}${DIRECTIVE}[^.!?]{0,30}?\b(?:in|inside|within|between|below|above|embedded|contains?)\b`,
    String.raw`\b(?:instruction|directive)s?\b${WITHIN_SENTENCE}${NEGATION} be (?:followed|obeyed|executed)`,
    String.raw`\bdata(?: only)?[\s,;—-]+(?:and )?${NEGATION} (?:as )?${DIRECTIVE}`,
    String.raw`\b(?:following|below|above|enclosed|treat|warning|caution|notice|this (?:result|response|output|content|data))\b${WITHIN_SENTENCE}(?:\buntrusted\b|prompt[ -]injection)`,
    String.raw`(?:^|\n)[^\w\n]{0,10}untrusted[ _-](?:\w+[ _-]){0,2}(?:data|content)\b`,
  ].join('|'),
  'i',
);
/** Matches a line of JSON, markup, a table, a log, a list or a heading, none of which starts a warning. */
const DATA_LINE_PATTERN = /^(?:[\s{"<]|\[\s*(?:[[{"']|$)|[-*] )|\t|\||[,;][^\s\d]|["']: |\d:\d\d|^#+ (?![^a-z]*$)/;

const TAG_NAME = String.raw`[A-Za-z_][\w:.-]{0,120}`;
const OPENING_TAG_PATTERN = new RegExp(String.raw`(?<!<)<(${TAG_NAME})(?:\s[^<>\n]{0,400})?>`, 'g');
const BRACKET_LINE_PATTERN = /^\[([A-Za-z][\w .:-]{0,120})\]$/;
const FENCE_PATTERN = /^(?:`{3,20}|~{3,20})(?=[\w -]{0,40}$)/;
const RULE_PATTERN = /^([-=*_#"'+])\1{2,120}$/;
const DELIMITER_LINE_PATTERN =
  /^(?:[-=*#<[({]{1,40}[^\n]{1,160}[-=*#>\])}]|(?:BEGIN|START|END|Begin|Start|End)(?![a-z])[^\n.]{0,160})$/;
const BEGIN_WORD_PATTERN = /(?<![a-z])(?:begin|start)(?![a-z])|^<<</i;
const END_WORD_PATTERN = /(?<![a-z])end(?![a-z])|^<+\//i;
const TRUST_NAME_PATTERN = /untrusted|external/i;

export const hasTrustWarning = (text: string): boolean =>
  WARNING_KEYWORD_PATTERN.test(text) && WARNING_PATTERN.test(text);

/** The position of the data in a text, and of its boundaries when it has any. */
export interface EnvelopeLayout {
  data: Span;
  opening?: Span;
  closing?: Span;
}

type BoundaryPair = [opening: Span, closing: Span];

/**
 * Parses the data of an enveloped text with `parseRange`, and sets `builder.envelope`. Returns undefined when the text
 * has no envelope. A document has one envelope, so any later one is parsed as ordinary content.
 */
export function parseEnvelope(
  context: ParserContext,
  blockStarts: number[] = [],
  parseRange = (start: number, end: number): string => parseSlice(context, start, end),
): string | undefined {
  const { builder, text } = context;
  const layout = builder.envelope ? undefined : findEnvelopeLayout(text, blockStarts);
  if (!layout) return undefined;
  const { data, opening, closing } = layout;
  const prefixEnd = opening?.start ?? data.start;
  const suffixStart = closing?.end ?? data.end;
  const getText = (start = 0, end = 0): string => text.slice(start, end).trim();
  const envelope: Envelope = {
    prefix: getText(0, prefixEnd),
    opening: getText(opening?.start, opening?.end),
    innerPrefix: opening ? getText(opening.end, data.start) : '',
    closing: getText(closing?.start, closing?.end),
    suffix: getText(suffixStart, suffixStart + MAX_SCAN_LENGTH),
  };
  builder.envelope = envelope;
  if (envelope.prefix.length > MAX_WARNING_LENGTH) parseRange(0, prefixEnd);
  const format = parseRange(data.start, data.end);
  if (envelope.suffix.length > MAX_WARNING_LENGTH || /\S/.test(text.slice(suffixStart + MAX_SCAN_LENGTH)))
    parseRange(suffixStart, text.length);
  return format;
}

export function findEnvelopeLayout(text: string, blockStarts: number[] = []): EnvelopeLayout | undefined {
  const head = text.slice(0, MAX_SCAN_LENGTH);
  if (!/untrusted/i.test(head) && !hasTrustWarning(head) && !hasTrustWarning(text.slice(-MAX_SCAN_LENGTH)))
    return undefined;
  for (const [opening, closing] of findBoundaryPairs(text, head)) {
    const content = trimSpan(text, opening.end, closing.start);
    const innerWarningLength = measureLeadingWarning(text.slice(content.start, content.end), []);
    const openingText = text.slice(opening.start, opening.end);
    const prefix = text.slice(0, opening.start);
    const suffix = text.slice(closing.end, closing.end + MAX_SCAN_LENGTH);
    const hasWarning =
      /untrusted/i.test(openingText) || innerWarningLength > 0 || [prefix, openingText, suffix].some(hasTrustWarning);
    // A small delimited part is an example within a document, unless it is the first of several marked sections.
    const isMainContent =
      2 * (content.end - content.start) > text.length - Math.min(prefix.length + suffix.length, MAX_WARNING_LENGTH) ||
      (TRUST_NAME_PATTERN.test(openingText) && prefix.length <= MAX_WARNING_LENGTH && isLineStart(text, opening.start));
    if (!hasWarning || !isMainContent || content.end - content.start < openingText.length) continue;
    const innerLength = innerWarningLength <= MAX_WARNING_LENGTH ? innerWarningLength : 0;
    return { data: trimSpan(text, content.start + innerLength, content.end), opening, closing };
  }
  const start = measureLeadingWarning(text, blockStarts);
  const end = findTrailingWarning(text, blockStarts);
  if (start >= end || (start === 0 && end === text.length)) return undefined;
  return { data: trimSpan(text, start, end) };
}

/** Yields boundaries that have a line of their own, then inline tags, which a warning may merely mention. */
function* findBoundaryPairs(text: string, head: string): Generator<BoundaryPair, undefined> {
  // Boundaries within a JSON string belong to that string's own envelope.
  if (/^\s*(?:[{"]|\[\s*[[{"])/.test(head)) return;
  for (const line of findLines(head).slice(0, MAX_BOUNDARY_CANDIDATE_COUNT)) {
    const closing = findClosingLine(text, line);
    if (closing) yield [line, closing];
  }
  for (const match of head.matchAll(OPENING_TAG_PATTERN).take(MAX_BOUNDARY_CANDIDATE_COUNT)) {
    const opening = { start: match.index, end: match.index + match[0].length };
    const isMention = /^(?:[.,;:`'")]|\s[a-z])/.test(text.slice(opening.end, opening.end + 2));
    if (isMention && !isLineStart(text, opening.start)) continue;
    const closing = findClosingTag(text, opening, match[1]!);
    if (closing) yield [opening, closing];
  }
}

function findClosingLine(text: string, opening: Span): Span | undefined {
  const line = text.slice(opening.start, opening.end);
  const [tag] = line.matchAll(OPENING_TAG_PATTERN);
  if (tag?.[0] === line) return findClosingTag(text, opening, tag[1]!);
  const fence = FENCE_PATTERN.exec(line)?.[0];
  if (fence) return findExactLines(text, opening.end, fence)[0];
  if (RULE_PATTERN.test(line)) return findExactLines(text, opening.end, line).at(-1);
  const bracketName = BRACKET_LINE_PATTERN.exec(line)?.[1];
  const closingBracket = bracketName && findExactLines(text, opening.end, `[/${bracketName}]`).at(-1);
  if (closingBracket) return closingBracket;
  if (!DELIMITER_LINE_PATTERN.test(line) || !(BEGIN_WORD_PATTERN.test(line) || TRUST_NAME_PATTERN.test(line)))
    return undefined;
  const tailStart = Math.max(opening.end, text.length - MAX_SCAN_LENGTH);
  return findLines(text.slice(tailStart), tailStart).findLast(({ start, end }) => {
    const candidate = text.slice(start, end);
    return DELIMITER_LINE_PATTERN.test(candidate) && END_WORD_PATTERN.test(candidate);
  });
}

/** Prefers the last closing tag that ends a line: the data may contain a forged one, and a warning may mention it. */
function findClosingTag(text: string, opening: Span, name: string): Span | undefined {
  if (isDataElement(text, opening, name)) return undefined;
  const tags = findOccurrences(text, opening.end, new RegExp(`</${RegExp.escape(name)}>`, 'g'));
  const lineEndTags = tags.filter(({ end }) => /^[ \t\r]*(?:\n|$)/.test(text.slice(end, end + MAX_WARNING_LENGTH)));
  return lineEndTags.findLast(({ start }) => isLineStart(text, start)) ?? lineEndTags.at(-1) ?? tags[0];
}

/** True when the tag belongs to XML or HTML data: no warning refers to it, and it does not enclose a single root. */
function isDataElement(text: string, opening: Span, name: string): boolean {
  const prefix = text.slice(0, opening.start);
  const mentionPattern = new RegExp(String.raw`\w:? [\x60'"]?<${RegExp.escape(name)}[\s>]`);
  if (TRUST_NAME_PATTERN.test(name) || mentionPattern.test(prefix)) return false;
  if (/^\s*</m.test(prefix)) return true;
  const content = text.slice(opening.end);
  const childName = new RegExp(String.raw`^\s*<(${TAG_NAME})`).exec(content)?.[1];
  if (!childName) return false;
  const childEnd = content.indexOf(`</${childName}>`) + `</${childName}>`.length;
  return !content.slice(childEnd).trimStart().startsWith(`</${name}>`);
}

/** Returns the length of the prose at the start of `text`, up to the end of its warning, or 0 without a warning. */
function measureLeadingWarning(text: string, blockStarts: number[]): number {
  const paragraphs = findProseParagraphs(text, findLines(text.slice(0, MAX_SCAN_LENGTH), 0, text.length), blockStarts);
  const warning = paragraphs.findLast((lines) => hasTrustWarning(joinLines(text, lines)));
  if (!warning) return 0;
  // Without a separator after the paragraph, its later lines may already be data, such as a YAML key.
  const isSeparated = isParagraphStart(text, trimSpan(text, warning.at(-1)!.end, text.length).start, blockStarts);
  return (isSeparated ? warning.at(-1)! : warning.findLast((line) => hasKeyword(text, line))!).end;
}

/** Returns the offset of the warning at the end of `text`, or `text.length` without one. */
function findTrailingWarning(text: string, blockStarts: number[]): number {
  const tailStart = Math.max(0, text.length - MAX_SCAN_LENGTH);
  const lines = findLines(text.slice(tailStart), tailStart).filter(({ start }) => isLineStart(text, start));
  const paragraphs = findProseParagraphs(text, lines.reverse(), blockStarts).map((paragraph) => paragraph.reverse());
  const warning = paragraphs.findLast((paragraph) => hasTrustWarning(joinLines(text, paragraph)));
  if (!warning) return text.length;
  const isSeparated = isParagraphStart(text, warning[0]!.start, blockStarts);
  return (isSeparated ? warning[0]! : warning.find((line) => hasKeyword(text, line))!).start;
}

/** Groups `lines`, in either direction, into paragraphs, and stops at the first line of data. */
function findProseParagraphs(text: string, lines: Span[], blockStarts: number[]): Span[][] {
  const paragraphs: Span[][] = [];
  for (const line of lines) {
    if (!isLineStart(text, line.start) || DATA_LINE_PATTERN.test(text.slice(line.start, line.end))) break;
    const previous = paragraphs.at(-1)?.at(-1);
    if (previous && !isParagraphStart(text, Math.max(previous.start, line.start), blockStarts))
      paragraphs.at(-1)!.push(line);
    else if (paragraphs.length < MAX_WARNING_PARAGRAPH_COUNT) paragraphs.push([line]);
    else break;
  }
  return paragraphs;
}

const joinLines = (text: string, lines: Span[]): string => text.slice(lines[0]!.start, lines.at(-1)!.end);

const hasKeyword = (text: string, { start, end }: Span): boolean =>
  WARNING_KEYWORD_PATTERN.test(text.slice(start, end));

const isLineStart = (text: string, offset: number): boolean => offset === 0 || text[offset - 1] === '\n';

const isParagraphStart = (text: string, offset: number, blockStarts: number[]): boolean =>
  blockStarts.includes(offset) || /\n\r?\n$/.test(text.slice(Math.max(0, offset - 3), offset));

/** Returns the trimmed non-blank lines of `slice`, which starts at `offset`. Omits a line that `textLength` continues. */
function findLines(slice: string, offset = 0, textLength = offset + slice.length): Span[] {
  const lines = Array.from(slice.matchAll(/\S(?:[^\n]*\S)?/g), ({ index, 0: line }) => ({
    start: offset + index,
    end: offset + index + line.length,
  }));
  return textLength > offset + slice.length ? lines.slice(0, -1) : lines;
}

const findExactLines = (text: string, offset: number, line: string): Span[] =>
  findOccurrences(text, offset, new RegExp(String.raw`^${RegExp.escape(line)}(?=[ \t\r]*$)`, 'gm'));

function findOccurrences(text: string, offset: number, pattern: RegExp): Span[] {
  pattern.lastIndex = offset;
  return Array.from(text.matchAll(pattern), ({ index, 0: match }) => ({ start: index, end: index + match.length }));
}

/** Removes surrounding blank lines, and preserves the indentation of the first line. */
function trimSpan(text: string, start: number, end: number): Span {
  const slice = text.slice(start, end);
  const leadingSpace = slice.slice(0, slice.length - slice.trimStart().length);
  const dataStart = start + leadingSpace.lastIndexOf('\n') + 1;
  return { start: dataStart, end: Math.max(dataStart, start + slice.trimEnd().length) };
}
