// Adds the content that every view includes for any question: paging cursors, totals, inline errors and open dialogs.
import type { Span } from '../../api/call.ts';
import { formatCount } from '../../common/text.ts';
import { splitWords } from '../../common/words.ts';
import { getChildren, getNodeText, Kind, ROOT, type Document } from '../../formats/document.ts';
import { describeListItems, getFieldNodes, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { getTextLength, isContainer, isEmpty, isValue } from '../schema/nodes.ts';
import { findEnclosingList, getDescendantPaths, getPathDepth, getPathKeys, type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { addNode } from './add-nodes.ts';
import type { Pagination } from './pages.ts';
import { truncateLine } from './quote.ts';
import { findRecordErrors, type ListErrors } from './record-errors.ts';
import { isEnvelopeNode } from './server-warning.ts';
import type { ViewBuilder } from './view-builder.ts';
import { BUDGET_INCREMENT, BUDGET_SHARE } from './weights.ts';

const CURSOR_KEY_PATTERN =
  /\b(?:cursor|next|continu(?:e|ation)|page token|marker|scroll id|bookmark|last evaluated)\b|\bafter$/;
const METADATA_KEY_PATTERN =
  /\b(?:more|page|paging|pagination|offset|total|count|truncated|incomplete|partial|is last|start at|errors?|warnings?|notices?|caution|disclaimer|ok|success)\b/;
/** Within a record, only these keys are unambiguous. Any other cursor key must be empty in all earlier records. */
const RECORD_CURSOR_KEY_PATTERN = /\bcursor$|\b(?:page|next|continuation) token$|^next page(?: url)?$/;
/** Matches a value that labels a cursor in a trailing row, such as `next_cursor` or `nextPageToken=abc`. */
const CURSOR_LABEL_PATTERN =
  /^\W{0,3}(?:(?:next\W?_?)?(?:cursor|page\W?_?token)|(?:next|continuation)\W?_?(?:token|page|offset))\s*(?:[:=]|$)/i;
/** Matches a line of text that gives a cursor or reports truncation. */
const PAGING_LINE_PATTERN =
  /(?:cursor|(?:page|next|continuation)[_ -]?token|start_index|next[_ -]?(?:page|offset))\W{0,2}(?:[:=]| of \d)|\b(?:content|output|results?|response) (?:is |was )?truncated/i;

const MAX_PATH_DEPTH = 4;
const MAX_VALUES_PER_PATH = 5;
const MAX_VALUE_COUNT = 16;
const MAX_SIBLING_COUNT = 30;
const MAX_UNTRUNCATED_LENGTH = 2500;
const MAX_CAPTIONED_PART_COUNT = 4;
const PINNED_NODE_LENGTH = 500;
const CAPTION_LENGTH = 300;
const ERROR_LENGTH = 300;
const MAX_TRAILING_ROW_SIZE = 200;
const MAX_NOUN_LENGTH = 160;

export function addPinnedContent(view: ViewBuilder, context: SearchContext, pagination: Pagination): void {
  const { schema } = context;
  const { document } = schema;
  const tokenLimit = view.getTokenLimit(BUDGET_SHARE.pinned);
  const { cursors, metadata } = findPinnedValues(schema);
  for (const node of [...cursors, ...schema.lists.flatMap(findTrailingCursors)]) {
    if (addValues(view, context, [node], view.getTokenLimit(BUDGET_SHARE.cursor))) continue;
    const pageNumber = pagination.findPageNumber(document.sourceStart[node]!);
    view.addSummaryLine(`${view.locator.formatAddress(node)} is too long to show. It is on page ${pageNumber}.`);
  }
  const omittedNodes = document.pinned.filter(
    (node) => !addNode(view, context, node, { targetLength: PINNED_NODE_LENGTH, tokenLimit }),
  );
  if (omittedNodes.length > 0) view.addSummaryLine(`${omittedNodes.length} more errors or dialogs did not fit.`);
  for (const node of findCaptions(schema)) addNode(view, context, node, { targetLength: CAPTION_LENGTH, tokenLimit });
  for (const node of findPagingLines(schema))
    view.addFragment({ kind: 'excerpt', node, ranges: getFullRange(document, node) }, tokenLimit);
  addValues(view, context, metadata, tokenLimit);

  const tokensBeforeErrors = view.usedTokens;
  const errorLimit = tokensBeforeErrors + BUDGET_INCREMENT.recordErrors * view.budget;
  // Shorter lists are added first, so that a long one cannot displace them.
  for (const errors of findRecordErrors(schema).sort((a, b) => a.valuesByRecord.size - b.valuesByRecord.size))
    addRecordErrors(view, context, errors, errorLimit);
  view.overheadTokens += view.usedTokens - tokensBeforeErrors;
}

/** Adds one record for each distinct error before any repeat, and states the total when some are omitted. */
function addRecordErrors(view: ViewBuilder, context: SearchContext, errors: ListErrors, tokenLimit: number): void {
  const { schema } = context;
  const { list, valuesByRecord } = errors;
  const getTemplate = (values: number[]): string =>
    values.map((node) => getNodeText(schema.document, node).slice(0, ERROR_LENGTH).replace(/\d+/g, '0')).join();
  const groups = [...Map.groupBy(valuesByRecord, ([, values]) => getTemplate(values)).values()];
  const entries = [...groups.map((group) => group[0]!), ...groups.flatMap((group) => group.slice(1))];
  const isComplete = entries.every(([record, values]) => {
    if (isEnvelopeNode(schema, record)) return true;
    const requiredNodes = [...findFallbackKey(schema, list, record), ...values];
    return addNode(view, context, record, { targetLength: ERROR_LENGTH, requiredNodes, isExact: true, tokenLimit });
  });
  if (isComplete) return;
  const noun = truncateLine(describeListItems(schema, list), MAX_NOUN_LENGTH);
  const share = `${formatCount(entries.length)} of ${formatCount(list.nodes.length)} ${noun}`;
  view.addSummaryLine(`${share} ${entries.length === 1 ? 'reports' : 'report'} a problem; not all are shown.`);
}

/** Returns the first value of a failed `record` that has none of its list's key fields, to identify what failed. */
function findFallbackKey(schema: DocumentSchema, list: Path, record: number): number[] {
  const { document } = schema;
  if (!isRecordList(list) || getKeyFields(list).fields.some((field) => getFieldNodes(schema, field, record).length > 0))
    return [];
  return getChildren(document, record)
    .filter((node) => isValue(document, node) && !isEmpty(document, node))
    .slice(0, 1);
}

/** Returns the paging cursor in the last item of `list`, which is where a table must put it. */
function findTrailingCursors(list: Path): number[] {
  const { document, nodes } = list;
  const lastItem = nodes.at(-1)!;
  const isCursorField = ({ name, nodes: fieldNodes }: Path): boolean => {
    const keyWords = splitWords(name).join(' ');
    if (RECORD_CURSOR_KEY_PATTERN.test(keyWords)) return true;
    return CURSOR_KEY_PATTERN.test(keyWords) && fieldNodes.every((node) => node > lastItem || isEmpty(document, node));
  };
  const size = Math.min(document.next[lastItem]! - lastItem, MAX_TRAILING_ROW_SIZE);
  const values = Array.from({ length: size }, (_, index) => lastItem + index).filter(
    (node) => isValue(document, node) && !isEmpty(document, node),
  );
  if (values.length > 0 && CURSOR_LABEL_PATTERN.test(getNodeText(document, values[0]!))) return values.slice(0, 2);
  return getDescendantPaths(list, false)
    .filter((field) => field.nodes.at(-1)! > lastItem && isCursorField(field))
    .map((field) => field.nodes.at(-1)!)
    .filter((node) => isValue(document, node) && !isEmpty(document, node))
    .slice(0, MAX_VALUES_PER_PATH);
}

function findPinnedValues(schema: DocumentSchema): { cursors: number[]; metadata: number[] } {
  const { document, paths } = schema;
  const cursors: number[] = [];
  const metadata: number[] = [];
  for (const path of paths.all) {
    if (path.nodes.length === 0 || !isValue(document, path.nodes[0]!) || getPathDepth(path) > MAX_PATH_DEPTH) continue;
    if (findEnclosingList(path) || (path.parent?.children.size ?? 0) > MAX_SIBLING_COUNT) continue;
    const keys = getPathKeys(path).slice(hasSyntheticRoot(path) ? 1 : 0);
    const keyWords = splitWords(keys.join(' ')).join(' ');
    const isCursor = CURSOR_KEY_PATTERN.test(keyWords);
    if (!isCursor && !METADATA_KEY_PATTERN.test(keyWords)) continue;
    const nonEmptyNodes = path.nodes.filter((node) => !isEmpty(document, node) && !isEnvelopeNode(schema, node));
    (isCursor ? cursors : metadata).push(...nonEmptyNodes.subarray(0, MAX_VALUES_PER_PATH));
  }
  return { cursors: cursors.slice(0, MAX_VALUE_COUNT), metadata: metadata.slice(0, MAX_VALUE_COUNT) };
}

/** True when `path` starts with a generated name such as `part2`, which is not a key of the result. */
const hasSyntheticRoot = (path: Path): boolean => (path.parent ? hasSyntheticRoot(path.parent) : path.name !== '');

const getFullRange = (document: Document, node: number): Span[] => [{ start: 0, end: getTextLength(document, node) }];

/** Returns false when any of `nodes` was truncated or omitted. */
function addValues(view: ViewBuilder, context: SearchContext, nodes: number[], tokenLimit: number): boolean {
  const { document, units } = context.schema;
  let isComplete = true;
  for (const [record, requiredNodes] of Map.groupBy(nodes, (node) => units.nodes[units.unitByNode[node]!]!)) {
    const row = view.getRowSelector(context).selectRow(record, { targetLength: 0, requiredNodes });
    const shortNodes = requiredNodes.filter((node) => getTextLength(document, node) <= MAX_UNTRUNCATED_LENGTH);
    const rangesByNode = new Map(row.rangesByNode);
    for (const node of shortNodes) rangesByNode.set(node, getFullRange(document, node));
    const isAdded = view.addFragment({ ...row, rangesByNode }, tokenLimit);
    if (!isAdded) view.addFragment(row, tokenLimit);
    isComplete &&= isAdded && shortNodes.length === requiredNodes.length;
  }
  return isComplete;
}

/** Returns the passages next to structured data, such as "Showing 100 of 4,312". */
function findCaptions({ document }: DocumentSchema): number[] {
  const parts = getChildren(document, ROOT);
  const hasCaptions = parts.length <= MAX_CAPTIONED_PART_COUNT && parts.some((part) => isContainer(document, part));
  return hasCaptions ? parts.filter((part) => document.kind[part] === Kind.Passage) : [];
}

/** Searches the first and last two text nodes, where a server puts the cursor of a text result. */
function findPagingLines({ document, paths }: DocumentSchema): number[] {
  const { nodes } = paths.text;
  return [...new Set([...nodes.subarray(0, 2), ...nodes.subarray(-2)])].filter(
    (node) =>
      document.kind[node] !== Kind.Block &&
      getTextLength(document, node) <= MAX_UNTRUNCATED_LENGTH &&
      PAGING_LINE_PATTERN.test(getNodeText(document, node)),
  );
}
