import { DocumentBuilder } from '../builder.ts';
import { type Document, getChildren, getNodeKey, getNodeText, Kind, NO_NODE, ROOT } from '../document.ts';

/** Replaces the subtree of `node` when the document is copied. */
export interface Rewrite {
  node: number;
  write(copier: NodeCopier, key: number): void;
}

/**
 * Returns the rewrite that `node` gives evidence for. `isKnownKey` is true when another node with the same key has
 * one, so that a short list is not left out of the table that its longer siblings form.
 */
export type LayoutDetector = (document: Document, node: number, isKnownKey: boolean) => Rewrite | undefined;

/** Copies the nodes of `document` to `builder`, whose key ids must be those of `document`. */
export class NodeCopier {
  readonly document: Document;
  readonly builder: DocumentBuilder;
  private readonly rewrites: Map<number, Rewrite>;
  private readonly pinned: Set<number>;

  constructor(document: Document, builder: DocumentBuilder, rewrites: Map<number, Rewrite>) {
    this.document = document;
    this.builder = builder;
    this.rewrites = rewrites;
    this.pinned = new Set(document.pinned);
  }

  copy(node: number, key = this.document.key[node]!): void {
    const { builder, document } = this;
    const end = document.next[node]!;
    if (this.pinned.size > 0 && this.pinned.has(node)) builder.pinNode(builder.size);
    const kind = document.kind[node] as Kind;
    const text = getNodeText(document, node);
    if (end === node + 1)
      return void builder.add(kind, text, document.sourceStart[node]!, document.sourceEnd[node]!, key);
    const rewrite = this.rewrites.get(node);
    if (rewrite) return rewrite.write(this, key);
    builder.open(kind, text, document.sourceStart[node]!, key);
    for (let child = node + 1; child < end; child = document.next[child]!) this.copy(child);
    builder.close(document.sourceEnd[node]!);
  }

  /** Adds a container with the span of `node`, whose children `addChildren` adds. */
  addContainer(kind: Kind, node: number, key: number, addChildren: () => void): void {
    this.builder.open(kind, '', this.document.sourceStart[node]!, key);
    addChildren();
    this.builder.close(this.document.sourceEnd[node]!);
  }
}

/** Returns `document` itself when it has nothing to rewrite. */
export function applyRewrites(document: Document, rewrites: Map<number, Rewrite>): Document {
  if (rewrites.size === 0) return document;
  const builder = new DocumentBuilder(document.source.text.length);
  for (const name of document.keys) builder.internKey(name);
  for (const key of document.decimalCommaKeys) builder.decimalCommaKeys.add(key);
  for (const note of document.notes) builder.addNote(note);
  builder.envelope = document.envelope;
  const copier = new NodeCopier(document, builder, rewrites);
  // A rewrite may exceed the depth limit.
  const isCopied = builder.tryParse(() => {
    for (const part of getChildren(document, ROOT)) copier.copy(part);
    return true;
  });
  return isCopied ? builder.buildDocument(document.format, document.source) : document;
}

export const isScalar = ({ kind }: Document, node: number): boolean =>
  kind[node] === Kind.String || kind[node] === Kind.Literal;

export const hasKey = (document: Document, node: number, pattern: RegExp): boolean =>
  pattern.test(getNodeKey(document, node) ?? '');

/** Returns the first field of `object` whose key matches `pattern`, or `NO_NODE`. */
export function findField(document: Document, object: number, pattern: RegExp): number {
  if (document.kind[object] !== Kind.Object) return NO_NODE;
  for (let field = object + 1; field < document.next[object]!; field = document.next[field]!)
    if (hasKey(document, field, pattern)) return field;
  return NO_NODE;
}

/** True when `node` has children and `predicate` holds for each. Allocates nothing. */
export function isEveryChild({ next }: Document, node: number, predicate: (child: number) => boolean): boolean {
  for (let child = node + 1; child < next[node]!; child = next[child]!) if (!predicate(child)) return false;
  return next[node]! > node + 1;
}
