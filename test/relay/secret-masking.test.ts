import { globSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseSettings } from '../../src-core/store/settings-file.ts';
import { createRandomText, encodeBase64, SECRET_GENERATORS } from '../masking/generated-secrets.ts';
import { readLoggedCalls } from '../support/activity.ts';
import { createTempDirectory } from '../support/paths.ts';
import { findHandle, getResultText } from './support/records.ts';
import { connect, createLegacyClient, createWrapArgs, getReferenceServerArgs } from './support/sdk-clients.ts';
import { createTestRelay, createTextResult, createTool, LONG_TEXT } from './support/test-relay.ts';

const PLACEHOLDER_PATTERN = /WINNOW_MASKED_GITHUB_TOKEN_[\dA-F]{12}/;
const MASKING_ON = { servers: { test: { maskSecrets: true } } };
const { value: token } = SECRET_GENERATORS['GitHub token'](createRandomText('relay'));

const readToken = async (relay: ReturnType<typeof createTestRelay>) =>
  getResultText(await relay.callTool('read', {}, createTextResult(token)));

describe('in-process relay', () => {
  test('masks nothing by default', async () => {
    expect(await readToken(createTestRelay())).toBe(token);
  });

  test('masks every kind of message and keeps their order while the detectors load', async () => {
    const { sendFromClient, sendFromServer, clientLines } = createTestRelay(undefined, {
      ...MASKING_ON,
      filteringEnabled: false,
    });
    sendFromClient({ id: 1, method: 'tools/call', params: { name: 'read' } });
    sendFromClient({ id: 2, method: 'tools/call', params: { name: 'read' } });
    sendFromClient({ id: 3, method: 'resources/read', params: { uri: 'file:///a' } });
    const resource = { uri: 'file:///a', text: token };
    const messages = [
      { method: 'notifications/progress', params: { progressToken: 1, progress: 1, message: token } },
      { method: 'notifications/message', params: { level: 'info', data: { token } } },
      { id: 1, result: { content: [{ type: 'resource', resource }], structuredContent: { token }, isError: true } },
      { id: 2, error: { code: -32603, message: `Rejected ${token}`, data: [token] } },
      { id: 3, result: { contents: [resource] } },
    ];
    for (const message of messages) sendFromServer(message);
    await vi.waitUntil(() => clientLines.length === messages.length, { timeout: 20_000 });
    const [placeholder] = PLACEHOLDER_PATTERN.exec(clientLines[0]!)!;
    expect(clientLines).toEqual(
      messages.map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }).replaceAll(token, placeholder)),
    );
  });

  test('masks a large result when the engine fails, and gives the engine no secret', async () => {
    const { callTool, engine, settings } = createTestRelay([createTool('read')]);
    Object.assign(settings, MASKING_ON);
    engine.filter.mockRejectedValue(new Error('engine unavailable'));
    const text = getResultText(await callTool('read', {}, createTextResult(`${LONG_TEXT.repeat(10)}${token}`)));
    expect(text.replace(PLACEHOLDER_PATTERN, '')).toBe(LONG_TEXT.repeat(10));
    expect(engine.filter.mock.lastCall![0].line.includes(token)).toBe(false);
  });

  test('masks the output of winnow_query and the stderr of a failed start', async () => {
    const { callTool, engine, relay } = createTestRelay(undefined, MASKING_ON);
    relay.handleServerExit({ error: 'It exited.', stderrTail: `bad ${token}` });
    engine.query.mockResolvedValue({ blocks: [token], isError: false });
    expect(getResultText(await callTool('winnow_query', { handle: 'wn_abcd1234' }))).toMatch(PLACEHOLDER_PATTERN);
    expect(engine.reportServer.mock.lastCall![0].error).toMatch(PLACEHOLDER_PATTERN);
  });

  test('replies with an error when masking fails', async () => {
    const { home, callTool, getLastClientMessage } = createTestRelay(undefined, MASKING_ON);
    mkdirSync(join(home, 'masking'), { recursive: true });
    writeFileSync(join(home, 'masking/key'), 'short');
    expect(await callTool('read', {}, createTextResult(token))).toBeUndefined();
    expect(getLastClientMessage().error.message).toMatch(/masking its secrets failed.*Delete it/);
  });

  test('keeps masking while the settings are unusable, also after a restart, until valid settings disable it', async () => {
    const first = createTestRelay(undefined, MASKING_ON);
    const placeholder = await readToken(first);
    const unusable = parseSettings('').settings;
    Object.assign(first.settings, unusable);
    expect(await readToken(first)).toBe(placeholder);
    expect(await readToken(createTestRelay(undefined, unusable, { home: first.home }))).toBe(placeholder);
    expect(await readToken(createTestRelay(undefined, {}, { home: first.home }))).toBe(token);
    expect(await readToken(createTestRelay(undefined, unusable, { home: first.home }))).toBe(token);
  });

  test('stops a call with a placeholder every time, in a relay that does not mask', async () => {
    const placeholder = await readToken(createTestRelay(undefined, MASKING_ON));
    const { callTool, serverLines } = createTestRelay([createTool('search')]);
    serverLines.length = 0;
    const encoded = ['', 'a', 'ab'].map((prefix) => encodeBase64(prefix + placeholder));
    for (const content of [placeholder, placeholder, ...encoded])
      expect((await callTool('search', { nested: [{ content }] })).isError).toBe(true);
    expect(serverLines).toEqual([]);
    expect(await callTool('search', { intent: placeholder })).toEqual(createTextResult('done'));
  });
});

test.each([
  ['{"servers":{"a":{"maskSecrets":true}}}', 'a'],
  ['{"servers":{"a":{"maskSecrets":false}}}', 'none'],
  ['{"servers":{"a":{"maskSecrets":"yes"}}}', 'a'],
  ['{"servers":{"a":{"maskSecret":true}}}', 'a'],
  ['{"servers":{"a":{"maskSecrets":true,"filter":0}}}', 'a'],
  ['{"servers":{"a":{"tools":{"t":{"maskSecrets":true}}}}}', 'a'],
  ['{"maskSecrets":true}', 'all'],
  ['{"servers":{"maskSecrets":true}}', 'all'],
  ['{"server":{"a":{"maskSecrets":true}}}', 'all'],
  ['{"servers":{"a":{"maskSecrets":true},"a":{}}}', 'all'],
  ['{"servers":{"a":{"maskSecrets":true', 'all'],
  ['{"servers":{"a":{"maskSecrets":false', 'none'],
])('the settings %s mask the server(s): %s', (text, expected) => {
  const { masksAllServers, servers } = parseSettings(text).settings;
  expect(masksAllServers ? 'all' : servers['a']?.maskSecrets ? 'a' : 'none').toBe(expected);
});

test('the built relay masks the filesystem server in views, pages, SQL output and stored files', async () => {
  const directory = createTempDirectory();
  const home = createTempDirectory();
  const [smallPath, largePath] = [join(directory, '.env'), join(directory, 'services.json')];
  const records = Array.from({ length: 4000 }, (_, id) => ({
    id,
    name: `service ${id}`,
    note: id === 7 ? token : 'none',
  }));
  writeFileSync(smallPath, `GITHUB=${token}\n`);
  writeFileSync(largePath, JSON.stringify(records));
  writeFileSync(join(home, 'config.json'), '{"servers":{"files":{"maskSecrets":true}}}');
  const command = createWrapArgs(getReferenceServerArgs('filesystem', directory), home).toSpliced(
    2,
    0,
    '--name',
    'files',
  );
  async function startClient() {
    const client = await connect(createLegacyClient(), command);
    onTestFinished(() => client.close());
    return client;
  }
  let client = await startClient();
  const callTool = (name: string, args: object) => client.callTool({ name, arguments: args });

  const small = await callTool('read_text_file', { path: smallPath });
  const [placeholder] = PLACEHOLDER_PATTERN.exec(getResultText(small))!;
  expect(small.structuredContent).toEqual({ content: `GITHUB=${placeholder}\n` });
  const view = getResultText(
    await callTool('read_text_file', { path: largePath, intent: 'note\nSELECT note FROM result WHERE id = 7' }),
  );
  const handle = findHandle(view);
  expect(view).toContain(placeholder);
  expect(getResultText(await callTool('winnow_query', { handle, page: 1 }))).toContain(placeholder);
  const sql = "SELECT id, lower(note) FROM result WHERE note != 'none'";
  expect(getResultText(await callTool('winnow_query', { handle, sql }))).toContain(placeholder.toLowerCase());
  expect((await callTool('write_file', { path: smallPath, content: getResultText(small) })).isError).toBe(true);
  expect(readFileSync(smallPath, 'utf8')).toContain(token);
  await client.close();

  const calls = await readLoggedCalls(home);
  const reads = calls.filter(({ tool, decision }) => tool === 'read_text_file' && decision !== 'query');
  expect(reads.map(({ maskedKinds }) => maskedKinds)).toEqual([['GitHub token'], ['GitHub token']]);
  expect(calls.find(({ tool }) => tool === 'write_file')).toMatchObject({ decision: 'stopped', reason: 'placeholder' });
  const storedPaths = globSync('**/*', { cwd: home })
    .map((name) => join(home, name))
    .filter((path) => statSync(path).isFile());
  expect(storedPaths.filter((path) => readFileSync(path).includes(token))).toEqual([]);

  writeFileSync(join(home, 'config.json'), '{"serv');
  client = await startClient();
  expect(await callTool('read_text_file', { path: smallPath })).toEqual(small);
}, 90_000);
