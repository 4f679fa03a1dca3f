import type { EngineEvent, Secrets } from '../api/engine-app-service.ts';
import { getErrorCode } from '../common/errors.ts';
import { EngineChild, isHugeRequest, type EngineChildOptions } from './engine-child.ts';
import {
  createEngineUnavailableError,
  createEngineClient,
  type Channel,
  type LinkMessage,
  type LinkRequest,
  type Notification,
} from './protocol.ts';

const MAX_CHILDREN = 2;
const RESTART_BACKOFF_MS = 5000;
const RECYCLE_DELAY_MS = 40_000;
const LARGE_REQUEST_BYTES = 4 * 1024 * 1024;
const MAX_RETAINED_BYTES = 64 * 1024 * 1024;

export interface SupervisorOptions extends EngineChildOptions {
  /** Whether to keep an engine running while idle. */
  keepWarm: boolean;
  /** The delay before engines are recycled to release memory. */
  recycleDelayMs?: number;
  onEvent?(event: EngineEvent): void;
  /** Receives the reason for an unexpected exit. `message` contains no result data. */
  log?(message: string): void;
}

/** Runs the engine in child processes: starts one on demand and a second while the first is busy, and recycles them. */
export class Supervisor implements Channel {
  readonly #options: SupervisorOptions;
  /** The children that accept new requests, in order of preference. */
  #activeChildren: EngineChild[] = [];
  readonly #runningChildren = new Set<EngineChild>();
  #secrets: Secrets | undefined;
  #nextStartTime = 0;
  #hadLargeRequest = false;
  #recycleTimer: NodeJS.Timeout | undefined;

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  get isRunning(): boolean {
    return this.#activeChildren.length > 0;
  }

  /** Starts an engine before its first request. */
  ensureStarted(): void {
    if (!this.isRunning) this.#startChild();
  }

  async request(request: LinkRequest, signal?: AbortSignal): Promise<LinkMessage> {
    const child = this.#selectChild(request);
    this.#scheduleRecycle(request);
    try {
      return await child.request(request, signal);
    } catch (error) {
      // Retry once if the request was only queued behind the one that crashed the engine.
      if (getErrorCode(error) !== 'engine-away' || child.fatalRequest === request || signal?.aborted) throw error;
      return await this.#selectChild(request).request(request, signal);
    } finally {
      this.#scheduleRecycle(request);
    }
  }

  notify(...notification: Notification): void {
    const child = this.#activeChildren.find(({ isBusy }) => !isBusy) ?? this.#activeChildren[0] ?? this.#startChild();
    child?.notify(...notification);
  }

  /** Sends `secrets` to every current and future child over the link, never through the environment. */
  setSecrets(secrets: Secrets): void {
    this.#secrets = secrets;
    for (const child of this.#activeChildren) child.notify('setSecrets', secrets);
  }

  async close(): Promise<void> {
    this.#nextStartTime = Infinity;
    this.#activeChildren = [];
    clearTimeout(this.#recycleTimer);
    await Promise.all([...this.#runningChildren].map((child) => child.stop()));
  }

  #selectChild(request: LinkRequest): EngineChild {
    // Huge requests are serialized on one child, so that their memory does not add up and the other stays available.
    const available = isHugeRequest(request)
      ? this.#activeChildren[0]
      : this.#activeChildren.find((child) => !child.isBusy);
    const child = available ?? this.#startChild() ?? this.#activeChildren.at(-1);
    if (!child) throw createEngineUnavailableError('The engine is not running.');
    return child;
  }

  #startChild(): EngineChild | undefined {
    if (this.#activeChildren.length >= MAX_CHILDREN || performance.now() < this.#nextStartTime) return undefined;
    const child: EngineChild = new EngineChild(this.#options, {
      onEvent: (event) => this.#options.onEvent?.(event),
      onExit: (errorMessage) => {
        this.#runningChildren.delete(child);
        this.#activeChildren = this.#activeChildren.filter((other) => other !== child);
        if (errorMessage === undefined) return;
        this.#options.log?.(errorMessage);
        if (!child.isReady) this.#nextStartTime = Math.max(this.#nextStartTime, performance.now() + RESTART_BACKOFF_MS);
      },
    });
    if (this.#secrets) child.notify('setSecrets', this.#secrets);
    this.#activeChildren.push(child);
    this.#runningChildren.add(child);
    return child;
  }

  /**
   * Large requests and queries postpone recycling, since they benefit from the engine's caches. Small requests do not.
   */
  #scheduleRecycle({ method, payload }: LinkRequest): void {
    const isLarge = (payload?.length ?? 0) >= LARGE_REQUEST_BYTES;
    this.#hadLargeRequest ||= isLarge;
    if (isLarge || method === 'query') this.#recycleTimer?.refresh();
    this.#recycleTimer ??= setTimeout(
      () => void this.#recycleChildren(),
      this.#options.recycleDelayMs ?? RECYCLE_DELAY_MS,
    ).unref();
  }

  /**
   * Only a new process returns memory to the system, but its caches are empty, so a child below `MAX_RETAINED_BYTES` is
   * kept.
   */
  async #recycleChildren(): Promise<void> {
    this.#recycleTimer = undefined;
    const [first] = this.#activeChildren;
    const canKeep = first && this.#options.keepWarm && !this.#hadLargeRequest;
    const keptChild = canKeep && (await measureRetainedBytes(first)) < MAX_RETAINED_BYTES ? first : undefined;
    this.#hadLargeRequest = false;
    for (const child of this.#activeChildren) if (child !== keptChild) void child.stopWhenIdle();
    this.#activeChildren = this.#activeChildren.filter((child) => child === keptChild);
    if (this.#options.keepWarm) this.ensureStarted();
  }
}

function measureRetainedBytes(child: EngineChild): Promise<number> {
  return createEngineClient(child)
    .measureRetainedBytes()
    .catch(() => Infinity);
}
