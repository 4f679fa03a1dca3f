import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyBuiltCommand, createTempDirectory } from '../support/paths.ts';
import { callTool, getResultText, listToolNames } from '../upstreams/support/clients.ts';
import { sendTextResult, startScriptedServer } from '../upstreams/support/loopback.ts';
import { ANSWER, createCommandRunner, createPeopleFixture, QUESTION, connectAsClaudeDesktop } from './commands.ts';
import { createHost, writeTestFile, writeConfig, writeServers } from './host.ts';

const CLAUDE = 'claude-desktop';
const readText = (file: string) => readFileSync(file, 'utf8');

test('a connected entry returns a view without Node on the PATH, and disconnect restores the file', async () => {
  const host = createHost();
  const winnow = createCommandRunner(host);
  const { path, original, entry } = createPeopleFixture(host);
  const file = writeServers(host, CLAUDE, { files: entry, web: { type: 'ws', url: 'wss://docs.example/mcp' } });
  const before = readText(file);

  expect((await winnow('connect', CLAUDE, '--dry-run')).stdout).toMatch(/\+ .*winnow-launcher" --name files -- /);
  expect([readText(file), existsSync(host.winnowHome)]).toEqual([before, false]);
  expect((await winnow('connect', CLAUDE)).stdout).toMatch(
    /web\n.*Left as it is.*Connected 1 server\. Backup.*Quit Claude Desktop.*remote connectors and extensions/s,
  );

  const view = getResultText(
    await callTool(await connectAsClaudeDesktop(host, 'files'), 'read_text_file', { path, intent: QUESTION }),
  );
  expect(view).toContain(ANSWER);
  expect(view.length).toBeLessThan(original.length / 20);

  expect((await winnow('disconnect', CLAUDE)).stdout).toContain('Disconnected 1 server');
  expect(readText(file)).toBe(before);
});

test(
  'the server runs unfiltered after Winnow is deleted, and is filtered again after reconnecting',
  { tags: 'slow' },
  async () => {
    const host = createHost();
    const { path, original, entry } = createPeopleFixture(host);
    const file = writeServers(host, CLAUDE, { files: entry });
    const installDirectory = createTempDirectory();
    copyBuiltCommand(installDirectory);
    await createCommandRunner(host, [process.execPath, join(installDirectory, 'winnow.js')])('connect', CLAUDE);
    const connected = readText(file);
    rmSync(installDirectory, { recursive: true });

    const direct = await connectAsClaudeDesktop(host, 'files');
    expect(getResultText(await callTool(direct, 'read_text_file', { path }))).toBe(original);
    const doctor = await createCommandRunner(host)('doctor');
    expect([doctor.exitCode, doctor.stdout]).toEqual([
      1,
      expect.stringMatching(/moved or deleted.*\n.*winnow connect/),
    ]);

    await createCommandRunner(host)('connect', CLAUDE);
    expect(readText(file)).toBe(connected);
    expect(
      getResultText(
        await callTool(await connectAsClaudeDesktop(host, 'files'), 'read_text_file', { path, intent: QUESTION }),
      ),
    ).toMatch(/wn_\w{8}/);
  },
);

test('an added remote server works from the client entry, which contains no secret', { tags: 'slow' }, async () => {
  const server = await startScriptedServer((received) =>
    sendTextResult(received, received.request.headers.authorization!),
  );
  const host = createHost(process.platform, { KEY: 'hunter2' });
  const winnow = createCommandRunner(host);
  const file = writeConfig(host, CLAUDE, '{ "mcpServers": {} }');
  const added = await winnow(
    'connect',
    CLAUDE,
    '--name',
    'docs',
    '--url',
    server.url,
    '--header',
    'Authorization: Bearer ${KEY}',
  );
  expect(added.stdout).toContain('Added 1 server');
  expect(added.stdout + readText(file)).not.toContain('hunter2');

  const client = await connectAsClaudeDesktop(host, 'docs');
  expect(await listToolNames(client)).toEqual([]);
  expect(getResultText(await callTool(client, 'who'))).toBe('Bearer hunter2');
  await winnow('disconnect', CLAUDE, '--remove', 'docs');
  expect(readText(file)).toBe('{ "mcpServers": {} }');
});

test('--file connects a project-level config file', async () => {
  const host = createHost();
  const original = '{"mcpServers":{"a":{"command":"${TOOLS:-/opt}/a"}}}';
  const file = writeTestFile(join(host.userHome, '.mcp.json'), original);
  const { stdout } = await createCommandRunner(host)('connect', 'claude-code', '--file', '.mcp.json');
  expect(stdout).toContain('Disconnect before you share or commit the file');
  expect(JSON.parse(readText(file)).mcpServers.a.args).toEqual(['--name=a', '--', '${TOOLS:-/opt}/a']);
  await createCommandRunner(host)('disconnect', 'claude-code', '--file', '.mcp.json');
  expect(readText(file)).toBe(original);
});

test.each([
  [['connect', 'claude'], 'Choose from claude-desktop'],
  [['connect', CLAUDE], 'line 2'],
  [['connect', 'cursor', '--url', 'https://docs.example'], 'give --name'],
  [['disconnect', 'cursor', '--file', 'none.json'], 'does not exist'],
])('winnow %j fails and names the cause', async (args, cause) => {
  const host = createHost();
  writeConfig(host, CLAUDE, '{\n"mcpServers" {}}');
  expect(await createCommandRunner(host)(...args)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(cause),
  });
  expect(existsSync(host.winnowHome)).toBe(false);
});
