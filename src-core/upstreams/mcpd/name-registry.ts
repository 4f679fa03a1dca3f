import { createHash } from 'node:crypto';

/** The lowest limit among clients. */
const MAX_NAME_LENGTH = 64;
const DIGEST_LENGTH = 6;
const QUALIFIED_URI_PATTERN = /^mcpd:\/\/([^/]+)\/(.*)$/s;

/** A tool, prompt, resource or template of one server. */
export interface CatalogItem {
  server: string;
  /** The item's name, URI or URI template on that server. */
  key: string;
  json: string;
}

export const qualifyUri = (server: string, uri: string): string => `mcpd://${encodeURIComponent(server)}/${uri}`;

export function parseQualifiedUri(uri: string): { server: string; key: string } | undefined {
  const [, server, key] = QUALIFIED_URI_PATTERN.exec(uri) ?? [];
  return server && key ? { server: decodeURIComponent(server), key } : undefined;
}

/** Assigns public names to one kind of item. An assigned name never refers to a different item later. */
export class NameRegistry {
  readonly #hasUriKeys: boolean;
  readonly #itemsByName = new Map<string, CatalogItem>();
  readonly #conflictingKeys = new Set<string>();

  constructor(hasUriKeys: boolean) {
    this.#hasUriKeys = hasUriKeys;
  }

  findItem(name: string): CatalogItem | undefined {
    return this.#itemsByName.get(name);
  }

  /** An item's name is its `key`, or is qualified with its server's name once two servers have used that key. */
  assignNames(items: CatalogItem[]): Map<string, CatalogItem> {
    const serversByKey = new Map<string, string>();
    for (const item of items) {
      const hasConflict = (serversByKey.get(item.key) ?? item.server) !== item.server;
      if (hasConflict || !this.#isAvailable(item.key, item)) this.#conflictingKeys.add(item.key);
      serversByKey.set(item.key, item.server);
    }
    const assigned = new Map<string, CatalogItem>();
    for (const item of items) {
      const name = this.#conflictingKeys.has(item.key) ? this.#qualifyName(item, serversByKey) : item.key;
      this.#itemsByName.set(name, item);
      assigned.set(name, item);
    }
    return assigned;
  }

  #isAvailable(name: string, item: CatalogItem): boolean {
    const existing = this.#itemsByName.get(name) ?? item;
    return existing.server === item.server && existing.key === item.key;
  }

  #qualifyName(item: CatalogItem, serversByKey: Map<string, string>): string {
    if (this.#hasUriKeys) return qualifyUri(item.server, item.key);
    const name = `${item.server}__${item.key}`;
    const sanitizedName = name.replaceAll(/[^\w-]/g, '_');
    if (
      sanitizedName === name &&
      name.length <= MAX_NAME_LENGTH &&
      !serversByKey.has(name) &&
      this.#isAvailable(name, item)
    )
      return name;
    const digest = createHash('sha256').update(`${item.server}\0${item.key}`).digest('hex').slice(0, DIGEST_LENGTH);
    return `${sanitizedName.slice(0, MAX_NAME_LENGTH - digest.length - 1)}_${digest}`;
  }
}
