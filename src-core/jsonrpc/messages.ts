import { toObject, parseJson, type JsonObject } from '../common/json.ts';
import { EDGE_BYTES, MAX_MESSAGE_BYTES, type MessageEdges } from './framing.ts';
import { findRawValue, type JsonPath } from './json-edits.ts';
import { scanValidPrefix } from './json-spans.ts';

/** A request's id as JSON text, so that 1 and "1" differ and a big integer keeps its digits. */
export type RequestId = string;

export interface ClientRequest {
  id: RequestId;
  line: Buffer;
  params: JsonObject;
}

export interface Reply {
  line: Buffer;
  /** Undefined when `line` is too long to parse. */
  message?: JsonObject;
  /** The kinds of secret that were masked in `line`, if any. */
  maskedKinds?: string[];
}

export interface Envelope {
  id?: RequestId;
  isReply: boolean;
}

/** An error that the client receives as a JSON-RPC error, not as a failed tool result. */
export class RpcError extends Error {
  /** The serialized `error` member of the reply. */
  readonly json: string;
  readonly rpcCode: number;

  constructor(code: number, message: string, json: string = JSON.stringify({ code, message })) {
    super(message);
    this.rpcCode = code;
    this.json = json;
  }
}

export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const TOO_LARGE_SUFFIX = `is larger than ${MAX_MESSAGE_BYTES / 1024 / 1024} MB, the most that Winnow carries`;

const MCP_META_PREFIX = 'io.modelcontextprotocol/';
/** In valid JSON only a member of the outermost object can match. */
const TRAILING_ID_PATTERN = /,\s*"id"\s*:\s*("(?:[^"\\]|\\.)*"|[-+.\deE]+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;

/** Returns undefined when `value` is nested too deeply to serialize. `JSON.parse` accepts such values. */
export function tryStringify(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/** Returns equal keys for calls with the same tool and arguments. */
export const createCallKey = (tool: string, args: JsonObject): string => tool + tryStringify(args);

/** `value` is the parsed value at `path` in `text`. A number that parsing may have rounded is read from `text`. */
export function toRequestId(value: unknown, text: string, path: JsonPath = ['id']): RequestId | undefined {
  if (typeof value === 'string' || Number.isSafeInteger(value)) return JSON.stringify(value);
  return typeof value === 'number' ? findRawValue(text, path) : undefined;
}

export function getMessageEdges(line: Buffer): MessageEdges {
  return { head: line.subarray(0, EDGE_BYTES), tail: line.subarray(-EDGE_BYTES) };
}

/** Reads only `head` and `tail`, since servers write the id either before or after the result. */
export function parseEnvelope({ head, tail }: MessageEdges): Envelope {
  const members = scanValidPrefix(head, {}).children;
  // A number that ends where `head` ends may be truncated.
  const idMember = members.find(({ key, end }) => key === 'id' && end < head.length);
  const rawId = idMember
    ? head.toString('utf8', idMember.start, idMember.end)
    : TRAILING_ID_PATTERN.exec(tail.toString())?.[1];
  return {
    id: rawId === undefined ? undefined : toRequestId(parseJson(rawId), rawId, []),
    isReply: members.some(({ key }) => key === 'result' || key === 'error'),
  };
}

/** Returns the client's `_meta` entries of revision 2026-07-28. Empty for earlier revisions. */
export function getProtocolMeta(params: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(toObject(params['_meta'])).filter(([key]) => key.startsWith(MCP_META_PREFIX)),
  );
}

/** Whether `params` belongs to a request of revision 2026-07-28 or later. */
export function hasProtocolVersion(params: JsonObject): boolean {
  return `${MCP_META_PREFIX}protocolVersion` in toObject(params['_meta']);
}

export function formatReply(id: RequestId, key: 'result' | 'error', valueJson: string): string {
  return `{"jsonrpc":"2.0","id":${id},"${key}":${valueJson}}`;
}

export function createErrorLine(id: RequestId, error: RpcError): Buffer {
  return Buffer.from(formatReply(id, 'error', error.json));
}

/** Creates the reply for a tool result that Winnow generates. */
export function createTextResultLine({ id, params }: ClientRequest, blocks: string[], isError: boolean): Buffer {
  const result = {
    ...(hasProtocolVersion(params) && { resultType: 'complete' }),
    content: blocks.map((text) => ({ type: 'text', text: text.toWellFormed() })),
    ...(isError && { isError }),
  };
  return Buffer.from(formatReply(id, 'result', JSON.stringify(result)));
}
