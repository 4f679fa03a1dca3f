// Selects the filter strategy for a call. The relay has already passed small results and those that the settings exclude.
import type { ToolCall } from '../api/call.ts';
import type { Reason } from '../api/decision.ts';
import { isAllIntent } from '../api/intent.ts';
import { isFileRead } from '../api/path-arguments.ts';
import type { ContentKind } from './schema/document-schema.ts';
import { inferIntent } from './search/intent.ts';

export type FilterStrategy =
  | { kind: 'whole'; reason: Reason }
  | { kind: 'table' }
  | { kind: 'view'; intent: string; reason: Reason };

/** A document shorter than this passes whole from a server that can write. */
const MIN_WRITABLE_FILTER_TOKENS = 8000;

/** `getContentKind` parses the result, so it is called only when `call` is not a file read. */
export const isDocument = (call: ToolCall, getContentKind: () => ContentKind): boolean =>
  isFileRead(call.tool.name, call.arguments) || getContentKind() === 'prose' || getContentKind() === 'object';

export function selectStrategy(
  call: ToolCall,
  hasMoreTokensThan: (limit: number) => boolean,
  getContentKind: () => ContentKind,
): FilterStrategy {
  if (call.serverCanWrite && !hasMoreTokensThan(MIN_WRITABLE_FILTER_TOKENS - 1) && isDocument(call, getContentKind)) {
    return { kind: 'whole', reason: 'may-be-written-back' };
  }
  const callerIntent = call.intent?.trim() ?? '';
  const intent = callerIntent || inferIntent(call);
  const isAllRequested = isAllIntent(callerIntent);
  if ((isAllRequested || !intent) && (isDocument(call, getContentKind) || getContentKind() === 'page'))
    return { kind: 'whole', reason: 'whole-document-wanted' };
  if (isAllRequested) return { kind: 'table' };
  if (callerIntent) return { kind: 'view', intent, reason: 'intent' };
  return { kind: 'view', intent, reason: intent ? 'inferred-intent' : 'no-intent' };
}
