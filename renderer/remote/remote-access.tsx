import { useState, type ReactNode } from 'react';
import type { RemoteView } from '../../src-core/api/ipc-contract.ts';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { formatCount } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { SegmentedControl } from '../ui/form.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { LoadingState } from '../ui/states.tsx';
import { BrowserSignIn, HeadersSignIn, TokenSignIn } from './sign-in-forms.tsx';

const METHODS = { browser: 'Browser', token: 'Token', headers: 'Headers' };
type Method = keyof typeof METHODS;

function formatProbeResult({ kind, serverName, servers, signInNeeded, signIn }: RemoteView): string {
  const mcpd = servers ? `an mcpd with ${formatCount(servers.length, 'server')}` : 'an mcpd';
  const foundText = `Found ${kind === 'mcpd' ? mcpd : (serverName ?? 'an MCP server')}.`;
  const isSaved = signIn.status !== 'signed-out';
  if (signInNeeded) return `${foundText} ${isSaved ? 'It refuses your saved sign-in.' : 'It wants you to sign in.'}`;
  return `${foundText} ${isSaved ? 'You are signed in.' : 'It asks for no sign-in.'}`;
}

/** Shows the result of probing `url`, and the sign-in methods. */
export function RemoteAccess({ url }: { url: string }): ReactNode {
  const probe = useIpcQuery('probeRemote', url);
  const signOut = useIpcMutation('signOut');
  const [selectedMethod, setSelectedMethod] = useState<Method>();
  if (probe.isPending) return <LoadingState />;

  const remote = probe.isSuccess ? probe.data : undefined;
  const requiredSignIn = remote?.signInNeeded;
  const method = selectedMethod ?? (requiredSignIn && (requiredSignIn === 'token' ? 'token' : 'browser'));
  const clearMethod = (): void => setSelectedMethod(undefined);
  // Some servers list tools without authentication, or respond only with a key, so sign-in is always offered.
  const action =
    remote && remote.signIn.status !== 'signed-out' ? (
      <Button onClick={() => signOut.mutate(url)}>Sign out</Button>
    ) : (
      !method && <Button onClick={() => setSelectedMethod('token')}>Sign in anyway</Button>
    );

  return (
    <>
      <ErrorNotice error={probe.error} action={action} />
      {remote && (
        <Notice tone={requiredSignIn ? 'warning' : 'success'} action={action}>
          {formatProbeResult(remote)}
        </Notice>
      )}
      {method && (
        <div className="card padded stack">
          <div className="row">
            <strong className="grow">Sign in with</strong>
            <SegmentedControl label="Sign in with" options={METHODS} value={method} onChange={setSelectedMethod} />
          </div>
          {method === 'browser' && (
            <BrowserSignIn url={url} needsApp={requiredSignIn === 'browser-with-client'} onDone={clearMethod} />
          )}
          {method === 'token' && <TokenSignIn url={url} onDone={clearMethod} />}
          {method === 'headers' && <HeadersSignIn url={url} onDone={clearMethod} />}
          <p className="muted small">It is kept in a file that only you can read, not in the client&apos;s settings.</p>
        </div>
      )}
    </>
  );
}
