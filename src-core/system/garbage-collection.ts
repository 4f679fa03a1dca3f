import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MAJOR_GC_THRESHOLD_BYTES = 1024 * 1024;
/** The estimated allocation per message, excluding its bytes. */
const MESSAGE_OVERHEAD_BYTES = 2048;
const MINOR_GC_THRESHOLD_BYTES = 4 * 1024 * 1024;
const IDLE_CHECK_INTERVAL_MS = 500;
const MAX_BUSY_CHECKS = 60;

let gc: ((...options: object[]) => void) | undefined;
let bytesSinceMinorGc = 0;
let garbageBytes = 0;
let isIdle = false;
let busyCheckCount = 0;
let timer: NodeJS.Timeout | undefined;

/** A relay's objects are short-lived, so growing the young generation with traffic would only cost memory. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}

function runGc(...options: object[]): void {
  if (!gc) setFlagsFromString('--expose-gc');
  gc ??= runInNewContext('gc') as (...options: object[]) => void;
  gc(...options);
}

/** Runs a major collection that also shrinks the heap. Takes tens of milliseconds. */
export function collectGarbage(): void {
  runGc({ type: 'major', execution: 'sync', flavor: 'last-resort' });
}

/** Frees consumed chunks during a long read. If they accumulated, the allocator would not return their memory. */
export function trackChunkAllocation(chunk: Buffer): void {
  bytesSinceMinorGc += chunk.length;
  if (bytesSinceMinorGc < MINOR_GC_THRESHOLD_BYTES) return;
  bytesSinceMinorGc = 0;
  runGc({ type: 'minor' });
}

/**
 * V8 does not collect in an idle process, so this schedules a collection for the next idle period. Without `byteCount`,
 * it is scheduled regardless of the threshold.
 */
export function scheduleGarbageCollection(byteCount: number = Infinity): void {
  garbageBytes += byteCount + MESSAGE_OVERHEAD_BYTES;
  isIdle = false;
  if (garbageBytes >= MAJOR_GC_THRESHOLD_BYTES)
    timer ??= setInterval(collectGarbageIfIdle, IDLE_CHECK_INTERVAL_MS).unref();
}

function collectGarbageIfIdle(): void {
  if (!isIdle && ++busyCheckCount < MAX_BUSY_CHECKS) {
    isIdle = true;
    return;
  }
  clearInterval(timer);
  timer = undefined;
  garbageBytes = busyCheckCount = 0;
  collectGarbage();
}
