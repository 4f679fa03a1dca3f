import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeFileSync } from 'atomically';
import lockfile from 'proper-lockfile';
import { getErrorCode, getErrorMessage, WinnowError } from '../common/errors.ts';
import { ensurePrivateDirectory } from '../system/home.ts';
import { downloadFile, getPartialSize } from './download-file.ts';
import { fetchModelSource, getFileUrl, readSavedSource } from './hub.ts';
import { findMissingFiles, isModelOnDisk, type Model, type ModelSource } from './model-files.ts';

/** Persisted, so that short-lived processes share one exponential backoff. */
export interface DownloadFailure {
  error: string;
  attempts: number;
  retryAt: number;
}

const INITIAL_BACKOFF_MS = 60_000;
const MAX_BACKOFF_MS = 6 * 3_600_000;
const LOCK_POLL_MS = 500;
/** Exceeds the longest time that one result blocks the event loop, because a timer renews the lock. */
const STALE_LOCK_MS = 20_000;

const getFailurePath = (directory: string): string => join(directory, 'download-failure.json');

export function readLastFailure(directory: string): DownloadFailure | undefined {
  try {
    return JSON.parse(readFileSync(getFailurePath(directory), 'utf8')) as DownloadFailure;
  } catch {
    return undefined;
  }
}

export function getDownloadProgress(
  directory: string,
  source: ModelSource | undefined = readSavedSource(directory),
): { receivedBytes: number; totalBytes: number } {
  if (!source) return { receivedBytes: 0, totalBytes: 0 };
  const totalBytes = source.files.reduce((sum, file) => sum + file.bytes, 0);
  const remainingBytes = findMissingFiles(directory, source).reduce(
    (sum, file) => sum + file.bytes - getPartialSize(directory, file),
    0,
  );
  return { receivedBytes: totalBytes - remainingBytes, totalBytes };
}

/**
 * Downloads the missing files, or waits while another process does. Records a failed transfer for `readLastFailure`.
 * Without `pinnedSource`, the files are those of the model's latest revision.
 * Rejects when `signal` aborts or `directory` is not writable.
 */
export async function downloadModel(
  { name, directory }: Model,
  pinnedSource: ModelSource | undefined,
  signal: AbortSignal,
): Promise<void> {
  const previousFailure = readLastFailure(ensurePrivateDirectory(directory));
  const lockLost = new AbortController();
  const release = await acquireLock(directory, signal, (error) => lockLost.abort(error));
  const downloadSignal = AbortSignal.any([signal, lockLost.signal]);
  try {
    // The previous lock owner has just failed, so its backoff applies to this process too.
    if (readLastFailure(directory)?.retryAt !== previousFailure?.retryAt) return;
    if (isModelOnDisk(directory)) return;
    const source =
      pinnedSource ?? readSavedSource(directory) ?? (await fetchModelSource(name, directory, downloadSignal));
    for (const file of findMissingFiles(directory, source)) {
      await downloadFile(getFileUrl(source, file), directory, file, downloadSignal);
    }
    rmSync(getFailurePath(directory), { force: true });
  } catch (error) {
    downloadSignal.throwIfAborted();
    recordFailure(directory, error, (previousFailure?.attempts ?? 0) + 1);
  } finally {
    if (!lockLost.signal.aborted) await release();
  }
}

function recordFailure(directory: string, error: unknown, attempts: number): void {
  // fetch reports every network error as "fetch failed"; the detail is in `cause`.
  const cause = error instanceof Error && !(error instanceof WinnowError) ? (error.cause ?? error) : error;
  const failure: DownloadFailure = {
    error: `The download failed: ${getErrorMessage(cause) || getErrorCode(cause)}`,
    attempts,
    retryAt: Date.now() + Math.min(INITIAL_BACKOFF_MS * 2 ** (attempts - 1), MAX_BACKOFF_MS),
  };
  writeFileSync(getFailurePath(directory), JSON.stringify(failure));
}

async function acquireLock(
  directory: string,
  signal: AbortSignal,
  onCompromised: (error: Error) => void,
): Promise<() => Promise<void>> {
  const options = { lockfilePath: join(directory, 'download.lock'), stale: STALE_LOCK_MS, onCompromised };
  for (;;) {
    try {
      return await lockfile.lock(directory, options);
    } catch (error) {
      if (getErrorCode(error) !== 'ELOCKED') throw error;
      await sleep(LOCK_POLL_MS, undefined, { signal });
    }
  }
}
