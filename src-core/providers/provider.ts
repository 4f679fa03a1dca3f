import type { LlmName } from '../api/llm.ts';
import type { JsonObject } from '../common/json.ts';
import type { Candidate, LlmStatement } from '../engine/search/model-interfaces.ts';
import {
  type Connection,
  MIN_PROMPT_TOKENS,
  REQUEST_TIME_RATIO,
  type PromptLimits,
  type RequestScope,
} from './connection.ts';
import { createLlmError, isLlmError } from './llm-errors.ts';
import { validateNarrowing } from './narrowing.ts';
import {
  type Query,
  serializePromptData,
  truncateText,
  estimateTextTokens,
  createRerankPrompt,
  createQueryPrompt,
  estimatePromptTokens,
} from './prompts.ts';
import { validateStatementReply, validateTerms, validateIds, createInvalidReplyError } from './reply-validation.ts';

/** With `MAX_TOKENS_PER_CALL`, bounds the cost of one call. */
const MAX_BATCH_COUNT = 6;
const MAX_TOKENS_PER_CALL = 32_000;
/** The ids of a whole batch must fit in one reply. */
const MAX_BATCH_SIZE = 60;
const MAX_QUERY_TOKENS = 4000;
/** A safety margin for truncation, since tokens are not spread evenly over a text. */
const TRUNCATION_FACTOR = 0.8;

export interface Interpretation {
  terms: string[];
  /** Set when the query has `needsStatement`. */
  statement?: LlmStatement;
  /** Arguments to add to the call, when the query offered `parameters`. */
  narrowing?: JsonObject;
}

export interface Selection {
  evaluatedIds: number[];
  selectedIds: number[];
}

/** Methods return validated replies, settle by the deadline, and reject with an error from `createLlmError`. */
export interface LLMProvider {
  name: LlmName;
  interpretQuery(query: Query, scope: RequestScope): Promise<Interpretation>;
  /** `candidates` are in descending rank order; as many are evaluated as the deadline allows. */
  filterResponse(question: string, candidates: Candidate[], scope: RequestScope): Promise<Selection>;
}

export function createProvider(name: LlmName, connection: Connection): LLMProvider {
  return {
    name,
    interpretQuery: (query, scope) => interpretQuery(connection, query, scope),
    filterResponse: (question, candidates, scope) => selectCandidates(connection, question, candidates, scope),
  };
}

const computePromptSize = ({ contextLimit, latencyLimit }: PromptLimits): number =>
  Math.min(contextLimit, Math.max(latencyLimit, MIN_PROMPT_TOKENS));

async function interpretQuery(connection: Connection, query: Query, scope: RequestScope): Promise<Interpretation> {
  const prompt = createQueryPrompt(
    query,
    Math.min(computePromptSize(await connection.computePromptLimits(scope)), MAX_QUERY_TOKENS),
  );
  try {
    const reply = await connection.sendPrompt(prompt, scope);
    if (!['terms', 'sql', 'arguments'].some((key) => key in reply)) throw createInvalidReplyError();
    return {
      terms: validateTerms(reply),
      statement: query.needsStatement ? validateStatementReply(reply, query.question) : undefined,
      narrowing: query.parameters && validateNarrowing(reply['arguments'], query.call, query.question),
    };
  } catch (error) {
    if (isLlmError(error, 'overflow') && connection.reducePromptLimit(prompt))
      return interpretQuery(connection, query, scope);
    throw error;
  }
}

async function selectCandidates(
  connection: Connection,
  question: string,
  candidates: Candidate[],
  scope: RequestScope,
): Promise<Selection> {
  const selection: Selection = { evaluatedIds: [], selectedIds: [] };
  const overheadTokens = estimatePromptTokens(createRerankPrompt(question, []));
  let [processedCount, batchCount, usedTokens] = [0, 0, 0];
  while (
    processedCount < candidates.length &&
    batchCount < MAX_BATCH_COUNT &&
    usedTokens + MIN_PROMPT_TOKENS < MAX_TOKENS_PER_CALL
  ) {
    try {
      const limits = await connection.computePromptLimits(scope);
      if (processedCount > 0 && limits.latencyLimit < MIN_PROMPT_TOKENS) break;
      // The request would time out, and open the circuit breaker for a model that is fast enough for `interpretQuery`.
      if (limits.latencyLimit < MIN_PROMPT_TOKENS * REQUEST_TIME_RATIO) {
        throw createLlmError('budget-exhausted', 'Too little time was left for the LLM to choose among the matches.');
      }
      const maxTokens = Math.min(computePromptSize(limits), MAX_TOKENS_PER_CALL - usedTokens) - overheadTokens;
      const { batch, isTruncated } = takeBatch(
        candidates.slice(processedCount, processedCount + MAX_BATCH_SIZE),
        maxTokens,
      );
      const prompt = createRerankPrompt(question, batch);
      const reply = await connection.sendPrompt(prompt, scope).catch((error: unknown) => {
        if (isLlmError(error, 'overflow') && connection.reducePromptLimit(prompt)) return undefined;
        throw error;
      });
      if (!reply) continue;
      const offeredIds = batch.map(({ id }) => id);
      const chosen = validateIds(reply, offeredIds);
      selection.selectedIds.push(...chosen);
      // The answer may be in the truncated part, so a truncated candidate counts as seen only if it was chosen.
      selection.evaluatedIds.push(...(isTruncated ? chosen : offeredIds));
      [processedCount, batchCount, usedTokens] = [
        processedCount + batch.length,
        batchCount + 1,
        usedTokens + estimatePromptTokens(prompt),
      ];
    } catch (error) {
      // Keep the selection from the earlier batches, which had the top-ranked candidates.
      if (processedCount > 0) break;
      throw error;
    }
  }
  return selection;
}

/** Returns the leading `candidates` that fit in `maxTokens`, or the first one truncated if it alone is too large. */
function takeBatch(candidates: Candidate[], maxTokens: number): { batch: Candidate[]; isTruncated: boolean } {
  const batch: Candidate[] = [];
  let remainingTokens = maxTokens;
  for (const { id, text } of candidates) {
    const size = estimateTextTokens(serializePromptData({ id, text })) + 1;
    if (size > remainingTokens && batch.length > 0) break;
    if (size > remainingTokens) {
      const maxLength = Math.max(0, Math.floor((TRUNCATION_FACTOR * text.length * remainingTokens) / size));
      return { batch: [{ id, text: truncateText(text, maxLength) }], isTruncated: true };
    }
    batch.push({ id, text });
    remainingTokens -= size;
  }
  return { batch, isTruncated: false };
}
