import type { JsonObject } from '../common/json.ts';
import type { ClientRequest, RequestId } from '../jsonrpc/messages.ts';

type CloseListener = (request: PendingRequest, reply?: Buffer) => void;

/** A request that the client is waiting on. It gets at most one reply, and none after it was cancelled. */
export class PendingRequest implements ClientRequest {
  readonly id: RequestId;
  readonly line: Buffer;
  readonly params: JsonObject;
  /** The `clientInfo.name` that applies to this request. */
  readonly clientName: string | undefined;
  isOpen = true;
  readonly #onClose: CloseListener;
  /** Created on demand, since most calls never need one. */
  #controller: AbortController | undefined;

  constructor({ id, line, params }: ClientRequest, clientName: string | undefined, onClose: CloseListener) {
    this.id = id;
    this.line = line;
    this.params = params;
    this.clientName = clientName;
    this.#onClose = onClose;
  }

  /** Aborts when the request is answered or cancelled. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (!this.isOpen) this.#controller.abort();
    return this.#controller.signal;
  }

  /** Sends `reply`, or cancels the request when `reply` is undefined. */
  close(reply?: Buffer): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#onClose(this, reply);
    this.#controller?.abort();
  }
}
