// The entry point of the child process that runs SQLite. The engine kills it to stop a statement.
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { getErrorCode, getErrorMessage } from '../common/errors.ts';
import { SqlDatabase } from '../engine/sql/database.ts';
import type { SqlOutput } from '../engine/sql/runner.ts';
import type { SqlMessage, SqlReply, TableUpdate } from './sql-pool.ts';

const BYTES_PER_MEGABYTE = 2 ** 20;
const MEMORY_CHECK_INTERVAL_MS = 10;

/** Shared with the watchdog thread: the resident size in MB past which it kills the process, or 0 between statements. */
const memoryLimit: Int32Array = isMainThread ? new Int32Array(new SharedArrayBuffer(4)) : workerData;

const getResidentMegabytes = (): number => Math.ceil(process.memoryUsage.rss() / BYTES_PER_MEGABYTE);

function serveMessages(): void {
  const database = new SqlDatabase();
  new Worker(import.meta.filename, { workerData: memoryLimit }).unref();

  function applyUpdate(update: TableUpdate): void {
    if (update.type === 'drop') database.dropTable(update.name);
    else database.insertRows(update.header, JSON.parse(update.valuesJson));
  }

  function runSelect({ request, maxMegabytes }: NonNullable<SqlMessage['select']>): Promise<SqlOutput> {
    // A sort needs about as much memory again as its table.
    const baseline = getResidentMegabytes();
    Atomics.store(memoryLimit, 0, baseline + Math.max(baseline, maxMegabytes));
    Atomics.notify(memoryLimit, 0);
    return database.select(request).finally(() => Atomics.store(memoryLimit, 0, 0));
  }

  async function handleMessage({ updates, select }: SqlMessage): Promise<SqlReply> {
    let isFromUpdate = true;
    try {
      for (const update of updates) applyUpdate(update);
      isFromUpdate = false;
      return { output: select && (await runSelect(select)) };
    } catch (error) {
      return { error: { code: getErrorCode(error), message: getErrorMessage(error), isFromUpdate } };
    }
  }

  process.on('message', (message: SqlMessage) => void handleMessage(message).then((reply) => process.send!(reply)));
}

/** Runs on a separate thread, since a statement blocks the main thread. It also ends a statement whose engine has exited. */
function watchMemory(): void {
  const parentId = process.ppid;
  for (;;) {
    const limit = Atomics.load(memoryLimit, 0);
    if (limit > 0 && (getResidentMegabytes() > limit || process.ppid !== parentId))
      process.kill(process.pid, 'SIGKILL');
    Atomics.wait(memoryLimit, 0, limit, limit > 0 ? MEMORY_CHECK_INTERVAL_MS : Infinity);
  }
}

if (isMainThread) serveMessages();
else watchMemory();
