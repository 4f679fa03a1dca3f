// Converts document nodes to the text of a table's cells.
import { parseJson } from '../../common/json.ts';
import { getChildren, getNodeKey, getNodeText, isNull, Kind, type Document } from '../../formats/document.ts';
import { isContainer } from '../schema/nodes.ts';
import type { Cell } from '../values/column-types.ts';

const JSON_LITERAL_PATTERN = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)$/;

/** Returns undefined for `null` and for a blank cell. A quoted empty string is a value. */
export function readCell(document: Document, node: number): Cell {
  if (isContainer(document, node)) return serializeNode(document, node);
  if (isNull(document, node)) return undefined;
  const text = readText(document, node);
  return text || (/["']/.test(document.source.text[document.sourceStart[node]!] ?? '') ? '' : undefined);
}

/** A long string that was parsed as a document has its text in its descendants. */
function readText(document: Document, node: number): string {
  const end = document.next[node]!;
  if (end === node + 1) return getNodeText(document, node);
  const decoded = parseJson(document.source.text.slice(document.sourceStart[node], document.sourceEnd[node]));
  return typeof decoded === 'string'
    ? decoded
    : document.text.slice(document.textStart[node], document.textStart[end]).trim();
}

/** Returns `node` as JSON. Children that share a key, as XML elements may, become an array. */
export function serializeNode(document: Document, node: number): string {
  const kind = document.kind[node];
  if (kind === Kind.Array) return serializeNodes(document, getChildren(document, node));
  if (isNull(document, node)) return 'null';
  if (kind !== Kind.Object) {
    const text = readText(document, node);
    return kind === Kind.Literal && JSON_LITERAL_PATTERN.test(text) ? text : JSON.stringify(text);
  }
  const childrenByKey = Map.groupBy(getChildren(document, node), (child) => getNodeKey(document, child) ?? '');
  const members = Array.from(childrenByKey, ([key, children]) => {
    const value = children.length > 1 ? serializeNodes(document, children) : serializeNode(document, children[0]!);
    return `${JSON.stringify(key)}:${value}`;
  });
  return `{${members.join(',')}}`;
}

export const serializeNodes = (document: Document, nodes: number[]): string =>
  `[${nodes.map((node) => serializeNode(document, node)).join(',')}]`;
