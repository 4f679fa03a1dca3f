import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SIGN_IN_TOOL } from '../../src-core/api/remote.ts';
import { openRemoteUpstream } from '../../src-core/upstreams/remote.ts';
import { signInWithBrowser } from '../../src-core/upstreams/sign-in.ts';
import type { UpstreamHealth } from '../../src-core/upstreams/upstream.ts';
import {
  callTool,
  CLIENT_INFO,
  connectClient,
  createUnfilteredHome,
  getResultText,
  listToolNames,
  waitUntil,
} from './support/clients.ts';
import { sendJson, startScriptedServer } from './support/loopback.ts';
import { startOAuthServer } from './support/oauth-server.ts';

const signIn = (home: string, url: string) =>
  signInWithBrowser(home, url, { openBrowser: (page) => void fetch(page).catch(() => {}) });

async function openMonitoredUpstream(url: string) {
  const changes: UpstreamHealth[] = [];
  let replied = Promise.withResolvers<void>();
  const upstream = openRemoteUpstream(
    { kind: 'url', url },
    {
      onLine: (line) => ('id' in JSON.parse(line.toString()) ? replied.resolve() : undefined),
      onHealthChange: (health) => void changes.push(health),
      onOversized() {},
      onDrain() {},
      onExit() {},
    },
  );
  onTestFinished(() => upstream.close());
  function sendRequest(method: string, params: object = {}) {
    replied = Promise.withResolvers();
    upstream.send(Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: crypto.randomUUID(), method, params })));
    return replied.promise;
  }
  await sendRequest('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: CLIENT_INFO });
  return { changes, sendRequest, getStates: () => changes.map(({ state }) => state) };
}

test(
  'reports a revoked token and a stopped server, and each recovery without a client request',
  { tags: 'slow' },
  async () => {
    const server = await startOAuthServer();
    await signIn(process.env.WINNOW_HOME!, server.url);
    const { sendRequest, getStates } = await openMonitoredUpstream(server.url);
    server.access.clear();
    server.refresh.clear();
    await sendRequest('tools/call', { name: 'scopes' });
    await sendRequest('tools/list');
    expect(getStates()).toEqual(['sign-in-needed']);
    await signIn(process.env.WINNOW_HOME!, server.url);
    await waitUntil(getStates).toEqual(['sign-in-needed', 'running']);

    await server.stop();
    await sendRequest('tools/call', { name: 'scopes' });
    expect(getStates().slice(2)).toEqual(['failed']);
    await server.start();
    await waitUntil(() => getStates().slice(2)).toEqual(['failed', 'running']);
  },
);

test('HTTP 429 concerns one call, and HTTP 503 is a failure whose report omits the response body', async () => {
  const server = await startScriptedServer(({ body, response }) =>
    sendJson(response, body.params.arguments.status, { error: 'private argument' }),
  );
  const { sendRequest, changes } = await openMonitoredUpstream(server.url);
  await sendRequest('tools/call', { name: 'search', arguments: { status: 429 } });
  expect(changes).toEqual([]);
  await sendRequest('tools/call', { name: 'search', arguments: { status: 503 } });
  expect(changes).toEqual([{ state: 'failed', error: 'The server answered HTTP 503.' }]);
});

test('lists the cached tools while a sign-in is pending, and ignores a corrupt cache', { tags: 'slow' }, async () => {
  const server = await startOAuthServer();
  const home = createUnfilteredHome();
  const connect = () => connectClient(['--url', server.url], { home });
  await signIn(home, server.url);
  await listToolNames(await connect());
  const paths = readdirSync(join(home, 'remote-cache')).map((name) => join(home, 'remote-cache', name));
  expect(paths.map((path) => process.platform === 'win32' || (statSync(path).mode & 0o777) === 0o600)).toEqual([true]);

  server.access.clear();
  server.refresh.clear();
  const client = await connect();
  expect(await listToolNames(client)).toEqual([SIGN_IN_TOOL, 'scopes']);
  expect(getResultText(await callTool(client, 'scopes'))).toContain(`winnow login ${server.url}`);
  writeFileSync(paths[0]!, '{"version":1,"values":["{"]}');
  expect(await listToolNames(client)).toEqual([SIGN_IN_TOOL]);
  await signIn(home, server.url);
  expect(getResultText(await callTool(client, 'scopes'))).toBe('read');
});
