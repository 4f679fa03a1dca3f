import type { Span } from '../api/call.ts';
import type { Activity, ActivityDetail, ActivityPage, ActivityQuery } from '../api/history.ts';
import { createBindings, selectRows, type Database } from './history-file.ts';
import { MEGABYTE, type Retention } from './originals-pruning.ts';
import { DAY_MS } from './originals.ts';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 1000;
/** Fraction of `retentionMegabytes` that replies may use, in addition to the originals. */
const REPLY_STORAGE_RATIO = 0.1;

export interface StoredReply {
  received: string[];
  kept: Span[];
}

export interface LoggedCall extends Omit<Activity, 'id'> {
  reply?: StoredReply;
}

type CallRow = Omit<Activity, 'cacheHit' | 'maskedKinds'> & { cacheHit?: number; maskedKinds?: string };

function parseCallRow({ cacheHit, maskedKinds, ...row }: CallRow): Activity {
  return {
    ...row,
    ...(cacheHit !== undefined && { cacheHit: cacheHit === 1 }),
    ...(maskedKinds !== undefined && { maskedKinds: JSON.parse(maskedKinds) as string[] }),
  };
}

export function insertCalls(database: Database, calls: LoggedCall[]): Activity[] {
  const insertCall = database.prepare(`INSERT INTO calls VALUES (NULL, :time, :server, :tool, :intent, :decision,
    :reason, :tokensIn, :tokensOut, :tokensSaved, :addedMs, :cacheHit, :handle, :llmFailure, :maskedKinds)`);
  const insertReply = database.prepare('INSERT INTO replies VALUES (:id, :time, octet_length(:json), :json)');
  return calls.map(({ reply, ...call }) => {
    const cacheHit = call.cacheHit === undefined ? null : Number(call.cacheHit);
    const maskedKinds = call.maskedKinds ? JSON.stringify(call.maskedKinds) : null;
    const id = Number(insertCall.run(createBindings({ ...call, cacheHit, maskedKinds })).lastInsertRowid);
    if (reply) insertReply.run({ id, time: call.time, json: JSON.stringify(reply) });
    return { id, ...call };
  });
}

export function listActivity(database: Database, query: ActivityQuery): ActivityPage {
  const limit = Math.min(Math.max(1, Math.floor(query.limit ?? DEFAULT_PAGE_SIZE)), MAX_PAGE_SIZE);
  const rows = selectRows<CallRow>(
    database,
    `SELECT * FROM calls
     WHERE id < :before AND (:server IS NULL OR server = :server)
       AND (NOT :changedOnly OR decision != 'whole' OR maskedKinds IS NOT NULL)
       AND (:like IS NULL OR server LIKE :like ESCAPE '!' OR tool LIKE :like ESCAPE '!' OR intent LIKE :like ESCAPE '!')
     ORDER BY id DESC LIMIT ${limit + 1}`,
    {
      before: query.before ?? Number.MAX_SAFE_INTEGER,
      server: query.server,
      changedOnly: query.changedOnly ? 1 : 0,
      like: query.search ? `%${query.search.replaceAll(/[%_!]/g, '!$&')}%` : null,
    },
  );
  const activities = rows.slice(0, limit).map(parseCallRow);
  return rows.length > limit ? { activities, next: activities.at(-1)!.id } : { activities };
}

export function findActivity(database: Database, id: number): Omit<ActivityDetail, 'originalStored'> | undefined {
  const sql = 'SELECT calls.*, json FROM calls LEFT JOIN replies ON callId = id WHERE id = :id';
  const [match] = selectRows<CallRow & { json?: string }>(database, sql, { id });
  if (!match) return undefined;
  const { json, ...row } = match;
  return { ...parseCallRow(row), kept: [], ...(json && (JSON.parse(json) as StoredReply)) };
}

/** Deletes expired intents and replies. Token counts are kept, since the savings are computed from them. */
export function pruneCalls(database: Database, { retentionDays, retentionMegabytes }: Retention): void {
  const cutoffTime = Date.now() - retentionDays * DAY_MS;
  database
    .prepare('UPDATE calls SET intent = NULL WHERE time < :cutoffTime AND intent IS NOT NULL')
    .run({ cutoffTime });
  database
    .prepare(
      `DELETE FROM replies WHERE callId IN (
         SELECT callId FROM (SELECT callId, time, sum(bytes) OVER (ORDER BY callId DESC) AS cumulativeBytes FROM replies)
         WHERE time < :cutoffTime OR cumulativeBytes > :maxBytes)`,
    )
    .run({ cutoffTime, maxBytes: retentionMegabytes * MEGABYTE * REPLY_STORAGE_RATIO });
}

export function deleteReplies(database: Database): void {
  database.exec('DELETE FROM replies');
}

/** Keeps the `servers` table, which contains no call data. */
export function deleteHistory(database: Database): void {
  database.exec('DELETE FROM calls; DELETE FROM replies; DELETE FROM listings');
}
