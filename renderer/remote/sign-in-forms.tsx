import { ExternalLink } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { DEFAULT_REDIRECT_URL } from '../../src-core/api/remote.ts';
import { sendRequest, useIpcMutation, useResetOnChange } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Field, Form } from '../ui/form.tsx';
import { ErrorNotice } from '../ui/notice.tsx';

interface Props {
  url: string;
  onDone: () => void;
}

const cancelSignIn = (): void => void sendRequest('cancel', 'sign-in');

export function BrowserSignIn({ url, needsApp, onDone }: Props & { needsApp: boolean }): ReactNode {
  const signIn = useIpcMutation('signInWithBrowser', { inlineError: true });
  const [clientId, setClientId] = useState('');
  const [clientSecret, setClientSecret] = useState('');
  const app = clientId.trim() ? { clientId: clientId.trim(), clientSecret: clientSecret || undefined } : undefined;
  useEffect(() => cancelSignIn, []);
  useResetOnChange(signIn, [app]);

  return (
    <Form layout="stack" onSubmit={() => signIn.mutate({ url, app }, { onSuccess: onDone })}>
      {needsApp && (
        <>
          <p className="muted small">
            This service wants an OAuth app of your own. Register one with the redirect address {DEFAULT_REDIRECT_URL}
          </p>
          <p className="muted small">If it accepts a client ID metadata document, the URL of yours is the client ID.</p>
          <div className="row">
            <Field label="Client ID" value={clientId} onChange={setClientId} />
            <Field label="Client secret, if any" type="password" value={clientSecret} onChange={setClientSecret} />
          </div>
        </>
      )}
      <div className="row">
        <Button type="submit" variant="primary" icon={ExternalLink} busy={signIn.isPending}>
          {signIn.isPending ? 'Waiting for your browser…' : 'Open the sign-in page'}
        </Button>
        {signIn.isPending && <Button onClick={cancelSignIn}>Stop waiting</Button>}
      </div>
      <ErrorNotice error={signIn.error} />
    </Form>
  );
}

export function TokenSignIn({ url, onDone }: Props): ReactNode {
  const save = useIpcMutation('saveToken', { inlineError: true });
  const [token, setToken] = useState('');
  useResetOnChange(save, [token]);
  return (
    <>
      <Form onSubmit={() => save.mutate({ url, token }, { onSuccess: onDone })}>
        <Field label="Bearer token" type="password" value={token} onChange={setToken} />
        <Button type="submit" busy={save.isPending} disabled={!token.trim()}>
          Save token
        </Button>
      </Form>
      <ErrorNotice error={save.error} />
    </>
  );
}

export function HeadersSignIn({ url, onDone }: Props): ReactNode {
  const save = useIpcMutation('saveHeaders', { inlineError: true });
  const [lines, setLines] = useState('');
  useResetOnChange(save, [lines]);
  return (
    <>
      <Form onSubmit={() => save.mutate({ url, lines }, { onSuccess: onDone })}>
        <textarea
          className="input"
          aria-label="Headers, one a line"
          placeholder="X-Api-Key: …"
          value={lines}
          onChange={(event) => setLines(event.target.value)}
        />
        <Button type="submit" busy={save.isPending} disabled={!lines.trim()}>
          Save headers
        </Button>
      </Form>
      <ErrorNotice error={save.error} />
    </>
  );
}
