import { setTimeout as sleep } from 'node:timers/promises';
import type { LlmChoice } from '../api/llm.ts';
import { raceAbort, runWithTimeout } from '../common/async.ts';
import type { JsonObject } from '../common/json.ts';
import { assertDestinationsAgreed, type ProviderContext } from './destinations.ts';
import { createLlmError, isLlmError } from './llm-errors.ts';
import { estimateTextTokens, estimatePromptTokens } from './prompts.ts';
import { parseReply } from './reply-validation.ts';
import { openTransport } from './transports/open-transport.ts';
import type { Model, Prompt, Transport } from './transports/transport.ts';
import PQueue from 'p-queue';

const MODEL_INFO_TTL_MS = 60_000;
const DESCRIBE_TIMEOUT_MS = 30_000;
/** Ollama cancels loading a model when its client disconnects, so loading must outlive the call that started it. */
const LOAD_TIMEOUT_MS = 180_000;
const RETRY_DELAY_MS = 250;

const TEMPLATE_TOKENS = 64;
const MAX_PROMPT_TOKENS = 24_000;
const INITIAL_PROMPT_TOKENS = 2500;
export const MIN_PROMPT_TOKENS = 700;
/** Generating one token takes about as long as processing this many prompt tokens. */
const REPLY_TOKEN_COST = 6;
/** The fraction of the remaining time that one request is sized for. */
export const REQUEST_TIME_RATIO = 0.5;
/** After a context overflow, later prompts are limited to this fraction of the rejected one. */
const OVERFLOW_SHRINK_FACTOR = 0.6;
/** A request that timed out would have taken longer; its elapsed time is multiplied by this estimate. */
const TIMEOUT_LATENCY_FACTOR = 1.5;

/** The maximum prompt size, in tokens, under each of the two constraints. */
export interface PromptLimits {
  contextLimit: number;
  latencyLimit: number;
}

/** The time limit and cancellation of one LLM request. */
export interface RequestScope {
  /** Aborts at the deadline, with a `timeout` error, or when the request is cancelled. */
  signal: AbortSignal;
  /** Unix time in milliseconds. */
  deadline: number;
}

interface ResolvedModel {
  transport: Transport;
  model: Model;
}

/** A connection to one model on one server, with its request queue, context limit and latency estimate. */
export class Connection {
  readonly #choice: LlmChoice;
  readonly #context: ProviderContext;
  readonly #closed: AbortSignal;
  readonly #queue = new PQueue({ concurrency: 1 });
  #transport?: Transport;
  #resolvedModel?: { ready: Promise<ResolvedModel>; expiresAt: number };
  #loading?: Promise<void>;
  #maxPromptTokens = MAX_PROMPT_TOKENS;
  #msPerToken?: number;

  constructor(choice: LlmChoice, context: ProviderContext, closed: AbortSignal) {
    this.#choice = choice;
    this.#context = context;
    this.#closed = closed;
  }

  /** Resolves when the model is loaded. Sends no data. */
  async warmUp(): Promise<void> {
    await this.#connect();
    await this.#loading;
  }

  /** Computes the prompt sizes that fit the context window and, at the measured latency, the time until `deadline`. */
  async computePromptLimits({ signal, deadline }: RequestScope): Promise<PromptLimits> {
    const { transport, model } = await raceAbort(this.#connect(), signal);
    const contextLimit = Math.min(model.contextTokens - model.replyTokens - TEMPLATE_TOKENS, this.#maxPromptTokens);
    if (transport.isHosted) return { contextLimit, latencyLimit: contextLimit };
    const latencyLimit = this.#msPerToken
      ? ((deadline - Date.now()) * REQUEST_TIME_RATIO) / this.#msPerToken
      : INITIAL_PROMPT_TOKENS;
    return { contextLimit, latencyLimit };
  }

  /** Lowers the token limit after `prompt` overflowed. Returns false when it was already at `MIN_PROMPT_TOKENS`. */
  reducePromptLimit(prompt: Prompt): boolean {
    const tokens = Math.min(estimatePromptTokens(prompt), this.#maxPromptTokens);
    this.#maxPromptTokens = Math.max(MIN_PROMPT_TOKENS, tokens * OVERFLOW_SHRINK_FACTOR);
    return tokens > MIN_PROMPT_TOKENS;
  }

  async sendPrompt(prompt: Prompt, { signal, deadline }: RequestScope): Promise<JsonObject> {
    const resolvedModel = await raceAbort(this.#connect(), signal);
    const queuedAt = Date.now();
    let startedAt: number | undefined;
    let wasCold = false;
    const recordLatency = (reply: string, factor: number): void => {
      if (wasCold || startedAt === undefined) return;
      const measured =
        (factor * (Date.now() - startedAt)) /
        (estimatePromptTokens(prompt) + REPLY_TOKEN_COST * estimateTextTokens(reply));
      this.#msPerToken = Math.max(measured, ((this.#msPerToken ?? measured) + measured) / 2);
    };
    const runRequest = (): Promise<string> => {
      startedAt = Date.now();
      wasCold = this.#loading !== undefined;
      return completeWithRetry(resolvedModel, prompt, signal);
    };
    try {
      const reply = await this.#queue.add(runRequest, { signal });
      recordLatency(reply, 1);
      return parseReply(reply);
    } catch (error) {
      if (isLlmError(error, 'unavailable', 'model')) this.#resolvedModel = undefined;
      if (!isLlmError(error, 'timeout')) throw error;
      if (this.#loading)
        throw createLlmError('timeout', 'The model was still loading. Later calls will find it ready.');
      if (startedAt === undefined || startedAt - queuedAt > deadline - startedAt) {
        throw createLlmError('budget-exhausted', 'The LLM was busy with other calls.');
      }
      recordLatency('', TIMEOUT_LATENCY_FACTOR);
      throw error;
    }
  }

  #connect(): Promise<ResolvedModel> {
    if (this.#resolvedModel && this.#resolvedModel.expiresAt > Date.now()) return this.#resolvedModel.ready;
    const ready = runUntilDeadline(Date.now() + DESCRIBE_TIMEOUT_MS, this.#closed, ({ signal }) =>
      this.#resolveModel(signal),
    );
    this.#resolvedModel = { ready, expiresAt: Date.now() + MODEL_INFO_TTL_MS };
    ready.catch(() => (this.#resolvedModel = undefined));
    return ready;
  }

  async #resolveModel(signal: AbortSignal): Promise<ResolvedModel> {
    const transport = (this.#transport ??= await openTransport(this.#choice, this.#context));
    this.#queue.concurrency = transport.concurrency;
    const model = await transport.describeModel(this.#choice.model, signal);
    assertDestinationsAgreed([model.destination], this.#context.agreedDestinations);
    if (transport.warmUp) {
      // A loading error is ignored here, because the first request fails with the same error and reports it.
      this.#loading ??= runUntilDeadline(Date.now() + LOAD_TIMEOUT_MS, this.#closed, async (scope) =>
        transport.warmUp?.(model, scope.signal),
      )
        .catch(() => {})
        .finally(() => (this.#loading = undefined));
    }
    return { transport, model };
  }
}

async function completeWithRetry(
  { transport, model }: ResolvedModel,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<string> {
  try {
    return await transport.complete(prompt, model, signal);
  } catch (error) {
    if (!isLlmError(error, 'transient')) throw error;
    await sleep(RETRY_DELAY_MS, undefined, { signal });
    return transport.complete(prompt, model, signal);
  }
}

export async function runUntilDeadline<T>(
  deadline: number,
  cancelSignal: AbortSignal,
  task: (scope: RequestScope) => Promise<T>,
): Promise<T> {
  cancelSignal.throwIfAborted();
  const createError = (): Error =>
    createLlmError('timeout', 'The LLM did not answer in time. Choose a faster model, or allow it more time.');
  const options = { timeoutMs: deadline - Date.now(), signals: [cancelSignal], createError };
  return runWithTimeout(options, (signal) => task({ signal, deadline }));
}
