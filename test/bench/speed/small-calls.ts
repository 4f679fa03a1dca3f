// Measures the overhead per call and per start-up, with a real server.
import { mkdirSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectRoot } from '../../support/paths.ts';
import { formatTable } from '../eval/table.ts';
import { startProcess, type Client } from './client.ts';
import { CAN_READ_MEMORY, findProcessTree, readMemoryBytes } from './memory.ts';
import { withSessions, type BenchContext, type Route } from './routes.ts';
import { checkLimit, formatNumber, measureInterleaved, type TargetResult, type Report } from './targets.ts';

const WARM_UP_CALLS = 500;
const ROUNDS = 10;
const CALLS_PER_ROUND = 200;
const START_UP_COUNT = 15;
const SETTLE_MS = 1500;
const MANY_CALLS = 10_000;
const MB = 1e6;

const MAX_PERCENT_OF_PEER: Record<string, number> = { wrap: 50, bridge: 65 };
const MAX_START_UP_MS: Record<string, number> = { wrap: 100, bridge: 200 };

function createFilesystemServer(tempDirectory: string) {
  const directory = join(tempDirectory, 'files');
  const path = join(directory, 'note.txt');
  mkdirSync(directory, { recursive: true });
  writeFileSync(path, 'A short note.\n'.repeat(10));
  const script = join(projectRoot, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  async function timeCalls(client: Client, count: number) {
    const times = [];
    while (times.length < count) times.push((await client.call('read_text_file', { path })).ms);
    return times;
  }
  return { server: [process.execPath, script, directory], timeCalls };
}

function compareWithDirect(routes: Route[], medians: number[], heading: string) {
  const direct = medians[routes.findIndex(({ kind }) => kind === 'direct')]!;
  const rows = routes.map((route, index) => ({ ...route, ms: medians[index]!, added: medians[index]! - direct }));
  const lines = rows.map(({ name, ms, added }) => ({
    [heading]: name,
    'Median ms': formatNumber(ms),
    'Added ms': formatNumber(added),
  }));
  return { direct, rows, details: formatTable(lines) };
}

export async function measureSmallCalls({ tempDirectory, routes }: BenchContext): Promise<Report> {
  const { server, timeCalls } = createFilesystemServer(tempDirectory);
  const medians = await withSessions(routes, server, tempDirectory, async (sessions) => {
    const clients = await Promise.all(sessions.map((session) => session.connect()));
    for (const client of clients) await timeCalls(client, WARM_UP_CALLS);
    return measureInterleaved(clients, ROUNDS, (client) => timeCalls(client, CALLS_PER_ROUND));
  });
  const { direct, rows, details } = compareWithDirect(routes, medians, 'A small call');
  const peers = rows.filter(({ kind }) => kind === 'peer').map(({ added }) => added);
  const targets = rows
    .filter(({ kind }) => kind === 'winnow')
    .flatMap(({ name, ms, added }) => {
      const againstDirect = checkLimit(`A small call through \`${name}\`, against direct`, 2.5, 'x', ms / direct);
      if (peers.length === 0) return againstDirect;
      const percentOfPeer = (100 * added) / Math.min(...peers);
      return [
        againstDirect,
        checkLimit('The time that it adds, against the fastest peer', MAX_PERCENT_OF_PEER[name]!, '%', percentOfPeer),
      ];
    });
  return { targets, details };
}

export async function measureStartUp({ tempDirectory, routes }: BenchContext): Promise<Report> {
  const medians = await withSessions(routes, createFilesystemServer(tempDirectory).server, tempDirectory, (sessions) =>
    measureInterleaved(sessions, START_UP_COUNT, async (session) => {
      const client = await session.connect();
      await client.close();
      return [client.startUpMs];
    }),
  );
  const { rows, details } = compareWithDirect(routes, medians, 'Start-up');
  const targets = rows
    .filter(({ kind }) => kind === 'winnow')
    .map(({ name, added }) => checkLimit(`Start-up of \`${name}\`, over direct`, MAX_START_UP_MS[name]!, ' ms', added));
  return { targets, details };
}

async function measureBareRuntimeBytes(executable: string, tempDirectory: string) {
  const script = join(tempDirectory, 'idle.cjs');
  writeFileSync(script, "process.stdin.resume(); process.stdout.write('ready');");
  const { child, stop } = startProcess({ command: [executable, script], env: { ELECTRON_RUN_AS_NODE: '1' } });
  await once(child.stdout, 'data');
  await sleep(SETTLE_MS);
  const bytes = readMemoryBytes([child.pid!], 'private');
  await stop();
  return bytes;
}

export async function measureIdleBridge({ tempDirectory, routes }: BenchContext): Promise<Report> {
  const bridge = routes.find(({ app }) => app);
  if (!bridge || !CAN_READ_MEMORY) return { targets: [] };
  const { server, timeCalls } = createFilesystemServer(tempDirectory);
  const bare = await measureBareRuntimeBytes(bridge.app!.executable, tempDirectory);
  const targets = await withSessions([bridge], server, tempDirectory, async ([session]): Promise<TargetResult[]> => {
    const client = await session!.connect();
    async function measureMegabytesAfter(calls: number) {
      await timeCalls(client, calls);
      await sleep(SETTLE_MS);
      return (readMemoryBytes(findProcessTree([client.pid], server), 'private') - bare) / MB;
    }
    const fresh = await measureMegabytesAfter(0);
    const used = await measureMegabytesAfter(MANY_CALLS);
    const later = await measureMegabytesAfter(2 * MANY_CALLS);
    return [
      checkLimit("An idle bridge's private memory over its bare runtime", 5, ' MB', fresh),
      checkLimit('The same after 10,000 calls', 12, ' MB', used),
      checkLimit('The same after 30,000 calls', 12, ' MB', later),
    ];
  });
  return { targets };
}
