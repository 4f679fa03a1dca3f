// Installs the command outside the checkout, as users do. Requires the npm registry.
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import {
  ANSWER,
  createCommandRunner,
  getEnvironment,
  createPeopleFixture,
  QUESTION,
  connectToEntry,
  connectAsClaudeDesktop,
} from '../clients/commands.ts';
import { createHost, writeTestFile, writeServers } from '../clients/host.ts';
import { writeModelFiles } from '../embedding/mock-hub.ts';
import { projectRoot, createTempDirectory } from '../support/paths.ts';
import { callTool, getResultText } from '../upstreams/support/clients.ts';
import { startEverythingServer } from '../upstreams/support/everything.ts';

/** Excludes `node_modules`, so that an install cannot use the checkout's tools. */
const SYSTEM_PATH = process.env.PATH!.split(delimiter).filter((directory) => !directory.includes('node_modules'));
const PATH = [dirname(process.execPath), ...SYSTEM_PATH].join(delimiter);

const SETTINGS = {
  npm_config_loglevel: 'warn',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};
const runNpm = (cwd: string, ...args: string[]) =>
  execa('npm', args, {
    cwd,
    env: { ...SETTINGS, PATH, npm_config_local_prefix: undefined },
    stdin: 'ignore',
  });

const sources = { 'a packed file': '', 'a git URL': '' };
let packedFiles: string[];

/** Creates a git repository of the working tree, including uncommitted files and excluding build output. */
async function createSnapshotRepository() {
  const directory = createTempDirectory();
  const isSource = (path: string) => !/^(\.git|node_modules|dist|release)$/.test(relative(projectRoot, path));
  cpSync(projectRoot, directory, { recursive: true, filter: isSource });
  const git = execa({ cwd: directory });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git -c user.name=Test -c user.email=test@example.invalid commit --quiet --message Snapshot`;
  return directory;
}

beforeAll(async () => {
  const repository = await createSnapshotRepository();
  symlinkSync(join(projectRoot, 'node_modules'), join(repository, 'node_modules'));
  const [{ filename, files }] = JSON.parse((await runNpm(repository, 'pack', '--json')).stdout);
  packedFiles = files.map(({ path }: any) => path);
  sources['a packed file'] = join(repository, filename);
  sources['a git URL'] = `git+${pathToFileURL(repository).href}`;
});

test('the tarball contains only the built command, the manifest and the documents', () => {
  expect(packedFiles).toEqual(expect.arrayContaining([manifest.bin.winnow, 'dist/core/third-party-licenses.md']));
  expect(
    packedFiles.filter((path) => !/^(dist\/core\/|(package\.json|README\.md|CHANGELOG\.md|LICENSE)$)/.test(path)),
  ).toEqual([]);
});

test("the tarball contains one system's native library, and the manifest has no dependency to download", () => {
  expect(packedFiles.filter((path) => path.endsWith('.node'))).toEqual([
    `dist/core/onnxruntime/${process.platform}/${process.arch}/onnxruntime_binding.node`,
  ]);
  expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(['devDependencies']);
});

test('a global install from git without --install-links fails and prints the correct command', async () => {
  const prefix = createTempDirectory();
  await expect(runNpm(prefix, 'install', '--global', '--prefix', prefix, sources['a git URL'])).rejects.toThrow(
    'npm install --global --install-links',
  );
});

test('on Node 22 the command reports the required version, and the relay passes results whole', async () => {
  const directory = createTempDirectory();
  writeTestFile(join(directory, 'package.json'), '{}');
  await runNpm(directory, 'install', 'node@22', sources['a packed file']);
  const node = join(directory, 'node_modules/node/bin/node');
  const script = join(directory, 'node_modules/winnow', manifest.bin.winnow);
  const host = createHost(process.platform, { PATH });
  const { path, original, entry } = createPeopleFixture(host);
  const { stderr } = await createCommandRunner(host, [node, script])('--version');
  expect(stderr).toMatch(/Node 26 or later is needed, and .* is v22/);
  const args = [script, 'wrap', '--', entry.command, ...entry.args];
  const client = await connectToEntry({ command: node, args, env: getEnvironment(host) });
  expect(getResultText(await callTool(client, 'read_text_file', { path, intent: QUESTION }))).toBe(original);
});

// npm builds a git dependency differently for local and global installs, so both are tested.
describe.each([
  ['a packed file', 'globally'],
  ['a git URL', 'globally'],
  ['a git URL', 'in a project'],
] as const)('from %s, %s', (source, scope) => {
  const prefix = join(createTempDirectory(), 'my programs');
  const isGlobal = scope === 'globally';
  const locationFlags = [...(isGlobal ? ['--global'] : []), '--prefix', prefix];
  const bin = join(prefix, isGlobal ? 'bin' : 'node_modules/.bin', 'winnow');
  const createUser = () => {
    const host = createHost(process.platform, { PATH });
    return { host, winnow: createCommandRunner(host, [bin]), ...createPeopleFixture(host) };
  };

  beforeAll(async () => {
    writeTestFile(join(prefix, 'package.json'), '{}');
    const flags = isGlobal && source === 'a git URL' ? ['--install-links'] : [];
    await runNpm(prefix, 'install', ...locationFlags, ...flags, sources[source]);
  });

  test('winnow filter prints a view', async () => {
    const { winnow, path, original } = createUser();
    const { stdout, stderr } = await winnow('filter', path, '--intent', QUESTION);
    expect([stdout, stderr]).toEqual([expect.stringContaining(ANSWER), '']);
    expect(stdout.length).toBeLessThan(original.length / 20);
  });

  test('winnow doctor loads a model with the bundled library', async () => {
    const { host, winnow } = createUser();
    const embeddedModelName = writeModelFiles(createTempDirectory());
    writeTestFile(join(host.winnowHome, 'config.json'), JSON.stringify({ embeddedModelName }));
    expect((await winnow('doctor')).stdout).toMatch(/on ONNX Runtime \d/);
  });

  test('winnow wrap returns a view, stores the original and records the saved tokens', async () => {
    const { host, winnow, path, original, entry } = createUser();
    const client = await connectToEntry({
      command: bin,
      args: ['wrap', '--', 'node', ...entry.args],
      env: getEnvironment(host),
    });
    const view = getResultText(await callTool(client, 'read_text_file', { path, intent: QUESTION }));
    expect(view).toContain(ANSWER);
    const page = await callTool(client, 'winnow_query', { handle: /wn_\w{8}/.exec(view)?.[0], page: 1 });
    expect(page.content[1].text.slice(0, 1000)).toBe(original.slice(0, 1000));
    await client.close();
    expect(JSON.parse((await winnow('stats', '--json')).stdout).tokensSaved).toBeGreaterThan(0);
  });

  test.each(['streamableHttp', 'sse'] as const)('winnow wrap reaches a server over %s', async (transport) => {
    const { url } = await startEverythingServer(transport);
    const client = await connectToEntry({
      command: bin,
      args: ['wrap', '--url', url],
      env: getEnvironment(createUser().host),
    });
    expect(getResultText(await callTool(client, 'echo', { message: 'hi' }))).toBe('Echo: hi');
  });

  test('a connected server passes the doctor, and still works after an uninstall', async () => {
    const { host, winnow, path, original, entry } = createUser();
    const file = writeServers(host, 'claude-desktop', { files: entry });
    await winnow('connect', 'claude-desktop');
    expect(readFileSync(file, 'utf8')).toContain('winnow-launcher');
    expect(await winnow('doctor')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('tools through Winnow'),
    });

    await runNpm(prefix, 'uninstall', ...locationFlags, manifest.name);
    expect(existsSync(bin)).toBe(false);
    expect(getResultText(await callTool(await connectAsClaudeDesktop(host, 'files'), 'read_text_file', { path }))).toBe(
      original,
    );
  });
});
