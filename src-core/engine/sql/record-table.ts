// A list of records as a table: one row for each record, and one column for each field at any depth.
import type { Span } from '../../api/call.ts';
import { once } from '../../common/memoize.ts';
import { findLowerBound } from '../../common/sorting.ts';
import { getNodeKey, Kind, NO_NODE, type Document } from '../../formats/document.ts';
import { describeListItems, findEnclosingRecord, type DocumentSchema } from '../schema/document-schema.ts';
import { isContainer, isEmpty } from '../schema/nodes.ts';
import { findEnclosingList, formatPath, getDescendantPaths, getPathKeys, type Path } from '../schema/paths.ts';
import { defineKeyColumns, findAncestorColumn } from './ancestor-columns.ts';
import { readCell, serializeNodes } from './cells.ts';
import { findSourceColumn } from './source-columns.ts';
import { INTEGER_CODEC, type ColumnDefinition, type TableDefinition } from './table.ts';

const MAP_KEY = '*';

/** `list` may also be a single object, which gives one row. */
export function defineRecordTable(schema: DocumentSchema, list: Path): TableDefinition {
  const { document, nodes } = list;
  const getFields = once(() => getDescendantPaths(list, true).map((path) => ({ path, keys: getPathKeys(path, list) })));
  return {
    name: formatPath(list).replace(/(?:^|\.)\*$/, '') || 'records',
    rowNoun: describeListItems(schema, list),
    rowCount: nodes.length,
    getColumns() {
      // An array and its items have the same keys, and share one column.
      const fieldsByKeys = Map.groupBy(getFields(), ({ keys }) => JSON.stringify(keys));
      const fieldColumns = [...fieldsByKeys.values()]
        .map((fields) => ({ paths: fields.map(({ path }) => path), keys: fields[0]!.keys }))
        .filter(({ keys }) => keys.length > 0 && (keys.length === 1 || keys.at(-1) !== MAP_KEY))
        .map(({ paths, keys }) => defineFieldColumn(list, keys, paths));
      const hasValueColumn = fieldColumns.length === 0 || nodes.some((node) => document.kind[node] !== Kind.Object);
      const valueColumn: ColumnDefinition = {
        name: 'value',
        structure: document.kind[nodes[0]!] === Kind.Array ? 'array' : 'scalar',
        getCell: (row) => readCell(document, nodes[row]!),
        getSpan: (row) => getSourceSpan(document, nodes[row]!),
      };
      return [
        ...defineKeyColumns(
          schema,
          list,
          fieldColumns.map(({ name }) => name),
        ),
        ...fieldColumns,
        ...(hasValueColumn ? [valueColumn] : []),
        ...defineParentColumns(schema, list),
      ];
    },
    // One entry of a map, such as `dependencies.react.version` for the field `dependencies.*.version`.
    findUnlistedColumn(name) {
      const keys = name.split('.');
      const isMatch = (pathKeys: string[]): boolean =>
        pathKeys.length === keys.length && pathKeys.every((key, depth) => key === keys[depth] || key === MAP_KEY);
      const paths = getFields()
        .filter((field) => isMatch(field.keys))
        .map(({ path }) => path);
      if (paths.length === 0 || !keys.every((key) => document.keys.includes(key)))
        return findAncestorColumn(schema, list, name) ?? findSourceColumn(schema, list, name);
      const column = defineFieldColumn(list, keys, paths);
      return nodes.some((_, row) => column.getCell(row) !== undefined) ? column : undefined;
    },
  };
}

const getSourceSpan = (document: Document, node: number): Span => ({
  start: document.sourceStart[node]!,
  end: document.sourceEnd[node]!,
});

function defineFieldColumn(list: Path, keys: string[], paths: Path[]): ColumnDefinition {
  const { document } = list;
  // A map entry that `keys` names is one value, not a list.
  const isRepeated = (path: Path): boolean =>
    path.isItem && (path.name !== MAP_KEY || keys[getPathKeys(path, list).length - 1] === MAP_KEY);
  const isInsideList = (path: Path | undefined): boolean =>
    path !== undefined && path !== list && (isRepeated(path) || isInsideList(path.parent));
  const sampleNode = paths[0]!.nodes.find((node) => !isEmpty(document, node)) ?? paths[0]!.nodes[0]!;
  const isArray = paths.some(isInsideList) || document.kind[sampleNode] === Kind.Array;
  const isObject = !isArray && isContainer(document, sampleNode);
  const hasFieldColumns = [...paths[0]!.children.values()].some(({ name }) => name !== MAP_KEY);
  const isRecursiveField = list.isRecursive && isArray && paths[0]!.children.size === 0;
  let keyIds: number[] | undefined;
  const findNode = (row: number): number =>
    findFieldNode(document, list.nodes[row]!, (keyIds ??= keys.map((key) => document.keys.indexOf(key))));
  return {
    name: keys.join('.'),
    structure: isArray ? 'array' : isObject ? 'object' : 'scalar',
    isHidden: (isObject && hasFieldColumns) || isInsideList(paths[0]!.parent) || isRecursiveField,
    hasDecimalComma: document.decimalCommaKeys.has(document.key[sampleNode]!),
    getCell(row) {
      if (isArray) return readArrayCell(document, list.nodes[row]!, keys);
      const node = findNode(row);
      return node === NO_NODE ? undefined : readCell(document, node);
    },
    getSpan(row) {
      const node = findNode(row);
      return node === NO_NODE ? undefined : getSourceSpan(document, node);
    },
  };
}

/** Follows keys and not paths, since only the larger objects of one field may have been indexed as maps. */
function findFieldNode({ key, next }: Document, record: number, keyIds: number[]): number {
  let node = record;
  for (const keyId of keyIds) {
    if (keyId < 0) return NO_NODE;
    const end = next[node]!;
    let child = node + 1;
    while (child < end && key[child] !== keyId) child = next[child]!;
    if (child === end) return NO_NODE;
    node = child;
  }
  return node;
}

/** Collects the field from every array on the way into one flat JSON array. */
function readArrayCell(document: Document, record: number, keys: string[]): string | undefined {
  const { kind, next } = document;
  const items: number[] = [];
  let hasArray = false;
  function collectItems(node: number, depth: number): void {
    const isArray = kind[node] === Kind.Array;
    hasArray ||= isArray;
    if (depth === keys.length && !isArray) {
      if (!isEmpty(document, node)) items.push(node);
      return;
    }
    for (let child = node + 1; child < next[node]!; child = next[child]!) {
      if (depth === keys.length) items.push(child);
      else if (isArray) collectItems(child, depth);
      else if (keys[depth] === MAP_KEY || keys[depth] === getNodeKey(document, child)) collectItems(child, depth + 1);
    }
  }
  collectItems(record, 0);
  return hasArray || items.length > 0 ? serializeNodes(document, items) : undefined;
}

/** `_parent` is the `_index` of the nearest enclosing record. In a recursive list, that is a row of the same table. */
function defineParentColumns(schema: DocumentSchema, list: Path): ColumnDefinition[] {
  const parentList = list.isRecursive ? list : findEnclosingList(list.parent);
  if (!parentList) return [];
  const getCell = (row: number): string | undefined => {
    const parent = findEnclosingRecord(schema, list.document.parent[list.nodes[row]!]!, parentList);
    return parent === NO_NODE ? undefined : String(findLowerBound(parentList.nodes, parent));
  };
  return [{ name: '_parent', codec: INTEGER_CODEC, getCell }];
}
