// Selects the values of a record to display: its key fields, the requested fields, the matches and their siblings.
import type { Span } from '../../api/call.ts';
import { sortByScore } from '../../common/sorting.ts';
import { getNodeKey, getNodeText } from '../../formats/document.ts';
import { getFieldNodes, getNodePath, isRecordList } from '../schema/document-schema.ts';
import { getFieldProfile } from '../schema/field-profile.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { estimateRenderedLength, getTextLength, isContainer, isEmpty, isText } from '../schema/nodes.ts';
import { findEnclosingList, getPathDepth, type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { computeNodeScores } from '../search/rank.ts';
import { LeafRanker } from './leaf-ranker.ts';
import { sumSpanLengths, type Row } from './fragments.ts';
import { selectSnippet } from './snippet.ts';
import { COLUMN, ROW } from './weights.ts';

export interface RowRequest {
  /** The approximate number of characters for the values outside `columns`. */
  targetLength: number;
  /** Nodes to include at any `targetLength`, such as those that satisfied a filter. */
  requiredNodes?: number[];
  /** Overrides the columns inferred from the question. */
  columns?: Path[];
  /** A message omits its id and time, which often cost more than its text. */
  isBrief?: boolean;
  /** Includes only `columns` and `requiredNodes`. */
  isExact?: boolean;
  /** Also includes values that the question does not refer to. By default, true for a long `targetLength`. */
  isDetailed?: boolean;
}

export const DETAILED_ROW_LENGTH = 700;
/** Below this target length, a long value is included only if it is the record's best match. */
const COMPACT_ROW_LENGTH = 150;
const MAX_MENTIONED_COLUMN_COUNT = 4;
const MAX_COLUMN_MEAN_LENGTH = 60;
const MIN_CELL_LENGTH = 160;
const MAX_SHORT_MESSAGE_LENGTH = 80;
const CELL_SEPARATOR_LENGTH = 4;
/** Values up to this length may repeat within a row. */
const MAX_REPEATABLE_LENGTH = 12;

export class RowSelector {
  private readonly context: SearchContext;
  private readonly leafRanker: LeafRanker;
  private readonly columnCache = new Map<Path, Path[]>();

  constructor(context: SearchContext) {
    this.context = context;
    this.leafRanker = new LeafRanker(context);
  }

  selectRow(record: number, request: RowRequest): Row {
    const { schema } = this.context;
    const { document } = schema;
    const list = getNodePath(schema, record);
    const { targetLength, requiredNodes = [] } = request;
    const columns = request.columns ?? (request.isBrief ? this.getBriefColumns(list) : this.getColumns(list));
    const rangesByNode = new Map<number, Span[]>();
    /** Returns the number of characters added. */
    const addValue = (node: number, maxLength: number): number => {
      if (rangesByNode.has(node)) return 0;
      const ranges = selectSnippet(this.context, node, Math.max(MIN_CELL_LENGTH, maxLength));
      rangesByNode.set(node, ranges);
      return sumSpanLengths(ranges) + (getNodeKey(document, node)?.length ?? 0) + CELL_SEPARATOR_LENGTH;
    };
    /** Also adds the title of each nested record that encloses `node`. */
    const addValueWithTitles = (node: number, maxLength: number): number => {
      let length = addValue(node, maxLength);
      for (let ancestor = document.parent[node]!; ancestor > record; ancestor = document.parent[ancestor]!) {
        const path = getNodePath(schema, ancestor);
        const titleField = isRecordList(path) ? getKeyFields(path).title : undefined;
        for (const title of titleField ? getFieldNodes(schema, titleField, ancestor) : []) length += addValue(title, 0);
      }
      return length;
    };

    if (!isContainer(document, record)) addValue(record, targetLength);
    for (const column of columns)
      for (const node of getFieldNodes(schema, column, record)) addValue(node, targetLength);
    for (const node of requiredNodes)
      if (document.next[node] === node + 1 || isText(document, node)) addValueWithTitles(node, targetLength);

    const row: Row = { kind: 'row', node: record, columns, rangesByNode };
    if (targetLength <= 0 || request.isExact) return row;

    // Without its text, a message would appear to be empty.
    const message = isRecordList(list) ? getKeyFields(list).message : undefined;
    for (const node of message ? getFieldNodes(schema, message, record) : [])
      if (getTextLength(document, node) <= MAX_SHORT_MESSAGE_LENGTH && !isEmpty(document, node)) addValue(node, 0);

    const { isDetailed = targetLength >= Math.min(DETAILED_ROW_LENGTH, estimateRenderedLength(document, record)) } =
      request;
    const minPartialPriority = targetLength >= COMPACT_ROW_LENGTH ? ROW.minPriorityMedium : ROW.minPriorityBrief;
    const leaves = this.leafRanker.rankLeaves({
      record,
      requiredNodes,
      isDetailed,
      minPriority: isDetailed ? ROW.minPriorityFull : minPartialPriority,
    });
    const isCompact = targetLength < COMPACT_ROW_LENGTH;
    const minLongValuePriority = isCompact ? ROW.minLongValuePriorityCompact : ROW.minLongValuePriority;
    // A match in a column already shows why a compact row was selected.
    const canAddLongValues = !(isCompact && this.hasColumnMatch(row));
    const seenValues = new Set(rangesByNode.keys().map((node) => getNodeText(document, node)));
    let remainingLength = targetLength;
    for (const { node, priority } of leaves) {
      if (remainingLength <= 0) break;
      const length = getTextLength(document, node);
      if (rangesByNode.has(node)) continue;
      if (length > remainingLength && (!canAddLongValues || priority < minLongValuePriority)) continue;
      if (length > MAX_REPEATABLE_LENGTH) {
        const value = getNodeText(document, node);
        if (seenValues.has(value)) continue;
        seenValues.add(value);
      }
      remainingLength -= addValueWithTitles(node, remainingLength * ROW.maxValueShare);
    }
    return row;
  }

  /** Returns the key fields of `list`, then the short fields that the question mentions. */
  getColumns(list: Path): Path[] {
    if (!isRecordList(list)) return [];
    return this.columnCache.getOrInsertComputed(list, () => {
      const { fields, isStream } = getKeyFields(list);
      // An id that some messages lack does not identify them, and costs as much as their text.
      const isPartialId = ({ name, nodes }: Path): boolean =>
        isStream && /id$/i.test(name) && nodes.length < list.nodes.length;
      return [...new Set([...fields.filter((field) => !isPartialId(field)), ...this.findMentionedColumns(list)])];
    });
  }

  /** Returns the one field that names a record of `list`, then the short fields that the question mentions. */
  getMinimalColumns(list: Path): Path[] {
    if (!isRecordList(list)) return [];
    const { isStream, message, title } = getKeyFields(list);
    return [...new Set([isStream ? message : title, ...this.findMentionedColumns(list)])].filter(
      (path) => path !== undefined,
    );
  }

  private getBriefColumns(list: Path): Path[] {
    const columns = this.getColumns(list);
    if (columns.length === 0) return columns;
    const { fields, isStream, author, message } = getKeyFields(list);
    if (!isStream || !author) return columns;
    return columns.filter((column) => column === author || column === message || !fields.includes(column));
  }

  private findMentionedColumns(list: Path): Path[] {
    const mentions = this.context.mentions.filter(({ path }) => !path.isItem && findEnclosingList(path) === list);
    const candidates = mentions.filter((mention) => {
      const { path, score } = mention;
      // "Date" refers to `Flight Date` when no other field matches that word better.
      const isNearest =
        mention.offset >= 0 &&
        mention.questionScore > COLUMN.minNearestMention &&
        getPathDepth(path, list) === 1 &&
        mentions.find((other) => other.offset === mention.offset) === mention;
      if (score < COLUMN.minMentionScore && !isNearest) return false;
      if (path.nodes.length < list.nodes.length * COLUMN.minPresence) return false;
      const profile = getFieldProfile(path);
      const isScalar = profile.type !== 'container' && profile.type !== 'link';
      return isScalar && profile.fillRatio > COLUMN.minFillRatio && profile.meanLength < MAX_COLUMN_MEAN_LENGTH;
    });
    return sortByScore(candidates, ({ path, score }) => score - COLUMN.depthPenalty * getPathDepth(path, list))
      .slice(0, MAX_MENTIONED_COLUMN_COUNT)
      .map(({ path }) => path);
  }

  private hasColumnMatch({ node: record, columns }: Row): boolean {
    const { schema, ranking } = this.context;
    const cells = columns.flatMap((column) => getFieldNodes(schema, column, record));
    return computeNodeScores(ranking, schema.units.unitByNode[record]!).some(
      (match) => match.score > 1 && cells.includes(match.node),
    );
  }
}
