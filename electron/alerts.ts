import type { ClientStatus } from '../src-core/api/clients.ts';
import type { AttachedBridge } from '../src-core/api/engine-app-service.ts';
import type { ServerRecord } from '../src-core/api/history.ts';
import type { Alert, Screen } from '../src-core/api/ipc-contract.ts';
import { PROVIDER_CARDS, type LlmHealth } from '../src-core/api/llm.ts';
import { createServerViews } from './server-views.ts';

export interface AlertSources {
  errors: string[];
  settingProblems: string[];
  clients: ClientStatus[];
  serverRecords: ServerRecord[];
  bridges: AttachedBridge[];
  llm: LlmHealth | undefined;
}

/** Lists the problems that need the user's action, most severe first. */
export function computeAlerts({
  errors,
  settingProblems,
  clients,
  serverRecords,
  bridges,
  llm,
}: AlertSources): Alert[] {
  const failed = createServerViews({ clients, serverRecords, bridges, usage: [] }).filter(
    ({ state, entries }) =>
      (state === 'failed' || state === 'sign-in-needed') &&
      entries.some((entry) => entry.state === 'connected' && !entry.disabled),
  );
  const isLlmDown = llm?.state === 'failing' || llm?.state === 'cooldown';
  return [
    ...createAlerts('servers', errors),
    ...createAlerts('settings', settingProblems.slice(0, 1)),
    ...createAlerts('clients', clients.map(formatClientProblem)),
    ...createAlerts('clients', [
      bridges.some(({ compatible }) => !compatible) && 'Winnow was updated. Restart your clients to filter again.',
    ]),
    ...createAlerts(
      'servers',
      failed.map(
        ({ name, state }) => `The server ${name} ${state === 'failed' ? 'stopped with an error' : 'needs a sign-in'}.`,
      ),
    ),
    ...createAlerts('provider', [isLlmDown && `${PROVIDER_CARDS[llm.provider].title} gave no help. ${llm.message}`]),
  ];
}

const createAlerts = (screen: Screen, messages: (string | false)[]): Alert[] =>
  messages.filter((message) => message !== false).map((message) => ({ message, screen }));

function formatClientProblem({ name, state, entries, changedAt }: ClientStatus): string | false {
  if (state === 'unreadable') return changedAt !== undefined && `${name}'s settings file cannot be read.`;
  if (entries.some((entry) => entry.state === 'reverted')) return `${name} undid Winnow's change. Connect it again.`;
  return entries.some((entry) => entry.state === 'new') && `${name} has a new server that is not connected.`;
}
