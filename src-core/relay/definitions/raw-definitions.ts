// Splits a `tools/list` reply into the source text of each tool's members, in one scan.
import { findMember, scanValidPrefix } from '../../jsonrpc/json-spans.ts';

export interface RawDefinition {
  text: string;
  /** The source text of each member's value. Parsing it would round big integers and reorder keys. */
  members: ReadonlyMap<string, string>;
}

export interface RawToolList {
  definitions: RawDefinition[];
  /** Returns the reply with `texts` as its tools. */
  replaceTools(texts: string[]): Buffer;
}

/** `line` must be valid JSON with an array at `result.tools`. */
export function scanToolList(line: Buffer): RawToolList {
  const root = scanValidPrefix(line, { result: { tools: { '*': {} } } });
  const tools = findMember(findMember(root, 'result'), 'tools')!;
  return {
    definitions: tools.children.map(({ start, end, children }) => ({
      text: line.toString('utf8', start, end),
      members: new Map(children.map((member) => [member.key, line.toString('utf8', member.start, member.end)])),
    })),
    replaceTools: (texts) =>
      Buffer.concat([line.subarray(0, tools.start), Buffer.from(`[${texts.join(',')}]`), line.subarray(tools.end)]),
  };
}

/** Maps the key of an existing member to its new JSON, or to undefined to remove the member. */
export type Changes = Map<string, string | undefined>;

export function replaceMembers({ text, members }: RawDefinition, changes: Changes): string {
  if (changes.size === 0) return text;
  const parts: string[] = [];
  members.forEach((original, key) => {
    const json = changes.has(key) ? changes.get(key) : original;
    if (json !== undefined) parts.push(`${JSON.stringify(key)}:${json}`);
  });
  return `{${parts.join(',')}}`;
}
