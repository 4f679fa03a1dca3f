/** @module-tag slow */
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Endpoint } from '../../src-core/upstreams/auth/endpoint.ts';
import { SIGN_IN_TOOL } from '../../src-core/api/remote.ts';
import {
  probeRemote,
  saveToken,
  readSignInState,
  signInWithBrowser,
  signOut,
} from '../../src-core/upstreams/sign-in.ts';
import {
  connectClient,
  callTool,
  waitUntil,
  connectModernClient,
  getResultText,
  listToolNames,
  createUnfilteredHome,
  runWinnow,
} from './support/clients.ts';
import { findFreePort, sendJson, startHttpServer } from './support/loopback.ts';
import { startOAuthServer } from './support/oauth-server.ts';

/** Simulates immediate consent. Like a real browser launcher, it does not wait for the page. */
const AUTO_CONSENT = { openBrowser: (page: string) => void fetch(page).catch(() => {}) };

async function createSignedInSession() {
  const server = await startOAuthServer();
  const home = createUnfilteredHome();
  await signInWithBrowser(home, server.url, AUTO_CONSENT);
  return { server, home, connect: () => connectClient(['--url', server.url], { home }) };
}

test('a bridge returns sign-in instructions, and works once `winnow login` has run, without a restart', async () => {
  const { url } = await startOAuthServer();
  const home = createUnfilteredHome();
  const client = await connectClient(['--url', url], { home });
  expect((await client.listTools()).tools[0]).toMatchObject({
    name: SIGN_IN_TOOL,
    description: expect.stringContaining(`winnow login ${url}`),
  });
  expect(await callTool(client, 'scopes')).toMatchObject({ isError: true });
  expect(getResultText(await callTool(client, SIGN_IN_TOOL))).toContain(`winnow login ${url}`);
  await waitUntil(() => client.output.log).toContain(`winnow login ${url}`);
  expect(await listToolNames(await connectModernClient(['--url', url], 'auto', { home }))).toEqual([SIGN_IN_TOOL]);

  const login = runWinnow(['login', url, '--no-browser'], home);
  let pageText = '';
  for await (const line of login) if (line.startsWith('http')) pageText = await (await fetch(line)).text();
  expect([(await login).exitCode, pageText]).toEqual([0, expect.stringContaining('signed in')]);

  await waitUntil(() => client.output.notifications).toContain('notifications/tools/list_changed');
  expect(await listToolNames(client)).toEqual(['scopes']);
  expect(await client.listPrompts()).toEqual({ prompts: [] });
  expect(getResultText(await callTool(client, 'scopes'))).toBe('read');

  expect((await runWinnow(['logout', url], home)).stdout).toBe('Signed out.');
  expect(getResultText(await callTool(client, 'scopes'))).toContain('needs a sign-in');
});

test('bridges that share a sign-in refresh the token only once', async () => {
  const { server, connect } = await createSignedInSession();
  const clients = await Promise.all([connect(), connect(), connect()]);
  await Promise.all(clients.map(listToolNames));
  for (const round of [1, 2]) {
    server.access.clear();
    const results = await Promise.all([...clients, ...clients].map((client) => callTool(client, 'scopes')));
    expect(results.map(getResultText)).toEqual(Array(6).fill('read'));
    expect([server.refreshes, server.calls]).toEqual([round, round * 6]);
  }
});

test('a grant remains valid after an authorization server outage, and expires when revoked', async () => {
  const { server, home, connect } = await createSignedInSession();
  const client = await connect();
  server.access.clear();
  server.down = true;
  expect(getResultText(await callTool(client, 'scopes'))).toContain('could not be renewed');
  server.down = false;
  expect(getResultText(await callTool(client, 'scopes'))).toBe('read');

  server.access.clear();
  server.refresh.clear();
  expect(getResultText(await callTool(client, 'scopes'))).toMatch(/expired.*winnow login/);
  expect(readSignInState(home, server.url).status).toBe('expired');
});

test("a refused Authorization header is not replaced by the address's saved sign-in", async () => {
  const { origin: url } = await startHttpServer((request, response) =>
    sendJson(response, request.headers.authorization === 'Bearer saved' ? 200 : 401, {}),
  );
  const home = createUnfilteredHome();
  await saveToken(home, url, 'saved');
  expect((await new Endpoint(home, new URL(url)).fetch(new URL(url), {})).status).toBe(200);
  const endpoint = new Endpoint(home, new URL(url), { authorization: 'Bearer expired' });
  await expect(endpoint.fetch(endpoint.url, { method: 'POST', body: '{}' })).rejects.toMatchObject({
    code: 'header-refused',
  });
});

test('an expired token is refreshed before use', async () => {
  const server = await startOAuthServer();
  const home = createUnfilteredHome();
  server.lifetime = 0.001;
  await signInWithBrowser(home, server.url, AUTO_CONSENT);
  server.lifetime = 3600;
  await sleep(5);
  expect(await probeRemote(home, server.url)).toEqual({ kind: 'url', serverName: 'guarded' });
  expect(server.refreshes).toBe(1);
});

test('a missing scope is requested at the next sign-in', async () => {
  const { server, home, connect } = await createSignedInSession();
  const client = await connect();
  server.requiredScopes = ['write'];
  expect(getResultText(await callTool(client, 'scopes'))).toContain('further permission (write)');
  await signInWithBrowser(home, server.url, AUTO_CONSENT);
  expect(
    getResultText(await callTool(client, 'scopes'))
      .split(' ')
      .toSorted(),
  ).toEqual(['read', 'write']);
});

test.each(['tools/list', 'tools/call'])('signs in to a server whose first 401 is at %s', async (firstMethod) => {
  const server = await startOAuthServer();
  server.isProtected = (method) => method === firstMethod || method === 'tools/call';
  const home = createUnfilteredHome();
  const client = await connectClient(['--url', server.url], { home });
  expect((await probeRemote(home, server.url)).signInNeeded).toBe(firstMethod === 'tools/list' ? 'browser' : undefined);
  expect(getResultText(await callTool(client, 'scopes'))).toContain('needs a sign-in');
  expect(await probeRemote(home, server.url)).toMatchObject({ signInNeeded: 'browser' });
  await signInWithBrowser(home, server.url, AUTO_CONSENT);
  expect(await probeRemote(home, server.url)).toEqual({ kind: 'url', serverName: 'guarded' });
  expect(getResultText(await callTool(client, 'scopes'))).toBe('read');
});

test('`winnow login` signs in before any call when only calls are protected', async () => {
  const server = await startOAuthServer();
  server.isProtected = (method) => method === 'tools/call';
  const home = createUnfilteredHome();
  for await (const line of runWinnow(['login', server.url, '--no-browser'], home)) {
    if (line.startsWith('http')) await fetch(line);
  }
  expect(readSignInState(home, server.url).status).toBe('signed-in');
});

test('stops asking for a sign-in after two that requested the missing scope, and a later one still works', async () => {
  const { server, home, connect } = await createSignedInSession();
  const client = await connect();
  server.requiredScopes = ['write'];
  server.withheldScope = 'write';
  for (let count = 0; count < 2; count++) {
    expect(getResultText(await callTool(client, 'scopes'))).toContain('winnow login');
    await signInWithBrowser(home, server.url, AUTO_CONSENT);
  }
  expect(getResultText(await callTool(client, 'scopes'))).toMatch(/\(write\), which 2 sign-ins requested/);
  server.withheldScope = '';
  await signInWithBrowser(home, server.url, AUTO_CONSENT);
  expect(await callTool(client, 'scopes')).not.toHaveProperty('isError');
});

test('offers a sign-in when the previous authorization server no longer refreshes tokens', async () => {
  const { server, home } = await createSignedInSession();
  server.access.clear();
  server.down = true;
  expect(await probeRemote(home, server.url)).toEqual({ kind: 'url', signInNeeded: 'browser' });
});

test('a grant without `signedInAt` and `scopeRequest` is used, and stays unchanged', async () => {
  const { server, home, connect } = await createSignedInSession();
  const path = join(home, 'tokens.json');
  const file = JSON.parse(readFileSync(path, 'utf8'));
  delete file.servers[server.url].oauth.signedInAt;
  delete file.servers[server.url].oauth.scopeRequest;
  writeFileSync(path, JSON.stringify(file));
  expect(getResultText(await callTool(await connect(), 'scopes'))).toBe('read');
  expect(readFileSync(path, 'utf8')).toBe(JSON.stringify(file));
});

test('a metadata document URL must be https, and is not sent to a server without support for one', async () => {
  const { url } = await startOAuthServer();
  const home = createUnfilteredHome();
  const signIn = (documentUrl: string) =>
    signInWithBrowser(home, url, { ...AUTO_CONSENT, clientDocument: { url: documentUrl } });
  await expect(signIn('http://127.0.0.1/client.json')).rejects.toMatchObject({ code: 'bad-url' });
  await signIn('https://127.0.0.1/client.json');
  expect(readFileSync(join(home, 'tokens.json'), 'utf8')).not.toContain('client.json');
});

test('`winnow login` saves a token when the server has neither OAuth metadata nor the default routes', async () => {
  const { origin } = await startHttpServer(({ headers }, response) =>
    headers.authorization === 'Bearer secret-token'
      ? sendJson(response, 200, { jsonrpc: '2.0', id: 0, result: {} })
      : sendJson(response, 401, {}),
  );
  const home = createUnfilteredHome();
  expect((await runWinnow(['login', origin, '--no-browser'], home, 'secret-token')).exitCode).toBe(0);
  expect(readSignInState(home, origin).method).toBe('token');
});

test("uses and saves the user's OAuth app when the service has no dynamic registration", async () => {
  const redirectUrl = `http://localhost:${await findFreePort()}/back`;
  const { url } = await startOAuthServer({ client_id: 'mine', client_secret: 'hush', redirect_uris: [redirectUrl] });
  const home = createUnfilteredHome();
  expect(await probeRemote(home, url)).toEqual({ kind: 'url', signInNeeded: 'browser-with-client' });
  await expect(signInWithBrowser(home, url, AUTO_CONSENT)).rejects.toMatchObject({ code: 'client-id-needed' });
  const app = { clientId: 'mine', redirectUrl };
  await expect(
    signInWithBrowser(home, url, { ...AUTO_CONSENT, app: { ...app, clientSecret: 'wrong' } }),
  ).rejects.toThrow('client_secret');

  await signInWithBrowser(home, url, { ...AUTO_CONSENT, app: { ...app, clientSecret: 'hush' } });
  await signInWithBrowser(home, url, AUTO_CONSENT);
  expect(await probeRemote(home, url)).toEqual({ kind: 'url', serverName: 'guarded' });
});

test('a denied, cancelled or timed-out sign-in, or a wrong state, leaves the token file unchanged', async () => {
  const { server, home } = await createSignedInSession();
  const originalContent = readFileSync(join(home, 'tokens.json'), 'utf8');
  const controller = new AbortController();
  let redirect = '';
  let status = 0;
  async function openBrowser(page: string) {
    redirect = new URL(page).searchParams.get('redirect_uri')!;
    ({ status } = await fetch(`${redirect}?code=stray&state=another`));
    controller.abort();
  }
  const signIn = (options: any) => signInWithBrowser(home, server.url, options);
  await expect(signIn({ openBrowser, signal: controller.signal })).rejects.toMatchObject({
    code: 'sign-in-cancelled',
  });
  expect(status).toBe(400);
  await expect(fetch(redirect)).rejects.toThrow('fetch failed');
  await expect(signIn({ openBrowser() {}, timeoutMs: 200 })).rejects.toMatchObject({ code: 'sign-in-timed-out' });
  server.denies = true;
  await expect(signIn(AUTO_CONSENT)).rejects.toThrow('access_denied');
  expect(readFileSync(join(home, 'tokens.json'), 'utf8')).toBe(originalContent);
});

test('does not open an authorization URL with a non-HTTP scheme', async () => {
  const { origin } = await startHttpServer(({ url }, response) => {
    const metadata = {
      issuer: origin,
      authorization_endpoint: 'notes://open',
      token_endpoint: origin,
      response_types_supported: ['code'],
    };
    sendJson(response, url === '/.well-known/oauth-authorization-server' ? 200 : 401, metadata);
  });
  const openedUrls: string[] = [];
  const app = { clientId: 'mine', redirectUrl: `http://127.0.0.1:${await findFreePort()}/` };
  const attempt = signInWithBrowser(createUnfilteredHome(), origin, {
    app,
    openBrowser: (page) => openedUrls.push(page),
  });
  await expect(attempt).rejects.toThrow('not an https address');
  expect(openedUrls).toEqual([]);
});

test('the token file is private and versioned, and keeps every entry under concurrent writes', async () => {
  const home = createUnfilteredHome();
  const path = join(home, 'tokens.json');
  const urls = ['a', 'b', 'c', 'd', 'e'].map((name) => `https://${name}.example/mcp`);
  await Promise.all(urls.map((url) => saveToken(home, url, ' Bearer pasted\r\n')));
  await signOut(home, `${urls.pop()}/`);
  const servers = Object.fromEntries(urls.map((url) => [url, { token: 'pasted' }]));
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ version: 1, servers });
  expect(process.platform === 'win32' || (statSync(path).mode & 0o777) === 0o600).toBe(true);
});

test.each([
  ['{"token": hunter2', /^(?!.*hunter2).*not JSON/],
  ['{"version":2}', /newer Winnow/],
])('the token file %s causes an error and is not modified', async (content, message) => {
  const home = createUnfilteredHome();
  writeFileSync(join(home, 'tokens.json'), content);
  await expect(saveToken(home, 'https://a.example', 'token')).rejects.toThrow(message);
  expect(readFileSync(join(home, 'tokens.json'), 'utf8')).toBe(content);
});
