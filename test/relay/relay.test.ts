import { afterEach, expect, test, vi } from 'vitest';
import { LONG_TEXT, createTestRelay, flushTasks, createTextResult, createTool } from './support/test-relay.ts';

const TOOLS = [createTool('search')];
const waitForAbort = (_: unknown, signal: AbortSignal) =>
  new Promise((_resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
  });

afterEach(() => vi.useRealTimers());

test.each([
  '{ "jsonrpc":"2.0", "id":9007199254740993, "method":"future/thing", "params":{"n":1.50,"s":"\\u00e9"} }\r',
  '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1e0}}',
  '{"jsonrpc":"2.0","id":"unknown","result":{}}',
  '[{"jsonrpc":"2.0","id":1,"method":"ping"}]',
  'not JSON',
  '',
])('%j passes byte for byte in both directions', (line) => {
  const { sendFromClient, sendFromServer, clientLines, serverLines } = createTestRelay();
  sendFromClient(line);
  sendFromServer(line);
  expect({ clientLines, serverLines }).toEqual({ clientLines: [line], serverLines: [line] });
});

test('only intent is removed from a call, and integers above 2^53 keep their digits', () => {
  const { sendFromClient, sendFromServer, serverLines, clientLines } = createTestRelay(TOOLS);
  const createCallLine = (intent: string) =>
    `{"id":18446744073709551615,"method":"tools/call","params":{"name":"search","arguments":{${intent}"n":9007199254740993},"_meta":{"k":1.0}},"x":[]}`;
  const reply = '{"id":18446744073709551615, "result":{"content":[],"structuredContent":{"n":9007199254740993}}}';
  sendFromClient(createCallLine('"intent":"a | b",'));
  sendFromServer(reply);
  expect(serverLines.at(-1)).toBe(createCallLine(''));
  expect(clientLines.at(-1)).toBe(reply);
});

test('replies are matched to calls in any order, and ids of the two directions do not collide', async () => {
  const { sendFromClient, sendFromServer, clientLines, engine } = createTestRelay(TOOLS);
  for (const id of [1, '1']) {
    sendFromClient({ id, method: 'tools/call', params: { name: 'search', arguments: { intent: typeof id } } });
  }
  sendFromServer({ id: 1, method: 'sampling/createMessage', params: { text: LONG_TEXT.repeat(10) } });
  sendFromClient({ id: 1, result: {} });
  sendFromServer({ id: '1', result: createTextResult(LONG_TEXT) });
  sendFromServer({ result: createTextResult(LONG_TEXT.repeat(10)), id: 1, unknown: {} });
  await flushTasks();
  expect(engine.filter.mock.calls.map(([{ call }]) => call.intent)).toEqual(['string', 'number']);
  const messages = clientLines.slice(1).map((line) => JSON.parse(line));
  expect(messages.map(({ id, method }) => method ?? id)).toEqual(['sampling/createMessage', '1', 1]);
});

test('a small result is answered immediately, also while another is filtered, and reported afterwards', async () => {
  const { relay, startCall, sendResult, getLastClientMessage, engine } = createTestRelay(TOOLS);
  engine.filter.mockImplementation(waitForAbort);
  startCall('search', {});
  sendResult(createTextResult(LONG_TEXT));
  startCall('search', { intent: 'why' });
  sendResult(createTextResult('small'));
  expect(getLastClientMessage().result).toEqual(createTextResult('small'));
  expect(engine.reportCalls).not.toHaveBeenCalled();

  await relay.shutDown();
  expect(getLastClientMessage().result).toEqual(createTextResult(LONG_TEXT));
  expect(engine.reportCalls.mock.calls[0]![0]).toMatchObject([
    { tool: 'search', intent: 'why', reason: 'small', characters: 5 },
    { reason: 'engine-away' },
  ]);
});

test.each([
  ['an image', { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA'.repeat(5000) }] }],
  ['a request for input', { resultType: 'input_required', ...createTextResult(LONG_TEXT) }],
  ["a task's receipt", { task: { taskId: '1' }, ...createTextResult(LONG_TEXT) }],
])('%s passes unchanged', async (_, result) => {
  expect(await createTestRelay(TOOLS).callTool('search', { intent: 'x' }, result)).toEqual(result);
});

test('a result that is large only in structuredContent is filtered', async () => {
  const result = { ...createTextResult('see the data'), structuredContent: { data: LONG_TEXT } };
  expect(await createTestRelay(TOOLS).callTool('search', {}, result)).toEqual(createTextResult('a view'));
});

test.each([{ filteringEnabled: false }, { pausedUntil: Infinity }, { servers: { test: { filter: false } } }])(
  '%j applies to the next call, which still loses its intent',
  async (change) => {
    const { callTool, settings, getLastServerMessage } = createTestRelay(TOOLS);
    Object.assign(settings, change);
    expect(await callTool('search', { intent: 'x' }, createTextResult(LONG_TEXT))).toEqual(createTextResult(LONG_TEXT));
    expect(getLastServerMessage().params.arguments).toEqual({});
  },
);

test('a cancellation reaches the server and the engine, and the call gets no reply', async () => {
  const { startCall, sendResult, sendFromClient, engine, clientLines, getLastServerMessage } = createTestRelay(TOOLS);
  engine.filter.mockImplementation(waitForAbort);
  const requestId = startCall('search', {});
  sendResult(createTextResult(LONG_TEXT));
  await flushTasks();
  sendFromClient({ method: 'notifications/cancelled', params: { requestId } });
  await flushTasks();
  expect(engine.filter.mock.calls[0]![1].aborted).toBe(true);
  expect(getLastServerMessage().params).toEqual({ requestId });
  expect(clientLines).toHaveLength(1);
});

test.each([0, 50_000])('slow filtering times out within 60 seconds, after %i ms in the server', async (ms) => {
  vi.useFakeTimers();
  const llmConfig = { maxTokensPerFilter: 2000, timeoutMs: 120_000, agreedDestinations: [] };
  const { startCall, sendResult, engine, getLastClientMessage } = createTestRelay(TOOLS, {
    llmProvider: 'ollama',
    llmConfig,
  });
  engine.filter.mockImplementation(waitForAbort);
  startCall('search', {});
  await vi.advanceTimersByTimeAsync(ms);
  sendResult(createTextResult(LONG_TEXT));
  await vi.advanceTimersByTimeAsync(58_000 - ms);
  expect(getLastClientMessage().result).toEqual(createTextResult(LONG_TEXT));
});

// `JSON.stringify` overflows its stack only on the second.
test.each([
  ['arrays', '['.repeat(30_000) + ']'.repeat(30_000)],
  ['numbered keys', `${'{"0":'.repeat(10_000)}1${'}'.repeat(10_000)}`],
])('%s nested beyond the stack limit pass in both directions', async (_, deep) => {
  const { sendFromClient, sendFromServer, clientLines, serverLines, engine } = createTestRelay(TOOLS);
  engine.filter.mockResolvedValue({ decision: 'whole' });
  const call = `{"id":1,"method":"tools/call","params":{"name":"search","arguments":{"a":${deep}}}}`;
  const reply = `{"id":1,"result":{"content":[],"structuredContent":${deep}}}`;
  sendFromClient(call);
  sendFromServer(reply);
  await flushTasks();
  expect([serverLines.at(-1), clientLines.at(-1)]).toEqual([call, reply]);
});

test('winnow_query never reaches the server, and its reply is well-formed and fits the revision', async () => {
  const { startCall, engine, serverLines, getLastClientMessage } = createTestRelay(TOOLS);
  engine.query.mockResolvedValue({ blocks: ['cut \ud83d'], isError: false });
  startCall('winnow_query', {}, { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } });
  await flushTasks();
  expect(getLastClientMessage().result).toEqual({ resultType: 'complete', ...createTextResult('cut \ufffd') });
  expect(serverLines).toHaveLength(1);
});

test('winnow_query returns an error with a remedy when the engine times out', async () => {
  vi.useFakeTimers();
  const { startCall, engine, getLastClientMessage } = createTestRelay(TOOLS);
  engine.query.mockImplementation(waitForAbort);
  startCall('winnow_query', {});
  await vi.advanceTimersByTimeAsync(58_000);
  expect(getLastClientMessage().result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/too long.*again/) }],
  });
});

test('a request above the size limit gets an error reply, in either direction', () => {
  const { relay, getLastClientMessage, getLastServerMessage } = createTestRelay();
  const edges = { head: Buffer.from('{"method":"any","params":{"text":"aa'), tail: Buffer.from('aa"},"id":7}') };
  relay.handleOversizedClientLine(edges);
  relay.server.handleOversizedLine(edges);
  const refusal = { id: 7, error: { message: expect.stringContaining('larger than 300 MB') } };
  expect([getLastClientMessage(), getLastServerMessage()]).toMatchObject([refusal, refusal]);
});
