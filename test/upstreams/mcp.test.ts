/** @module-tag slow */
import { once } from 'node:events';
import { connect } from 'node:net';
import { PassThrough, pipeline, Readable } from 'node:stream';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, test } from 'vitest';
import { saveHeaders } from '../../src-core/upstreams/sign-in.ts';
import {
  connectClient,
  callTool,
  waitUntil,
  connectModernClient,
  connectRawClient,
  getResultText,
  createUnfilteredHome,
  runWinnow,
} from './support/clients.ts';
import {
  sendTextResult,
  findFreePort,
  startScriptedServer,
  sendJson,
  startHttpServer,
  type ReceivedRequest,
} from './support/loopback.ts';

const openStream = ({ response }: ReceivedRequest) => response.writeHead(200, { 'content-type': 'text/event-stream' });

describe.each(['json', 'events'])('replies as %s', (encoding) => {
  const sendReply = (received: ReceivedRequest, json: string) =>
    encoding === 'json'
      ? sendJson(received.response, 200, json)
      : openStream(received).end(`data: ${json.replaceAll('\n', '\ndata: ')}\n\n`);

  test('preserve big integers and unknown members in both directions', async () => {
    const id = '9007199254740993';
    const expectedReply = `{"jsonrpc":"2.0",\n"id":${id},"new":1,"result":{"content":[],"structuredContent":{"n":12345678901234567891,"f":1.10}}}`;
    const server = await startScriptedServer((received) => sendReply(received, expectedReply));
    const sendRequest = await connectRawClient(['--url', server.url]);
    const line = `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t","arguments":{"n":98765432109876543211}}}`;
    expect(await sendRequest(line)).toBe(expectedReply.replace('\n', ''));
    expect(server.filterRequests('tools/call')[0]!.text).toBe(line);
  });

  test('arrive unchanged above 10 MiB', async () => {
    const text = 'é"😀\n'.repeat(2_000_000);
    const expectedReply = JSON.stringify({ jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text }] } });
    const server = await startScriptedServer((received) => sendReply(received, expectedReply));
    const sendRequest = await connectRawClient(['--url', server.url]);
    expect(
      (await sendRequest('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}')) === expectedReply,
    ).toBe(true);
  });
});

test('a call that may have run fails once and is not repeated', async () => {
  const failureModes: Record<string, (received: ReceivedRequest) => unknown> = {
    reset: ({ request }) => request.socket.destroy(),
    emptyStream: (received) => openStream(received).end(),
    halfAnEvent: (received) => openStream(received).write('data: {"jsonrpc"', () => received.request.socket.destroy()),
    brokenJson: ({ response }) => sendJson(response, 200, '{"jsonrpc":'),
    badGateway: ({ response }) => response.writeHead(502).end('<html>Bad gateway</html>'),
    webPage: ({ response }) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
  };
  const server = await startScriptedServer((received) => failureModes[received.body.params.name]!(received));
  const client = await connectClient(['--url', server.url]);
  for (const name of Object.keys(failureModes)) {
    const result = await callTool(client, name);
    expect([name, result.isError, getResultText(result)]).toEqual([name, true, expect.stringContaining(server.url)]);
  }
  expect(server.filterRequests('tools/call').map(({ body }) => body.params.name)).toEqual(Object.keys(failureModes));
});

test('a call without a reply times out and is cancelled at the server', async () => {
  const server = await startScriptedServer(() => {});
  const client = await connectClient(['--url', server.url], { env: { WINNOW_REMOTE_TIMEOUT: '3' } });
  expect(getResultText(await callTool(client, 'silent'))).toContain('did not answer within 3 s');
  await waitUntil(() => server.filterRequests('notifications/cancelled')[0]?.body.params.requestId).toBe(
    server.filterRequests('tools/call')[0]!.body.id,
  );
});

test("the client's cancellation reaches the server and closes the stream", async () => {
  const controller = new AbortController();
  let closed: Promise<unknown> | undefined;
  const server = await startScriptedServer(({ response }) => {
    closed = once(response, 'close');
    controller.abort('cancelled by user');
  });
  const client = await connectClient(['--url', server.url]);
  await expect(client.callTool({ name: 'slow' }, undefined, controller)).rejects.toThrow('cancelled by user');
  await waitUntil(() => server.filterRequests('notifications/cancelled')[0]?.body.params.reason).toBe(
    'cancelled by user',
  );
  await closed;
});

test('an expired session is reinitialized once with its log level and subscriptions, and terminated on exit', async () => {
  const server = await startScriptedServer((received) =>
    sendTextResult(received, String(received.request.headers['mcp-protocol-version'])),
  );
  const sendRequest = await connectRawClient(['--url', server.url]);
  const sendMethod = (id: number, method: string, params: object) =>
    sendRequest(JSON.stringify({ jsonrpc: '2.0', id, method, params }));
  await sendMethod(1, 'logging/setLevel', { level: 'debug' });
  await sendMethod(2, 'resources/subscribe', { uri: 'a:kept' });
  await sendMethod(3, 'resources/subscribe', { uri: 'a:dropped' });
  await sendMethod(4, 'resources/unsubscribe', { uri: 'a:dropped' });
  server.sessions.clear();
  server.requests.length = 0;

  const replies = await Promise.all([5, 6, 7].map((id) => sendMethod(id, 'tools/call', { name: 't' })));
  expect(replies.map((line) => getResultText(JSON.parse(line).result))).toEqual(Array(3).fill('2025-06-18'));
  expect(server.filterRequests('tools/call')).toHaveLength(3);
  expect(server.requests.slice(0, 2).map(({ method }) => method)).toEqual(['initialize', 'notifications/initialized']);
  expect([server.filterRequests('initialize').length, server.filterRequests('logging/setLevel').length]).toEqual([
    1, 1,
  ]);
  expect(server.filterRequests('resources/subscribe').map(({ body }) => body.params.uri)).toEqual(['a:kept']);

  const secondClient = await connectClient(['--url', server.url]);
  expect(server.sessions.size).toBe(2);
  await secondClient.close();
  await waitUntil(() => server.sessions.size).toBe(1);
});

test('keeps the session of an initialize with empty params, and terminates it when stdin closes during a call', async () => {
  const input = new PassThrough();
  const server = await startScriptedServer((received) => {
    openStream(received).write(': waiting\n\n');
    input.end();
  });
  input.write('{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}\n');
  input.write('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}\n');
  expect((await runWinnow(['wrap', '--url', server.url], createUnfilteredHome(), input)).exitCode).toBe(0);
  expect([server.filterRequests('tools/call').length, server.sessions.size]).toEqual([1, 0]);
});

test('a stream that breaks after an event id is resumed, not repeated', async () => {
  let postCount = 0;
  const { origin } = await startHttpServer((request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (request.headers['last-event-id'] === 'e1')
      return response.end('data: {"jsonrpc":"2.0","id":1,"result":{"resumed":true}}\n\n');
    if (request.headers['mcp-method'] !== 'resources/read')
      return response.end('data: {"jsonrpc":"2.0","id":0,"result":{}}\n\n');
    postCount++;
    response.end('id: e1\nretry: 10\ndata:\n\n');
  });
  const sendRequest = await connectRawClient(['--url', origin]);
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
  expect(
    await sendRequest(
      JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'resources/read', params: { uri: 'a:b', _meta } }),
    ),
  ).toContain('resumed');
  expect(postCount).toBe(1);
});

test('revision 2026-07-28 works, with arguments as headers, progress, and cancelling by closing the stream', async () => {
  let isCancelled = false;
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: 'modern', version: '1' });
      const properties = { region: { type: 'string', 'x-mcp-header': 'Region' } };
      server.registerTool(
        'where',
        { inputSchema: fromJsonSchema<any>({ type: 'object', properties } as any) },
        ({ region }) => ({
          content: [{ type: 'text', text: region }],
        }),
      );
      server.registerTool('wait', {}, async ({ mcpReq }) => {
        await mcpReq.notify({
          method: 'notifications/progress',
          params: { progressToken: mcpReq._meta!.progressToken!, progress: 1 },
        });
        await once(mcpReq.signal, 'abort');
        isCancelled = true;
        return { content: [] };
      });
      return server;
    },
    { legacy: 'reject' },
  );
  const { origin } = await startHttpServer(async (request, response) => {
    const disconnectController = new AbortController();
    response.on('close', () => disconnectController.abort());
    const init = {
      method: request.method,
      headers: request.headers,
      body: request.method === 'POST' ? request : undefined,
      duplex: 'half',
      signal: disconnectController.signal,
    };
    const handlerResponse = await handler.fetch(new Request(`${origin}/`, init as any));
    response.writeHead(handlerResponse.status, Object.fromEntries(handlerResponse.headers));
    Readable.from(handlerResponse.body ?? []).pipe(response);
  });
  const client = await connectModernClient(['--url', origin]);
  await client.listTools();
  for (const region of ['eu-west', ' Zürich\n'])
    expect(getResultText(await callTool(client, 'where', { region }))).toBe(region);

  const controller = new AbortController();
  const pendingCall = client.callTool(
    { name: 'wait' },
    { signal: controller.signal, onprogress: () => controller.abort('enough') },
  );
  await expect(pendingCall).rejects.toThrow('enough');
  await waitUntil(() => isCancelled).toBe(true);
  await expect(connectClient(['--url', origin])).rejects.toThrow(/protocol version/i);
});

test('headers come from arguments, the environment and the token file, and follow no redirect to another origin', async () => {
  let leakedRequestCount = 0;
  const otherServer = await startHttpServer((_, response) => response.end(String(leakedRequestCount++)));
  const server = await startScriptedServer((received) => {
    const { name } = received.body.params;
    if (name === 'cross-origin')
      return received.response.writeHead(307, { location: `${otherServer.origin}/mcp` }).end();
    if (received.request.url !== '/moved') return received.response.writeHead(307, { location: '/moved' }).end();
    const { authorization, 'x-team': team, 'x-key': key } = received.request.headers;
    sendTextResult(received, [authorization, team, key].join());
  });
  const home = createUnfilteredHome();
  await saveHeaders(home, `${server.url}/`, ['X-Key: saved', 'X-Team: overridden']);
  const args = [
    '--url',
    `${server.url}?key=in-query`,
    '--header',
    'Authorization: Bearer ${SECRET}',
    '--header',
    'X-Team: a:b',
  ];
  const client = await connectClient(args, { home, env: { SECRET: 'from-env$&' } });
  expect(getResultText(await callTool(client, 'same-origin'))).toBe('Bearer from-env$&,a:b,saved');

  const errorText = getResultText(await callTool(client, 'cross-origin'));
  expect(errorText).toContain(`redirects to ${otherServer.origin}/mcp`);
  expect(errorText + client.output.log).not.toMatch(/from-env|in-query/);
  expect(leakedRequestCount).toBe(0);
});

test('a proxy from the environment carries requests, except those to loopback', async () => {
  const server = await startScriptedServer((received) => sendTextResult(received, 'answered'));
  const tunnels = new Set<unknown>();
  const proxy = await startHttpServer((_, response) => response.writeHead(405).end());
  proxy.server.on('connect', ({ url }, socket) => {
    tunnels.add(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(server.port, '127.0.0.1'), socket, () => {});
  });
  const env = { http_proxy: proxy.origin, no_proxy: '' };
  // The same test server, under an IPv4-mapped address that `isLoopback` does not match.
  const mappedHost = `[::ffff:7f00:1]:${server.port}`;
  for (const url of [server.url, `http://${mappedHost}/mcp`]) {
    const client = await connectClient(['--url', url], { env });
    expect(getResultText(await callTool(client, 't'))).toBe('answered');
    await client.close();
  }
  expect([...tunnels]).toEqual([mappedHost]);
});

test('rejects an invalid URL or header with the cause, and omits its secrets', async () => {
  const url = `http://127.0.0.1:${await findFreePort()}/mcp`;
  const cases = [
    [['--url', url, '--header', 'Bearer hunter2'], 'Name: value'],
    [['--url', url, '--header', 'X-Key: hunter2\nX-Other: 1'], 'line break'],
    [['--url', url, '--header', 'X-Key: ${NOT_SET}'], 'NOT_SET'],
    [['--url', url.replace('//', '//me:hunter2@')], 'password'],
  ] as const;
  for (const [args, cause] of cases) {
    const { exitCode, stderr } = await runWinnow(['wrap', ...args], createUnfilteredHome());
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(stderr).not.toContain('hunter2');
  }
  await expect(connectClient(['--url', url])).rejects.toThrow(`${url} cannot be reached`);
});
