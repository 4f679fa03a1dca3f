import type { EngineService } from '../api/engine-service.ts';
import { getErrorCode } from '../common/errors.ts';
import { AppChannel } from './app-channel.ts';
import { createEngineClient } from './protocol.ts';
import { Supervisor } from './supervisor.ts';

export interface RelayEngine extends EngineService {
  /** Resolves when the queued reports are delivered or undeliverable. */
  close(): Promise<void>;
}

export interface RelayEngineOptions {
  home: string;
  engineScript: string;
  serverName: string;
  log: (message: string) => void;
}

/** For `wrap`: runs the engine in a child process of the relay. */
export function createChildEngine(options: RelayEngineOptions): RelayEngine {
  const supervisor = new Supervisor({ ...options, keepWarm: true });
  const engine = createEngineClient(supervisor);
  return {
    ...engine,
    // A report starts the child, so early ones are dropped: it loads after the tool list is sent, and never for a
    // client that only probes.
    reportServer(report) {
      if (report.tools || report.error || supervisor.isRunning) engine.reportServer(report);
    },
    close: () => supervisor.close(),
  };
}

/** For `bridge`: uses the app's engine. While the app is unavailable, a child process serves `query`. */
export function createAppEngine(options: RelayEngineOptions): RelayEngine {
  const channel = new AppChannel(options.home, options.serverName, options.log);
  const supervisor = new Supervisor({ ...options, keepWarm: false });
  const appEngine = createEngineClient(channel);
  return {
    ...appEngine,
    query: (request, signal) =>
      appEngine.query(request, signal).catch((error: unknown) => {
        if (getErrorCode(error) !== 'engine-away') throw error;
        return createEngineClient(supervisor).query(request, signal);
      }),
    async close() {
      await Promise.all([channel.close(), supervisor.close()]);
    },
  };
}
