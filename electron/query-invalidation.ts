import type { AppEvent, RequestName } from '../src-core/api/ipc-contract.ts';

/** These queries aggregate the whole history, in the engine process that also filters. */
const EXPENSIVE_QUERIES = new Set<RequestName>(['getSavings', 'listServers', 'getStorageUsage']);
const EXPENSIVE_INTERVAL_MS = 1500;
const DEFAULT_INTERVAL_MS = 150;

/** Sends query invalidations to the window in batches, which bounds the query rate during a burst of calls. */
export function createQueryInvalidator(send: (event: AppEvent) => void): (staleQueries: RequestName[]) => void {
  const invalidateExpensive = createBatchSender(EXPENSIVE_INTERVAL_MS, send);
  const invalidateCheap = createBatchSender(DEFAULT_INTERVAL_MS, send);
  return (staleQueries) => {
    invalidateExpensive(staleQueries.filter((name) => EXPENSIVE_QUERIES.has(name)));
    invalidateCheap(staleQueries.filter((name) => !EXPENSIVE_QUERIES.has(name)));
  };
}

function createBatchSender(intervalMs: number, send: (event: AppEvent) => void): (staleQueries: RequestName[]) => void {
  const pending = new Set<RequestName>();
  const flush = throttle(intervalMs, () => {
    send({ type: 'stale', requests: [...pending] });
    pending.clear();
  });
  return (staleQueries) => {
    for (const name of staleQueries) pending.add(name);
    if (staleQueries.length > 0) flush();
  };
}

/** Calls `callback` at most once per `intervalMs`, on the leading and the trailing edge. */
export function throttle(intervalMs: number, callback: () => void): () => void {
  let isThrottled = false;
  let hasPendingCall = false;
  return function callThrottled(): void {
    hasPendingCall = isThrottled;
    if (isThrottled) return;
    isThrottled = true;
    setTimeout(() => {
      isThrottled = false;
      if (hasPendingCall) callThrottled();
    }, intervalMs);
    callback();
  };
}
