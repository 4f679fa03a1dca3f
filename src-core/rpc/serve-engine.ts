import { Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { EngineAppService, EngineEvent } from '../api/engine-app-service.ts';
import type { EngineService } from '../api/engine-service.ts';
import { collectGarbage } from '../system/garbage-collection.ts';
import { Link } from './link.ts';
import { dispatchRequest } from './protocol.ts';

const LINK_FILE_DESCRIPTOR = 3;
/** Calls come in bursts. An idle task between two of them takes CPU time from a local server, and delays its result. */
const IDLE_DELAY_MS = 2000;

interface ServedEngine extends EngineService, EngineAppService {
  subscribe(listener: (event: EngineEvent) => void): unknown;
  close(): Promise<void>;
}

type IdleTask = () => Promise<unknown>;

/** Serves the engine to the parent process, and runs `idleTasks` between requests. Exits when the link closes. */
export function serveEngine(createEngine: () => ServedEngine, idleTasks: IdleTask[] = []): void {
  // Programs that the engine starts must not inherit this variable.
  delete process.env['ELECTRON_RUN_AS_NODE'];
  const engine = createEngine();
  engine.subscribe((event) => link.notify('event', event));
  const initialBytes = getUsedBytes();
  const api = Object.assign(engine, {
    async measureRetainedBytes() {
      collectGarbage();
      return getUsedBytes() - initialBytes;
    },
  });

  let lastRequestTime = -Infinity;
  const link = new Link(new Socket({ fd: LINK_FILE_DESCRIPTOR }), {
    onRequest: (request, signal) =>
      dispatchRequest(api, request, signal).finally(() => (lastRequestTime = performance.now())),
    // A notification has no caller to report an error to, and a lost report must not stop filtering.
    onNotification: (...[method, value]) => void dispatchRequest(api, { method, value }).catch(() => {}),
    onClose: () => void Promise.try(() => engine.close()).finally(() => process.exit(0)),
  });
  link.notify('ready', undefined);
  // Idle tasks are only optimizations, so their errors must not stop filtering.
  const isIdle = (): boolean => !link.isServing && performance.now() - lastRequestTime >= IDLE_DELAY_MS;
  runWhileIdle(idleTasks, isIdle).catch(() => {});
}

async function runWhileIdle(tasks: IdleTask[], isIdle: () => boolean): Promise<void> {
  for (const task of tasks) {
    await setImmediate();
    while (!isIdle()) await setTimeout(IDLE_DELAY_MS);
    await task();
  }
}

function getUsedBytes(): number {
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
