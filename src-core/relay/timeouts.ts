import type { Settings } from '../api/settings.ts';

const BASE_FILTER_TIMEOUT_MS = 12_000;
const FILTER_MS_PER_MEGABYTE = 120;
const MIN_FILTER_TIMEOUT_MS = 2000;
/** The default call timeout of some clients. */
const CLIENT_TIMEOUT_MS = 60_000;
const MAX_CALL_DURATION_MS = 55_000;

export const QUERY_TIMEOUT_MS = 45_000;

/** Returns how long filtering may take before the result passes whole. `elapsedMs` is the call's duration so far. */
export function computeFilterTimeout(settings: Settings, byteCount: number, elapsedMs: number): number {
  const llmTimeoutMs = settings.llmProvider === 'embedded' ? 0 : settings.llmConfig.timeoutMs;
  const timeoutMs = BASE_FILTER_TIMEOUT_MS + llmTimeoutMs + (byteCount / 1e6) * FILTER_MS_PER_MEGABYTE;
  // A client that is still waiting after `CLIENT_TIMEOUT_MS` has a longer timeout.
  const remainingMs =
    elapsedMs > CLIENT_TIMEOUT_MS
      ? MAX_CALL_DURATION_MS
      : Math.max(MAX_CALL_DURATION_MS - elapsedMs, MIN_FILTER_TIMEOUT_MS);
  return Math.min(timeoutMs, remainingMs);
}
