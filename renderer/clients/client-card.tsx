import { AppWindow, SquareTerminal } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  type ClientAction,
  type ClientEntry,
  type ClientId,
  ENTRY_STATES,
  type EntryState,
} from '../../src-core/api/clients.ts';
import type { ClientView } from '../../src-core/api/ipc-contract.ts';
import { useIpcMutation } from '../api.ts';
import { formatCount, formatList } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { Notice, Badge, type Tone } from '../ui/notice.tsx';
import { IconTile } from '../ui/states.tsx';
import { ChangeDialog } from './change-dialog.tsx';
import { ExtensionList } from './extension-list.tsx';
import { SignInNotice } from './sign-in-notice.tsx';
import './clients.css';

const TERMINAL_CLIENTS = new Set<ClientId>(['claude-code', 'gemini-cli', 'codex']);

const ENTRY_TONES: Record<EntryState, Tone> = {
  connected: 'success',
  'not-connected': 'neutral',
  new: 'warning',
  reverted: 'warning',
  unwrappable: 'neutral',
};

function formatSummary({ state, entries }: ClientView): string {
  const connectedCount = entries.filter((entry) => entry.state === 'connected').length;
  if (state === 'not-found') return 'Not found on this computer. It will show here once it has been opened.';
  if (state === 'unreadable') return 'Its settings file cannot be read, so Winnow leaves it alone.';
  if (state === 'no-servers') return 'It has no servers to connect yet. Winnow notices when you add one.';
  return connectedCount
    ? `${connectedCount} of ${formatCount(entries.length, 'server')} connected`
    : `${formatCount(entries.length, 'server')} found`;
}

export function ClientCard({ client }: { client: ClientView }): ReactNode {
  const { id, name, state, entries, extensions = [], problem, limits } = client;
  const [action, setAction] = useState<ClientAction>();
  const hasConnectedEntry = entries.some((entry) => entry.state === 'connected');
  const changedEntries = entries.filter((entry) => entry.state === 'new' || entry.state === 'reverted');
  const hasWrappedEntry = entries.some((entry) => entry.state === 'connected' && !entry.isAdded);

  return (
    <section className="card divided" aria-label={name}>
      <header className="list-row client-header">
        <IconTile icon={TERMINAL_CLIENTS.has(id) ? SquareTerminal : AppWindow} />
        <div className="grow">
          <h2>{name}</h2>
          <p className="muted small">{formatSummary(client)}</p>
        </div>
        {hasWrappedEntry && <Button onClick={() => setAction({ type: 'disconnect' })}>Disconnect</Button>}
        {(state === 'not-connected' || state === 'partly-connected') && (
          <Button variant="primary" onClick={() => setAction({ type: 'connect' })}>
            {hasConnectedEntry ? 'Connect the rest' : 'Connect'}
          </Button>
        )}
      </header>
      {(problem || hasConnectedEntry || changedEntries.length > 0) && (
        <div className="client-notice stack">
          {problem && <Notice tone="danger">{problem}</Notice>}
          {changedEntries.length > 0 && <ChangedEntriesNotice client={client} changedEntries={changedEntries} />}
          {entries.map(
            (entry) =>
              entry.state === 'connected' &&
              !entry.isAdded &&
              !entry.disabled &&
              entry.signInUrl && (
                <SignInNotice key={entry.id} clientName={name} serverName={entry.name} url={entry.signInUrl} />
              ),
          )}
          {hasConnectedEntry && <AttachmentNotice client={client} />}
        </div>
      )}
      {entries.length > 0 && (
        <ul className="entries">
          {entries.map((entry) => (
            <li key={entry.id}>
              <span className="truncate" title={entry.project}>
                {entry.name} {entry.disabled && <span className="muted small">(off)</span>}
              </span>
              {entry.reason ? (
                <span className="muted small">{entry.reason}</span>
              ) : (
                <code className="truncate muted" title={entry.target}>
                  {entry.target}
                </code>
              )}
              <EntryBadge entry={entry} />
            </li>
          ))}
        </ul>
      )}
      {extensions.length > 0 && (
        <ExtensionList
          extensions={extensions}
          onAdd={(extensionId) => setAction({ type: 'add-extension', id: extensionId })}
        />
      )}
      {state !== 'not-found' && <p className="client-limits muted small">{limits}</p>}
      {action && <ChangeDialog client={client} action={action} onClose={() => setAction(undefined)} />}
    </section>
  );
}

/** Lists entries added or reverted outside Winnow. "Leave as is" is a disconnect that needs no config change. */
function ChangedEntriesNotice({
  client,
  changedEntries,
}: {
  client: ClientView;
  changedEntries: ClientEntry[];
}): ReactNode {
  const apply = useIpcMutation('applyChange');
  const action: ClientAction = { type: 'disconnect', entries: changedEntries.map(({ id }) => id) };
  const names = formatList(changedEntries.map(({ name }) => name));
  const dismissButton = <Button onClick={() => apply.mutate({ client: client.id, action })}>Leave as is</Button>;
  return (
    <Notice tone="warning" action={dismissButton}>
      {changedEntries.some(({ state }) => state === 'reverted')
        ? `${client.name} changed its file back, so Winnow does not filter ${names}. Quit it, then connect again.`
        : `Winnow does not filter ${names} yet.`}
    </Notice>
  );
}

function AttachmentNotice({ client: { name, entries, attached, restartAdvice } }: { client: ClientView }): ReactNode {
  if (attached.length === 0) {
    return (
      <Notice tone="warning">
        <strong>Waiting for {name}.</strong> {restartAdvice}
      </Notice>
    );
  }
  const pendingNames = entries
    .filter((entry) => entry.state === 'connected' && !entry.disabled && !attached.includes(entry.name))
    .map((entry) => entry.name);
  return (
    <Notice tone="success">
      {name} has attached. Its calls now pass through Winnow.
      {pendingNames.length > 0 && ` It has yet to start ${formatList(pendingNames)}, which may take a restart.`}
    </Notice>
  );
}

export function EntryBadge({ entry: { state } }: { entry: ClientEntry }): ReactNode {
  return <Badge tone={ENTRY_TONES[state]}>{ENTRY_STATES[state]}</Badge>;
}
