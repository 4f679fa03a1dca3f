import { expect, test } from 'vitest';
import { getResultText } from './support/records.ts';
import { LONG_TEXT, createTestRelay, flushTasks, createTextResult } from './support/test-relay.ts';

const inputSchema = { type: 'object', properties: { repo: {}, state: {} } };
const TOOLS = [
  { name: 'list_issues', inputSchema, annotations: { readOnlyHint: true } },
  { name: 'list_unmarked', inputSchema },
];
const ARGUMENTS = { repo: 'mine', intent: 'open issues' };

function createNarrowingRelay(narrowQueries = true) {
  const relay = createTestRelay(TOOLS, { llmProvider: 'ollama', servers: { test: { narrowQueries } } });
  relay.engine.callStarted.mockResolvedValue({ narrowing: { state: 'open', repo: 'theirs', undeclared: 1 } });
  async function sendCall(name = 'list_issues') {
    const id = relay.startCall(name, ARGUMENTS);
    await flushTasks();
    return { id, args: relay.getLastServerMessage().params.arguments };
  }
  return { ...relay, sendCall };
}

test('only declared, omitted arguments are added, and both content and structuredContent name them', async () => {
  const { sendCall, sendResult, getLastClientMessage } = createNarrowingRelay();
  const { id, args } = await sendCall();
  expect(args).toEqual({ repo: 'mine', state: 'open' });
  sendResult({ ...createTextResult('[7]'), structuredContent: [7] });
  const { id: responseId, result } = getLastClientMessage();
  expect(responseId).toBe(id);
  expect(getResultText(result)).toMatch(/^\[7\]\n.*\{"state":"open"\}/);
  expect(result.structuredContent).toEqual({ result: [7], winnowNotice: result.content[1].text });
});

test('a view of a narrowed call has the notice, and a repeated call is forwarded unchanged', async () => {
  const { sendCall, sendResult, getLastClientMessage } = createNarrowingRelay();
  const { id } = await sendCall();
  sendResult(createTextResult(LONG_TEXT));
  await flushTasks();
  expect(getLastClientMessage().id).toBe(id);
  expect(getResultText(getLastClientMessage().result)).toMatch(/^a view\n.*narrowed/);
  expect((await sendCall()).args).toEqual({ repo: 'mine' });
});

test('without an LLM, only a call with a statement is announced to the engine, and it is never narrowed', () => {
  const relay = createTestRelay(TOOLS, { servers: { test: { narrowQueries: true } } });
  relay.startCall('list_issues', { ...ARGUMENTS, intent: 'open issues' });
  expect(relay.engine.callStarted).not.toHaveBeenCalled();
  const id = relay.startCall('list_issues', { ...ARGUMENTS, intent: 'SELECT count(*) FROM result' });
  expect(relay.engine.callStarted.mock.calls).toMatchObject([[{ mayNarrow: false }, {}]]);
  expect(relay.getLastServerMessage().id).toBe(id);
});

test('nothing is narrowed without narrowQueries or readOnlyHint, or when the engine fails', async () => {
  const failing = createNarrowingRelay();
  failing.engine.callStarted.mockRejectedValue(new Error('engine unavailable'));
  const calls = [
    await createNarrowingRelay(false).sendCall(),
    await createNarrowingRelay().sendCall('list_unmarked'),
    await failing.sendCall(),
  ];
  expect(calls.map(({ args }) => args)).toEqual(calls.map(() => ({ repo: 'mine' })));
});

test.each([
  { error: { code: -32602, message: 'bad state' } },
  { result: { ...createTextResult('bad state'), isError: true } },
  { result: { content: [] } },
  { result: createTextResult('{"total":0,"items":[]}') },
  { result: createTextResult('No issues found.') },
])('after %j the original call is made', async (failure) => {
  const { sendCall, sendFromServer, sendResult, getLastServerMessage, clientLines } = createNarrowingRelay();
  const { id } = await sendCall();
  sendFromServer({ id: getLastServerMessage().id, ...failure });
  expect(getLastServerMessage().params.arguments).toEqual({ repo: 'mine' });
  sendResult(createTextResult('every issue'));
  expect(clientLines.slice(1).map((line) => JSON.parse(line))).toMatchObject([
    { id, result: createTextResult('every issue') },
  ]);
});

test('a cancellation reaches the narrowed call, whose late reply is dropped', async () => {
  const { sendCall, sendFromClient, sendFromServer, getLastServerMessage, serverLines, clientLines } =
    createNarrowingRelay();
  const { id } = await sendCall();
  const narrowedId = getLastServerMessage().id;
  sendFromClient({ method: 'notifications/cancelled', params: { requestId: id } });
  expect(serverLines.map((line) => JSON.parse(line).params?.requestId)).toContain(narrowedId);
  sendFromServer({ id: narrowedId, result: createTextResult('late') });
  expect(clientLines).toHaveLength(1);
});
