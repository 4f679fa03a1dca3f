// Distinguishes a deliberate repeat of a stopped call from a call that was issued together with it.
import { GuardStateStore, MAX_GUARD_ENTRY_COUNT } from '../../store/guard-state.ts';
import { isSameRecipient, type Recipient } from './partial-reads.ts';

/** A stop or a confirmation expires, since the next call may come from another conversation. */
const STOP_TTL_MS = 30 * 60_000;
/** No model replies this fast, so the client was working through the calls of one turn. */
export const MIN_MODEL_TURN_MS = 400;
const MS_PER_DAY = 86_400_000;

interface StoredStop {
  key: string;
  recipient: Recipient;
  deliveredAt: number;
}

/** All times are in milliseconds since 1970. A key is a digest or an id, and never holds arguments. */
export class StopLog {
  readonly #store: GuardStateStore<StoredStop>;
  readonly #deliveryTimes = new Map<string, number>();
  readonly #ttlMs: number;

  constructor(home: string, ttlMs: number = STOP_TTL_MS) {
    this.#ttlMs = ttlMs;
    this.#store = new GuardStateStore(home, 'stops', () => STOP_TTL_MS / MS_PER_DAY);
  }

  /** True when a stop with `key` was delivered to `recipient` no later than `latestTime`, and has not expired. */
  wasDelivered(key: string, recipient: Recipient, latestTime: number): boolean {
    const deliveredAt =
      this.#deliveryTimes.get(`${key} ${recipient.clientName}`) ??
      this.#store.list().findLast((stop) => stop.key === key && isSameRecipient(stop.recipient, recipient))
        ?.deliveredAt;
    return deliveredAt !== undefined && deliveredAt <= latestTime && deliveredAt > Date.now() - this.#ttlMs;
  }

  /** With `canStore`, the repeat is also recognised after a restart of the relay. */
  recordStop(key: string, recipient: Recipient, canStore: boolean): void {
    const deliveredAt = Date.now();
    const memoryKey = `${key} ${recipient.clientName}`;
    this.#deliveryTimes.delete(memoryKey);
    this.#deliveryTimes.set(memoryKey, deliveredAt);
    if (this.#deliveryTimes.size > MAX_GUARD_ENTRY_COUNT)
      this.#deliveryTimes.delete(this.#deliveryTimes.keys().next().value!);
    try {
      if (canStore) this.#store.add({ key, recipient, deliveredAt });
    } catch {
      // After a restart, the call is stopped once more.
    }
  }
}
