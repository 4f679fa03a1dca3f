import { getErrorMessage } from '../common/errors.ts';

const PRUNE_DELAY_MS = 5000;
const PRUNE_INTERVAL_MS = 3_600_000;

/** Prunes shortly after start, shortly after a result is stored, and hourly. Its timers do not keep the process alive. */
export class RetentionScheduler {
  readonly #prune: () => Promise<void>;
  readonly #intervalTimer = setInterval(() => this.schedulePruning(), PRUNE_INTERVAL_MS).unref();
  #delayTimer: NodeJS.Timeout | undefined;
  #running: Promise<void> = Promise.resolve();

  constructor(prune: () => Promise<void>, warn: (message: string) => void) {
    this.#prune = () => prune().catch((error) => warn(`Old results could not be removed. ${getErrorMessage(error)}`));
    this.schedulePruning();
  }

  schedulePruning(): void {
    this.#delayTimer ??= setTimeout(() => this.#startPruning(), PRUNE_DELAY_MS).unref();
  }

  /** Runs a scheduled pruning first, so that short-lived processes also prune. */
  close(): Promise<void> {
    clearInterval(this.#intervalTimer);
    if (this.#delayTimer) this.#startPruning();
    return this.#running;
  }

  #startPruning(): void {
    clearTimeout(this.#delayTimer);
    this.#delayTimer = undefined;
    this.#running = this.#running.then(this.#prune);
  }
}
