import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/paths.ts';
import { createBinWithFaultyEngine, waitUntil, startRelay, findRunningProcesses } from './support/processes.ts';
import { findHandle, createRecordsJson, ZEPPELIN_INTENT } from './support/records.ts';

const RECORD_ARGUMENTS = { count: 500, answer: 'pier nine' };
const ORIGINAL_TEXT = createRecordsJson(RECORD_ARGUMENTS.count, RECORD_ARGUMENTS.answer);
const bin = createBinWithFaultyEngine();

function startWrap(options = {}) {
  const relay = startRelay(options);
  return { ...relay, fetchRecords: (intent: string) => relay.text('records', { ...RECORD_ARGUMENTS, intent }) };
}

test.each(['throw', 'crash', 'exhaust'])(
  'the result passes whole after an engine failure (%s), and filtering resumes',
  async (failureMode) => {
    const { fetchRecords } = startWrap({
      bin,
      env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' },
    });
    expect(await fetchRecords(failureMode)).toBe(ORIGINAL_TEXT);
    expect(await fetchRecords('fine')).toBe('a view');
  },
);

test('a call queued behind one that crashes the engine is filtered by the next engine', async () => {
  const { fetchRecords } = startWrap({
    bin,
    env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' },
  });
  expect(await Promise.all([fetchRecords('exhaust'), fetchRecords('fine')])).toEqual([ORIGINAL_TEXT, 'a view']);
});

test('the result passes whole when the engine hangs, and the engine is replaced', { tags: 'slow' }, async () => {
  const { fetchRecords, stderr } = startWrap({ bin });
  expect(await fetchRecords('spin')).toBe(ORIGINAL_TEXT);
  expect(await fetchRecords('fine')).toBe('a view');
  const pid = Number(/engine (\d+) got spin/.exec(stderr())![1]);
  await waitUntil(() => expect(findRunningProcesses([pid])).toEqual([]));
});

test('the result passes whole when the engine cannot start', async () => {
  const { fetchRecords, stderr, text } = startWrap({ bin: createBinWithFaultyEngine('process.exit(1)') });
  expect(await fetchRecords('fine')).toBe(ORIGINAL_TEXT);
  expect(await text('winnow_query', { handle: 'wn_00000000' })).toContain('call the original tool again');
  await waitUntil(() => expect(stderr()).toContain('The engine could not start'));
});

test('when nothing can be written, results pass whole and no handle is issued', async () => {
  // Even root cannot create a directory below a file.
  const file = join(createTempDirectory(), 'file');
  writeFileSync(file, '');
  expect(await startWrap({ home: join(file, 'home') }).fetchRecords(ZEPPELIN_INTENT)).toBe(ORIGINAL_TEXT);
});

test('corrupt settings and history stop nothing, a bad setting is named, and a change applies immediately', async () => {
  const home = join(createTempDirectory(), 'home');
  mkdirSync(home);
  const save = (text: string) => writeFileSync(join(home, 'config.json'), text);
  save('{"retentionDays":"long"}');
  writeFileSync(join(home, 'history.db'), 'not a database '.repeat(1000));
  const { fetchRecords, stderr } = startWrap({ home });
  expect(findHandle(await fetchRecords(ZEPPELIN_INTENT))).toBeDefined();
  save('{"tokenThreshold":"many","filteringEnabled":false}');
  expect(await fetchRecords(ZEPPELIN_INTENT)).toBe(ORIGINAL_TEXT);
  await waitUntil(() => expect(stderr()).toMatch(/config\.json.*tokenThreshold/s));
  expect(stderr()).not.toMatch(/zeppelin|pier nine/);
});

test('a result nested a million deep is answered, in text and in structuredContent', { tags: 'slow' }, async () => {
  const { call } = startWrap();
  const deep = '['.repeat(1e6) + ']'.repeat(1e6);
  for (const result of [`{"content":[{"type":"text","text":"${deep}"}]}`, `{"structuredContent":${deep}}`]) {
    const reply = await call('literal', { output: `{"id":$ID,"result":${result}}\n`, intent: 'anything' });
    expect(findHandle(reply.result.content[0].text)).toBeDefined();
  }
});
