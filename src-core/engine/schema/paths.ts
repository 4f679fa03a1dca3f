// Assigns each node a path, so that the same field of every record forms one column.
import { groupIndices } from '../../common/sorting.ts';
import { COMMENT_KEY, getChildren, getNodeKey, Kind, NO_KEY, ROOT, type Document } from '../../formats/document.ts';
import type { FieldSample, FieldProfile } from './field-profile.ts';
import type { KeyFields } from './key-fields.ts';
import { isText } from './nodes.ts';

export interface Path {
  id: number;
  document: Document;
  parent: Path | undefined;
  /** The key; empty for an array's items and `*` for the entries of a map. */
  name: string;
  /** Its nodes are the members of a list: array items, map entries, repeated tags, or fragments of text. */
  isItem: boolean;
  /** Its records nest records of the same type, as directories do, and all depths share this path. */
  isRecursive: boolean;
  /** What the keys of a map's entries are, where their form shows it. */
  keyName: 'path' | 'method' | undefined;
  children: Map<number, Path>;
  /** In document order. */
  nodes: Int32Array;
  cache: PathCache;
}

/** Derived data, each field computed on first use. */
export interface PathCache {
  sample?: FieldSample;
  profile?: FieldProfile;
  keyFields?: KeyFields;
  isLinkField?: boolean;
}

export interface PathIndex {
  all: Path[];
  idByNode: Int32Array;
  /** The passages, log entries and page elements, as one list. */
  text: Path;
}

const NO_NODES = new Int32Array();
const ITEM_SLOT = -2;
const MAP_ENTRY_SLOT = -3;
/** Above this many distinct keys under one path, keys are treated as data. */
const MAX_NAMED_CHILD_COUNT = 2000;
const DATA_KEY_PATTERN = /^\d|[/\\ @]|\d{2}|-\d|\w\.[a-z]{1,4}$/;
const PATH_KEY_PATTERN = /^\/|^[^\s:@]+\.[a-z]{1,4}$/;
const HTTP_METHOD_PATTERN = /^(?:get|put|post|delete|options|head|patch|trace|query)$/i;
const ROWS_KEY_PATTERN = /^(?:#?records|rows|row_?data|cells|values|samples|(?:data_?)?points|point_?list|data)$/i;
const MIN_GROUP_SIZE = 2;
const MIN_GROUPED_NODE_RATIO = 0.5;
const MIN_MAP_SIZE = 3;
/** The other children of a map with data keys, such as a total, are its fields. */
const MIN_ENTRY_RATIO = 0.8;
/** An object with this many scalar values of one kind is a map. */
const MIN_SCALAR_MAP_SIZE = 100;
/** An object with this many object or array values is a map, whatever their keys. */
const MIN_CONTAINER_MAP_SIZE = 40;
/** A smaller object is a map when enough of its values share a key with the first. */
const MIN_SIMILAR_MAP_SIZE = 5;
const MIN_SIMILAR_MAP_SIZE_IN_LIST = 12;
const MIN_SIMILAR_RATIO = 0.8;

export const buildPathIndex = (document: Document): PathIndex => new PathIndexBuilder(document).build();

/** Each loop has its own method, since V8 repeatedly deoptimizes nested loops in a function that runs once. */
class PathIndexBuilder {
  readonly #document: Document;
  readonly #all: Path[] = [];
  readonly #idByNode: Int32Array;
  readonly #text: Path;
  readonly #parts: Path[] = [];
  readonly #lastParentByPath: number[] = [];
  /** The path that each key last resolved to. Records repeat their keys, so this spares most lookups in `children`. */
  readonly #lastPathByKey: (Path | undefined)[];
  readonly #isRecursiveByPath = new Map<Path, boolean>();
  readonly #fixedKeysByPath = new Map<Path, boolean>();
  readonly #commentKey: number | undefined;

  constructor(document: Document) {
    this.#document = document;
    this.#idByNode = new Int32Array(document.size);
    this.#lastPathByKey = Array.from(document.keys, () => undefined);
    this.#commentKey = document.keys.includes(COMMENT_KEY) ? document.keys.indexOf(COMMENT_KEY) : undefined;
    this.#addPath(undefined, '', false);
    this.#text = this.#addPath(undefined, '', true);
  }

  build(): PathIndex {
    const all = this.#all;
    this.#assignPaths();
    // Multiple parts keep their names, so that an aggregate over one part is not attributed to the whole result.
    if (this.#parts.length === 1) this.#parts[0]!.name = '';
    const { starts, members } = groupIndices(this.#idByNode, all.length);
    for (const path of all) path.nodes = members.subarray(starts[path.id], starts[path.id + 1]);
    return { all, idByNode: this.#idByNode, text: this.#text };
  }

  #assignPaths(): void {
    const document = this.#document;
    const { next, size } = document;
    for (let node = ROOT; node < size; node++) {
      if (next[node] === node + 1) continue;
      if (node === ROOT || isText(document, node)) this.#assignPartPaths(node);
      else this.#assignChildPaths(node, this.#all[this.#idByNode[node]!]!);
    }
  }

  #assignPartPaths(node: number): void {
    const document = this.#document;
    const { next } = document;
    const parts = this.#parts;
    for (let child = node + 1; child < next[node]!; child = next[child]!) {
      if (!isText(document, child)) parts.push(this.#addPath(undefined, `part${parts.length + 1}`, false));
      this.#idByNode[child] = isText(document, child) ? this.#text.id : parts.at(-1)!.id;
    }
  }

  #assignChildPaths(node: number, path: Path): void {
    const document = this.#document;
    const { kind, key, next } = document;
    const commentKey = this.#commentKey;
    const lastParentByPath = this.#lastParentByPath;
    const isArray = kind[node] === Kind.Array;
    const itemPath = isArray
      ? (findRecursivePath(document, node, path, this.#isRecursiveByPath) ?? this.#getOrAddChildPath(path, ITEM_SLOT))
      : undefined;
    const isRoute = path.keyName === 'path';
    const entryKind =
      isArray || !canBeMap(document, node, path, commentKey)
        ? undefined
        : findMapEntryKind(document, node, path, this.#fixedKeysByPath, commentKey);
    let previousKey = NO_KEY;
    for (let child = node + 1, end = next[node]!; child < end; child = next[child]!) {
      const childKey = key[child]!;
      const isMethod = isRoute && isOperation(document, child);
      const isEntry =
        isMethod ||
        (entryKind !== undefined && childKey !== commentKey && (kind[child] === entryKind || entryKind > Kind.Array));
      const slot = isEntry ? MAP_ENTRY_SLOT : childKey === NO_KEY ? ITEM_SLOT : childKey;
      const childPath = itemPath ?? this.#getOrAddChildPath(path, slot);
      if (isMethod) childPath.keyName = 'method';
      else if (
        isEntry &&
        (previousKey === NO_KEY || previousKey === commentKey) &&
        PATH_KEY_PATTERN.test(document.keys[childKey] ?? '')
      )
        childPath.keyName ??= 'path';
      // Tags may repeat with others between them. A repeated scalar is more likely a duplicate key than a list.
      const isRepeatedTag = kind[child] === Kind.Object && lastParentByPath[childPath.id] === node;
      if (childKey === previousKey || isRepeatedTag) childPath.isItem = true;
      lastParentByPath[childPath.id] = node;
      previousKey = childKey;
      this.#idByNode[child] = childPath.id;
    }
  }

  #getOrAddChildPath(parent: Path, slot: number): Path {
    const lastPath = slot >= 0 ? this.#lastPathByKey[slot] : undefined;
    if (lastPath?.parent === parent) return lastPath;
    const path = parent.children.get(slot) ?? this.#addChildPath(parent, slot);
    if (slot >= 0) this.#lastPathByKey[slot] = path;
    return path;
  }

  #addChildPath(parent: Path, slot: number): Path {
    if (slot >= 0 && parent.children.size >= MAX_NAMED_CHILD_COUNT)
      return this.#getOrAddChildPath(parent, MAP_ENTRY_SLOT);
    const name = slot === ITEM_SLOT ? '' : slot === MAP_ENTRY_SLOT ? '*' : this.#document.keys[slot]!;
    const path = this.#addPath(parent, name, slot < 0);
    parent.children.set(slot, path);
    return path;
  }

  #addPath(parent: Path | undefined, name: string, isItem: boolean): Path {
    const path: Path = {
      id: this.#all.length,
      document: this.#document,
      parent,
      name,
      isItem,
      isRecursive: false,
      keyName: undefined,
      children: new Map(),
      nodes: NO_NODES,
      cache: {},
    };
    this.#all.push(path);
    this.#lastParentByPath.push(ROOT);
    return path;
  }
}

/** Returns the path of the record that contains `array`, if the array's items are records of the same type. */
function findRecursivePath(
  document: Document,
  array: number,
  path: Path,
  isRecursiveByPath: Map<Path, boolean>,
): Path | undefined {
  const recordPath = path.parent;
  if (isRecursiveByPath.get(path)) return recordPath;
  if (!recordPath?.isItem || document.kind[array + 1] !== Kind.Object) return undefined;
  if (path.name !== 'children' && path.name !== recordPath.parent?.name) return undefined;
  // The first such array decides for the whole path; otherwise a count "at any depth" would miss some records.
  const isRecursive = isRecursiveByPath.getOrInsertComputed(path, () => {
    const getRecordKeys = (record: number): number[] =>
      getChildren(document, record).map((field) => document.key[field]!);
    const [outerKeys, innerKeys] = [new Set(getRecordKeys(document.parent[array]!)), getRecordKeys(array + 1)];
    return outerKeys.has(innerKeys[0]!) || innerKeys.filter((key) => outerKeys.has(key)).length > innerKeys.length / 2;
  });
  recordPath.isRecursive ||= isRecursive;
  return isRecursive ? recordPath : undefined;
}

/** Rejects a small object by its first child, since nearly every record is one. */
function canBeMap({ key, kind, next }: Document, node: number, path: Path, commentKey: number | undefined): boolean {
  // Comments between the entries are not entries, and their key repeats.
  let firstChild = node + 1;
  while (key[firstChild] === commentKey && next[firstChild]! < next[node]!) firstChild = next[firstChild]!;
  const isLarge = next[node]! - node >= (path.isItem ? MAX_NAMED_CHILD_COUNT : MIN_SCALAR_MAP_SIZE);
  return isLarge || kind[firstChild] === Kind.Object || (kind[firstChild] === Kind.Array && !findEnclosingList(path));
}

/** Returns the kind of an object's entries when its keys name them (`{"left-pad": {…}, "react": {…}}`). */
function findMapEntryKind(
  document: Document,
  node: number,
  path: Path,
  fixedKeysByPath: Map<Path, boolean>,
  commentKey: number | undefined,
): number | undefined {
  const { key, kind } = document;
  const children = getChildren(document, node).filter((child) => key[child] !== commentKey);
  if (children.length === 0) return undefined;
  const keyCount = children.length < MIN_MAP_SIZE ? 0 : new Set(children.map((child) => document.key[child])).size;
  if (keyCount > MAX_NAMED_CHILD_COUNT) return kind[children[children.length >> 1]!];
  if (keyCount < children.length) return undefined;
  const entryKind = kind[children[children.length >> 1]!];
  const entries = children.filter((child) => kind[child] === entryKind);
  if (entryKind !== Kind.Object && path.isItem) return undefined;
  const hasDataKeys = (): boolean => entries.every((entry) => DATA_KEY_PATTERN.test(getNodeKey(document, entry) ?? ''));
  if (entries.length < children.length) {
    const isMostlyEntries = entries.length >= MIN_ENTRY_RATIO * children.length && entryKind! <= Kind.Array;
    return isMostlyEntries && hasDataKeys() ? entryKind : undefined;
  }
  if (entryKind! > Kind.Array) return entries.length >= MIN_SCALAR_MAP_SIZE ? entryKind : undefined;
  if (hasDataKeys()) return entryKind;
  if (entries.length < MIN_SIMILAR_MAP_SIZE) return undefined;
  const hasFixedKeys = (): boolean => hasSameKeysInNextRecord(document, node, path);
  if (entries.length < MIN_SCALAR_MAP_SIZE && fixedKeysByPath.getOrInsertComputed(path, hasFixedKeys)) return undefined;
  if (entries.length >= MIN_CONTAINER_MAP_SIZE) return entryKind;
  if (entries.length < (findEnclosingList(path) ? MIN_SIMILAR_MAP_SIZE_IN_LIST : MIN_SIMILAR_MAP_SIZE))
    return undefined;
  return (entryKind === Kind.Object ? hasSimilarObjects : hasSimilarLists)(document, entries) ? entryKind : undefined;
}

/** Keys that every item of an array has are its fields, such as the properties of a database's pages. */
function hasSameKeysInNextRecord(document: Document, node: number, path: Path): boolean {
  const { key, next, parent } = document;
  if (findEnclosingList(path)?.name !== '') return false;
  const findCounterpart = (current: number, currentPath: Path): number | undefined => {
    if (currentPath.isItem) return next[current]! < next[parent[current]!]! ? next[current] : undefined;
    const container = findCounterpart(parent[current]!, currentPath.parent!);
    return container && getChildren(document, container).find((field) => key[field] === key[current]);
  };
  const counterpart = findCounterpart(node, path);
  const formatKeys = (object: number): string =>
    getChildren(document, object)
      .map((field) => key[field])
      .join();
  return counterpart !== undefined && formatKeys(counterpart) === formatKeys(node);
}

function hasSimilarObjects(document: Document, objects: number[]): boolean {
  const firstKeys = new Set(getChildren(document, objects[0]!).map((field) => document.key[field]));
  const similarObjects = objects.filter((object) =>
    getChildren(document, object).some((field) => firstKeys.has(document.key[field])),
  );
  return similarObjects.length >= MIN_SIMILAR_RATIO * objects.length;
}

/** Lists of different entities often share an id and a name, so the first items must have exactly the same keys. */
function hasSimilarLists(document: Document, lists: number[]): boolean {
  const firstItems = lists.filter((list) => document.next[list]! > list + 1).map((list) => list + 1);
  const signatures = new Set(
    firstItems.map((item) =>
      getChildren(document, item)
        .map((field) => document.key[field])
        .join(),
    ),
  );
  return firstItems.length >= MIN_MAP_SIZE && signatures.size === 1 && !signatures.has('');
}

/** True for `get` in `{"/users": {"get": {…}}}`. */
function isOperation(document: Document, node: number): boolean {
  return (
    document.kind[node] === Kind.Object &&
    HTTP_METHOD_PATTERN.test(getNodeKey(document, node) ?? '') &&
    getNodeKey(document, document.parent[node]!)?.[0] === '/'
  );
}

/** Returns the nested list that the items of `list` only group: by a map's key, a route, a sheet or a series. */
export function findGroupedList(list: Path): Path | undefined {
  const { name, children, document, nodes } = list;
  const entries = name === '*' && children.get(document.kind[nodes[0]!] === Kind.Array ? ITEM_SLOT : MAP_ENTRY_SLOT);
  if (entries && (entries.name === '' || entries.keyName === 'method')) return entries;
  const countNodes = (path: Path): number => path.nodes.reduce((sum, node) => sum + document.next[node]! - node, 0);
  return getDescendantPaths(list, true).find(
    (path) =>
      path.isItem &&
      path.children.size > 1 &&
      ROWS_KEY_PATTERN.test(getFieldName(path)) &&
      path.nodes.length >= MIN_GROUP_SIZE * nodes.length &&
      countNodes(path) >= MIN_GROUPED_NODE_RATIO * countNodes(list),
  );
}

/** Returns the nearest list path among `path` and its ancestors. */
export function findEnclosingList(path: Path | undefined): Path | undefined {
  while (path && !path.isItem) path = path.parent;
  return path;
}

/** Returns the keys from `base` (exclusive) to `path`. */
export function getPathKeys(path: Path, base?: Path): string[] {
  const names: string[] = [];
  for (let current: Path | undefined = path; current && current !== base; current = current.parent)
    if (current.name) names.push(current.name);
  return names.reverse();
}

/** Returns the dotted path, such as `user.login`. */
export const formatPath = (path: Path, base?: Path): string => getPathKeys(path, base).join('.');

export function isWithinPath(path: Path, base: Path): boolean {
  for (let current: Path | undefined = path; current; current = current.parent) if (current === base) return true;
  return false;
}

/** Returns the number of keys from `base` (exclusive) to `path`. */
export function getPathDepth(path: Path, base?: Path): number {
  let depth = 0;
  for (let current: Path | undefined = path; current && current !== base; current = current.parent)
    if (current.name) depth++;
  return depth;
}

/** Returns the last key of `path`. Array items and map entries take the key of their container. */
export function getFieldName(path: Path): string {
  return (path.name === '' || path.name === '*') && path.parent ? getFieldName(path.parent) : path.name;
}

/** Returns the paths below `base` in pre-order. Without `includeLists`, only those with one value per record. */
export function getDescendantPaths(base: Path, includeLists: boolean): Path[] {
  const descendants: Path[] = [];
  const visitChildren = (path: Path): void => {
    for (const child of path.children.values()) {
      if (child.isItem && !includeLists) continue;
      descendants.push(child);
      visitChildren(child);
    }
  };
  visitChildren(base);
  return descendants;
}
