import { waitForSettlement } from '../common/async.ts';
import { LineFramer, writeLine } from '../jsonrpc/framing.ts';
import { limitHeapGrowth } from '../system/garbage-collection.ts';
import type { OpenUpstream, UpstreamExit } from '../upstreams/upstream.ts';
import { Relay, type RelayOptions } from './relay.ts';

/** Shutdown timeouts: for the server's last replies, for their views, and for the client to read them. */
const REPLY_DRAIN_TIMEOUT_MS = 2500;
const FILTER_DRAIN_TIMEOUT_MS = 5000;
const STDOUT_DRAIN_TIMEOUT_MS = 1500;
const PARENT_POLL_INTERVAL_MS = 1000;

export interface SessionOptions extends Omit<RelayOptions, 'sendToClient' | 'sendToServer'> {
  open: OpenUpstream;
}

/** Relays between this process's standard streams and a server, until either side ends. */
export async function runSession({ open, ...options }: SessionOptions): Promise<UpstreamExit> {
  limitHeapGrowth();
  const { stdin, stdout } = process;
  const serverExited = Promise.withResolvers<UpstreamExit>();
  const inputEnded = Promise.withResolvers<void>();
  /** Resolves when the client can no longer read replies. */
  const clientDisconnected = Promise.withResolvers<void>();
  let parentPollTimer: NodeJS.Timeout | undefined;

  const upstream = open({
    onLine: (line) => relay.server.handleLine(line),
    onOversized: (edges) => relay.server.handleOversizedLine(edges),
    onHealthChange: (health) => relay.handleServerHealth(health),
    onDrain() {
      clearInterval(parentPollTimer);
      parentPollTimer = undefined;
      stdin.resume();
    },
    onExit(exit) {
      relay.handleServerExit(exit);
      serverExited.resolve(exit);
    },
  });
  const parentPid = process.ppid;
  const relay = new Relay({
    ...options,
    sendToClient(line) {
      if (stdout.writable && !writeLine(stdout, line)) upstream.pause();
    },
    sendToServer(line) {
      if (upstream.send(line)) return;
      stdin.pause();
      // While stdin is paused, its `end` event cannot signal that the client has exited.
      parentPollTimer ??= setInterval(
        () => process.ppid !== parentPid && clientDisconnected.resolve(),
        PARENT_POLL_INTERVAL_MS,
      );
    },
  });

  const framer = new LineFramer({
    onLine: (line) => relay.handleClientLine(line),
    onOversized: (edges) => relay.handleOversizedClientLine(edges),
  });
  stdin.on('data', (chunk: Buffer) => framer.push(chunk));
  stdin.on('end', () => {
    framer.flush();
    inputEnded.resolve();
  });
  stdout.on('drain', () => upstream.resume());
  for (const stream of [stdin, stdout]) stream.on('error', () => clientDisconnected.resolve());
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => clientDisconnected.resolve());

  const flushStdout = (): Promise<unknown> => new Promise((resolve) => stdout.write('', resolve));
  const waitWhileConnected = (promise: Promise<unknown>, timeoutMs: number): Promise<boolean> =>
    waitForSettlement(Promise.race([promise, clientDisconnected.promise]), timeoutMs);

  await Promise.race([
    inputEnded.promise,
    clientDisconnected.promise,
    serverExited.promise.then(() => relay.waitUntilIdle()).then(flushStdout),
  ]);
  await waitWhileConnected(relay.waitUntilIdle(), REPLY_DRAIN_TIMEOUT_MS);
  await upstream.close();
  await waitWhileConnected(relay.waitUntilIdle(), FILTER_DRAIN_TIMEOUT_MS);
  await relay.shutDown();
  await waitWhileConnected(flushStdout(), STDOUT_DRAIN_TIMEOUT_MS);
  return Promise.race([serverExited.promise, Promise.resolve({})]);
}
