import { TEST_CLIENT_NAME, type ClientStatus } from '../src-core/api/clients.ts';
import type { AttachedBridge } from '../src-core/api/engine-app-service.ts';
import { type ServerRecord, type ToolUsage, USAGE_PERIOD_MS } from '../src-core/api/history.ts';
import type { ServerView } from '../src-core/api/ipc-contract.ts';
import { QUERY_TOOL } from '../src-core/api/tool-definitions.ts';

/** A relay's last report is recorded after its bridge has detached, and must not count as a new use. */
const LAST_REPORT_DELAY_MS = 10_000;

export interface TrackedServer {
  name: string;
  /** Since when it has had neither an entry nor a bridge, as Unix time in milliseconds. */
  removedAt?: number;
}

/** Distinguishes a removed server from one that `winnow wrap` runs outside the clients' files: neither has an entry. */
export function trackServers(
  previous: TrackedServer[],
  clients: ClientStatus[],
  bridges: AttachedBridge[],
  now: number = Date.now(),
): TrackedServer[] {
  const entryNames = new Set(clients.flatMap(({ entries }) => entries.map(({ name }) => name)));
  const serversWithoutEntry = previous
    .filter(
      ({ name, removedAt = now }) => !entryNames.has(name) && now - removedAt <= USAGE_PERIOD_MS + LAST_REPORT_DELAY_MS,
    )
    .map(({ name, removedAt = now }) =>
      bridges.some(({ report }) => report.server === name) ? { name } : { name, removedAt },
    );
  return [...[...entryNames].map((name) => ({ name })), ...serversWithoutEntry];
}

/** False for a server that was only tested, or was last used before its removal or `USAGE_PERIOD_MS` ago. */
function isServerInUse({ server, lastUsed = 0 }: ServerRecord, trackedServers: TrackedServer[]): boolean {
  const removedAt = trackedServers.find(({ name }) => name === server)?.removedAt ?? 0;
  return lastUsed > Math.max(removedAt + LAST_REPORT_DELAY_MS, Date.now() - USAGE_PERIOD_MS);
}

/** When the bridges of one server disagree, the first of these states applies. */
const BRIDGE_STATES = ['sign-in-needed', 'failed', 'running', 'starting'] as const;

interface ServerViewSources {
  clients: ClientStatus[];
  serverRecords: ServerRecord[];
  bridges: AttachedBridge[];
  usage: ToolUsage[];
  trackedServers?: TrackedServer[];
}

/** Joins the clients' files, the history and the live bridges by the server's name. */
export function createServerViews({
  clients,
  serverRecords,
  bridges,
  usage,
  trackedServers = [],
}: ServerViewSources): ServerView[] {
  const entries = clients.flatMap((client) => client.entries.map((entry) => ({ ...entry, client: client.id })));
  // A bridge without a client name may belong to a connection test.
  const reports = bridges.map(({ report }) => report).filter(({ client }) => client && client !== TEST_CLIENT_NAME);
  const usedRecords = serverRecords.filter((record) => isServerInUse(record, trackedServers));
  const names = new Set([
    ...entries.map(({ name }) => name),
    ...[...usedRecords, ...reports].map(({ server }) => server),
  ]);

  return [...names]
    .sort((a, b) => a.localeCompare(b))
    .map((name) => {
      const { lastSeen, lastError, tools = [] } = serverRecords.find(({ server }) => server === name) ?? {};
      const bridgeStates = reports.filter(({ server }) => server === name).map(({ state }) => state);
      const state = BRIDGE_STATES.find((candidate) => bridgeStates.includes(candidate));
      return {
        name,
        state: state ?? (lastError ? 'failed' : 'idle'),
        lastSeen,
        lastError,
        entries: entries.filter((entry) => entry.name === name),
        tools: tools
          .filter((tool) => tool.name !== QUERY_TOOL.name)
          .map((tool) => ({
            ...tool,
            usage: usage.find((row) => row.server === name && row.tool === tool.name),
          })),
        queryToolTokens: tools.find((tool) => tool.name === QUERY_TOOL.name)?.listedTokens ?? 0,
      };
    });
}
