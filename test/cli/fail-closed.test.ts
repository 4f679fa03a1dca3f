import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startRelay } from '../relay/support/processes.ts';
import { findHandle, createRecordsJson, ZEPPELIN_INTENT } from '../relay/support/records.ts';
import { sendJson, startJsonServer } from '../support/json-server.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';

const ARGUMENTS = { count: 500, answer: 'pier nine', intent: ZEPPELIN_INTENT };
const RESULT = createRecordsJson(ARGUMENTS.count, ARGUMENTS.answer);
const UNPARSABLE = '{\n  "tokenThreshold": 10\n  "servers": {}\n}';

function createHome(config: string | Buffer) {
  const home = createTempDirectory();
  writeFileSync(join(home, 'config.json'), config);
  return home;
}

const findFilesContaining = (home: string, pattern: RegExp) =>
  readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && pattern.test(readFileSync(join(entry.parentPath, entry.name), 'latin1')))
    .map(({ name }) => name);

const runWinnow = (home: string, args: string[], input = '') =>
  execa(process.execPath, [winnowBin, ...args], { env: { WINNOW_HOME: home }, input, reject: false });

async function stopRelay({ child, exited }: ReturnType<typeof startRelay>) {
  child.stdin.end();
  await exited;
}

test.each([
  ['UTF-16 with a comment', Buffer.from('\ufeff// private\r\n{"servers":{"test":{"filter":false,}}}', 'utf16le')],
  ['a string for a boolean', '{"servers":{"test":{"filter":"false"}}}'],
])('wrap stores no result of a server whose rule is written as %s', async (_, config) => {
  const relay = startRelay({ home: createHome(config) });
  expect(await relay.text('records', ARGUMENTS)).toBe(RESULT);
  await stopRelay(relay);
  expect(findFilesContaining(relay.home, /pier nine/)).toEqual([]);
});

test('wrap stores no result or intent and calls no LLM while config.json is unusable', async () => {
  let requestCount = 0;
  const llm = await startJsonServer((_, response) => sendJson(response, 500, { requestCount: ++requestCount }));
  onTestFinished(() => llm.close());
  const config = { llmProvider: 'vllm', llmConfig: { endpoint: llm.url, model: 'm' }, servers: [] };
  const relay = startRelay({ home: createHome(JSON.stringify(config)) });
  expect(await relay.text('records', ARGUMENTS)).toBe(RESULT);
  writeFileSync(join(relay.home, 'config.json'), UNPARSABLE);
  expect(await relay.text('records', ARGUMENTS)).toBe(RESULT);
  await relay.text('winnow_query', { handle: 'wn_00000000', intent: ZEPPELIN_INTENT });

  writeFileSync(join(relay.home, 'config.json'), '{"embeddedModel":false}');
  expect(findHandle(await relay.text('records', { count: 500, answer: 'gate two', intent: 'gate two' }))).toBeDefined();
  await stopRelay(relay);
  expect(findFilesContaining(relay.home, /gate two/)).not.toEqual([]);
  expect(findFilesContaining(relay.home, /pier nine|Where does/)).toEqual([]);
  expect(requestCount).toBe(0);
  expect(relay.stderr().match(/config\.json, line \d/g)).toEqual(['config.json, line 1', 'config.json, line 3']);
});

test('filter prints its whole input and the line number, and stores nothing', async () => {
  const home = createHome(UNPARSABLE);
  const { stdout, stderr } = await runWinnow(home, ['filter', '-i', ZEPPELIN_INTENT], RESULT);
  expect(stdout).toBe(RESULT);
  expect(stderr).toContain('config.json, line 3: comma expected. Results pass whole and nothing is stored.');
  expect(readdirSync(home)).toEqual(['config.json']);
});

test('doctor fails with the line number', async () => {
  const { stdout, exitCode } = await runWinnow(createHome(UNPARSABLE), ['doctor', '--json', '--no-start']);
  expect(JSON.parse(stdout).checks.filter(({ subject }: any) => subject === 'Settings')).toMatchObject([
    { status: 'failed', message: expect.stringContaining('line 3') },
  ]);
  expect(exitCode).toBe(1);
});
