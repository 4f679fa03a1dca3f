import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage, WinnowError } from '../../common/errors.ts';
import { findRawValue } from '../../jsonrpc/json-edits.ts';
import { METHOD_NOT_FOUND, RpcError } from '../../jsonrpc/messages.ts';
import { fetchAllPages } from '../../jsonrpc/pagination.ts';
import { hasStatus, SignInRequiredError } from '../http/errors.ts';
import { requestWithTimeout } from '../http/request.ts';
import { listRawObjects, LIST_KEYS } from '../messages.ts';
import type { ToolListCache } from '../tool-list-cache.ts';
import type { Daemon } from './daemon.ts';
import { NameRegistry, type CatalogItem } from './name-registry.ts';

/** How long a listing waits for other servers after the first reply. Later replies trigger `onChange`. */
const SLOW_SERVER_TIMEOUT_MS = 1500;
const MIN_RETRY_DELAY_MS = 2000;
const MAX_RETRY_DELAY_MS = 60_000;

interface ServerList {
  /** The last successful list. It is kept after an error, so that names remain stable. */
  items: CatalogItem[];
  /** No load has succeeded in this process, so `items` come from `CatalogOptions.cache`, if any. */
  isFromCache?: boolean;
  loading?: Promise<boolean>;
  /** The last load failed or was slow, so listings do not wait for this server. */
  isDegraded?: boolean;
  error?: unknown;
}

export interface CatalogOptions {
  onChange(): void;
  warn(text: string): void;
  cache?: ToolListCache;
  closeSignal: AbortSignal;
}

/** One list (tools, prompts, resources or templates), merged from all of a daemon's servers. */
export class Catalog {
  readonly keyField: string;
  readonly #daemon: Daemon;
  readonly #method: string;
  readonly #options: CatalogOptions;
  readonly #names: NameRegistry;
  #serverLists = new Map<string, ServerList>();
  /** The serialized items that the client last received. Undefined before the first listing. */
  #lastSnapshot: string | undefined;
  #activeListingCount = 0;
  #retryTimer: NodeJS.Timeout | undefined;
  #retryDelayMs = MIN_RETRY_DELAY_MS;

  constructor(daemon: Daemon, method: string, keyField: string, options: CatalogOptions) {
    this.keyField = keyField;
    this.#daemon = daemon;
    this.#method = method;
    this.#options = options;
    this.#names = new NameRegistry(keyField !== 'name');
  }

  get serverCount(): number {
    return this.#serverLists.size;
  }

  get healthyServers(): string[] {
    return [...this.#serverLists].flatMap(([name, serverList]) => (serverList.isDegraded ? [] : [name]));
  }

  /**
   * Returns the items by public name. Rejects only if the daemon fails, or every server fails and none has listed an item.
   */
  async list(): Promise<Map<string, CatalogItem>> {
    this.#activeListingCount++;
    try {
      await this.#refresh();
      return this.#names.assignNames(this.#getItems());
    } finally {
      this.#activeListingCount--;
      this.#lastSnapshot = JSON.stringify(this.#getItems());
    }
  }

  /**
   * Finds an item by public name, which a client may use before any listing. With `waitForSlowServers`, waits for
   * pending loads until `name` appears.
   */
  async find(name: string, { waitForSlowServers = false } = {}): Promise<CatalogItem | undefined> {
    if (!this.#names.findItem(name)) await this.list();
    while (waitForSlowServers && !this.#names.findItem(name) && this.#getPendingLoads().length > 0) {
      await Promise.race(this.#getPendingLoads());
      this.#names.assignNames(this.#getItems());
    }
    return this.#names.findItem(name);
  }

  /** Throws when the items of `server` come from the cache and it still does not answer, so that no call hangs on it. */
  async ensureServerLoaded(server: string): Promise<void> {
    const serverList = this.#serverLists.get(server);
    if (!serverList?.isFromCache || (await (serverList.loading ??= this.#load(server, serverList)))) return;
    if (serverList.error instanceof SignInRequiredError) throw serverList.error;
    const message = `The server ${server} behind the mcpd is unavailable, so this call did not run.`;
    throw new WinnowError('server-failed', `${message} ${getErrorMessage(serverList.error)}`);
  }

  #readCachedList(server: string): ServerList {
    return { items: this.#createItems(server, this.#options.cache?.read(server) ?? []), isFromCache: true };
  }

  #createItems(server: string, definitions: string[]): CatalogItem[] {
    return definitions.flatMap((json) => {
      const key: unknown = JSON.parse(findRawValue(json, [this.keyField]) ?? 'null');
      return typeof key === 'string' ? [{ server, key, json }] : [];
    });
  }

  #getItems(): CatalogItem[] {
    return [...this.#serverLists.values()].flatMap((serverList) => serverList.items);
  }

  #getPendingLoads(): Promise<boolean>[] {
    return [...this.#serverLists.values()].flatMap(({ loading }) => (loading ? [loading] : []));
  }

  async #refresh(onlyDegraded = false): Promise<void> {
    const servers = await this.#daemon.listServers().catch((error: unknown) => {
      if (!(error instanceof SignInRequiredError)) this.#scheduleRetry();
      throw error;
    });
    this.#serverLists = new Map(
      servers.map(({ name }) => [name, this.#serverLists.get(name) ?? this.#readCachedList(name)]),
    );
    const serverLists = [...this.#serverLists].filter(
      ([, serverList]) => !onlyDegraded || serverList.isDegraded || !serverList.items.length,
    );
    const healthyLists = serverLists.filter(([, serverList]) => !serverList.isDegraded);
    for (const [name, serverList] of serverLists) serverList.loading ??= this.#load(name, serverList);

    const loads = (healthyLists.length > 0 ? healthyLists : serverLists).map(([, serverList]) => serverList.loading!);
    const firstSuccess = new Promise((resolve) => loads.forEach((load) => void load.then((ok) => ok && resolve(ok))));
    await Promise.race([
      Promise.all(loads),
      firstSuccess.then(() => sleep(SLOW_SERVER_TIMEOUT_MS, null, { ref: false })),
    ]);
    for (const [, serverList] of serverLists) if (serverList.loading) serverList.isDegraded = true;

    const errors = [...this.#serverLists.values()].map((serverList) => serverList.error);
    if (errors.length === 0 || !errors.every(Boolean)) return;
    const hasLoadedItems = this.#serverLists
      .values()
      .some(({ items, isFromCache }) => !isFromCache && items.length > 0);
    if (errors[0] instanceof SignInRequiredError || !hasLoadedItems) throw errors[0];
  }

  async #load(server: string, serverList: ServerList): Promise<boolean> {
    let loadError: unknown;
    try {
      serverList.items = await requestWithTimeout(`The server ${server}`, (signal) => this.#fetchItems(server, signal));
    } catch (error) {
      const isUnsupported = hasStatus(error, 501) || (error instanceof RpcError && error.rpcCode === METHOD_NOT_FOUND);
      if (isUnsupported) serverList.items = [];
      else loadError = error;
    }
    if (!loadError) {
      serverList.isFromCache = false;
      this.#options.cache?.write(
        serverList.items.map(({ json }) => json),
        server,
      );
    }
    if (loadError && !serverList.error)
      this.#options.warn(`${this.#method} failed for ${server}: ${getErrorMessage(loadError)}`);
    serverList.error = loadError;
    serverList.isDegraded = Boolean(loadError);
    serverList.loading = undefined;
    if (loadError && !(loadError instanceof SignInRequiredError)) this.#scheduleRetry();
    this.#notifyIfChanged();
    return !loadError;
  }

  async #fetchItems(server: string, timeoutSignal: AbortSignal): Promise<CatalogItem[]> {
    const signal = AbortSignal.any([timeoutSignal, this.#options.closeSignal]);
    const itemsByKey = new Map<string, CatalogItem>();
    await fetchAllPages(async (cursor) => {
      const page = await this.#daemon.request(server, this.#method, JSON.stringify({ cursor }), signal);
      for (const item of this.#createItems(server, listRawObjects(page, LIST_KEYS.get(this.#method)!))) {
        itemsByKey.set(item.key, item);
      }
      return JSON.parse(findRawValue(page, ['nextCursor']) ?? 'null') as unknown;
    });
    return [...itemsByKey.values()];
  }

  #notifyIfChanged(): void {
    const snapshot = JSON.stringify(this.#getItems());
    if (this.#activeListingCount > 0 || this.#lastSnapshot === undefined || this.#lastSnapshot === snapshot) return;
    this.#lastSnapshot = snapshot;
    this.#options.onChange();
  }

  #scheduleRetry(): void {
    if (this.#retryTimer || this.#options.closeSignal.aborted) return;
    this.#retryTimer = setTimeout(() => {
      this.#retryTimer = undefined;
      if (!this.#options.closeSignal.aborted) this.#refresh(true).catch(() => {});
    }, this.#retryDelayMs).unref();
    this.#retryDelayMs = Math.min(this.#retryDelayMs * 2, MAX_RETRY_DELAY_MS);
  }
}
