// The write guard's metadata for a result that the model received in part.
import type { Span, ToolCall } from '../api/call.ts';
import type { PartialResult, StatedId } from '../api/engine-service.ts';
import { isFileRead } from '../api/path-arguments.ts';
import type { LazyDocument } from '../engine/lazy-document.ts';
import type { FilterResult } from '../engine/pipeline.ts';
import { isContainer, isValue } from '../engine/schema/nodes.ts';
import { getNodeKey, getNodeText, ROOT, type Document } from '../formats/document.ts';

const ID_KEY_PATTERN = /(?:id|key|slug|number|name|title|^path|^url)$/i;
const METADATA_KEY_PATTERN = /^meta(?:data)?$/i;
const MAX_ID_LENGTH = 200;
const MAX_ID_COUNT = 16;
const MAX_WRAPPER_DEPTH = 4;

export function describePartialResult(
  call: ToolCall,
  lazyDocument: LazyDocument,
  outcome: Exclude<FilterResult, { decision: 'whole' }>,
): PartialResult {
  const common = {
    textLength: lazyDocument.source.text.length,
    shownSpans: outcome.decision === 'view' ? selectQuotedSpans(outcome.kept, outcome.blocks) : outcome.kept,
  };
  // The first page of a file is sent without parsing it, and its path identifies it.
  if (outcome.decision === 'page' && isFileRead(call.tool.name, call.arguments))
    return { ...common, kind: 'document', statedIds: [] };
  const { contentKind, document } = lazyDocument.getSchema();
  const kind = outcome.isDocument ? 'document' : contentKind === 'records' ? 'records' : 'other';
  return { ...common, kind, statedIds: findStatedIds(document) };
}

/** A view reports a whole value as kept when it quotes part of one with escapes. Drops spans that cannot fit in `blocks`. */
export function selectQuotedSpans(kept: Span[], blocks: string[]): Span[] {
  const replyLength = blocks.reduce((sum, { length }) => sum + length, 0);
  return kept.filter(({ start, end }) => end - start <= replyLength);
}

/** Returns the id-like members of the objects that enclose most of `document`, and of their metadata. */
function findStatedIds(document: Document): StatedId[] {
  const ids: StatedId[] = [];
  function visit(parent: number, depth: number): void {
    for (
      let node = parent + 1;
      node < document.next[parent]! && ids.length < MAX_ID_COUNT;
      node = document.next[node]!
    ) {
      const key = getNodeKey(document, node) ?? '';
      const length = document.sourceEnd[node]! - document.sourceStart[node]!;
      if (isValue(document, node)) {
        const value = length <= MAX_ID_LENGTH && ID_KEY_PATTERN.test(key) ? getNodeText(document, node) : '';
        if (!/^(?:null|true|false|)$/.test(value)) ids.push({ key, value });
      } else if (isContainer(document, node) && depth < MAX_WRAPPER_DEPTH) {
        if (2 * length > document.source.text.length || METADATA_KEY_PATTERN.test(key)) visit(node, depth + 1);
      }
    }
  }
  visit(ROOT, 0);
  return ids;
}
