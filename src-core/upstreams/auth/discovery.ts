import {
  checkResourceAllowed,
  computeScopeUnion,
  discoverOAuthServerInfo,
  type OAuthServerInfo,
} from '@modelcontextprotocol/client';
import { WinnowError } from '../../common/errors.ts';
import { formatAddress } from '../../system/network-address.ts';
import { hasStatus, HttpError } from '../http/errors.ts';
import { requestWithTimeout, sendRequest } from '../http/request.ts';
import { probeSession } from '../mcp/probe-session.ts';
import { AnonymousEndpoint, Endpoint, parseChallenge } from './endpoint.ts';
import { fetchWithTimeout } from './refresh.ts';

const ACCEPT = 'application/json, text/event-stream';
/** An SSE server may check credentials only on a GET. */
const PROBE_REQUESTS: RequestInit[] = [
  {
    method: 'POST',
    headers: { accept: ACCEPT, 'content-type': 'application/json' },
    body: '{"jsonrpc":"2.0","id":0,"method":"ping"}',
  },
  { headers: { accept: ACCEPT } },
];

/** The parameters of a `WWW-Authenticate` header that a sign-in uses. */
export interface Challenge {
  resourceMetadataUrl?: URL;
  scope?: string;
}

/** Merges the challenge for an unauthenticated client with the one that a relay last received for a call. */
export async function fetchChallenge(home: string, url: URL): Promise<Challenge> {
  const recorded = parseChallenge(new Endpoint(home, url).readRecordedChallenge() ?? '');
  const initial = parseChallenge((await fetchRequestChallenge(url)) ?? (await fetchSessionChallenge(home, url)) ?? '');
  return {
    resourceMetadataUrl: initial.resourceMetadataUrl ?? recorded.resourceMetadataUrl,
    scope: computeScopeUnion(initial.scope, recorded.scope),
  };
}

async function fetchRequestChallenge(url: URL): Promise<string | undefined> {
  for (const probeRequest of PROBE_REQUESTS) {
    try {
      const response = await requestWithTimeout(formatAddress(url), (signal) =>
        sendRequest(url, { ...probeRequest, signal }),
      );
      await response.body?.cancel();
      break;
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      if (error.status === 401) return getChallengeHeader(error);
    }
  }
  return undefined;
}

/** For a server that checks credentials only after `initialize`. */
function fetchSessionChallenge(home: string, url: URL): Promise<string | undefined> {
  return probeSession(new AnonymousEndpoint(home, url)).then(
    () => undefined,
    (error: unknown) => (hasStatus(error, 401) ? getChallengeHeader(error) : undefined),
  );
}

const getChallengeHeader = ({ headers }: HttpError): string => headers.get('www-authenticate') ?? '';

/** Without OAuth metadata, returns the origin of `url`, where revision 2025-03-26 defines default routes. */
export async function discoverOAuthServer(url: URL, { resourceMetadataUrl }: Challenge): Promise<OAuthServerInfo> {
  const server = await discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn: fetchWithTimeout }).catch(
    (error: unknown): OAuthServerInfo => {
      // Some hosts return HTML for every unknown path.
      if (error instanceof SyntaxError) return { authorizationServerUrl: new URL('/', url).href };
      throw error;
    },
  );
  const resource = server.resourceMetadata?.resource;
  // Without this check, a server could obtain a token that was issued for another resource.
  if (resource && !checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
    throw new WinnowError(
      'sign-in-failed',
      `${formatAddress(url)} asks for a sign-in to another address, ${resource}.`,
    );
  }
  return server;
}
