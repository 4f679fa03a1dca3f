import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { WinnowError } from '../common/errors.ts';
import type { ModelFile } from './model-files.ts';

/** A transfer that receives no bytes for this long is aborted. */
export const IDLE_TIMEOUT_MS = 60_000;
const PARTIAL_CONTENT = 206;

const getPartialPath = (directory: string, file: ModelFile): string => join(directory, `${file.name}.part`);

/** Returns the size of the partial download of `file`, or 0 if there is none. */
export function getPartialSize(directory: string, file: ModelFile): number {
  return statSync(getPartialPath(directory, file), { throwIfNoEntry: false })?.size ?? 0;
}

/** Resumes a partial download and verifies its SHA-256 digest, or else its size. The caller must hold the lock on `directory`. */
export async function downloadFile(
  url: string,
  directory: string,
  file: ModelFile,
  signal: AbortSignal,
): Promise<void> {
  const partialPath = getPartialPath(directory, file);
  await mkdir(dirname(partialPath), { recursive: true });
  if (getPartialSize(directory, file) < file.bytes) await fetchRemainingBytes(url, directory, file, signal);
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(partialPath)) hash.update(chunk as Buffer);
  if (file.sha256 ? hash.digest('hex') !== file.sha256 : getPartialSize(directory, file) !== file.bytes) {
    await rm(partialPath);
    const property = file.sha256 ? 'SHA-256 digest' : 'size';
    throw new WinnowError('model-mismatch', `${file.name} does not match its published ${property}`);
  }
  await rename(partialPath, join(directory, file.name));
}

async function fetchRemainingBytes(
  url: string,
  directory: string,
  file: ModelFile,
  signal: AbortSignal,
): Promise<void> {
  const idleController = new AbortController();
  const idleTimer = setTimeout(
    () => idleController.abort(new Error(`no data received for ${IDLE_TIMEOUT_MS / 1000} s`)),
    IDLE_TIMEOUT_MS,
  );
  try {
    const start = getPartialSize(directory, file);
    // Imported here, since loading a model that is already on disk needs no HTTP client.
    const { getDispatcher } = await import('../system/dispatcher.ts');
    const response = await fetch(url, {
      dispatcher: getDispatcher(new URL(url)),
      headers: start > 0 ? { range: `bytes=${start}-` } : {},
      signal: AbortSignal.any([signal, idleController.signal]),
    });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      throw new WinnowError('model-refused', `HTTP ${response.status} for ${file.name}`);
    }
    const isResumed = response.status === PARTIAL_CONTENT;
    const fileHandle = await open(getPartialPath(directory, file), isResumed ? 'a' : 'w');
    try {
      let size = isResumed ? start : 0;
      for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
        idleTimer.refresh();
        await fileHandle.appendFile(chunk);
        if ((size += chunk.length) > file.bytes) break;
      }
      await fileHandle.sync();
    } finally {
      await fileHandle.close();
    }
  } finally {
    clearTimeout(idleTimer);
  }
}
