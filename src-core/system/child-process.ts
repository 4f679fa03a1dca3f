import { execFile, spawn, type ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { SYSTEM_TOOLS_ENV, type ProcessInfo } from './process-table.ts';

const IS_WINDOWS = process.platform === 'win32';
const MAX_STDERR_BACKLOG_BYTES = 1024 * 1024;

/** On POSIX the child leads a new process group, so that one signal reaches all of its descendants. */
export const NEW_PROCESS_GROUP_OPTIONS = { detached: !IS_WINDOWS, windowsHide: true } as const;

/** Reads `pid groupId startTime` lines until EOF; an empty line resets the list. `startTime` detects a reused pid. */
const WATCHDOG_SCRIPT = `
while read -r line; do if [ -n "$line" ]; then set -- "$@" "$line"; else set --; fi; done
groups=-$0
for line; do
  pid=\${line%% *} rest=\${line#* }
  case " $(cat "/proc/$pid/stat" || ps -o lstart= -p "$pid") " in *" \${rest#* } "*) groups="$groups -\${rest%% *}" ;; esac
done
for group in $groups; do kill -s TERM -- "$group" && signaled="$signaled $group"; done
[ -n "$signaled" ] && sleep 2 && kill -s KILL -- $signaled`;

export interface Watchdog {
  /** Replaces the list of processes whose groups are terminated with the child's. */
  setProcesses(processes: ProcessInfo[]): void;
  cancel(): void;
}

/**
 * Terminates the process group of `child` even if this process gets SIGKILL: a shell waits for EOF on a pipe from this
 * process. A no-op on Windows, where Node's job object terminates its children.
 */
export function startWatchdog(child: ChildProcess): Watchdog {
  if (IS_WINDOWS || child.pid === undefined) return { setProcesses() {}, cancel() {} };
  const shell = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, String(child.pid)], {
    ...NEW_PROCESS_GROUP_OPTIONS,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: SYSTEM_TOOLS_ENV,
  });
  // If the shell cannot start, normal shutdown still works.
  shell.on('error', () => {});
  shell.stdin.on('error', () => {});
  return {
    setProcesses(processes) {
      shell.stdin.write(
        `\n${processes.map(({ pid, groupId, startTime }) => `${pid} ${groupId} ${startTime}\n`).join('')}`,
      );
    },
    cancel: () => void shell.kill('SIGKILL'),
  };
}

export function signalGroups(groupIds: number[], signal: 'SIGTERM' | 'SIGKILL'): void {
  for (const groupId of groupIds) {
    try {
      if (IS_WINDOWS) execFile('taskkill', ['/pid', String(groupId), '/t', '/f'], { windowsHide: true }, () => {});
      else process.kill(-groupId, signal);
    } catch {
      // The group has already exited.
    }
  }
}

/** Drops output while the backlog is full, so that heavy logging neither blocks the child nor exhausts memory. */
export function forwardStderr(stderr: Readable): void {
  stderr.on('data', (chunk: Buffer) => {
    if (process.stderr.writableLength < MAX_STDERR_BACKLOG_BYTES) process.stderr.write(chunk);
  });
}

/** The launcher renames a variable with this prefix when it must reach the server but not the relay's runtime. */
const DEFERRED_VARIABLE_PREFIX = 'WINNOW_HELD_';
const LAUNCHER_VARIABLES = new Set(['ELECTRON_RUN_AS_NODE', 'WINNOW_HOME']);

/** Returns the environment that the client set: removes the launcher's variables and restores the deferred ones. */
export function restoreServerEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variables = Object.entries(env).filter(([name]) => !LAUNCHER_VARIABLES.has(name));
  return Object.fromEntries(
    variables.map(([name, value]) => [
      name.startsWith(DEFERRED_VARIABLE_PREFIX) ? name.slice(DEFERRED_VARIABLE_PREFIX.length) : name,
      value,
    ]),
  );
}
