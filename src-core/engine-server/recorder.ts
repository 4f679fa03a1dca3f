import type { EngineEvent } from '../api/engine-app-service.ts';
import type { ServerReport } from '../api/engine-service.ts';
import { getErrorMessage } from '../common/errors.ts';
import { insertCalls, type LoggedCall } from '../store/history-calls.ts';
import type { HistoryFile } from '../store/history-file.ts';
import { recordListingCost, updateServer } from '../store/history-servers.ts';
import { chargeIntent, measureDefinitions } from './accounting.ts';

/** A batch is written after this long without a new entry, so that writing does not delay a burst of calls. */
const DEBOUNCE_MS = 100;
const MAX_DELAY_MS = 1000;
/** A larger batch would delay calls and other processes' writes. */
const MAX_BATCH_SIZE = 500;

/** Writes the history in batches, after the replies are sent. A failed write loses only its rows. */
export class Recorder {
  readonly #file: HistoryFile;
  readonly #emit: (event: EngineEvent) => void;
  readonly #warn: (message: string) => void;
  /** Each is evaluated when its batch is written, so that no reply waits for token counting. */
  readonly #calls: (() => LoggedCall)[] = [];
  readonly #reports: { report: ServerReport; time: number }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #waitingSince = 0;
  #writing: Promise<void> = Promise.resolve();
  #lastFailure: string | undefined;

  constructor(file: HistoryFile, emit: (event: EngineEvent) => void, warn: (message: string) => void) {
    this.#file = file;
    this.#emit = emit;
    this.#warn = warn;
  }

  recordCall(createRow: () => LoggedCall): void {
    this.#calls.push(createRow);
    this.#scheduleFlush();
  }

  recordServer(report: ServerReport): void {
    this.#reports.push({ report, time: Date.now() });
    this.#scheduleFlush();
  }

  /** Resolves when every queued entry is written or dropped. Never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#writing = this.#writing.then(() => this.#drainQueue()));
  }

  #scheduleFlush(): void {
    if (this.#timer) {
      if (performance.now() - this.#waitingSince < MAX_DELAY_MS - DEBOUNCE_MS) this.#timer.refresh();
      return;
    }
    this.#waitingSince = performance.now();
    this.#timer = setTimeout(() => void this.flush(), DEBOUNCE_MS);
  }

  async #drainQueue(): Promise<void> {
    while (this.#calls.length > 0 || this.#reports.length > 0) {
      try {
        (await this.#writeBatch()).forEach(this.#emit);
        this.#lastFailure = undefined;
      } catch (error) {
        const failure = `Calls are not being logged. ${getErrorMessage(error)}`;
        if (failure !== this.#lastFailure) this.#warn(failure);
        this.#lastFailure = failure;
      }
      if (this.#calls.length > 0) await new Promise(setImmediate);
    }
  }

  #writeBatch(): Promise<EngineEvent[]> {
    const reports = this.#reports.splice(0).map(({ report, time }) => ({ report: measureDefinitions(report), time }));
    const calls = this.#calls.splice(0, MAX_BATCH_SIZE).map((createRow) => chargeIntent(createRow()));
    return this.#file.runTransaction((database) => [
      ...reports.map(({ report, time }): EngineEvent => {
        if (report.tools) recordListingCost(database, report, time);
        return { type: 'server', server: updateServer(database, report, time) };
      }),
      ...insertCalls(database, calls).map((activity): EngineEvent => ({ type: 'call', activity })),
    ]);
  }
}
