/** @module-tag slow */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TEST_CLIENT_NAME } from '../../src-core/api/clients.ts';
import { SIGN_IN_TOOL } from '../../src-core/api/remote.ts';
import { NameRegistry } from '../../src-core/upstreams/mcpd/name-registry.ts';
import { probeRemote } from '../../src-core/upstreams/sign-in.ts';
import { createTempDirectory } from '../support/paths.ts';
import {
  connectClient,
  callTool,
  waitUntil,
  connectModernClient,
  connectRawClient,
  getResultText,
  listToolNames,
  createUnfilteredHome,
  runWinnow,
} from './support/clients.ts';
import { connectRealServer, startTestDaemon } from './support/daemons.ts';
import { sendJson, startHttpServer } from './support/loopback.ts';

const TOOLS_CHANGED_METHOD = 'notifications/tools/list_changed';
const directory = createTempDirectory();
let demo: Client;
let files: Client;
beforeAll(
  async () =>
    void ([demo, files] = await Promise.all([
      connectRealServer('everything'),
      connectRealServer('filesystem', directory),
    ])),
);
afterAll(() => Promise.all([demo.close(), files.close()]));

/** Polls, since under CPU load the first listing may omit a healthy server. */
const waitForTool = (client: unknown, name: string) => waitUntil(() => listToolNames(client)).toContain(name);

describe.each(['mcpctl', 'mozilla'] as const)("%s's mcpd", (dialect) => {
  test('appears as one server, with every page of every list', async () => {
    const daemon = await startTestDaemon(dialect, { demo, files });
    const client = await connectClient(['--mcpd', `${daemon.origin}/api/v1/`]);
    expect(await probeRemote(createUnfilteredHome(), daemon.origin)).toEqual({
      kind: 'mcpd',
      dialect,
      servers: ['demo', 'files'],
    });
    await waitUntil(() => listToolNames(client)).toEqual([
      ...(await listToolNames(demo)),
      ...(await listToolNames(files)),
    ]);
    await waitUntil(() => client.listPrompts()).toEqual(await demo.listPrompts());
    await waitUntil(() => client.listResources()).toEqual(await demo.listResources());
    await waitUntil(() => client.listResourceTemplates()).toEqual(await demo.listResourceTemplates());

    const prompt = { name: 'args-prompt', arguments: { city: 'Köln' } };
    expect(await client.getPrompt(prompt)).toEqual(await demo.getPrompt(prompt));
    const { uri } = (await demo.listResources()).resources.at(-1)!;
    expect(await client.readResource({ uri })).toEqual(await demo.readResource({ uri }));
    expect(JSON.stringify(await client.readResource({ uri: 'demo://resource/dynamic/text/7' }))).toContain(
      'Resource 7',
    );
    await expect(client.readResource({ uri: 'none://such' })).rejects.toThrow('none://such');

    expect(getResultText(await callTool(client, 'list_allowed_directories'))).toContain(directory);
    const missing = await callTool(client, 'read_text_file', { path: join(directory, 'missing') });
    expect([missing.isError, getResultText(missing)]).toEqual([true, expect.stringContaining('ENOENT')]);
    await expect(callTool(client, 'no-such-tool')).rejects.toThrow('no-such-tool');
    expect(client.output.log).toBe('');
  });

  test('qualifies conflicting names, for a client of revision 2026-07-28', async () => {
    const daemon = await startTestDaemon(dialect, { one: demo, two: demo, files });
    const client = await connectModernClient(daemon.args);
    await waitUntil(() => listToolNames(client)).toEqual(
      expect.arrayContaining(['one__echo', 'two__echo', 'read_file']),
    );
    expect(getResultText(await callTool(client, 'two__echo', { message: 'hi' }))).toBe('Echo: hi');
    expect(daemon.calls.map(({ server }) => server)).toEqual(['two']);
    expect((await client.getPrompt({ name: 'one__simple-prompt' })).messages).toHaveLength(1);

    const uri = 'demo://resource/dynamic/text/7';
    await expect(client.readResource({ uri })).rejects.toThrow(`mcpd://one/${uri} or mcpd://two/${uri}`);
    expect(JSON.stringify(await client.readResource({ uri: `mcpd://two/${uri}` }))).toContain('Resource 7');
  });

  test('a failed or unresponsive server does not block the listing, and its recovery is notified', async () => {
    const daemon = await startTestDaemon(dialect, { unresponsive: demo, files, demo });
    daemon.injectedFailures = { unresponsive: 'hang', files: 502 };
    const client = await connectClient(daemon.args);
    expect(await listToolNames(client)).toEqual(await listToolNames(demo));
    // The listing returned before the unresponsive server's timeout.
    expect(client.output.log).not.toContain('failed for unresponsive');
    await waitUntil(() => client.output.log).toContain('failed for files');
    daemon.injectedFailures.files = undefined;
    await waitUntil(() => client.output.notifications).toContain(TOOLS_CHANGED_METHOD);
    await waitForTool(client, 'read_file');
  });

  test('a later process lists the cached tools of slow and failed servers, and their calls name the cause', async () => {
    const daemon = await startTestDaemon(dialect, { files, demo });
    const home = createUnfilteredHome();
    const firstClient = await connectClient(daemon.args, { home });
    await waitForTool(firstClient, 'read_file');
    await waitForTool(firstClient, 'echo');
    const expectedNames = await listToolNames(firstClient);

    daemon.injectedFailures = { demo: 'hang' };
    expect(await listToolNames(await connectClient(daemon.args, { home }))).toEqual(expectedNames);
    daemon.injectedFailures = { demo: 502 };
    const client = await connectClient(daemon.args, { home });
    expect(await listToolNames(client)).toEqual(expectedNames);
    expect(getResultText(await callTool(client, 'echo', { message: 'a' }))).toMatch(/demo .* unavailable.*502/);
    expect(daemon.calls).toEqual([]);
    daemon.injectedFailures = {};
    expect(getResultText(await callTool(client, 'echo', { message: 'a' }))).toBe('Echo: a');

    await daemon.stop();
    expect(await listToolNames(await connectClient(daemon.args, { home }))).toEqual(expectedNames);
    const testClient = await connectClient(daemon.args, { home }, new Client({ name: TEST_CLIENT_NAME, version: '1' }));
    await expect(testClient.listTools()).rejects.toThrow('cannot be reached');
  });

  test('a 502, a reset and a timeout each fail the call without a retry, and calls succeed after a restart', async () => {
    const daemon = await startTestDaemon(dialect, { demo });
    const client = await connectClient(daemon.args, { env: { WINNOW_REMOTE_TIMEOUT: '5' } });
    await waitForTool(client, 'echo');
    const callEcho = async () => getResultText(await callTool(client, 'echo', { message: 'hi' }));
    for (const [failure, message] of [
      [502, /HTTP 502.*server is down/],
      ['reset', /may have run/],
      ['hang', /within 5 s/],
    ] as const) {
      daemon.injectedFailures.demo = failure;
      expect(await callEcho()).toMatch(message);
    }
    expect(daemon.calls).toHaveLength(3);

    await daemon.stop();
    expect(await callEcho()).toContain('cannot be reached');
    Object.assign(daemon, { injectedFailures: {}, idPrefix: 'new-' });
    await daemon.start();
    expect(await callEcho()).toBe('Echo: hi');
    expect(daemon.calls).toHaveLength(4);
  });

  test('a 401 returns sign-in instructions, and `winnow login` takes effect without a restart', async () => {
    const daemon = await startTestDaemon(dialect, { demo });
    daemon.token = 'first-secret';
    const home = createUnfilteredHome();
    const client = await connectClient(daemon.args, { home, env: { WINNOW_MCPD_TOKEN: 'first-secret' } });
    await waitForTool(client, 'echo');

    daemon.token = 'second-secret';
    const errorText = getResultText(await callTool(client, 'echo', { message: 'hi' }));
    expect(errorText).toContain(`winnow login ${daemon.origin}`);
    expect(await listToolNames(client)).toEqual([SIGN_IN_TOOL, ...(await listToolNames(demo))]);
    expect(await probeRemote(home, daemon.origin)).toMatchObject({ signInNeeded: 'token' });
    expect((await runWinnow(['login', daemon.origin], home, 'wrong\n')).stderr).toContain('refuses it');
    expect((await runWinnow(['login', daemon.origin], home, 'second-secret\n')).exitCode).toBe(0);
    await waitUntil(() => client.output.notifications).toContain(TOOLS_CHANGED_METHOD);
    expect(getResultText(await callTool(client, 'echo', { message: 'hi' }))).toBe('Echo: hi');
    expect(errorText + client.output.log).not.toContain('secret');
  });

  test('large results are filtered, and `intent` does not reach the daemon', async () => {
    const path = join(directory, `${dialect}.json`);
    const people = Array.from({ length: 3000 }, (_, id) => ({
      id,
      name: `person ${id}`,
      city: id === 2999 ? 'Zanzibar' : 'Oslo',
    }));
    writeFileSync(path, JSON.stringify(people, null, 1));
    const daemon = await startTestDaemon(dialect, { files });
    const client = await connectClient(daemon.args, { home: createTempDirectory() });
    await waitForTool(client, 'read_text_file');
    const view = getResultText(await callTool(client, 'read_text_file', { path, intent: 'who lives in Zanzibar' }));
    expect(view).toContain('person 2999');
    expect(view.length).toBeLessThan(8000);
    expect(daemon.calls[0]!.body).not.toContain('intent');
  });
});

test("mcpctl's project address works from the mcpdUrl setting, and image blocks are preserved", async () => {
  const daemon = await startTestDaemon('mcpctl', { demo });
  daemon.listPath = '/api/v1/projects/mine/servers';
  const home = createTempDirectory();
  writeFileSync(join(home, 'config.json'), JSON.stringify({ mcpdUrl: `${daemon.origin}/api/v1/projects/mine` }));
  const client = await connectClient(['--mcpd'], { home });
  expect(await callTool(client, 'get-tiny-image')).toEqual(await callTool(demo, 'get-tiny-image'));
});

test('notifies a subscriber when an initially unreachable daemon starts', async () => {
  const daemon = await startTestDaemon('mcpctl', { demo });
  await daemon.stop();
  const client = await connectModernClient(daemon.args);
  let hasChanged = false;
  client.setNotificationHandler(TOOLS_CHANGED_METHOD, () => void (hasChanged = true));
  await client.listen({ toolsListChanged: true });
  await expect(client.listTools()).rejects.toThrow('cannot be reached');
  await daemon.start();
  await waitUntil(() => hasChanged).toBe(true);
  await waitForTool(client, 'echo');
});

test('big integers and a result above 10 MiB pass through an mcpd unchanged', async () => {
  const result = `{"content":[{"type":"text","text":"${'x'.repeat(11_000_000)}"}],"structuredContent":{"n":12345678901234567891}}`;
  let requestBody = '';
  const { origin } = await startHttpServer(async (request, response) => {
    if (request.method === 'GET') return sendJson(response, 200, [{ id: 'a', name: 'a' }]);
    requestBody = (await request.toArray()).join('');
    sendJson(
      response,
      200,
      `{"result":${requestBody.includes('tools/call') ? result : '{"tools":[{"name":"t"}],"nextCursor":"loop"}'}}`,
    );
  });
  const sendRequest = await connectRawClient(['--mcpd', origin]);
  const reply = await sendRequest(
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"n":98765432109876543211}}}',
  );
  expect(reply === `{"jsonrpc":"2.0","id":1,"result":${result}}`).toBe(true);
  expect(requestBody).toContain('{"n":98765432109876543211}');
});

test('the token does not follow a redirect to another origin', async () => {
  let requestCount = 0;
  const otherServer = await startHttpServer((_, response) => response.end(String(requestCount++)));
  const { origin } = await startHttpServer(({ url }, response) =>
    response.writeHead(302, { location: otherServer.origin + url }).end(),
  );
  const client = await connectClient(['--mcpd', origin], { env: { WINNOW_MCPD_TOKEN: 'secret' } });
  await expect(client.listTools()).rejects.toThrow(`redirects to ${otherServer.origin}`);
  expect(requestCount).toBe(0);
});

test('a token that the daemon quotes in an error reaches neither the client nor the log', async () => {
  const { origin } = await startHttpServer(({ method, headers }, response) =>
    method === 'GET'
      ? sendJson(response, 200, [{ id: 'a', name: 'a' }])
      : sendJson(response, 500, { error: `Failed with ${headers.authorization}` }),
  );
  const client = await connectClient(['--mcpd', origin], { env: { WINNOW_MCPD_TOKEN: 'hunter2' } });
  await expect(client.listTools()).rejects.toThrow('Failed with Bearer [token]');
  await waitUntil(() => client.output.log).toContain('Failed with Bearer [token]');
});

test('rejects a URL that serves HTML', async () => {
  const { origin } = await startHttpServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
  );
  await expect(probeRemote(createUnfilteredHome(), origin)).rejects.toThrow('Neither an MCP server nor an mcpd');
  await expect((await connectClient(['--mcpd', origin])).listTools()).rejects.toThrow('did not answer as an mcpd');
});

test('a name is never reassigned to another tool, and qualified names are valid and distinct', () => {
  const createItem = (server: string, key: string) => ({ server, key, json: '{}' });
  const registry = new NameRegistry(false);
  registry.assignNames([createItem('staging', 'drop')]);
  expect([...registry.assignNames([createItem('live', 'drop')]).keys()]).toEqual(['live__drop']);
  expect(registry.findItem('drop')?.server).toBe('staging');

  const items = ['a b', 'a/b', 'a_b', 'x'.repeat(80), `${'x'.repeat(80)}y`].map((server) => createItem(server, 'run'));
  const assigned = [...registry.assignNames([...items, createItem('c', 'a_b__run')]).keys()];
  expect(assigned.filter((name) => /^[\w-]{1,64}$/.test(name))).toHaveLength(6);
});
