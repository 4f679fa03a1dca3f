import { useState, type ReactNode } from 'react';
import type { ClientAction, ClientEntry } from '../../src-core/api/clients.ts';
import type { ClientView } from '../../src-core/api/ipc-contract.ts';
import { ChangeDialog } from '../clients/change-dialog.tsx';
import { EntryBadge } from '../clients/client-card.tsx';
import { RemoteAccess } from '../remote/remote-access.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';

function getEntryAction({ id, isAdded, state }: ClientEntry): { label: string; action: ClientAction } | undefined {
  if (state === 'unwrappable') return undefined;
  if (state !== 'connected') return { label: 'Connect', action: { type: 'connect', entries: [id] } };
  return !isAdded
    ? { label: 'Disconnect', action: { type: 'disconnect', entries: [id] } }
    : { label: 'Remove', action: { type: 'remove-remote', name: id } };
}

/** Shows a server's entry in one client's config file. */
export function EntryRow({ client, entry }: { client: ClientView; entry: ClientEntry }): ReactNode {
  const [action, setAction] = useState<ClientAction>();
  const [isSigningIn, setIsSigningIn] = useState(false);
  const entryAction = getEntryAction(entry);
  return (
    <div className="list-row">
      <div className="grow">
        <div className="row">
          {client.name} {entry.project && <span className="muted small truncate">{entry.project}</span>}
          <EntryBadge entry={entry} />
        </div>
        {entry.reason ? (
          <div className="muted small">{entry.reason}</div>
        ) : (
          <code className="muted truncate block" title={entry.target}>
            {entry.target}
          </code>
        )}
      </div>
      {entry.signInUrl && entry.state === 'connected' && <Button onClick={() => setIsSigningIn(true)}>Sign-in…</Button>}
      {entryAction && <Button onClick={() => setAction(entryAction.action)}>{entryAction.label}…</Button>}
      {action && <ChangeDialog client={client} action={action} onClose={() => setAction(undefined)} />}
      {isSigningIn && entry.signInUrl && (
        <Dialog title={`Sign-in for ${entry.name}`} onClose={() => setIsSigningIn(false)}>
          <RemoteAccess url={entry.signInUrl} />
        </Dialog>
      )}
    </div>
  );
}
