// Finds the nodes that give a match its context: siblings, replies, a heading's body, and referenced definitions.
import { findLowerBound } from '../../common/sorting.ts';
import { getChildren, getNodeText, Kind, NO_NODE, type Document } from '../../formats/document.ts';
import { getFieldNodes, getNodePath, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { containsNode, estimateRenderedLength, getTextLength, isEmpty, isText, isValue } from '../schema/nodes.ts';
import type { Path } from '../schema/paths.ts';
import type { Row } from './fragments.ts';

const THREAD_SEARCH_RADIUS = 60;
const MAX_MENTION_DISTANCE = 20;
const MAX_REPLY_COUNT = 3;
/** A shorter id or author name would match by chance. */
const MIN_ID_LENGTH = 8;
const MIN_AUTHOR_LENGTH = 3;
const MAX_REFERENCE_COUNT = 12;
const MAX_DEFINITION_COUNT = 4;
/** The last segment of a JSON pointer, or a whole value that is an identifier rather than a word or a number. */
const REFERENCE_PATTERN = /^#\/(?:[^/\s]+\/)*([^/\s]+)$|^(?=\S{4,80}$)(?=.*[\d_:])(?=.*[a-z:])(\S+)$/i;
const LEAD_IN_PATTERN = /[:：][*_\s]*$/;
const LEAD_IN_SUFFIX_LENGTH = 12;
const MAX_INTRODUCED_LENGTH = 1500;
const MAX_BODY_NODE_COUNT = 60;
const MAX_BODY_RECORD_COUNT = 12;
/** The type of a heading block in a document that is stored as a list of blocks. */
const HEADING_TYPE_PATTERN = /^(?:(?:sub_?)*head(?:ing|er)[_ -]?\d?|h[1-6])$/i;

/** Returns up to `radius` following siblings and half as many preceding ones, nearest first. */
export function findNeighbors({ document }: DocumentSchema, node: number, radius: number): number[] {
  const parent = document.parent[node]!;
  const isSibling = (candidate: number): boolean =>
    document.parent[candidate] === parent && document.kind[candidate] !== Kind.Section;
  const neighbors: number[] = [];
  let [previous, next] = [node, node];
  for (let distance = 1; distance <= radius; distance++) {
    if (next !== NO_NODE) next = isSibling(document.next[next]!) ? document.next[next]! : NO_NODE;
    if (next !== NO_NODE) neighbors.push(next);
    if (distance % 2 === 0 || previous === NO_NODE) continue;
    previous--;
    while (previous > parent && document.parent[previous] !== parent) previous = document.parent[previous]!;
    if (previous > parent && isSibling(previous)) neighbors.push(previous);
    else previous = NO_NODE;
  }
  return neighbors;
}

/** Returns nearby messages that reference the id of `record`, then later ones that mention its author. */
export function findReplies(schema: DocumentSchema, record: number): number[] {
  const { document } = schema;
  const list = getNodePath(schema, record);
  if (!isRecordList(list) || !getKeyFields(list).isStream) return [];
  const { author, message, fields } = getKeyFields(list);
  const getFieldText = (field: Path | undefined, owner: number): string =>
    (field ? getFieldNodes(schema, field, owner) : []).map((node) => getNodeText(document, node)).join();
  const id = getFieldText(fields[0], record);
  const authorName = getFieldText(author, record);
  const hasReference = (other: number): boolean => {
    const values = document.text.slice(document.textStart[other], document.textStart[document.next[other]!]);
    return id.length >= MIN_ID_LENGTH && getFieldText(fields[0], other) !== id && values.includes(`\n${id}\n`);
  };
  const index = findLowerBound(list.nodes, record);
  const candidates = [...list.nodes.subarray(Math.max(0, index - THREAD_SEARCH_RADIUS), index + THREAD_SEARCH_RADIUS)];
  const mentioningReplies = candidates
    .filter((other) => other > record)
    .slice(0, MAX_MENTION_DISTANCE)
    .filter((other) => authorName.length >= MIN_AUTHOR_LENGTH && getFieldText(message, other).includes(authorName));
  return [...candidates.filter(hasReference), ...mentioningReplies].slice(0, MAX_REPLY_COUNT);
}

/** Returns the first nodes under a heading: a section's descendants, or the blocks up to the next heading block. */
export function findSectionBody({ document }: DocumentSchema, node: number): number[] {
  const { kind, next, parent } = document;
  if (kind[node] === Kind.Section) {
    const count = Math.min(next[node]! - node - 1, MAX_BODY_NODE_COUNT);
    return Array.from({ length: count }, (_, index) => node + 1 + index).filter(
      (descendant) => isText(document, descendant) && getTextLength(document, descendant) > 0,
    );
  }
  const isHeadingBlock = (record: number): boolean =>
    kind[record] === Kind.Object &&
    getChildren(document, record).some(
      (child) => isValue(document, child) && HEADING_TYPE_PATTERN.test(getNodeText(document, child)),
    );
  if (!isHeadingBlock(node)) return [];
  const blocks: number[] = [];
  for (let block = next[node]!; parent[block] === parent[node] && !isHeadingBlock(block); block = next[block]!)
    if (blocks.push(block) === MAX_BODY_RECORD_COUNT) break;
  return blocks;
}

/** Returns the short list or the block that `node` introduces with a colon. */
export function findIntroducedNodes(schema: DocumentSchema, node: number): number[] {
  const { document } = schema;
  const { kind, parent, next } = document;
  if (!isText(document, node) || !LEAD_IN_PATTERN.test(getNodeText(document, node).slice(-LEAD_IN_SUFFIX_LENGTH)))
    return [];
  if (kind[node] === Kind.Section)
    return estimateRenderedLength(document, node) <= MAX_INTRODUCED_LENGTH ? findSectionBody(schema, node) : [];
  return kind[node] === Kind.Passage && parent[next[node]!] === parent[node] ? [next[node]!] : [];
}

/** Returns the other passages of the section that contains `node`, if that section has at most `maxLength` characters. */
export function findSectionSiblings({ document }: DocumentSchema, node: number, maxLength: number): number[] {
  const section = document.parent[node]!;
  if (document.kind[node] !== Kind.Passage || document.kind[section] !== Kind.Section) return [];
  if (estimateRenderedLength(document, section) > maxLength) return [];
  return getChildren(document, section).filter((child) => child !== node && document.kind[child] !== Kind.Section);
}

/** Returns the members whose key is a value of `row`, as with a style's name or a `$ref`, and occurs only once. */
export function findDefinitions({ document }: DocumentSchema, row: Row): number[] {
  const names = [...row.rangesByNode.keys()].flatMap(
    (node) => REFERENCE_PATTERN.exec(getNodeText(document, node))?.slice(1).find(Boolean) ?? [],
  );
  return [...new Set(names)]
    .values()
    .take(MAX_REFERENCE_COUNT)
    .map((name) => document.keys.indexOf(name))
    .filter((key) => key >= 0)
    .take(MAX_DEFINITION_COUNT)
    .flatMap((key) => {
      const node = document.key.indexOf(key);
      return node >= 0 && !document.key.includes(key, node + 1) && !containsNode(document, row.node, node)
        ? [node]
        : [];
    })
    .toArray();
}

/** Returns up to `maxCount` leaves under `root` that are not empty, or `root` when it is a leaf. */
export function findFirstLeaves(document: Document, root: number, maxCount: number): number[] {
  const leaves: number[] = [];
  for (let node = root; node < document.next[root]! && leaves.length < maxCount; node++)
    if (document.next[node] === node + 1 && (node === root || !isEmpty(document, node))) leaves.push(node);
  return leaves;
}
