import { raceAbort } from '../../common/async.ts';
import { WinnowError } from '../../common/errors.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import type { ClientPort } from '../backend.ts';
import { createConnectionLostError, hasStatus } from '../http/errors.ts';
import { requestWithTimeout } from '../http/request.ts';
import type { Message, RpcRequest } from '../messages.ts';
import { createVerbatimFetch, toTransportMessage } from './verbatim-fetch.ts';
import {
  SdkError,
  SdkErrorCode,
  SseError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type FetchLike,
  type Transport,
} from '@modelcontextprotocol/client';

export type TransportKind = 'streamable' | 'sse';

/** Resuming a stream requests the remainder of a reply; it does not repeat the request. */
const RECONNECTION_OPTIONS = {
  initialReconnectionDelay: 250,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 5000,
  maxRetries: 2,
};
/** Aborting a stream that is about to end would close its socket, which the next request could reuse. */
const STREAM_CLOSE_DELAY_MS = 1000;

/** Wraps an SDK transport and matches replies to requests. Before revision 2026-07-28 it lasts for one session. */
export class Connection {
  readonly kind: TransportKind;
  readonly #address: string;
  readonly #transport: Transport;
  readonly #responseHandlers = new Map<string, { resolve(reply: Message): void; reject(error: unknown): void }>();
  #isDraining = false;
  /** The stream of server-initiated messages has failed. It is reopened after the next reply. */
  #isServerStreamLost = false;
  /** The SSE transport keeps only the message of what `fetch` throws. */
  #fetchError: unknown;

  constructor(kind: TransportKind, endpoint: Endpoint, client: ClientPort) {
    this.kind = kind;
    this.#address = endpoint.address;
    const verbatimFetch = createVerbatimFetch(endpoint, {
      onMessage: (message) =>
        message.method ? client.send(message) : this.#responseHandlers.get(message.id ?? '')?.resolve(message),
      waitForDrain: () => client.waitForDrain(),
      onOverflow: (error) => this.abort(error),
    });
    const fetch: FetchLike = (url, init) =>
      verbatimFetch(url, init).catch((error: unknown) => {
        if (!init?.body) this.#fetchError = error;
        throw error;
      });
    this.#transport =
      kind === 'sse'
        ? new SSEClientTransport(endpoint.url, { fetch })
        : new StreamableHTTPClientTransport(endpoint.url, { fetch, reconnectionOptions: RECONNECTION_OPTIONS });
    this.#transport.onerror = (error) => {
      // An SSE session ends with its stream. The transport would reconnect to a new, uninitialized session.
      if (error instanceof SseError) this.abort(createConnectionLostError(this.#address));
      if (error.message.startsWith('Maximum reconnection attempts')) this.#isServerStreamLost = true;
    };
  }

  get isUsable(): boolean {
    return !this.#isDraining;
  }

  async start(): Promise<void> {
    await this.#transport.start().catch((error: unknown) => Promise.reject(this.#fetchError ?? error));
  }

  setProtocolVersion(version: string): void {
    this.#transport.setProtocolVersion?.(version);
  }

  /** Whether `error` reports an unknown session, so the request was not executed. Many servers use 400 for 404. */
  isSessionExpiredError(error: unknown): boolean {
    if (this.kind === 'streamable' && !this.#transport.sessionId) return false;
    return hasStatus(error, 404) || (hasStatus(error, 400) && /session|not initialized/i.test(error.reason));
  }

  async request(request: RpcRequest, signal: AbortSignal, headers?: Record<string, string>): Promise<Message> {
    signal.throwIfAborted();
    const streamController = new AbortController();
    const reply = new Promise<Message>((resolve, reject) => {
      this.#responseHandlers.set(request.id, { resolve, reject });
      const onRequestStreamEnd = (): void => reject(createConnectionLostError(this.#address));
      this.#transport
        .send(toTransportMessage(request), { requestSignal: streamController.signal, headers, onRequestStreamEnd })
        .catch((error: unknown) => reject(this.#translateError(error)));
    });
    try {
      const message = await raceAbort(reply, signal);
      this.#reopenServerStream();
      return message;
    } finally {
      this.#responseHandlers.delete(request.id);
      setTimeout(() => streamController.abort(), signal.aborted ? 0 : STREAM_CLOSE_DELAY_MS).unref();
      if (this.#isDraining) this.closeWhenIdle();
    }
  }

  post(message: Message): Promise<void> {
    return requestWithTimeout(this.#address, (requestSignal) =>
      this.#transport.send(toTransportMessage(message), { requestSignal }),
    );
  }

  /** Marks the connection as unusable, and closes it when no request is pending. */
  closeWhenIdle(): void {
    this.#isDraining = true;
    if (this.#responseHandlers.size === 0) void this.#transport.close();
  }

  abort(error: unknown): void {
    for (const handler of this.#responseHandlers.values()) handler.reject(error);
    this.#responseHandlers.clear();
    this.closeWhenIdle();
  }

  /** Also terminates the session on the server. */
  async close(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport)
      await this.#transport.terminateSession().catch(() => {});
    this.abort(createConnectionLostError(this.#address));
  }

  #reopenServerStream(): void {
    if (!this.#isServerStreamLost || !(this.#transport instanceof StreamableHTTPClientTransport)) return;
    this.#isServerStreamLost = false;
    this.#transport.resumeStream('').catch(() => {});
  }

  #translateError(error: unknown): unknown {
    if (!(error instanceof SdkError) || error.code !== SdkErrorCode.ClientHttpUnexpectedContent) return error;
    return new WinnowError('not-mcp', `${this.#address} did not answer as an MCP server does (${error.message}).`);
  }
}
