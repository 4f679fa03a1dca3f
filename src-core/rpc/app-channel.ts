import { connect, type Socket } from 'node:net';
import manifest from '../../package.json' with { type: 'json' };
import type { CallReport, ServerReport } from '../api/engine-service.ts';
import { waitForSettlement } from '../common/async.ts';
import { readAddress } from './address.ts';
import { Link } from './link.ts';
import {
  createEngineUnavailableError,
  LINK_PROTOCOL_VERSION,
  type BridgeHello,
  type Channel,
  type LinkMessage,
  type LinkRequest,
  type Notification,
} from './protocol.ts';

const RECONNECT_DELAY_MS = 2000;
const HANDSHAKE_TIMEOUT_MS = 1500;
/** The maximum number of call reports queued while disconnected. */
const MAX_UNSENT_CALLS = 500;
/** Reports stay queued while the socket buffers more than this, which means that the app has stopped reading. */
const MAX_BUFFERED_BYTES = 1024 * 1024;

/** A bridge's channel to the app. Reconnects automatically, and rejects requests promptly while disconnected. */
export class AppChannel implements Channel {
  readonly #home: string;
  readonly #log: (message: string) => void;
  #report: ServerReport;
  #socket: Socket | undefined;
  /** Set when the handshake has succeeded. */
  #link: Link | undefined;
  /** Settles on the handshake or its timeout. A suspended app accepts the connection, and replies when it resumes. */
  #handshake: Promise<unknown> | undefined;
  #unsentCalls: CallReport[] = [];
  #unsentReport: ServerReport | undefined;
  #reconnectTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(home: string, serverName: string, log: (message: string) => void) {
    this.#home = home;
    this.#log = log;
    this.#report = { server: serverName, state: 'starting' };
    this.#connect();
  }

  async request(request: LinkRequest, signal?: AbortSignal): Promise<LinkMessage> {
    this.#connect();
    if (!this.#link) await this.#handshake;
    if (!this.#link) throw createEngineUnavailableError('The Winnow app is not running.');
    return this.#link.request(request, signal);
  }

  notify(...[name, value]: Notification): void {
    if (name === 'reportServer') {
      // `hello` repeats the state, and has no use for the definitions.
      this.#report = { ...this.#report, ...value, tools: undefined };
      this.#unsentReport = { ...this.#unsentReport, ...value };
    } else if (name === 'reportCalls') {
      this.#unsentCalls = this.#unsentCalls.concat(value).slice(-MAX_UNSENT_CALLS);
    }
    this.#sendReports();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#reconnectTimer);
    await this.#handshake;
    const socket = this.#socket;
    if (socket) await waitForSettlement(new Promise<void>((resolve) => socket.end(resolve)), HANDSHAKE_TIMEOUT_MS);
  }

  #sendReports(): void {
    const link = this.#link;
    if (!link || (!link.hasPendingRequests && this.#socket!.writableLength > MAX_BUFFERED_BYTES)) return;
    if (this.#unsentReport) link.notify('reportServer', this.#unsentReport);
    if (this.#unsentCalls.length > 0) link.notify('reportCalls', this.#unsentCalls);
    this.#unsentReport = undefined;
    this.#unsentCalls = [];
  }

  #connect(): void {
    if (this.#socket || this.#isClosed) return;
    const address = readAddress(this.#home);
    if (!address) return this.#scheduleReconnect();
    const socket = (this.#socket = connect({ path: address.path }));
    const { promise: handshakeDone, resolve: endHandshake } = Promise.withResolvers<void>();
    this.#handshake = waitForSettlement(handshakeDone, HANDSHAKE_TIMEOUT_MS);

    const link = new Link(socket, {
      onNotification: (...[name, appHello]) => {
        if (name !== 'hello') return;
        if (appHello.key !== address.hubKey) socket.destroy();
        else if (appHello.protocol === LINK_PROTOCOL_VERSION) this.#attach(link);
        else
          this.#log(
            `The app is version ${appHello.version} and this bridge ${manifest.version}. Restart the client to filter.`,
          );
        endHandshake();
      },
      onUnresponsive: () => socket.destroy(),
      onClose: () => {
        this.#socket = this.#link = undefined;
        endHandshake();
        this.#scheduleReconnect();
      },
    });
    const hello: BridgeHello = {
      key: address.bridgeKey,
      protocol: LINK_PROTOCOL_VERSION,
      version: manifest.version,
      pid: process.pid,
      report: this.#report,
    };
    link.notify('hello', hello);
  }

  #attach(link: Link): void {
    this.#link = link;
    this.#sendReports();
  }

  #scheduleReconnect(): void {
    if (this.#isClosed) return;
    this.#reconnectTimer =
      this.#reconnectTimer?.refresh() ?? setTimeout(() => this.#connect(), RECONNECT_DELAY_MS).unref();
  }
}
