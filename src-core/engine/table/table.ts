// Renders every record of a list or log in compact form, split across as many replies as the client's limit requires.
import type { Span } from '../../api/call.ts';
import type { ClientProfile } from '../../api/client-profiles.ts';
import { formatNoticeTag } from '../../api/markers.ts';
import { findLowerBound } from '../../common/sorting.ts';
import { formatCount } from '../../common/text.ts';
import { describeListItems, type DocumentSchema } from '../schema/document-schema.ts';
import type { Path } from '../schema/paths.ts';
import { computeLimitRatio } from '../values/result-size.ts';
import { wrapInEnvelope } from '../view/server-warning.ts';
import type { RenderedView } from '../view/view-builder.ts';
import { renderLogTable } from './log-table.ts';
import { renderRecordTables } from './record-tables.ts';

/** The fraction of the client's limit that a retry targets. */
const RETRY_FILL_RATIO = 0.9;
/** Bounds the source length that one reply attempts, so that the cost does not grow with the result. */
const MAX_COMPACTION_RATIO = 12;

/** Returns the list that the intent `all` iterates over, or undefined when the result is not a list or log. */
export function findTableList({ contentKind, paths, lists }: DocumentSchema): Path | undefined {
  if (contentKind === 'log') return paths.text;
  return contentKind === 'records' ? lists[0] : undefined;
}

/** Starts at the record with index `offset`. Returns undefined when that record alone exceeds the client's limit. */
export function renderTableReply(
  schema: DocumentSchema,
  handle: string,
  offset: number,
  client: ClientProfile,
): RenderedView | undefined {
  const { document, contentKind } = schema;
  const list = findTableList(schema)!;
  const { nodes } = list;
  const getSourceOffset = (index: number): number =>
    index === 0 ? 0 : (document.sourceStart[nodes[index]!] ?? document.source.text.length);
  const recordStarts = nodes.subarray(offset).map((node) => document.sourceStart[node]!);
  const total = `${formatCount(nodes.length)} ${describeListItems(schema, list)}`;
  const renderBody = contentKind === 'log' ? renderLogTable : renderRecordTables;

  let maxSourceLength = MAX_COMPACTION_RATIO * client.maxResultSize;
  for (let maxRecordCount = Infinity; maxRecordCount > 0;) {
    const estimatedCount = findLowerBound(recordStarts, getSourceOffset(offset) + maxSourceLength);
    const recordCount = Math.max(1, Math.min(maxRecordCount, estimatedCount));
    const end = offset + recordCount;
    const nodeRange: Span = { start: offset === 0 ? 0 : nodes[offset]!, end: nodes[end] ?? document.size };
    const { legend, lines } = renderBody(schema, nodeRange);
    const coverage = recordCount === nodes.length ? `All ${total}` : `Numbers ${offset} to ${end - 1} of ${total}`;
    const continuation =
      end < nodes.length ? ` For the next, call winnow_query with this handle, intent "all" and offset ${end}.` : '';
    const notice = `${formatNoticeTag(handle)} ${coverage}, compacted. ${legend}${continuation} winnow_query also gives the exact original.${schema.document.notes.map((note) => ` ${note}`).join('')}`;
    const text = `${notice}\n\n${wrapInEnvelope(schema, lines.join('\n'))}`.toWellFormed();
    const sourceSpan = { start: getSourceOffset(offset), end: getSourceOffset(end) };
    const limitRatio = computeLimitRatio(text, client);
    if (limitRatio <= 1) return { text, kept: [sourceSpan] };
    maxRecordCount = recordCount - 1;
    maxSourceLength = (RETRY_FILL_RATIO * (sourceSpan.end - sourceSpan.start)) / limitRatio;
  }
  return undefined;
}
