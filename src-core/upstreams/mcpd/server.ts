import { findRawValue, setMember } from '../../jsonrpc/json-edits.ts';
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from '../../jsonrpc/messages.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import {
  WINNOW_CAPABILITIES,
  WINNOW_IMPLEMENTATION,
  createInitializeResult,
  type Backend,
  type ClientPort,
  type ListKind,
} from '../backend.ts';
import type { ToolListCache } from '../tool-list-cache.ts';
import { Catalog } from './catalog.ts';
import { Daemon } from './daemon.ts';
import { ListChangeNotifier } from './list-change-notifier.ts';
import type { CatalogItem } from './name-registry.ts';
import { readResource } from './read-resource.ts';
import * as rpc from '../messages.ts';

const DISCOVER_RESULT = JSON.stringify({
  supportedVersions: [rpc.MODERN_VERSION],
  capabilities: WINNOW_CAPABILITIES,
  _meta: { 'io.modelcontextprotocol/serverInfo': WINNOW_IMPLEMENTATION },
});

/** Presents all of a daemon's servers as one MCP server, in any protocol revision. */
export class McpdServer implements Backend {
  readonly #daemon: Daemon;
  readonly #notifier: ListChangeNotifier;
  readonly #closeController = new AbortController();
  readonly #catalogs: Record<'tools' | 'prompts' | 'resources' | 'resourceTemplates', Catalog>;

  constructor(endpoint: Endpoint, client: ClientPort, toolCache: ToolListCache, warn: (text: string) => void) {
    this.#daemon = new Daemon(endpoint);
    this.#notifier = new ListChangeNotifier(client);
    const catalog = (method: string, keyField: string, kind: ListKind): Catalog =>
      new Catalog(this.#daemon, method, keyField, {
        onChange: () => this.notifyListChanged([kind]),
        warn,
        cache: kind === 'tools' ? toolCache : undefined,
        closeSignal: this.#closeController.signal,
      });
    this.#catalogs = {
      tools: catalog('tools/list', 'name', 'tools'),
      prompts: catalog('prompts/list', 'name', 'prompts'),
      resources: catalog('resources/list', 'uri', 'resources'),
      resourceTemplates: catalog('resources/templates/list', 'uriTemplate', 'resources'),
    };
  }

  async request(request: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    return rpc.formatResultLine(request, await this.#computeResult(request, signal));
  }

  /** Neither daemon has a route for notifications. */
  async post(): Promise<void> {}

  notifyListChanged(kinds: readonly ListKind[]): void {
    for (const kind of kinds) this.#notifier.notify(kind);
  }

  async close(): Promise<void> {
    this.#closeController.abort();
    await this.#daemon.endpoint.waitForRefresh();
  }

  async #computeResult(request: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    const { tools, prompts, resources, resourceTemplates } = this.#catalogs;
    switch (request.method) {
      case 'initialize':
        this.#notifier.enableUnsolicited();
        return JSON.stringify(createInitializeResult(request));
      case 'server/discover':
        return DISCOVER_RESULT;
      case 'subscriptions/listen':
        return this.#notifier.listen(request, signal);
      case 'ping':
        return '{}';
      case 'tools/list':
        return formatListResult(request, tools);
      case 'prompts/list':
        return formatListResult(request, prompts);
      case 'resources/list':
        return formatListResult(request, resources);
      case 'resources/templates/list':
        return formatListResult(request, resourceTemplates);
      case 'tools/call':
        return this.#forwardCall(request, tools, 'tool', signal);
      case 'prompts/get':
        return this.#forwardCall(request, prompts, 'prompt', signal);
      case 'resources/read':
        return readResource(this.#daemon, this.#catalogs, requireStringParam(request, 'uri'), signal);
      default:
        throw new RpcError(METHOD_NOT_FOUND, `An mcpd does not pass on ${request.method}.`);
    }
  }

  async #forwardCall(
    request: rpc.RpcRequest,
    catalog: Catalog,
    itemKind: string,
    signal: AbortSignal,
  ): Promise<string> {
    const name = requireStringParam(request, 'name');
    const item = await catalog.find(name, { waitForSlowServers: true });
    if (!item) throw new RpcError(INVALID_PARAMS, `No server that the mcpd can reach has a ${itemKind} named ${name}.`);
    await catalog.ensureServerLoaded(item.server);
    const args = request.params['arguments'] ? findRawValue(request.text, ['params', 'arguments']) : '{}';
    const params = `{"name":${JSON.stringify(item.key)},"arguments":${args}}`;
    return this.#daemon.request(item.server, request.method, params, signal);
  }
}

function requireStringParam({ method, params }: rpc.RpcRequest, key: string): string {
  const value = params[key];
  if (typeof value === 'string') return value;
  throw new RpcError(INVALID_PARAMS, `${method} needs a ${key}.`);
}

async function formatListResult({ method }: rpc.RpcRequest, catalog: Catalog): Promise<string> {
  const itemsByName = await catalog.list();
  const items = [...itemsByName].map(([name, item]) => {
    const json = method === 'tools/list' && catalog.serverCount > 1 ? prefixServerName(item) : item.json;
    return name === item.key ? json : setMember(json, [], catalog.keyField, JSON.stringify(name));
  });
  return `{"${rpc.LIST_KEYS.get(method)}":[${items.join(',')}]}`;
}

/** A generic tool name such as `query` is ambiguous to the model without its server's name. */
function prefixServerName({ server, json }: CatalogItem): string {
  const description: unknown = JSON.parse(findRawValue(json, ['description']) ?? '""');
  const prefixedDescription = `[${server}] ${typeof description === 'string' ? description : ''}`.trimEnd();
  return setMember(json, [], 'description', JSON.stringify(prefixedDescription));
}
