// The engine's entry point for a tool call: from a result and its call to what the client receives.
import type { Span, ToolCall } from '../api/call.ts';
import { getClientProfile, getErrorProfile } from '../api/client-profiles.ts';
import type { Reason } from '../api/decision.ts';
import { createIntentView, type EngineBackends } from './intent-view.ts';
import type { LazyDocument } from './lazy-document.ts';
import type { ContentKind } from './schema/document-schema.ts';
import { isDocument, selectStrategy, type FilterStrategy } from './strategy.ts';
import { renderTableReply } from './table/table.ts';
import { isWithinLimit } from './values/result-size.ts';
import { estimateTokens } from './values/tokens.ts';

export interface FilterRequest {
  call: ToolCall;
  /** The handle under which the original is stored unless it passes whole. */
  handle: string;
  tokenThreshold: number;
  /** The maximum size of a view, in tokens. */
  budget: number;
  isError?: boolean;
  /** The `structuredContent` as JSON, which some clients show in place of the text. */
  structuredText?: string;
}

export type FilterResult =
  | { decision: 'whole'; reason: Reason }
  | {
      decision: 'view' | 'table' | 'page';
      reason: Reason;
      /** The text blocks of the reply. */
      blocks: string[];
      /** The size of `blocks`, when it was counted. */
      tokens?: number;
      /** The spans of the original that `blocks` quote. */
      kept: Span[];
      isDocument: boolean;
      /** Set when an LLM was asked: whether its answer changed the view. */
      llmHelped?: boolean;
    };

/** A view with more than this share of the original's tokens does not justify the risk of a second call. */
const MAX_VIEW_RATIO = 0.8;
/** A table omits nothing, so a smaller saving suffices. */
const MAX_TABLE_RATIO = 0.92;

export async function filterDocument(
  document: LazyDocument,
  request: FilterRequest,
  backends: EngineBackends,
): Promise<FilterResult> {
  const { call, handle, budget, tokenThreshold } = request;
  const getContentKind = (): ContentKind => document.getSchema().contentKind;
  const profile = getClientProfile(call.clientName);
  const client = request.isError ? getErrorProfile(profile) : profile;
  const pagination = document.getPagination(profile);
  const fitsClient = [document.source.text, request.structuredText ?? ''].every((text) => isWithinLimit(text, client));
  // A result that the client would truncate is never small, whatever the thresholds.
  const hasMoreTokensThan = (limit: number): boolean => !fitsClient || document.hasMoreTokensThan(limit);
  const passWhole = (reason: Reason): FilterResult =>
    fitsClient
      ? { decision: 'whole', reason }
      : {
          decision: 'page',
          reason: 'too-large-for-client',
          ...pagination.renderPage(handle, 1),
          isDocument: isDocument(call, getContentKind),
        };
  if (!hasMoreTokensThan(tokenThreshold)) return { decision: 'whole', reason: 'small' };

  let strategy: FilterStrategy = selectStrategy(call, hasMoreTokensThan, getContentKind);
  // A page is sized for an ordinary result, so it would exceed a lower limit on errors.
  if (strategy.kind !== 'view' && !fitsClient && client !== profile)
    strategy = { kind: 'view', intent: '', reason: 'too-large-for-client' };
  if (strategy.kind === 'whole') return passWhole(strategy.reason);
  if (strategy.kind === 'table') {
    const table = renderTableReply(document.getSchema(), handle, 0, client);
    if (!table || !hasMoreTokensThan(estimateTokens(table.text) / MAX_TABLE_RATIO)) return passWhole('little-to-save');
    return { decision: 'table', reason: 'every-record', blocks: [table.text], kept: table.kept, isDocument: false };
  }

  const view = await createIntentView(
    document,
    { intent: strategy.intent, handle, budget, client, pagination, call },
    backends,
  );
  const { text, tokens, kept, llmHelped } = view;
  // The original cannot replace a computed figure.
  if (!view.hasComputedValues && !hasMoreTokensThan(tokens / MAX_VIEW_RATIO)) return passWhole('little-to-save');
  const reason = view.hasMatches || !strategy.intent ? strategy.reason : 'no-match';
  return {
    decision: 'view',
    reason,
    blocks: [text],
    tokens,
    kept,
    isDocument: isDocument(call, getContentKind),
    llmHelped,
  };
}
