import type { ToolCall } from '../api/call.ts';
import { getClientProfile, isKnownClient } from '../api/client-profiles.ts';
import type { Reason } from '../api/decision.ts';
import type { CallReport, EngineService } from '../api/engine-service.ts';
import { splitStatement } from '../api/intent.ts';
import { hasPlaceholder } from '../api/secret-placeholder.ts';
import { getRule, isFiltering, type Settings } from '../api/settings.ts';
import { runWithTimeout, waitForSettlement } from '../common/async.ts';
import { getErrorCode } from '../common/errors.ts';
import { toObject, type JsonObject } from '../common/json.ts';
import { removeMember } from '../jsonrpc/json-edits.ts';
import { createCallKey, createTextResultLine, type Reply } from '../jsonrpc/messages.ts';
import { scheduleGarbageCollection } from '../system/garbage-collection.ts';
import type { CatalogLoader } from './catalog-loader.ts';
import type { Catalog } from './catalog.ts';
import { appendDefinition, type DefinitionGate } from './definitions/definition-gate.ts';
import type { ListingPolicy } from './definitions/listing-policy.ts';
import type { Recipient } from './guard/partial-reads.ts';
import type { GuardedCall, Stop, WriteGuard } from './guard/write-guard.ts';
import { addNarrowingNotice, createNarrowedLine, isFailedOrEmpty, selectAllowedNarrowing } from './narrowing.ts';
import type { PendingRequest } from './pending-request.ts';
import type { Reporter } from './reporter.ts';
import {
  isFinalResult,
  isWithinClientLimit,
  isWithinTokenThreshold,
  parseResultText,
  type ResultText,
} from './result-size.ts';
import { PLACEHOLDER_REFUSAL, type SecretMasking } from './secret-masking.ts';
import type { ServerConnection } from './server-connection.ts';
import { computeFilterTimeout } from './timeouts.ts';

const MAX_NARROWED_CALL_COUNT = 32;
const NARROWING_MARGIN_MS = 1000;
/** A longer error is filtered like any result, and gains no definition. */
const MAX_ARGUMENT_ERROR_BYTES = 6000;
/** A stop is held back this long, so that calls which were sent together with it arrive before it is delivered. */
const STOP_DELAY_MS = 250;
/** Matches the `_meta` keys under which agent clients pass the id that their model gave the call. */
const MODEL_CALL_ID_PATTERN = /(?:tool_?use|call)_?id$/i;
/** A request with one of these continues a call that has already started. */
const CONTINUATION_PARAMS = ['inputResponses', 'requestState'];
let callCount = 0;

/** The state that all calls of one relay share. */
export interface CallContext {
  relayId: string;
  serverName: string;
  getSettings(): Settings;
  engine: EngineService;
  server: ServerConnection;
  masking: SecretMasking;
  catalog: Catalog;
  catalogLoader: CatalogLoader;
  listingPolicy: ListingPolicy;
  definitionGate: DefinitionGate;
  guard: WriteGuard;
  reporter: Reporter;
  /** Keys of recently narrowed calls. A repeat is forwarded unchanged. */
  narrowedCallKeys: string[];
  /** Aborts when the relay is about to exit, so that pending results are forwarded unfiltered immediately. */
  shutdownSignal: AbortSignal;
}

interface PassThrough {
  /** Unset when the engine chose to pass the result and has logged that. */
  reason?: Reason;
  /** Set when the result was already measured against the client's limit. */
  isWithinLimit?: boolean;
  resultText?: ResultText;
}

export const getRecipient = ({ relayId }: CallContext, { clientName }: PendingRequest): Recipient => ({
  relayId,
  processId: process.pid,
  clientName,
});

/** One `tools/call`, from the client's request to its reply. */
export class RelayedCall {
  readonly #context: CallContext;
  readonly #request: PendingRequest;
  readonly #toolName: string;
  readonly #settings: Settings;
  readonly #sequenceNumber = ++callCount;
  readonly #startedAt = performance.now();
  readonly #receivedAt = Date.now();
  #arguments: JsonObject;
  #intent: string | undefined;
  #narrowing: JsonObject | undefined;
  #maskedKinds: string[] | undefined;
  #addedMs = 0;

  constructor(context: CallContext, request: PendingRequest, toolName: string) {
    this.#context = context;
    this.#request = request;
    this.#toolName = toolName;
    this.#settings = context.getSettings();
    this.#arguments = toObject(request.params['arguments']);
  }

  start(): void {
    const { catalogLoader, listingPolicy } = this.#context;
    if (listingPolicy.isHidden(this.#toolName, this.#settings)) {
      const message = `The user has hidden ${this.#toolName} in Winnow, so this call did not run.`;
      return this.#refuseCall(message, 'hidden');
    }
    // Only the tool's definition determines whether `intent` is Winnow's argument or the tool's.
    const needsDefinition = 'intent' in this.#arguments || listingPolicy.isBrief(this.#settings);
    const loading = needsDefinition && catalogLoader.loadTool(this.#toolName, this.#request.params);
    if (loading) void loading.then(() => (this.#request.isOpen ? this.#checkCall() : undefined));
    else this.#checkCall();
  }

  #checkCall(): void {
    const { catalog, definitionGate, guard } = this.#context;
    const { params } = this.#request;
    const { stripsIntent, canModify, fullDefinition } = catalog.getTool(this.#toolName);
    const line = stripsIntent && 'intent' in this.#arguments ? this.#extractIntent() : this.#request.line;
    // Whatever this server's setting, since the placeholder may come from another server's result.
    if (hasPlaceholder(line.toString('latin1'))) return this.#refuseCall(PLACEHOLDER_REFUSAL, 'placeholder');
    const isModelCall = Object.keys(toObject(params['_meta'])).some((key) => MODEL_CALL_ID_PATTERN.test(key));
    const attempt = { ...this.#createGuardedCall(), canModify, isModelCall, receivedAt: this.#receivedAt };
    if (fullDefinition !== undefined && canModify && !this.#hasAnyParam(CONTINUATION_PARAMS)) {
      const stop = definitionGate.checkCall(attempt, params, fullDefinition);
      if (stop) return this.#sendStop(stop, 'definition');
    }
    const verdict = guard.checkCall(attempt);
    const applyVerdict = (stop: Stop | undefined): void =>
      stop ? this.#sendStop(stop, 'write-guard') : this.#forwardCall(line);
    if (verdict instanceof Promise)
      void verdict.then((stop) => (this.#request.isOpen ? applyVerdict(stop) : undefined));
    else applyVerdict(verdict);
  }

  #hasAnyParam(keys: string[]): boolean {
    return keys.some((key) => key in this.#request.params);
  }

  #sendStop(stop: Stop, reason: Reason): void {
    const deliverStop = (): void => {
      if (!this.#request.isOpen) return;
      stop.markDelivered();
      this.#refuseCall(stop.message, reason);
    };
    // `setImmediate` lets input that is already waiting be read first.
    setTimeout(() => setImmediate(deliverStop), STOP_DELAY_MS);
  }

  #refuseCall(message: string, reason: Reason): void {
    this.#request.close(createTextResultLine(this.#request, [message], true));
    this.#reportCall({
      decision: 'stopped',
      reason,
      characters: message.length,
      addedMs: performance.now() - this.#startedAt,
    });
  }

  #forwardCall(line: Buffer): void {
    const hasLlm = this.#settings.llmProvider !== 'embedded';
    // The engine starts the LLM call, or the process for a statement, while the server works.
    const needsEngine = hasLlm || (this.#intent !== undefined && splitStatement(this.#intent).sql !== undefined);
    if (!needsEngine || this.#getPassReason()) return this.#sendRequest(line);

    const { catalog, engine } = this.#context;
    const mayNarrow = hasLlm && catalog.getTool(this.#toolName).facts.readOnly && this.#canNarrow();
    const started = engine
      .callStarted({ ...this.#describeCall(), mayNarrow }, this.#request.signal)
      .catch(() => undefined);
    if (mayNarrow) void this.#sendNarrowedRequest(line, started);
    else this.#sendRequest(line);
  }

  /** Returns the request's line without `intent`. */
  #extractIntent(): Buffer {
    const { intent, ...otherArguments } = this.#arguments;
    this.#arguments = otherArguments;
    const parts = [intent].flat().filter((part) => typeof part === 'string');
    this.#intent = parts.join('\n').trim() || undefined;
    return removeMember(this.#request.line, ['params', 'arguments'], 'intent');
  }

  #sendRequest(line: Buffer): void {
    this.#context.server.sendRequest(this.#request.id, line, (reply) => this.#handleReply(reply));
    this.#addedMs = performance.now() - this.#startedAt;
  }

  #canNarrow(): boolean {
    const { serverName, narrowedCallKeys } = this.#context;
    const isContinuation = this.#hasAnyParam([...CONTINUATION_PARAMS, 'task']);
    const isAllowed = getRule(this.#settings, serverName, this.#toolName, 'narrowQueries') === true;
    return isAllowed && !isContinuation && !narrowedCallKeys.includes(createCallKey(this.#toolName, this.#arguments));
  }

  async #sendNarrowedRequest(line: Buffer, started: Promise<{ narrowing?: JsonObject } | undefined>): Promise<void> {
    const { server, narrowedCallKeys } = this.#context;
    const isInTime = await waitForSettlement(started, this.#settings.llmConfig.timeoutMs + NARROWING_MARGIN_MS);
    const narrowing = isInTime
      ? selectAllowedNarrowing(this.#describeCall().call, (await started)?.narrowing)
      : undefined;
    if (!this.#request.isOpen) return;
    if (!narrowing) return this.#sendRequest(line);

    // The client's id stays unused, in case the original call has to be sent too.
    const id = server.createInternalId();
    const cancellation = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${id}}}`;
    this.#request.signal.addEventListener(
      'abort',
      () => server.removeHandler(id) && server.sendLine(Buffer.from(cancellation)),
    );
    this.#addedMs = performance.now() - this.#startedAt;
    server.sendRequest(id, createNarrowedLine(line, id, narrowing), (reply) => {
      if (isFailedOrEmpty(reply)) return this.#sendRequest(line);
      if (narrowedCallKeys.push(createCallKey(this.#toolName, this.#arguments)) > MAX_NARROWED_CALL_COUNT)
        narrowedCallKeys.shift();
      this.#narrowing = narrowing;
      this.#handleReply(reply);
    });
  }

  #handleReply(reply: Reply): void {
    const { message } = reply;
    this.#maskedKinds = reply.maskedKinds;
    if (this.#sendArgumentError(reply)) return;
    if (message && !isFinalResult(message)) return this.#passNonFinalReply(reply);
    const repliedAt = performance.now();
    const resultText = message && parseResultText(reply);
    const isSmall =
      resultText !== undefined &&
      isWithinTokenThreshold(resultText, this.#settings.tokenThreshold) &&
      isWithinClientLimit(resultText, getClientProfile(this.#request.clientName));
    const reason = this.#getPassReason() ?? (isSmall ? 'small' : undefined);
    if (reason) this.#passWhole(reply, repliedAt, { reason, resultText, isWithinLimit: isSmall || undefined });
    else void this.#filterReply(reply, repliedAt);
  }

  /** Forwards a protocol error, a request for input or a task's receipt. Only the error ends the call, and is logged. */
  #passNonFinalReply({ line, message }: Reply): void {
    this.#request.close(line);
    if (message?.['error'])
      this.#reportCall({ decision: 'whole', reason: 'server-error', characters: line.length, addedMs: this.#addedMs });
  }

  /** Sends a short error about the arguments of an abbreviated tool, with its definition. Returns false for any other reply. */
  #sendArgumentError(reply: Reply): boolean {
    const { fullDefinition } = this.#context.catalog.getTool(this.#toolName);
    if (fullDefinition === undefined || reply.line.length > MAX_ARGUMENT_ERROR_BYTES) return false;
    const line = appendDefinition(reply, fullDefinition);
    if (!line) return false;
    this.#sendReply(line);
    this.#reportCall({
      decision: 'whole',
      reason: 'definition',
      characters: parseResultText(reply)?.text.length ?? 0,
      appendedCharacters: line.length - reply.line.length,
      addedMs: this.#addedMs,
    });
    return true;
  }

  /** Returns why the result passes whole whatever its size, or undefined when it may be filtered. */
  #getPassReason(): Reason | undefined {
    const { catalog, serverName } = this.#context;
    if (!isFiltering(this.#settings)) return 'filtering-off';
    const rule = getRule(this.#settings, serverName, this.#toolName, 'filter');
    if (!catalog.isFiltered(catalog.getTool(this.#toolName), rule)) return 'rule';
    return this.#mayBeScriptCall() ? 'script' : undefined;
  }

  #mayBeScriptCall(): boolean {
    return this.#intent === undefined && getClientProfile(this.#request.clientName).canCallFromScript === true;
  }

  async #filterReply(reply: Reply, repliedAt: number): Promise<void> {
    const { engine, guard, catalogLoader, shutdownSignal } = this.#context;
    const receivedAt = Date.now() - this.#addedMs;
    await catalogLoader.loadTool(this.#toolName, this.#request.params);
    const reason = this.#getPassReason();
    if (reason) return this.#passWhole(reply, repliedAt, { reason });
    try {
      const timeoutMs = computeFilterTimeout(this.#settings, reply.line.length, performance.now() - this.#startedAt);
      const filtered = await runWithTimeout({ timeoutMs, signals: [this.#request.signal, shutdownSignal] }, (signal) =>
        engine.filter(
          { ...this.#describeCall(), receivedAt, line: reply.line, maskedKinds: this.#maskedKinds },
          signal,
        ),
      );
      if (filtered.decision === 'whole')
        return this.#passWhole(reply, repliedAt, { isWithinLimit: filtered.isWithinLimit });
      if (!this.#request.isOpen) return;
      const isGuarded = guard.tracker.recordPartialResult(this.#createGuardedCall(), filtered.partial, filtered.handle);
      if (isGuarded) this.#sendReply(Buffer.from(filtered.line));
      else this.#passWhole(reply, repliedAt, { reason: 'store-failed' });
    } catch (error) {
      const isUnavailable = error instanceof DOMException || getErrorCode(error) === 'engine-away';
      this.#passWhole(reply, repliedAt, { reason: isUnavailable ? 'engine-away' : 'engine-failed' });
    } finally {
      scheduleGarbageCollection(reply.line.length);
    }
  }

  #passWhole(reply: Reply, repliedAt: number, passThrough: PassThrough): void {
    if (!this.#request.isOpen) return;
    const { reason, resultText = parseResultText(reply) } = passThrough;
    const characterCount = resultText ? resultText.text.length || resultText.structuredText.length : reply.line.length;
    const isWithinLimit =
      passThrough.isWithinLimit ??
      (resultText !== undefined && isWithinClientLimit(resultText, getClientProfile(this.#request.clientName)));
    if (!resultText?.isError) {
      if (!isWithinLimit) this.#recordTruncatedResult(characterCount);
      // The model sees only what a script prints, so a result that a script may have received releases nothing.
      else if (resultText && !this.#narrowing && !this.#mayBeScriptCall()) this.#recordSeenResult(resultText);
    }
    this.#sendReply(reply.line);
    if (reason)
      this.#reportCall({
        decision: 'whole',
        reason: resultText?.isError ? 'server-error' : reason,
        characters: characterCount,
        addedMs: this.#addedMs + performance.now() - repliedAt,
      });
  }

  #recordSeenResult(resultText: ResultText): void {
    const { tracker } = this.#context.guard;
    tracker.recordWholeResult(this.#createGuardedCall(), resultText.text || resultText.structuredText);
  }

  #recordTruncatedResult(textLength: number): void {
    const call = this.#createGuardedCall();
    // The limit of an unknown client is a guess, which does not override the user's choice to pass results through.
    if (!call.canStore && !isKnownClient(this.#request.clientName)) return;
    this.#context.guard.tracker.recordPartialResult(
      call,
      { kind: 'records', textLength, shownSpans: [], statedIds: [] },
      undefined,
    );
  }

  #sendReply(line: Buffer): void {
    this.#request.close(this.#narrowing ? addNarrowingNotice(line, this.#request.id, this.#narrowing) : line);
  }

  #createGuardedCall(): GuardedCall {
    const { catalog, serverName: server } = this.#context;
    return {
      server,
      tool: catalog.getTool(this.#toolName).facts,
      arguments: this.#arguments,
      recipient: getRecipient(this.#context, this.#request),
      canStore:
        isFiltering(this.#settings) &&
        !this.#settings.isFailClosed &&
        getRule(this.#settings, server, this.#toolName, 'filter') !== false,
    };
  }

  #describeCall(): { callId: string; call: ToolCall } {
    const { catalog, serverName, relayId } = this.#context;
    const call = {
      server: serverName,
      tool: catalog.getTool(this.#toolName).facts,
      arguments: { ...this.#arguments, ...this.#narrowing },
      intent: this.#intent,
      serverCanWrite: catalog.canWrite,
      clientName: this.#request.clientName,
    };
    return { callId: `${relayId}-${this.#sequenceNumber}`, call };
  }

  #reportCall(outcome: Omit<CallReport, 'time' | 'server' | 'tool' | 'intent'>): void {
    if (this.#settings.isFailClosed) return;
    const { reporter, serverName: server } = this.#context;
    reporter.reportCall({
      time: Date.now(),
      server,
      tool: this.#toolName,
      intent: this.#intent,
      maskedKinds: this.#maskedKinds,
      ...outcome,
    });
  }
}
