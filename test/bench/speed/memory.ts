// Memory is read from /proc, so it is measured on Linux only.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

export const CAN_READ_MEMORY = existsSync('/proc/self/status');

/** Returns an empty string if the process has exited. */
function readProc(path: string) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** Returns `roots` and their descendants, except the subtrees whose command line is `server`. */
export function findProcessTree(roots: number[], server: string[]) {
  const parents = (CAN_READ_MEMORY ? readdirSync('/proc') : [])
    .filter((name) => /^\d+$/.test(name))
    .map((name) => [Number(name), Number(/^PPid:\s+(\d+)/m.exec(readProc(`${name}/status`))?.[1])] as const);
  const treePids = new Set(roots);
  for (const treePid of treePids) {
    for (const [pid, parent] of parents) {
      if (parent === treePid && readProc(`${pid}/cmdline`) !== `${server.join('\0')}\0`) treePids.add(pid);
    }
  }
  return [...treePids];
}

const FIELDS = { private: 'RssAnon', resident: 'VmRSS', peak: 'VmHWM' };

/** Returns the total in bytes. The sum of per-process peaks is an upper bound of their combined peak. */
export function readMemoryBytes(pids: number[], kind: keyof typeof FIELDS) {
  const field = new RegExp(`^${FIELDS[kind]}:\\s+(\\d+) kB`, 'm');
  return pids.reduce((total, pid) => total + 1024 * Number(field.exec(readProc(`${pid}/status`))?.[1] ?? 0), 0);
}
