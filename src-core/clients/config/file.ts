import { accessSync, constants, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeFileSync } from 'atomically';
import lockfile from 'proper-lockfile';
import { getErrorCode, getErrorMessage, WinnowError } from '../../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../../system/home.ts';
import type { ConfigDocument, ConfigFormat } from './format.ts';

const BYTE_ORDER_MARK = '\uFEFF';
const MAX_RECENT_BACKUPS = 10;
/** Retries for longer than the 10 seconds after which a lock is stale. */
const LOCK_RETRIES = { retries: 60, minTimeout: 20, maxTimeout: 250 };

export interface ConfigFile {
  path: string;
  /** Undefined when the file is missing. */
  bytes: Buffer | undefined;
  byteOrderMark: string;
  document: ConfigDocument;
}

export function readConfig(path: string, format: ConfigFormat): ConfigFile {
  try {
    const bytes = readBytesIfExists(path);
    // Fatal, since a byte decoded as U+FFFD could not be written back.
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    const byteOrderMark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
    return { path, bytes, byteOrderMark, document: format(text.slice(byteOrderMark.length)) };
  } catch (cause) {
    const problem =
      getErrorCode(cause) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not saved as UTF-8' : getErrorMessage(cause);
    const message = `${path} cannot be read (${problem}). Winnow left it alone. Mend it, then try again.`;
    throw new WinnowError('config-unreadable', message, { cause });
  }
}

/** Runs `action` under the file's lock, which other Winnow processes and Claude Code also take. */
export async function runWithLock<Result>(path: string, action: () => Result): Promise<Result> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const release = await lockfile.lock(path, { realpath: false, retries: LOCK_RETRIES });
    try {
      return action();
    } finally {
      await release();
    }
  } catch (cause) {
    if (cause instanceof WinnowError) throw cause;
    const message = `${path} cannot be changed (${getErrorMessage(cause)}). Make it and its directory writable, then try again.`;
    throw new WinnowError('config-unwritable', message, { cause });
  }
}

/** Backs up and replaces the file, preserving its mode and any symlink to it. Returns the backup's path. */
export function writeConfig(
  { path, bytes, byteOrderMark }: ConfigFile,
  text: string,
  backupDirectory: string,
): string | undefined {
  // A rename would replace a file that its owner made read-only.
  if (bytes) accessSync(path, constants.W_OK);
  const mode = bytes ? statSync(path).mode : PRIVATE_FILE_MODE;
  const backup = bytes && writeBackup(bytes, basename(path), backupDirectory);
  if (!isDeepStrictEqual(readBytesIfExists(path), bytes)) {
    throw new WinnowError('config-changed', `${path} changed while Winnow was working on it. Try again.`);
  }
  writeFileSync(path, byteOrderMark + text, { mode });
  return backup;
}

function readBytesIfExists(path: string): Buffer | undefined {
  return statSync(path, { throwIfNoEntry: false }) && readFileSync(path);
}

/** Retains the first backup, which predates Winnow's edits, and the MAX_RECENT_BACKUPS latest. */
function writeBackup(bytes: Buffer, name: string, directory: string): string {
  const backup = join(ensurePrivateDirectory(directory), `${new Date().toISOString().replaceAll(':', '-')}-${name}`);
  writeFileSync(backup, bytes, { mode: PRIVATE_FILE_MODE });
  const copies = readdirSync(directory).filter((copy) => copy.endsWith(`Z-${name}`));
  for (const copy of copies.sort().slice(1, -MAX_RECENT_BACKUPS)) rmSync(join(directory, copy));
  return backup;
}
