import { waitForSettlement } from '../common/async.ts';
import { LineFramer, writeLine } from '../jsonrpc/framing.ts';
import { forwardStderr, signalGroups } from '../system/child-process.ts';
import { DescendantTracker } from '../system/descendant-tracker.ts';
import type { ServerProcess } from './server-process.ts';
import type { Upstream, UpstreamExit, UpstreamListener } from './upstream.ts';

/** Applies after stdin closes and after each signal. Clients kill the relay four seconds after they close it. */
const SHUTDOWN_STEP_TIMEOUT_MS = 900;
const STDERR_TAIL_BYTES = 600;

/** Connects to a server that has just been spawned. Its descendants are terminated with it. */
export function openStdioUpstream(server: ServerProcess, listener: UpstreamListener): Upstream {
  const { child, watchdog } = server;
  const descendants = new DescendantTracker(child, (processes) => watchdog.setProcesses(processes));
  const framer = new LineFramer(listener);
  let stderrTail: Buffer = Buffer.alloc(0);
  let closing: Promise<void> | undefined;

  const exited = server.exited.then((exit): UpstreamExit => (closing ? {} : exit));
  const streamsClosed = new Promise((resolve) => child.on('close', resolve));

  child.stdout.on('data', (chunk: Buffer) => {
    framer.push(chunk);
    // A scan for each chunk would delay a long line.
    if (framer.hasPartialLine) descendants.scheduleScan();
    else descendants.requestScan();
  });
  child.stdin.on('drain', () => listener.onDrain());
  forwardStderr(child.stderr);
  child.stderr.on('data', (chunk: Buffer) => {
    stderrTail = Buffer.concat([stderrTail, chunk.subarray(-STDERR_TAIL_BYTES)]).subarray(-STDERR_TAIL_BYTES);
  });

  async function shutDown(): Promise<void> {
    // List the groups first: the descendants are reparented when the server exits.
    const groupIds = await descendants.listProcessGroups();
    child.stdin.end();
    await waitForSettlement(exited, SHUTDOWN_STEP_TIMEOUT_MS);
    child.stdout.resume();
    signalGroups(groupIds, 'SIGTERM');
    await waitForSettlement(streamsClosed, SHUTDOWN_STEP_TIMEOUT_MS);
    signalGroups(groupIds, 'SIGKILL');
    await waitForSettlement(exited, SHUTDOWN_STEP_TIMEOUT_MS);
    watchdog.cancel();
    child.stdout.destroy();
    const exit = await Promise.race([exited, Promise.resolve<UpstreamExit>({})]);
    // After a crash, an unterminated line is a truncated message.
    if (!exit.error) framer.flush();
    listener.onExit({ ...exit, stderrTail: stderrTail.toString().trim() });
  }

  const close = (): Promise<void> => (closing ??= shutDown());
  // A broken pipe usually means that the server is exiting, and the exit status gives the reason.
  const closeAfterExit = (): void => void waitForSettlement(exited, SHUTDOWN_STEP_TIMEOUT_MS).then(close);
  child.stdin.on('error', closeAfterExit);
  child.stdout.on('end', closeAfterExit);
  void exited.then(close);

  return {
    send(line) {
      descendants.scheduleScan();
      return !child.stdin.writable || writeLine(child.stdin, line);
    },
    pause: () => void (closing ?? child.stdout.pause()),
    resume: () => void child.stdout.resume(),
    close,
  };
}
