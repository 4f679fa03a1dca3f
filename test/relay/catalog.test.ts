import { expect, test } from 'vitest';
import { INTENT_PARAMETER, QUERY_TOOL } from '../../src-core/api/tool-definitions.ts';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { LONG_TEXT, createTestRelay, flushTasks, createTextResult, createTool } from './support/test-relay.ts';

const outputSchema = { type: 'object' };
const listToolsWithIntent = (tools: any[]) =>
  tools.filter(({ inputSchema }) => inputSchema.properties?.intent).map(({ name }) => name);

test('the added definitions stay within their token limits', () => {
  const intent = countTokens(`"intent":${JSON.stringify(INTENT_PARAMETER)}`);
  const query = countTokens(JSON.stringify(QUERY_TOOL));
  expect(intent).toBeLessThanOrEqual(60);
  expect(query).toBeLessThanOrEqual(250);
});

test('the list is the same whether filtering is on or off', () => {
  const tools = [createTool('search', { outputSchema }), createTool('write_file')];
  expect(createTestRelay(tools, { filteringEnabled: false }).listedTools).toEqual(createTestRelay(tools).listedTools);
});

test('only tools that can return much gain intent', () => {
  const names = ['read_file', 'getIssue', 'run_sql', 'browser_click', 'list_commits', 'get_link_types', 'list_forks'];
  const writes = ['write_file', 'createIssue', 'send_message', 'browser_close', 'take_screenshot', 'ping', 'fork_repo'];
  expect(
    listToolsWithIntent(createTestRelay([...names, ...writes].map((name) => createTool(name))).listedTools),
  ).toEqual([...names, 'winnow_query']);
});

test('an unexpectedly large result of a tool without intent is still filtered', async () => {
  const { callTool } = createTestRelay([createTool('browser_close', { outputSchema })]);
  expect(await callTool('browser_close', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult('a view'));
});

test('a changed definition loses outputSchema and keeps all else exactly', () => {
  const { sendFromClient, sendFromServer, clientLines } = createTestRelay();
  const rest = '"x-max":9007199254740993,"_meta":{"a":1.0}';
  sendFromClient({ id: 1, method: 'tools/list' });
  sendFromServer(
    `{"id":1,"result":{"tools":[{"name":"get","outputSchema":{},"inputSchema":{"type":"object"},${rest}}],"ttlMs":1e3}}`,
  );
  const schema = `{"type":"object","properties":{"intent":${JSON.stringify(INTENT_PARAMETER)}}}`;
  expect(clientLines).toEqual([
    `{"id":1,"result":{"tools":[{"name":"get","inputSchema":${schema},${rest}},${JSON.stringify(QUERY_TOOL)}],"ttlMs":1e3}}`,
  ]);
});

test('every page gains intent, and winnow_query is listed once', () => {
  const { listTools } = createTestRelay();
  const first = listTools({ tools: [createTool('get_a')], nextCursor: 'next' });
  const second = listTools({ tools: [createTool('get_b')] }, { cursor: 'next' });
  expect(first.nextCursor).toBe('next');
  expect(listToolsWithIntent([...first.tools, ...second.tools])).toEqual(['get_a', 'winnow_query', 'get_b']);
});

const toolWithIntentParameter = { inputSchema: { type: 'object', properties: { intent: { enum: ['buy'] } } } };

test.each([
  ['has its own intent', toolWithIntentParameter],
  ['has a composed schema', { inputSchema: { type: 'object', oneOf: [{ $ref: '#/$defs/a' }] } }],
  ['feeds an MCP Apps page', { _meta: { ui: { resourceUri: 'ui://chart' } } }],
])('a tool that %s keeps its definition and its arguments', async (_, more) => {
  const { listedTools, callTool, getLastServerMessage } = createTestRelay([
    createTool('get_it', more),
    createTool('search'),
  ]);
  expect(listedTools[0]).toEqual(createTool('get_it', more));
  await callTool('get_it', { intent: 'buy' });
  expect(getLastServerMessage().params.arguments).toEqual({ intent: 'buy' });
});

test.each([
  ['kept its outputSchema', createTool('get_it', { ...toolWithIntentParameter, outputSchema })],
  ['feeds an MCP Apps page', createTool('get_it', { _meta: { 'ui/resourceUri': 'ui://chart' } })],
])('a tool that %s never gets a view', async (_, definition) => {
  const { callTool } = createTestRelay([definition, createTool('search')]);
  expect(await callTool('get_it', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult(LONG_TEXT));
});

test('the relay fetches the tool list for a client that calls without listing, and does not forward it', async () => {
  const { startCall, sendResult, serverLines, clientLines, getLastServerMessage } = createTestRelay();
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
  startCall('search', { intent: 'ours' }, { _meta: { ..._meta, progressToken: 1 } });
  startCall('order', { intent: 'buy' });
  expect(getLastServerMessage().params).toEqual({ _meta });
  sendResult({ tools: [createTool('order', toolWithIntentParameter)], nextCursor: 'next' });
  await flushTasks();
  sendResult({ tools: [createTool('search')] });
  await flushTasks();
  expect(serverLines.slice(2).map((line) => JSON.parse(line).params.arguments)).toEqual([{}, { intent: 'buy' }]);
  expect(clientLines).toEqual([]);
});

test("a server's own winnow_query tool is forwarded to the server", async () => {
  const { listedTools, callTool } = createTestRelay([
    createTool('winnow_query', toolWithIntentParameter),
    createTool('search'),
  ]);
  expect(listedTools).toHaveLength(2);
  expect(await callTool('winnow_query', {}, createTextResult('theirs'))).toEqual(createTextResult('theirs'));
});

test('memory tools pass whole, also among other tools, unless filter is true', async () => {
  const names = ['read_graph', 'add_observations', 'search_nodes', 'list_issues'];
  const tools = names.map((name) => createTool(name));
  const { listedTools, callTool } = createTestRelay(tools);
  expect(listToolsWithIntent(listedTools)).not.toContain('read_graph');
  expect(await callTool('read_graph', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult(LONG_TEXT));
  expect(await callTool('list_issues', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult('a view'));

  const switchedOn = createTestRelay(tools, { servers: { test: { filter: true } } });
  expect(await switchedOn.callTool('read_graph', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult('a view'));
});

test('a tool that the user disabled costs no tokens, and can be enabled without a new list', async () => {
  const servers = { test: { tools: { search: { filter: false } } } };
  const { listedTools, callTool, settings } = createTestRelay([createTool('search', { outputSchema })], { servers });
  expect(listToolsWithIntent(listedTools)).toEqual(['winnow_query']);
  expect(await callTool('search', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult(LONG_TEXT));
  settings.servers = {};
  expect(await callTool('search', {}, createTextResult(LONG_TEXT))).toEqual(createTextResult('a view'));
});
