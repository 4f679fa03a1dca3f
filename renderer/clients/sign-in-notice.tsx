import { useState, type ReactNode } from 'react';
import { useIpcQuery } from '../api.ts';
import { RemoteAccess } from '../remote/remote-access.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';

interface Props {
  clientName: string;
  serverName: string;
  url: string;
}

/** Renders a notice while the server at `url` requires a sign-in that Winnow does not have. */
export function SignInNotice({ clientName, serverName, url }: Props): ReactNode {
  const probe = useIpcQuery('probeRemote', url);
  const [isOpen, setIsOpen] = useState(false);
  const signInButton = (
    <Button aria-label={`Sign in to ${serverName}`} onClick={() => setIsOpen(true)}>
      Sign in…
    </Button>
  );
  return (
    <>
      {probe.data?.signInNeeded && (
        <Notice tone="warning" action={signInButton}>
          <strong>{serverName} needs a sign-in.</strong> Winnow cannot use the one that {clientName} holds, so the
          server has no tools until you sign in here.
        </Notice>
      )}
      {isOpen && (
        <Dialog title={`Sign-in for ${serverName}`} onClose={() => setIsOpen(false)}>
          <RemoteAccess url={url} />
        </Dialog>
      )}
    </>
  );
}
