import { once } from 'node:events';
import { toObject, type JsonObject } from '../../common/json.ts';
import { LIST_KINDS, type ClientPort, type ListKind } from '../backend.ts';
import { createMessage, type RpcRequest } from '../messages.ts';

/** Sends list-changed notifications: unsolicited after `initialize`, and per subscription from revision 2026-07-28. */
export class ListChangeNotifier {
  readonly #client: ClientPort;
  readonly #subscriptions = new Set<{ _meta: JsonObject; notifications: JsonObject }>();
  #isUnsolicitedEnabled = false;

  constructor(client: ClientPort) {
    this.#client = client;
  }

  enableUnsolicited(): void {
    this.#isUnsolicitedEnabled = true;
  }

  /** Keeps the subscription until `signal` aborts, and then rejects. */
  async listen({ body, params }: RpcRequest, signal: AbortSignal): Promise<never> {
    const requestedKeys = LIST_KINDS.map((kind) => `${kind}ListChanged`).filter(
      (key) => toObject(params['notifications'])[key],
    );
    const subscription = {
      _meta: { 'io.modelcontextprotocol/subscriptionId': body['id'] },
      notifications: Object.fromEntries(requestedKeys.map((key) => [key, true])),
    };
    this.#subscriptions.add(subscription);
    this.#client.send(createMessage({ method: 'notifications/subscriptions/acknowledged', params: subscription }));
    await once(signal, 'abort');
    this.#subscriptions.delete(subscription);
    throw signal.reason;
  }

  notify(kind: ListKind): void {
    const method = `notifications/${kind}/list_changed`;
    if (this.#isUnsolicitedEnabled) this.#client.send(createMessage({ method }));
    for (const { _meta, notifications } of this.#subscriptions) {
      if (notifications[`${kind}ListChanged`]) this.#client.send(createMessage({ method, params: { _meta } }));
    }
  }
}
