import { isAllIntent } from '../api/intent.ts';
import type { ToolCall } from '../api/call.ts';
import type { JsonObject } from '../common/json.ts';
import type { LlmReranker } from '../engine/search/model-interfaces.ts';
import type { CircuitBreaker } from './circuit-breaker.ts';
import { runUntilDeadline, type RequestScope } from './connection.ts';
import { formatLlmError, isLlmError } from './llm-errors.ts';
import { findNarrowableParameters } from './narrowing.ts';
import type { Query } from './prompts.ts';
import type { Interpretation, LLMProvider } from './provider.ts';

/** The fraction of the timeout that is reserved for rendering and sending the view. */
const RESERVED_TIME_RATIO = 0.1;
const MAX_RESERVED_MS = 400;
const NARROWING_TIME_RATIO = 0.5;

/** The state shared by all calls to one provider. */
export interface ProviderSession {
  provider: LLMProvider;
  circuitBreaker: CircuitBreaker;
  /** Aborts when the choice of provider changes, or the service closes. */
  closed: AbortSignal;
}

/** The LLM requests of one tool call. Only time spent waiting for the LLM counts towards the timeout. */
export class LlmCall {
  /** The arguments to add to the call, if any. Never rejects, and resolves immediately without `mayNarrow`. */
  readonly narrowing: Promise<JsonObject | undefined>;
  readonly #session: ProviderSession;
  readonly #call: ToolCall;
  readonly #controller = new AbortController();
  readonly #signal: AbortSignal;
  #remainingMs: number;
  /** Set once a request has asked for search terms, even if it failed. */
  #terms?: string[];
  #failure?: string;
  #state: 'unused' | 'in-use' | 'closed' = 'unused';
  #hasResponse = false;

  constructor(session: ProviderSession, call: ToolCall, timeoutMs: number, mayNarrow: boolean) {
    this.#session = session;
    this.#call = call;
    this.#signal = AbortSignal.any([session.closed, this.#controller.signal]);
    this.#remainingMs = timeoutMs - Math.min(timeoutMs * RESERVED_TIME_RATIO, MAX_RESERVED_MS);
    this.narrowing = mayNarrow ? this.#requestNarrowing() : Promise.resolve(undefined);
  }

  /** The user-facing reason why an LLM request failed or was skipped. */
  get failure(): string | undefined {
    return this.#failure;
  }

  /** The timeout runs from `receivedAt`, the Unix time in milliseconds at which the relay received the result. */
  createReranker(receivedAt: number): LlmReranker {
    const deadline = receivedAt + this.#remainingMs;
    return {
      writeStatement: async (question, summary, failedStatement) =>
        (await this.#interpretQuery(deadline, { question, summary, needsStatement: true, failedStatement }))?.statement,
      suggestTerms: async (question, getSummary) =>
        this.#terms ?? (await this.#interpretQuery(deadline, { question, summary: getSummary() }))?.terms,
      selectCandidates: async (question, candidates) => {
        if (candidates.length === 0) return undefined;
        return this.#runRequest(deadline, (scope) =>
          this.#session.provider.filterResponse(question, candidates, scope),
        );
      },
    };
  }

  /** Call when the tool call is answered or cancelled. Aborts pending requests. */
  close(): void {
    if (this.#state === 'in-use') {
      if (this.#hasResponse) this.#session.circuitBreaker.recordSuccess();
      else if (this.#failure !== undefined) this.#session.circuitBreaker.recordFailure(this.#failure);
    }
    this.#state = 'closed';
    this.#controller.abort();
  }

  async #requestNarrowing(): Promise<JsonObject | undefined> {
    const question = this.#call.intent?.trim();
    const parameters = findNarrowableParameters(this.#call);
    if (!question || isAllIntent(question) || !parameters) return undefined;
    const startedAt = Date.now();
    const deadline = startedAt + this.#remainingMs * NARROWING_TIME_RATIO;
    const interpretation = await this.#interpretQuery(deadline, { question, parameters });
    this.#remainingMs -= Date.now() - startedAt;
    return interpretation?.narrowing;
  }

  async #interpretQuery(deadline: number, query: Omit<Query, 'call'>): Promise<Interpretation | undefined> {
    const interpretation = await this.#runRequest(deadline, (scope) =>
      this.#session.provider.interpretQuery({ ...query, call: this.#call }, scope),
    );
    this.#terms = interpretation?.terms ?? this.#terms ?? [];
    return interpretation;
  }

  async #runRequest<T>(deadline: number, request: (scope: RequestScope) => Promise<T>): Promise<T | undefined> {
    if (this.#state === 'closed') return undefined;
    if (deadline <= Date.now()) return this.#abortRequests(this.#failure ?? 'No time was left for the LLM.');
    const rejectionReason = this.#state === 'unused' ? this.#session.circuitBreaker.admitCall(deadline) : undefined;
    if (rejectionReason !== undefined) return this.#abortRequests(rejectionReason);
    this.#state = 'in-use';
    try {
      const answer = await runUntilDeadline(deadline, this.#signal, request);
      this.#hasResponse = true;
      return answer;
    } catch (error) {
      if (this.#signal.aborted) return undefined;
      this.#failure = formatLlmError(error);
      // A model that returns an invalid interpretation may still rerank correctly.
      if (isLlmError(error, 'invalid-reply')) return undefined;
      if (!isLlmError(error, 'budget-exhausted')) this.#session.circuitBreaker.recordFailure(this.#failure);
      else if (this.#hasResponse) this.#session.circuitBreaker.recordSuccess();
      return this.#abortRequests(this.#failure);
    }
  }

  #abortRequests(reason: string): undefined {
    this.#failure = reason;
    this.#state = 'closed';
    this.#controller.abort();
    return undefined;
  }
}
