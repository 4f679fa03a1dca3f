import type { ReactNode } from 'react';
import { useIpcQuery } from '../api.ts';
import { formatList } from '../format.ts';
import { Page } from '../ui/page.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import { ClientCard } from './client-card.tsx';

export function ClientsScreen(): ReactNode {
  const clients = useIpcQuery('listClients', undefined);
  return (
    <Page title="Clients" description="The apps whose servers pass through Winnow.">
      <QueryBoundary query={clients}>
        {(allClients) => {
          const missingClients = allClients.filter(({ id, state }) => state === 'not-found' && id !== 'claude-desktop');
          return (
            <>
              {allClients.map(
                (client) => !missingClients.includes(client) && <ClientCard key={client.id} client={client} />,
              )}
              {missingClients.length > 0 && (
                <p className="muted">
                  Not found on this computer: {formatList(missingClients.map(({ name }) => name))}.
                </p>
              )}
            </>
          );
        }}
      </QueryBoundary>
    </Page>
  );
}
