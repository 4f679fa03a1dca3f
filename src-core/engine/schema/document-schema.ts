import { sortByScore, findLowerBound } from '../../common/sorting.ts';
import { Kind, ROOT, type Document } from '../../formats/document.ts';
import type { Chunks } from './chunks.ts';
import { isLinkField } from './field-profile.ts';
import type { JoinedKeys, KeyNameIndex } from './key-names.ts';
import { CHARACTERS_PER_KEY, isContainer, isText, isValue, estimateRenderedLength } from './nodes.ts';
import { buildPathIndex, findEnclosingList, formatPath, isWithinPath, type Path, type PathIndex } from './paths.ts';
import { splitIntoUnits, type UnitIndex } from './units.ts';

/** The dominant content of a result. An `object` is structured data that is not mainly one list. */
export type ContentKind = 'records' | 'object' | 'log' | 'page' | 'prose';

/** The structure of a document, independent of any intent. */
export interface DocumentSchema {
  document: Document;
  paths: PathIndex;
  units: UnitIndex;
  contentKind: ContentKind;
  /** The lists whose items are units, by descending total length. */
  lists: Path[];
  cache: SchemaCache;
}

/** Derived data, each field computed on first use. */
export interface SchemaCache {
  /** The log template id of each node, or 0 when not yet computed. */
  templateIds?: Float64Array;
  /** The member that warns about untrusted data, if there is one. */
  warningMember?: { node: number | undefined };
  meanUnitLength?: number;
  joinedKeys?: JoinedKeys;
  keyNames?: KeyNameIndex;
  leadingChunks?: Chunks;
}

/** Minimum fractions of the document's length for each content kind. */
const MIN_PAGE_RATIO = 0.5;
const MIN_LOG_RATIO = 0.5;
const MIN_PROSE_RATIO = 0.3;
const MIN_RECORDS_RATIO = 0.7;

export function inferSchema(document: Document): DocumentSchema {
  const paths = buildPathIndex(document);
  const units = splitIntoUnits(document, paths);
  const { lengthByPath, lengthByKind } = sumUnitLengths(document, paths, units);
  const lists = sortByScore(
    paths.all.filter((path) => path.isItem && lengthByPath[path.id]! > 0),
    (path) => lengthByPath[path.id]!,
  );

  const totalLength = lengthByKind.reduce((sum, length) => sum + length, 0);
  const computeRatio = (length = 0): number => length / Math.max(1, totalLength);
  const mainList = lists[0];
  let contentKind: ContentKind = 'object';
  if (computeRatio(lengthByKind[Kind.Element]) > MIN_PAGE_RATIO) contentKind = 'page';
  else if (computeRatio(lengthByKind[Kind.Entry]) > MIN_LOG_RATIO) contentKind = 'log';
  else if (computeRatio(lengthByPath[paths.text.id]) > MIN_PROSE_RATIO) contentKind = 'prose';
  else if (mainList && mainList.nodes.length > 1 && isDominantList(mainList)) contentKind = 'records';
  return { document, paths, units, contentKind, lists, cache: {} };
}

function sumUnitLengths(
  document: Document,
  paths: PathIndex,
  { nodes, lengths }: UnitIndex,
): { lengthByPath: Float64Array; lengthByKind: Float64Array } {
  const sums = { lengthByPath: new Float64Array(paths.all.length), lengthByKind: new Float64Array(Kind.Element + 1) };
  for (let unit = 0; unit < nodes.length; unit++) {
    const node = nodes[unit]!;
    sums.lengthByKind[document.kind[node]!]! += lengths[unit]!;
    sums.lengthByPath[isText(document, node) ? paths.text.id : paths.idByNode[node]!]! += lengths[unit]!;
  }
  return sums;
}

function isDominantList({ document, nodes, isRecursive }: Path): boolean {
  let length = 0;
  for (let index = 0; index < nodes.length; index++)
    length += estimateRenderedLength(document, nodes[index]!) + CHARACTERS_PER_KEY;
  return isRecursive || length > MIN_RECORDS_RATIO * estimateRenderedLength(document, ROOT);
}

/** Returns the mean length of the non-empty units, in characters. */
export const getMeanUnitLength = ({ units, cache }: DocumentSchema): number =>
  (cache.meanUnitLength ??= computeNonZeroMean(units.lengths));

function computeNonZeroMean(values: Int32Array): number {
  let sum = 0;
  let count = 0;
  for (let index = 0; index < values.length; index++) {
    sum += values[index]!;
    if (values[index] !== 0) count++;
  }
  return sum / Math.max(1, count);
}

export const getNodePath = ({ paths }: DocumentSchema, node: number): Path => paths.all[paths.idByNode[node]!]!;

/** Returns the record of `list` that contains `node`, or `NO_NODE`. */
export function findEnclosingRecord({ document, paths }: DocumentSchema, node: number, list: Path): number {
  let current = node;
  while (current >= 0 && paths.idByNode[current] !== list.id) current = document.parent[current]!;
  return current;
}

/** Returns the nodes of `path` inside `record`, excluding those of nested records of a recursive list. */
export function getFieldNodes(schema: DocumentSchema, path: Path, record: number): number[] {
  const { nodes } = path;
  const { parent, next } = schema.document;
  const list = getNodePath(schema, record);
  const fieldNodes: number[] = [];
  for (let index = findLowerBound(nodes, record); index < nodes.length && nodes[index]! < next[record]!; index++) {
    const enclosingRecord = list.isRecursive ? findEnclosingRecord(schema, nodes[index]!, list) : record;
    if (enclosingRecord === record) fieldNodes.push(nodes[index]!);
    else index = findLowerBound(nodes, next[parent[enclosingRecord]!]!) - 1;
  }
  return fieldNodes;
}

/** True when `node` is a value of a URL field. */
export const isLinkValue = (schema: DocumentSchema, node: number): boolean =>
  isValue(schema.document, node) && isLinkField(getNodePath(schema, node));

export const isRecordList = (list: Path): boolean => list.isItem && isContainer(list.document, list.nodes[0] ?? ROOT);

const TEXT_ITEM_NOUNS: Partial<Record<ContentKind, string>> = { log: 'log entries', page: 'page elements' };

/** Returns the plural noun phrase for the items of `list`, for a notice. */
export function describeListItems(schema: DocumentSchema, list: Path): string {
  if (list === schema.paths.text) return TEXT_ITEM_NOUNS[schema.contentKind] ?? 'passages';
  const label = formatPath(list).replace(/^\*$/, '');
  return `records${label && ` in ${label}`}${list.isRecursive ? ' (at any depth)' : ''}`;
}

/** Returns the innermost list of records that contains `path`. */
export function findRecordList(path: Path): Path | undefined {
  const list = findEnclosingList(path);
  return !list || isRecordList(list) ? list : findRecordList(list.parent!);
}

/** Returns the outermost list that contains `path` and whose records are units, such as the pods and not their containers. */
export function findRankedList(schema: DocumentSchema, path: Path): Path | undefined {
  const enclosingLists = schema.lists.filter((list) => isRecordList(list) && isWithinPath(path, list));
  return (
    enclosingLists.find((list) => !enclosingLists.some((other) => other !== list && isWithinPath(other, list))) ??
    findRecordList(path)
  );
}
