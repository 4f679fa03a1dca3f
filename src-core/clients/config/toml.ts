import { parseDocument } from '@decimalturn/toml-patch';
import { parse, stringify, TomlError } from 'smol-toml';
import type { Span } from '../../api/call.ts';
import type { JsonObject } from '../../common/json.ts';
import {
  findWhitespaceStart,
  createInsertion,
  detectLineEnd,
  createRemoval,
  formatInlineObject,
  removeMember,
  splitKey,
  createSyntaxError,
  type ConfigFormat,
  type Member,
} from './format.ts';

interface Position {
  line: number;
  column: number;
}

/** The parts of toml-patch's syntax tree that are read here; it exports no types for them. */
interface TomlNode {
  type: string;
  loc: { start: Position; end: Position };
  key: TomlNode;
  value: TomlNode & string[];
  item: TomlNode;
  items?: TomlNode[];
}

/** A key-value pair, or a table header, which has no `member`. */
interface TomlItem {
  path: string[];
  span: Span;
  member?: Member;
}

export const parseTomlConfig: ConfigFormat = (text) => {
  const value = parseValue(text);
  const items = parseItems(text);
  const members = new Map(items.map(({ path, member }) => [JSON.stringify(path), member]));
  const findItems = (path: string[]): TomlItem[] =>
    items.filter((item) => path.every((key, depth) => item.path[depth] === key));
  return {
    text,
    value,
    findMember: (path) => members.get(JSON.stringify(path)),
    findKeySpans: (path) =>
      findItems(path).flatMap((item) => {
        const parts = splitKey(text, item.member?.key ?? item.span);
        return parts[parts.length - 1 - (item.path.length - path.length)] ?? [];
      }),
    formatObject: (pairs) => formatInlineObject(pairs, ' = '),
    addEntry(serversKey, name, entry) {
      const table = stringify({ [serversKey]: { [name]: entry } }).trimEnd();
      const end = findWhitespaceStart(text, text.length);
      return [createInsertion(end, (end > 0 ? `\n\n${table}` : `${table}\n`).replaceAll('\n', detectLineEnd(text)))];
    },
    removeEntry: (path) =>
      findItems(path).flatMap(({ span, member }) =>
        member ? removeMember(text, member) : createRemoval(findWhitespaceStart(text, span.start), span.end),
      ),
  };
};

function parseValue(text: string): JsonObject {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may contain API keys.
    throw createSyntaxError(error.line, error.message.replace(/^Invalid TOML document: |\n.*/gs, ''));
  }
}

function parseItems(text: string): TomlItem[] {
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map((match) => match.index + 1)];
  const getOffset = ({ line, column }: Position): number => (lineStarts[line - 1] ?? 0) + column;
  const getSpan = ({ loc }: TomlNode): Span => ({ start: getOffset(loc.start), end: getOffset(loc.end) });

  const visitNode = (
    node: TomlNode,
    parentPath: string[],
    isLineDelimited: boolean,
    previous?: TomlNode,
  ): TomlItem[] => {
    if (node.type === 'Table') {
      const path = node.key.item.value;
      return [{ path, span: getSpan(node.key) }, ...(node.items ?? []).flatMap((row) => visitNode(row, path, true))];
    }
    if (node.type !== 'KeyValue') return [];
    const path = [...parentPath, ...node.key.value];
    const children = (node.value.items ?? []).flatMap(({ item }) => item ?? []);
    const member = {
      key: getSpan(node.key),
      value: getSpan(node.value),
      items: children.map(getSpan),
      isLineDelimited,
      previousEnd: previous && getSpan(previous).end,
    };
    return [
      { path, span: getSpan(node), member },
      ...children.flatMap((item, index) => visitNode(item, path, false, children[index - 1])),
    ];
  };
  return (parseDocument(text).cst as unknown as TomlNode[]).flatMap((node) => visitNode(node, [], true));
}
