import { expect, test } from 'vitest';
import { createTestRelay, createTextResult, createTool, LONG_TEXT } from './support/test-relay.ts';

const TOOLS = [createTool('search')];
const VIEW = createTextResult('a view');
const createMeta = (name: string) => ({ _meta: { 'io.modelcontextprotocol/clientInfo': { name } } });

test("a call's own client name takes precedence over the handshake's, for that call only", async () => {
  const { callTool, engine } = createTestRelay(TOOLS, {}, { clientName: 'claude-code' });
  await callTool('search', {}, createTextResult(LONG_TEXT), createMeta('gemini-cli'));
  await callTool('search', {}, createTextResult(LONG_TEXT));
  await callTool('winnow_query', {}, {}, createMeta('claude-ai'));
  expect(engine.filter.mock.calls.map(([{ call }]) => call.clientName)).toEqual(['gemini-cli', 'claude-code']);
  expect(engine.query.mock.calls[0]![0].clientName).toBe('claude-ai');
});

test('without a handshake, the latest name in the _meta of any request applies', async () => {
  const { callTool, listTools, engine } = createTestRelay();
  for (const name of ['probe', 'claude-code']) listTools({ tools: TOOLS }, createMeta(name));
  await callTool('search', {}, createTextResult(LONG_TEXT));
  expect(engine.filter.mock.calls[0]![0].call.clientName).toBe('claude-code');
});

test.each([
  ['claude-ai', createTextResult('word '.repeat(11_000)), false],
  ['claude-code', createTextResult('word '.repeat(11_000)), true],
  ['claude-code', createTextResult('word '.repeat(4000)), false],
  ['claude-code', { ...createTextResult('word '.repeat(4000)), isError: true }, true],
  ['claude-code', createTextResult('1,'.repeat(12_000)), true],
  ['Visual Studio Code', createTextResult('a'.repeat(3000)), false],
  ['Visual Studio Code', createTextResult('語'.repeat(3000)), true],
  [
    'Visual Studio Code',
    { ...createTextResult('a'.repeat(4000)), structuredContent: { text: '語'.repeat(3000) } },
    true,
  ],
])(
  "below a raised tokenThreshold, a result reaches the engine only past the client's limit: %s, case %#",
  async (clientName, result, isFiltered) => {
    const { callTool } = createTestRelay(TOOLS, { tokenThreshold: 100_000 }, { clientName });
    expect(await callTool('search', { intent: 'x' }, result)).toEqual(isFiltered ? VIEW : result);
  },
);

test("a call without intent from a client that runs scripts gets the server's bytes", async () => {
  const { relay, callTool, engine } = createTestRelay(TOOLS, {}, { clientName: 'codex-mcp-client' });
  const result = createTextResult(LONG_TEXT);
  expect(await callTool('search', { query: 'long' }, result)).toEqual(result);
  expect(await callTool('search', { intent: 'long' }, result)).toEqual(VIEW);
  await relay.shutDown();
  expect(engine.reportCalls.mock.calls[0]![0]).toMatchObject([{ decision: 'whole', reason: 'script' }]);
});

test('winnow_query is marked so that a client does not defer it', () => {
  expect(createTestRelay(TOOLS).listedTools.at(-1)).toMatchObject({
    name: 'winnow_query',
    _meta: { 'anthropic/alwaysLoad': true },
  });
});
