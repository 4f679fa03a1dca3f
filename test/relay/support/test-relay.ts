import { vi } from 'vitest';
import type { EngineService } from '../../../src-core/api/engine-service.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../../src-core/api/settings.ts';
import { Relay } from '../../../src-core/relay/relay.ts';
import { createTempDirectory } from '../../support/paths.ts';

export const LONG_TEXT = 'A long result. '.repeat(1000);

export const createTool = (name: string, overrides: object = {}) => ({
  name,
  inputSchema: { type: 'object', properties: { path: { type: 'string' } } },
  ...overrides,
});
export const createTextResult = (text: string) => ({ content: [{ type: 'text', text }] });
export const flushTasks = () => new Promise(setImmediate);

const toLine = (message: string | object) =>
  Buffer.from(typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }));

export interface TestRelayOptions {
  home?: string;
  serverName?: string;
  /** Sent with `initialize`. Without it there is no handshake. */
  clientName?: string;
  /** Replaces the mock engine, which answers every result with "a view". */
  engine?: EngineService;
}

/** Creates a relay in this process. The test acts as its client and its server. */
export function createTestRelay(
  tools?: object[],
  settingOverrides: Partial<Settings> = {},
  options: TestRelayOptions = {},
) {
  const { home = createTempDirectory(), serverName = 'test', clientName } = options;
  const settings = { ...DEFAULT_SETTINGS, ...settingOverrides };
  const clientLines: string[] = [];
  const serverLines: string[] = [];
  const replyHandlers = new Map<number, (result: any) => void>();
  const serverResults = new Map<number, object>();
  const engine = {
    callStarted: vi.fn(async (_request: any, _signal: AbortSignal): Promise<any> => ({})),
    filter: vi.fn(async ({ line }: any, _signal: AbortSignal): Promise<any> => {
      const view = JSON.stringify({ id: JSON.parse(line.toString()).id, result: createTextResult('a view') });
      const partial = { kind: 'document', statedIds: [], textLength: line.length, shownSpans: [] };
      return { decision: 'view', handle: 'wn_abcd1234', partial, line: view };
    }),
    query: vi.fn(async (_request: any, _signal: AbortSignal): Promise<any> => ({ blocks: ['more'], isError: false })),
    reportCalls: vi.fn(),
    reportServer: vi.fn(),
  };
  const relay = new Relay({
    serverName,
    home,
    // The settings reader returns a new object after a change.
    getSettings: () => ({ ...settings }),
    engine: options.engine ?? engine,
    sendToClient(line) {
      clientLines.push(line.toString());
      if (replyHandlers.size === 0) return;
      const { id, result } = getLastClientMessage();
      replyHandlers.get(id)?.(result);
    },
    sendToServer(line) {
      serverLines.push(line.toString());
      if (serverResults.size === 0) return;
      const { id } = getLastServerMessage();
      if (serverResults.has(id)) sendFromServer({ id, result: serverResults.get(id) });
    },
  });

  const sendFromClient = (message: string | object) => relay.handleClientLine(toLine(message));
  const sendFromServer = (message: string | object) => relay.server.handleLine(toLine(message));
  const getLastClientMessage = () => JSON.parse(clientLines.at(-1)!);
  const getLastServerMessage = () => JSON.parse(serverLines.at(-1)!);
  const sendResult = (result: object) => sendFromServer({ id: getLastServerMessage().id, result });
  let lastId = 100;

  function listTools(result: object, params?: object) {
    sendFromClient({ id: ++lastId, method: 'tools/list', params });
    sendResult(result);
    return getLastClientMessage().result;
  }
  function startCall(name: string, args: object, extraParams?: object) {
    sendFromClient({ id: ++lastId, method: 'tools/call', params: { name, arguments: args, ...extraParams } });
    return lastId;
  }
  /** Resolves with the result that the client receives. The server replies with `result`, if the call reaches it. */
  function callTool(name: string, args: object, result: object = createTextResult('done'), extraParams?: object) {
    return new Promise<any>((resolve) => {
      replyHandlers.set(lastId + 1, resolve);
      serverResults.set(lastId + 1, result);
      startCall(name, args, extraParams);
    });
  }

  if (clientName !== undefined) {
    sendFromClient({ id: ++lastId, method: 'initialize', params: { clientInfo: { name: clientName } } });
    sendResult({});
  }
  const listedTools = tools && listTools({ tools }).tools;
  const peers = {
    clientLines,
    serverLines,
    sendFromClient,
    sendFromServer,
    getLastClientMessage,
    getLastServerMessage,
    sendResult,
  };
  return { relay, home, settings, engine, listedTools, listTools, startCall, callTool, ...peers };
}
