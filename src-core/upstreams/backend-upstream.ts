import { raceAbort, waitForSettlement } from '../common/async.ts';
import { getErrorMessage } from '../common/errors.ts';
import { toObject } from '../common/json.ts';
import { setMember } from '../jsonrpc/json-edits.ts';
import { createErrorLine, hasProtocolVersion, INTERNAL_ERROR, RpcError, toRequestId } from '../jsonrpc/messages.ts';
import type { Backend, ClientPort } from './backend.ts';
import { NOT_RETRIED_MESSAGE } from './http/errors.ts';
import { createTimeoutError } from './http/request.ts';
import type { Upstream, UpstreamListener } from './upstream.ts';
import * as rpc from './messages.ts';

const CLOSE_TIMEOUT_MS = 2500;
const CANCELLED = 'notifications/cancelled';
/** These requests wait for an event, so they have no idle timeout. */
const LONG_POLL_METHODS = ['subscriptions/listen', 'tasks/result'];

interface PendingRequest {
  request: rpc.RpcRequest;
  controller: AbortController;
  idleTimer: NodeJS.Timeout;
}

export interface BackendOptions {
  address: string;
  /** A request fails after this interval without a reply or a progress notification. */
  idleTimeoutMs: number;
  createBackend(client: ClientPort): Backend;
}

/** Adapts a `Backend` to `Upstream`, and guarantees exactly one reply to each request that is not cancelled. */
export class BackendUpstream implements Upstream {
  readonly #listener: UpstreamListener;
  readonly #options: BackendOptions;
  readonly #backend: Backend;
  readonly #pendingRequests = new Map<string, PendingRequest>();
  /** The ids of the server's requests that the client has not answered. They suspend the idle timeout. */
  readonly #serverRequestIds = new Set<string | undefined>();
  /** Set while paused. */
  #resumed: PromiseWithResolvers<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(listener: UpstreamListener, options: BackendOptions) {
    this.#listener = listener;
    this.#options = options;
    this.#backend = options.createBackend({
      send: (message) => this.#handleServerMessage(message),
      waitForDrain: async () => this.#resumed?.promise,
    });
  }

  send(line: Buffer): boolean {
    for (const message of this.#closing ? [] : rpc.parseMessages(line.toString())) {
      if (rpc.isRequest(message)) void this.#handleRequest(message);
      else if (message.method === CANCELLED) this.#cancelRequest(message);
      else {
        if (this.#serverRequestIds.delete(message.id))
          for (const pending of this.#pendingRequests.values()) pending.idleTimer.refresh();
        void this.#backend.post(message);
      }
    }
    return true;
  }

  pause(): void {
    this.#resumed ??= Promise.withResolvers();
  }

  resume(): void {
    this.#resumed?.resolve();
    this.#resumed = undefined;
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      for (const pending of this.#pendingRequests.values()) this.#abortRequest(pending);
      await waitForSettlement(this.#backend.close(), CLOSE_TIMEOUT_MS);
      this.#listener.onExit({});
    })());
  }

  async #handleRequest(request: rpc.RpcRequest): Promise<void> {
    const controller = new AbortController();
    const pending: PendingRequest = {
      request,
      controller,
      idleTimer: setTimeout(() => this.#handleIdleTimeout(pending), this.#options.idleTimeoutMs),
    };
    this.#pendingRequests.set(request.id, pending);
    try {
      const line = await raceAbort(this.#backend.request(request, controller.signal), controller.signal);
      this.#sendToClient(Buffer.from(line));
    } catch (error) {
      if (!controller.signal.aborted) this.#sendToClient(createFailureLine(request, error));
    } finally {
      clearTimeout(pending.idleTimer);
      if (this.#pendingRequests.get(request.id) === pending) this.#pendingRequests.delete(request.id);
      if (this.#pendingRequests.size === 0) this.#serverRequestIds.clear();
    }
  }

  #handleIdleTimeout({ request, idleTimer }: PendingRequest): void {
    if (LONG_POLL_METHODS.includes(request.method) || this.#serverRequestIds.size > 0 || this.#resumed)
      return void idleTimer.refresh();
    this.#sendToClient(
      createFailureLine(
        request,
        createTimeoutError(this.#options.address, this.#options.idleTimeoutMs, NOT_RETRIED_MESSAGE),
      ),
    );
    const notification = rpc.createMessage({ method: CANCELLED, params: { reason: 'Timed out' } });
    this.#cancelRequest(rpc.parseMessages(setMember(notification.text, ['params'], 'requestId', request.id))[0]!);
  }

  #cancelRequest(notification: rpc.Message): void {
    const pending = this.#pendingRequests.get(getCancelledId(notification) ?? '');
    if (!pending) return;
    // From revision 2026-07-28, closing the request's stream replaces the notification.
    if (!hasProtocolVersion(pending.request.params)) void this.#backend.post(notification);
    this.#abortRequest(pending);
  }

  #abortRequest({ controller, idleTimer }: PendingRequest): void {
    clearTimeout(idleTimer);
    controller.abort();
  }

  #handleServerMessage(message: rpc.Message): void {
    if (rpc.isRequest(message)) this.#serverRequestIds.add(message.id);
    if (message.method === CANCELLED) this.#serverRequestIds.delete(getCancelledId(message));
    if (message.method === 'notifications/progress') {
      for (const { request, idleTimer } of this.#pendingRequests.values()) {
        if (toObject(request.params['_meta'])['progressToken'] === message.params['progressToken']) idleTimer.refresh();
      }
    }
    this.#sendToClient(Buffer.from(message.text));
  }

  #sendToClient(line: Buffer): void {
    if (!this.#closing) this.#listener.onLine(line);
  }
}

const getCancelledId = ({ text, params }: rpc.Message): string | undefined =>
  toRequestId(params['requestId'], text, ['params', 'requestId']);

/** A tool call fails with an `isError` result, since clients may hide a protocol error from the model. */
function createFailureLine(request: rpc.RpcRequest, error: unknown): Buffer {
  if (error instanceof RpcError) return createErrorLine(request.id, error);
  if (request.method === 'tools/call' && !request.params['task']) {
    return Buffer.from(rpc.formatResultLine(request, rpc.formatToolResult(getErrorMessage(error), true)));
  }
  return createErrorLine(request.id, new RpcError(INTERNAL_ERROR, getErrorMessage(error)));
}
