import { getErrorCode, getErrorMessage } from '../common/errors.ts';
import type { Backend } from './backend.ts';
import { HttpError, SignInRequiredError } from './http/errors.ts';
import { CONTROL_TIMEOUT_MS } from './http/request.ts';
import { createListRequest, type RpcRequest } from './messages.ts';
import type { UpstreamHealth } from './upstream.ts';

const MIN_RECHECK_DELAY_MS = 5000;
const MAX_RECHECK_DELAY_MS = 60_000;
const FAILURE_CODES = [
  'unreachable',
  'connection-lost',
  'timed-out',
  'redirected',
  'refresh-failed',
  'scope-refused',
  'tokens-unreadable',
  'not-mcp',
  'not-mcpd',
];
/** Other 4xx statuses concern one request. */
const FAILURE_STATUSES = [403, 404, 410];
/** A healthy server may reject the first, and a proxy may close the long-lived streams of the others. */
const UNMONITORED_METHODS = ['server/discover', 'subscriptions/listen', 'tasks/result'];
/** These can succeed without credentials, or without reaching a daemon. */
const INCONCLUSIVE_METHODS = ['initialize', 'ping'];

/** Derives a remote server's health from its requests, and lists the tools of a failed server until it recovers. */
export class HealthMonitor {
  readonly #backend: Backend;
  readonly #isDaemon: boolean;
  readonly #onChange: (health: UpstreamHealth) => void;
  #state: UpstreamHealth['state'] = 'running';
  /** Supplies the protocol revision for a recheck. */
  #lastFailedRequest: RpcRequest | undefined;
  #recheckTimer: NodeJS.Timeout | undefined;
  #recheckDelayMs = MIN_RECHECK_DELAY_MS;
  #isClosed = false;

  constructor(backend: Backend, isDaemon: boolean, onChange: (health: UpstreamHealth) => void) {
    this.#backend = backend;
    this.#isDaemon = isDaemon;
    this.#onChange = onChange;
  }

  get isSignInNeeded(): boolean {
    return this.#state === 'sign-in-needed' && !this.#isClosed;
  }

  /** Forwards `request` to the backend, and updates the health from its outcome. */
  async request(request: RpcRequest, signal: AbortSignal): Promise<string> {
    if (UNMONITORED_METHODS.includes(request.method)) return this.#backend.request(request, signal);
    try {
      const reply = await this.#backend.request(request, signal);
      if (!INCONCLUSIVE_METHODS.includes(request.method)) this.#setHealth({ state: 'running' });
      return reply;
    } catch (error) {
      const health = signal.aborted ? undefined : this.classifyError(error, request);
      if (health) {
        this.#lastFailedRequest = request;
        this.#setHealth(health);
      }
      throw error;
    }
  }

  /** Returns undefined when `error` concerns only `request`. */
  classifyError(error: unknown, request: RpcRequest): UpstreamHealth | undefined {
    if (error instanceof SignInRequiredError) return { state: 'sign-in-needed' };
    if (!(error instanceof HttpError)) {
      const isFailure = FAILURE_CODES.includes(getErrorCode(error) ?? '');
      return isFailure ? { state: 'failed', error: getErrorMessage(error) } : undefined;
    }
    // A daemon reports a tool's own error with an HTTP status.
    if (this.#isDaemon && request.method !== 'tools/list') return undefined;
    if (error.status < 500 && !FAILURE_STATUSES.includes(error.status)) return undefined;
    // The history stores this message, and the response body may quote the arguments.
    return { state: 'failed', error: `The server answered HTTP ${error.status}.` };
  }

  /** Updates the health without waiting for the client's next request. Never rejects. */
  async recheck(): Promise<void> {
    if (!this.#lastFailedRequest || this.#state === 'running' || this.#isClosed) return;
    const signal = AbortSignal.timeout(CONTROL_TIMEOUT_MS);
    await this.request(createListRequest(this.#lastFailedRequest), signal).catch(() => {});
    this.#scheduleRecheck();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#recheckTimer);
  }

  #setHealth(health: UpstreamHealth): void {
    if (health.state === this.#state || this.#isClosed) return;
    this.#state = health.state;
    this.#recheckDelayMs = MIN_RECHECK_DELAY_MS;
    this.#scheduleRecheck();
    this.#onChange(health);
  }

  #scheduleRecheck(): void {
    clearTimeout(this.#recheckTimer);
    if (this.#state !== 'failed') return;
    this.#recheckTimer = setTimeout(() => void this.recheck(), this.#recheckDelayMs).unref();
    this.#recheckDelayMs = Math.min(this.#recheckDelayMs * 2, MAX_RECHECK_DELAY_MS);
  }
}
