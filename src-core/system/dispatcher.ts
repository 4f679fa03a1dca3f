// The dispatcher of every outgoing HTTP request. It sets no timeouts, so each caller must set its own.
import { Agent, Dispatcher1Wrapper, EnvHttpProxyAgent } from 'undici';
import { WinnowError } from '../common/errors.ts';
import { isLoopback } from './network-address.ts';

/** Event streams may be idle for hours, so TCP keep-alive detects a lost connection instead of fetch's timeouts. */
const AGENT_OPTIONS = { headersTimeout: 0, bodyTimeout: 0, connect: { keepAliveInitialDelay: 15_000 } };

const directAgent = new Agent(AGENT_OPTIONS);
let proxyAgent: EnvHttpProxyAgent | undefined;

/** Applies HTTPS_PROXY, HTTP_PROXY and NO_PROXY, except to loopback URLs, which a proxy would resolve to itself. */
export function getDispatcher(url: URL): RequestInit['dispatcher'] {
  const agent = isLoopback(url) ? directAgent : (proxyAgent ??= createProxyAgent());
  // The built-in `fetch` of Electron 41 accepts only version 1 of the dispatcher API.
  return new Dispatcher1Wrapper(agent) as unknown as RequestInit['dispatcher'];
}

function createProxyAgent(): EnvHttpProxyAgent {
  try {
    // Tunneling prevents the proxy from buffering an event stream.
    return new EnvHttpProxyAgent({ ...AGENT_OPTIONS, proxyTunnel: true });
  } catch {
    throw new WinnowError('bad-setting', 'HTTPS_PROXY and HTTP_PROXY must be URLs, such as http://proxy.example:8080.');
  }
}
