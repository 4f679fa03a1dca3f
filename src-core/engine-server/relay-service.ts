import { getClientProfile } from '../api/client-profiles.ts';
import type { Reason } from '../api/decision.ts';
import type { EngineService, FilterReply, QueryReply } from '../api/engine-service.ts';
import { isAllIntent } from '../api/intent.ts';
import { QUERY_TOOL } from '../api/tool-definitions.ts';
import { WinnowError } from '../common/errors.ts';
import type { HistoryFile } from '../store/history-file.ts';
import {
  computeOverheadCounts,
  computeFilteredCounts,
  computeReportedCounts,
  estimateBlockTokens,
} from './accounting.ts';
import { MAX_CONTENT_BYTES } from './content.ts';
import { selectQuotedSpans } from './partial-result.ts';
import type { Recorder } from './recorder.ts';
import type { QueryResult, ResultFilter, EngineEnvironment } from './result-filter.ts';
import type { RetentionScheduler } from './retention.ts';
import { isErrorReply, parseToolResult } from './tool-result.ts';

type FilterRequest = Parameters<EngineService['filter']>[0];
type QueryRequest = Parameters<EngineService['query']>[0];

/** The components that the relay service and the app service share. */
export interface EngineComponents extends EngineEnvironment {
  resultFilter: ResultFilter;
  history: HistoryFile;
  recorder: Recorder;
  retentionScheduler: RetentionScheduler;
}

/** After an error in filtering the result passes whole. Only a cancelled call rejects. */
export function createRelayService(components: EngineComponents): EngineService {
  const { resultFilter, recorder } = components;
  return {
    callStarted: async ({ callId, call, mayNarrow }, signal) => ({
      narrowing: await resultFilter.callStarted(callId, call, mayNarrow, signal),
    }),
    filter: (request, signal) => filterResult(components, request, signal),
    query: (request, signal) => queryOriginal(components, request, signal),
    reportCalls(reports) {
      for (const report of reports) {
        const { characters: _characters, appendedCharacters: _appendedCharacters, ...call } = report;
        recorder.recordCall(() => ({ ...call, ...computeReportedCounts(report) }));
      }
    },
    reportServer: (report) => recorder.recordServer(report),
  };
}

/** Returns a function that measures the fractional milliseconds elapsed after the epoch time `since`. */
function startStopwatch(since: number): () => number {
  const start = performance.now() - Math.max(0, Date.now() - since);
  return () => performance.now() - start;
}

async function filterResult(
  components: EngineComponents,
  request: FilterRequest,
  signal: AbortSignal,
): Promise<FilterReply> {
  const { call, callId, line, receivedAt, maskedKinds } = request;
  const { resultFilter, recorder, retentionScheduler, warn } = components;
  const getElapsedMs = startStopwatch(receivedAt);
  const callFields = {
    time: Math.round(receivedAt),
    server: call.server,
    tool: call.tool.name,
    intent: call.intent,
    maskedKinds,
  };

  function passWhole(reason: Reason, characters: number): FilterReply {
    const report = { ...callFields, decision: 'whole', reason, addedMs: getElapsedMs() } as const;
    recorder.recordCall(() => ({ ...report, ...computeReportedCounts({ decision: 'whole', characters }) }));
    return reason === 'not-text' ? { decision: 'whole', isWithinLimit: true } : { decision: 'whole' };
  }

  // `config.json` can become unusable after the relay has forwarded the call.
  if (components.getSettings().isFailClosed) return { decision: 'whole' };
  try {
    if (line.length > MAX_CONTENT_BYTES) return passWhole('past-limit', line.length);
    const result = parseToolResult(line);
    if (!result) return isErrorReply(line) ? passWhole('server-error', line.length) : passWhole('not-text', 0);
    const filtered = await resultFilter.filter({ content: result, uri: result.uri, call, callId, receivedAt, signal });
    const { outcome, metadata, cacheHit, llmFailure } = filtered;
    const { handle } = metadata;
    const reason = result.isError ? 'server-error' : outcome.reason;
    const row = { ...callFields, decision: outcome.decision, reason, cacheHit, llmFailure };
    let reply: FilterReply =
      outcome.reason === 'store-failed' ? { decision: 'whole' } : { decision: 'whole', isWithinLimit: true };
    let sent = {};
    if (outcome.decision !== 'whole') {
      const { decision, blocks, kept } = outcome;
      reply = { decision, line: result.rewrite(blocks, handle), handle, partial: filtered.partial! };
      sent = { handle, reply: { received: blocks, kept } };
      retentionScheduler.schedulePruning();
    }
    const addedMs = getElapsedMs();
    recorder.recordCall(() => ({
      ...row,
      ...sent,
      addedMs,
      ...computeFilteredCounts(filtered, getClientProfile(call.clientName)),
    }));
    return reply;
  } catch (error) {
    signal.throwIfAborted();
    warn(`A result of ${call.tool.name} passes whole, since filtering failed: ${formatErrorLocation(error)}`);
    return passWhole('engine-failed', line.length);
  }
}

/** Returns the error's name and top stack frame. The message is omitted, since it may quote the result. */
function formatErrorLocation(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown error';
  const frames = error.stack?.replace(error.message, '').match(/^ +at .*/m);
  return `${error.name} ${frames?.[0].trim() ?? ''}`;
}

async function queryOriginal(
  components: EngineComponents,
  request: QueryRequest,
  signal: AbortSignal,
): Promise<QueryReply> {
  const time = Date.now();
  const getElapsedMs = startStopwatch(time);
  let queryResult: QueryResult | undefined;
  let reply: QueryResult['reply'];
  try {
    queryResult = await components.resultFilter.query(request.arguments, signal, request.clientName);
    reply = queryResult.reply;
  } catch (error) {
    signal.throwIfAborted();
    const isUserFacing = error instanceof WinnowError;
    if (!isUserFacing) components.warn(`A follow-up failed: ${formatErrorLocation(error)}`);
    const message = isUserFacing
      ? error.message
      : 'Winnow could not answer this. Try page: 1, or call the original tool again.';
    reply = { blocks: [message], isError: true, kept: [] };
  }
  const { kept, ...sent } = reply;
  const { handle: _handle, intent, ...options } = request.arguments;
  const intentParts = [intent, Object.keys(options).length > 0 && JSON.stringify(options)];
  const row = {
    time,
    server: request.server,
    // Charged to the tool whose view made it necessary.
    tool: queryResult?.original.tool ?? QUERY_TOOL.name,
    intent: intentParts.filter((part) => typeof part === 'string').join(' ') || undefined,
    decision: 'query',
    reason: sent.isError ? 'bad-query' : 'follow-up',
    addedMs: getElapsedMs(),
    handle: queryResult?.handle,
    llmFailure: queryResult?.llmFailure,
    reply: { received: sent.blocks, kept },
  } as const;
  if (!components.getSettings().isFailClosed)
    components.recorder.recordCall(() => ({ ...row, ...computeOverheadCounts(estimateBlockTokens(sent.blocks)) }));
  if (!queryResult || sent.isError) return sent;
  const isTable = isAllIntent(String(intent)) && Object.keys(options).every((name) => name === 'offset');
  return {
    ...sent,
    shown: { handle: queryResult.handle, spans: isTable ? kept : selectQuotedSpans(kept, sent.blocks) },
  };
}
