import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import type { ClientId } from '../../src-core/api/clients.ts';
import { CLIENTS } from '../../src-core/clients/catalog.ts';
import { applyChange, getClientStatus, resolveOAuthSettings, testEntry } from '../../src-core/clients/index.ts';
import { getLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { signInWithBrowser } from '../../src-core/upstreams/sign-in.ts';
import { findFreePort, sendTextResult, startScriptedServer } from '../upstreams/support/loopback.ts';
import { startOAuthServer } from '../upstreams/support/oauth-server.ts';
import { connectToEntry } from './commands.ts';
import { createInstalledHost, writeConfig, writeServers, writeTestFile } from './host.ts';

const [connect, disconnect] = [{ type: 'connect' }, { type: 'disconnect' }] as const;
const url = 'https://docs.example/s/secret-path/mcp?key=secret-query';
const readText = (file: string) => readFileSync(file, 'utf8');
const readEntry = (id: ClientId, file: string) =>
  ((id === 'codex' ? parseToml : parseJsonc)(readText(file)) as any)[CLIENTS[id].serversKey].web;

describe('connecting a URL entry', () => {
  test.each([
    ['claude-desktop', 'url', { url }, 'Bearer secret'],
    ['claude-code', 'url:http', { type: 'http', url: '${BASE:-https://docs.example}/mcp' }, 'Bearer ${TOKEN}'],
    ['cursor', 'serverUrl', { serverUrl: url }, 'Bearer ${env:TOKEN}'],
    ['vscode', 'url:sse', { url, type: 'sse' }, 'Bearer ${input:token}'],
    ['gemini-cli', 'httpUrl', { httpUrl: url }, 'Bearer $TOKEN'],
  ] as const)('%s (%s) moves the URL and the headers to env', async (id, restore, transport: any, authorization) => {
    const host = await createInstalledHost();
    const web = { ...transport, headers: { Authorization: authorization, 'X-Team': 'a' }, timeout: 5000 };
    const file = writeServers(host, id, { web });
    const original = readText(file);
    const target = transport.url ?? url;

    expect(JSON.stringify(await applyChange(host, id, connect))).not.toMatch(/secret-query|Bearer/);
    expect(readEntry(id, file)).toEqual({
      type: transport.type && 'stdio',
      command: getLauncherPath(host),
      args: `--name web --url-env WINNOW_URL --header-env Authorization=WINNOW_HEADER_1 --header-env X-Team=WINNOW_HEADER_2 --restore ${restore}`.split(
        ' ',
      ),
      env: { WINNOW_URL: target, WINNOW_HEADER_1: authorization, WINNOW_HEADER_2: 'a' },
      timeout: 5000,
    });
    expect(getClientStatus(host, id).entries).toMatchObject([{ kind: 'url', target, state: 'connected' }]);
    expect((await applyChange(host, id, connect)).changes).toEqual([]);
    await expect(applyChange(host, id, { type: 'remove-remote', name: 'web' })).rejects.toThrow('did not add');
    await applyChange(host, id, disconnect);
    expect(readText(file)).toBe(original);
  });

  test.each([
    ['cursor', '{"mcpServers":{"web":{"url":"U"}}}'],
    ['cursor', '{"mcpServers":{"web":{"headers":{},"env":{"A":"b"},"url":"U",},}}'],
    [
      'cursor',
      '{"mcpServers":{"web":{\n "headers": { // c\n  "A": "\\u0061", // d\n  "B" : "" },\n "env": {},\n "url": "U" // e\n}}}',
    ],
    ['codex', "[mcp_servers.web] # c\nurl = 'U' # d\nhttp_headers = {}\n"],
    [
      'codex',
      '[mcp_servers.web]\nbearer_token_env_var = "T"\nurl = "U"\nhttp_headers = { A = "a", "B.c" = \'b\' }\nenv_http_headers = { C = "V" }',
    ],
    [
      'codex',
      '[mcp_servers.web]\nurl = "U"\n\n[mcp_servers.web.http_headers]\nA = "a" # c\n\'B\' = "b"\n\n[mcp_servers.web.env_http_headers]\nC = "V"\n',
    ],
    ['codex', '[mcp_servers]\nweb.url = "U"\nweb.http_headers.A = "a"\nweb."http_headers".B = "b"\n'],
    ['codex', 'mcp_servers.web = { url = "U", http_headers = { A = "a" }, enabled = true }\n'],
  ] as const)('restores the %s layout %j byte for byte', async (id, template) => {
    const host = await createInstalledHost();
    for (const lineEnd of ['\n', '\r\n']) {
      const original = template.replace('U', url).replaceAll('\n', lineEnd);
      const file = writeConfig(host, id, original);
      await applyChange(host, id, connect);
      const entry = readEntry(id, file);
      expect(entry.env.WINNOW_URL).toBe(url);
      expect(Object.keys(entry).filter((key) => /^(url|bearer_token_env_var|(env_)?http_headers)$/.test(key))).toEqual(
        [],
      );
      await applyChange(host, id, disconnect);
      expect(readText(file)).toBe(original);
    }
  });

  test.each([
    ['claude-code', { type: 'http', url }, 'headers'],
    ['codex', { url, bearer_token_env_var: 'T', env_http_headers: { 'X-B': 'B' } }, 'http_headers'],
  ] as const)('keeps an edited token after %s rewrote the entry without unknown keys', async (id, web, headersKey) => {
    const host = await createInstalledHost();
    const file = writeServers(host, id, { web: { ...web, [headersKey]: { 'X-Key': 'old' } } });
    await applyChange(host, id, connect);
    const { args, command, env_vars } = readEntry(id, file);
    const env = { HTTPS_PROXY: 'p', WINNOW_URL: url, WINNOW_HEADER_1: 'new' };
    writeServers(host, id, { web: { args, env_vars, command, env } });
    await applyChange(host, id, disconnect);
    expect(readEntry(id, file)).toEqual({ ...web, [headersKey]: { 'X-Key': 'new' } });
  });

  test.each([
    ['claude-code', { type: 'ws', url }, 'HTTP or SSE only'],
    ['claude-code', { url }, 'no "type"'],
    ['claude-code', { type: 'http', url, headersHelper: 'get-token' }, '"headersHelper"'],
    ['claude-code', { type: 'http', url, oauth: { authServerMetadataUrl: url } }, '"oauth.authServerMetadataUrl"'],
    ['gemini-cli', { httpUrl: url, authProviderType: 'google_credentials' }, '"authProviderType"'],
    ['gemini-cli', { url, httpUrl: url }, '"httpUrl"'],
    ['gemini-cli', { url, oauth: { redirectUri: 'https://app.example/back' } }, '"oauth.redirectUri"'],
    ['cursor', { url, auth: { CLIENT_ID: 'a' } }, 'set up for Cursor'],
    ['cursor', { url, headers: ['A: secret'] }, 'does not map names to text'],
    ['cursor', { url, headers: { A: 'secret\nline' } }, 'line break'],
    ['cursor', { url: 'https://me:secret@docs.example' }, 'user name or password'],
    ['vscode', { url: 'unix:///tmp/mcp.sock' }, 'starts with https://'],
    ['codex', { url, oauth_resource: url }, '"oauth_resource"'],
    ['codex', { url, bearer_token_env_var: 'my-token' }, 'would not pass on'],
  ] as const)('%s skips %j', async (id, web, reason) => {
    const host = await createInstalledHost();
    const file = writeServers(host, id, { web });
    const original = readText(file);
    const { changes, skipped } = await applyChange(host, id, connect);
    expect([changes, readText(file)]).toEqual([[], original]);
    expect(skipped[0]?.reason).toContain(reason);
    expect(skipped[0]?.reason).not.toContain('secret');
  });
});

test('skips a second entry that would share the sign-in of the first', async () => {
  const host = await createInstalledHost();
  writeServers(host, 'cursor', { work: { url }, personal: { url }, bot: { url, headers: { Authorization: 'a' } } });
  expect(await applyChange(host, 'cursor', connect)).toMatchObject({
    changes: [{ id: 'work' }, { id: 'bot' }],
    skipped: [{ id: 'personal', reason: expect.stringContaining('same address as "work"') }],
  });
});

describe('through the relay', () => {
  test("sends Codex's literal, bearer and environment headers, and the URL's query", async () => {
    const server = await startScriptedServer((call) => sendTextResult(call, 'pong'));
    const host = await createInstalledHost();
    const web = {
      url: `${server.url}?key=1`,
      bearer_token_env_var: 'TOKEN',
      http_headers: { 'X-Literal': '${HOME}' },
      env_http_headers: { 'X-Team': 'TEAM', 'X-Unset': 'UNSET' },
    };
    const file = writeServers(host, 'codex', { web });
    await applyChange(host, 'codex', connect);
    const { command, args, env, env_vars } = readEntry('codex', file);
    const forwarded = Object.entries({ TOKEN: 't0', TEAM: 'blue' }).filter(([name]) => env_vars.includes(name));
    const client = await connectToEntry({
      command,
      args,
      env: { ...host.env, HF_HUB_OFFLINE: '1', ...Object.fromEntries(forwarded), ...env },
    });

    expect((await client.callTool({ name: 'ping' })).content).toEqual([{ type: 'text', text: 'pong' }]);
    const { request } = server.filterRequests('tools/call')[0]!;
    expect(request.url).toBe('/mcp?key=1');
    expect(request.headers).toMatchObject({ authorization: 'Bearer t0', 'x-literal': '${HOME}', 'x-team': 'blue' });
    expect(request.headers).not.toHaveProperty('x-unset');
  });

  test("announces the sign-in, and signs in with the entry's OAuth client", { tags: 'slow' }, async () => {
    const redirectUri = `http://127.0.0.1:${await findFreePort()}/back`;
    const server = await startOAuthServer({ client_id: 'mine', client_secret: 's3', redirect_uris: [redirectUri] });
    const host = await createInstalledHost({ SERVER: server.url, SECRET: 's3', HF_HUB_OFFLINE: '1' });
    const oauth = { enabled: true, clientId: 'mine', clientSecret: '$SECRET', scopes: ['read'], redirectUri };
    writeServers(host, 'gemini-cli', { web: { httpUrl: '${SERVER}', oauth } });
    const loginCommand = expect.stringContaining(`winnow login ${server.url}`);

    expect((await applyChange(host, 'gemini-cli', connect)).changes).toMatchObject([{ note: loginCommand }]);
    expect(await testEntry(host, 'gemini-cli', 'web')).toMatchObject({ ok: false, fix: loginCommand });
    const settings = resolveOAuthSettings(host, server.url);
    const openBrowser = (page: string) => void fetch(page).catch(() => {});
    await signInWithBrowser(host.winnowHome, server.url, { ...settings, openBrowser });
    expect(await testEntry(host, 'gemini-cli', 'web')).toMatchObject({
      ok: true,
      throughWinnow: true,
      tools: [{ name: 'scopes' }],
    });
  });
});

test("derives the redirect URL from Claude Code's callbackPort, and adds a typed client secret", async () => {
  const host = await createInstalledHost();
  writeServers(host, 'claude-code', { web: { type: 'http', url, oauth: { clientId: 'a', callbackPort: 8123 } } });
  await applyChange(host, 'claude-code', connect);
  expect(resolveOAuthSettings(host, url, { clientId: 'a', clientSecret: 'b' })).toEqual({
    app: { clientId: 'a', clientSecret: 'b', redirectUrl: 'http://localhost:8123/callback' },
  });
  expect(resolveOAuthSettings(host, 'https://other.example/mcp')).toEqual({});
});

test("neither edits a project's .mcp.json nor copies its servers to the local scope", async () => {
  const host = await createInstalledHost();
  const project = join(host.userHome, 'project');
  const sharedText = JSON.stringify({ mcpServers: { shared: { command: 'shared' } } });
  const sharedFile = writeTestFile(join(project, '.mcp.json'), sharedText);
  const projectSettings = { enabledMcpjsonServers: ['shared'], mcpServers: { web: { type: 'http', url } } };
  const file = writeConfig(host, 'claude-code', JSON.stringify({ projects: { [project]: projectSettings } }));
  expect((await applyChange(host, 'claude-code', connect)).changes).toMatchObject([{ id: `web (${project})` }]);
  expect(Object.keys(JSON.parse(readText(file)).projects[project].mcpServers)).toEqual(['web']);
  expect(readText(sharedFile)).toBe(sharedText);
  expect(getClientStatus(host, 'claude-code').limits).toMatch(/\.mcp\.json.*approval/);
});
