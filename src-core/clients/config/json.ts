import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import type { Span } from '../../api/call.ts';
import type { JsonObject } from '../../common/json.ts';
import {
  findWhitespaceStart,
  formatInlineObject,
  removeMember,
  type Member,
  getSeparatorBefore,
  createInsertion,
  detectLineEnd,
  createRemoval,
  createSyntaxError,
  type ConfigFormat,
  type Edit,
} from './format.ts';

const getSpan = (node: Node): Span => ({ start: node.offset, end: node.offset + node.length });
const getLineNumber = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** Parses JSON with comments and trailing commas. A blank file is an empty object. */
export const parseJsonConfig: ConfigFormat = (text) => {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error)
    throw createSyntaxError(getLineNumber(text, error.offset), describeParseError(printParseErrorCode(error.error)));
  if (root && root.type !== 'object')
    throw createSyntaxError(getLineNumber(text, root.offset), 'an object in { } expected');

  const findProperty = createPropertyFinder(root);
  return {
    text,
    value: root ? (getNodeValue(root) as JsonObject) : {},
    findMember: (path) => createMember(findProperty(path)),
    findKeySpans: (path) => findProperty(path)?.children?.slice(0, 1).map(getSpan) ?? [],
    formatObject: (members) => formatInlineObject(members, ': '),
    addEntry(serversKey, name, entry) {
      const servers = findProperty([serversKey])?.children?.[1];
      if (servers) return [addProperty(text, servers, name, entry)];
      if (root) return [addProperty(text, root, serversKey, { [name]: entry })];
      const leadingLineEnd = text && !text.endsWith('\n') ? '\n' : '';
      const content = `${leadingLineEnd}${JSON.stringify({ [serversKey]: { [name]: entry } }, null, 2)}\n`;
      return [createInsertion(text.length, content.replaceAll('\n', detectLineEnd(text)))];
    },
    removeEntry(path) {
      const member = createMember(findProperty(path));
      if (!member) return [];
      const open = findWhitespaceStart(text, member.key.start);
      const closing = /^\s*(?=\})/.exec(text.slice(member.value.end))?.[0];
      const isOnlyMember = open - 1 === findProperty(path)?.parent?.offset && closing !== undefined;
      return isOnlyMember ? [createRemoval(open, member.value.end + closing.length)] : removeMember(text, member);
    },
  };
};

function createMember(property: Node | undefined): Member | undefined {
  const [key, value] = property?.children ?? [];
  if (!property || !key || !value) return undefined;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const items = (value.type === 'array' && value.children?.map(getSpan)) || [];
  return {
    key: getSpan(key),
    value: getSpan(value),
    items,
    isLineDelimited: false,
    previousEnd: previous && getSpan(previous).end,
  };
}

function describeParseError(code: string): string {
  if (code === 'InvalidEscapeCharacter' || code === 'InvalidUnicode') return 'a backslash must be doubled';
  return code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
}

/** The last of two duplicate keys wins, as in the clients' parsers. */
function createPropertyFinder(root: Node | undefined): (path: string[]) => Node | undefined {
  const indexes = new Map<Node, Map<unknown, Node>>();
  const findChild = (object: Node | undefined, key: string): Node | undefined => {
    if (object?.type !== 'object') return undefined;
    const index = indexes.get(object) ?? new Map(object.children?.map((child) => [child.children?.[0]?.value, child]));
    indexes.set(object, index);
    return index.get(key);
  };
  return ([first = '', ...rest]) =>
    rest.reduce((found, key) => findChild(found?.children?.[1], key), findChild(root, first));
}

/** Inserts the property first, so that no comma is appended to a line that may end in a comment. */
function addProperty(text: string, object: Node, key: string, value: JsonObject): Edit {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const lineEnd = detectLineEnd(text);
  const first = object.children?.[0];
  const outer = (object.parent ? getSeparatorBefore(text, object.parent.offset) : lineEnd).replace(/^ $/, lineEnd);
  const gap = first ? getSeparatorBefore(text, first.offset) : outer + indent;
  const serialized = gap === ' ' ? JSON.stringify(value) : JSON.stringify(value, null, indent).replaceAll('\n', gap);
  const property = `${JSON.stringify(key)}: ${serialized}`;
  if (first && gap === ' ') return createInsertion(first.offset, `${property}, `);
  const open = object.offset + 1;
  const restOfLine = /^[ \t]*(\/\/.*)?(?=\r?\n)/.exec(text.slice(open, getSpan(object).end))?.[0];
  const closing = restOfLine === undefined ? outer : '';
  return createInsertion(open + (restOfLine?.length ?? 0), gap + property + (first ? ',' : closing));
}
