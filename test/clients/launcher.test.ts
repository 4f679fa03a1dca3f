import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { installLauncher } from '../../src-core/clients/index.ts';
import { getLauncherPath, readLauncherTarget, getTargetPath } from '../../src-core/clients/launcher/launcher.ts';
import { restoreServerEnvironment } from '../../src-core/system/child-process.ts';
import { createTempDirectory } from '../support/paths.ts';
import { SPECIAL_ARGUMENTS, createHost, writeTestFile } from './host.ts';

const REPORT_SCRIPT = 'console.log(JSON.stringify({ args: process.argv.slice(2), env: process.env }));';
const writeScript = (source = REPORT_SCRIPT) =>
  writeTestFile(join(createTempDirectory(), "it's $a & 100% 脚本.cjs"), source);
const createTarget = (mode: 'bridge' | 'wrap' = 'bridge', source?: string) => ({
  execPath: process.execPath,
  script: writeScript(source),
  mode,
});

/** Mono substitutes for the .NET Framework: its compiler, restricted to C# 5, and its runtime. */
const MONO_AS_CSC = `#!/bin/sh
mcs -langversion:5 -warnaserror "$1" "$2" -out:compiled.il "$4" || exit 1
printf '#!/bin/sh\\nMONO_EXTERNAL_ENCODINGS=utf8 exec mono "\${0%%/*}/compiled.il" "$@"' > "\${3#-out:}"
chmod +x "\${3#-out:}"`;

function createWindowsHost(compiler = MONO_AS_CSC) {
  const SystemRoot = createTempDirectory();
  writeTestFile(join(SystemRoot, 'Microsoft.NET/Framework64/v4.0.30319/csc.exe'), compiler, 0o755);
  return createHost('win32', { SystemRoot });
}

const hasMono = which.sync('mcs', { nothrow: true }) !== null;
/** Outside quotes, Mono on Linux splits a command line by other rules than Windows does. */
const MONO_SAFE_ARGUMENTS = SPECIAL_ARGUMENTS.filter((arg) => /[\s"]/.test(arg) || !/['\\]/.test(arg));
const LAUNCHERS = [
  { name: 'the shell launcher', host: () => createHost(), isAvailable: true, specialArgs: SPECIAL_ARGUMENTS },
  {
    name: 'the Windows launcher, on Mono',
    host: () => createWindowsHost(),
    isAvailable: hasMono,
    specialArgs: MONO_SAFE_ARGUMENTS,
  },
];

const minimalEnv = { PATH: process.env.PATH!, LANG: 'C.UTF-8' };
const runAndParseReport = (program: string, args: string[], env: object = {}) =>
  JSON.parse(spawnSync(program, args, { env: { ...minimalEnv, ...env }, encoding: 'utf8' }).stdout);

describe.each(LAUNCHERS.filter(({ isAvailable }) => isAvailable))('$name', ({ host: createTestHost, specialArgs }) => {
  test('starts the bridge with WINNOW_HOME set and every argument unchanged', async () => {
    const host = createTestHost();
    const launcher = await installLauncher(createTarget(), host);
    const serverVariables = { NODE_OPTIONS: '--require ./only-for-the-server.js', ELECTRON_RUN_AS_NODE: 'yes' };
    const { args, env } = runAndParseReport(
      launcher,
      ['--name', 'a b', '--', 'server', ...specialArgs],
      serverVariables,
    );
    expect(args).toEqual(['bridge', '--name', 'a b', '--', 'server', ...specialArgs]);
    expect(env).toMatchObject({ WINNOW_HOME: host.winnowHome, ELECTRON_RUN_AS_NODE: '1' });
    expect(restoreServerEnvironment(env)).toMatchObject(serverVariables);
    expect(Object.keys(restoreServerEnvironment(env)).filter((name) => name.startsWith('WINNOW'))).toEqual([]);
  });

  test('runs the original command when the target is missing', async () => {
    const host = createTestHost();
    const deletedTarget = createTarget();
    const launcher = await installLauncher(deletedTarget, host);
    rmSync(deletedTarget.script);
    const { args, env } = runAndParseReport(launcher, ['--name', '--', '--', 'node', writeScript(), ...specialArgs]);
    expect(args).toEqual(specialArgs);
    expect(Object.keys(env).filter((name) => /WINNOW|ELECTRON/i.test(name))).toEqual([]);

    rmSync(getTargetPath(host));
    const solo = writeTestFile(join(createTempDirectory(), 'solo'), '#!/bin/sh\nexit 42', 0o755);
    expect(spawnSync(launcher, ['--name=solo', '--', solo], { encoding: 'utf8' })).toMatchObject({
      status: 42,
      stderr: '',
    });
    const remote = spawnSync(launcher, ['--name', 'docs', '--url', 'https://docs.example'], { encoding: 'utf8' });
    expect(remote).toMatchObject({ status: 127, stdout: '', stderr: expect.stringContaining('moved or deleted') });
  });

  test('passes input and output byte for byte', async () => {
    const launcher = await installLauncher(
      createTarget('bridge', 'process.stdin.pipe(process.stdout)'),
      createTestHost(),
    );
    const input = Buffer.concat([Buffer.from('\r\n\n\x1a\0'), randomBytes(500_000)]);
    expect(spawnSync(launcher, ['--name', 'n', '--', 'x'], { input }).stdout.equals(input)).toBe(true);
  });
});

describe('the shell launcher', () => {
  test('preserves the client environment', async () => {
    const live = createTarget();
    const launcher = await installLauncher(live, createHost());
    for (const clientEnv of [{ TOKEN: 'a\nb' }, { PWD: process.cwd(), SHLVL: '1' }]) {
      expect(restoreServerEnvironment(runAndParseReport(launcher, ['--name', 'n', '--', 'x'], clientEnv).env)).toEqual({
        ...minimalEnv,
        ...clientEnv,
      });
    }
    rmSync(live.script);
    expect(runAndParseReport(launcher, ['--name', 'n', '--', 'node', writeScript()]).env).toEqual(minimalEnv);
  });

  test('also runs on bash, which is the sh of macOS', async () => {
    const launcher = await installLauncher(createTarget(), createHost());
    const { args, env } = runAndParseReport('bash', ['--posix', launcher, '--name', 'n', '--', ...SPECIAL_ARGUMENTS]);
    expect(args.slice(4)).toEqual(SPECIAL_ARGUMENTS);
    const { SHLVL: _level, _: _program, ...others } = restoreServerEnvironment(env);
    expect(others).toEqual(minimalEnv);
  });

  test('execs the bridge, so that it receives the signals of the client', async () => {
    const launcher = await installLauncher(createTarget('bridge', 'console.log(process.pid)'), createHost());
    const child = spawn(launcher, ['--name', 'n', '--', 'x']);
    expect(Number((await once(child.stdout, 'data'))[0])).toBe(child.pid);
  });
});

describe('installing', () => {
  test('a wrap target replaces a bridge target only once the app is missing', async () => {
    const host = createHost();
    const [app, command] = [createTarget('bridge'), createTarget('wrap')];
    await installLauncher(command, host);
    await installLauncher(app, host);
    rmSync(getLauncherPath(host));
    await installLauncher(command, host);
    expect(readLauncherTarget(host)).toEqual(app);
    expect(statSync(getLauncherPath(host)).mode & 0o777).toBe(0o700);

    rmSync(app.script);
    await installLauncher(command, host);
    expect(readLauncherTarget(host)).toEqual(command);
  });

  test.runIf(hasMono)('Windows compiles again only when the source has changed', { tags: 'slow' }, async () => {
    const host = createWindowsHost();
    const launcher = await installLauncher(createTarget(), host);
    const { ino } = statSync(launcher);
    await installLauncher(createTarget(), host);
    expect(statSync(launcher).ino).toBe(ino);

    const source = writeTestFile(launcher.replace(/exe$/, 'cs'), 'older');
    await installLauncher(createTarget(), host);
    expect(readFileSync(source, 'utf8')).toContain('class Launcher');
    expect(readdirSync(dirname(launcher)).filter((name) => /draft|retired/.test(name))).toEqual([]);
  });

  test.each([
    ['is missing', () => createHost('win32', { SystemRoot: createTempDirectory() }), '.NET Framework 4 is missing'],
    ['fails', () => createWindowsHost('#!/bin/sh\necho error CS0016; exit 1'), 'error CS0016'],
  ])('there is no launcher when the Windows compiler %s', async (_, createTestHost, message) => {
    const host = createTestHost();
    await expect(installLauncher(createTarget(), host)).rejects.toThrow(message);
    expect(existsSync(getLauncherPath(host))).toBe(false);
  });
});
