import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, win32 } from 'node:path';
import { writeFileSync } from 'atomically';
import { execa } from 'execa';
import { WinnowError } from '../../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../../system/home.ts';
import { getHostEnvironment, type HostEnvironment } from '../catalog.ts';
import {
  getBatchLauncherPath,
  getLauncherPath,
  hasBatchLauncher,
  readLauncherTarget,
  getTargetPath,
  formatTarget,
  type LauncherTarget,
} from './launcher.ts';
import batchTemplate from './launcher.cmd?raw';
import windowsSource from './launcher.cs?raw';
import shellScript from './launcher.sh?raw';

const PROGRAM_MODE = 0o700;
const COMPILE_TIMEOUT_MS = 60_000;
/** The launcher's exit code when it has no command to run. */
const NOT_FOUND_EXIT_CODE = 127;

/** Points the launcher at `target` and returns its path. A `wrap` target never replaces an installed app. */
export async function installLauncher(
  target: LauncherTarget,
  host: HostEnvironment = getHostEnvironment(),
): Promise<string> {
  const path = getLauncherPath(host);
  ensurePrivateDirectory(dirname(path));
  const installedTarget = readLauncherTarget(host);
  const isOwnedByApp = target.mode === 'wrap' && installedTarget?.mode === 'bridge';
  if (isOwnedByApp && existsSync(path)) return path;
  if (host.platform !== 'win32') writeFileSync(path, shellScript, { mode: PROGRAM_MODE });
  else if (hasBatchLauncher(host) || (await compileWindowsLauncher(path, host)) === 'blocked')
    writeFileSync(
      getBatchLauncherPath(host),
      formatBatchLauncher(isOwnedByApp ? installedTarget : target, dirname(path)),
    );
  if (!isOwnedByApp) writeFileSync(getTargetPath(host), formatTarget(target), { mode: PRIVATE_FILE_MODE });
  return getLauncherPath(host);
}

/** Smart App Control blocks unsigned programs, with no exception for a directory, but runs a local batch file. */
export function formatBatchLauncher({ mode, execPath, script }: LauncherTarget, directory: string): string {
  function formatPath(path: string): string {
    // cmd.exe decodes the file in the console's code page. A relative path omits the user's name, which may not be ASCII.
    const relativePath = win32.relative(directory, path);
    if (/\P{ASCII}/u.test(relativePath))
      throw createBuildError(
        `Windows will not run it, and a batch file cannot name ${path}. Move that to a path in ASCII`,
      );
    return (win32.isAbsolute(relativePath) ? '' : '%~dp0') + relativePath.replaceAll('%', '%%');
  }
  const values: Record<string, string> = { mode, runtime: formatPath(execPath), script: formatPath(script) };
  return batchTemplate.replace(/\{(\w+)\}/g, (_, name: string) => values[name]!).replace(/\r?\n/g, '\r\n');
}

/** Uses the C# compiler that is part of Windows, so that no binary has to be shipped and trusted. */
async function compileWindowsLauncher(path: string, { env }: HostEnvironment): Promise<'ready' | 'blocked'> {
  const directory = dirname(path);
  const compiledSource = join(directory, 'winnow-launcher.cs');
  const options = { cwd: directory, reject: false, stdin: 'ignore', timeout: COMPILE_TIMEOUT_MS } as const;
  if (existsSync(path) && existsSync(compiledSource) && readFileSync(compiledSource, 'utf8') === windowsSource) {
    // Smart App Control can enable itself after the launcher was built. `code` is set when spawning fails.
    return (await execa(path, ['--version'], options)).code === undefined ? 'ready' : 'blocked';
  }

  const framework = join(env['SystemRoot'] ?? env['SYSTEMROOT'] ?? 'C:\\Windows', 'Microsoft.NET');
  const compilers = ['FrameworkArm64', 'Framework64', 'Framework'].map((name) =>
    join(framework, name, 'v4.0.30319', 'csc.exe'),
  );
  const compiler = compilers.find((candidate) => existsSync(candidate));
  if (!compiler)
    throw createBuildError('the C# compiler of .NET Framework 4 is missing. Turn it on in Windows Features');

  const temporaryName = `draft-${process.pid}`;
  try {
    writeFileSync(join(directory, `${temporaryName}.cs`), windowsSource);
    const compilation = await execa(
      compiler,
      ['-nologo', '-optimize', `-out:${temporaryName}.exe`, `${temporaryName}.cs`],
      options,
    );
    if (compilation.failed)
      throw createBuildError(compilation.stdout.trim() || compilation.shortMessage || 'the compiler failed');
    // Entries must never reference an executable that Windows blocks. Either exit code shows that it ran.
    const trialRun = await execa(join(directory, `${temporaryName}.exe`), ['--version'], options);
    if (trialRun.exitCode !== 0 && trialRun.exitCode !== NOT_FOUND_EXIT_CODE) return 'blocked';
    // A running executable cannot be replaced or deleted, but it can be renamed.
    if (existsSync(path)) renameSync(path, join(directory, `retired-${Date.now()}.exe`));
    renameSync(join(directory, `${temporaryName}.exe`), path);
    renameSync(join(directory, `${temporaryName}.cs`), compiledSource);
    return 'ready';
  } finally {
    const staleFiles = readdirSync(directory).filter(
      (name) => name.startsWith(`${temporaryName}.`) || name.startsWith('retired-'),
    );
    await Promise.allSettled(staleFiles.map((name) => rm(join(directory, name))));
  }
}

function createBuildError(reason: string): WinnowError {
  return new WinnowError('launcher-failed', `Winnow's launcher could not be built: ${reason}.`);
}
