import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import icon from '../../build/icons/window.png';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { ClientCard } from '../clients/client-card.tsx';
import { SampleButton } from '../shell/next-step.tsx';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Switch } from '../ui/form.tsx';
import { ListRow } from '../ui/page.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import './welcome.css';

export function WelcomeScreen(): ReactNode {
  const { startAtLogin } = useStatus();
  const clients = useIpcQuery('listClients', undefined);
  const finish = useIpcMutation('finishWelcome');
  const setStartAtLogin = useIpcMutation('setStartAtLogin');
  const isConnected = clients.data?.some(({ entries }) => entries.some(({ state }) => state === 'connected'));

  return (
    <main className="welcome">
      <div className="welcome-body">
        <div className="stack">
          <header>
            <img src={icon} alt="" width={64} height={64} />
            <h1>Welcome to Winnow</h1>
            <p className="muted">
              When a tool returns more than Claude needs, Winnow hands over only the relevant part, word for word.
              Claude can always ask for the rest, and the filtering happens on this computer.
            </p>
          </header>
          <QueryBoundary query={clients}>
            {(allClients) =>
              allClients
                .filter(({ id, entries }) => id === 'claude-desktop' || entries.length > 0)
                .map((client) => <ClientCard key={client.id} client={client} />)
            }
          </QueryBoundary>
          <div className="card">
            <ListRow
              title="Start at login"
              description="Winnow sits in the tray. While it is not running, results pass whole."
            >
              <Switch label="Start at login" checked={startAtLogin} onChange={setStartAtLogin.mutate} />
            </ListRow>
          </div>
        </div>
      </div>
      <footer className="row">
        <SampleButton />
        <Button variant={isConnected ? 'primary' : 'ghost'} onClick={() => finish.mutate(undefined)}>
          {isConnected ? 'Done' : 'Skip for now'} <ArrowRight />
        </Button>
      </footer>
    </main>
  );
}
