import { DEFAULT_REDIRECT_URL, type OAuthApp } from '../../api/remote.ts';
import { raceAbort } from '../../common/async.ts';
import { WinnowError } from '../../common/errors.ts';
import { readCredentials, updateCredentials, type OAuthGrant } from '../../store/token-file.ts';
import { formatAddress, isLoopback, parseAddress } from '../../system/network-address.ts';
import { describeNetworkError } from '../http/errors.ts';
import { fetchChallenge, discoverOAuthServer, type Challenge } from './discovery.ts';
import { includesScope } from './endpoint.ts';
import { listenForRedirect, type RedirectListener } from './redirect-listener.ts';
import { fetchWithTimeout, toStoredTokens } from './refresh.ts';
import {
  computeScopeUnion,
  exchangeAuthorization,
  registerClient,
  startAuthorization,
  type OAuthClientInformationMixed,
  type OAuthServerInfo,
} from '@modelcontextprotocol/client';

const SIGN_IN_TIMEOUT_MS = 300_000;

export interface BrowserSignInOptions {
  openBrowser(url: string): unknown;
  /** For services without dynamic client registration. Defaults to the app of the previous sign-in. */
  app?: OAuthApp;
  /** The URL of the user's client ID metadata document, and the redirect URL that it lists. */
  clientDocument?: { url: string; redirectUrl?: string };
  /** Defaults to the scope that the server requests. */
  scope?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** Runs the OAuth authorization code flow and saves the tokens. An error or abort keeps the previous credentials. */
export async function signInWithBrowser(home: string, urlText: string, options: BrowserSignInOptions): Promise<void> {
  const url = parseAddress(urlText);
  const address = formatAddress(url);
  const savedGrant = readCredentials(home, address).oauth;
  if (options.clientDocument) validateDocumentUrl(options.clientDocument.url);
  const timeoutSignal = AbortSignal.timeout(options.timeoutMs ?? SIGN_IN_TIMEOUT_MS);
  const signal = AbortSignal.any([timeoutSignal, ...(options.signal ? [options.signal] : [])]);
  let listener: RedirectListener | undefined;
  try {
    const challenge = await raceAbort(fetchChallenge(home, url), signal);
    const server = await raceAbort(discoverOAuthServer(url, challenge), signal);
    // An app's secret and a scope apply only to the authorization server that they were saved for.
    const previousGrant = savedGrant?.authorizationServer === server.authorizationServerUrl ? savedGrant : undefined;
    const app = options.app ?? findDocumentApp(options, server) ?? findPreviousApp(previousGrant);
    const appRedirectUrl = app && (app.redirectUrl ?? DEFAULT_REDIRECT_URL);
    const scope = options.scope ?? computeScope(server, challenge, previousGrant);

    listener = await listenForRedirect(appRedirectUrl);
    const client = app
      ? { client_id: app.clientId, client_secret: app.clientSecret || undefined }
      : await raceAbort(registerOAuthClient(server, listener.redirectUrl, scope), signal);
    const grant: OAuthGrant = {
      authorizationServer: server.authorizationServerUrl,
      metadata: server.authorizationServerMetadata,
      resource: server.resourceMetadata?.resource,
      client,
      appRedirectUrl,
      signedInAt: Date.now(),
      scopeRequest: createScopeRequest(scope ?? '', previousGrant),
    };
    grant.tokens = await raceAbort(requestAuthorization(grant, listener, { ...options, scope }), signal);
    await updateCredentials(home, address, ({ headers }) => ({ headers, oauth: grant }));
    listener.close('Winnow is signed in. You can close this tab.');
  } catch (cause) {
    const error = toSignInError(cause, address, signal, timeoutSignal);
    listener?.close(error.message);
    throw error;
  }
}

async function requestAuthorization(
  { authorizationServer, metadata, resource, client: clientInformation }: OAuthGrant,
  { redirectUrl, state, callbackParams }: RedirectListener,
  options: BrowserSignInOptions,
): Promise<OAuthGrant['tokens']> {
  const commonOptions = { metadata, clientInformation, resource };
  const { authorizationUrl: page, codeVerifier } = await startAuthorization(authorizationServer, {
    ...commonOptions,
    redirectUrl,
    state,
    scope: options.scope,
  });
  // The server controls this URL, and the system would open any other scheme with an arbitrary program.
  if (page.protocol !== 'https:' && !(page.protocol === 'http:' && isLoopback(page))) {
    throw new Error('its sign-in page is not an https address');
  }
  await options.openBrowser(page.href);

  const query = await callbackParams;
  const authorizationCode = query.get('code');
  if (!authorizationCode) throw new Error(query.get('error_description') ?? query.get('error') ?? 'no code came back');
  const issued = await exchangeAuthorization(authorizationServer, {
    ...commonOptions,
    authorizationCode,
    codeVerifier,
    iss: query.get('iss') ?? undefined,
    redirectUri: redirectUrl,
    fetchFn: fetchWithTimeout,
  });
  return toStoredTokens(issued, options.scope);
}

async function registerOAuthClient(
  server: OAuthServerInfo,
  redirectUrl: string,
  scope?: string,
): Promise<OAuthClientInformationMixed> {
  const metadata = server.authorizationServerMetadata;
  if (metadata && !metadata.registration_endpoint) {
    const hint = metadata.client_id_metadata_document_supported
      ? `Host a client ID metadata document with the redirect address ${DEFAULT_REDIRECT_URL} and give its URL`
      : `Register an OAuth app there with the redirect address ${DEFAULT_REDIRECT_URL} and give its client id`;
    throw new WinnowError('client-id-needed', `This service needs an app of your own. ${hint}, or save a token.`);
  }
  const methods = metadata?.token_endpoint_auth_methods_supported ?? ['none'];
  return registerClient(server.authorizationServerUrl, {
    metadata,
    scope,
    fetchFn: fetchWithTimeout,
    clientMetadata: {
      client_name: 'Winnow',
      application_type: 'native',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((method) =>
        methods.includes(method),
      ),
    },
  }).catch((cause: unknown) => {
    if (metadata) throw cause;
    // The server has neither OAuth metadata nor the default route for registration.
    const message = 'This server offers no sign-in through the browser. Save a token instead.';
    throw new WinnowError('no-browser-sign-in', message, { cause });
  });
}

function validateDocumentUrl(text: string): void {
  const url = URL.parse(text);
  if (url?.protocol === 'https:' && url.pathname !== '/') return;
  throw new WinnowError(
    'bad-url',
    'The URL of a client ID metadata document must start with https:// and have a path.',
  );
}

/** Returns undefined when `server` does not support metadata documents, so that registration is tried next. */
function findDocumentApp({ clientDocument }: BrowserSignInOptions, server: OAuthServerInfo): OAuthApp | undefined {
  if (!clientDocument || !server.authorizationServerMetadata?.client_id_metadata_document_supported) return undefined;
  return { clientId: clientDocument.url, redirectUrl: clientDocument.redirectUrl };
}

function createScopeRequest(scope: string, previousGrant: OAuthGrant | undefined): OAuthGrant['scopeRequest'] {
  const previous = previousGrant?.wantedScope === undefined ? undefined : previousGrant.scopeRequest;
  return { scope, retryCount: previous && includesScope(previous.scope, scope) ? previous.retryCount + 1 : 0 };
}

function findPreviousApp(previousGrant: OAuthGrant | undefined): OAuthApp | undefined {
  if (!previousGrant?.appRedirectUrl) return undefined;
  const { client_id: clientId, client_secret: clientSecret } = previousGrant.client;
  return { clientId, clientSecret, redirectUrl: previousGrant.appRedirectUrl };
}

function computeScope(server: OAuthServerInfo, challenge: Challenge, previousGrant?: OAuthGrant): string | undefined {
  const requiredScope = challenge.scope ?? server.resourceMetadata?.scopes_supported?.join(' ');
  const scope = computeScopeUnion(requiredScope, previousGrant?.wantedScope);
  const offlineScope = server.authorizationServerMetadata?.scopes_supported?.find((name) => name === 'offline_access');
  return scope && computeScopeUnion(scope, offlineScope);
}

function toSignInError(cause: unknown, address: string, signal: AbortSignal, timeoutSignal: AbortSignal): WinnowError {
  if (timeoutSignal.aborted)
    return new WinnowError('sign-in-timed-out', 'The sign-in was not finished in time. Try again.');
  if (signal.aborted) return new WinnowError('sign-in-cancelled', 'The sign-in was cancelled.');
  if (cause instanceof WinnowError) return cause;
  return new WinnowError('sign-in-failed', `The sign-in to ${address} failed: ${describeNetworkError(cause)}`, {
    cause,
  });
}
