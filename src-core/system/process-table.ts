import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const PS_TIMEOUT_MS = 500;
const HAS_PROC = existsSync(`/proc/self/task/${process.pid}/children`);

/** The shared environment of `ps` and the watchdog shell, so that both format start times identically. */
export const SYSTEM_TOOLS_ENV = { PATH: '/usr/bin:/bin' };

export interface ProcessInfo {
  pid: number;
  groupId: number;
  /** In the system's own format. Together with `pid` it identifies a process, although pids are reused. */
  startTime: string;
}

export interface ProcessTable {
  findProcess(pid: number): ProcessInfo | undefined;
  listChildPids(pid: number): number[];
}

/** Reads `/proc` one process at a time, which is much cheaper than spawning `ps`. Undefined without `/proc`. */
export const procTable: ProcessTable | undefined = HAS_PROC
  ? { findProcess: readProcStat, listChildPids: readProcChildren }
  : undefined;

function readProcStat(pid: number): ProcessInfo | undefined {
  const stat = readOrDefault(() => readFileSync(`/proc/${pid}/stat`, 'utf8'), '');
  // Field indices start after the command name, which may contain any character.
  const { 2: groupId, 19: startTime } = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return startTime === undefined ? undefined : { pid, groupId: Number(groupId), startTime };
}

function readProcChildren(pid: number): number[] {
  return readOrDefault(() => readdirSync(`/proc/${pid}/task`), []).flatMap((thread) => {
    const list = readOrDefault(() => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8'), '');
    return list.match(/\d+/g)?.map(Number) ?? [];
  });
}

function readOrDefault<T>(read: () => T, defaultValue: T): T {
  try {
    return read();
  } catch {
    return defaultValue;
  }
}

/** Returns undefined when `ps` fails. */
export async function readPsTable(): Promise<ProcessTable | undefined> {
  const listing = await new Promise<string>((resolve) => {
    const args = ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'lstart='];
    const options = { timeout: PS_TIMEOUT_MS, env: SYSTEM_TOOLS_ENV };
    execFile('ps', args, options, (error, output) => resolve(error ? '' : output));
  });
  const rows = [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +(.*\S)/gm)].map(([, pid, parent, groupId, startTime]) => ({
    pid: Number(pid),
    parent: Number(parent),
    groupId: Number(groupId),
    startTime: startTime!,
  }));
  if (rows.length === 0) return undefined;
  return {
    findProcess: (pid) => rows.find((row) => row.pid === pid),
    listChildPids: (pid) => rows.filter(({ parent }) => parent === pid).map((row) => row.pid),
  };
}
