import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { projectRoot } from '../../../build/scripts/electron-dist.ts';
import { readAddress } from '../../../src-core/rpc/address.ts';
import { testFlags, getExecutablePath } from '../../e2e/support/app.ts';
import { startProcess } from './client.ts';

export interface PackagedApp {
  executable: string;
  commandScript: string;
}

const START_TIMEOUT_MS = 60_000;
const POLL_MS = 50;
/** The time for the window to open and the engine to load. */
const SETTLE_MS = 1500;

/** Returns the path of the packaged executable. */
export async function packageApp() {
  console.error('Packaging the app');
  await execa(process.execPath, ['build/scripts/package.ts', '--dir'], { cwd: projectRoot });
  return getExecutablePath();
}

export function resolvePackagedApp(executable: string): PackagedApp {
  const resources = join(dirname(executable), process.platform === 'darwin' ? '../Resources' : 'resources');
  const commandScript = join(resources, 'app/dist/core/winnow.js');
  if (!existsSync(commandScript))
    throw new Error(`${executable} is not a packaged Winnow: ${commandScript} is missing`);
  return { executable, commandScript };
}

/** Resolves when bridges can attach. */
export async function startApp({ executable }: PackagedApp, env: NodeJS.ProcessEnv) {
  const { child, exited, stop } = startProcess({ command: [executable, ...testFlags], env });
  child.stdout.resume();
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!readAddress(env.WINNOW_HOME!)) {
    if (performance.now() > deadline) await stop('SIGTERM');
    const failure = await Promise.race([exited, sleep(POLL_MS)]);
    if (failure) throw new Error(`The app did not start: ${failure}`);
  }
  await sleep(SETTLE_MS);
  return { pid: child.pid!, stop: () => stop('SIGTERM') };
}
