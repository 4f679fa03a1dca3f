// The document model that all formats share. Nodes are numbered in pre-order and stored in columns, because one
// object per node would take several times the size of the result.

export const Kind = {
  /** Named children. A name may repeat, as XML tags do. */
  Object: 0,
  Array: 1,
  /** A decoded string value. */
  String: 2,
  /** A number, `true`, `false` or `null`, with its source spelling. */
  Literal: 3,
  /** The node's text is a heading or opening line, and its children are the section's content. */
  Section: 4,
  /** A paragraph, list item or dialogue turn, which may be quoted sentence by sentence. */
  Passage: 5,
  /** Lines that are quoted as a unit: a function, a fenced code block, a diff hunk. */
  Block: 6,
  /** A log line with its continuation lines, such as a stack trace. */
  Entry: 7,
  /** A page element. The node's text is its lines in the snapshot, and its children are the nested elements. */
  Element: 8,
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export const NO_NODE = -1;
export const NO_KEY = -1;
/** The key of a comment in YAML or XML. */
export const COMMENT_KEY = '#comment';
const NULL_LITERAL = /^(?:null|none|~|NaT|<NA>)$/i;
/** An Array without a key, whose children are the result's parts. */
export const ROOT = 0;

/** A result's text, as stored and paged. */
export interface Source {
  /** The result's text blocks, joined by line feeds. */
  text: string;
  /** The offset of each block in `text`. */
  blockStarts: number[];
  /** A file name, path or URL, used as a format hint. */
  name?: string;
  /** The MIME type of an embedded resource, used as a format hint. */
  mimeType?: string;
  /** The offset of each line in `text`, cached by `getLineStarts`. */
  lineStarts?: number[];
}

/** A server's warning about untrusted data, and its boundaries. Each absent part is an empty string. */
export interface Envelope {
  prefix: string;
  opening: string;
  /** A warning between the opening boundary and the data. */
  innerPrefix: string;
  closing: string;
  suffix: string;
}

export interface Document {
  /** A display name, such as "JSON" or "log". No stage after parsing depends on it. */
  format: string;
  source: Source;
  /** The text of each node after the root, followed by a line feed, without markup or escapes. Search scans this. */
  text: string;
  size: number;
  kind: Uint8Array;
  parent: Int32Array;
  /** The first node after this node's descendants. */
  next: Int32Array;
  /** An index into `keys`, or `NO_KEY`. */
  key: Int32Array;
  keys: string[];
  /** The offset of each node's text in `text`. It has `size + 1` entries. */
  textStart: Int32Array;
  /** The span of the node and its descendants in `source.text`. */
  sourceStart: Int32Array;
  sourceEnd: Int32Array;
  /** Nodes that every view keeps, such as an open dialog or one file's error among many files. */
  pinned: number[];
  /** The text around the data. It has no nodes, except for a prefix or suffix above `MAX_WARNING_LENGTH`. */
  envelope: Envelope | undefined;
  /** Caveats that every reply with a figure must state, such as an excluded total row. Each is a full sentence. */
  notes: string[];
  /** The keys whose numbers use a decimal comma. */
  decimalCommaKeys: Set<number>;
}

export function getNodeText(document: Document, node: number): string {
  const start = document.textStart[node]!;
  return document.text.slice(start, Math.max(start, document.textStart[node + 1]! - 1));
}

export function getNodeKey(document: Document, node: number): string | undefined {
  const key = document.key[node]!;
  // A negative index is looked up as a property name, which is slow.
  return key === NO_KEY ? undefined : document.keys[key];
}

/** True for the null of JSON, YAML and Python. */
export function isNull(document: Document, node: number): boolean {
  const length = document.textStart[node + 1]! - document.textStart[node]! - 1;
  return length <= 4 && document.kind[node] === Kind.Literal && NULL_LITERAL.test(getNodeText(document, node));
}

export function getChildren(document: Document, node: number): number[] {
  const children: number[] = [];
  for (let child = node + 1; child < document.next[node]!; child = document.next[child]!) children.push(child);
  return children;
}
