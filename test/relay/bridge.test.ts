import { once } from 'node:events';
import { globSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { getAddressFilePath, readAddress } from '../../src-core/rpc/address.ts';
import { startEngineHub } from '../../src-core/rpc/hub.ts';
import { Link } from '../../src-core/rpc/link.ts';
import { createTempDirectory } from '../support/paths.ts';
import {
  createBinWithFaultyEngine,
  waitUntil,
  listProcessTree,
  realEngine,
  startApp,
  startRelay,
  getSupportPath,
  findRunningProcesses,
} from './support/processes.ts';
import { findHandle, createRecordsJson, ZEPPELIN_INTENT } from './support/records.ts';

const RECORD_ARGUMENTS = { count: 500, answer: 'pier nine' };
const ORIGINAL_TEXT = createRecordsJson(RECORD_ARGUMENTS.count, RECORD_ARGUMENTS.answer);
const faultyEngine = getSupportPath('faulty-engine.ts');
const isWindows = process.platform === 'win32';

function startBridge(home: string, options = {}) {
  const relay = startRelay({ mode: 'bridge', home, ...options });
  return {
    ...relay,
    fetchRecords: (intent = ZEPPELIN_INTENT) => relay.text('records', { ...RECORD_ARGUMENTS, intent }),
  };
}

async function startInProcessHub(engineScript: string, options = {}) {
  const settings = { home: createTempDirectory(), engineScript, ...options };
  const hub = await startEngineHub(settings);
  onTestFinished(() => hub.close());
  return { hub, home: settings.home, about: () => hub.engine.readOriginal({ handle: '' }) as Promise<any> };
}

test("the app's engine filters and logs, and handles stay readable once the app has quit", async () => {
  const { hub, home } = await startInProcessHub(realEngine);
  const reasons: string[] = [];
  hub.onEvent((event) => event.type === 'call' && reasons.push(event.activity.reason));
  const relay = startBridge(home);
  await relay.request('initialize', { clientInfo: { name: 'claude-ai' } });
  await relay.request('tools/list');
  const view = await waitUntil(
    async () => findHandle(await relay.fetchRecords()) ?? Promise.reject(new Error('Not yet.')),
  );
  await relay.text('echo', { text: 'small' });
  await waitUntil(() => expect(reasons).toEqual(expect.arrayContaining(['intent', 'small'])));
  expect(hub.listBridges()).toMatchObject([
    { pid: relay.child.pid, compatible: true, report: { server: 'test', state: 'running', client: 'claude-ai' } },
  ]);

  await hub.close();
  expect(await relay.fetchRecords()).toBe(ORIGINAL_TEXT);
  expect(await relay.text('winnow_query', { handle: view, sql: 'SELECT * FROM result WHERE id = 96' })).toContain(
    'user96',
  );
});

test.skipIf(isWindows).each([
  ['quits', (app: any) => app.stdin.end()],
  ['is killed', (app: any) => app.kill('SIGKILL')],
])('when the app %s in mid-call the result passes whole, and filtering resumes by itself', async (_, stop) => {
  const home = createTempDirectory();
  const app = await startApp(home, faultyEngine);
  const processTree = listProcessTree(app.child.pid!);
  const relay = startBridge(home);
  await waitUntil(async () => expect(await relay.fetchRecords()).toBe('a view'));
  const reply = relay.fetchRecords('wait');
  await waitUntil(() => expect(app.stderr()).toContain('got wait'));
  stop(app.child);
  expect(await reply).toBe(ORIGINAL_TEXT);
  await waitUntil(() => expect(findRunningProcesses(processTree)).toEqual([]));
  await startApp(home, faultyEngine);
  await waitUntil(async () => expect(await relay.fetchRecords()).toBe('a view'));
  expect(relay.unmatchedLines).toEqual([]);
});

test.skipIf(isWindows)(
  'results pass whole while the app is suspended, and filtering resumes after SIGCONT',
  { tags: 'slow' },
  async () => {
    const home = createTempDirectory();
    const app = await startApp(home, faultyEngine);
    const relay = startBridge(home);
    await waitUntil(async () => expect(await relay.fetchRecords()).toBe('a view'));
    app.child.kill('SIGSTOP');
    expect([await relay.fetchRecords(), await relay.fetchRecords()]).toEqual([ORIGINAL_TEXT, ORIGINAL_TEXT]);
    app.child.kill('SIGCONT');
    await waitUntil(async () => expect(await relay.fetchRecords()).toBe('a view'));
    expect(relay.unmatchedLines).toEqual([]);
  },
);

test('a bridge attaches to an app that starts later, and reports the earlier calls', async () => {
  const home = createTempDirectory();
  const relay = startBridge(home);
  await relay.request('tools/list');
  expect(await relay.fetchRecords()).toBe(ORIGINAL_TEXT);
  const { hub } = await startInProcessHub(realEngine, { home });
  await waitUntil(async () => expect(JSON.stringify(await hub.engine.listActivity({}))).toContain('engine-away'));
  expect(await hub.engine.listServers()).toMatchObject([{ server: 'test', state: 'running' }]);
});

test('twenty bridges start concurrently, and each gets its own view', { tags: 'slow' }, async () => {
  const { hub, home } = await startInProcessHub(realEngine);
  const relays = Array.from({ length: 20 }, () => startBridge(home));
  await waitUntil(() => expect(hub.listBridges()).toHaveLength(20));
  const fetchRecords = (relay: any, n: number) =>
    relay.text('records', { count: 500, answer: `pier ${n}!`, intent: ZEPPELIN_INTENT });
  const views = await Promise.all(relays.map(fetchRecords));
  expect(views.map((view) => [/pier (\d+)!/.exec(view)![1], view.length < 8000])).toEqual(
    relays.map((_, n) => [`${n}`, true]),
  );
  for (const { child } of relays) child.stdin.end();
  await waitUntil(() => expect(hub.listBridges()).toEqual([]));
});

test('a bridge with another protocol version passes results whole, and both sides report the mismatch', async () => {
  const bin = createBinWithFaultyEngine();
  // The bundler chooses the chunk that holds the version.
  for (const path of globSync(join(dirname(bin), '*.js'))) {
    writeFileSync(
      path,
      readFileSync(path, 'utf8').replace(/(?<=\bprotocol(?::| ===) )(?:\d+|LINK_PROTOCOL_VERSION)\b/g, '-1'),
    );
  }
  const { hub, home } = await startInProcessHub(faultyEngine);
  const relay = startBridge(home, { bin });
  expect(await relay.fetchRecords()).toBe(ORIGINAL_TEXT);
  await waitUntil(() => expect(hub.listBridges()).toMatchObject([{ compatible: false }]));
  await waitUntil(() => expect(relay.stderr()).toContain('Restart the client'));
});

test.skipIf(isWindows).each(['short', 'long '.repeat(30)])(
  'only the user can reach the socket of a home named %s',
  async (name) => {
    const { home } = await startInProcessHub(faultyEngine, { home: join(createTempDirectory(), name) });
    const { path } = readAddress(home)!;
    expect([path, dirname(path), getAddressFilePath(home)].map((each) => statSync(each).mode & 0o077)).toEqual([
      0, 0, 0,
    ]);
    const relay = startBridge(home);
    await waitUntil(async () => expect(await relay.fetchRecords()).toBe('a view'));
  },
);

test('the app rejects a peer without its key, and a second app cannot start', async () => {
  const { hub, home } = await startInProcessHub(faultyEngine);
  const socket = connect(readAddress(home)!.path);
  const link = new Link(socket, {});
  await expect(link.request({ method: 'query' })).rejects.toThrow('does not take');
  link.notify('hello', { key: 'stale', protocol: 0, version: '' });
  await once(socket, 'close');
  expect(hub.listBridges()).toEqual([]);
  await expect(startEngineHub({ home, engineScript: faultyEngine })).rejects.toMatchObject({ code: 'already-running' });
});

test('after a large job the engine is replaced, and the new one receives the secrets', async () => {
  const { hub, home, about } = await startInProcessHub(faultyEngine, { recycleDelayMs: 200 });
  await hub.engine.setSecrets({ deepseekApiKey: 'a-test-key' });
  const { pid } = await about();
  await startBridge(home).text('megabytes', { count: 5 });
  await waitUntil(() => expect(findRunningProcesses([pid])).toEqual([]));
  const { secrets, env } = await about();
  expect(secrets).toEqual({ deepseekApiKey: 'a-test-key' });
  expect(JSON.stringify(env)).not.toMatch(/a-test-key|ELECTRON_RUN_AS_NODE/);
});

test.skipIf(isWindows)(
  '10,000 mixed calls while the app is killed at random: none lost, doubled or misdelivered',
  { tags: 'slow', timeout: 300_000 },
  async () => {
    const [BRIDGES, CALLERS, CALLS_EACH] = [4, 5, 500];
    const home = createTempDirectory();
    let app = await startApp(home);
    const relays = Array.from({ length: BRIDGES }, () => startBridge(home));
    let seed = 1;
    const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
    const counts = { views: 0, whole: 0, kills: 0, wrong: [] as string[] };
    let viewsUntilKill = 20;
    let restarting: Promise<unknown> | undefined;

    async function restart() {
      app.child.kill('SIGKILL');
      await app.exited;
      app = await startApp(home);
      counts.kills++;
      viewsUntilKill = 50 + random() * 100;
      restarting = undefined;
    }

    async function callOnce(relay: ReturnType<typeof startBridge>, tag: string) {
      if (random() < 0.9) return (await relay.text('echo', { text: tag, intent: 'x' })) === tag;
      const text = await relay.text('records', { count: 100, answer: tag, intent: ZEPPELIN_INTENT });
      const isView = findHandle(text) !== undefined;
      counts[isView ? 'views' : 'whole']++;
      if (isView && !restarting && --viewsUntilKill <= 0) restarting = restart();
      // Calls race with the kill, but must not all complete during the restart.
      if (!isView) await restarting;
      return isView ? text.includes(tag) : text === createRecordsJson(100, tag);
    }

    const callers = relays.flatMap((relay, r) =>
      Array.from({ length: CALLERS }, async (_, c) => {
        for (let n = 0; n < CALLS_EACH; n++) {
          const tag = `<${r}-${c}-${n}>`;
          if (!(await callOnce(relay, tag))) counts.wrong.push(tag);
        }
      }),
    );
    await Promise.all(callers);
    await restarting;
    expect(counts.wrong).toEqual([]);
    expect(Math.min(counts.views, counts.whole, counts.kills)).toBeGreaterThan(1);
    for (const relay of relays) {
      expect(await relay.text('calls')).toBe(String(CALLERS * CALLS_EACH + 1));
      expect(relay.unmatchedLines).toEqual([]);
    }
  },
);
