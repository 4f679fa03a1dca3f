import { afterEach, describe, expect, test, vi } from 'vitest';
import type { ServerRules } from '../../../src-core/api/settings.ts';
import { insertCalls } from '../../../src-core/store/history-calls.ts';
import { HistoryFile } from '../../../src-core/store/history-file.ts';
import { parseSettings } from '../../../src-core/store/settings-file.ts';
import { createTempDirectory } from '../../support/paths.ts';
import { createTestRelay, createTextResult, createTool } from '../support/test-relay.ts';

const DETAIL = 'An absolute path';
const inputSchema = { type: 'object', properties: { path: { type: 'string', title: 'Path', description: DETAIL } } };
const TOOLS = ['get_note', 'delete_note'].map((name) =>
  createTool(name, { description: 'First sentence. Second sentence.', inputSchema, annotations: { title: name } }),
);
const [RAN, ARGS] = [createTextResult('done'), { path: '/a' }];
const BRIEF: ServerRules = { definitions: 'brief' };
const HIDDEN: ServerRules = { tools: { delete_note: { hidden: true } } };
const HIDDEN_JSON = '"tools": { "delete_note": { "hidden": true } }';

afterEach(() => void vi.useRealTimers());

/** `config` is the rules of the server, or the text of `config.json`. */
async function startRelay(config: ServerRules | string, home = createTempDirectory(), tools: object[] = TOOLS) {
  const text = typeof config === 'string' ? config : JSON.stringify({ servers: { test: config } });
  const testRelay = createTestRelay(undefined, parseSettings(text).settings, { home });
  testRelay.sendFromClient({ id: 1, method: 'tools/list' });
  testRelay.sendResult({ tools });
  await testRelay.relay.waitUntilIdle();
  const listedTools: any[] = testRelay.getLastClientMessage().result.tools;
  return { ...testRelay, listedTools, listedNames: listedTools.map(({ name }) => name) };
}

async function logCalls(home: string, tool: string, callCount: number) {
  const counts = { tokensIn: 1, tokensOut: 1, tokensSaved: 0, addedMs: 0 };
  const call = { time: Date.now(), server: 'test', tool, decision: 'whole', reason: 'small', ...counts } as const;
  const file = new HistoryFile(home, console.error);
  await file.runTransaction((database) =>
    insertCalls(
      database,
      Array.from({ length: callCount }, () => call),
    ),
  );
  file.close();
}

test.each([
  ['full', 'First sentence. Second sentence.', inputSchema.properties.path],
  ['compact', 'First sentence. Second sentence.', { type: 'string', description: DETAIL }],
  ['brief', 'First sentence.', { type: 'string' }],
] as const)('%s keeps the name and annotations', async (definitions, description, path) => {
  const { listedTools } = await startRelay({ definitions });
  expect(listedTools[1]).toEqual({ ...TOOLS[1], description, inputSchema: { type: 'object', properties: { path } } });
  expect(listedTools[0].inputSchema.properties).toHaveProperty('intent');
});

describe('brief', () => {
  test('winnow_query returns a full definition, also for a name with a prefix', async () => {
    const { callTool, serverLines } = await startRelay(BRIEF);
    const { content } = await callTool('winnow_query', { tool: 'mcp__test__delete_note' });
    expect(JSON.parse(content[0].text)).toMatchObject({
      name: 'delete_note',
      inputSchema: { properties: { path: { description: DETAIL } } },
    });
    expect((await callTool('winnow_query', { tool: 'undelete_note' })).isError).toBe(true);
    expect(serverLines).toHaveLength(1);
    expect(await callTool('delete_note', ARGS)).toEqual(RAN);
  });

  test('a read runs immediately, and the first modifying call returns the definition instead of running', async () => {
    const { callTool, serverLines } = await startRelay(BRIEF);
    expect(await callTool('get_note', ARGS)).toEqual(RAN);
    expect(await callTool('delete_note', ARGS)).toEqual({
      content: [{ type: 'text', text: expect.stringContaining(DETAIL) }],
      isError: true,
    });
    expect(serverLines).toHaveLength(2);
    expect(await callTool('delete_note', { path: '/b' })).toEqual(RAN);
  });

  test('modifying calls that were sent together are all stopped', async () => {
    const { callTool, serverLines } = await startRelay(BRIEF);
    await Promise.all([callTool('delete_note', ARGS), callTool('delete_note', { path: '/b' })]);
    expect(serverLines).toHaveLength(1);
  });

  test('the definition is sent again to another conversation, and after ten minutes', async () => {
    const { callTool } = await startRelay(BRIEF);
    const deleteNote = (conversationId: string) => callTool('delete_note', ARGS, RAN, { _meta: { conversationId } });
    await deleteNote('first');
    expect(await deleteNote('first')).toEqual(RAN);
    expect((await deleteNote('second')).isError).toBe(true);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 601_000 });
    expect((await deleteNote('first')).isError).toBe(true);
  });

  test('a modifying call is stopped for a client that calls without listing', async () => {
    const { callTool, sendResult, serverLines } = createTestRelay(undefined, { servers: { test: BRIEF } });
    const result = callTool('delete_note', ARGS);
    await vi.waitUntil(() => serverLines.length > 0, { timeout: 10_000 });
    sendResult({ tools: TOOLS });
    expect((await result).isError).toBe(true);
    expect(serverLines).toHaveLength(1);
  });

  test('only an error about the arguments gains the definition', async () => {
    const { callTool, startCall, sendFromServer, getLastClientMessage } = await startRelay(BRIEF);
    const createError = (text: string) => ({ ...createTextResult(text), isError: true });
    expect((await callTool('get_note', {}, createError('path is required'))).content).toMatchObject([
      { text: 'path is required' },
      { text: expect.stringContaining(DETAIL) },
    ]);
    expect(await callTool('get_note', ARGS, createError('Timed out'))).toEqual(createError('Timed out'));
    sendFromServer({ id: startCall('get_note', {}), error: { code: -32602, message: 'No path', data: 1 } });
    expect(getLastClientMessage().error).toEqual({
      code: -32602,
      message: expect.stringMatching(`^No path\n.*${DETAIL}`),
      data: 1,
    });
  });

  test('often used tools stay in full, and are selected again only after the rules change', async () => {
    const home = createTempDirectory();
    await logCalls(home, 'delete_note', 5);
    await logCalls(home, 'get_note', 4);
    const first = await startRelay(BRIEF, home);
    expect(first.listedTools.slice(0, 2).map((tool) => JSON.stringify(tool).includes(DETAIL))).toEqual([false, true]);
    expect(await first.callTool('delete_note', ARGS)).toEqual(RAN);

    await logCalls(home, 'get_note', 50);
    expect((await startRelay(BRIEF, home)).clientLines).toEqual(first.clientLines.slice(0, 1));
    expect((await startRelay('{ "servers": ', home)).listedTools).toEqual(first.listedTools);
    expect(JSON.stringify((await startRelay({ ...BRIEF, ...HIDDEN }, home)).listedTools[0])).toContain(DETAIL);
  });

  test('a server with its own winnow_query is listed in compact', async () => {
    const { listedTools } = await startRelay(BRIEF, undefined, [...TOOLS, createTool('winnow_query')]);
    expect(JSON.stringify(listedTools[1])).toContain(DETAIL);
  });
});

describe('hidden', () => {
  const UNREACHABLE = { listedNames: ['get_note', 'winnow_query'], errorFlags: [true, true], forwardedCount: 0 };

  async function probeDeleteNote(config: string, home?: string) {
    const { listedNames, callTool, serverLines } = await startRelay(config, home);
    const results = [await callTool('delete_note', ARGS), await callTool('winnow_query', { tool: 'delete_note' })];
    return { listedNames, errorFlags: results.map(({ isError }) => isError), forwardedCount: serverLines.length - 1 };
  }

  test.each([
    ['a valid rule', `{ ${HIDDEN_JSON} }`],
    ['an invalid value', '{ "tools": { "delete_note": { "hidden": "yes" } } }'],
    ['a misspelled key', '{ "tools": { "delete_note": { "hide": true } } }'],
    ['a duplicate key', '{ "tools": { "delete_note": { "hidden": true, "hidden": false } } }'],
    ['an error in another rule of the server', `{ "definitions": "tiny", ${HIDDEN_JSON} }`],
    ['an error in another rule of the tool', '{ "tools": { "delete_note": { "hidden": true, "filter": 0 } } }'],
  ])('the tool is neither listed nor called with %s', async (_title, rules) => {
    expect(await probeDeleteNote(`{ "filteringEnabled": false, "servers": { "test": ${rules} } }`)).toEqual(
      UNREACHABLE,
    );
  });

  test.each([
    ['cannot be parsed', `{ "servers": { "test": { ${HIDDEN_JSON} }`],
    ['names the server twice', `{ "servers": { "test": { ${HIDDEN_JSON} }, "test": {} } }`],
  ])('the last valid rules apply while config.json %s', async (_title, text) => {
    const { home } = await startRelay(HIDDEN);
    expect(await probeDeleteNote(text, home)).toEqual(UNREACHABLE);
    expect((await startRelay({}, home)).listedNames).toContain('delete_note');
    expect((await startRelay(text, home)).listedNames).toContain('delete_note');
  });

  test('a change applies from the next call, without a new listing', async () => {
    const { callTool, settings } = await startRelay({});
    settings.servers = { test: HIDDEN };
    expect((await callTool('delete_note', ARGS)).isError).toBe(true);
    settings.servers = {};
    expect(await callTool('delete_note', ARGS)).toEqual(RAN);
  });

  test('a server whose tools are all hidden lists no winnow_query', async () => {
    expect((await startRelay(HIDDEN, undefined, TOOLS.slice(1))).listedTools).toEqual([]);
  });
});
