// Selects the excerpts for a matching text node: a heading's passages, a log entry's duplicates, an element's row.
import { getNodeText, Kind } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { estimateRenderedLength, getAncestors, getTextLength, isText } from '../schema/nodes.ts';
import type { SearchContext } from '../search/search-context.ts';
import type { DuplicateGroup } from './duplicates.ts';
import { sumSpanLengths, type Excerpt } from './fragments.ts';
import { findNeighbors } from './related-nodes.ts';
import { selectSnippet } from './snippet.ts';
import { EXCERPT } from './weights.ts';

/** Truncated code is rarely usable, so from `MIN_FULL_BLOCK_LENGTH` a block gets a multiple of the target length. */
const BLOCK_LENGTH_FACTOR = 4;
const MIN_FULL_BLOCK_LENGTH = 500;
const MIN_LENGTH_WITH_ROWS = 130;
const MIN_PASSAGE_LENGTH = 200;
const MAX_QUOTED_DUPLICATE_COUNT = 2;
const MAX_DESCENDANT_DIVISOR = 3;
const MAX_REPEATED_NAME_DEPTH = 3;
const CONTROL_PATTERN =
  /^\s*- '?(?:link|button|textbox|checkbox|radio|combobox|option|menuitem|tab|switch|searchbox|slider)\b/;

export function createExcerpt(context: SearchContext, node: number, targetLength: number): Excerpt {
  const kind = context.schema.document.kind[node];
  const lengthFactor = kind === Kind.Block && targetLength >= MIN_FULL_BLOCK_LENGTH ? BLOCK_LENGTH_FACTOR : 1;
  const length = Math.max(MIN_PASSAGE_LENGTH, targetLength) * lengthFactor;
  const ranges = selectSnippet(context, node, length, kind === Kind.Block || kind === Kind.Entry);
  return { kind: 'excerpt', node, ranges };
}

/** Returns the excerpt of `node` followed by those of its context, about `targetLength` characters in total. */
export function selectExcerpts(
  context: SearchContext,
  node: number,
  targetLength: number,
  duplicates?: DuplicateGroup,
): Excerpt[] {
  const { schema } = context;
  const { document } = schema;
  const primary = createExcerpt(context, node, targetLength);
  const excerpts = [primary];
  if (duplicates && duplicates.nodes.length <= MAX_QUOTED_DUPLICATE_COUNT && targetLength > MIN_PASSAGE_LENGTH)
    excerpts.push(...duplicates.nodes.map((duplicate) => createExcerpt(context, duplicate, 0)));
  else if (duplicates) primary.annotation = duplicates.formatSummary(targetLength);

  let remainingLength = targetLength - sumSpanLengths(primary.ranges);
  const roots = document.kind[node] === Kind.Element ? findRowElements(schema, node, targetLength) : [node];
  // A row's accessible name contains its text, so rows precede their descendants.
  if (targetLength >= MIN_LENGTH_WITH_ROWS) {
    const rows = roots.slice(1).filter((root) => !isRedundantElement(schema, root));
    excerpts.push(...rows.map((row) => createExcerpt(context, row, 0)));
  }
  for (const root of roots) {
    const subtreeSize = document.next[root]! - root;
    const divisor = Math.min(
      MAX_DESCENDANT_DIVISOR,
      Math.max(EXCERPT.minDescendantDivisor, subtreeSize / MAX_DESCENDANT_DIVISOR),
    );
    for (let descendant = root; descendant < root + subtreeSize && remainingLength > 0; descendant++) {
      const hasText = isText(document, descendant) && getTextLength(document, descendant) > 0;
      if (descendant === node || !hasText || isRedundantElement(schema, descendant)) continue;
      const excerpt = createExcerpt(context, descendant, Math.min(remainingLength, targetLength / divisor));
      excerpts.push(excerpt);
      remainingLength -= computeUnindentedLength(schema, excerpt);
    }
  }
  return excerpts;
}

/** True for a page element that is not a control and either has no name or repeats the name of an ancestor. */
function isRedundantElement({ document }: DocumentSchema, node: number): boolean {
  const text = document.kind[node] === Kind.Element ? getNodeText(document, node) : undefined;
  if (text === undefined || CONTROL_PATTERN.test(text)) return false;
  const name = /"(.*)"|: (.+)/.exec(text)?.slice(1).find(Boolean);
  return (
    !name ||
    getAncestors(document, node)
      .slice(0, MAX_REPEATED_NAME_DEPTH)
      .some((ancestor) => getNodeText(document, ancestor).includes(name))
  );
}

/** Indentation costs almost no tokens. */
const computeUnindentedLength = ({ document }: DocumentSchema, { node, ranges }: Excerpt): number =>
  sumSpanLengths(ranges) - Math.max(0, getNodeText(document, node).search(/\S/));

/** Returns `node`, its largest ancestor near `targetLength`, and that ancestor's siblings, which often hold a title. */
function findRowElements(schema: DocumentSchema, node: number, targetLength: number): number[] {
  const { document } = schema;
  let row = node;
  while (
    document.kind[document.parent[row]!] === Kind.Element &&
    estimateRenderedLength(document, document.parent[row]!) < EXCERPT.maxRowLengthFactor * targetLength
  ) {
    row = document.parent[row]!;
  }
  const siblings = findNeighbors(schema, row, 1).filter(
    (sibling) => document.next[sibling]! > sibling + 1 || !isRedundantElement(schema, sibling),
  );
  return [...new Set([node, row]), ...siblings];
}
