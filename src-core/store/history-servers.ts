import { TEST_CLIENT_NAME } from '../api/clients.ts';
import type { ServerReport } from '../api/engine-service.ts';
import { USAGE_PERIOD_MS, type ServerRecord, type ToolRecord } from '../api/history.ts';
import { logWarning } from '../system/log.ts';
import { HistoryFile, selectRows, type Database } from './history-file.ts';

/** Claude Desktop starts a server up to three times for one session, and shows the model its tools once. */
const SESSION_WINDOW_MS = 60_000;

const MIN_FREQUENT_CALL_COUNT = 5;
const MAX_FREQUENT_TOOL_COUNT = 10;
/** Excludes the calls that Winnow answered in place of the tool. */
const TOOL_USE_CONDITION = "decision NOT IN ('stopped', 'query')";

export interface MeasuredTool extends Required<Omit<ToolRecord, 'lastCalled'>> {
  isHidden: boolean;
}

/** A `ServerReport` whose definitions were replaced by their token counts. */
export interface MeasuredReport extends Omit<ServerReport, 'tools'> {
  tools?: MeasuredTool[];
}

export function listServers(database: Database): ServerRecord[] {
  const rows = selectRows<{ json: string }>(database, 'SELECT json FROM servers ORDER BY server');
  return rows.map(({ json }) => JSON.parse(json) as ServerRecord);
}

/** Like `listServers`, with each tool's `lastCalled`. */
export function listServersWithLastCalls(database: Database): ServerRecord[] {
  const selectLastCall = database.prepare(
    `SELECT time FROM calls WHERE server = ? AND tool = ? AND ${TOOL_USE_CONDITION} ORDER BY time DESC LIMIT 1`,
  );
  const records = listServers(database);
  for (const { server, tools } of records) {
    for (const tool of tools) tool.lastCalled = selectLastCall.get(server, tool.name)?.['time'] as number | undefined;
  }
  return records;
}

/** Returns the names of the most called tools of `server`, or `[]` when the history cannot be read. */
export async function readFrequentTools(home: string, server: string): Promise<string[]> {
  const file = new HistoryFile(home, logWarning);
  const sql = `SELECT tool FROM calls WHERE server = :server AND time >= :from AND ${TOOL_USE_CONDITION}
    GROUP BY tool HAVING count(*) >= ${MIN_FREQUENT_CALL_COUNT} ORDER BY count(*) DESC, tool LIMIT ${MAX_FREQUENT_TOOL_COUNT}`;
  const from = Date.now() - USAGE_PERIOD_MS;
  const rows = await file
    .withDatabase((database) => selectRows<{ tool: string }>(database, sql, { server, from }))
    .catch(() => []);
  file.close();
  return rows.map(({ tool }) => tool);
}

export function updateServer(database: Database, report: MeasuredReport, time: number): ServerRecord {
  const { server, state, error, tools } = report;
  const previous = listServers(database).find((record) => record.server === server);
  const client = report.client === TEST_CLIENT_NAME ? undefined : report.client;
  const hasRecovered = (state === 'running' || state === 'sign-in-needed') && (tools || previous?.state === 'failed');
  const previousError = hasRecovered ? undefined : previous?.lastError;
  const json = JSON.stringify({
    server,
    state,
    client: client ?? previous?.client,
    lastSeen: time,
    lastUsed: client === undefined ? previous?.lastUsed : time,
    lastError: error ? { message: error, time } : previousError,
    tools: tools?.map(({ isHidden: _isHidden, ...tool }) => tool) ?? previous?.tools ?? [],
  } satisfies ServerRecord);
  database.prepare('INSERT OR REPLACE INTO servers VALUES (:server, :json)').run({ server, json });
  return JSON.parse(json) as ServerRecord;
}

/** Records by how many tokens Winnow changed each definition. A later listing in one session replaces the earlier. */
export function recordListingCost(
  database: Database,
  { server, client = '', tools = [] }: MeasuredReport,
  time: number,
): void {
  // No model sees the definitions that a test lists.
  if (client === TEST_CLIENT_NAME) return;
  const costs = tools
    .map((tool) => [tool.name, (tool.isHidden ? 0 : tool.listedTokens) - tool.originalTokens] as const)
    .filter(([, cost]) => cost !== 0);
  const tokens = costs.reduce((sum, [, cost]) => sum + cost, 0);
  const values = { time, server, client, tokens, byTool: JSON.stringify(Object.fromEntries(costs)) };
  const { changes } = database
    .prepare(
      `UPDATE listings SET tokens = :tokens, byTool = :byTool
       WHERE server = :server AND client = :client AND abs(time - :time) < ${SESSION_WINDOW_MS}`,
    )
    .run(values);
  if (changes === 0)
    database.prepare('INSERT INTO listings VALUES (:time, :server, :client, :tokens, :byTool)').run(values);
}
