// Restores a server's warning about untrusted data around every reply that quotes the data.
import type { Span } from '../../api/call.ts';
import { sortByScore } from '../../common/sorting.ts';
import { splitWords } from '../../common/words.ts';
import { getNodeText, Kind, type Envelope } from '../../formats/document.ts';
import { hasTrustWarning, MAX_WARNING_LENGTH } from '../../formats/envelope.ts';
import { getNodePath, type DocumentSchema } from '../schema/document-schema.ts';
import { getFieldName, type Path } from '../schema/paths.ts';
import { countTokens } from '../values/tokens.ts';
import { alignToCodePoint, escapeMarkers, joinRanges, quoteJsonString, truncateLine } from './quote.ts';

const WARNING_KEY_PATTERN = /\b(?:warnings?|notices?|notes?|caution|disclaimer|security|safety|instructions?|trust)\b/;
const SENTENCE_PATTERN = /\S[^]*?(?:[.!?](?=\s)|(?=\n\s*\n)|$)/g;
const MAX_ENVELOPE_TOKENS = 600;
const MIN_WARNING_LENGTH = 60;
const MAX_KEY_LENGTH = 60;
const MAX_SUMMARY_LENGTH = 300;

/**
 * Returns `body` between the warning and the boundaries of the original, or unchanged when the original has none.
 * The warning is truncated so that the added text has about `maxTokens` at most. Boundaries are never truncated.
 */
export function wrapInEnvelope(schema: DocumentSchema, body: string, maxTokens = MAX_ENVELOPE_TOKENS): string {
  const envelope = findEnvelope(schema);
  if (!envelope) return body;
  const { prefix, opening, innerPrefix, closing, suffix } = envelope;
  for (let maxLength = MAX_WARNING_LENGTH; ; maxLength = Math.floor(maxLength / 2)) {
    const before = [
      truncateWarning(prefix, maxLength),
      escapeMarkers(opening),
      truncateWarning(innerPrefix, maxLength),
    ];
    const after = [escapeMarkers(closing), truncateWarning(suffix, maxLength)];
    const isWithinLimit = countTokens([...before, ...after].join('\n')) <= Math.min(maxTokens, MAX_ENVELOPE_TOKENS);
    if (isWithinLimit || maxLength / 2 < MIN_WARNING_LENGTH)
      return [...before, escapeBoundary(body, closing), ...after].filter(Boolean).join('\n');
  }
}

/** Returns a sentence for the notice of an exact slice, which cannot be wrapped, or an empty string. */
export function describeServerWarning(schema: DocumentSchema): string {
  const envelope = findEnvelope(schema);
  if (!envelope) return '';
  const { prefix, opening, innerPrefix, closing, suffix } = envelope;
  const quoteText = (text: string): string => quoteJsonString(truncateLine(text, 2 * MAX_SUMMARY_LENGTH));
  const warning = [prefix, innerPrefix, suffix].find(hasTrustWarning);
  const scope = opening && ` (the data between ${quoteText(opening)} and ${quoteText(closing)})`;
  const quotation = warning ? `: ${quoteText(truncateWarning(warning, MAX_SUMMARY_LENGTH))}` : '.';
  return ` The server marks this result as untrusted${scope}${quotation}`;
}

/** Returns the value of a member such as `warning` or `_meta.notice` that warns about untrusted data. */
function findWarningMember({ document, paths, cache }: DocumentSchema): number | undefined {
  const isWarning = (path: Path): boolean => {
    const node = path.nodes[0];
    if (node === undefined || document.kind[node] !== Kind.String) return false;
    return (
      hasTrustWarning(getNodeText(document, node)) && WARNING_KEY_PATTERN.test(splitWords(getFieldName(path)).join(' '))
    );
  };
  return (cache.warningMember ??= { node: paths.all.find(isWarning)?.nodes[0] }).node;
}

export const hasEnvelope = (schema: DocumentSchema): boolean => findEnvelope(schema) !== undefined;

/** True when `wrapInEnvelope` already renders `node`. */
export const isEnvelopeNode = (schema: DocumentSchema, node: number): boolean =>
  !schema.document.envelope && findWarningMember(schema) === node;

function findEnvelope(schema: DocumentSchema): Envelope | undefined {
  const { document } = schema;
  if (document.envelope) return document.envelope;
  const node = findWarningMember(schema);
  if (node === undefined) return undefined;
  const key = truncateLine(getFieldName(getNodePath(schema, node)), MAX_KEY_LENGTH);
  return { prefix: `${key}: ${getNodeText(document, node)}`, opening: '', innerPrefix: '', closing: '', suffix: '' };
}

/** Selects sentences up to `maxLength`: warnings first, then those with a number, such as a count or a cursor. */
function truncateWarning(text: string, maxLength: number): string {
  if (text.length <= maxLength) return escapeMarkers(text);
  const sentences = [...text.matchAll(SENTENCE_PATTERN)];
  const isContent = text.length > MAX_WARNING_LENGTH;
  const scoreSentence = ([sentence]: RegExpExecArray): number =>
    hasTrustWarning(sentence) ? 2 : Number(/\d/.test(sentence));
  const ranges: Span[] = [];
  const seenSentences = new Set<string>();
  let remainingLength = maxLength;
  for (const { index, 0: sentence } of sortByScore(sentences, scoreSentence)) {
    // Text above MAX_WARNING_LENGTH is searchable content, so only its warnings are repeated in every reply.
    if (isContent && !hasTrustWarning(sentence)) break;
    if (seenSentences.has(sentence) || (ranges.length > 0 && sentence.length > remainingLength)) continue;
    seenSentences.add(sentence);
    ranges.push({ start: index, end: alignToCodePoint(text, index + Math.min(sentence.length, remainingLength)) });
    remainingLength -= sentence.length;
  }
  return joinRanges(
    text,
    ranges.sort((a, b) => a.start - b.start),
    escapeMarkers,
  );
}

/**
 * Inserts a backslash into each occurrence of `closing`. Decoding turns `<\/tag>` in a JSON string into `</tag>`, with
 * which a value could otherwise end the untrusted section.
 */
function escapeBoundary(body: string, closing: string): string {
  if (!closing) return body;
  const isPunctuation = !/\w/.test(closing);
  const pattern = new RegExp(isPunctuation ? `^${RegExp.escape(closing)}(?=\\W*$)` : RegExp.escape(closing), 'gim');
  return body.replace(pattern, (boundary) => `${boundary[0]}\\${boundary.slice(1)}`);
}
