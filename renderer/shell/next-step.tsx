import { useState, type ReactNode } from 'react';
import { useIpcQuery } from '../api.ts';
import { formatList } from '../format.ts';
import { SampleDialog } from '../result/sample-dialog.tsx';
import { Button } from '../ui/button.tsx';
import { navigateTo } from './status.ts';

export function SampleButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Try a sample</Button>
      {open && <SampleDialog onClose={() => setOpen(false)} />}
    </>
  );
}

/** The suggested actions in an empty state. */
export function NextStep(): ReactNode {
  const clients = useIpcQuery('listClients', undefined).data;
  const connected = clients?.filter(({ entries }) => entries.some(({ state }) => state === 'connected'));
  const pendingNames = connected?.filter(({ attached }) => attached.length === 0).map(({ name }) => name) ?? [];
  return (
    <>
      {pendingNames.length > 0 && <p className="next-step">Next, restart {formatList(pendingNames)}.</p>}
      <div className="row">
        {connected?.length === 0 && (
          <Button variant="primary" onClick={() => navigateTo('clients')}>
            Connect a client
          </Button>
        )}
        <SampleButton />
      </div>
    </>
  );
}
