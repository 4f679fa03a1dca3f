// Selects the statement of a view: the caller's, the embedded interpreter's or an LLM's.
import type { ToolCall } from '../api/call.ts';
import { WinnowError } from '../common/errors.ts';
import { formatCount } from '../common/text.ts';
import type { LazyDocument } from './lazy-document.ts';
import { isValidLlmStatement } from './llm-statement-validation.ts';
import { translateQuestion } from './planner/question-to-sql.ts';
import { listQueryableTables, summarizeResult } from './result-summary.ts';
import type { ModelBackends, FailedStatement } from './search/model-interfaces.ts';
import { isCertainlyMatched } from './search/order.ts';
import type { SearchContext } from './search/search-context.ts';
import { tryStatement, type SqlEnvironment, type StatementOutcome } from './sql/execute.ts';
import type { TableCatalog } from './sql/table-catalog.ts';

export type SelectedStatement = StatementOutcome & {
  author: 'caller' | 'embedded' | 'llm';
  /** The line that names the conditions in the question that the statement does not test. */
  coverageLine?: string;
};

export interface StatementRequest {
  needs: string;
  callerSql: string | undefined;
  call?: ToolCall;
  getLexicalContext(): SearchContext;
}

type StatementBackends = ModelBackends & { sql: SqlEnvironment };

/** A statement that exceeded a limit is not repaired, since its repair could take as long again. */
const REPAIRABLE_ERROR_CODES = ['unknown-name', 'bad-sql'];
const MAX_SELECTED_ROW_RATIO = 0.5;
const HANDLE_REFERENCE_PATTERN = /\bwn_\w{8}\b/i;

/** Resolves to undefined when there is no statement. Only the caller's statement is returned with an error. */
export async function selectStatement(
  document: LazyDocument,
  request: StatementRequest,
  backends: StatementBackends,
): Promise<SelectedStatement | undefined> {
  const { needs, callerSql } = request;
  const catalog = document.getCatalog();
  if (callerSql !== undefined) {
    const outcome = await tryStatement(callerSql, catalog, backends.sql);
    const { error } = outcome;
    const isRepairable =
      error && REPAIRABLE_ERROR_CODES.includes(error.code) && !HANDLE_REFERENCE_PATTERN.test(callerSql);
    const repaired = isRepairable
      ? await runLlmStatement(catalog, needs, backends, { sql: callerSql, error: error.message })
      : undefined;
    return repaired ?? { ...outcome, author: 'caller' };
  }
  if (!needs) return undefined;

  const translation = translateQuestion(needs, catalog, request.call);
  const result = translation && (await tryStatement(translation.sql, catalog, backends.sql)).result;
  if (result) {
    // "Open issues" may ask for the rows or for their number, so the reply states both.
    const { rowDescription } = translation;
    const countNotes =
      rowDescription && result.rowCount > 1 ? [`${formatCount(result.rowCount)} ${rowDescription}.`] : [];
    return { result: { ...result, notes: [...countNotes, ...result.notes] }, author: 'embedded' };
  }
  if (!backends.llmReranker || isCertainlyMatched(request.getLexicalContext())) return undefined;
  return runLlmStatement(catalog, needs, backends);
}

/** Resolves to undefined unless the LLM writes a valid statement that reads only this result's tables and finds rows. */
async function runLlmStatement(
  catalog: TableCatalog,
  question: string,
  { llmReranker, sql: environment }: StatementBackends,
  failedStatement?: FailedStatement,
): Promise<SelectedStatement | undefined> {
  if (!llmReranker) return undefined;
  const tables = listQueryableTables(catalog);
  if (tables.length === 0) return undefined;
  const summary = summarizeResult(catalog);
  const { sql, unsettled = [] } = (await llmReranker.writeStatement(question, summary, failedStatement)) ?? {};
  if (!sql || !isValidLlmStatement(sql, { question, callerSql: failedStatement?.sql, summary })) return undefined;

  const { result } = await tryStatement(sql, catalog, {
    ...environment,
    openCatalog: () => Promise.reject(new WinnowError('bad-sql', "An LLM's statement cannot read a handle.")),
  });
  // The LLM received only samples, so an empty output more likely means a wrong literal than a true zero.
  if (!result || result.isEmpty) return undefined;
  if (result.tables.length === 0 || !result.tables.every((table) => tables.includes(table))) return undefined;
  // Such rows answer nothing, and would take the budget of the search.
  const sourceRowCount = Math.max(...result.tables.map(({ definition }) => definition.rowCount));
  const isSelective = result.isAggregate || result.rowCount <= MAX_SELECTED_ROW_RATIO * sourceRowCount;
  if (!isSelective && !failedStatement) return undefined;
  const authorNote = failedStatement
    ? `An LLM repaired your statement, which did not run. ${failedStatement.error}`
    : 'An LLM wrote this statement; check that it fits the question.';
  const phrases = unsettled.map((phrase) => `"${phrase}"`).join(', ');
  return {
    result: { ...result, notes: [authorNote, ...result.notes] },
    author: 'llm',
    ...(phrases && { coverageLine: `Coverage: the statement does not test ${phrases}` }),
  };
}
