import { SqlPool } from './sql-pool.ts';
import type { SqlEnvironment } from '../engine/sql/execute.ts';
import { splitStatement } from '../api/intent.ts';
import type { Span, ToolCall } from '../api/call.ts';
import { getClientProfile } from '../api/client-profiles.ts';
import type { EngineEvent } from '../api/engine-app-service.ts';
import type { PartialResult, QueryReply } from '../api/engine-service.ts';
import { findSourceName } from '../api/path-arguments.ts';
import type { Settings } from '../api/settings.ts';
import { getErrorMessage } from '../common/errors.ts';
import type { JsonObject } from '../common/json.ts';
import { type FilterResult, filterDocument } from '../engine/pipeline.ts';
import { answerQuery } from '../engine/query/answer-query.ts';
import type { LlmCall } from '../providers/llm-service.ts';
import type { Content } from './content.ts';
import { DecisionCache } from './decision-cache.ts';
import { ModelManager } from './model-manager.ts';
import { OriginalCache, type OriginalLease, type ResultMetadata, type OpenOriginal } from './original-cache.ts';
import { describePartialResult } from './partial-result.ts';

export interface EngineEnvironment {
  home: string;
  getSettings: () => Settings;
  emit: (event: EngineEvent) => void;
  /** Receives warnings for the user, which never contain result content. */
  warn: (message: string) => void;
}

export interface FilterJob {
  content: Content;
  call: ToolCall;
  /** The source name to use when no argument of the call is a path or URL. */
  uri?: string;
  /** `callId` and `receivedAt` are set when the job comes from a relay. */
  callId?: string;
  receivedAt?: number;
  signal: AbortSignal;
}

export interface FilterJobResult {
  outcome: FilterResult;
  /** Set unless the result passes whole. */
  partial?: PartialResult;
  metadata: ResultMetadata;
  cacheHit: boolean;
  /** The original's text. Unset on a cache hit. */
  text?: string;
  llmFailure?: string;
}

export interface QueryResult {
  reply: QueryReply & { kept: Span[] };
  original: OpenOriginal;
  handle: string;
  llmFailure?: string;
}

const VOLATILE_SQL_PATTERN = /'now'|current_(?:date|time)|random|\(\s*\)/i;

/** Filters results and answers queries, without history. Every handle that it returns has a stored original. */
export class ResultFilter {
  readonly originals: OriginalCache;
  readonly models: ModelManager;
  readonly #sqlPool = new SqlPool();
  readonly #decisions = new DecisionCache();
  readonly #llmCalls = new Map<string, Promise<LlmCall | undefined>>();
  readonly #environment: EngineEnvironment;

  constructor(environment: EngineEnvironment) {
    const { home, getSettings, emit } = environment;
    this.#environment = environment;
    this.originals = new OriginalCache(home, () => getSettings().retentionDays);
    this.models = new ModelManager(home, getSettings, emit);
  }

  async filter(job: FilterJob): Promise<FilterJobResult> {
    const { server, tool } = job.call;
    this.#prepareSqlProcess(job.call);
    const lease = this.originals.acquire(job.content, {
      server,
      tool: tool.name,
      name: findSourceName(job.call.arguments) ?? job.uri,
      mimeType: job.content.mimeType,
    });
    try {
      const filtered = await this.#computeOutcome(job, lease);
      job.signal.throwIfAborted();
      const canSend = filtered.outcome.decision === 'whole' || (await this.#storeOriginal(lease));
      return canSend ? filtered : { ...filtered, outcome: { decision: 'whole', reason: 'store-failed' } };
    } finally {
      await lease.release();
    }
  }

  #prepareSqlProcess({ intent = '' }: ToolCall): void {
    if (splitStatement(intent).sql) this.#sqlPool.prepare();
  }

  async #storeOriginal(lease: OriginalLease): Promise<boolean> {
    try {
      await lease.store();
      return true;
    } catch (error) {
      this.#environment.warn(`A result passes whole, since its original cannot be stored: ${getErrorMessage(error)}`);
      return false;
    }
  }

  async #computeOutcome(
    { content, call, callId, receivedAt, signal }: FilterJob,
    lease: OriginalLease,
  ): Promise<FilterJobResult> {
    const settings = this.#environment.getSettings();
    const metadata = lease.getMetadata();
    const contentKey = `${metadata.handle} ${content.isError} ${Boolean(content.getStructuredText)}`;
    const cached = this.#decisions.get(contentKey, call, settings);
    if (cached && !(await this.models.hasAnyRecovered(cached.unavailableBackends))) {
      return {
        outcome: cached.outcome,
        partial: cached.partial,
        llmFailure: cached.llmFailure,
        metadata,
        cacheHit: true,
      };
    }

    const budget = settings.llmConfig.maxTokensPerFilter;
    const tokenThreshold = Math.max(settings.tokenThreshold, content.isError ? budget : 0);
    const { document, source } = lease.open();
    const mayFit = source.text.length <= getClientProfile(call.clientName).maxResultSize;
    const structuredText = mayFit ? content.getStructuredText?.() : undefined;
    const request = { call, handle: metadata.handle, tokenThreshold, budget, isError: content.isError, structuredText };
    const llmCall = await (this.#llmCalls.get(callId ?? '') ?? this.#startLlmCall(call, false));
    let isCacheable = true;
    const sql = this.createSqlEnvironment(signal, () => (isCacheable = false));
    const modelRequest = { llmCall, startedAt: receivedAt ?? Date.now(), signal };
    const run = await this.models.runWithBackends(modelRequest, (backends) =>
      filterDocument(document, request, { ...backends, sql }),
    );
    const { result: outcome, unavailableBackends, llmFailure } = run;
    const partial = outcome.decision === 'whole' ? undefined : describePartialResult(call, document, outcome);
    if (isCacheable)
      this.#decisions.set(contentKey, call, settings, { outcome, partial, unavailableBackends, llmFailure });
    if (outcome.decision !== 'whole' && outcome.llmHelped === false && llmFailure === undefined) {
      this.#decisions.markLlmUnhelpful(call, settings);
    }
    return { outcome, partial, metadata, cacheHit: false, text: source.text, llmFailure };
  }

  /** Starts the LLM call and the SQL process in parallel with the server's call. Returns the arguments to add to the call, if any. */
  async callStarted(
    callId: string,
    call: ToolCall,
    mayNarrow: boolean,
    callSignal: AbortSignal,
  ): Promise<JsonObject | undefined> {
    callSignal.throwIfAborted();
    this.#prepareSqlProcess(call);
    const starting = this.#startLlmCall(call, mayNarrow);
    this.#llmCalls.set(callId, starting);
    callSignal.addEventListener('abort', () => {
      this.#llmCalls.delete(callId);
      starting.then((llmCall) => llmCall?.close()).catch(() => undefined);
    });
    return (await starting)?.narrowing;
  }

  async #startLlmCall(call: ToolCall, mayNarrow: boolean): Promise<LlmCall | undefined> {
    const wasUnhelpful = !mayNarrow && this.#decisions.wasLlmUnhelpful(call, this.#environment.getSettings());
    return wasUnhelpful ? undefined : this.models.startLlmCall(call, mayNarrow);
  }

  /** Takes the arguments of `winnow_query`. Rejects with the code `unknown-handle` when there is no such original. */
  async query(queryArguments: JsonObject, signal: AbortSignal, clientName: string | undefined): Promise<QueryResult> {
    const startedAt = Date.now();
    const { handle: handleArgument, intent } = queryArguments;
    // A model may copy the whole notice tag.
    const handle =
      typeof handleArgument === 'string' ? handleArgument.trim().replace(/^\[?(?:winnow )?(\w+)\]?$/, '$1') : '';
    if (queryArguments['sql']) this.#sqlPool.prepare();
    const original = await this.originals.open(handle);
    const { server, tool, document } = original;
    const call = { server, tool: { name: tool, readOnly: true }, arguments: {}, serverCanWrite: false };
    const llmCall = typeof intent === 'string' ? await this.models.startLlmCall({ ...call, intent }) : undefined;
    const budget = this.#environment.getSettings().llmConfig.maxTokensPerFilter;
    const request = { handle, arguments: queryArguments, budget, client: getClientProfile(clientName) };
    const run = await this.models.runWithBackends({ llmCall, startedAt, signal }, (backends) =>
      answerQuery(document, request, { ...backends, sql: this.createSqlEnvironment(signal) }),
    );
    return { reply: run.result, original, handle, llmFailure: run.llmFailure };
  }

  /** `onVolatileOutput` is called when a statement's output depends on more than its result: another handle, or a limit. */
  createSqlEnvironment(signal: AbortSignal, onVolatileOutput?: () => void): SqlEnvironment {
    return {
      runSelect: (request, tables) => {
        if (VOLATILE_SQL_PATTERN.test(request.sql)) onVolatileOutput?.();
        return this.#sqlPool.runSelect(request, tables, signal).catch((error: unknown) => {
          onVolatileOutput?.();
          throw error;
        });
      },
      openCatalog: async (handle) => {
        onVolatileOutput?.();
        return (await this.originals.open(handle)).document.getCatalog();
      },
    };
  }

  async close(): Promise<void> {
    this.#sqlPool.clear();
    await this.models.close();
  }

  /** Clears all result data from memory. */
  clearCaches(): void {
    this.#decisions.clear();
    this.originals.clear();
    this.#sqlPool.clear();
  }
}
