import type { EngineAppService, EngineEvent } from '../api/engine-app-service.ts';
import type { EngineService } from '../api/engine-service.ts';
import type { Settings } from '../api/settings.ts';
import { pruneGuardState } from '../store/guard-state.ts';
import { pruneCalls } from '../store/history-calls.ts';
import { HistoryFile } from '../store/history-file.ts';
import { pruneOriginals, getRetention } from '../store/originals-pruning.ts';
import { createSettingsReader } from '../store/settings-file.ts';
import { getWinnowHome } from '../system/home.ts';
import { logWarning } from '../system/log.ts';
import { createAppService } from './app-service.ts';
import { Recorder } from './recorder.ts';
import { createRelayService } from './relay-service.ts';
import { ResultFilter } from './result-filter.ts';
import { RetentionScheduler } from './retention.ts';

export interface EngineOptions {
  /** `getWinnowHome()` by default. */
  home?: string;
  /** Receives non-fatal errors, such as a full disk. By default they go to stderr. */
  warn?: (message: string) => void;
}

/** Its methods do not depend on `this`. */
export interface Engine extends EngineService, EngineAppService {
  /** Returns the function that unsubscribes. */
  subscribe(listener: (event: EngineEvent) => void): () => void;
  /** Flushes the history. Call it before the process exits. */
  close(): Promise<void>;
}

export function createEngine({ home = getWinnowHome(), warn = logWarning }: EngineOptions = {}): Engine {
  const listeners = new Set<(event: EngineEvent) => void>();
  const emit = (event: EngineEvent): void => listeners.forEach((listener) => listener(event));
  // Without the app there is no tray, so the state is reported in the client's log.
  listeners.add((event) => {
    if (event.type === 'llm' && event.health.state === 'cooldown') {
      warn(`Filtering goes on without the LLM for now. ${event.health.message}`);
    }
  });
  const getCheckedSettings = createSettingsReader(home);
  const getSettings = (): Settings => getCheckedSettings().settings;
  const environment = { home, getSettings, emit, warn };

  const resultFilter = new ResultFilter(environment);
  const history = new HistoryFile(home, warn);
  const recorder = new Recorder(history, emit, warn);
  const retentionScheduler = new RetentionScheduler(async () => {
    const retention = getRetention(getCheckedSettings());
    if (!retention) return;
    await pruneOriginals(home, retention);
    pruneGuardState(home, retention.retentionDays);
    if (history.getByteSize() === 0) return;
    await history.runTransaction((database) => pruneCalls(database, retention));
    await history.checkpoint();
  }, warn);
  const components = { ...environment, resultFilter, history, recorder, retentionScheduler };

  return {
    ...createRelayService(components),
    ...createAppService(components),
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    async close() {
      await recorder.flush();
      await Promise.all([retentionScheduler.close(), resultFilter.close()]);
      history.close();
    },
  };
}
