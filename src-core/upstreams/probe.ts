import type { RemoteProbe, SignInMethod } from '../api/remote.ts';
import { getErrorCode, getErrorMessage, WinnowError } from '../common/errors.ts';
import { parseAddress } from '../system/network-address.ts';
import { discoverOAuthServer } from './auth/discovery.ts';
import { Endpoint, parseChallenge } from './auth/endpoint.ts';
import { SignInRequiredError } from './http/errors.ts';
import { CONTROL_TIMEOUT_MS, sendRequest } from './http/request.ts';
import { probeSession } from './mcp/probe-session.ts';
import { Daemon } from './mcpd/daemon.ts';

/** Detects the server type at `url` with the saved credentials. Throws `not-mcp` when it is neither MCP nor mcpd. */
export async function probeRemote(home: string, url: string): Promise<RemoteProbe> {
  const endpoint = new Endpoint(home, parseAddress(url));
  let serverName: string | undefined;
  try {
    ({ serverName } = await probeSession(endpoint));
  } catch (error) {
    return classifyProbeError(endpoint, error);
  }
  const challenge = endpoint.readRecordedChallenge();
  if (challenge === undefined) return { kind: 'url', serverName };
  return { kind: 'url', serverName, signInNeeded: (await findBrowserMethod(endpoint.url, challenge)) ?? 'token' };
}

/** Whether `url` publishes OAuth metadata for itself, as a server with both public and protected tools does. */
export function isProtectedResource(url: string): Promise<boolean> {
  return discoverOAuthServer(parseAddress(url), {}).then(
    (server) => server.resourceMetadata !== undefined,
    () => false,
  );
}

async function classifyProbeError(endpoint: Endpoint, error: unknown): Promise<RemoteProbe> {
  const code = getErrorCode(error) ?? '';
  if (['unreachable', 'timed-out', 'tokens-unreadable'].includes(code)) throw error;
  // After a move to another authorization server, the previous one may never answer a refresh again.
  if (code === 'refresh-failed' || code === 'scope-refused') return { kind: 'url', signInNeeded: 'browser' };
  const isUnauthorized = error instanceof SignInRequiredError;
  const browserMethod = isUnauthorized && (await findBrowserMethod(endpoint.url, error.challenge));
  if (browserMethod) return { kind: 'url', signInNeeded: browserMethod };
  const daemon = await probeDaemon(new Daemon(endpoint), isUnauthorized);
  if (daemon) return daemon;
  if (isUnauthorized) return { kind: 'url', signInNeeded: 'token' };
  throw new WinnowError('not-mcp', `Neither an MCP server nor an mcpd answers there. ${getErrorMessage(error)}`);
}

/** Returns undefined when the server has no OAuth metadata. */
async function findBrowserMethod(url: URL, challenge: string): Promise<SignInMethod | undefined> {
  const { authorizationServerMetadata: metadata } = await discoverOAuthServer(url, parseChallenge(challenge)).catch(
    (error: unknown) => {
      throw new WinnowError('sign-in-failed', `The server's sign-in details cannot be used: ${getErrorMessage(error)}`);
    },
  );
  return metadata && (metadata.registration_endpoint ? 'browser' : 'browser-with-client');
}

async function probeDaemon(daemon: Daemon, isRootUnauthorized: boolean): Promise<RemoteProbe | undefined> {
  const hasResponse = (request: Promise<unknown>): Promise<boolean> => request.then(Boolean, () => false);
  const signal = AbortSignal.timeout(CONTROL_TIMEOUT_MS);
  try {
    const servers = await daemon.listServers();
    const dialect =
      servers[0]?.dialect ?? ((await hasResponse(daemon.createApi(signal)('/health/servers'))) ? 'mozilla' : 'mcpctl');
    return { kind: 'mcpd', dialect, servers: servers.map((server) => server.name) };
  } catch (error) {
    if (!(error instanceof SignInRequiredError)) return undefined;
    // Only mcpctl's daemon serves its health route without authentication.
    const health = sendRequest(new URL(`${daemon.root}/health`), { signal }).then((response) => response.json());
    if (await hasResponse(health)) return { kind: 'mcpd', dialect: 'mcpctl', signInNeeded: 'token' };
    return isRootUnauthorized ? undefined : { kind: 'mcpd', signInNeeded: 'token' };
  }
}
