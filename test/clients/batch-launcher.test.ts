// A file without the execute permission substitutes for a program that Smart App Control blocks.
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { spawnSync } from 'cross-spawn';
import { describe, expect, test } from 'vitest';
import { applyChange, getClientStatus, installLauncher } from '../../src-core/clients/index.ts';
import { formatBatchLauncher } from '../../src-core/clients/launcher/install.ts';
import { findBatchSkipReason, getBatchLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { createTempDirectory } from '../support/paths.ts';
import { createHost, SPECIAL_ARGUMENTS, writeServers, writeTestFile } from './host.ts';

const REPORT_SCRIPT = 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 42;';
const writeScript = () => writeTestFile(join(createTempDirectory(), 'a & b.cjs'), REPORT_SCRIPT);
const createTarget = () => ({ execPath: process.execPath, script: writeScript(), mode: 'bridge' }) as const;

describe.skipIf(process.platform === 'win32')('when Windows blocks the compiled launcher', () => {
  const servers = { plain: { command: 'npx', args: ['a b'] }, quoted: { command: 'npx', args: ['{"a":1}'] } };

  function createWindowsHost(outputMode: string) {
    const SystemRoot = createTempDirectory();
    const compiler = `#!/bin/sh\necho '#!/bin/sh' > "\${3#-out:}"; chmod ${outputMode} "\${3#-out:}"`;
    writeTestFile(join(SystemRoot, 'Microsoft.NET/Framework64/v4.0.30319/csc.exe'), compiler, 0o755);
    return createHost('win32', { SystemRoot });
  }

  test('entries use the batch launcher, except one that cmd.exe would alter, and disconnect restores them', async () => {
    const host = createWindowsHost('600');
    const path = writeServers(host, 'cursor', servers);
    const originalText = readFileSync(path, 'utf8');
    const launcher = await installLauncher(createTarget(), host);
    expect(launcher).toBe(getBatchLauncherPath(host));
    expect(await applyChange(host, 'cursor', { type: 'connect' })).toMatchObject({
      changes: [{ after: [launcher, '--name', 'plain', '--', 'npx', 'a b'] }],
      skipped: [{ name: 'quoted' }],
    });
    await applyChange(host, 'cursor', { type: 'disconnect' });
    expect(readFileSync(path, 'utf8')).toBe(originalText);
  });

  test('entries that were connected before the block can be connected again', async () => {
    const host = createWindowsHost('700');
    writeServers(host, 'cursor', servers);
    const getStates = () => getClientStatus(host, 'cursor').entries.map(({ state }) => state);
    const compiledLauncher = await installLauncher(createTarget(), host);
    await applyChange(host, 'cursor', { type: 'connect' });
    expect(await installLauncher(createTarget(), host)).toBe(compiledLauncher);

    chmodSync(compiledLauncher, 0o600);
    await installLauncher(createTarget(), host);
    expect(getStates()).toEqual(['reverted', 'unwrappable']);
    await applyChange(host, 'cursor', { type: 'connect' });
    expect(getStates()).toEqual(['connected', 'unwrappable']);
  });
});

test('the batch file names its target in ASCII, or throws', () => {
  const directory = String.raw`C:\Users\Zoë\.winnow\bin`;
  const target = {
    mode: 'wrap',
    execPath: String.raw`D:\100%\node.exe`,
    script: String.raw`C:\Users\Zoë\w.js`,
  } as const;
  expect(formatBatchLauncher(target, directory)).toContain(String.raw`"D:\100%%\node.exe" "%~dp0..\..\w.js" wrap %*`);
  expect(() => formatBatchLauncher({ ...target, script: String.raw`D:\é.js` }, directory)).toThrow('é.js');
});

test.runIf(process.platform === 'win32')('passes arguments and the exit code, with and without Winnow', () => {
  const location = { platform: 'win32', winnowHome: createTempDirectory() } as const;
  const target = createTarget();
  const launcher = writeTestFile(
    getBatchLauncherPath(location),
    formatBatchLauncher(target, join(location.winnowHome, 'bin')),
  );
  const serverArgs = SPECIAL_ARGUMENTS.filter((arg) => !findBatchSkipReason([arg], location));
  const args = ['--name', 'a b', '--', process.execPath, writeScript(), ...serverArgs];
  function runLauncher() {
    const { status, stdout } = spawnSync(launcher, args, { encoding: 'utf8' });
    return { status, args: JSON.parse(stdout) };
  }
  expect(runLauncher()).toEqual({ status: 42, args: ['bridge', ...args] });
  rmSync(target.script);
  expect(runLauncher()).toEqual({ status: 42, args: serverArgs });
});
