import type { ChildProcess } from 'node:child_process';
import { procTable, readPsTable, type ProcessInfo, type ProcessTable } from './process-table.ts';

/** Token bucket: one scan per interval under sustained traffic, and up to `MAX_BURST_SCANS` after an idle period. */
const SCAN_INTERVAL_MS = 1000;
const MAX_BURST_SCANS = 20;
/** After the last message, scans repeat with exponential backoff between these delays, and then stop. */
const MIN_SCAN_DELAY_MS = 250;
const MAX_SCAN_DELAY_MS = 32_000;

/**
 * Tracks descendants that have left a server's process group, as browsers do. They are reparented when the server
 * crashes, so the process table is scanned while it runs.
 */
export class DescendantTracker {
  readonly #server: ChildProcess;
  readonly #onChange: (detachedProcesses: ProcessInfo[]) => void;
  #detachedProcesses: ProcessInfo[] = [];
  #nextScanTime = -Infinity;
  #scanDelayMs = 0;
  #timer: NodeJS.Timeout | undefined;
  #pendingScan: Promise<void> | undefined;

  constructor(server: ChildProcess, onChange: (detachedProcesses: ProcessInfo[]) => void) {
    this.#server = server;
    this.#onChange = onChange;
  }

  /** Call when the server receives a request, which may spawn a process. */
  scheduleScan(): void {
    if (this.#scanDelayMs !== MIN_SCAN_DELAY_MS) this.#scanAfter(MIN_SCAN_DELAY_MS);
  }

  /** Call when the server replies. Scans immediately unless rate-limited. */
  requestScan(): void {
    const now = performance.now();
    if (this.#nextScanTime > now) return this.scheduleScan();
    this.#nextScanTime = Math.max(this.#nextScanTime, now - MAX_BURST_SCANS * SCAN_INTERVAL_MS) + SCAN_INTERVAL_MS;
    void this.#scanProcesses();
  }

  /** Returns the ids of the process groups to terminate, including the server's. */
  async listProcessGroups(): Promise<number[]> {
    await this.#pendingScan;
    await this.#scanProcesses();
    const { pid } = this.#server;
    return pid === undefined ? [] : [...new Set([pid, ...this.#detachedProcesses.map(({ groupId: group }) => group)])];
  }

  #scanAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#scanDelayMs = delayMs;
    this.#timer = setTimeout(() => {
      void this.#scanProcesses();
      if (delayMs < MAX_SCAN_DELAY_MS) this.#scanAfter(delayMs * 2);
    }, delayMs).unref();
  }

  async #scanProcesses(): Promise<void> {
    // On Windows, `taskkill` finds the process tree, and the job object terminates any remainder.
    if (process.platform === 'win32') return;
    if (procTable) return this.#updateDescendants(procTable);
    await (this.#pendingScan ??= readPsTable().then((table) => {
      this.#pendingScan = undefined;
      if (table) this.#updateDescendants(table);
    }));
  }

  #updateDescendants(table: ProcessTable): void {
    const { pid: rootPid, exitCode, signalCode } = this.#server;
    const surviving = this.#detachedProcesses.filter(
      ({ pid, startTime: started }) => table.findProcess(pid)?.startTime === started,
    );
    const treePids = new Set(surviving.map(({ pid }) => pid));
    if (rootPid !== undefined && exitCode === null && signalCode === null) treePids.add(rootPid);
    for (const parentPid of treePids) for (const childPid of table.listChildPids(parentPid)) treePids.add(childPid);
    const detachedProcesses = [...treePids]
      .flatMap((pid) => table.findProcess(pid) ?? [])
      .filter(({ groupId: group }) => group !== rootPid);
    if (detachedProcesses.length + this.#detachedProcesses.length > 0) this.#onChange(detachedProcesses);
    this.#detachedProcesses = detachedProcesses;
  }
}
