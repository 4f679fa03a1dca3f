import { spawn, type ChildProcess } from 'node:child_process';
import { availableParallelism } from 'node:os';
import type { Duplex } from 'node:stream';
import type { EngineEvent } from '../api/engine-app-service.ts';
import { waitForSettlement } from '../common/async.ts';
import { forwardStderr, NEW_PROCESS_GROUP_OPTIONS, signalGroups, startWatchdog } from '../system/child-process.ts';
import { Link } from './link.ts';
import type { Channel, LinkMessage, LinkRequest, Notification } from './protocol.ts';

/** A request of this size occupies an engine for longer than a second engine takes to start. */
const HUGE_REQUEST_BYTES = 32 * 1024 * 1024;
const UNRESPONSIVE_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 3000;
const DEFAULT_V8_POOL_SIZE = 4;

const getRuntimeFlags = (): string[] => [
  // By default the young generation grows by about 50 MB while a large result is parsed, with no gain in speed.
  '--max-semi-space-size=8',
  // With few cores, V8's compiler threads would compete with the main thread.
  `--v8-pool-size=${Math.min(DEFAULT_V8_POOL_SIZE, Math.max(1, availableParallelism() - 1))}`,
];

export interface EngineChildOptions {
  home: string;
  /** The path of `engine-process.js`. */
  engineScript: string;
  /** The Node or Electron executable. Defaults to `process.execPath`. */
  execPath?: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
}

export interface EngineChildListener {
  onEvent(event: EngineEvent): void;
  /** `errorMessage` is undefined after `stop`. */
  onExit(errorMessage: string | undefined): void;
}

/** One engine process. The link uses a dedicated pipe, so that a library's output to stdout cannot corrupt it. */
export class EngineChild implements Channel {
  /** Set when the engine has sent `ready`. */
  isReady = false;
  /** The request that was in progress when the process exited. */
  fatalRequest: LinkRequest | undefined;
  readonly #child: ChildProcess;
  readonly #pipe: Duplex;
  readonly #link: Link;
  readonly #pendingRequests = new Map<LinkRequest, Promise<unknown>>();
  readonly #exited: Promise<void>;
  #isStopping = false;

  constructor(options: EngineChildOptions, listener: EngineChildListener) {
    this.#child = spawn(options.execPath ?? process.execPath, [...getRuntimeFlags(), options.engineScript], {
      ...NEW_PROCESS_GROUP_OPTIONS,
      env: { ...process.env, ...options.env, WINNOW_HOME: options.home, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'overlapped'],
    });
    const watchdog = startWatchdog(this.#child);
    this.#pipe = this.#child.stdio[3] as Duplex;
    this.#exited = new Promise<void>((resolve) => this.#child.on('exit', () => resolve()).on('error', () => resolve()));
    void this.#exited.then(() => {
      this.#kill();
      watchdog.cancel();
    });
    forwardStderr(this.#child.stderr!);

    let errorMessage = 'The engine stopped unexpectedly.';
    this.#link = new Link(this.#pipe, {
      onNotification: (...[name, value]) => {
        if (name === 'ready') this.isReady = true;
        else if (name === 'event') listener.onEvent(value);
      },
      onUnresponsive: (elapsedMs) => {
        if (elapsedMs < UNRESPONSIVE_TIMEOUT_MS && !(this.isReady && this.#link.isOldestCancelled)) return;
        errorMessage = 'The engine stopped answering and was ended.';
        this.#kill();
      },
      onClose: () => {
        if (!this.#link.isOldestCancelled) this.fatalRequest = this.#pendingRequests.keys().next().value;
        if (!this.#isStopping) this.#kill();
        listener.onExit(this.#isStopping ? undefined : this.isReady ? errorMessage : 'The engine could not start.');
      },
    });
  }

  /** Whether a new request would be delayed by an unresponsive process or a huge request. */
  get isBusy(): boolean {
    return (this.isReady && this.#link.isUnresponsive) || [...this.#pendingRequests.keys()].some(isHugeRequest);
  }

  request(request: LinkRequest, signal?: AbortSignal): Promise<LinkMessage> {
    const reply = this.#link.request(request, signal).finally(() => this.#pendingRequests.delete(request));
    this.#pendingRequests.set(request, reply);
    return reply;
  }

  notify(...notification: Notification): void {
    this.#link.notify(...notification);
  }

  /** Stops the process when its pending requests have settled. */
  async stopWhenIdle(): Promise<void> {
    await Promise.allSettled(this.#pendingRequests.values());
    await this.stop();
  }

  /** Closes the link so that the engine flushes its writes, and kills it after `STOP_TIMEOUT_MS`. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#pipe.end();
    if (!(await waitForSettlement(this.#exited, STOP_TIMEOUT_MS))) this.#kill();
    await this.#exited;
  }

  #kill(): void {
    if (this.#child.pid !== undefined) signalGroups([this.#child.pid], 'SIGKILL');
  }
}

export function isHugeRequest(request: LinkRequest): boolean {
  return (request.payload?.length ?? 0) >= HUGE_REQUEST_BYTES;
}
