// Credential management for remote servers, as the CLI and the app use it.
import type { SignInState } from '../api/remote.ts';
import { readCredentials, updateCredentials } from '../store/token-file.ts';
import { formatAddress, parseAddress } from '../system/network-address.ts';
import { parseHeaders, parseToken } from './http/headers.ts';

export { signInWithBrowser } from './auth/browser-sign-in.ts';
export { isProtectedResource, probeRemote } from './probe.ts';

const getCredentialsKey = (url: string): string => formatAddress(parseAddress(url));

/** Saves a bearer token, replacing any previous token or OAuth grant. */
export async function saveToken(home: string, url: string, input: string): Promise<void> {
  const token = parseToken(input);
  await updateCredentials(home, getCredentialsKey(url), ({ headers }) => ({ headers, token }));
}

/** Saves `Name: value` headers for every request to `url`, replacing any previous headers. */
export async function saveHeaders(home: string, url: string, lines: readonly string[]): Promise<void> {
  const headers = parseHeaders(lines.filter((line) => line.trim()));
  await updateCredentials(home, getCredentialsKey(url), (current) =>
    headers['authorization'] ? { headers } : { ...current, headers },
  );
}

/** Reads only the token file. `probeRemote` checks the credentials with the server. */
export function readSignInState(home: string, url: string): SignInState {
  const { token, oauth, headers = {} } = readCredentials(home, getCredentialsKey(url));
  const headerNames = Object.keys(headers);
  if (oauth) {
    const { tokens } = oauth;
    const isUsable = tokens && (tokens.refreshToken || (tokens.expiresAt ?? Infinity) > Date.now());
    return { status: isUsable ? 'signed-in' : 'expired', method: 'browser', headerNames };
  }
  if (token) return { status: 'signed-in', method: 'token', headerNames };
  if (headerNames.length > 0) return { status: 'signed-in', method: 'headers', headerNames };
  return { status: 'signed-out', headerNames };
}

/** Deletes all credentials saved for `url`. */
export async function signOut(home: string, url: string): Promise<void> {
  await updateCredentials(home, getCredentialsKey(url), () => undefined);
}
