// Measures small calls on a connection that is carrying 100 MB, and the time until the memory is released.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from './client.ts';
import { SIZES, writeInput } from './inputs.ts';
import { CAN_READ_MEMORY, readMemoryBytes } from './memory.ts';
import { withSessions, type BenchContext, type Route, type Session } from './routes.ts';
import { checkLimit, computeQuantile, type TargetResult, type Report } from './targets.ts';
import { timeFirstCall, getInputServerCommand } from './timed-calls.ts';

const PAUSE_MS = 5;
const POLL_MS = 1000;
const RELEASE_TIMEOUT_SECONDS = 60;
/** Memory counts as released when usage exceeds idle by at most this. */
const RELEASE_TOLERANCE_BYTES = 50e6;

const getEpochMs = () => performance.timeOrigin + performance.now();

/** Each latency excludes the time before the server finished sending the large result, when it was itself blocked. */
async function measureConcurrentLatencies(client: Client, route: Route, input: string) {
  let isDone = false;
  const startTime = getEpochMs();
  const large = timeFirstCall(client, route, input).finally(() => (isDone = true));
  const latencies: number[] = [];
  const pollServer = async () => {
    while (!isDone) {
      const { ms, text } = await client.call('last_sent', {});
      if (Number(text) > startTime) latencies.push(Math.min(ms, getEpochMs() - Number(text)));
      await sleep(PAUSE_MS);
    }
  };
  const [{ failure }] = await Promise.all([large, pollServer()]);
  if (failure) throw new Error(`Through ${route.name}, 100 MB was ${failure}`);
  return latencies;
}

async function measureReleaseSeconds(session: Session, idleBytes: number) {
  const startTime = getEpochMs();
  const getElapsedSeconds = () => (getEpochMs() - startTime) / 1000;
  while (readMemoryBytes(session.getPids(), 'private') > idleBytes + RELEASE_TOLERANCE_BYTES) {
    if (getElapsedSeconds() > RELEASE_TIMEOUT_SECONDS) return Infinity;
    await sleep(POLL_MS);
  }
  return getElapsedSeconds();
}

export function measureUnderLoad({ tempDirectory, routes }: BenchContext): Promise<Report> {
  const winnowRoutes = routes.filter(({ kind }) => kind === 'winnow');
  return withSessions(winnowRoutes, getInputServerCommand(tempDirectory), tempDirectory, async (sessions) => {
    const targets: TargetResult[] = [];
    const releaseResults: Promise<TargetResult>[] = [];
    for (const session of sessions) {
      const { route } = session;
      const client = await session.connect();
      await timeFirstCall(client, route, writeInput(tempDirectory, 'json', SIZES['10KB']));
      const idleBytes = readMemoryBytes(session.getPids(), 'private');
      const latencies = await measureConcurrentLatencies(
        client,
        route,
        writeInput(tempDirectory, 'json', SIZES['100MB']),
      );
      targets.push(
        checkLimit(
          `Small calls while \`${route.name}\` filters 100 MB, 95th percentile`,
          10,
          ' ms',
          computeQuantile(latencies, 0.95),
        ),
        checkLimit('The slowest of them', 250, ' ms', computeQuantile(latencies, 1)),
      );
      if (!CAN_READ_MEMORY) continue;
      const metric = `Until \`${route.name}\` has released the memory`;
      releaseResults.push(
        measureReleaseSeconds(session, idleBytes).then((seconds) =>
          checkLimit(metric, RELEASE_TIMEOUT_SECONDS, ' s', seconds),
        ),
      );
    }
    return { targets: [...targets, ...(await Promise.all(releaseResults))] };
  });
}
