import { TEST_CLIENT_NAME, type ClientId, type ClientStatus } from '../src-core/api/clients.ts';
import type { AttachedBridge } from '../src-core/api/engine-app-service.ts';

type Attachments = Partial<Record<ClientId, string[]>>;

/** Matches each client's MCP `clientInfo.name`. */
const CLIENT_NAME_PATTERNS: Record<ClientId, RegExp> = {
  // Its agent sessions start a second process, named `local-agent-mode-SERVER`.
  'claude-desktop': /^(?:claude-(?:ai|desktop)|local-agent-mode-)/i,
  'claude-code': /^claude-code/i,
  cursor: /cursor/i,
  vscode: /visual studio code/i,
  'gemini-cli': /gemini/i,
  codex: /codex/i,
};

const listConnectedNames = ({ entries }: ClientStatus): string[] =>
  entries.filter(({ state }) => state === 'connected').map(({ name }) => name);

/** Finds the client that started a bridge: by its name, else as the only client that has the server. */
function findBridgeClient({ report }: AttachedBridge, clients: ClientStatus[]): ClientId | undefined {
  const { client: name, server } = report;
  if (name === undefined || name === TEST_CLIENT_NAME) return undefined;
  const clientByName = clients.find(({ id }) => CLIENT_NAME_PATTERNS[id].test(name));
  const clientsWithServer = clients.filter((client) => listConnectedNames(client).includes(server));
  return (clientByName ?? (clientsWithServer.length === 1 ? clientsWithServer[0] : undefined))?.id;
}

/** Returns the servers that each client has started, omitting those that are no longer connected. */
export function computeAttachments(
  previous: Attachments,
  clients: ClientStatus[],
  bridges: AttachedBridge[],
): Attachments {
  return Object.fromEntries(
    clients.map((client) => {
      const started = bridges.filter((bridge) => findBridgeClient(bridge, clients) === client.id);
      const startedNames = new Set([...(previous[client.id] ?? []), ...started.map(({ report }) => report.server)]);
      return [client.id, [...new Set(listConnectedNames(client))].filter((name) => startedNames.has(name))];
    }),
  );
}
