import { closeSync, openSync, renameSync, rmSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';

export type Database = DatabaseSync;

/** SQLite's busy timeout blocks the thread, and with it every call, so locks are retried asynchronously. */
const LOCK_TIMEOUT_MS = 15_000;
const LOCK_RETRY_MS = 40;
/** SQLite's primary result codes: BUSY, LOCKED and PROTOCOL, then CORRUPT and NOTADB. */
const LOCK_ERROR_CODES = new Set([5, 6, 15]);
const CORRUPTION_ERROR_CODES = new Set([11, 26]);
const PRIMARY_CODE_MASK = 0xff;

const INITIAL_SCHEMA = `
  CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, server TEXT NOT NULL, tool TEXT NOT NULL, intent TEXT,
    decision TEXT NOT NULL, reason TEXT NOT NULL, tokensIn INTEGER NOT NULL, tokensOut INTEGER NOT NULL,
    tokensSaved INTEGER NOT NULL, addedMs REAL NOT NULL, cacheHit INTEGER, handle TEXT, llmFailure TEXT);
  CREATE INDEX IF NOT EXISTS callsByTime ON calls (time, tokensIn, tokensSaved);
  CREATE INDEX IF NOT EXISTS callsByTool
    ON calls (server, tool, time, decision, tokensIn, tokensOut, tokensSaved, addedMs, cacheHit);
  CREATE INDEX IF NOT EXISTS callsWithIntent ON calls (time) WHERE intent IS NOT NULL;
  CREATE TABLE IF NOT EXISTS replies (
    callId INTEGER PRIMARY KEY, time INTEGER NOT NULL, bytes INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS listings (
    time INTEGER NOT NULL, server TEXT NOT NULL, client TEXT NOT NULL, tokens INTEGER NOT NULL, byTool TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS listingsByTime ON listings (time);
  CREATE TABLE IF NOT EXISTS servers (server TEXT PRIMARY KEY, json TEXT NOT NULL);`;
/** The statement at index n upgrades a file from version n to n + 1. */
const MIGRATIONS = [INITIAL_SCHEMA, 'ALTER TABLE calls ADD COLUMN maskedKinds TEXT;'];
const FORMAT_VERSION = MIGRATIONS.length;

const getHistoryPath = (home: string): string => join(home, 'history.db');
const getCorruptHistoryPath = (home: string): string => join(home, 'history.damaged.db');
const findFileStats = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/** `history.db`, opened lazily. Any number of processes may use it concurrently. */
export class HistoryFile {
  readonly #home: string;
  readonly #path: string;
  readonly #warn: (message: string) => void;
  #database: Database | undefined;
  /** Detects that the file at `#path` was replaced after it was opened. */
  #inode: number | undefined;

  constructor(home: string, warn: (message: string) => void) {
    this.#warn = warn;
    this.#home = home;
    this.#path = getHistoryPath(home);
  }

  /** Retries `operation` while another process holds the lock, and once on a new file if this one is corrupt. */
  async withDatabase<T>(operation: (database: Database) => T): Promise<T> {
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    for (let canReplace = true; ;) {
      try {
        return operation(this.#openDatabase());
      } catch (cause) {
        const code = ((cause as { errcode?: number }).errcode ?? 0) & PRIMARY_CODE_MASK;
        if (LOCK_ERROR_CODES.has(code) && Date.now() < deadline) {
          await sleep(Math.random() * LOCK_RETRY_MS);
        } else if (CORRUPTION_ERROR_CODES.has(code) && canReplace) {
          canReplace = false;
          this.#quarantineFile();
        } else {
          this.close();
          if (cause instanceof WinnowError) throw cause;
          throw new WinnowError('history-failed', `${this.#path} cannot be used: ${getErrorMessage(cause)}`, { cause });
        }
      }
    }
  }

  /** Runs `operation` in a transaction. */
  runTransaction<T>(operation: (database: Database) => T): Promise<T> {
    return this.withDatabase((database) => {
      database.exec('BEGIN IMMEDIATE');
      try {
        const result = operation(database);
        database.exec('COMMIT');
        return result;
      } finally {
        // SQLite may have rolled back already, as on a full disk. A second ROLLBACK would throw and hide the cause.
        if (database.isTransaction) database.exec('ROLLBACK');
      }
    });
  }

  /** Erases the data of deleted rows and reclaims their disk space. */
  async compact(): Promise<void> {
    rmSync(getCorruptHistoryPath(this.#home), { force: true });
    await this.withDatabase((database) => database.exec('VACUUM'));
    await this.checkpoint();
  }

  /** Truncates the write-ahead log, which contains earlier copies of rows, unless another process is using it. */
  checkpoint(): Promise<void> {
    return this.withDatabase((database) => database.exec('PRAGMA wal_checkpoint(TRUNCATE)'));
  }

  getByteSize(): number {
    return (findFileStats(this.#path)?.size ?? 0) + (findFileStats(`${this.#path}-wal`)?.size ?? 0);
  }

  close(): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #openDatabase(): Database {
    if (this.#database && findFileStats(this.#path)?.ino === this.#inode) return this.#database;
    this.close();
    ensurePrivateDirectory(this.#home);
    // SQLite would create the file world-readable, and copies its mode to the -wal and -shm files.
    if (!findFileStats(this.#path)) closeSync(openSync(this.#path, 'a', PRIVATE_FILE_MODE));
    this.#inode = findFileStats(this.#path)?.ino;
    const database = new DatabaseSync(this.#path, { allowUnknownNamedParameters: true });
    try {
      this.#initializeDatabase(database);
    } catch (error) {
      database.close();
      throw error;
    }
    return (this.#database = database);
  }

  #initializeDatabase(database: Database): void {
    const version = this.#readFormatVersion(database);
    database.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304');
    if (version === FORMAT_VERSION) return;
    database.exec('PRAGMA journal_mode = WAL; BEGIN IMMEDIATE');
    // Another process may have migrated the file before this one acquired the lock.
    for (const migration of MIGRATIONS.slice(this.#readFormatVersion(database))) database.exec(migration);
    database.exec(`PRAGMA user_version = ${FORMAT_VERSION}; COMMIT`);
  }

  #readFormatVersion(database: Database): number {
    const [{ user_version: version }] = database.prepare('PRAGMA user_version').all() as [{ user_version: number }];
    if (version > FORMAT_VERSION) {
      throw new WinnowError('newer-format', `${this.#path} was written by a newer Winnow. Update Winnow to use it.`);
    }
    return version;
  }

  #quarantineFile(): void {
    this.close();
    // Another process may have replaced it already.
    if (findFileStats(this.#path)?.ino !== this.#inode) return;
    for (const suffix of ['-wal', '-shm']) rmSync(this.#path + suffix, { force: true });
    renameSync(this.#path, getCorruptHistoryPath(this.#home));
    this.#warn(`The history was damaged and starts afresh. The old file is ${getCorruptHistoryPath(this.#home)}.`);
  }
}

/** Omits undefined values, which SQLite then binds as NULL. */
export const createBindings = (values: object): Record<string, SQLInputValue> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));

/** Returns the rows of `sql`, without their NULL columns. */
export function selectRows<Row>(database: Database, sql: string, values: object = {}): Row[] {
  const rows = database.prepare(sql).all(createBindings(values));
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row);
}
