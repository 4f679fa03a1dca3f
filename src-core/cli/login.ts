import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { getHostEnvironment } from '../clients/catalog.ts';
import { resolveOAuthSettings } from '../clients/entry-sign-in.ts';
import { getErrorMessage, WinnowError, getErrorCode } from '../common/errors.ts';
import { getWinnowHome } from '../system/home.ts';
import {
  probeRemote,
  saveHeaders,
  saveToken,
  readSignInState,
  signInWithBrowser,
  signOut,
  isProtectedResource,
} from '../upstreams/sign-in.ts';
import open from 'open';

export interface LoginOptions {
  token?: boolean;
  headers?: boolean;
  clientId?: string;
  clientMetadataUrl?: string;
  redirectUrl?: string;
  scope?: string;
  browser: boolean;
}

export async function runLogin(url: string, options: LoginOptions): Promise<void> {
  const home = getWinnowHome();
  const { method } = readSignInState(home, url);
  if (options.headers) {
    await saveHeaders(home, url, (await readSecret('Header (Name: value): ')).split('\n'));
    return verifyCredentials(home, url);
  }
  if (!options.token) {
    if (options.clientId ?? options.clientMetadataUrl) return loginWithBrowser(home, url, options);
    const { signInNeeded, kind } = await probeRemote(home, url);
    if (signInNeeded ? signInNeeded !== 'token' : method === 'browser') return loginWithBrowser(home, url, options);
    if (!signInNeeded && !method && kind === 'url') {
      if (await isProtectedResource(url)) return loginWithBrowser(home, url, options);
      return console.log('This server asks for no sign-in.');
    }
    if (signInNeeded && kind === 'url' && (await tryDefaultOAuthRoutes(home, url, options))) return;
  }
  await saveToken(home, url, await readSecret('Token: '));
  await verifyCredentials(home, url);
}

export async function runLogout(url: string): Promise<void> {
  const { status } = readSignInState(getWinnowHome(), url);
  await signOut(getWinnowHome(), url);
  console.log(status === 'signed-out' ? 'Nothing was saved for this address.' : 'Signed out.');
}

/** A server of revision 2025-03-26 may offer OAuth without metadata. Returns false when it does not. */
async function tryDefaultOAuthRoutes(home: string, url: string, options: LoginOptions): Promise<boolean> {
  try {
    await loginWithBrowser(home, url, options);
    return true;
  } catch (error) {
    if (getErrorCode(error) === 'no-browser-sign-in') return false;
    throw error;
  }
}

async function loginWithBrowser(home: string, url: string, options: LoginOptions): Promise<void> {
  const { clientId, clientMetadataUrl, redirectUrl, scope } = options;
  const clientSecret = clientId && (await readSecret('Client secret (leave empty if there is none): ')).trim();
  const settings = resolveOAuthSettings(
    getHostEnvironment(),
    url,
    clientId ? { clientId, clientSecret, redirectUrl } : undefined,
  );
  await signInWithBrowser(home, url, {
    app: settings.app,
    clientDocument: clientMetadataUrl ? { url: clientMetadataUrl, redirectUrl } : undefined,
    scope: scope ?? settings.scope,
    async openBrowser(pageUrl) {
      console.log(`Sign in at this address:\n${pageUrl}`);
      // Without a browser, the user opens the printed URL.
      if (options.browser) await open(pageUrl).catch(() => {});
    },
  });
  console.log('Signed in. Running clients use this at once.');
}

async function verifyCredentials(home: string, url: string): Promise<void> {
  const probe = await probeRemote(home, url).catch((error: unknown) => {
    console.log(`Saved, but not checked: ${getErrorMessage(error)}`);
  });
  if (probe?.signInNeeded) throw new WinnowError('sign-in-needed', 'Saved, but the server refuses it (HTTP 401).');
  if (probe) console.log('Signed in. Running clients use this at once.');
}

/** Reads from stdin, since arguments are visible in the process list. Without `output`, readline does not echo. */
async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  const reader = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(prompt);
  try {
    for await (const line of reader) return line;
    throw new WinnowError('sign-in-cancelled', 'The sign-in was cancelled.');
  } finally {
    reader.close();
    process.stderr.write('\n');
  }
}
