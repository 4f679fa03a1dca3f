import { expect } from 'vitest';
import { createSource as sourceOfBlocks } from '../../src-core/engine-server/content.ts';
import { type Document, getChildren, getNodeKey, Kind, getNodeText } from '../../src-core/formats/document.ts';
import { parseDocument } from '../../src-core/formats/parse-document.ts';
import { findInvariantViolations } from './invariants.ts';

const KIND_NAMES = Object.keys(Kind);

/** Parses `text` and asserts the document invariants. */
export function parseText(text: string, name?: string): Document {
  const document = parseDocument({ text, blockStarts: [0], name });
  expect(findInvariantViolations(document)).toEqual([]);
  return document;
}

/** Converts `node` to a JavaScript value. A Literal that is not JSON, such as `None`, stays text. */
export function toJsonValue(document: Document, node: number): unknown {
  const children = getChildren(document, node);
  if (document.kind[node] === Kind.Array) return children.map((child) => toJsonValue(document, child));
  if (document.kind[node] === Kind.Object)
    return Object.fromEntries(children.map((child) => [getNodeKey(document, child), toJsonValue(document, child)]));
  const text = getNodeText(document, node);
  return document.kind[node] === Kind.Literal && /^(?:-?\d[\d.e+-]*|true|false|null)$/.test(text)
    ? JSON.parse(text)
    : text;
}

/** Parses `content`, or its JSON, and returns the first Object or Array as a JavaScript value. */
export function parseValue(content: unknown, name?: string): unknown {
  const document = parseText(typeof content === 'string' ? content : JSON.stringify(content), name);
  const node = document.kind.findIndex((kind, index) => index > 0 && kind <= Kind.Array);
  return node < 0 ? undefined : toJsonValue(document, node);
}

export function parseBlocks(blocks: string[]): Document {
  return parseDocument(sourceOfBlocks(blocks, undefined));
}

/** Returns one line per node except the root, such as `  name: String Ada`. */
export function formatOutline(document: Document): string[] {
  const indents = [''];
  return Array.from({ length: document.size - 1 }, (_, index) => {
    const node = index + 1;
    const indent = indents[document.parent[node]!]!;
    indents[node] = `${indent}  `;
    const key = getNodeKey(document, node);
    const label = `${key === undefined ? '' : `${key}: `}${KIND_NAMES[document.kind[node]!]}`;
    return `${indent}${label} ${getNodeText(document, node)}`.trimEnd();
  });
}

export function findNodes(document: Document, kind: Kind): number[] {
  return Array.from(document.kind.keys()).filter((node) => document.kind[node] === kind);
}

export function getTexts(document: Document, kind: Kind): string[] {
  return findNodes(document, kind).map((node) => getNodeText(document, node));
}

export function getSourceText(document: Document, node: number): string {
  return document.source.text.slice(document.sourceStart[node], document.sourceEnd[node]);
}

/** Returns the fields of each Object as text. */
export function getRecords(document: Document): Record<string, string>[] {
  return findNodes(document, Kind.Object).map((node) => {
    const fields: Record<string, string> = {};
    for (let child = node + 1; child < document.next[node]!; child = document.next[child]!)
      fields[getNodeKey(document, child)!] = getNodeText(document, child);
    return fields;
  });
}
