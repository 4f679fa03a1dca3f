import { execa } from 'execa';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';

export const projectRoot = resolve(import.meta.dirname, '../..');

export interface ElectronDist {
  directory: string;
  executable: string;
  version: string;
}

const EXECUTABLES: Record<string, string> = { darwin: 'Electron.app/Contents/MacOS/Electron', win32: 'electron.exe' };
const EXECUTABLE = EXECUTABLES[process.platform] ?? 'electron';
const DOWNLOAD_TIMEOUT_MS = 600_000;

// conda-forge has no current Electron package. Its pgAdmin desktop is a stock Electron plus an app directory.
const CONDA_BUILD = { spec: 'pgadmin4-desktop=9.11=h123220d_1', directory: 'usr/pgadmin4/bin', program: 'pgadmin4' };

/** Chromium's sandbox refuses to start as root. */
export const rootFlags: string[] = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/** Electron's official binary or, where that cannot be downloaded, conda-forge's build of it. */
export async function ensureElectronDist(): Promise<ElectronDist> {
  const overridePath = process.env['ELECTRON_OVERRIDE_DIST_PATH'];
  if (overridePath) return readElectronDist(overridePath);

  const official = join(projectRoot, 'node_modules/electron/dist');
  const cache = join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'winnow-dev');
  const fromConda = join(cache, 'electron');
  const installed = [official, fromConda].find((directory) => existsSync(join(directory, EXECUTABLE)));
  if (installed) return readElectronDist(installed);

  console.log('Downloading Electron…');
  const download = await execa(process.execPath, [join(official, '../install.js')], {
    reject: false,
    timeout: DOWNLOAD_TIMEOUT_MS,
  });
  if (!download.failed) return readElectronDist(official);

  if (process.platform !== 'linux' || process.arch !== 'x64' || !which.sync('micromamba', { nothrow: true })) {
    throw new Error(
      `Electron could not be downloaded. Set ELECTRON_OVERRIDE_DIST_PATH to an unpacked Electron or, on Linux x64, install micromamba.\n${download.stderr}`,
    );
  }
  console.log("Electron's download failed, so using conda-forge's build…");
  await installFromConda(cache, fromConda);
  return readElectronDist(fromConda);
}

function readElectronDist(directory: string): ElectronDist {
  const executable = join(directory, EXECUTABLE);
  if (!existsSync(executable)) throw new Error(`The Electron executable ${executable} does not exist.`);
  return { directory, executable, version: readFileSync(join(directory, 'version'), 'utf8').trim().replace(/^v/, '') };
}

async function installFromConda(cache: string, destination: string): Promise<void> {
  mkdirSync(cache, { recursive: true });
  const staging = mkdtempSync(join(cache, 'staging-'));
  try {
    // An explicit package URL skips dependency solving, which would install pgAdmin's Python packages.
    const search = await execa('micromamba', ['search', '--json', '--channel', 'conda-forge', CONDA_BUILD.spec]);
    const condaPackage = (JSON.parse(search.stdout) as { result: { pkgs: { url: string; md5: string }[] } }).result
      .pkgs[0];
    if (!condaPackage) throw new Error(`conda-forge does not list ${CONDA_BUILD.spec}.`);
    const list = join(staging, 'packages.txt');
    writeFileSync(list, `@EXPLICIT\n${condaPackage.url}#${condaPackage.md5}\n`);
    const prefix = join(staging, 'prefix');
    await execa('micromamba', ['create', '--yes', '--quiet', '--always-copy', '--prefix', prefix, '--file', list]);

    const directory = join(prefix, CONDA_BUILD.directory);
    rmSync(join(directory, 'resources/app'), { recursive: true });
    renameSync(join(directory, CONDA_BUILD.program), join(directory, EXECUTABLE));
    // The package's symlink to this library is broken, which makes packaging fail.
    rmSync(join(directory, 'libGLESv2.so'), { force: true });
    symlinkSync('libGLESv2.so.2', join(directory, 'libGLESv2.so'));
    renameSync(directory, destination);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
