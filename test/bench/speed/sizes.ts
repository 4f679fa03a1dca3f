// Measures every interface on every format and size.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { winnowBin } from '../../support/paths.ts';
import type { Client } from './client.ts';
import { SIZES, writeInput, type FormatName, type Size } from './inputs.ts';
import { CAN_READ_MEMORY, readMemoryBytes } from './memory.ts';
import { PROBES } from './probes.ts';
import { createEmptyHome, withSessions, type BenchContext, type Route, type Session } from './routes.ts';
import { computeMedian } from './targets.ts';
import { timeFollowUp, timeFirstCall, findReplyFailure, getInputServerCommand, type Sample } from './timed-calls.ts';

/** The measurement of one interface on one input. */
export interface Measurement extends Sample {
  format: FormatName;
  size: Size;
  name: string;
  /** Peak memory above idle, as a multiple of the input size. */
  peak?: number;
}

type Result = Omit<Measurement, 'format' | 'size'>;

export const QUERY = 'winnow_query';
export const COMPARED_ROUTES = ['direct', 'wrap', 'jmunch-mcp'];
export const COMPARED_FORMATS: FormatName[] = ['json', 'log', 'csv'];
export const COMPARED_SIZES: Size[] = ['1MB', '10MB'];
/** A ratio of two differences magnifies noise, so the compared routes are interleaved in this many sessions each. */
const COMPARED_SESSION_COUNT = 5;
const SAMPLE_COUNTS: Record<Size, number> = { '10KB': 5, '1MB': 3, '10MB': 3, '100MB': 1 };
/** A warm-up call excludes JIT compilation, which occurs once per session. */
const WARM_UP_BYTES = 200_000;
/** A peer that exceeds this latency is skipped at larger sizes. */
const MAX_PEER_LATENCY_MS = 300;
/** A peer that exceeds this latency gets one sample. */
const MAX_REPEATED_PEER_MS = 2000;
/** `bridge` and `filter` share the engine with `wrap`, so without `--full` they run 100 MB of these formats only. */
const FULL_SIZE_FORMATS: FormatName[] = ['json', 'log', 'yaml'];

const isLarge = (size: Size) => SIZES[size] >= SIZES['10MB'];

const summarizeSamples = (name: string, samples: Sample[]): Result => ({
  name,
  ms: computeMedian(samples.map(({ ms }) => ms)),
  failure: samples.find(({ failure }) => failure)?.failure,
});

async function timeCalls(session: Session, client: Client, input: string, size: Size, idleBytes: number) {
  const { route } = session;
  const firstCalls: Sample[] = [];
  const queries: (Sample & { name: string })[] = [];
  let peak: number | undefined;
  for (let sample = 0; sample < SAMPLE_COUNTS[size]; sample++) {
    const first = await timeFirstCall(client, route, input, PROBES[sample % PROBES.length]);
    firstCalls.push(first);
    if (CAN_READ_MEMORY && isLarge(size) && route.kind !== 'direct')
      peak ??= (readMemoryBytes(session.getPids(), 'peak') - idleBytes) / SIZES[size];
    if (route.kind === 'peer' && first.ms > MAX_REPEATED_PEER_MS) break;
    if (route.name !== 'wrap' || !first.handle) continue;
    queries.push({ name: QUERY, ...(await timeFollowUp(client, first.handle, PROBES[(sample + 1) % PROBES.length]!)) });
  }
  const followUps = Array.from(
    Map.groupBy(queries, ({ name }) => name),
    ([name, samples]) => summarizeSamples(name, samples),
  );
  return [{ ...summarizeSamples(route.name, firstCalls), peak }, ...followUps];
}

function timeSession(route: Route, tempDirectory: string, format: FormatName, sizes: Size[]) {
  return withSessions([route], getInputServerCommand(tempDirectory), tempDirectory, async ([session]) => {
    const client = await session!.connect();
    await timeFirstCall(client, route, writeInput(tempDirectory, format, WARM_UP_BYTES));
    const idleBytes = readMemoryBytes(session!.getPids(), 'resident');
    const measurements: Measurement[] = [];
    for (const size of sizes) {
      const results = await timeCalls(
        session!,
        client,
        writeInput(tempDirectory, format, SIZES[size]),
        size,
        idleBytes,
      );
      measurements.push(...results.map((result) => ({ ...result, format, size })));
    }
    return measurements;
  });
}

async function timeRoute(route: Route, tempDirectory: string, format: FormatName, sizes: Size[]) {
  const measurements: Measurement[] = [];
  // Each large input runs in new processes, so that its peak memory excludes earlier results.
  for (const group of Map.groupBy(sizes, (size) => isLarge(size) && size).values()) {
    if (route.kind === 'peer' && measurements.some(({ ms }) => ms > MAX_PEER_LATENCY_MS)) break;
    measurements.push(...(await timeSession(route, tempDirectory, format, group)));
  }
  return measurements;
}

async function timeComparisonSessions({ tempDirectory, routes }: BenchContext, format: FormatName, sizes: Size[]) {
  const comparedRoutes = routes.filter(({ name }) => COMPARED_ROUTES.includes(name));
  if (!COMPARED_FORMATS.includes(format) || comparedRoutes.length < COMPARED_ROUTES.length) return [];
  const measurements: Measurement[] = [];
  for (const size of sizes.filter((each) => COMPARED_SIZES.includes(each))) {
    for (let round = 1; round < COMPARED_SESSION_COUNT; round++)
      for (const route of comparedRoutes)
        measurements.push(...(await timeSession(route, tempDirectory, format, [size])));
  }
  return measurements;
}

/** Returns the median over the sessions of each interface and input. */
const mergeSessions = (measurements: Measurement[]): Measurement[] =>
  Array.from(Map.groupBy(measurements, ({ format, size, name }) => `${format} ${size} ${name}`).values(), (group) => ({
    ...group[0]!,
    ...summarizeSamples(group[0]!.name, group),
  }));

/** Times `winnow filter` from spawn to exit. */
async function timeFilter(tempDirectory: string, format: FormatName, size: Size): Promise<Measurement> {
  const { env, remove } = createEmptyHome(tempDirectory);
  const file = join(tempDirectory, writeInput(tempDirectory, format, SIZES[size]));
  const command = [winnowBin, 'filter', file, '--intent', PROBES[0].intent];
  const { stdout, durationMs } = await execa(process.execPath, command, { env, extendEnv: false, maxBuffer: Infinity });
  remove();
  return { format, size, name: 'filter', ms: durationMs, failure: findReplyFailure(stdout, PROBES[0]) };
}

export async function timeSizes(context: BenchContext, formats: FormatName[], sizes: Size[], isFull: boolean) {
  const { tempDirectory, routes } = context;
  const measurements: Measurement[] = [];
  for (const format of formats) {
    console.error(`  ${format}`);
    const inputs = sizes.map((size) => writeInput(tempDirectory, format, SIZES[size]));
    const reducedSizes =
      isFull || FULL_SIZE_FORMATS.includes(format) ? sizes : sizes.filter((size) => size !== '100MB');
    for (const route of routes)
      measurements.push(...(await timeRoute(route, tempDirectory, format, route.app ? reducedSizes : sizes)));
    measurements.push(...(await timeComparisonSessions(context, format, sizes)));
    for (const size of reducedSizes) measurements.push(await timeFilter(tempDirectory, format, size));
    for (const input of inputs) rmSync(join(tempDirectory, input));
  }
  return mergeSessions(measurements);
}
