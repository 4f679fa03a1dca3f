// Lists the parts of a diff, a source file or a long document, each with the line from which it can be fetched.
import { formatCount } from '../../common/text.ts';
import { getNodeText, Kind, type Document } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getLineNumber, getLineStarts } from '../schema/lines.ts';
import { filterNodes, getAncestors, getTextLength } from '../schema/nodes.ts';
import { countTokens } from '../values/tokens.ts';
import { quoteJsonString, truncateLine } from './quote.ts';
import type { ViewBuilder } from './view-builder.ts';

const MIN_PART_COUNT = 3;
const MAX_DEPTH = 6;
const MAX_SUMMARY_PART_COUNT = 30;
const MAX_TITLE_LENGTH = 60;
const MAX_PATH_LENGTH = 200;
const MAX_SCAN_LENGTH = 1000;
const ESTIMATED_TOKENS_PER_PART = 9;
/** For the label and the count of the parts that do not fit. */
const FRAME_TOKENS = 20;
const DIFF_PATH_PATTERN = /^(?:diff --git .* "?b\/|Index: |(?:diff .*\n)?--- .*\n\+\+\+ (?:b\/)?)([^\t\n"]+)/;
/** The first line that is not blank, a comment or an annotation. */
const DECLARATION_PATTERN = /^[ \t]*[\p{L}_$].*/mu;

const getOpeningText = (document: Document, node: number): string =>
  getNodeText(document, node).slice(0, MAX_SCAN_LENGTH);

/** Returns the sections, or the blocks of a text that consists of blocks, as source code does. */
function findParts({ document, paths }: DocumentSchema): number[] {
  const { nodes } = paths.text;
  const sections = filterNodes(
    nodes,
    (node) => document.kind[node] === Kind.Section && getTextLength(document, node) > 0,
  );
  const blocks = filterNodes(nodes, (node) => document.kind[node] === Kind.Block);
  const isSourceCode = blocks.length + sections.length === nodes.length && !isDiffFile(document, sections[0]);
  return isSourceCode ? [...nodes] : sections;
}

const isDiffFile = (document: Document, node: number | undefined): boolean =>
  node !== undefined && DIFF_PATH_PATTERN.test(getOpeningText(document, node));

/** True when the first or second section is a file of a diff. The first may be its commit. */
export function isDiff({ document }: DocumentSchema): boolean {
  const first = document.kind.indexOf(Kind.Section);
  return [first, document.kind.indexOf(Kind.Section, first + 1)].some(
    (node) => node >= 0 && isDiffFile(document, node),
  );
}

/** Returns the parts of as many top levels as have about `maxCount` parts together, and at least one level. */
function selectParts(schema: DocumentSchema, maxCount: number): number[] {
  const parts = findParts(schema);
  const depths = parts.map((node) => getAncestors(schema.document, node).length);
  const countParts = (depthLimit: number): number => depths.filter((depth) => depth <= depthLimit).length;
  let maxDepth = 0;
  while (maxDepth < MAX_DEPTH && (countParts(maxDepth) < MIN_PART_COUNT || countParts(maxDepth + 1) <= maxCount))
    maxDepth++;
  return parts.filter((_, index) => depths[index]! <= maxDepth);
}

function formatTitle(document: Document, node: number): string {
  const text = getOpeningText(document, node);
  const path = DIFF_PATH_PATTERN.exec(text)?.[1];
  if (path) return truncateLine(path, MAX_PATH_LENGTH);
  const declaration = document.kind[node] === Kind.Block ? DECLARATION_PATTERN.exec(text)?.[0].trim() : undefined;
  return truncateLine(declaration ?? text.replace(/^#+ |\n[^]*/g, ''), MAX_TITLE_LENGTH);
}

/** Returns the titles of the top levels. */
export const computeOutline = (schema: DocumentSchema): string[] =>
  selectParts(schema, MAX_SUMMARY_PART_COUNT).map((node) => formatTitle(schema.document, node));

export function addOutline(view: ViewBuilder, tokenLimit: number): void {
  const { document } = view.schema;
  let remainingTokens = Math.min(tokenLimit, view.budget) - view.usedTokens - FRAME_TOKENS;
  if (view.hasOutline || remainingTokens < MIN_PART_COUNT * ESTIMATED_TOKENS_PER_PART) return;
  const parts = selectParts(view.schema, remainingTokens / ESTIMATED_TOKENS_PER_PART);
  const hasLines = getLineStarts(document.source).length > parts.length;
  const items: string[] = [];
  for (const node of parts) {
    const title = formatTitle(document, node);
    const lineLabel = hasLines ? `L${getLineNumber(document.source, document.sourceStart[node]!)} ` : '';
    const item = lineLabel + (title.includes(';') ? quoteJsonString(title) : title);
    remainingTokens -= countTokens(` ${item};`);
    if (remainingTokens < 0) break;
    items.push(item);
  }
  const rest = items.length < parts.length ? `; and ${formatCount(parts.length - items.length)} more` : '';
  if (items.length > 1)
    view.hasOutline = view.addSummaryLine(
      `Outline${hasLines ? ' (L is the first line)' : ''}: ${items.join('; ')}${rest}`,
    );
}
