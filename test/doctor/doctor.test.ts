import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Check } from '../../src-core/api/clients.ts';
import { applyChange, installLauncher, testEntry, type HostEnvironment } from '../../src-core/clients/index.ts';
import { getLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { runChecks } from '../../src-core/doctor/doctor.ts';
import { createCommandRunner, createPeopleFixture, connectAsClaudeDesktop } from '../clients/commands.ts';
import { createInstalledHost, createHost, writeTestFile, writeConfig, writeServers } from '../clients/host.ts';
import { sendJson, startJsonServer } from '../support/json-server.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';
import { waitUntil } from '../upstreams/support/clients.ts';
import { findFreePort } from '../upstreams/support/loopback.ts';
import { startOAuthServer } from '../upstreams/support/oauth-server.ts';

const CLAUDE = 'claude-desktop';
const connect = { type: 'connect' } as const;
const createScriptEntry = (source: string) => ({ command: process.execPath, args: ['-e', source] });
const indexBySubject = (checks: Check[]) =>
  Object.fromEntries(checks.map(({ subject, status, message, fix = '' }) => [subject, `${status}: ${message} ${fix}`]));
const runStaticChecks = async (host: HostEnvironment) => indexBySubject(await runChecks(host, { startServers: false }));

test('exits with 0 and suggests winnow connect on a new installation', async () => {
  expect(await createCommandRunner(createHost())('doctor')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/No client is connected yet.\n +Fix: .*winnow connect/),
  });
});

test(
  'passes a working installation, and reports whether a client has started the server',
  { tags: 'slow' },
  async () => {
    const host = createHost();
    const runWinnow = createCommandRunner(host);
    writeServers(host, CLAUDE, { files: createPeopleFixture(host).entry });
    await runWinnow('connect', CLAUDE);
    const { exitCode, stdout } = await runWinnow('doctor');
    expect(stdout).toMatch(/^ok +Engine.*^ok +Claude Desktop: files: Lists \d+ tools through Winnow/ms);
    expect(exitCode).toBe(0);
    expect((await runStaticChecks(host))['Claude Desktop']).toMatch(/not seen.*Quit Claude Desktop/);

    await (await connectAsClaudeDesktop(host, 'files')).close();
    await waitUntil(async () => (await runStaticChecks(host))['Claude Desktop']).toMatch(/^ok.*Last started/);
  },
);

test('reports each failed check with its fix', async () => {
  const host = await createInstalledHost();
  const file = writeServers(host, CLAUDE, {
    missing: { command: 'no-such-program' },
    crashing: createScriptEntry('console.error("API_KEY is not set"); process.exit(3)'),
    reverted: { command: 'a' },
  });
  await applyChange(host, CLAUDE, connect);
  const remotes = { locked: (await startOAuthServer()).url, down: `http://127.0.0.1:${await findFreePort()}/mcp` };
  for (const [name, url] of Object.entries(remotes)) {
    await applyChange(host, CLAUDE, { type: 'add-remote', server: { name, kind: 'url', url } });
  }
  const { mcpServers } = JSON.parse(readFileSync(file, 'utf8'));
  writeServers(host, CLAUDE, { ...mcpServers, reverted: { command: 'a' }, later: { command: 'b' } });
  writeServers(host, 'vscode', { asks: { command: 'a', env: { KEY: '${input:key}' } } });
  await applyChange(host, 'vscode', connect);
  writeConfig(host, 'cursor', '{\n\n"mcpServers": }');
  writeTestFile(join(host.winnowHome, 'config.json'), '{"tokenThreshold":"many"}');

  const { exitCode, stdout } = await createCommandRunner(host)('doctor', '--json');
  const { ok, checks } = JSON.parse(stdout);
  expect([exitCode, ok]).toEqual([1, false]);
  expect(checks[0]).toMatchObject({ status: 'warning', message: expect.stringContaining('tokenThreshold') });
  expect(indexBySubject(checks)).toMatchObject({
    'Claude Desktop: missing': expect.stringMatching(/^failed.*"no-such-program" was not found.*full path/),
    'Claude Desktop: crashing': expect.stringMatching(/^failed.*API_KEY is not set/s),
    'Claude Desktop: locked': expect.stringMatching(/^failed.*sign-in.*winnow login/),
    'Claude Desktop: down': expect.stringMatching(/^failed.*cannot be reached/),
    'Claude Desktop: reverted': expect.stringMatching(/^warning.*Changed back.*Quit Claude Desktop/),
    'Claude Desktop: later': expect.stringMatching(/^warning.*Added since.*winnow connect claude-desktop/),
    'VS Code: asks': expect.stringMatching(/^note.*not tested.*input:key/),
    Cursor: expect.stringMatching(/^failed.*line 3/),
  });
});

test('reports a stopped app, an engine that does not start and a missing launcher', async () => {
  const host = createHost();
  await installLauncher({ execPath: process.execPath, script: winnowBin, mode: 'bridge' }, host);
  writeServers(host, CLAUDE, { a: { command: 'a' } });
  await applyChange(host, CLAUDE, connect);
  expect((await runStaticChecks(host)).App).toMatch(/^warning: Not running/);

  const brokenInstallation = createTempDirectory();
  writeTestFile(join(brokenInstallation, 'engine-process.js'), 'process.exit(1)');
  await installLauncher(
    { execPath: process.execPath, script: writeTestFile(join(brokenInstallation, 'winnow.js'), ''), mode: 'bridge' },
    host,
  );
  rmSync(getLauncherPath(host));
  expect(await runStaticChecks(host)).toMatchObject({
    Engine: expect.stringMatching(/^failed.*Install Winnow again/),
    Launcher: expect.stringMatching(/^failed.*is missing/),
  });
});

test('reports a timeout and kills a server that ignores SIGTERM', { tags: 'slow' }, async () => {
  const host = await createInstalledHost();
  const pidFile = join(host.userHome, 'pid');
  const source = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);
    require('fs').writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));`;
  writeServers(host, CLAUDE, { stuck: createScriptEntry(source) });
  await applyChange(host, CLAUDE, connect);
  expect(await testEntry(host, CLAUDE, 'stuck', { timeoutMs: 5000 })).toMatchObject({
    problem: 'The server did not answer within 5 seconds.',
  });
  const pid = Number(readFileSync(pidFile, 'utf8'));
  await expect
    .poll(() => Promise.try(() => process.kill(pid, 0)).catch(String), { timeout: 60_000 })
    .toContain('ESRCH');
});

test("resolves a server's command on the PATH in host.env", async () => {
  const tools = createTempDirectory();
  const host = await createInstalledHost({ PATH: tools });
  symlinkSync(process.execPath, join(tools, 'my-runner'));
  writeServers(host, CLAUDE, { files: { ...createPeopleFixture(host).entry, command: 'my-runner' } });
  await applyChange(host, CLAUDE, connect);
  expect(await testEntry(host, CLAUDE, 'files')).toMatchObject({ ok: true, throughWinnow: true });
});

test('checks the LLM with the key in WINNOW_LLM_API_KEY', async () => {
  const llm = await startJsonServer(({ headers }, response) =>
    headers.authorization === 'Bearer right'
      ? sendJson(response, 200, { data: [{ id: 'm' }] })
      : sendJson(response, 401, {}),
  );
  onTestFinished(() => llm.close());
  const getLlmStatus = async (env: NodeJS.ProcessEnv) => {
    const host = createHost(process.platform, env);
    const settings = { llmProvider: 'vllm', llmConfig: { endpoint: llm.url, model: 'm' } };
    writeTestFile(join(host.winnowHome, 'config.json'), JSON.stringify(settings));
    return (await runChecks(host, { startServers: true })).find(({ subject }) => subject.startsWith('LLM'))?.status;
  };
  expect(await getLlmStatus({ WINNOW_LLM_API_KEY: 'right' })).toBe('ok');
  expect(await getLlmStatus({ WINNOW_LLM_API_KEY: 'wrong' })).toBe('warning');
  expect(await getLlmStatus({})).toBe('note');
});
