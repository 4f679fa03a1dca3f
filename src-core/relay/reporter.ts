import type { CallReport, EngineService, ServerReport } from '../api/engine-service.ts';
import type { UpstreamHealth } from '../upstreams/upstream.ts';

const BATCH_DELAY_MS = 200;
const MAX_BATCH_SIZE = 200;

/** Reports the server's state and the calls that bypassed the engine. Calls are sent in batches, after their replies. */
export class Reporter {
  clientName: string | undefined;
  readonly #engine: EngineService;
  readonly #serverName: string;
  #pendingReports: CallReport[] = [];
  #health: UpstreamHealth = { state: 'running' };
  #timer: NodeJS.Timeout | undefined;

  constructor(engine: EngineService, serverName: string) {
    this.#engine = engine;
    this.#serverName = serverName;
  }

  reportCall(report: CallReport): void {
    if (this.#pendingReports.push(report) >= MAX_BATCH_SIZE) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH_DELAY_MS).unref();
  }

  reportState(report: Omit<ServerReport, 'server' | 'client'>): void {
    // Winnow answers some requests for an unavailable server, and those replies do not mean that it is running.
    const health = report.state === 'running' ? this.#health : undefined;
    this.#engine.reportServer({ server: this.#serverName, client: this.clientName, ...report, ...health });
  }

  reportHealth(health: UpstreamHealth): void {
    this.#health = health;
    // An explicit undefined replaces the `error` of a report that is still queued.
    this.reportState({ error: undefined, ...health });
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#pendingReports.length > 0) this.#engine.reportCalls(this.#pendingReports);
    this.#pendingReports = [];
  }
}
