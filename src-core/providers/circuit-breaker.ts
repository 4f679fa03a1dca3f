import type { LlmHealth, LlmName } from '../api/llm.ts';

const FAILURE_THRESHOLD = 3;
const INITIAL_COOLDOWN_MS = 30_000;
const MAX_COOLDOWN_MS = 600_000;

/**
 * Opens after `FAILURE_THRESHOLD` consecutive failures, for a cooldown that doubles each time. After the cooldown it is
 * half-open, and admits one trial call.
 */
export class CircuitBreaker {
  readonly #provider: LlmName;
  readonly #onChange: () => void;
  #failureCount = 0;
  #openCount = 0;
  #openUntil = 0;
  #trialDeadline = 0;
  #message?: string;

  constructor(provider: LlmName, onChange: () => void) {
    this.#provider = provider;
    this.#onChange = onChange;
  }

  get health(): LlmHealth {
    const [provider, message] = [this.#provider, this.#message];
    if (Date.now() < this.#openUntil) return { provider, state: 'cooldown', message, cooldownUntil: this.#openUntil };
    return message === undefined ? { provider, state: 'ready' } : { provider, state: 'failing', message };
  }

  get isClosed(): boolean {
    return this.#openCount === 0;
  }

  /** Admits a call that ends by `deadline` and returns undefined, or returns the reason for rejecting it. */
  admitCall(deadline: number): string | undefined {
    if (this.isClosed) return undefined;
    if (Date.now() < Math.max(this.#openUntil, this.#trialDeadline)) {
      return `The LLM is skipped after repeated failures. ${this.#message}`;
    }
    this.#trialDeadline = deadline;
    return undefined;
  }

  recordSuccess(): void {
    if (this.#message === undefined) return;
    this.#failureCount = this.#openCount = this.#openUntil = this.#trialDeadline = 0;
    this.#message = undefined;
    this.#onChange();
  }

  recordFailure(message: string): void {
    // Calls that were in flight when the circuit opened do not extend the cooldown.
    if (Date.now() < this.#openUntil) return;
    this.#message = message;
    if (++this.#failureCount >= FAILURE_THRESHOLD) {
      this.#openUntil = Date.now() + Math.min(INITIAL_COOLDOWN_MS * 2 ** this.#openCount++, MAX_COOLDOWN_MS);
      this.#trialDeadline = 0;
    }
    this.#onChange();
  }
}
