// Reads and edits serialized JSON so that all other bytes are preserved: parsing would round big integers and reorder
// keys. A truncated or malformed value counts as missing.
import type { Span } from '../api/call.ts';
import { findMember, OPEN_ARRAY, OPEN_OBJECT, scanValidPrefix, type ScanPaths, type SpanNode } from './json-spans.ts';

/** An edit returns the type that it was given. A string is encoded first, so pass the buffer when there is one. */
export type JsonSource = string | Buffer;
type Edited<Source extends JsonSource> = Source extends string ? string : Buffer;

/** Object keys from the root. */
export type JsonPath = readonly string[];

const toBytes = (json: JsonSource): Buffer => (typeof json === 'string' ? Buffer.from(json) : json);

/** Returns the value at `path`. Its `children` are listed unless `includeChildren` is false. */
function findNode(bytes: Buffer, path: JsonPath, includeChildren = true): SpanNode | undefined {
  const containerKeys = includeChildren ? path : path.slice(0, -1);
  const paths = containerKeys.reduceRight<ScanPaths>((inner, key) => ({ [key]: inner }), {});
  const node = path.reduce<SpanNode | undefined>(findMember, scanValidPrefix(bytes, paths));
  return node?.end === Infinity ? undefined : node;
}

function findContainer(bytes: Buffer, path: JsonPath, openingBracket: number): SpanNode | undefined {
  const node = findNode(bytes, path);
  return node && bytes[node.start] === openingBracket ? node : undefined;
}

/** Returns the source text of the value at `path`. */
export function findRawValue(json: JsonSource, path: JsonPath): string | undefined {
  const bytes = toBytes(json);
  const node = findNode(bytes, path, false);
  return node && bytes.toString('utf8', node.start, node.end);
}

/** Returns the source text of each element of the array at `path`, or `[]` when `path` has no array. */
export function listRawElements(json: JsonSource, path: JsonPath): string[] {
  const bytes = toBytes(json);
  const elements = findContainer(bytes, path, OPEN_ARRAY)?.children ?? [];
  return elements.map(({ start, end }) => bytes.toString('utf8', start, end));
}

/** Replaces or appends the member `key` of the object at `path`. Returns `json` when `path` has no object. */
export function setMember<Source extends JsonSource>(
  json: Source,
  path: JsonPath,
  key: string,
  valueJson: string,
): Edited<Source> {
  return editContainer(json, path, OPEN_OBJECT, (object) => {
    const member = findMember(object, key);
    if (!member) return createAppendEdit(object, `${JSON.stringify(key)}:${valueJson}`);
    return { start: member.start, end: member.end, replacement: [Buffer.from(valueJson)] };
  });
}

/** Appends to the array at `path`. Returns `json` when `path` has no array. */
export function appendElement<Source extends JsonSource>(
  json: Source,
  path: JsonPath,
  valueJson: string,
): Edited<Source> {
  return editContainer(json, path, OPEN_ARRAY, (array) => createAppendEdit(array, valueJson));
}

/** Removes every member named `key` from the object at `path`. */
export function removeMember<Source extends JsonSource>(json: Source, path: JsonPath, key: string): Edited<Source> {
  return editContainer(json, path, OPEN_OBJECT, ({ children: members }, bytes) => {
    if (!members.some((member) => member.key === key)) return undefined;
    const lastKeptIndex = members.findLastIndex((member) => member.key !== key);
    // Each kept member but the last keeps the separator that follows it.
    const replacement = members.flatMap((member, index) => {
      const end = index < lastKeptIndex ? members[index + 1]!.keyStart : member.end;
      return member.key === key ? [] : [bytes.subarray(member.keyStart, end)];
    });
    return { start: members[0]!.keyStart, end: members.at(-1)!.end, replacement };
  });
}

interface Edit extends Span {
  replacement: Buffer[];
}

function createAppendEdit({ start, children }: SpanNode, childJson: string): Edit {
  const offset = children.at(-1)?.end ?? start + 1;
  return { start: offset, end: offset, replacement: [Buffer.from(children.length > 0 ? `,${childJson}` : childJson)] };
}

function editContainer<Source extends JsonSource>(
  json: Source,
  path: JsonPath,
  openingBracket: number,
  createEdit: (container: SpanNode, bytes: Buffer) => Edit | undefined,
): Edited<Source> {
  const bytes = toBytes(json);
  const container = findContainer(bytes, path, openingBracket);
  const edit = container && createEdit(container, bytes);
  if (!edit) return json as JsonSource as Edited<Source>;
  const edited = Buffer.concat([bytes.subarray(0, edit.start), ...edit.replacement, bytes.subarray(edit.end)]);
  return (typeof json === 'string' ? edited.toString() : edited) as Edited<Source>;
}
