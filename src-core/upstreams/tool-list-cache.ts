import { TEST_CLIENT_NAME } from '../api/clients.ts';
import { isJsonObject, parseJson, toObject } from '../common/json.ts';
import { hasCursor } from '../jsonrpc/pagination.ts';
import { listRawObjects, type RpcRequest } from './messages.ts';
import { RemoteCacheEntry } from './remote-cache.ts';

/** The last tool list of a remote server, for clients that list tools once and ignore list-changed notifications. */
export class ToolListCache {
  readonly #home: string;
  readonly #key: unknown[];
  /** The definitions on the pages of the current listing, by tool name. */
  readonly #listedTools = new Map<unknown, string>();
  #isConnectionTest = false;

  /** The query string and the headers are part of the key, since some servers select their tools by them. */
  constructor(home: string, url: URL, { authorization: _authorization, ...headers }: Record<string, string>) {
    this.#home = home;
    this.#key = ['tools', url.href, headers];
  }

  /** A connection test gets no cached tools, so that it fails when the server does. */
  detectConnectionTest({ params }: RpcRequest): void {
    const clientInfo = params['clientInfo'] ?? toObject(params['_meta'])['io.modelcontextprotocol/clientInfo'];
    this.#isConnectionTest ||= toObject(clientInfo)['name'] === TEST_CLIENT_NAME;
  }

  /** Returns the verbatim definitions of the whole list, or of one of a daemon's servers. */
  read(daemonServer?: string): string[] {
    if (this.#isConnectionTest) return [];
    return this.#getEntry(daemonServer)
      .read()
      .filter((json) => isJsonObject(parseJson(json)));
  }

  write(definitions: string[], daemonServer?: string): void {
    this.#getEntry(daemonServer).write(definitions);
  }

  /** Collects the pages of a listing, and stores the list at the last one. */
  recordPage({ params }: RpcRequest, replyText: string): void {
    const { tools, nextCursor } = toObject(toObject(parseJson(replyText))['result']);
    if (!Array.isArray(tools) || this.#isConnectionTest) return;
    if (!hasCursor(params['cursor'])) this.#listedTools.clear();
    const definitions = tools.filter(isJsonObject);
    for (const [index, json] of listRawObjects(replyText, 'result', 'tools').entries()) {
      this.#listedTools.set(definitions[index]!['name'], json);
    }
    // Many clients stop at an empty cursor, so the list is stored then too.
    if (!nextCursor) this.write([...this.#listedTools.values()]);
  }

  #getEntry(daemonServer?: string): RemoteCacheEntry {
    return new RemoteCacheEntry(this.#home, [...this.#key, daemonServer]);
  }
}
