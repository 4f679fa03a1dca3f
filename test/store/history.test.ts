import { closeSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { insertCalls, listActivity, type LoggedCall } from '../../src-core/store/history-calls.ts';
import { HistoryFile } from '../../src-core/store/history-file.ts';
import { computeSavings, computeSeries } from '../../src-core/store/history-savings.ts';
import { createTempDirectory } from '../support/paths.ts';

const CALL: LoggedCall = {
  time: Date.now(),
  server: 's',
  tool: 't',
  decision: 'view',
  reason: 'intent',
  tokensIn: 10,
  tokensOut: 3,
  tokensSaved: 7,
  addedMs: 1,
};

function openHistory(home = createTempDirectory()) {
  const warn = vi.fn();
  const file = new HistoryFile(home, warn);
  onTestFinished(() => file.close());
  const log = (...calls: LoggedCall[]) => file.runTransaction((database) => insertCalls(database, calls));
  const getSavings = () => file.withDatabase((database) => computeSavings(database, {}));
  return { file, home, path: join(home, 'history.db'), warn, log, getSavings };
}

/** Runs `body` in a child process, with `file`, `log` and `CALL` in scope. */
function runInChildProcess(home: string, body: string) {
  const getModuleUrl = (name: string) => JSON.stringify(new URL(`../../src-core/store/${name}`, import.meta.url));
  const script = `import { HistoryFile } from ${getModuleUrl('history-file.ts')};
    import { insertCalls } from ${getModuleUrl('history-calls.ts')};
    const file = new HistoryFile(${JSON.stringify(home)}, console.error), CALL = ${JSON.stringify(CALL)};
    const log = (...calls) => file.runTransaction((database) => insertCalls(database, calls));
    ${body}`;
  return execa(process.execPath, ['--input-type=module', '-e', script]);
}

test('keeps every row when eight processes create the database concurrently', { tags: 'slow' }, async () => {
  const { home, getSavings } = openHistory();
  const createWriteScript = (server: number) =>
    `for (let n = 0; n < 100; n++) await log({ ...CALL, server: '${server}' })`;
  await Promise.all(Array.from({ length: 8 }, (_, server) => runInChildProcess(home, createWriteScript(server))));
  expect((await getSavings()).servers.map(({ calls }) => calls)).toEqual(Array(8).fill(100));
});

test('rolls back and releases the lock when a process is killed in a transaction', async () => {
  const { home, log, getSavings } = openHistory();
  const killedWrite =
    'await file.runTransaction((database) => { insertCalls(database, [CALL]); process.kill(process.pid, 9); })';
  await expect(runInChildProcess(home, killedWrite)).rejects.toMatchObject({ failed: true, stderr: '' });
  await log(CALL);
  expect((await getSavings()).totals.calls).toBe(1);
});

test('rejects a row that exceeds max_page_count, and accepts a smaller one afterwards', async () => {
  const { file, log, getSavings } = openHistory();
  await file.withDatabase((database) => database.exec('PRAGMA max_page_count = 20'));
  await expect(log({ ...CALL, intent: 'x'.repeat(1e6) })).rejects.toThrow('disk is full');
  await log(CALL);
  expect((await getSavings()).totals.calls).toBe(1);
});

test('creates a new database when a page is corrupt', async () => {
  const { home, path, log, getSavings, warn } = openHistory();
  await runInChildProcess(home, 'await log(...Array(2000).fill(CALL)); await file.compact()');
  const descriptor = openSync(path, 'r+');
  writeSync(descriptor, Buffer.alloc(100_000, 0xab), 0, 100_000, 8192);
  closeSync(descriptor);
  await log(CALL);
  expect((await getSavings()).totals.calls).toBe(1);
  expect(warn).toHaveBeenCalledOnce();
});

test.skipIf(process.platform === 'win32')('creates a new database when the open file is deleted', async () => {
  const { path, log, getSavings } = openHistory();
  await log(CALL, CALL);
  rmSync(path);
  await log(CALL);
  expect((await getSavings()).totals.calls).toBe(1);
});

test('migrates a version 1 file, keeps its rows and stores maskedKinds', async () => {
  const { home, file, log } = openHistory();
  await log(CALL);
  await file.withDatabase((database) =>
    database.exec('ALTER TABLE calls DROP COLUMN maskedKinds; PRAGMA user_version = 1'),
  );
  file.close();
  const migrated = openHistory(home);
  const maskedCall = { ...CALL, maskedKinds: ['JWT', 'password'] };
  await migrated.log(maskedCall);
  const { activities } = await migrated.file.withDatabase((database) => listActivity(database, {}));
  expect(activities).toEqual([
    { id: 2, ...maskedCall },
    { id: 1, ...CALL },
  ]);
});

test('lists a masked result that passed whole as changed', async () => {
  const { file, log } = openHistory();
  await log({ ...CALL, decision: 'whole', maskedKinds: ['JWT'] }, { ...CALL, decision: 'whole' });
  const { activities } = await file.withDatabase((database) => listActivity(database, { changedOnly: true }));
  expect(activities.map(({ id }) => id)).toEqual([1]);
});

test('rejects a newer user_version and leaves the file unchanged', async () => {
  const { home, path, log } = openHistory();
  await runInChildProcess(
    home,
    "await file.withDatabase((database) => database.exec('PRAGMA user_version = 3')); await file.compact()",
  );
  const before = readFileSync(path);
  await expect(log(CALL)).rejects.toThrow('newer Winnow');
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('returns 25 hourly points for the day on which daylight saving time ends', async () => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { file, log } = openHistory();
  const period = { from: Date.parse('2026-10-25T00:00+02:00'), to: Date.parse('2026-10-26T00:00+01:00') };
  await log(...Array.from({ length: 25 }, (_, hour) => ({ ...CALL, time: period.from + hour * 3_600_000 })));
  const getCallCounts = (step: 'hour' | 'day') =>
    file.withDatabase((database) => computeSeries(database, { ...period, step }).map((point) => point.calls));
  expect(await getCallCounts('hour')).toEqual(Array(25).fill(1));
  expect(await getCallCounts('day')).toEqual([25]);
});
