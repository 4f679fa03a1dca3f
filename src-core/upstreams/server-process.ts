import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { spawn } from 'cross-spawn';
import { getErrorCode } from '../common/errors.ts';
import {
  NEW_PROCESS_GROUP_OPTIONS,
  restoreServerEnvironment,
  startWatchdog,
  type Watchdog,
} from '../system/child-process.ts';
import type { UpstreamExit } from './upstream.ts';

const SPAWN_FAILED_EXIT_CODE = 127;

export interface ServerProcess {
  child: ChildProcessWithoutNullStreams;
  watchdog: Watchdog;
  exited: Promise<UpstreamExit>;
}

/** Spawns a server with this process's environment and working directory. */
export function startServerProcess(command: string, args: string[]): ServerProcess {
  const env = restoreServerEnvironment(process.env);
  const child = spawn(command, args, { ...NEW_PROCESS_GROUP_OPTIONS, env, stdio: 'pipe' });
  const exited = new Promise<UpstreamExit>((resolve) => {
    child.on('error', (error) =>
      resolve({ error: describeStartFailure(command, error), exitCode: SPAWN_FAILED_EXIT_CODE }),
    );
    child.on('exit', (code, signal) => resolve(describeExit(code, signal)));
  });
  return { child, watchdog: startWatchdog(child), exited };
}

function describeStartFailure(command: string, error: Error): string {
  return getErrorCode(error) === 'ENOENT'
    ? `The command "${command}" was not found. Install it, or give its full path.`
    : `The command "${command}" could not be started (${getErrorCode(error) ?? error.message}).`;
}

function describeExit(code: number | null, signal: string | null): UpstreamExit {
  if (code === 0) return {};
  return {
    error: `The server ${signal ? `was ended by ${signal}` : `exited with code ${code}`}.`,
    exitCode: code ?? 1,
  };
}
