// From an intent to its view: runs the statement, if there is one, then searches for the needs and composes both.
import type { ToolCall } from '../api/call.ts';
import type { ClientProfile } from '../api/client-profiles.ts';
import { isAllIntent, splitStatement } from '../api/intent.ts';
import { once } from '../common/memoize.ts';
import type { LazyDocument } from './lazy-document.ts';
import { rerankWithLlm, type RerankResult } from './llm-rerank.ts';
import type { ModelBackends } from './search/model-interfaces.ts';
import { isCertainlyMatched, orderMatches, type RankedMatch } from './search/order.ts';
import { createSearchContext, type SearchContext } from './search/search-context.ts';
import { searchSemantically } from './search/semantic-search.ts';
import { selectStatement, type SelectedStatement } from './select-statement.ts';
import type { SqlEnvironment } from './sql/execute.ts';
import { findTableList, renderTableReply } from './table/table.ts';
import { renderWithinLimit } from './values/result-size.ts';
import { countTokens, isCertainlyOverTokenLimit } from './values/tokens.ts';
import { addNode } from './view/add-nodes.ts';
import { addAnswer, addBestMatches } from './view/answer.ts';
import { addColumnList } from './view/column-list.ts';
import { createCoverageFormatter } from './view/coverage.ts';
import { addExtremes } from './view/extremes.ts';
import { describeMatchQuality, formatDocumentNotes } from './view/notice.ts';
import type { Pagination } from './view/pages.ts';
import { addPinnedContent } from './view/pinned.ts';
import { renderFailure, renderStatement } from './view/statement-output.ts';
import { ViewBuilder, type MeasuredView } from './view/view-builder.ts';
import { BUDGET_INCREMENT, BUDGET_SHARE } from './view/weights.ts';

export interface EngineBackends extends ModelBackends {
  sql: SqlEnvironment;
}

export interface ViewRequest {
  intent: string;
  handle: string;
  budget: number;
  client: ClientProfile;
  pagination: Pagination;
  /** The call that returned the result. Unset in a follow-up query. */
  call?: ToolCall;
}

export interface IntentView extends MeasuredView {
  hasMatches: boolean;
  /** A statement computed values that the original does not contain. */
  hasComputedValues: boolean;
  llmHelped?: boolean;
}

interface ViewContent {
  statement: SelectedStatement | undefined;
  context: SearchContext;
  /** Unset when the statement's output is the whole answer. */
  matches?: RankedMatch[];
  rerankResult?: RerankResult;
}

/** Target lengths in characters. The LLM ranked a short preview, so the view contains at least as much. */
const LLM_MATCH_LENGTHS = [500, 500, 500];
const DEFAULT_LLM_MATCH_LENGTH = 300;
/** A result with more characters of values for each token of the budget is not tried as a complete table. */
const MAX_TABLE_CHARACTERS_PER_TOKEN = 8;
const TEXT_SEARCH_PATTERN = /\bwhere\b.*\b(?:like|glob|regexp|instr)\b/i;

export async function createIntentView(
  document: LazyDocument,
  request: ViewRequest,
  backends: EngineBackends,
): Promise<IntentView> {
  const { needs: writtenNeeds, sql: callerSql, hasMoreStatements } = splitStatement(request.intent);
  const needs = isAllIntent(writtenNeeds) ? '' : writtenNeeds;
  const getLexicalContext = once(() => createSearchContext(document.getSchema(), needs));
  const statement = await selectStatement(
    document,
    { needs, callerSql, call: request.call, getLexicalContext },
    backends,
  );
  if (hasMoreStatements)
    statement?.result?.notes.unshift('Only the first statement ran. Send each other one to winnow_query as sql.');
  const renderContent = (content: ViewContent): IntentView => ({
    ...renderWithinLimit(request.client, request.budget, (budget) =>
      composeView(document, { ...request, intent: needs, budget }, content),
    ),
    llmHelped: statement?.author === 'llm' ? true : undefined,
  });

  if (statement && isWholeAnswer(statement, needs))
    return renderContent({ statement, context: createSearchContext(document.getSchema(), '') });

  const lexicalContext = getLexicalContext();
  const completeTable = !statement && !isCertainlyMatched(lexicalContext) && renderCompleteTable(document, request);
  if (completeTable) return completeTable;

  const { semanticScorer, llmReranker } = backends;
  const semanticResult =
    semanticScorer && !hasAnswerRows(statement, needs)
      ? await searchSemantically(lexicalContext, semanticScorer)
      : undefined;
  const context = semanticResult?.context ?? lexicalContext;
  const matches = semanticResult?.rankedMatches ?? orderMatches(context, context.ranking.matches);
  const view = renderContent({ statement, context, matches });
  if (!llmReranker || !needs || isCertainlyMatched(context)) return view;

  const rerankResult = await rerankWithLlm(context, matches, llmReranker);
  const rerankedView = renderContent({ statement, context, matches: rerankResult.retainedMatches, rerankResult });
  return { ...rerankedView, llmHelped: view.llmHelped || rerankedView.text !== view.text };
}

/** Returns the whole list in compact form, when that fits the budget. */
function renderCompleteTable(document: LazyDocument, { handle, client, budget }: ViewRequest): IntentView | undefined {
  const schema = document.getSchema();
  if (schema.document.text.length > MAX_TABLE_CHARACTERS_PER_TOKEN * budget || !findTableList(schema)) return undefined;
  const table = renderTableReply(schema, handle, 0, client);
  if (table?.kept[0]?.end !== document.source.text.length || isCertainlyOverTokenLimit(table.text, budget))
    return undefined;
  const tokens = countTokens(table.text);
  return tokens <= budget ? { ...table, tokens, hasMatches: true, hasComputedValues: false } : undefined;
}

/** True when the caller's rows answer the only need, so that a search is only a check. An inferred list may be a misreading. */
const hasAnswerRows = (statement: SelectedStatement | undefined, needs: string): boolean =>
  statement?.result?.isEmpty === false && statement.author === 'caller' && !needs.includes('\n');

/** The search is skipped unless the statement may have missed the answer: it was inferred, or seeks words in text. */
function isWholeAnswer({ result, author }: SelectedStatement, needs: string): boolean {
  if (!result || result.isEmpty) return false;
  if (needs === '') return true;
  if (needs.includes('\n') || author === 'llm') return false;
  return result.isAggregate || (author === 'caller' && !TEXT_SEARCH_PATTERN.test(result.sql));
}

function composeView(
  document: LazyDocument,
  request: ViewRequest,
  { statement, context, matches, rerankResult }: ViewContent,
): IntentView {
  const { intent, handle, budget, pagination } = request;
  const result = statement?.result;
  const keywords = context.question.terms.map(({ text }) => text);
  // An LLM's statement may be wrong, so its output is added to the search and never replaces it.
  const isLlmAuthor = statement?.author === 'llm';
  const statementShare =
    matches && (isLlmAuthor || intent.includes('\n')) ? BUDGET_SHARE.statementAmongNeeds : BUDGET_SHARE.statement;
  const renderedStatement =
    statement &&
    (statement.result
      ? renderStatement(statement.result, statementShare * budget, keywords)
      : renderFailure(statement, budget));
  const view = new ViewBuilder(context.schema, budget, renderedStatement);
  const hasRows = result !== undefined && !result.isEmpty;
  const hasComputedValues = hasRows && result.columns.some(({ source }) => !source);
  addPinnedContent(view, context, pagination);
  if (!matches) return { ...view.render(handle), hasMatches: true, hasComputedValues };

  // A statement's output has the document's notes already.
  if (!result) for (const line of formatDocumentNotes(context.schema)) view.addSummaryLine(line);
  if (!renderedStatement?.listsColumns) addColumnList(view, document.getCatalog());
  if (statement?.coverageLine) view.addSummaryLine(statement.coverageLine);
  const selectedMatches = rerankResult?.selectedMatches ?? [];
  const qualityNote = intent && !hasRows && describeMatchQuality(context, matches.length > 0);
  if (qualityNote) view.addSummaryLine(qualityNote);
  const formatCoverage = hasAnswerRows(statement, intent) ? undefined : createCoverageFormatter(context);
  view.usedTokens += countTokens(formatCoverage?.([]) ?? '');
  // An LLM's selection may be wrong, so it gets a part of the budget and never replaces the rest.
  if (selectedMatches.length > 0 && matches.length === 0)
    view.addSummaryLine("Some of what follows is an LLM's choice.");
  const tokenLimit = view.usedTokens + BUDGET_INCREMENT.llmMatches * budget;
  for (const [rank, { node, duplicateEntries }] of selectedMatches.entries()) {
    const targetLength = LLM_MATCH_LENGTHS[rank] ?? DEFAULT_LLM_MATCH_LENGTH;
    addNode(view, rerankResult!.context, node, { targetLength, duplicates: duplicateEntries, tokenLimit });
  }
  if (!hasRows) addExtremes(view, context, document.getCatalog());
  if (hasRows && statement?.author === 'embedded' && !intent.includes('\n'))
    view.limitBudget(view.usedTokens + BUDGET_INCREMENT.besideInferredStatement * budget);
  if (formatCoverage) addAnswer(view, context, matches);
  else {
    view.limitBudget(view.usedTokens + BUDGET_INCREMENT.besideStatement * budget);
    addBestMatches(view, context, matches);
  }
  return {
    ...view.render(handle, formatCoverage),
    hasMatches: hasRows || matches.length + selectedMatches.length > 0,
    hasComputedValues,
  };
}
