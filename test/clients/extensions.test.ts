import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { applyChange, getClientStatus, type HostEnvironment } from '../../src-core/clients/index.ts';
import { getLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { runChecks } from '../../src-core/doctor/doctor.ts';
import { createCommandRunner } from './commands.ts';
import { createInstalledHost, writeServers, writeTestFile } from './host.ts';

const CLAUDE = 'claude-desktop';
const addExtension = { type: 'add-extension', id: 'local.notes' } as const;
const readText = (file: string) => readFileSync(file, 'utf8');
const createManifest = (mcp_config: object = {}, user_config = {}) => ({
  name: 'my notes',
  display_name: 'Notes',
  server: { type: 'node', mcp_config: { command: process.execPath, ...mcp_config } },
  user_config,
});

function installExtension(host: HostEnvironment, manifest: object | string, settings: object | string = {}) {
  const file = writeServers(host, CLAUDE, {});
  const directory = join(dirname(file), 'Claude Extensions', 'local.notes');
  const settingsPath = join(dirname(file), 'Claude Extensions Settings', 'local.notes.json');
  const serializeJson = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
  const paths = [
    writeTestFile(join(directory, 'manifest.json'), serializeJson(manifest)),
    writeTestFile(settingsPath, serializeJson(settings)),
  ];
  return { file, directory, settingsPath, paths };
}

test("adds an entry with the manifest's variables expanded, and does not modify the extension's files", async () => {
  const host = await createInstalledHost();
  const manifest = createManifest(
    {
      args: ['${__dirname}${/}index.js', '${user_config.directories}', '--limit=${user_config.limit}'],
      env: { CACHE: '${user_config.cache}', API_KEY: '${user_config.api_key}', MODE: 'default' },
      platform_overrides: { [host.platform]: { env: { MODE: 'override' } } },
    },
    {
      directories: { multiple: true, required: true },
      limit: { default: 5 },
      cache: { default: '${HOME}/cache' },
      api_key: { sensitive: true },
    },
  );
  const { file, directory, paths, settingsPath } = installExtension(host, manifest, {
    userConfig: { directories: ['/a b', '/${HOME}'] },
  });
  const originals = paths.map(readText);
  expect(await runChecks(host, { startServers: false })).toContainEqual(
    expect.objectContaining({
      message: expect.stringMatching(/^Not filtered/),
      fix: expect.stringContaining('--extension local.notes'),
    }),
  );

  const { stdout } = await createCommandRunner(host)('connect', CLAUDE, '--extension', 'local.notes');
  expect(stdout).toContain('Switch Notes off');
  expect(JSON.parse(readText(file)).mcpServers).toEqual({
    'my-notes': {
      command: getLauncherPath(host),
      args: [
        '--name',
        'my-notes',
        '--',
        process.execPath,
        join(directory, 'index.js'),
        '/a b',
        '/${HOME}',
        '--limit=5',
      ],
      env: { CACHE: `${host.userHome}/cache`, MODE: 'override' },
    },
  });
  expect(paths.map(readText)).toEqual(originals);
  expect((await applyChange(host, CLAUDE, addExtension)).changes).toEqual([]);
  writeTestFile(settingsPath, JSON.stringify({ ...JSON.parse(originals[1]!), isEnabled: false }));
  expect(getClientStatus(host, CLAUDE).extensions).toEqual([
    { id: 'local.notes', name: 'Notes', disabled: true, state: 'added', entryName: 'my-notes' },
  ]);
});

test.each([
  ['holds a secret (pin)', createManifest({}, { pin: { sensitive: true } }), { userConfig: { pin: 'hunter2' } }],
  ['holds a secret (pin)', createManifest(), { userConfig: { pin: '__encrypted__:hunter2' } }],
  ['holds a secret (apiKey)', createManifest({}, { apiKey: {} }), { userConfig: { apiKey: 'hunter2' } }],
  ['holds a secret (TOKEN)', createManifest({ env: { TOKEN: 'hunter2' } }), {}],
  ['"root" has no value', createManifest({}, { root: { required: true } }), {}],
  ['needs ${UNKNOWN}', createManifest({ args: ['${UNKNOWN}'] }), {}],
  ['"missing-runtime", which was not found', createManifest({ command: 'missing-runtime' }), {}],
  ['names no command', { name: 'a', server: { type: 'uv' } }, {}],
  ['manifest.json cannot be read (line 1', '{"name": hunter2', {}],
  ['"server.mcp_config.args" is missing or invalid', createManifest({ args: 'a' }), {}],
  ['settings file cannot be read (line 1', createManifest(), '[]'],
])('offers no entry, with the reason: %s', async (reason, manifest, settings) => {
  const host = await createInstalledHost();
  installExtension(host, manifest, settings);
  const status = getClientStatus(host, CLAUDE);
  expect(status).toMatchObject({
    state: 'no-servers',
    extensions: [{ state: 'unavailable', reason: expect.stringContaining(reason) }],
  });
  expect(JSON.stringify(status)).not.toContain('hunter2');
  await expect(applyChange(host, CLAUDE, addExtension)).rejects.toThrow(reason);
});

test('does not take an unrelated server of the same name for the extension', async () => {
  const host = await createInstalledHost();
  installExtension(host, createManifest({ args: ['index.js'] }));
  writeServers(host, CLAUDE, { 'my-notes': { command: 'other' } });
  await expect(applyChange(host, CLAUDE, addExtension)).rejects.toThrow('already exists');
});
