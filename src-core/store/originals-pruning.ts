import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { HANDLE_PATTERN } from '../api/markers.ts';
import type { CheckedSettings } from '../api/settings-check.ts';
import type { Settings } from '../api/settings.ts';
import { DAY_MS, getOriginalsDirectory, ignoreMissingFile } from './originals.ts';

export type Retention = Pick<Settings, 'retentionDays' | 'retentionMegabytes'>;

export const MEGABYTE = 2 ** 20;
/** A draft older than this belongs to a process that has exited. */
const MAX_DRAFT_AGE_MS = 600_000;

/** Returns undefined while the retention settings are invalid, since the defaults could delete too much. */
export function getRetention({ settings, problems }: CheckedSettings): Retention | undefined {
  return problems.some(({ setting, fallback }) => setting === '' || fallback === 'no-pruning') ? undefined : settings;
}

interface StoredFile {
  path: string;
  isDraft: boolean;
  bytes: number;
  modifiedAt: number;
}

/** Sorted newest first. Tolerates concurrent deletion by another process. */
async function listStoredFiles(home: string): Promise<StoredFile[]> {
  const directory = getOriginalsDirectory(home);
  const names = (await readdir(directory).catch(ignoreMissingFile)) ?? [];
  const files = await Promise.all(
    names
      .filter((name) => HANDLE_PATTERN.test(name.replace(/\..*\.draft$/, '')))
      .map(async (name) => {
        const path = join(directory, name);
        const stats = await stat(path).catch(ignoreMissingFile);
        return stats ? [{ path, isDraft: name.endsWith('.draft'), bytes: stats.size, modifiedAt: stats.mtimeMs }] : [];
      }),
  );
  return files.flat().sort((a, b) => b.modifiedAt - a.modifiedAt);
}

async function deleteFiles(files: StoredFile[]): Promise<void> {
  await Promise.all(files.map(({ path }) => rm(path, { force: true })));
}

/** Deletes the oldest first. Keeps the newest at any size, since Claude may still use its handle. */
export async function pruneOriginals(home: string, { retentionDays, retentionMegabytes }: Retention): Promise<void> {
  let bytes = 0;
  const expiredFiles = (await listStoredFiles(home)).filter((file) => {
    const age = Date.now() - file.modifiedAt;
    if (file.isDraft) return age > MAX_DRAFT_AGE_MS;
    const isNewest = bytes === 0;
    bytes += file.bytes;
    return age > retentionDays * DAY_MS || (!isNewest && bytes > retentionMegabytes * MEGABYTE);
  });
  await deleteFiles(expiredFiles);
}

export async function deleteOriginals(home: string): Promise<void> {
  await deleteFiles(await listStoredFiles(home));
}

export async function measureOriginals(home: string): Promise<{ originals: number; originalBytes: number }> {
  const files = (await listStoredFiles(home)).filter(({ isDraft }) => !isDraft);
  return { originals: files.length, originalBytes: files.reduce((sum, { bytes }) => sum + bytes, 0) };
}
