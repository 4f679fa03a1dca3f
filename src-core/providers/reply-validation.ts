// Parses and validates LLM replies. A view quotes parts of them, so those must hold no LLM prose or injected text.
import { parse, type ParseError } from 'jsonc-parser';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { UNQUOTABLE_PATTERN } from '../common/text.ts';
import type { LlmStatement } from '../engine/search/model-interfaces.ts';
import { createLlmError } from './llm-errors.ts';

export const MAX_TERM_COUNT = 12;
export const MAX_UNSETTLED_COUNT = 3;
export const MAX_QUOTED_LENGTH = 60;
export const MAX_GENERATED_LENGTH = 32;

const MAX_TERM_WORDS = 3;
const DATE_OR_QUANTITY = /^\d[\d.,:/ -]*\p{L}{0,12}$/u;

export const createInvalidReplyError = (): Error =>
  createLlmError('invalid-reply', "The LLM's reply made no sense. Choose a larger model that follows instructions.");

/** Tolerates a `<think>` block, a code fence or prose around the JSON, from models that ignore the schema. */
export function parseReply(text: string): JsonObject {
  const answer = text.split('</think>').at(-1) ?? '';
  const errors: ParseError[] = [];
  const json = answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1);
  const reply: unknown = parse(json, errors, { allowTrailingComma: true });
  if (errors.length > 0 || !isJsonObject(reply)) throw createInvalidReplyError();
  return reply;
}

export const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Returns the `offeredIds` that occur in `reply.ids`. */
export function validateIds(reply: JsonObject, offeredIds: number[]): number[] {
  const { ids } = reply;
  if (!Array.isArray(ids)) throw createInvalidReplyError();
  const valid = offeredIds.filter((id) => ids.includes(id) || ids.includes(String(id)));
  // A reply with only unknown ids must not be interpreted as "no candidate is relevant".
  if (valid.length === 0 && ids.length > 0) throw createInvalidReplyError();
  return valid;
}

function toQuotableText(value: unknown): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return undefined;
  const text = String(value).trim();
  return text !== '' && text.length <= MAX_QUOTED_LENGTH && !UNQUOTABLE_PATTERN.test(text) ? text : undefined;
}

const splitWords = (text: string): string[] => text.toLowerCase().split(/\s+/);

/** Accepts one short word, a date or a quantity. Every word of any other `value` must occur in one of `sources`. */
export function validateValue(value: unknown, sources: string[]): string | undefined {
  const text = toQuotableText(value);
  if (text === undefined) return undefined;
  const words = splitWords(text);
  const isShort = text.length <= MAX_GENERATED_LENGTH && (words.length === 1 || DATE_OR_QUANTITY.test(text));
  const isCopied = sources.some((source) => words.every((word) => source.toLowerCase().includes(word)));
  return isShort || isCopied ? text : undefined;
}

function collectValid<T>(values: unknown, maxCount: number, validateItem: (value: unknown) => T | undefined): T[] {
  const valid = toArray(values)
    .map(validateItem)
    .filter((value) => value !== undefined);
  return [...new Set(valid)].slice(0, maxCount);
}

function validateTerm(value: unknown): string | undefined {
  const text = toQuotableText(value);
  return text && text.length <= MAX_GENERATED_LENGTH && splitWords(text).length <= MAX_TERM_WORDS ? text : undefined;
}

/** Returns the occurrence of `value` in `question`, with the case that it has there. */
function validatePhrase(value: unknown, question: string): string | undefined {
  const phrase = toQuotableText(value)?.toLowerCase();
  const start = phrase === undefined ? -1 : question.toLowerCase().indexOf(phrase);
  return phrase && start >= 0 ? toQuotableText(question.slice(start, start + phrase.length)) : undefined;
}

export const validateTerms = (reply: JsonObject): string[] =>
  collectValid(reply['terms'], MAX_TERM_COUNT, validateTerm);

/** Drops `reply.sql` when one of its unsettled conditions cannot be quoted, since its output would seem complete. */
export function validateStatementReply(reply: JsonObject, question: string): LlmStatement {
  const { sql } = reply;
  const phrases = [reply['unsettled'] ?? []].flat().filter((phrase) => phrase !== '');
  const unsettled = phrases.flatMap((phrase) => validatePhrase(phrase, question) ?? []);
  const isValid =
    typeof sql === 'string' &&
    sql !== '' &&
    unsettled.length === phrases.length &&
    phrases.length <= MAX_UNSETTLED_COUNT;
  return isValid ? { sql, unsettled: [...new Set(unsettled)] } : { unsettled: [] };
}
