// The `match` option: finds a text or pattern in every part of a result, and shows the matches from an offset.
import { sortByScore } from '../../common/sorting.ts';
import { formatCount } from '../../common/text.ts';
import { describeListItems, getNodePath, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { getLineNumber } from '../schema/lines.ts';
import { isText } from '../schema/nodes.ts';
import { createMatcher, findMatchingMapEntries, parseRegexLiteral } from '../search/pattern.ts';
import { createSearchContext } from '../search/search-context.ts';
import { addNode } from '../view/add-nodes.ts';
import { createExcerpt } from '../view/excerpt-selection.ts';
import type { Pagination } from '../view/pages.ts';
import type { Fragment } from '../view/fragments.ts';
import { quoteJsonString, truncateLine } from '../view/quote.ts';
import { findFirstLeaves } from '../view/related-nodes.ts';
import type { RenderedView, ViewBuilder } from '../view/view-builder.ts';
import { requireOffsetBelow, type Query } from './query-arguments.ts';

const MAX_MATCHED_NODE_COUNT = 10;
const MAX_LEAF_COUNT = 3;
const MAX_PATTERN_LENGTH = 140;
/** The budget is divided among at most this many matches. */
const MAX_BUDGET_DIVISOR = 40;
const CHARACTERS_PER_TOKEN = 3;
/** Up to this many matches also get their context: a page element its row, a heading its text. */
const MAX_EXPANDED_MATCH_COUNT = 10;
const EXPANDED_MATCH_LENGTH = 400;

export function renderMatches(
  view: ViewBuilder,
  { match, intent, offset }: Query & { match: string },
  handle: string,
  pagination: Pagination,
): RenderedView {
  const { schema } = view;
  const { document } = schema;
  const nodesByRecord = findMatches(schema, match);
  const records = [...nodesByRecord.keys()].sort((a, b) => a - b);
  view.addSummaryLine(describeMatches(schema, records, match, pagination));
  requireOffsetBelow(offset, records.length);
  // The words of `match` determine which sentences of a long value are shown.
  const context = createSearchContext(schema, intent ?? '', match);
  const getScore = (record: number): number => context.ranking.scores[schema.units.unitByNode[record]!]!;
  const remainingRecords = (intent ? sortByScore(records, getScore) : records).slice(offset);

  function createFragment(record: number, targetLength: number): Fragment {
    if (isText(document, record))
      return { ...createExcerpt(context, record, targetLength), isOrdered: intent !== undefined };
    const list = getNodePath(schema, record);
    const columns = isRecordList(list) ? getKeyFields(list).fields : [];
    // A key that matches is shown with its first values.
    const requiredNodes = nodesByRecord.get(record)!.flatMap((node) => findFirstLeaves(document, node, MAX_LEAF_COUNT));
    return {
      ...view.getRowSelector(context).selectRow(record, { targetLength, columns, requiredNodes }),
      isOrdered: true,
    };
  }

  const fullLength = (CHARACTERS_PER_TOKEN * view.budget) / Math.min(remainingRecords.length, MAX_BUDGET_DIVISOR);
  const addedRecords: number[] = [];
  for (const record of remainingRecords) {
    // A later record that does not fit starts the next reply.
    const lengths = addedRecords.length === 0 ? [fullLength, fullLength / 4, 0] : [fullLength];
    if (!lengths.some((length) => view.addFragment(createFragment(record, length)))) break;
    addedRecords.push(record);
  }
  for (const record of addedRecords.length <= MAX_EXPANDED_MATCH_COUNT ? addedRecords : []) {
    if (isText(document, record))
      addNode(view, context, record, { targetLength: EXPANDED_MATCH_LENGTH, tokenLimit: view.budget });
  }

  return view.render(handle, (fragments) => {
    const shownCount = Math.min(addedRecords.length, fragments.length);
    const skippedRecord = shownCount === 0 ? remainingRecords[0] : undefined;
    const nextOffset = offset + (skippedRecord === undefined ? shownCount : 1);
    return [
      skippedRecord !== undefined &&
        `The first match does not fit: it starts on page ${pagination.findPageNumber(document.sourceStart[skippedRecord]!)}.`,
      nextOffset < records.length &&
        `${formatCount(records.length - nextOffset)} more follow: repeat with offset ${nextOffset}.`,
    ]
      .filter(Boolean)
      .join('\n');
  });
}

/** Returns the matching nodes of each record or passage. */
function findMatches(schema: DocumentSchema, pattern: string): Map<number, number[]> {
  const { units, document } = schema;
  const matcher = createMatcher(pattern);
  const nodesByRecord = new Map<number, number[]>();
  const addMatch = (node: number): void => {
    const nodes = nodesByRecord.getOrInsertComputed(units.nodes[units.unitByNode[node]!]!, () => []);
    if (nodes.length < MAX_MATCHED_NODE_COUNT) nodes.push(node);
  };
  matcher.findNodes(schema, addMatch);
  findMatchingMapEntries(schema, matcher, addMatch);
  // Every record of a list has its field names, so those count there only when no value matches.
  if (nodesByRecord.size === 0 || schema.contentKind !== 'records') {
    const isKeyMatch = document.keys.map((key) => matcher.test(key));
    document.key.forEach((key, node) => isKeyMatch[key] && addMatch(node));
  }
  return nodesByRecord;
}

function describeMatches(schema: DocumentSchema, records: number[], pattern: string, pagination: Pagination): string {
  const { source } = schema.document;
  const isRegex = parseRegexLiteral(pattern) !== undefined;
  const shortPattern = truncateLine(pattern, MAX_PATTERN_LENGTH);
  const description = isRegex ? `pattern ${shortPattern}` : `text ${quoteJsonString(shortPattern)}`;
  // The original may have the text although no value does, as with `"state": "open"` or an HTML attribute.
  const offset = records.length === 0 && !isRegex ? source.text.search(new RegExp(RegExp.escape(pattern), 'i')) : -1;
  if (offset >= 0) {
    const location = `line ${getLineNumber(source, offset)}, on page ${pagination.findPageNumber(offset)}`;
    return `No single value or passage has the ${description}, but the original does, first at ${location}. To test a field, use sql.`;
  }
  const [list] = schema.lists;
  const isInMainList =
    schema.contentKind === 'records' && records.every((record) => getNodePath(schema, record) === list);
  const count = formatCount(records.length);
  if (isInMainList)
    return `${count} of ${formatCount(list!.nodes.length)} ${truncateLine(describeListItems(schema, list!), MAX_PATTERN_LENGTH)} have the ${description}`;
  return `${count} ${records.length === 1 ? 'part of the whole result has' : 'parts of the whole result have'} the ${description}`;
}
