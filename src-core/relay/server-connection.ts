import { toObject, isJsonObject, parseJson, type JsonObject } from '../common/json.ts';
import type { MessageEdges } from '../jsonrpc/framing.ts';
import { findRawValue } from '../jsonrpc/json-edits.ts';
import {
  getMessageEdges,
  parseEnvelope,
  createErrorLine,
  toRequestId,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  RpcError,
  TOO_LARGE_SUFFIX,
  type RequestId,
  type Reply,
} from '../jsonrpc/messages.ts';
import { scheduleGarbageCollection } from '../system/garbage-collection.ts';
import type { SecretMasking } from './secret-masking.ts';

/** Of a longer line only the edges are parsed, so that it does not delay other calls. */
const MAX_PARSED_BYTES = 64 * 1024;

/** A server that logs each reply to stdout sends the real reply within this time. */
const REAL_REPLY_TIMEOUT_MS = 1500;

export interface ServerConnectionOptions {
  masking: SecretMasking;
  sendLine: (line: Buffer) => void;
  /** Receives every line that is not the reply to a pending request. */
  forwardLine: (line: Buffer, message?: JsonObject) => void;
}

/** Matches the server's replies to requests. Each request gets exactly one reply, which is an error if the server fails. */
export class ServerConnection {
  readonly sendLine: (line: Buffer) => void;
  readonly #forwardLine: ServerConnectionOptions['forwardLine'];
  readonly #masking: SecretMasking;
  readonly #replyHandlers = new Map<RequestId, (reply: Reply) => void>();
  readonly #internalIdPrefix = `"winnow-${Math.random().toString(36).slice(2)}-`;
  #internalIdCount = 0;
  #isLoggingReplies = false;
  #closeReason: string | undefined;

  constructor({ masking, sendLine, forwardLine }: ServerConnectionOptions) {
    this.#masking = masking;
    this.sendLine = sendLine;
    this.#forwardLine = forwardLine;
  }

  /** Returns an id for a request that Winnow issues. Its reply is never forwarded to the client. */
  createInternalId(): RequestId {
    return `${this.#internalIdPrefix}${++this.#internalIdCount}"`;
  }

  sendRequest(id: RequestId, line: Buffer, handler: (reply: Reply) => void): void {
    this.#replyHandlers.set(id, handler);
    if (this.#closeReason === undefined) this.sendLine(line);
    else this.#failRequest(id, this.#closeReason);
  }

  /** Returns true when the request `id` was still pending. */
  removeHandler(id: RequestId): boolean {
    return this.#replyHandlers.delete(id);
  }

  /** Masking comes first, so that no later step can forward, store or log a secret. */
  handleLine(line: Buffer): void {
    this.#masking.maskLine(line, (outcome) => {
      if ('failure' in outcome) this.#withholdLine(line, outcome.failure);
      else this.#routeLine(outcome.line, outcome.kinds.length > 0 ? outcome.kinds : undefined);
    });
  }

  handleOversizedLine(edges: MessageEdges): void {
    scheduleGarbageCollection();
    const { id, isReply } = parseEnvelope(edges);
    if (id === undefined) return;
    if (isReply) this.#failRequest(id, `The server's reply ${TOO_LARGE_SUFFIX}. Ask for less.`);
    else this.sendLine(createErrorLine(id, new RpcError(INVALID_REQUEST, `This request ${TOO_LARGE_SUFFIX}.`)));
  }

  close(reason: string): void {
    this.#closeReason = reason;
    for (const id of this.#replyHandlers.keys()) this.#failRequest(id, reason);
  }

  #routeLine(line: Buffer, maskedKinds?: string[]): void {
    if (line.length > MAX_PARSED_BYTES) return this.#handleLongLine(line, maskedKinds);
    const text = line.toString();
    const message = parseJson(text);
    if (!isJsonObject(message)) return this.#handleMalformedLine(line);
    const id = 'method' in message ? undefined : toRequestId(message['id'], text);
    if (!this.#dispatchReply(id, { line, message, maskedKinds })) this.#forwardLine(line, message);
  }

  /** Drops `line`, and sends an error to the side that waits on it. */
  #withholdLine(line: Buffer, reason: string): void {
    // Text may precede the message on its line.
    const message = line.subarray(Math.max(0, line.indexOf('{')));
    const { id = scanForId(message), isReply } = parseEnvelope(getMessageEdges(message));
    if (id === undefined) return;
    if (isReply) this.#failRequest(id, reason);
    else this.sendLine(createErrorLine(id, new RpcError(INTERNAL_ERROR, reason)));
  }

  #handleLongLine(line: Buffer, maskedKinds?: string[]): void {
    scheduleGarbageCollection(line.length);
    const edges = getMessageEdges(line);
    if (!edges.tail.toString().trimEnd().endsWith('}')) return this.#handleMalformedLine(line);
    const { id, isReply } = parseEnvelope(edges);
    if (!isReply || !this.#dispatchReply(id ?? scanForId(line), { line, maskedKinds })) this.#forwardLine(line);
    if (!isReply) this.#recoverEmbeddedReply(line);
  }

  /** Forwards the line unchanged. A malformed reply also fails its request, which would otherwise hang. */
  #handleMalformedLine(line: Buffer): void {
    this.#forwardLine(line);
    const { id, isReply } = parseEnvelope(getMessageEdges(line));
    if (isReply && id !== undefined) this.#failRequest(id, "The server's reply was cut short or is not valid JSON.");
    else this.#recoverEmbeddedReply(line);
  }

  /** Text printed without a line end, or a byte order mark, corrupts the reply that follows it on the line. */
  #recoverEmbeddedReply(line: Buffer): void {
    const start = getMessageEdges(line).head.indexOf('{"');
    if (start <= 0 || this.#isLoggingReplies) return;
    const reply = line.subarray(start);
    const { id, isReply } = parseEnvelope(getMessageEdges(reply));
    const handler = isReply && id !== undefined && this.#replyHandlers.get(id);
    if (!handler) return;
    setTimeout(() => {
      this.#isLoggingReplies ||= this.#replyHandlers.get(id) !== handler;
      if (!this.#isLoggingReplies && toObject(parseJson(reply.toString()))['jsonrpc'] === '2.0') this.#routeLine(reply);
    }, REAL_REPLY_TIMEOUT_MS).unref();
  }

  #failRequest(id: RequestId, reason: string): void {
    this.#dispatchReply(id, {
      line: createErrorLine(id, new RpcError(INTERNAL_ERROR, reason)),
      message: { error: {} },
    });
  }

  #dispatchReply(id: RequestId | undefined, reply: Reply): boolean {
    if (id === undefined) return false;
    const handler = this.#replyHandlers.get(id);
    this.#replyHandlers.delete(id);
    handler?.(reply);
    return handler !== undefined || id.startsWith(this.#internalIdPrefix);
  }
}

/** Scans the whole line, for the rare reply whose id is at neither edge. */
function scanForId(line: Buffer): RequestId | undefined {
  const rawId = findRawValue(line, ['id']) ?? '';
  return toRequestId(parseJson(rawId), rawId, []);
}
