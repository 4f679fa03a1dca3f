// An LLM may add optional arguments that the caller omitted. Data that they exclude is not in the stored original.
import type { ToolCall } from '../api/call.ts';
import { toObject, isJsonObject, parseJson, type JsonObject } from '../common/json.ts';
import { appendElement, findRawValue, setMember } from '../jsonrpc/json-edits.ts';
import { tryStringify, type RequestId, type Reply } from '../jsonrpc/messages.ts';
import { isFinalResult, joinTextBlocks } from './result-size.ts';

const NO_RESULTS_PATTERN =
  /\b(?:no|0|zero)\b(?: \w+){0,3} (?:found|match|result)|\bnot found\b|\bfound (?:0|no)\b|\bnothing\b/i;
const MAX_NO_RESULTS_LENGTH = 300;
const MAX_SEARCH_DEPTH = 3;

/** Returns the members of `proposed` that the tool declares and the call omits, or undefined when there are none. */
export function selectAllowedNarrowing(
  { tool, arguments: callArguments }: ToolCall,
  proposed: unknown,
): JsonObject | undefined {
  const declared = toObject(tool.inputSchema?.['properties']);
  const entries = Object.entries(toObject(proposed)).filter(
    ([key]) => Object.hasOwn(declared, key) && !Object.hasOwn(callArguments, key),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function createNarrowedLine(line: Buffer, id: RequestId, narrowing: JsonObject): Buffer {
  let edited = setMember(line, [], 'id', id);
  if (!findRawValue(edited, ['params', 'arguments'])) edited = setMember(edited, ['params'], 'arguments', '{}');
  for (const [key, value] of Object.entries(narrowing)) {
    edited = setMember(edited, ['params', 'arguments'], key, JSON.stringify(value));
  }
  return edited;
}

/** A reply that was too long to parse is neither. */
export function isFailedOrEmpty({ message }: Reply): boolean {
  if (!message) return false;
  const result = toObject(message['result']);
  if (!isFinalResult(message) || result['isError'] === true) return true;
  const text = joinTextBlocks(result).trim();
  const data = result['structuredContent'] ?? parseJson(text);
  if (data !== undefined && isEmpty(data)) return true;
  return text === '' ? data === undefined : text.length < MAX_NO_RESULTS_LENGTH && NO_RESULTS_PATTERN.test(text);
}

/** True when every array in `data` is empty, as in `{"total":0,"items":[]}`. */
function isEmpty(data: unknown): boolean {
  const arrays = findArrays(data, MAX_SEARCH_DEPTH);
  return arrays.length > 0 ? arrays.every((array) => array.length === 0) : data === null || tryStringify(data) === '{}';
}

function findArrays(data: unknown, depth: number): unknown[][] {
  if (Array.isArray(data)) return [data];
  return isJsonObject(data) && depth > 0 ? Object.values(data).flatMap((value) => findArrays(value, depth - 1)) : [];
}

/** Restores the client's `id`, and names `narrowing` in both `content` and `structuredContent`. */
export function addNarrowingNotice(line: Buffer, id: RequestId, narrowing: JsonObject): Buffer {
  const notice =
    `Winnow narrowed this call by adding the arguments ${JSON.stringify(narrowing)}. What they exclude was not ` +
    'fetched. To get it, repeat the call: it will then go out as you wrote it.';
  const withId = setMember(line, [], 'id', id);
  const withBlock = appendElement(withId, ['result', 'content'], JSON.stringify({ type: 'text', text: notice }));
  const structured = findRawValue(withBlock, ['result', 'structuredContent']);
  if (structured === undefined || structured === 'null') return withBlock;
  const object = structured.startsWith('{') ? structured : `{"result":${structured}}`;
  const withNotice = setMember(object, [], 'winnowNotice', JSON.stringify(notice));
  return setMember(withBlock, ['result'], 'structuredContent', withNotice);
}
