import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellEnv } from 'shell-env';

const SHELL_TIMEOUT_MS = 5000;

/** Adds the login shell's variables, such as the PATH to npx and gemini, which a desktop launch lacks. */
export async function loadUserEnvironment(): Promise<NodeJS.ProcessEnv> {
  if (process.platform === 'win32') return process.env;
  const shellVariables = await Promise.race([shellEnv(), sleep(SHELL_TIMEOUT_MS, undefined, { ref: false })]);
  const directories = [shellVariables?.['PATH'], process.env['PATH']].flatMap((path) => path?.split(delimiter) ?? []);
  return { ...shellVariables, ...process.env, PATH: [...new Set(directories)].join(delimiter) };
}
