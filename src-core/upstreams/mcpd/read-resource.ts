import { INVALID_PARAMS, RpcError } from '../../jsonrpc/messages.ts';
import type { Catalog } from './catalog.ts';
import type { Daemon } from './daemon.ts';
import { parseQualifiedUri, qualifyUri } from './name-registry.ts';

/**
 * Reads `uri` from the server that lists it, else from those with a matching template, else from any healthy server.
 */
export async function readResource(
  daemon: Daemon,
  { resources, resourceTemplates }: Record<'resources' | 'resourceTemplates', Catalog>,
  uri: string,
  signal: AbortSignal,
): Promise<string> {
  const readFromServer = (server: string, key: string): Promise<string> =>
    daemon.request(server, 'resources/read', JSON.stringify({ uri: key }), signal);
  const item = parseQualifiedUri(uri) ?? (await resources.find(uri));
  if (item) return readFromServer(item.server, item.key);

  const templates = [...(await resourceTemplates.list()).values()];
  const matchingServers = templates.filter(({ key }) => uri.startsWith(key.split('{')[0]!)).map(({ server }) => server);
  // A tool result may link to a resource that is in no list.
  const servers = matchingServers.length > 0 ? [...new Set(matchingServers)] : resources.healthyServers;
  const attempts = await Promise.allSettled(servers.map((server) => readFromServer(server, uri)));
  const successfulServers = servers.filter((_, index) => attempts[index]?.status === 'fulfilled');
  if (successfulServers.length > 1) {
    const qualifiedUris = successfulServers.map((server) => qualifyUri(server, uri)).join(' or ');
    throw new RpcError(INVALID_PARAMS, `Several servers have ${uri}. Read ${qualifiedUris}.`);
  }
  const success = attempts.find((attempt) => attempt.status === 'fulfilled');
  if (success) return success.value;
  const failure = matchingServers.length > 0 && attempts.find((attempt) => attempt.status === 'rejected');
  throw failure ? failure.reason : new RpcError(INVALID_PARAMS, `No server that the mcpd can reach has ${uri}.`);
}
