import { LRUCache } from 'lru-cache';
import type { ToolCall } from '../api/call.ts';
import type { PartialResult } from '../api/engine-service.ts';
import type { Settings } from '../api/settings.ts';
import type { FilterResult } from '../engine/pipeline.ts';
import type { BackendName } from './model-manager.ts';

const MAX_CACHED_CHARACTERS = 16_000_000;

export interface CachedDecision {
  outcome: FilterResult;
  partial?: PartialResult;
  /** The backends that returned no result. The entry is valid only while they stay unavailable. */
  unavailableBackends: BackendName[];
  llmFailure?: string;
}

/** Caches filter outcomes, and the calls for which the LLM did not change the view. */
export class DecisionCache {
  /** Values are JSON, since a view's strings may be slices that retain the whole result in memory. */
  #entries: LRUCache<string, string> | undefined;
  #limits = '';

  /** `contentKey` identifies the content and the result's other relevant properties. */
  get(contentKey: string, call: ToolCall, settings: Settings): CachedDecision | undefined {
    const json = this.#getCache(settings)?.get(createCacheKey(contentKey, call, settings));
    return json === undefined ? undefined : (JSON.parse(json) as CachedDecision);
  }

  set(contentKey: string, call: ToolCall, settings: Settings, decision: CachedDecision): void {
    this.#getCache(settings)?.set(createCacheKey(contentKey, call, settings), JSON.stringify(decision));
  }

  /** Applies to the same call with any content, as when a model polls a changing list. */
  markLlmUnhelpful(call: ToolCall, settings: Settings): void {
    this.#getCache(settings)?.set(createCacheKey(null, call, settings), '');
  }

  wasLlmUnhelpful(call: ToolCall, settings: Settings): boolean {
    return this.#getCache(settings)?.has(createCacheKey(null, call, settings)) ?? false;
  }

  clear(): void {
    this.#entries?.clear();
  }

  /** Recreates the cache when its limits change. Returns undefined when either limit is 0. */
  #getCache({ filterCacheSize: max, filterCacheTtl: seconds }: Settings): LRUCache<string, string> | undefined {
    const limits = `${max} ${seconds}`;
    if (limits === this.#limits) return this.#entries;
    this.#limits = limits;
    const sizeCalculation = (value: string, key: string): number => value.length + key.length;
    const isEnabled = max > 0 && seconds > 0;
    this.#entries = isEnabled
      ? new LRUCache({ max, ttl: seconds * 1000, maxSize: MAX_CACHED_CHARACTERS, sizeCalculation })
      : undefined;
    return this.#entries;
  }
}

function createCacheKey(contentKey: string | null, call: ToolCall, settings: Settings): string {
  const { tokenThreshold, embeddedModel, embeddedModelName, llmProvider, llmConfig } = settings;
  return JSON.stringify([contentKey, call, tokenThreshold, embeddedModel, embeddedModelName, llmProvider, llmConfig]);
}
