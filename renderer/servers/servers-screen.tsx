import { Plus, Server, Stethoscope } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { AddRemoteDialog } from '../remote/add-remote-dialog.tsx';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, QueryBoundary } from '../ui/states.tsx';
import { ChecksDialog } from './checks-dialog.tsx';
import { ServerCard } from './server-card.tsx';
import './servers.css';

export function ServersScreen(): ReactNode {
  const { errors } = useStatus();
  const servers = useIpcQuery('listServers', undefined);
  const clients = useIpcQuery('listClients', undefined);
  const checks = useIpcMutation('runChecks', { inlineError: true });
  const [isAdding, setIsAdding] = useState(false);

  const actions = (
    <>
      <Button icon={Stethoscope} onClick={() => checks.mutate(undefined)}>
        Check all
      </Button>
      <Button icon={Plus} onClick={() => setIsAdding(true)}>
        Add remote server
      </Button>
    </>
  );
  return (
    <Page title="Servers" description="Every MCP server of your clients, and what Claude sees of it." actions={actions}>
      {errors.map((error) => (
        <Notice key={error} tone="danger">
          {error}
        </Notice>
      ))}
      <QueryBoundary query={servers}>
        {(allServers) =>
          allServers.length === 0 ? (
            <EmptyState icon={Server} title="No servers yet">
              Servers that you add to Claude Desktop or another client show here. You can also add a remote one.
            </EmptyState>
          ) : (
            <div className="card-list">
              {allServers.map((server) => (
                <ServerCard key={server.name} server={server} clients={clients.data ?? []} />
              ))}
            </div>
          )
        }
      </QueryBoundary>
      {!checks.isIdle && <ChecksDialog checks={checks} />}
      {isAdding && <AddRemoteDialog clients={clients.data ?? []} onClose={() => setIsAdding(false)} />}
    </Page>
  );
}
