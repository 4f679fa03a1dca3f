// Runs statements in child processes, which keep their tables between statements and are killed at a limit.
import { fork, type ChildProcess } from 'node:child_process';
import { extname, join } from 'node:path';
import { raceAbort } from '../common/async.ts';
import { WinnowError } from '../common/errors.ts';
import {
  getTableHeader,
  iterateBatches,
  type SelectRequest,
  type SqlOutput,
  type StoredTable,
  type TableHeader,
} from '../engine/sql/runner.ts';

export type TableUpdate = { type: 'drop'; name: string } | { type: 'insert'; header: TableHeader; valuesJson: string };

/** A small table travels with its statement, since each message costs both processes a context switch. */
export interface SqlMessage {
  updates: TableUpdate[];
  /** Runs after `updates`, unless one of them fails. */
  select?: { request: SelectRequest; maxMegabytes: number };
}

export interface SqlReply {
  output?: SqlOutput;
  error?: { code: string | undefined; message: string; isFromUpdate: boolean };
}

export const STATEMENT_TIMEOUT_MS = 7000;
export const MAX_STATEMENT_MEGABYTES = 512;
const MAX_PROCESS_COUNT = 4;
const IDLE_TIMEOUT_MS = 40_000;
const BATCH_LENGTH = 250_000;
/** A shorter batch waits for the next message. */
const MIN_MESSAGE_LENGTH = 20_000;
/** Bounds the batches that are sent and not yet inserted. */
const MAX_PENDING_MESSAGE_COUNT = 4;
/** Tables that the current statement does not read are dropped past this total, in characters. */
const MAX_CACHED_LENGTH = 32_000_000;
const MAX_CACHED_TABLE_COUNT = 64;

/** The script is in this module's directory, both in the source and in the build. */
const SCRIPT_PATH = join(import.meta.dirname, `sql-process${extname(import.meta.filename)}`);

class SqlProcess {
  isBusy = false;
  hasExited = false;
  idleTimer: NodeJS.Timeout | undefined;
  readonly #child: ChildProcess;
  readonly #pendingReplies: PromiseWithResolvers<SqlOutput | undefined>[] = [];
  readonly #unsentUpdates: TableUpdate[] = [];
  /** In order of last use. */
  readonly #lengthByTableName = new Map<string, number>();
  #exitError = new WinnowError(
    'sql-limit',
    `The statement needed more than ${MAX_STATEMENT_MEGABYTES} MB of memory and was stopped.`,
  );

  constructor() {
    this.#child = fork(SCRIPT_PATH, {
      // SQLite does the work here, so these flags save memory at no cost in speed.
      execArgv: ['--max-semi-space-size=2', '--v8-pool-size=1', '--no-maglev'],
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
    });
    this.#child.on('message', (reply: SqlReply) => this.#handleReply(reply));
    this.#child.on('error', (cause) =>
      this.kill(new WinnowError('sql-failed', `The SQL process failed: ${cause.message}`)),
    );
    this.#child.on('exit', () => this.kill(this.#exitError));
    this.setReferenced(false);
  }

  /** An idle process must not keep the engine's process alive. */
  setReferenced(isReferenced: boolean): void {
    const method = isReferenced ? 'ref' : 'unref';
    this.#child[method]();
    this.#child.channel?.[method]();
  }

  kill(reason = new WinnowError('sql-failed', 'The statement was cancelled.')): void {
    if (this.hasExited) return;
    this.hasExited = true;
    this.#exitError = reason;
    clearTimeout(this.idleTimer);
    this.#child.kill('SIGKILL');
    for (const { reject } of this.#pendingReplies.splice(0)) reject(reason);
  }

  async select(request: SelectRequest, tables: StoredTable[]): Promise<SqlOutput> {
    this.#evictTables(request.tableNames);
    try {
      for (const table of tables) await this.#loadTable(table);
      await this.#pendingReplies.at(-1)?.promise;
    } catch (error) {
      // A later statement would append all rows to the table that is loaded in part.
      this.kill();
      throw error;
    }
    const message = `The statement ran for more than ${STATEMENT_TIMEOUT_MS / 1000} seconds and was stopped.`;
    const timer = setTimeout(() => this.kill(new WinnowError('sql-limit', message)), STATEMENT_TIMEOUT_MS);
    try {
      return (await this.#send({ request, maxMegabytes: MAX_STATEMENT_MEGABYTES }))!;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Throws when the process has exited. */
  #send(select?: SqlMessage['select']): Promise<SqlOutput | undefined> {
    if (this.hasExited) throw this.#exitError;
    const pending = Promise.withResolvers<SqlOutput | undefined>();
    this.#pendingReplies.push(pending);
    this.#child.send({ updates: this.#unsentUpdates.splice(0), select } satisfies SqlMessage);
    return pending.promise;
  }

  #handleReply({ output, error }: SqlReply): void {
    const reason = error && new WinnowError(error.code ?? 'sql-failed', error.message);
    // A table that is loaded in part must never be read.
    if (error?.isFromUpdate) this.kill(reason);
    else if (reason) this.#pendingReplies.shift()?.reject(reason);
    else this.#pendingReplies.shift()?.resolve(output);
  }

  #evictTables(neededNames: string[]): void {
    const lengths = this.#lengthByTableName;
    for (const name of lengths.keys()) {
      const totalLength = lengths.values().reduce((sum, length) => sum + length, 0);
      if (totalLength <= MAX_CACHED_LENGTH && lengths.size <= MAX_CACHED_TABLE_COUNT) return;
      if (neededNames.includes(name)) continue;
      lengths.delete(name);
      this.#unsentUpdates.push({ type: 'drop', name });
    }
  }

  async #loadTable(table: StoredTable): Promise<void> {
    const { name } = table;
    let length = this.#lengthByTableName.get(name);
    if (length === undefined) {
      length = 0;
      const header = getTableHeader(table);
      for (const values of iterateBatches(table, BATCH_LENGTH)) {
        const valuesJson = JSON.stringify(values);
        length += valuesJson.length;
        this.#unsentUpdates.push({ type: 'insert', header, valuesJson });
        if (valuesJson.length < MIN_MESSAGE_LENGTH) continue;
        // A failure kills the process, so the next message reports it.
        this.#send().catch(() => undefined);
        if (this.#pendingReplies.length > MAX_PENDING_MESSAGE_COUNT) await this.#pendingReplies[0]!.promise;
      }
    }
    this.#lengthByTableName.delete(name);
    this.#lengthByTableName.set(name, length);
  }
}

export class SqlPool {
  #processes: SqlProcess[] = [];
  #released = Promise.withResolvers<void>();

  /** Starts a process before a statement arrives, so that its start-up overlaps the parsing of the result. */
  prepare(): void {
    const sqlProcess = this.#findIdleProcess();
    if (sqlProcess) this.#scheduleExit(sqlProcess);
  }

  async runSelect(request: SelectRequest, tables: StoredTable[], signal: AbortSignal): Promise<SqlOutput> {
    signal.throwIfAborted();
    let sqlProcess: SqlProcess | undefined;
    while (!(sqlProcess = this.#findIdleProcess())) await raceAbort(this.#released.promise, signal);
    sqlProcess.isBusy = true;
    sqlProcess.setReferenced(true);
    clearTimeout(sqlProcess.idleTimer);
    const cancel = (): void => sqlProcess.kill();
    signal.addEventListener('abort', cancel);
    try {
      return await sqlProcess.select(request, tables);
    } finally {
      signal.removeEventListener('abort', cancel);
      sqlProcess.isBusy = false;
      sqlProcess.setReferenced(false);
      this.#scheduleExit(sqlProcess);
      this.#released.resolve();
      this.#released = Promise.withResolvers();
      signal.throwIfAborted();
    }
  }

  /** Kills every process, which drops all loaded tables. A later statement starts a new one. */
  clear(): void {
    for (const sqlProcess of this.#processes.splice(0)) sqlProcess.kill();
  }

  /** Returns undefined when `MAX_PROCESS_COUNT` processes are busy. */
  #findIdleProcess(): SqlProcess | undefined {
    this.#processes = this.#processes.filter(({ hasExited }) => !hasExited);
    const idleProcess = this.#processes.find(({ isBusy }) => !isBusy);
    if (idleProcess || this.#processes.length >= MAX_PROCESS_COUNT) return idleProcess;
    this.#processes.push(new SqlProcess());
    return this.#processes.at(-1);
  }

  #scheduleExit(sqlProcess: SqlProcess): void {
    clearTimeout(sqlProcess.idleTimer);
    if (!sqlProcess.hasExited) sqlProcess.idleTimer = setTimeout(() => sqlProcess.kill(), IDLE_TIMEOUT_MS).unref();
  }
}
