import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { listTools } from '../../src-core/clients/list-tools.ts';
import { fetchAllPages } from '../../src-core/jsonrpc/pagination.ts';
import { JsonStreamSplitter } from '../../src-core/upstreams/mcp/json-stream.ts';
import { ParamHeaders } from '../../src-core/upstreams/mcp/param-headers.ts';
import { createMessage } from '../../src-core/upstreams/messages.ts';
import { winnowBin } from '../support/paths.ts';
import { connectClient, connectRawClient, createUnfilteredHome, listToolNames } from './support/clients.ts';
import { sendJson, startHttpServer, type ReceivedRequest } from './support/loopback.ts';

const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
const REGION_SCHEMA = { type: 'string', 'x-mcp-header': 'Region' };
const createTool = (name: string, properties = {}) => ({ name, inputSchema: { type: 'object', properties } });

/** Starts a server without sessions. `onRequest` returns a result, or writes the response itself. */
async function startServer(onRequest: (call: Omit<ReceivedRequest, 'text'>) => object | void) {
  const { origin } = await startHttpServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const body: any = await json(request);
    if (body.id === undefined) return response.writeHead(202).end();
    const result =
      body.method === 'initialize'
        ? { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'test', version: '1' } }
        : onRequest({ method: body.method, body, request, response });
    if (result) sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result });
  });
  return ['--url', origin];
}

const getPage = (cursor: unknown) =>
  cursor === ''
    ? { tools: [createTool('second', { region: REGION_SCHEMA })] }
    : { tools: [createTool('first')], nextCursor: '' };

test('a call that lacks its headers is retried once, after a listing of every page', async () => {
  const methods: string[] = [];
  const args = await startServer(({ method, body, request, response }) => {
    methods.push(method);
    if (method === 'tools/list') return getPage(body.params.cursor);
    if (request.headers['mcp-param-region'] === 'north') return { content: [] };
    return sendJson(response, 400, { jsonrpc: '2.0', id: body.id, error: { code: -32020, message: 'Mismatch' } });
  });
  const sendRequest = await connectRawClient(args);
  const callTool = async (region: string) => {
    const params = { name: 'second', arguments: { region }, _meta };
    return JSON.parse(await sendRequest(JSON.stringify({ jsonrpc: '2.0', id: region, method: 'tools/call', params })));
  };
  const expectedMethods = ['tools/call', 'tools/list', 'tools/list', 'tools/call'];
  expect(await callTool('north')).toMatchObject({ result: { content: [] } });
  expect(methods.splice(0)).toEqual(expectedMethods);
  expect(await callTool('south')).toMatchObject({ error: { code: -32020 } });
  expect(methods).toEqual(expectedMethods);
});

test.each([
  [true, { outer: { type: 'object', properties: { region: REGION_SCHEMA } } }],
  [true, { 'x-mcp-header': { type: 'object', default: { 'x-mcp-header': 1 } } }],
  [false, { regions: { type: 'array', items: REGION_SCHEMA } }],
  [false, { region: { anyOf: [REGION_SCHEMA] } }],
  [false, { region: { ...REGION_SCHEMA, type: 'number' } }],
  [false, { region: { ...REGION_SCHEMA, 'x-mcp-header': 'Two words' } }],
  [false, { region: REGION_SCHEMA, zone: { ...REGION_SCHEMA, 'x-mcp-header': 'REGION' } }],
])('a tool is listed (%s) with the properties %j', (isListed, properties) => {
  const warnings: string[] = [];
  const tools = [createTool('annotated', properties), createTool('plain')];
  const text = new ParamHeaders((warning) => warnings.push(warning)).processListReply(
    createMessage({ id: 1, result: { tools } }),
  );
  expect(JSON.parse(text).result.tools).toEqual(isListed ? tools : tools.slice(1));
  expect(warnings).toHaveLength(isListed ? 0 : 1);
});

test('a subscription streamed as application/json arrives before its response ends', async () => {
  const notification = { jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged', params: {} };
  const args = await startServer(({ response }) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write(`${JSON.stringify(notification)}\n`);
  });
  const sendRequest = await connectRawClient(args);
  const request = { jsonrpc: '2.0', id: 1, method: 'subscriptions/listen', params: { _meta } };
  expect(JSON.parse(await sendRequest(JSON.stringify(request)))).toEqual(notification);
});

test('JsonStreamSplitter returns the same objects for every chunk boundary', () => {
  const objects = ['{"a":"}\\"{\\\\"}', '{\n"b":{"c":[{}]}\n}', '{}'];
  const stream = `${objects[0]}\r\n${objects[1]}${objects[2]}`;
  for (let index = 0; index <= stream.length; index++) {
    const splitter = new JsonStreamSplitter();
    expect([...splitter.push(stream.slice(0, index)), ...splitter.push(stream.slice(index))]).toEqual(objects);
  }
});

test('a connection test follows an empty cursor, and lists winnow_query once', async () => {
  const args = await startServer(({ body }) => getPage(body.params?.cursor));
  const argv = [process.execPath, winnowBin, 'wrap', ...args];
  const listing: any = await listTools({ argv, env: { WINNOW_HOME: createUnfilteredHome() } }, 60_000);
  expect(listing.tools.map(({ name }: any) => name)).toEqual(['first', 'winnow_query', 'second']);
});

test.each([
  ['follows an empty cursor', getPage, ['first', 'second']],
  ['stops at a repeated cursor, without duplicates', () => getPage(undefined), ['first']],
])('an mcpd listing %s', async (_, createPage, expectedNames) => {
  const { origin } = await startHttpServer(async (request, response) => {
    if (request.method === 'GET') return sendJson(response, 200, [{ id: 1, name: 'paged' }]);
    const { params }: any = await json(request);
    sendJson(response, 200, { result: createPage(params.cursor) });
  });
  expect(await listToolNames(await connectClient(['--mcpd', origin]))).toEqual(expectedNames);
});

test('fetchAllPages stops when every page has a new cursor', async () => {
  let pageCount = 0;
  await fetchAllPages(async () => String(++pageCount));
  expect(pageCount).toBe(1000);
});
