// An original is one file: a JSON header line, then its parts, in the exact bytes that the server sent.
// Storing needs no copy, and text that UTF-8 cannot encode, such as a lone surrogate, keeps its JSON escape.
import { randomInt, randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, renameSync, statSync, utimesSync, writev } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { HANDLE_PATTERN } from '../api/markers.ts';
import { getErrorCode, WinnowError } from '../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';

const FORMAT_VERSION = 1;
const LINE_FEED = 0x0a;
export const DAY_MS = 86_400_000;

/** One block of text, as UTF-8. */
export interface Part {
  bytes: Buffer;
  /** The bytes are a JSON string, with its quotes and escapes. */
  quoted: boolean;
  /** The decoded `bytes`, if the caller already has them. */
  text?: string;
}

export interface Origin {
  server: string;
  tool: string;
  /** The path or URL that was read, if any. */
  name?: string;
  /** The MIME type of the result's embedded resource, if it has exactly one. */
  mimeType?: string;
}

export interface Original extends Origin {
  parts: Part[];
}

export interface StoredOriginal {
  origin: Origin;
  blocks: string[];
}

interface Header extends Origin {
  version: number;
  parts: { length: number; quoted: boolean }[];
}

/** An original in a temporary file, invisible to readers until `commit`. */
export interface Draft {
  commit(): Promise<void>;
  discard(): Promise<void>;
}

export const getOriginalsDirectory = (home: string): string => join(home, 'originals');

function getOriginalPath(home: string, handle: string): string {
  if (!HANDLE_PATTERN.test(handle))
    throw new WinnowError('unknown-handle', 'handle must be wn_ and 8 lower-case letters or digits.');
  return join(getOriginalsDirectory(home), handle);
}

export function decodePart({ bytes, quoted, text }: Part): string {
  return text ?? (quoted ? (JSON.parse(bytes.toString()) as string) : bytes.toString());
}

export function createHandle(home: string): string {
  const handle = `wn_${randomInt(36 ** 8)
    .toString(36)
    .padStart(8, '0')}`;
  return existsSync(getOriginalPath(home, handle)) ? createHandle(home) : handle;
}

/** Starts the write on the thread pool, so that it overlaps the caller's next computation. */
export function createDraft(home: string, handle: string, original: Original): Draft {
  const path = getOriginalPath(home, handle);
  const draftPath = `${path}.${randomUUID()}.draft`;
  const written = writeOriginalFile(home, draftPath, original);
  const settled = written.catch(() => undefined);
  return {
    commit: () => written.then(() => renameSync(draftPath, path)),
    // A draft that cannot be removed now is pruned later.
    discard: () => settled.then(() => rm(draftPath, { force: true })).catch(() => undefined),
  };
}

async function writeOriginalFile(home: string, path: string, { parts, ...origin }: Original): Promise<void> {
  const layout = parts.map(({ bytes, quoted }) => ({ length: bytes.length, quoted }));
  const header: Header = { version: FORMAT_VERSION, ...origin, parts: layout };
  const buffers = [Buffer.from(`${JSON.stringify(header)}\n`), ...parts.map(({ bytes }) => bytes)];
  ensurePrivateDirectory(getOriginalsDirectory(home));
  const file = openSync(path, 'wx', PRIVATE_FILE_MODE);
  try {
    const { bytesWritten } = await promisify(writev)(file, buffers);
    if (bytesWritten < buffers.reduce((sum, { length }) => sum + length, 0)) throw new Error('the disk is full');
  } finally {
    closeSync(file);
  }
}

export function isStored(home: string, handle: string, retentionDays: number): boolean {
  try {
    return statSync(getOriginalPath(home, handle)).mtimeMs > Date.now() - retentionDays * DAY_MS;
  } catch {
    return false;
  }
}

/** Restarts the retention period of an original. Returns false when it must be stored again. */
export function renewOriginal(home: string, handle: string): boolean {
  try {
    utimesSync(getOriginalPath(home, handle), new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

/** Returns undefined when the file is missing or corrupt, as after a power failure. */
export async function readOriginal(home: string, handle: string): Promise<StoredOriginal | undefined> {
  const path = getOriginalPath(home, handle);
  const file = await readFile(path).catch(ignoreMissingFile);
  try {
    return file && parseOriginal(file);
  } catch (error) {
    if (error instanceof WinnowError) throw error;
    // Otherwise the same result, fetched again, would be treated as already stored.
    await rm(path, { force: true }).catch(() => undefined);
    return undefined;
  }
}

export function ignoreMissingFile(error: unknown): undefined {
  if (getErrorCode(error) !== 'ENOENT') throw error;
  return undefined;
}

function parseOriginal(file: Buffer): StoredOriginal {
  let offset = file.indexOf(LINE_FEED) + 1;
  const { version, parts: layout, ...origin } = JSON.parse(file.toString('utf8', 0, offset)) as Header;
  if (version > FORMAT_VERSION) {
    throw new WinnowError('newer-format', 'A newer Winnow stored this result. Update Winnow, or call the tool again.');
  }
  const parts = layout.map(({ length, quoted }) => ({ bytes: file.subarray(offset, (offset += length)), quoted }));
  if (offset !== file.length)
    throw new RangeError(`The header describes ${offset} bytes, but the file has ${file.length}.`);
  return { origin, blocks: parts.map(decodePart) };
}
