import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { ClientId, RemoteServer } from '../../src-core/api/clients.ts';
import type { ClientView, RemoteView } from '../../src-core/api/ipc-contract.ts';
import { sendRequest, useIpcMutation, useIpcQuery, useResetOnChange } from '../api.ts';
import { formatList } from '../format.ts';
import { TestResult } from '../servers/test-result.tsx';
import { Button } from '../ui/button.tsx';
import { ConfirmDialog } from '../ui/dialog.tsx';
import { Field, Form } from '../ui/form.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { showToast } from '../ui/toasts.tsx';
import { RemoteAccess } from './remote-access.tsx';

const MAX_NAME_LENGTH = 64;

/** Returns a name that every client accepts. Without `serverName`, the host mcp.slack.com yields "slack". */
function suggestServerName(url: string, { serverName, kind }: RemoteView): string {
  const site = /([a-z][\w-]*)\.[a-z]+$/.exec(URL.parse(url)?.hostname ?? '')?.[1];
  const baseName = serverName ?? (kind === 'mcpd' ? 'mcpd' : site);
  return (
    baseName
      ?.toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-')
      .slice(0, MAX_NAME_LENGTH) ?? 'remote'
  );
}

async function addServerToClients(clients: ClientView[], server: RemoteServer): Promise<void> {
  const changes = clients.map(({ id }) => ({ client: id, action: { type: 'add-remote', server } as const }));
  // Preview all changes first, so that a name rejected by one client fails before any file is written.
  for (const change of changes) await sendRequest('previewChange', change);
  for (const change of changes) await sendRequest('applyChange', change);
}

export function AddRemoteDialog({ clients, onClose }: { clients: ClientView[]; onClose: () => void }): ReactNode {
  const installedClients = clients.filter(({ state }) => state !== 'not-found' && state !== 'unreadable');
  const [draftUrl, setDraftUrl] = useState('');
  const [url, setUrl] = useState('');
  const [customName, setCustomName] = useState<string>();
  const [selectedIds, setSelectedIds] = useState<ClientId[]>(installedClients.slice(0, 1).map(({ id }) => id));
  const probe = useIpcQuery('probeRemote', url, { enabled: url !== '' });
  const test = useIpcMutation('testRemote', { inlineError: true });

  const remote = probe.isSuccess && draftUrl.trim() === url ? probe.data : undefined;
  const name = customName ?? (remote ? suggestServerName(url, remote) : '');
  const server = remote && { name, kind: remote.kind, url };
  const targets = installedClients.filter(({ id }) => selectedIds.includes(id));
  const add = useMutation({
    mutationFn: (added: RemoteServer) => addServerToClients(targets, added),
    onSuccess() {
      onClose();
      showToast(`Added ${name}. Restart ${formatList(targets.map((client) => client.name))} to use it.`);
    },
  });

  const serverInputs = [draftUrl, name, remote?.signIn.status, remote?.signInNeeded];
  useResetOnChange(test, serverInputs);
  useResetOnChange(add, [...serverInputs, selectedIds]);

  function probeUrl(): void {
    test.reset();
    add.reset();
    if (draftUrl.trim() === url) void probe.refetch();
    else setUrl(draftUrl.trim());
  }

  return (
    <ConfirmDialog
      title="Add a remote server"
      confirmLabel="Add"
      disabled={!server || !name || targets.length === 0}
      busy={add.isPending}
      onConfirm={() => server && add.mutate(server)}
      onClose={onClose}
    >
      <p className="muted">Winnow finds out whether it is an MCP server or an mcpd, and how to sign in.</p>
      <Form onSubmit={probeUrl}>
        <Field label="Address" placeholder="https://mcp.example.com/mcp" value={draftUrl} onChange={setDraftUrl} />
        <Button type="submit" busy={probe.isFetching} disabled={!draftUrl.trim()}>
          Look
        </Button>
      </Form>
      {url && draftUrl.trim() === url && <RemoteAccess key={url} url={url} />}
      {server && (
        <>
          <Form onSubmit={() => test.mutate(server)}>
            <Field label="Name" value={name} onChange={setCustomName} />
            <Button type="submit" busy={test.isPending}>
              Test
            </Button>
          </Form>
          <ErrorNotice error={test.error} />
          {test.data && <TestResult test={test.data} />}
          <fieldset>
            <legend>Add it to</legend>
            {installedClients.length === 0 && <p className="muted">No client was found on this computer.</p>}
            {installedClients.map(({ id, name: clientName, file }) => (
              <label key={id} className="row option">
                <input
                  type="checkbox"
                  checked={selectedIds.includes(id)}
                  onChange={({ target }) =>
                    setSelectedIds(
                      target.checked ? [...selectedIds, id] : selectedIds.filter((selectedId) => selectedId !== id),
                    )
                  }
                />
                {clientName} <span className="grow truncate muted small">{file}</span>
              </label>
            ))}
          </fieldset>
        </>
      )}
      <ErrorNotice error={add.error} />
    </ConfirmDialog>
  );
}
