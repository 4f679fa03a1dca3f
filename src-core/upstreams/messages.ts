import { randomUUID } from 'node:crypto';
import { toObject, isJsonObject, parseJson, type JsonObject } from '../common/json.ts';
import { listRawElements } from '../jsonrpc/json-edits.ts';
import { formatReply, getProtocolMeta, hasProtocolVersion, toRequestId } from '../jsonrpc/messages.ts';

export const MODERN_VERSION = '2026-07-28';

/** A JSON-RPC message. Only `text` is forwarded, since parsing rounds the big integers in `body`. */
export interface Message {
  text: string;
  body: JsonObject;
  /** Serialized as JSON. */
  id?: string;
  method?: string;
  params: JsonObject;
}

export interface RpcRequest extends Message {
  id: string;
  method: string;
}

export const isRequest = (message: Message): message is RpcRequest =>
  message.id !== undefined && message.method !== undefined;

/** Parses a message or a batch, and removes line breaks from each `text`. Returns `[]` for invalid JSON. */
export function parseMessages(json: string): Message[] {
  const body = parseJson(json);
  if (Array.isArray(body)) return listRawObjects(json).flatMap(parseMessages);
  if (!isJsonObject(body)) return [];
  const text = removeLineBreaks(json);
  const method = typeof body['method'] === 'string' ? body['method'] : undefined;
  return [{ text, body, id: toRequestId(body['id'], text), method, params: toObject(body['params']) }];
}

/** Lossless, since valid JSON has line breaks only between tokens. */
export const removeLineBreaks = (json: string): string => json.trim().replaceAll('\n', '').replaceAll('\r', '');

export const createMessage = (members: JsonObject): Message =>
  parseMessages(JSON.stringify({ jsonrpc: '2.0', ...members }))[0]!;

/** Creates Winnow's own `tools/list` request, in the protocol revision of `clientRequest`. */
export function createListRequest(clientRequest: RpcRequest, cursor?: unknown): RpcRequest {
  const _meta = hasProtocolVersion(clientRequest.params) ? getProtocolMeta(clientRequest.params) : undefined;
  return createMessage({ id: `winnow-${randomUUID()}`, method: 'tools/list', params: { cursor, _meta } }) as RpcRequest;
}

/** Formats a reply with `resultJson`, and adds the members that the request's protocol revision requires. */
export function formatResultLine(request: RpcRequest, resultJson: string): string {
  const isCacheable = /\/list$|^resources\/read$|^server\/discover$/.test(request.method);
  const requiredMembers = `"resultType":"complete"${isCacheable ? ',"ttlMs":0,"cacheScope":"private"' : ''}`;
  const members = resultJson.slice(1, -1).trim();
  const result = hasProtocolVersion(request.params) ? `{${requiredMembers}${members && ','}${members}}` : resultJson;
  return formatReply(request.id, 'result', result);
}

export const formatToolResult = (text: string, isError?: true): string =>
  JSON.stringify({ content: [{ type: 'text', text }], isError });

/** Maps each list method to the key of the item array in its result. */
export const LIST_KEYS = new Map([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
]);

/** Returns the source text of each object in the array at `path`. */
export function listRawObjects(json: string, ...path: string[]): string[] {
  return listRawElements(json, path).filter((element) => element.startsWith('{'));
}
