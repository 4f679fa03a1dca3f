// The documents of which a model has seen only a part, across all relays.
import type { Span } from '../../api/call.ts';
import { getErrorCode } from '../../common/errors.ts';
import { GuardStateStore, MAX_GUARD_ENTRY_COUNT } from '../../store/guard-state.ts';
import type { Namespace, Target } from './targets.ts';

/** The relay and client that a result or a stop was delivered to. */
export interface Recipient {
  relayId: string;
  processId: number;
  clientName?: string;
}

export interface PartialRead extends Namespace {
  /** Changes with each read, so that a confirmation does not outlast the read that it was about. */
  id: string;
  /** In milliseconds since 1970. */
  time: number;
  recipient: Recipient;
  /** All names of the document. */
  targets: Target[];
  tool: string;
  /** A digest of the arguments that may have selected a part. Empty when there were none. */
  optionsDigest: string;
  /** The result also held other documents. */
  isBatch: boolean;
  /** Set when the result was a collection inside the target, such as `comments`. Only a write that names it counts. */
  collectionNoun?: string;
  /** Unset when the result passed whole and the client truncated it. */
  handle?: string;
  textLength: number;
  /** Sorted and disjoint. */
  shownSpans: Span[];
}

/** `node:crypto` is loaded on first use, to keep it out of the relay's start-up. */
export const computeDigest = (text: string): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', text, 'base64url');

export const createRandomId = (): string => Math.random().toString(36).slice(2);

/** True when `current` is `earlier`, or the same client after the relay of `earlier` has exited. */
export function isSameRecipient(earlier: Recipient, current: Recipient): boolean {
  return (
    earlier.clientName === current.clientName &&
    (earlier.relayId === current.relayId || !isProcessRunning(earlier.processId))
  );
}

function isProcessRunning(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return getErrorCode(error) === 'EPERM';
  }
}

export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const { start, end } of spans.toSorted((first, second) => first.start - second.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

export class PartialReadRegistry {
  readonly #store: GuardStateStore<PartialRead>;
  /** Reads that may not, or could not, be written to the store. */
  #unstoredReads: PartialRead[] = [];
  /** By read id: the clients of this relay that received all of a document which another recipient received in part. */
  #exemptClients = new Map<string, Set<string | undefined>>();

  constructor(home: string, getRetentionDays: () => number) {
    this.#store = new GuardStateStore(home, 'reads', getRetentionDays);
  }

  /** Returns the reads that apply to `recipient`, whichever relay recorded them. */
  list({ clientName }: Recipient): PartialRead[] {
    const reads = [...this.#store.list(), ...this.#unstoredReads];
    if (this.#exemptClients.size > MAX_GUARD_ENTRY_COUNT) {
      const ids = new Set(reads.map(({ id }) => id));
      this.#exemptClients = new Map(this.#exemptClients.entries().filter(([id]) => ids.has(id)));
    }
    return reads.filter(({ id }) => !this.#exemptClients.get(id)?.has(clientName));
  }

  /** Returns true when `read` is in the store. Otherwise it is kept in this relay's memory. */
  add(read: PartialRead, canStore: boolean): boolean {
    try {
      if (canStore) {
        this.#store.add(read);
        return true;
      }
    } catch {
      // The caller decides whether memory is enough.
    }
    this.#unstoredReads = [...this.#unstoredReads.slice(1 - MAX_GUARD_ENTRY_COUNT), read];
    return false;
  }

  isStored(read: PartialRead): boolean {
    return !this.#unstoredReads.includes(read);
  }

  remove(read: PartialRead): void {
    if (this.isStored(read)) this.#store.remove(read);
    else this.#unstoredReads = this.#unstoredReads.filter((other) => other !== read);
  }

  /** Ends the effect of `read` on `recipient`. Another recipient's read still applies to all other recipients. */
  release(read: PartialRead, recipient: Recipient): void {
    if (isSameRecipient(read.recipient, recipient)) this.remove(read);
    else this.#exemptClients.getOrInsertComputed(read.id, () => new Set()).add(recipient.clientName);
  }
}
