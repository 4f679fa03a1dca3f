// Private files with what Winnow last learned about each remote server. A missing or unreadable file is a cache miss.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import { getErrorMessage } from '../common/errors.ts';
import { toArray, toObject } from '../common/json.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';
import { logWarning } from '../system/log.ts';

const FORMAT_VERSION = 1;

/** A list of strings, stored under the hash of `key`, which may therefore contain secrets. */
export class RemoteCacheEntry {
  readonly #directory: string;
  readonly #path: string;

  constructor(home: string, key: unknown[]) {
    this.#directory = join(home, 'remote-cache');
    this.#path = join(this.#directory, `${createHash('sha256').update(JSON.stringify(key)).digest('hex')}.json`);
  }

  read(): string[] {
    try {
      const { version, values } = toObject(JSON.parse(readFileSync(this.#path, 'utf8')));
      return version === FORMAT_VERSION ? toArray(values).filter((value) => typeof value === 'string') : [];
    } catch {
      return [];
    }
  }

  /** Never throws, since a failed write must not fail the request that produced `values`. */
  write(values: string[]): void {
    if (JSON.stringify(values) === JSON.stringify(this.read())) return;
    try {
      ensurePrivateDirectory(this.#directory);
      const json = JSON.stringify({ version: FORMAT_VERSION, values });
      writeFileSync(this.#path, json, { mode: PRIVATE_FILE_MODE, fsync: false });
    } catch (error) {
      logWarning(`${this.#path} cannot be written: ${getErrorMessage(error)}`);
    }
  }
}
