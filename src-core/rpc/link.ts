import type { Duplex } from 'node:stream';
import { getErrorCode, getErrorMessage, WinnowError } from '../common/errors.ts';
import { FrameReader, writeFrame } from './frames.ts';
import {
  createEngineUnavailableError,
  type Channel,
  type LinkMessage,
  type LinkRequest,
  type Notification,
} from './protocol.ts';

const HEARTBEAT_INTERVAL_MS = 500;
const MAX_MISSED_HEARTBEATS = 6;

export interface LinkListener {
  onRequest?(request: LinkRequest, signal: AbortSignal): Promise<LinkMessage>;
  onNotification?(...notification: Notification): void;
  /** Called on each heartbeat tick once a peer with pending requests has missed `MAX_MISSED_HEARTBEATS`. */
  onUnresponsive?(elapsedMs: number): void;
  onClose?(): void;
}

/** A `note` frame carries the handshake, so its fields are the same in every version. */
type FrameHeader =
  | ({ type: 'request'; id: number } & Omit<LinkRequest, 'payload'>)
  | { type: 'reply'; id: number; value?: unknown; error?: { code: string; message: string } }
  | { type: 'cancel'; id: number }
  | { type: 'note'; name: string; value: unknown }
  | { type: 'heartbeat' };

/**
 * Multiplexes requests, replies and notifications over one stream. A peer sends heartbeats while it handles a request;
 * an idle link runs no timer.
 */
export class Link implements Channel {
  readonly #stream: Duplex;
  readonly #listener: LinkListener;
  readonly #reader = new FrameReader((header, payload) => this.#handleFrame(header as FrameHeader, payload));
  /** Oldest first. A cancelled request remains until the peer acknowledges it, which a blocked peer cannot do. */
  readonly #responseHandlers = new Map<number, { resolve(reply: LinkMessage): void; reject(error: unknown): void }>();
  readonly #unansweredIds = new Set<number>();
  readonly #abortControllers = new Map<number, AbortController>();
  readonly #cancelledIds = new Set<number>();
  #lastId = 0;
  /** Counted in ticks, not clock time, so that a local stall or system sleep is not attributed to the peer. */
  #missedHeartbeats = 0;
  #heartbeatTimer: NodeJS.Timeout | undefined;

  constructor(stream: Duplex, listener: LinkListener) {
    this.#stream = stream;
    this.#listener = listener;
    stream.on('data', (chunk: Buffer) => {
      this.#missedHeartbeats = 0;
      try {
        this.#reader.push(chunk);
      } catch {
        stream.destroy();
      }
      this.#updateHeartbeatTimer();
    });
    // `close` follows every error.
    stream.on('error', () => {});
    stream.on('close', () => {
      listener.onClose?.();
      for (const handler of this.#responseHandlers.values())
        handler.reject(createEngineUnavailableError('The engine stopped before it answered.'));
      for (const controller of this.#abortControllers.values()) controller.abort();
      this.#responseHandlers.clear();
      this.#updateHeartbeatTimer();
    });
  }

  get hasPendingRequests(): boolean {
    return this.#responseHandlers.size > 0;
  }

  /** Whether a request is being received or handled. */
  get isServing(): boolean {
    return this.#unansweredIds.size > 0 || this.#reader.hasPartialFrame;
  }

  get isUnresponsive(): boolean {
    return this.#missedHeartbeats >= MAX_MISSED_HEARTBEATS;
  }

  /** Whether the oldest pending request has been cancelled. */
  get isOldestCancelled(): boolean {
    return this.#cancelledIds.has(this.#responseHandlers.keys().next().value ?? 0);
  }

  request({ payload, ...request }: LinkRequest, signal?: AbortSignal): Promise<LinkMessage> {
    const id = ++this.#lastId;
    let cancel = (): void => {};
    const reply = new Promise<LinkMessage>((resolve, reject) => {
      signal?.throwIfAborted();
      if (!this.#stream.writable) throw createEngineUnavailableError('The engine has stopped.');
      this.#sendFrame({ type: 'request', id, ...request }, payload);
      this.#responseHandlers.set(id, { resolve, reject });
      this.#updateHeartbeatTimer();
      cancel = () => {
        if (this.#responseHandlers.has(id)) this.#cancelledIds.add(id);
        this.#sendFrame({ type: 'cancel', id });
        reject(signal?.reason);
      };
    });
    signal?.addEventListener('abort', cancel, { once: true });
    return request.keepsSignal ? reply : reply.finally(() => signal?.removeEventListener('abort', cancel));
  }

  notify(...[name, value]: Notification): void {
    this.#sendFrame({ type: 'note', name, value });
  }

  #sendFrame(header: FrameHeader, payload?: Uint8Array): void {
    if (this.#stream.writable) writeFrame(this.#stream, header, payload);
  }

  #handleFrame(header: FrameHeader, payload: Buffer): void {
    if (header.type === 'request') {
      void this.#handleRequest(header.id, {
        method: header.method,
        value: header.value,
        keepsSignal: header.keepsSignal,
        payload,
      });
    } else if (header.type === 'reply') {
      const handler = this.#responseHandlers.get(header.id);
      this.#responseHandlers.delete(header.id);
      this.#cancelledIds.delete(header.id);
      if (header.error) handler?.reject(new WinnowError(header.error.code, header.error.message));
      else handler?.resolve({ value: header.value, payload });
    } else if (header.type === 'cancel') {
      this.#abortControllers.get(header.id)?.abort();
      this.#abortControllers.delete(header.id);
      if (this.#unansweredIds.delete(header.id)) this.#sendFrame({ type: 'reply', id: header.id });
    } else if (header.type === 'note') {
      this.#listener.onNotification?.(...([header.name, header.value] as Notification));
    }
  }

  async #handleRequest(id: number, request: LinkRequest): Promise<void> {
    const controller = new AbortController();
    this.#unansweredIds.add(id);
    this.#abortControllers.set(id, controller);
    try {
      if (!this.#listener.onRequest)
        throw new Error(`This peer has no request handler, but received ${request.method}.`);
      const { value, payload } = await this.#listener.onRequest(request, controller.signal);
      if (this.#unansweredIds.has(id)) this.#sendFrame({ type: 'reply', id, value }, payload);
    } catch (cause) {
      const error = { code: getErrorCode(cause) ?? 'engine-failed', message: getErrorMessage(cause) };
      if (this.#unansweredIds.has(id)) this.#sendFrame({ type: 'reply', id, error });
    }
    this.#unansweredIds.delete(id);
    if (!request.keepsSignal) this.#abortControllers.delete(id);
    this.#updateHeartbeatTimer();
  }

  #updateHeartbeatTimer(): void {
    if ((this.hasPendingRequests || this.isServing) && !this.#stream.destroyed) {
      this.#heartbeatTimer ??= setInterval(() => this.#handleHeartbeatTick(), HEARTBEAT_INTERVAL_MS);
    } else {
      clearInterval(this.#heartbeatTimer);
      this.#heartbeatTimer = undefined;
    }
  }

  #handleHeartbeatTick(): void {
    if (this.isServing) this.#sendFrame({ type: 'heartbeat' });
    if (this.hasPendingRequests) this.#missedHeartbeats++;
    if (this.isUnresponsive) this.#listener.onUnresponsive?.(this.#missedHeartbeats * HEARTBEAT_INTERVAL_MS);
  }
}
