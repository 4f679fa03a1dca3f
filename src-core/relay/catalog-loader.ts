import { waitForSettlement } from '../common/async.ts';
import type { JsonObject } from '../common/json.ts';
import { tryStringify, getProtocolMeta, type Reply } from '../jsonrpc/messages.ts';
import { fetchAllPages } from '../jsonrpc/pagination.ts';
import type { Catalog } from './catalog.ts';
import type { ListingPolicy } from './definitions/listing-policy.ts';
import type { ServerConnection } from './server-connection.ts';

const LISTING_TIMEOUT_MS = 5000;

/** Lists the tools for a client that calls one without listing, as when it caches the list between runs. */
export class CatalogLoader {
  readonly #server: ServerConnection;
  readonly #catalog: Catalog;
  readonly #policy: ListingPolicy;
  #attempt: Promise<unknown> | undefined;

  constructor(server: ServerConnection, catalog: Catalog, policy: ListingPolicy) {
    this.#policy = policy;
    this.#server = server;
    this.#catalog = catalog;
  }

  /** Returns undefined when the catalog has `toolName` or is complete. Makes one attempt until `invalidate` is called. */
  loadTool(toolName: string, params: JsonObject): Promise<unknown> | undefined {
    if (this.#catalog.hasTool(toolName) || this.#catalog.isComplete) return undefined;
    return (this.#attempt ??= waitForSettlement(this.#fetchPages(getProtocolMeta(params)), LISTING_TIMEOUT_MS));
  }

  invalidate(): void {
    this.#catalog.isComplete = false;
    this.#attempt = undefined;
  }

  async #fetchPages(meta: JsonObject): Promise<void> {
    if (this.#policy.isBrief()) await this.#policy.loadFrequentTools();
    await fetchAllPages(async (cursor) => {
      const id = this.#server.createInternalId();
      const params = tryStringify({ cursor, _meta: Object.keys(meta).length > 0 ? meta : undefined }) ?? '{}';
      const line = Buffer.from(`{"jsonrpc":"2.0","id":${id},"method":"tools/list","params":${params}}`);
      const reply = await new Promise<Reply>((resolve) => this.#server.sendRequest(id, line, resolve));
      return this.#catalog.processPage(reply.line, cursor === undefined)?.nextCursor;
    });
  }
}
