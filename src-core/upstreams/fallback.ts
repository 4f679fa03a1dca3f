import { SIGN_IN_TOOL } from '../api/remote.ts';
import type { Endpoint } from './auth/endpoint.ts';
import { LIST_KINDS, createInitializeResult, type Backend } from './backend.ts';
import type { HealthMonitor } from './health-monitor.ts';
import { SignInRequiredError } from './http/errors.ts';
import { LIST_KEYS, createListRequest, formatResultLine, formatToolResult, type RpcRequest } from './messages.ts';
import type { ToolListCache } from './tool-list-cache.ts';

const POLL_INTERVAL_MS = 500;

export interface FallbackOptions {
  endpoint: Endpoint;
  monitor: HealthMonitor;
  toolCache: ToolListCache;
  warn: (text: string) => void;
}

/**
 * Keeps the client connected while the server is unavailable, since a failed start would need a client restart. Lists
 * the cached tools, with a placeholder tool that explains a required sign-in. Sends list-changed notifications when the
 * credentials change.
 */
export function addFallback(backend: Backend, { endpoint, monitor, toolCache, warn }: FallbackOptions): Backend {
  let pollTimer: NodeJS.Timeout | undefined;
  /** The operation whose challenge was last recorded. Its success clears the record. */
  let rejectedOperation: string | undefined;

  function pollCredentials(snapshot: string): void {
    clearInterval(pollTimer);
    pollTimer = setInterval(() => {
      const currentSnapshot = endpoint.getCredentialsSnapshot();
      if (currentSnapshot === snapshot) return;
      clearInterval(pollTimer);
      pollTimer = undefined;
      backend.notifyListChanged(LIST_KINDS);
      void monitor.recheck().then(() => {
        if (monitor.isSignInNeeded && !pollTimer) pollCredentials(currentSnapshot);
      });
    }, POLL_INTERVAL_MS).unref();
  }

  async function forwardRequest(message: RpcRequest, signal: AbortSignal): Promise<string> {
    if (message.method === 'tools/call' && message.params['name'] === SIGN_IN_TOOL) {
      await monitor.request(createListRequest(message), signal);
      backend.notifyListChanged(LIST_KINDS);
      return formatResultLine(message, formatToolResult('Signed in. If the tools do not appear, restart this client.'));
    }
    const reply = await monitor.request(message, signal);
    if (message.method === 'tools/list') toolCache.recordPage(message, reply);
    if (rejectedOperation === getOperationKey(message)) {
      rejectedOperation = undefined;
      endpoint.clearRecordedChallenge();
    }
    return reply;
  }

  async function request(message: RpcRequest, signal: AbortSignal): Promise<string> {
    const snapshot = endpoint.getCredentialsSnapshot();
    toolCache.detectConnectionTest(message);
    try {
      return await forwardRequest(message, signal);
    } catch (error) {
      const isFirstToolPage = message.method === 'tools/list' && !message.params['cursor'];
      const cachedTools = isFirstToolPage && monitor.classifyError(error, message) ? toolCache.read() : [];
      if (!(error instanceof SignInRequiredError)) {
        if (cachedTools.length === 0) throw error;
        return formatResultLine(message, formatToolList(cachedTools));
      }
      if (!pollTimer) warn(error.message);
      pollCredentials(snapshot);
      const result = formatSignInResult(message, error.message, cachedTools);
      if (result) return formatResultLine(message, result);
      if (message.method !== 'server/discover') {
        rejectedOperation = getOperationKey(message);
        endpoint.recordChallenge(error.challenge);
      }
      throw error;
    }
  }

  return {
    request,
    post: (message) => backend.post(message),
    notifyListChanged: (kinds) => backend.notifyListChanged(kinds),
    close() {
      clearInterval(pollTimer);
      monitor.close();
      return backend.close();
    },
  };
}

const getOperationKey = ({ method, params }: RpcRequest): string => JSON.stringify([method, params['name']]);

const formatToolList = (definitions: string[]): string => `{"tools":[${definitions.join(',')}]}`;

/**
 * Returns undefined for `server/discover`: the server may not support it, and an error makes clients use `initialize`.
 */
function formatSignInResult(request: RpcRequest, signInMessage: string, cachedTools: string[]): string | undefined {
  if (request.method === 'initialize') return JSON.stringify(createInitializeResult(request));
  if (request.method === 'ping' || request.method === 'logging/setLevel') return '{}';
  const key = LIST_KEYS.get(request.method);
  if (key !== 'tools') return key && `{"${key}":[]}`;
  const description = `This server's tools are unavailable. Tell the user: ${signInMessage} (Calling this checks again.)`;
  const inputSchema = { type: 'object', properties: {} };
  const signInTool = { name: SIGN_IN_TOOL, description, inputSchema, annotations: { readOnlyHint: true } };
  return formatToolList([JSON.stringify(signInTool), ...cachedTools]);
}
