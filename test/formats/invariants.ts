import { MAX_DEPTH } from '../../src-core/formats/builder.ts';
import { type Document, Kind, NO_KEY, getNodeText } from '../../src-core/formats/document.ts';

const LEAF_KINDS: number[] = [Kind.String, Kind.Literal, Kind.Passage, Kind.Block, Kind.Entry];

/** Returns the invariants of the document model that `document` violates. */
export function findInvariantViolations(document: Document): string[] {
  const { size, kind, parent, next, key, keys, textStart, sourceStart, sourceEnd, source, text } = document;
  const violations: string[] = [];
  const depths = new Int32Array(size).fill(1);
  if (next[0] !== size || textStart[size] !== text.length) violations.push('The root does not span the document');
  for (let node = 1; node < size && violations.length < 5; node++) {
    const checkInvariant = (isSatisfied: boolean, violation: string) =>
      isSatisfied || violations.push(`Node ${node} ${violation}`);
    const parentNode = parent[node]!;
    checkInvariant(
      parentNode >= 0 && parentNode < node && next[node]! > node && next[node]! <= next[parentNode]!,
      'is outside its parent',
    );
    checkInvariant((depths[node] = depths[parentNode]! + 1) <= MAX_DEPTH + 1, 'is too deep');
    checkInvariant(!LEAF_KINDS.includes(kind[parentNode]!), 'is under a leaf');
    checkInvariant(
      key[node]! < keys.length && (kind[parentNode] !== Kind.Object || key[node] !== NO_KEY),
      'has no key',
    );
    checkInvariant(text[textStart[node + 1]! - 1] === '\n', 'has no line feed after its text');
    checkInvariant(sourceStart[node]! <= sourceEnd[node]!, 'ends before it starts');
    checkInvariant(
      sourceStart[node]! >= sourceStart[parentNode]! && sourceEnd[node]! <= sourceEnd[parentNode]!,
      "leaves its parent's span",
    );
    checkInvariant(sourceEnd[node]! <= source.text.length, 'ends after the source');
    if (kind[node]! >= Kind.Section) checkInvariant(getNodeText(document, node).isWellFormed(), 'splits a character');
  }
  if (document.pinned.some((node) => node >= size)) violations.push('A pinned node does not exist');
  return violations;
}

/** Returns the words of the source that occur in no node text and no key. */
export function findLostWords(document: Document): string[] {
  const splitWords = (text: string) => text.match(/[\p{L}\d]+/gu) ?? [];
  const keptWords = new Set(splitWords(`${document.text} ${document.keys.join(' ')}`));
  return [...new Set(splitWords(document.source.text))].filter((word) => !keptWords.has(word));
}
