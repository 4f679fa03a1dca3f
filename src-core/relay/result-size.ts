// Measures a tool result without a tokenizer, which the relay does not load.
import { getErrorProfile, type ClientProfile } from '../api/client-profiles.ts';
import { toArray, toObject, parseJson, type JsonObject } from '../common/json.ts';
import { tryStringify, type Reply } from '../jsonrpc/messages.ts';

/** A longer line is not parsed. Its length stands in for the length of its text. */
const MAX_MEASURED_BYTES = 2 * 1024 * 1024;
/** Each match counts as one token. A real token averages four letters, so this overestimates. */
const TOKEN_PATTERN = / ?[A-Z]?[a-z]{1,3}|\d{1,3}| {1,8}|[^]/g;

/** A client shows its model either `text` or `structuredText`. */
export interface ResultText {
  /** The text blocks, concatenated. */
  text: string;
  /** The `structuredContent` as JSON; empty when there is none. */
  structuredText: string;
  isError: boolean;
}

export function joinTextBlocks(result: JsonObject): string {
  let text = '';
  for (const block of toArray(result['content']).map(toObject)) {
    const blockText = block['text'] ?? toObject(block['resource'])['text'];
    if (typeof blockText === 'string') text += blockText;
  }
  return text;
}

/** Returns undefined when the line exceeds `MAX_MEASURED_BYTES`. */
export function parseResultText({ line, message }: Reply): ResultText | undefined {
  if (line.length > MAX_MEASURED_BYTES) return undefined;
  const result = toObject(toObject(message ?? parseJson(line.toString()))['result']);
  return {
    text: joinTextBlocks(result),
    structuredText: tryStringify(result['structuredContent']) ?? '',
    isError: result['isError'] === true,
  };
}

/** Uses an upper bound: a byte is at most one token, and a token holds at least two letters of a lower-case word. */
export function isWithinTokenThreshold({ text, structuredText }: ResultText, maxTokens: number): boolean {
  const longerText = structuredText.length > text.length ? structuredText : text;
  if (longerText.length > maxTokens * 2) return false;
  const byteCount = Buffer.byteLength(longerText);
  if (byteCount <= maxTokens) return true;
  const lowerCaseLength = longerText.length - longerText.replaceAll(/[a-z ]{2,}/g, '').length;
  return byteCount - lowerCaseLength / 2 <= maxTokens;
}

/** True when a client with `profile` shows the result to its model without truncation. */
export function isWithinClientLimit({ text, structuredText, isError }: ResultText, profile: ClientProfile): boolean {
  const { maxResultSize, sizeUnit, maxResultTokens = Infinity } = isError ? getErrorProfile(profile) : profile;
  return [text, structuredText].every(
    (shown) =>
      (sizeUnit === 'bytes' ? Buffer.byteLength(shown) : shown.length) <= maxResultSize &&
      (shown.length <= maxResultTokens || shown.match(TOKEN_PATTERN)!.length <= maxResultTokens),
  );
}

/** False for a protocol error, a request for input and a task's receipt. */
export function isFinalResult(message: JsonObject): boolean {
  const { resultType = 'complete', task } = toObject(message['result']);
  return 'result' in message && resultType === 'complete' && task === undefined;
}
