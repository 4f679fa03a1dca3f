import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { GuardStateStore, MAX_GUARD_ENTRY_COUNT, pruneGuardState } from '../../../src-core/store/guard-state.ts';
import { createTempDirectory } from '../../support/paths.ts';
import { getResultText } from '../support/records.ts';
import { connect, createLegacyClient, getReferenceServerArgs, createWrapArgs } from '../support/sdk-clients.ts';
import { createTestRelay, createTextResult } from '../support/test-relay.ts';
import { createGuardedRelay, INTENT, MANUAL, PATH } from './fixtures.ts';

const getReadsDirectory = (home: string) => join(home, 'guard', 'reads');

afterEach(() => vi.useRealTimers());

test('a partial read and a stop both survive a restart of the relay', { tags: 'slow' }, async () => {
  const directory = createTempDirectory();
  const path = join(directory, 'harbour.md');
  writeFileSync(path, MANUAL);
  const command = createWrapArgs(getReferenceServerArgs('filesystem', directory));
  async function callInNewRelay(name: string, args: object) {
    const client = await connect(createLegacyClient(), command);
    return getResultText(await client.callTool({ name, arguments: { path, ...args } }).finally(() => client.close()));
  }
  await callInNewRelay('read_text_file', { intent: INTENT });
  expect(await callInNewRelay('write_file', { content: 'new' })).toContain('seen only part');
  expect(readFileSync(path, 'utf8') === MANUAL).toBe(true);
  await callInNewRelay('write_file', { content: 'new' });
  expect(readFileSync(path, 'utf8')).toBe('new');
});

test.each(['claude-ai', 'gemini-cli'])(
  'a whole read in another relay releases the file only there, for a reader named %s',
  async (clientName) => {
    const first = createGuardedRelay({ clientName });
    const second = createGuardedRelay({ home: first.home });
    await first.readPart();
    await second.readAll();
    expect([await second.isStopped(), await first.isStopped()]).toEqual([false, true]);
  },
);

test('a stop in one running relay is not confirmed by the same call in another', async () => {
  const first = createGuardedRelay();
  await first.readPart();
  expect([await first.isStopped(), await createGuardedRelay({ home: first.home }).isStopped()]).toEqual([true, true]);
});

test('the result passes whole when the partial read cannot be stored', async () => {
  const { home, readPart } = createGuardedRelay();
  writeFileSync(join(home, 'guard'), '');
  expect((await readPart()) === MANUAL).toBe(true);
});

test.each([
  ['claude-code', {}, { isGuarded: true, isStored: true }],
  ['claude-ai', {}, { isGuarded: false, isStored: false }],
  ['claude-code', { servers: { test: { filter: false } } }, { isGuarded: true, isStored: false }],
  ['claude-code', { filteringEnabled: false, isFailClosed: true }, { isGuarded: true, isStored: false }],
  ['unknown', { servers: { test: { filter: false } } }, { isGuarded: false, isStored: false }],
])('a file that passes whole to %s without an engine, with settings %j', async (clientName, settings, expected) => {
  const { home, engine, callTool } = createTestRelay([], settings, { clientName });
  engine.filter.mockRejectedValue(new Error('unavailable'));
  await callTool('read_file', { path: PATH }, createTextResult(MANUAL));
  const isGuarded = (await callTool('write_file', { path: PATH })).isError === true;
  expect({ isGuarded, isStored: existsSync(join(home, 'guard')) }).toEqual(expected);
});

test('deleting stored results releases every document', async () => {
  const { readPart, realEngine, isStopped } = createGuardedRelay();
  await readPart();
  await realEngine.deleteStored({ results: true, history: false });
  expect(await isStopped()).toBe(false);
});

test('an entry expires after retentionDays', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { home, readPart, isStopped } = createGuardedRelay({}, { retentionDays: 2 });
  await readPart();
  vi.advanceTimersByTime(3 * 86_400_000);
  expect(await isStopped()).toBe(false);
  pruneGuardState(home, 2);
  expect(readdirSync(getReadsDirectory(home))).toEqual([]);
});

test.skipIf(process.platform === 'win32')(
  'an entry is private, and holds neither content nor other arguments',
  async () => {
    const { home, readPart } = createGuardedRelay();
    await readPart('read_file', { path: PATH, token: 'hunter2' });
    const directory = getReadsDirectory(home);
    const file = join(directory, readdirSync(directory)[0]!);
    expect([directory, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|lighthouse/i);
  },
);

test('the store keeps the newest entries, and skips a damaged file', () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const home = createTempDirectory();
  const openStore = () => new GuardStateStore<{ index: number }>(home, 'reads', () => 7);
  const store = openStore();
  for (let index = 0; index < MAX_GUARD_ENTRY_COUNT + 3; index++) {
    vi.advanceTimersByTime(1);
    store.add({ index });
  }
  writeFileSync(join(getReadsDirectory(home), `${Date.now()}-damaged.json`), '{"version":1,"ent');
  const entries = openStore().list();
  expect([entries.length, entries[0]]).toEqual([MAX_GUARD_ENTRY_COUNT, { index: 3 }]);
});
