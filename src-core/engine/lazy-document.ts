import type { ClientProfile } from '../api/client-profiles.ts';
import { once } from '../common/memoize.ts';
import type { Source } from '../formats/document.ts';
import { WARNING_KEYWORD_PATTERN } from '../formats/envelope.ts';
import { parseDocument } from '../formats/parse-document.ts';
import { inferSchema, type DocumentSchema } from './schema/document-schema.ts';
import { TableCatalog } from './sql/table-catalog.ts';
import { createTokenLimitCheck } from './values/tokens.ts';
import { Pagination } from './view/pages.ts';
import { describeServerWarning } from './view/server-warning.ts';

/** One result and all that is derived from it. Each part is computed at most once, when a reply first needs it. */
export interface LazyDocument {
  source: Source;
  hasMoreTokensThan: (limit: number) => boolean;
  getSchema: () => DocumentSchema;
  getCatalog: () => TableCatalog;
  getPagination: (client: ClientProfile) => Pagination;
}

export function openDocument(source: Source): LazyDocument {
  const paginations = new Map<ClientProfile, Pagination>();
  const getSchema = once(() => inferSchema(parseDocument(source)));
  // The keyword test lets most results be paged without being parsed.
  const describeWarning = (): string =>
    WARNING_KEYWORD_PATTERN.test(source.text) ? describeServerWarning(getSchema()) : '';
  return {
    source,
    hasMoreTokensThan: createTokenLimitCheck(source.text),
    getSchema,
    getCatalog: once(() => new TableCatalog(getSchema())),
    getPagination: (client) =>
      paginations.getOrInsertComputed(client, () => new Pagination(source.text, client, describeWarning)),
  };
}
