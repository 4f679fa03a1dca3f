import { WinnowError } from '../common/errors.ts';
import { getWinnowHome } from '../system/home.ts';
import { parseAddress } from '../system/network-address.ts';
import { Endpoint } from './auth/endpoint.ts';
import { BackendUpstream } from './backend-upstream.ts';
import { addFallback } from './fallback.ts';
import { HealthMonitor } from './health-monitor.ts';
import { parseHeaders, parseToken } from './http/headers.ts';
import { McpSession } from './mcp/session.ts';
import { McpdServer } from './mcpd/server.ts';
import { ToolListCache } from './tool-list-cache.ts';
import type { Upstream, UpstreamListener } from './upstream.ts';

/** Matches Claude's timeout for a connector call. */
const DEFAULT_IDLE_TIMEOUT_SECONDS = 300;
const MAX_IDLE_TIMEOUT_SECONDS = 86_400;

export interface RemoteTarget {
  kind: 'url' | 'mcpd';
  url: string;
  /** `Name: value` lines as given to `--header`, with `${VAR}` not yet expanded. */
  headers?: readonly string[];
}

/**
 * Throws a `WinnowError` for an invalid URL or header. Connects on the first request and exits only on `close`: an
 * error fails one request, and the next request reconnects.
 */
export function openRemoteUpstream(target: RemoteTarget, listener: UpstreamListener): Upstream {
  const headers = parseHeaders(target.headers ?? [], process.env);
  const token = target.kind === 'mcpd' && process.env['WINNOW_MCPD_TOKEN']?.trim();
  if (token) headers['authorization'] ??= `Bearer ${parseToken(token)}`;
  // A daemon has one token and no accounts, so a saved token may replace a refused one.
  const endpoint = new Endpoint(getWinnowHome(), parseAddress(target.url), headers, target.kind === 'url');
  const toolCache = new ToolListCache(getWinnowHome(), endpoint.url, headers);
  const warn = (text: string): void => void process.stderr.write(`winnow: ${text}\n`);

  return new BackendUpstream(listener, {
    address: endpoint.address,
    idleTimeoutMs: readIdleTimeoutSeconds() * 1000,
    createBackend(client) {
      const isDaemon = target.kind === 'mcpd';
      const backend = isDaemon
        ? new McpdServer(endpoint, client, toolCache, warn)
        : new McpSession(endpoint, client, warn);
      const monitor = new HealthMonitor(backend, isDaemon, (health) => listener.onHealthChange?.(health));
      return addFallback(backend, { endpoint, monitor, toolCache, warn });
    },
  });
}

function readIdleTimeoutSeconds(): number {
  const seconds = Number(process.env['WINNOW_REMOTE_TIMEOUT'] || DEFAULT_IDLE_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= MAX_IDLE_TIMEOUT_SECONDS) return seconds;
  throw new WinnowError(
    'bad-setting',
    `WINNOW_REMOTE_TIMEOUT must be a number of seconds, up to ${MAX_IDLE_TIMEOUT_SECONDS}.`,
  );
}
