// The engine's entry point for `winnow_query`, which reads a stored original.
import type { Span } from '../../api/call.ts';
import type { ClientProfile } from '../../api/client-profiles.ts';
import type { QueryReply } from '../../api/engine-service.ts';
import { isAllIntent } from '../../api/intent.ts';
import { formatNoticeTag } from '../../api/markers.ts';
import { WinnowError } from '../../common/errors.ts';
import type { JsonObject } from '../../common/json.ts';
import { createIntentView, type EngineBackends } from '../intent-view.ts';
import type { LazyDocument } from '../lazy-document.ts';
import { parseIntent } from '../search/intent.ts';
import { tryStatement } from '../sql/execute.ts';
import { findTableList, renderTableReply } from '../table/table.ts';
import { renderWithinLimit } from '../values/result-size.ts';
import { truncateLine } from '../view/quote.ts';
import { renderFailure, renderStatement } from '../view/statement-output.ts';
import { ViewBuilder, type RenderedView } from '../view/view-builder.ts';
import { renderLineRange } from './line-range.ts';
import { renderMatches } from './match-query.ts';
import { parseQuery, requireOffsetBelow, type Query } from './query-arguments.ts';

export interface QueryRequest {
  handle: string;
  arguments: JsonObject;
  budget: number;
  client: ClientProfile;
}

export type QueryAnswer = QueryReply & { kept: Span[] };

const MAX_ERROR_LENGTH = 2500;
/** Rows that the caller selected may take this multiple of a view's budget. */
const EXACT_BUDGET_FACTOR = 4;

export async function answerQuery(
  document: LazyDocument,
  request: QueryRequest,
  backends: EngineBackends,
): Promise<QueryAnswer> {
  try {
    return await dispatchQuery(document, parseQuery(request.arguments), request, backends);
  } catch (error) {
    if (!(error instanceof WinnowError)) throw error;
    // A message may name the result's keys, which can contain anything.
    const message = truncateLine(error.message, MAX_ERROR_LENGTH).toWellFormed();
    return { blocks: [`${formatNoticeTag(request.handle)} ${message}`], isError: true, kept: [] };
  }
}

async function dispatchQuery(
  document: LazyDocument,
  query: Query,
  { handle, budget, client }: QueryRequest,
  backends: EngineBackends,
): Promise<QueryAnswer> {
  const { sql, match, offset, intent = '' } = query;
  const pagination = document.getPagination(client);
  const answerWithPage = (number: number): QueryAnswer => ({
    ...pagination.renderPage(handle, number),
    isError: false,
    page: { number, of: pagination.spans.length },
  });
  const answerWithView = ({ text, kept }: RenderedView): QueryAnswer => ({ blocks: [text], kept, isError: false });
  const answerExactly = (render: (budget: number) => RenderedView): QueryAnswer =>
    answerWithView(renderWithinLimit(client, EXACT_BUDGET_FACTOR * budget, render));
  if (query.page !== undefined) return answerWithPage(query.page);
  if (query.lines !== undefined)
    return { ...renderLineRange(document.source, pagination, handle, query.lines), isError: false };

  const schema = document.getSchema();
  if (sql !== undefined) {
    const outcome = await tryStatement(sql, document.getCatalog(), backends.sql, { offset });
    const { result } = outcome;
    if (result) requireOffsetBelow(offset, result.rowCount);
    const keywords = parseIntent(intent).terms.map(({ text }) => text);
    const answer = answerExactly((maxTokens) => {
      const statement = outcome.result
        ? renderStatement(outcome.result, maxTokens, keywords)
        : renderFailure(outcome, maxTokens);
      return new ViewBuilder(schema, maxTokens, statement).render(handle);
    });
    return { ...answer, isError: !result };
  }
  if (match !== undefined)
    return answerExactly((maxTokens) =>
      renderMatches(new ViewBuilder(schema, maxTokens), { ...query, match }, handle, pagination),
    );
  if (isAllIntent(intent) || (offset > 0 && !intent)) {
    const list = findTableList(schema);
    if (!list && offset > 0)
      throw new WinnowError('bad-query', 'This result is not one list, so "all" takes no offset. Read it by page.');
    if (!list) return answerWithPage(1);
    requireOffsetBelow(offset, list.nodes.length);
    const table = renderTableReply(schema, handle, offset, client);
    if (table) return answerWithView(table);
    return answerWithPage(
      offset > 0 ? pagination.findPageNumber(schema.document.sourceStart[list.nodes[offset]!]!) : 1,
    );
  }
  if (offset > 0)
    throw new WinnowError('bad-query', 'offset goes with sql, match or the intent "all", not with a question.');
  return answerWithView(await createIntentView(document, { intent, handle, budget, client, pagination }, backends));
}
