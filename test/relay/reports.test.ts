import { expect, test } from 'vitest';
import { createTestRelay, createTextResult, createTool, flushTasks } from './support/test-relay.ts';

const TOOLS = [createTool('search')];

test.each([
  { error: { code: -32603, message: 'Internal error' } },
  { result: { ...createTextResult('Not found'), isError: true } },
])('the reply %j is reported as an error', async (reply) => {
  const { relay, engine, startCall, sendFromServer, getLastClientMessage } = createTestRelay(TOOLS);
  sendFromServer({ id: startCall('search', {}), ...reply });
  await relay.shutDown();
  expect(getLastClientMessage()).toMatchObject(reply);
  expect(engine.reportCalls.mock.calls).toMatchObject([[[{ tool: 'search', reason: 'server-error' }]]]);
});

test('a tool list does not report an unavailable server as running', () => {
  const { relay, engine, listTools } = createTestRelay();
  relay.handleServerHealth({ state: 'sign-in-needed' });
  listTools({ tools: TOOLS });
  expect(engine.reportServer.mock.lastCall).toMatchObject([{ state: 'sign-in-needed', tools: expect.any(Array) }]);
  relay.handleServerHealth({ state: 'running' });
  expect(engine.reportServer.mock.lastCall).toMatchObject([{ state: 'running' }]);
});

test('the tools are reported when a client stops at an empty cursor', () => {
  const { engine, listTools } = createTestRelay();
  const { tools } = listTools({ tools: TOOLS, nextCursor: '' }, { cursor: '' });
  expect(tools.map(({ name }: any) => name)).toEqual(['search', 'winnow_query']);
  expect(engine.reportServer.mock.lastCall![0].tools).toHaveLength(2);
});

test("the relay's own listing follows an empty cursor once", async () => {
  const { startCall, sendResult, getLastServerMessage } = createTestRelay();
  startCall('search', { intent: 'a question' });
  sendResult({ tools: [createTool('other')], nextCursor: '' });
  await flushTasks();
  expect(getLastServerMessage()).toMatchObject({ method: 'tools/list', params: { cursor: '' } });
  sendResult({ tools: TOOLS, nextCursor: '' });
  await flushTasks();
  expect(getLastServerMessage().params).toEqual({ name: 'search', arguments: {} });
});
