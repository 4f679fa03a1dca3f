import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import lockfile from 'proper-lockfile';
import { describe, expect, test } from 'vitest';
import type { ClientId } from '../../src-core/api/clients.ts';
import { CLIENTS } from '../../src-core/clients/catalog.ts';
import {
  applyChange,
  getClientStatus,
  isClientRunning,
  listClients,
  previewChange,
  watchClients,
  type HostEnvironment,
} from '../../src-core/clients/index.ts';
import { getLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { createTempDirectory } from '../support/paths.ts';
import { createInstalledHost, createHost, writeTestFile, writeConfig, writeServers } from './host.ts';

const CLAUDE = 'claude-desktop';
const [connect, disconnect] = [{ type: 'connect' }, { type: 'disconnect' }] as const;
const files = { command: 'npx', args: ['-y', 'files'], env: { KEY: 'secret' } };
const remote = { name: 'docs', kind: 'url', url: 'https://docs.example/mcp' } as const;
const readText = (file: string) => readFileSync(file, 'utf8');
const readServers = (file: string) => JSON.parse(readText(file)).mcpServers;
const getEntryStates = (host: HostEnvironment, id: ClientId = CLAUDE) =>
  Object.fromEntries(getClientStatus(host, id).entries.map((entry) => [entry.id, entry.state]));

describe('config file paths', () => {
  const getRelativeConfigPath = (host: HostEnvironment, id: ClientId) =>
    relative(host.userHome, getClientStatus(host, id).file);

  test.each([
    ['darwin', 'Library/Application Support'],
    ['win32', 'AppData/Roaming'],
    ['linux', '.config'],
  ] as const)('on %s', (platform, appData) => {
    const host = createHost(platform);
    expect(listClients(host).map(({ id, state }) => [getRelativeConfigPath(host, id), state])).toEqual(
      [
        `${appData}/Claude/claude_desktop_config.json`,
        '.claude.json',
        '.cursor/mcp.json',
        `${appData}/Code/User/mcp.json`,
        '.gemini/settings.json',
        '.codex/config.toml',
      ].map((file) => [file, 'not-found']),
    );
  });

  test('follow environment variables', () => {
    const host = createHost('linux', {
      XDG_CONFIG_HOME: '/x',
      CLAUDE_CONFIG_DIR: '/c',
      GEMINI_CLI_HOME: '/g',
      CODEX_HOME: '/o',
    });
    const moved = (['vscode', 'claude-code', 'gemini-cli', 'codex'] as const).map((id) =>
      CLIENTS[id].getConfigPath(host),
    );
    expect(moved).toEqual(['/x/Code/User/mcp.json', '/c/.claude.json', '/g/.gemini/settings.json', '/o/config.toml']);
  });

  test("prefer the Microsoft Store build's file, once it exists", () => {
    const host = createHost('win32');
    const defaultPath = 'AppData/Roaming/Claude/claude_desktop_config.json';
    const storePath =
      'AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json';
    mkdirSync(dirname(join(host.userHome, storePath)), { recursive: true });
    expect(getRelativeConfigPath(host, CLAUDE)).toBe(storePath);
    writeTestFile(join(host.userHome, defaultPath), '{}');
    expect(getRelativeConfigPath(host, CLAUDE)).toBe(defaultPath);
    writeTestFile(join(host.userHome, storePath), '{}');
    expect(getRelativeConfigPath(host, CLAUDE)).toBe(storePath);
  });
});

describe('writing', () => {
  test('previewChange writes nothing, and a missing file is not created', async () => {
    const host = createHost();
    await applyChange(host, 'codex', connect);
    await applyChange(host, 'codex', disconnect);
    expect(readdirSync(host.userHome)).toEqual([]);

    const file = writeServers(host, CLAUDE, { files });
    const after = [getLauncherPath(host), '--name', 'files', '--', 'npx', '-y', 'files'];
    expect(previewChange(host, CLAUDE, connect).changes).toEqual([
      { id: 'files', name: 'files', before: after.slice(4), after },
    ]);
    await expect(applyChange(host, CLAUDE, connect)).rejects.toMatchObject({ code: 'no-launcher' });
    expect(readServers(file)).toEqual({ files });
    expect(existsSync(host.winnowHome)).toBe(false);
  });

  test.each([0o600, 0o640, 0o666])('keeps the symlink and mode %d, and makes a private backup', async (mode) => {
    const host = await createInstalledHost();
    const original = JSON.stringify({ mcpServers: { files } });
    const real = writeTestFile(join(createTempDirectory(), 'dotfile.json'), original);
    chmodSync(real, mode);
    const link = CLIENTS[CLAUDE].getConfigPath(host);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(real, link);

    const { backup } = await applyChange(host, CLAUDE, connect);
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(readServers(real).files.command).toBe(getLauncherPath(host));
    expect(statSync(real).mode & 0o777).toBe(mode);
    expect(readdirSync(dirname(link))).toHaveLength(1);
    expect([readText(backup!), statSync(backup!).mode & 0o777]).toEqual([original, 0o600]);
  });

  test('keeps the first backup and the ten latest', async () => {
    const host = await createInstalledHost();
    writeServers(host, CLAUDE, { files });
    const { backup } = await applyChange(host, CLAUDE, connect);
    for (let round = 0; round < 14; round++) await applyChange(host, CLAUDE, round % 2 ? connect : disconnect);
    expect(readdirSync(dirname(backup!))).toHaveLength(11);
    expect(readServers(backup!)).toEqual({ files });
  });

  test("waits for the client's lock, and preserves the client's concurrent write", async () => {
    const host = await createInstalledHost();
    const file = writeServers(host, 'claude-code', { files });
    const release = await lockfile.lock(file);
    const connecting = applyChange(host, 'claude-code', connect);
    writeServers(host, 'claude-code', { files, later: files });
    await release();
    await connecting;
    expect(getEntryStates(host, 'claude-code')).toEqual({ files: 'connected', later: 'connected' });
  });

  test.each([
    [CLAUDE, '{\r\n  "mcpServers": {\r\n    "a": {}\r\n    "b": {}\r\n  }\r\n}', 'line 4: comma expected'],
    [CLAUDE, '{\n"mcpServers": { "a": { "command": "C:\\Users\\me" } } }', 'line 2: a backslash must be doubled'],
    [CLAUDE, '[]', 'line 1'],
    [CLAUDE, Buffer.from('\uFEFF{}', 'utf16le'), 'not saved as UTF-8'],
    ['codex', 'a = 1\n\nkey = "secret\n', 'line 3'],
  ] as const)('does not modify a %s file with a syntax error: %j', async (id, content, message) => {
    const host = await createInstalledHost();
    const file = writeConfig(host, id, content);
    await expect(applyChange(host, id, connect)).rejects.toThrow(message);
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect(getClientStatus(host, id)).toMatchObject({
      state: 'unreadable',
      problem: expect.not.stringContaining('secret'),
    });
  });
});

describe('disconnecting', () => {
  test('preserves later edits, after the client rewrote the file and WINNOW_HOME was deleted', async () => {
    const host = await createInstalledHost();
    const file = writeServers(host, CLAUDE, { files, solo: { command: 'solo' }, grown: { command: 'grown' } });
    await applyChange(host, CLAUDE, connect);
    const servers = readServers(file);
    servers.files.args.push('/more');
    servers.files.env.KEY = 'new';
    servers.grown.args.push('-v');
    writeTestFile(
      file,
      JSON.stringify({ preferences: { dark: true }, mcpServers: { renamed: servers.solo, ...servers, added: files } }),
    );
    rmSync(host.winnowHome, { recursive: true });

    await applyChange(host, CLAUDE, disconnect);
    expect(JSON.parse(readText(file))).toEqual({
      preferences: { dark: true },
      mcpServers: {
        renamed: { command: 'solo' },
        files: { command: 'npx', args: ['-y', 'files', '/more'], env: { KEY: 'new' } },
        solo: { command: 'solo' },
        grown: { command: 'grown', args: ['-v'] },
        added: files,
      },
    });
  });

  test.each([
    [CLAUDE, '{"mcpServers":{"a":{"args":["--name=a","--","x"],"command":"L"}}}'],
    [CLAUDE, '{"mcpServers":{"a":{"command":"L", // comment,\n"args":["--name=a","--","x",]}}}'],
    [CLAUDE, '{"mcpServers":{"a":{"command":"L"\n,"args":["--name", // comment\n"a"\n,"--" /* too */ ,"x"]}}}'],
    ['codex', '[mcp_servers.a] # comment\nargs = ["--name=a", "--", "x"]\ncommand = "L"'],
    ['codex', 'mcp_servers.a = { args = [\n"--name", "a" # comment\n, "--", "x",\n], command = "L" }'],
  ] as const)('reads a rearranged %s entry: %j', async (id, text) => {
    const host = createHost();
    const file = writeConfig(host, id, text.replace('"L"', JSON.stringify(getLauncherPath(host))));
    await applyChange(host, id, disconnect);
    expect(getClientStatus(host, id).entries).toMatchObject([{ target: 'x', state: 'not-connected' }]);
    expect(readText(file).includes('comment')).toBe(text.includes('comment'));
  });

  test('repoints entries from another machine without wrapping them twice', async () => {
    const [other, host] = [await createInstalledHost(), await createInstalledHost()];
    const otherFile = writeServers(other, CLAUDE, { files });
    await applyChange(other, CLAUDE, connect);
    const file = writeConfig(host, CLAUDE, readText(otherFile));
    expect(getEntryStates(host)).toEqual({ files: 'not-connected' });
    await applyChange(host, CLAUDE, connect);
    expect(readServers(file).files).toEqual({ ...readServers(otherFile).files, command: getLauncherPath(host) });
  });
});

describe('states', () => {
  test('distinguish new and reverted entries from deliberately excluded ones', async () => {
    const host = await createInstalledHost();
    const file = writeServers(host, CLAUDE, { a: files, b: files, c: files });
    await applyChange(host, CLAUDE, { type: 'connect', entries: ['a', 'b'] });
    writeServers(host, CLAUDE, { ...readServers(file), b: files, d: files });
    const expected = { a: 'connected', b: 'reverted', c: 'not-connected', d: 'new' };
    expect(getEntryStates(host)).toEqual(expected);
    await applyChange(host, CLAUDE, { type: 'add-remote', server: remote });
    expect(getEntryStates(host)).toEqual({ ...expected, docs: 'connected' });

    await applyChange(host, CLAUDE, disconnect);
    writeServers(host, CLAUDE, { ...readServers(file), e: files });
    expect(Object.values(getEntryStates(host)).filter((state) => state !== 'not-connected')).toEqual(['connected']);
    await expect(applyChange(host, CLAUDE, { type: 'connect', entries: ['x'] })).rejects.toThrow('no server named "x"');
  });

  test('watchClients reports when the client reverts the change', async () => {
    const host = await createInstalledHost();
    writeServers(host, CLAUDE, { files });
    await applyChange(host, CLAUDE, connect);
    const { promise, resolve } = Promise.withResolvers();
    const stop = watchClients(host, resolve);
    const rewriting = setInterval(() => writeServers(host, CLAUDE, { files }), 100);
    expect(await promise).toMatchObject({ id: CLAUDE, entries: [{ state: 'reverted' }] });
    clearInterval(rewriting);
    stop();
  });

  test('are separate for each Claude Code project', async () => {
    const host = await createInstalledHost();
    const original = JSON.stringify({
      mcpServers: { files },
      projects: { '/a.b': { mcpServers: { files } }, '/c': {} },
    });
    const file = writeConfig(host, 'claude-code', original);
    await applyChange(host, 'claude-code', { type: 'connect', entries: ['files (/a.b)'] });
    expect(getEntryStates(host, 'claude-code')).toEqual({ files: 'not-connected', 'files (/a.b)': 'connected' });
    await applyChange(host, 'claude-code', disconnect);
    expect(readText(file)).toBe(original);
  });

  test.each([
    ['vscode', { ...files, sandboxEnabled: true }, 'sandbox'],
    ['codex', { ...files, experimental_environment: 'remote' }, 'another machine'],
    ['cursor', { command: 'npx -y files' }, 'holds arguments'],
    [CLAUDE, { command: 'npx', args: '-y files' }, 'not a list'],
    [CLAUDE, { command: 'node', args: ['/lib/winnow.js', 'wrap', '--', 'x'] }, 'already runs through Winnow'],
    [CLAUDE, { command: 'x', env: { 'api-key': '1' } }, 'would not pass api-key'],
    [CLAUDE, null, 'no command'],
  ] as const)('%s skips the entry %j', async (id, entry, reason) => {
    const host = await createInstalledHost();
    const file = writeServers(host, id, { odd: entry });
    const original = readText(file);
    expect(await applyChange(host, id, connect)).toMatchObject({
      changes: [],
      skipped: [{ reason: expect.stringContaining(reason) }],
    });
    expect([readText(file), getEntryStates(host, id)]).toEqual([original, { odd: 'unwrappable' }]);
  });

  test.each([
    ['darwin', CLAUDE, '/Applications/Claude.app/Contents/MacOS/Claude', true],
    ['darwin', CLAUDE, '/Applications/Claude.app/Contents/Helpers/chrome-native-host', false],
    ['darwin', 'vscode', '/Applications/Visual Studio Code.app/Contents/MacOS/Code', true],
    ['linux', CLAUDE, '/usr/lib/claude-desktop/claude-desktop --no-sandbox', true],
    ['linux', CLAUDE, 'claude-desktop', true],
    ['linux', CLAUDE, 'node /usr/bin/winnow connect claude-desktop', false],
    ['linux', 'cursor', '/usr/share/cursor/cursor', true],
    ['win32', CLAUDE, 'C:\\Program Files\\WindowsApps\\Claude_1.2_x64__pzs8sxrjxfjjc\\app\\Claude.exe', true],
    ['win32', CLAUDE, 'C:\\Users\\me\\.local\\bin\\claude.exe', false],
    ['linux', 'codex', 'codex', undefined],
  ] as const)('on %s, detects whether %s is running from the process %s', async (platform, id, line, expected) => {
    const PATH = createTempDirectory();
    writeTestFile(
      join(PATH, platform === 'win32' ? 'powershell.exe' : 'ps'),
      `#!/bin/sh\nprintf '%s\\n' init '${line}'`,
      0o755,
    );
    expect(await isClientRunning(createHost(platform, { PATH }), id)).toBe(expected);
    expect(await isClientRunning(createHost(platform, { PATH: createTempDirectory() }), id)).toBeUndefined();
  });
});

describe('remote servers', () => {
  test('are added once, survive disconnect, and are deleted by remove-remote', async () => {
    const host = await createInstalledHost();
    const add = { type: 'add-remote', server: { ...remote, kind: 'mcpd' } } as const;
    const { file } = await applyChange(host, 'claude-code', add);
    expect(readServers(file)).toEqual({
      docs: { type: 'stdio', command: getLauncherPath(host), args: ['--name', 'docs', '--mcpd', remote.url] },
    });
    expect((await applyChange(host, 'claude-code', add)).changes).toEqual([]);
    expect(await applyChange(host, 'claude-code', disconnect)).toMatchObject({
      changes: [],
      skipped: [{ name: 'docs' }],
    });
    await applyChange(host, 'claude-code', { type: 'remove-remote', name: 'docs' });
    expect(readServers(file)).toEqual({});
  });

  test.each([
    [{ name: 'files' }, 'name-taken'],
    [{ name: 'a b' }, 'bad-name'],
    [{ url: 'docs.example' }, 'bad-url'],
    [{ url: 'https://me:pw@docs.example' }, 'bad-url'],
    [{ url: 'https://docs.example/?api_key=1' }, 'secret-in-url'],
  ])('rejects %j', (overrides, code) => {
    const host = createHost();
    writeServers(host, CLAUDE, { files });
    const add = { type: 'add-remote', server: { ...remote, ...overrides } } as const;
    expect(() => previewChange(host, CLAUDE, add)).toThrow(expect.objectContaining({ code }));
  });

  test('remove-remote rejects an entry that Winnow did not add', () => {
    const host = createHost();
    writeServers(host, CLAUDE, { files });
    expect(() => previewChange(host, CLAUDE, { type: 'remove-remote', name: 'files' })).toThrow('did not add');
  });
});

test('two concurrent connects write one backup, of the original file', async () => {
  const host = await createInstalledHost();
  const originalText = readFileSync(writeServers(host, CLAUDE, { files: { command: 'npx' } }), 'utf8');
  await Promise.all([1, 2].map(() => applyChange(host, CLAUDE, { type: 'connect' })));
  const directory = join(host.winnowHome, 'backups', CLAUDE);
  expect(readdirSync(directory).map((name) => readFileSync(join(directory, name), 'utf8'))).toEqual([originalText]);
});
