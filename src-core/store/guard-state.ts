// The write guard's state, shared by all relays. Each entry is an immutable file with a unique name, so processes
// need no lock: an update adds a file before it removes the previous one, and a crash leaves at worst both.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from '../common/errors.ts';
import { parseJson, toObject } from '../common/json.ts';
import { PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE } from '../system/home.ts';

const FORMAT_VERSION = 1;
const MS_PER_DAY = 86_400_000;
/** Per collection. The oldest entries are removed first. */
export const MAX_GUARD_ENTRY_COUNT = 1000;

const COLLECTIONS = ['reads', 'stops'] as const;
type Collection = (typeof COLLECTIONS)[number];

/** A name starts with the creation time, in milliseconds since 1970. */
const FILE_NAME_PATTERN = /^\d+-[a-z\d]*\.(?:json|draft)$/;

const getGuardDirectory = (home: string): string => join(home, 'guard');

/** One collection of entries of type `T`. Touches the disk only when a method is called. */
export class GuardStateStore<T extends object> {
  readonly #directory: string;
  readonly #getRetentionDays: () => number;
  /** By file name. `undefined` marks a file that is damaged or has another format version. */
  #cache = new Map<string, T | undefined>();

  constructor(home: string, collection: Collection, getRetentionDays: () => number) {
    this.#directory = join(getGuardDirectory(home), collection);
    this.#getRetentionDays = getRetentionDays;
  }

  /** Returns the unexpired entries, oldest first. While the directory is unreadable, returns those last read. */
  list(): T[] {
    try {
      const fileNames = listFileNames(this.#directory).filter(
        (name) => name.endsWith('.json') && !isExpired(name, this.#getRetentionDays()),
      );
      this.#cache = new Map(
        fileNames.map((name) => [name, this.#cache.has(name) ? this.#cache.get(name) : this.#readEntry(name)]),
      );
    } catch {
      // The cached entries still guard their documents.
    }
    return [...this.#cache.values()].filter((entry) => entry !== undefined);
  }

  /** When this returns, every process can list `entry`. Throws when it cannot be written. */
  add(entry: T): void {
    const baseName = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
    const draftPath = join(this.#directory, `${baseName}.draft`);
    mkdirSync(this.#directory, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    writeFileSync(draftPath, JSON.stringify({ version: FORMAT_VERSION, entry }), { mode: PRIVATE_FILE_MODE });
    renameSync(draftPath, join(this.#directory, `${baseName}.json`));
    this.#cache.set(`${baseName}.json`, entry);
    // Expiry is left to `pruneGuardState`, which runs only while the retention settings are valid.
    if (this.#cache.size > MAX_GUARD_ENTRY_COUNT) pruneDirectory(this.#directory, Infinity);
  }

  /** `entry` is an object that `list` returned or `add` received. */
  remove(entry: T): void {
    const fileName = this.#cache.entries().find(([, cached]) => cached === entry)?.[0];
    if (fileName !== undefined && removeFile(join(this.#directory, fileName))) this.#cache.delete(fileName);
  }

  #readEntry(fileName: string): T | undefined {
    try {
      const { version, entry } = toObject(parseJson(readFileSync(join(this.#directory, fileName), 'utf8')));
      return version === FORMAT_VERSION ? (entry as T) : undefined;
    } catch {
      // Another process removed the file after it was listed.
      return undefined;
    }
  }
}

export function pruneGuardState(home: string, retentionDays: number): void {
  for (const collection of COLLECTIONS) pruneDirectory(join(getGuardDirectory(home), collection), retentionDays);
}

export function deleteGuardState(home: string): void {
  rmSync(getGuardDirectory(home), { recursive: true, force: true });
}

/** Oldest first. */
function listFileNames(directory: string): string[] {
  try {
    return readdirSync(directory)
      .filter((name) => FILE_NAME_PATTERN.test(name))
      .sort();
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

function isExpired(fileName: string, retentionDays: number): boolean {
  return Number.parseInt(fileName, 10) <= Date.now() - retentionDays * MS_PER_DAY;
}

function pruneDirectory(directory: string, retentionDays: number): void {
  const fileNames = listFileNames(directory);
  for (const [index, name] of fileNames.entries()) {
    const isOverLimit = index < fileNames.length - MAX_GUARD_ENTRY_COUNT;
    if (isOverLimit || isExpired(name, retentionDays)) removeFile(join(directory, name));
  }
}

/** Returns false on failure. A stale entry costs one extra stop, which is no reason to fail a call. */
function removeFile(path: string): boolean {
  try {
    rmSync(path, { force: true });
    return true;
  } catch {
    return false;
  }
}
