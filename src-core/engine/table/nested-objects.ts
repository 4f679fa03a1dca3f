// Selects how a table represents the objects nested in its records.
import { findLowerBound } from '../../common/sorting.ts';
import { getChildren, getNodeKey, getNodeText, Kind, ROOT } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { isContainer, isEmpty, isValue } from '../schema/nodes.ts';
import { getDescendantPaths, type Path } from '../schema/paths.ts';
import { quoteJsonString, quoteNestedValue } from '../view/quote.ts';

export type ObjectLayout =
  /** Each field becomes a column. */
  | { kind: 'columns' }
  /** The fields differ between rows, so each object is rendered in one cell. */
  | { kind: 'inline' }
  /** Few rows have the object, so the objects get a separate table. */
  | { kind: 'table'; objects: number[] }
  /** The same objects repeat, such as users. They get a separate table, which rows reference by `keyField`. */
  | { kind: 'lookup'; objects: number[]; keyField: Path };

const MIN_OBJECT_COUNT = 3;
const MIN_TABLE_FIELD_COUNT = 3;
/** Objects with more fields than this, and a lower fill ratio, are rendered inline. */
const MAX_SPARSE_FIELD_COUNT = 8;
const MIN_COLUMN_FILL_RATIO = 0.25;
const MAX_LOOKUP_DISTINCT_RATIO = 0.9;
const MIN_COLUMN_PRESENCE_RATIO = 0.5;

export const getSourceText = ({ document }: DocumentSchema, node: number): string =>
  document.source.text.slice(document.sourceStart[node], document.sourceEnd[node]);

/** Returns the decoded text of a scalar, or the source text of an embedded document. */
export const getValueText = (schema: DocumentSchema, node: number): string =>
  isValue(schema.document, node) ? getNodeText(schema.document, node) : getSourceText(schema, node);

export function inferObjectLayout(schema: DocumentSchema, path: Path, nodes: number[], rowCount: number): ObjectLayout {
  const { document } = schema;
  const objects = nodes.filter((node) => document.kind[node] === Kind.Object && !isEmpty(document, node));
  if (objects.length < MIN_OBJECT_COUNT) return { kind: 'columns' };
  const leaves = getDescendantPaths(path, false).filter(({ children }) => children.size === 0);
  const fillRatio = leaves.reduce((sum, leaf) => sum + leaf.nodes.length, 0) / (leaves.length * path.nodes.length);
  if (leaves.length > MAX_SPARSE_FIELD_COUNT && fillRatio < MIN_COLUMN_FILL_RATIO) return { kind: 'inline' };
  if (path.children.size < MIN_TABLE_FIELD_COUNT) return { kind: 'columns' };

  const distinctObjects = [...new Map(objects.map((node) => [getSourceText(schema, node), node])).values()];
  const isLookupCandidate =
    distinctObjects.length > 1 &&
    distinctObjects.length <= MAX_LOOKUP_DISTINCT_RATIO * objects.length &&
    !getDescendantPaths(path, true).some(({ isItem }) => isItem);
  const keyField = isLookupCandidate ? findKeyField(schema, path, distinctObjects) : undefined;
  if (keyField) return { kind: 'lookup', objects: distinctObjects, keyField };
  if (objects.length >= rowCount * MIN_COLUMN_PRESENCE_RATIO) return { kind: 'columns' };
  // Some rows may have an array where the others have an object.
  return { kind: 'table', objects: nodes.filter((node) => isContainer(document, node) && !isEmpty(document, node)) };
}

/** Returns a name or id field that has a distinct value in each of `objects`. */
function findKeyField({ document }: DocumentSchema, path: Path, objects: number[]): Path | undefined {
  const isUnique = ({ nodes }: Path): boolean => {
    const values = objects.flatMap((object) => {
      const node = nodes[findLowerBound(nodes, object)] ?? ROOT;
      return document.parent[node] === object && isValue(document, node) && !isEmpty(document, node)
        ? [getNodeText(document, node)]
        : [];
    });
    return new Set(values).size === objects.length;
  };
  const findFields = (pattern: RegExp): Path[] => [...path.children.values()].filter(({ name }) => pattern.test(name));
  return [...findFields(/(?:name|login|title)$/i), ...findFields(/^(?:id|key)$/i)].find(isUnique);
}

const quoteKey = (key: string): string => (key.includes(': ') ? quoteJsonString(key) : quoteNestedValue(key));

/** Renders `node` like JSON, with quotes only where a key or value would be ambiguous. */
export function renderInline(schema: DocumentSchema, node: number): string {
  const { document } = schema;
  if (!isContainer(document, node)) return quoteNestedValue(getValueText(schema, node));
  const children = getChildren(document, node);
  if (document.kind[node] === Kind.Array) return `[${children.map((child) => renderInline(schema, child)).join(', ')}]`;
  const members = children.map(
    (child) => `${quoteKey(getNodeKey(document, child) ?? '')}: ${renderInline(schema, child)}`,
  );
  return `{${members.join(', ')}}`;
}
