import type { ToolCall } from '../api/call.ts';
import type { LlmHealth, LlmSecrets } from '../api/llm.ts';
import type { Settings } from '../api/settings.ts';
import { CircuitBreaker } from './circuit-breaker.ts';
import { Connection } from './connection.ts';
import { getDefaultAddresses, createHeadlessContext, type ProviderAddresses } from './destinations.ts';
import { LlmCall, type ProviderSession } from './llm-call.ts';
import { createProvider } from './provider.ts';

export type { LlmCall };

export interface LlmServiceOptions {
  getSettings: () => Settings;
  /** Returns the API keys stored by the app. */
  getSecrets?: () => LlmSecrets;
  /** Set by `wrap` and `filter`, which have no window for keys and consent. */
  isHeadless?: boolean;
  /** Called whenever `getHealth()` changes, except when a cooldown expires at `cooldownUntil`. */
  onHealth?: (health: LlmHealth) => void;
  /** Defaults to `process.env`. Its `PATH` is searched for Gemini CLI. */
  environment?: NodeJS.ProcessEnv;
  addresses?: ProviderAddresses;
}

export interface LlmService {
  /** Returns undefined when no LLM is configured. May be called after the result has arrived. */
  startCall(call: ToolCall, mayNarrow?: boolean): LlmCall | undefined;
  getHealth(): LlmHealth;
  /** Replaces a failing session, which discards its circuit breaker and its latency estimate. */
  resetHealth(): void;
  close(): void;
}

export function createLlmService(options: LlmServiceOptions): LlmService {
  const { environment = process.env, addresses = getDefaultAddresses(environment) } = options;
  let current:
    | { configKey: string; controller: AbortController; session?: ProviderSession; connection?: Connection }
    | undefined;

  const getHealth = (): LlmHealth =>
    refreshSession().session?.circuitBreaker.health ?? { provider: 'embedded', state: 'off' };
  const emitHealth = (): void => options.onHealth?.(getHealth());

  /** Creates a new session, and aborts the previous one, when the provider choice, keys or consent have changed. */
  function refreshSession(): NonNullable<typeof current> {
    const { llmProvider: provider, llmConfig } = options.getSettings();
    const { model, endpoint, agreedDestinations } = llmConfig;
    const secrets = options.getSecrets?.() ?? {};
    const configKey = JSON.stringify([provider, model, endpoint, agreedDestinations, secrets]);
    if (current?.configKey === configKey) return current;

    const previous = current;
    const controller = new AbortController();
    const next: typeof current = { configKey, controller };
    if (provider !== 'embedded') {
      const choice = { provider, model, endpoint };
      const context = { addresses, environment, secrets, agreedDestinations };
      const connection = new Connection(
        choice,
        options.isHeadless ? createHeadlessContext(choice, context) : context,
        controller.signal,
      );
      next.connection = connection;
      next.session = {
        provider: createProvider(provider, connection),
        circuitBreaker: new CircuitBreaker(provider, emitHealth),
        closed: controller.signal,
      };
    }
    current = next;
    previous?.controller.abort();
    if (previous) emitHealth();
    return next;
  }

  return {
    startCall(call, mayNarrow = false) {
      const { session, connection } = refreshSession();
      if (!session) return undefined;
      // A warm-up error is ignored, because the first request fails with the same error and reports it.
      if (session.circuitBreaker.health.state !== 'cooldown') connection?.warmUp().catch(() => {});
      return new LlmCall(session, call, options.getSettings().llmConfig.timeoutMs, mayNarrow);
    },
    getHealth,
    resetHealth() {
      if (getHealth().message === undefined) return;
      current?.controller.abort();
      current = undefined;
      emitHealth();
    },
    close: () => current?.controller.abort(),
  };
}
