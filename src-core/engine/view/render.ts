// Renders fragments as text. Each run of rows or excerpts follows a line that gives its location in the original.
import { GAP } from '../../api/markers.ts';
import { getNodeText, Kind, type Document } from '../../formats/document.ts';
import { getFieldNodes, getNodePath, type DocumentSchema } from '../schema/document-schema.ts';
import { getLineNumber, getLineStarts } from '../schema/lines.ts';
import { containsNode, getAncestors, getTextLength, isContainer, isText } from '../schema/nodes.ts';
import { formatPath, type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { selectExcerpts } from './excerpt-selection.ts';
import { joinHeadings, NodeLocator, trimLeadingDot } from './node-locator.ts';
import { sortFragments, type Excerpt, type Fragment, type Row } from './fragments.ts';
import { escapeMarkers, joinRanges, quoteCell, quoteName, quoteNestedValue, truncateLine } from './quote.ts';
import { RowSelector } from './row-selector.ts';

const CELL_SEPARATOR = ' | ';
const MAX_COLUMN_NAME_LENGTH = 200;
const MAX_TAG_NAME_LENGTH = 80;
/** Within this many nodes, indentation shows a page element's position, so it needs no location line. */
const MAX_NEARBY_ELEMENT_DISTANCE = 15;
const PREVIEW_LENGTH = 400;

type QuoteFunction = (value: string) => string;

/** Renders the rows, grouped by path, and then the excerpts. */
export function renderFragments(locator: NodeLocator, fragments: Fragment[]): string {
  const rows = fragments.filter((fragment) => fragment.kind === 'row');
  const excerpts = fragments.filter((fragment) => fragment.kind === 'excerpt');
  const rowGroups = [...Map.groupBy(rows, ({ node }) => getNodePath(locator.schema, node)).values()];
  return [...rowGroups.flatMap((group) => renderRows(locator, group)), ...renderExcerpts(locator, excerpts)].join('\n');
}

/** Returns a function that renders a short preview of a record or passage, as input for a reranking model. */
export function createPreviewRenderer(context: SearchContext): (node: number) => string {
  const { schema } = context;
  const locator = new NodeLocator(schema);
  const rowSelector = new RowSelector(context);
  return (node) => {
    if (!isText(schema.document, node))
      return renderRow(locator, rowSelector.selectRow(node, { targetLength: PREVIEW_LENGTH }));
    const texts = selectExcerpts(context, node, PREVIEW_LENGTH).map((excerpt) => renderExcerpt(schema, excerpt).trim());
    return [...locator.getBreadcrumbs(node).slice(-1), ...texts].join('\n');
  };
}

const formatLocationLine = (parts: (string | false | undefined)[]): string =>
  `${GAP} ${parts.filter(Boolean).join(' · ')}`.trim();

/** All `rows` must have the same path. */
function renderRows(locator: NodeLocator, rows: Row[]): string[] {
  const { schema } = locator;
  const firstRow = rows[0]!;
  const list = getNodePath(schema, firstRow.node);
  const formatColumnName = (column: Path): string => quoteName(formatPath(column, list), MAX_COLUMN_NAME_LENGTH);
  const isConstant = (column: Path): boolean => {
    const cells = new Set(rows.map((row) => renderCell(schema, row, column)));
    return rows.length > 2 && cells.size === 1 && !cells.has('') && ![...cells][0]!.includes(GAP);
  };
  // A value of any other column is rendered with its key.
  const sharedColumns = firstRow.columns.filter((column) => rows.every((row) => row.columns.includes(column)));
  const constantColumns = sharedColumns.slice(1).filter(isConstant);
  const columns = sharedColumns.filter((column) => !constantColumns.includes(column));
  const header = columns.map(formatColumnName).join(CELL_SEPARATOR);
  const constants = constantColumns
    .map((column) => escapeMarkers(`${formatColumnName(column)}: ${renderCell(schema, firstRow, column)}`))
    .join(CELL_SEPARATOR);
  const legend = [header && `columns: ${header}`, constants && `each row has ${constants}`];

  const lines: string[] = [];
  let previousLocation: string | undefined;
  for (const row of sortFragments(rows)) {
    const location = locator.formatRowLocation(row.node);
    if (location !== previousLocation)
      lines.push(
        formatLocationLine([location || (!list.isItem && 'top level'), ...(lines.length === 0 ? legend : [])]),
      );
    previousLocation = location;
    lines.push(escapeMarkers(renderRow(locator, row, columns, constantColumns)));
  }
  return lines;
}

/** Renders the cells of `columns`, then the other values with their keys. `constantColumns` are in the header. */
export function renderRow(locator: NodeLocator, row: Row, columns = row.columns, constantColumns: Path[] = []): string {
  const { schema } = locator;
  const { document } = schema;
  const { node: record, rangesByNode } = row;
  const label = formatRowLabel(locator, record);
  if (!isContainer(document, record))
    return label + quoteCell(joinRanges(getNodeText(document, record), rangesByNode.get(record) ?? []));

  const cellNodes = new Set(
    [...columns, ...constantColumns].flatMap((column) => getFieldNodes(schema, column, record)[0] ?? []),
  );
  const textCellNodes = [...cellNodes].filter((node) => isText(document, node));
  const isInColumn = (node: number): boolean =>
    cellNodes.has(node) || textCellNodes.some((cellNode) => containsNode(document, cellNode, node));
  const childrenByParent = new Map<number, number[]>();
  for (const leaf of [...rangesByNode.keys()].filter((node) => !isInColumn(node)).sort((a, b) => a - b)) {
    for (let node = leaf; node > record; node = document.parent[node]!) {
      const siblings = childrenByParent.getOrInsertComputed(document.parent[node]!, () => []);
      if (siblings.at(-1) === node) break;
      siblings.push(node);
    }
  }
  const renderSubtree = (node: number, quoteValue: QuoteFunction): string => {
    const children = childrenByParent.get(node);
    const segment = locator.formatSegment(node);
    if (!children || isText(document, node)) return `${segment}: ${renderValue(schema, row, node, quoteValue)}`;
    if (children.length === 1) return segment + renderSubtree(children[0]!, quoteValue);
    return `${segment} {${children.map((child) => trimLeadingDot(renderSubtree(child, quoteNestedValue))).join(', ')}}`;
  };
  const keyedValues = (childrenByParent.get(record) ?? []).map((child) =>
    trimLeadingDot(renderSubtree(child, quoteCell)),
  );
  return label + [...columns.map((column) => renderCell(schema, row, column)), ...keyedValues].join(CELL_SEPARATOR);
}

function formatRowLabel(locator: NodeLocator, node: number): string {
  const { isItem, name } = getNodePath(locator.schema, node);
  if (!isItem) return '';
  if (name === '*') return `[${trimLeadingDot(locator.formatSegment(node))}] `;
  return `[${name && `${truncateLine(name, MAX_TAG_NAME_LENGTH)} `}${locator.getIndex(node)}] `;
}

function renderCell(schema: DocumentSchema, row: Row, column: Path): string {
  const [node] = getFieldNodes(schema, column, row.node);
  return node === undefined ? '' : renderValue(schema, row, node, quoteCell);
}

function renderValue({ document }: DocumentSchema, row: Row, node: number, quoteValue: QuoteFunction): string {
  if (document.next[node]! > node + 1)
    return isText(document, node) ? quoteValue(renderEmbeddedDocument(document, row, node)) : GAP;
  if (isContainer(document, node)) return document.kind[node] === Kind.Array ? '[]' : '{}';
  return quoteValue(joinRanges(getNodeText(document, node), row.rangesByNode.get(node) ?? []));
}

/** Renders the selected nodes of a value that was parsed as a document, one per line, with gap markers between. */
function renderEmbeddedDocument(document: Document, { rangesByNode }: Row, root: number): string {
  const lines: string[] = [];
  const hasText = (start: number, end: number): boolean =>
    document.textStart[end]! - document.textStart[start]! > end - start;
  const selectedNodes = [...rangesByNode.keys()].filter((node) => containsNode(document, root, node));
  let nextNode = root;
  for (const node of selectedNodes.sort((a, b) => a - b)) {
    if (hasText(nextNode, node)) lines.push(GAP);
    if (getTextLength(document, node) > 0) lines.push(joinRanges(getNodeText(document, node), rangesByNode.get(node)!));
    nextNode = node + 1;
  }
  if (hasText(nextNode, document.next[root]!)) lines.push(GAP);
  return lines.join('\n');
}

function renderExcerpts(locator: NodeLocator, excerpts: Excerpt[]): string[] {
  const { schema } = locator;
  const { document } = schema;
  const { source, textStart } = document;
  const lines: string[] = [];
  let previousNode = Infinity;
  let previousBreadcrumbs: string[] = [];
  for (const excerpt of sortFragments(excerpts)) {
    const { node, annotation } = excerpt;
    const breadcrumbs = locator.getBreadcrumbs(node);
    const isElement = document.kind[node] === Kind.Element;
    const isSection = document.kind[node] === Kind.Section;
    // Each node without text occupies one line feed in `document.text`.
    const isContiguous =
      previousNode < node &&
      textStart[node]! - textStart[previousNode + 1]! <= node - previousNode - 1 &&
      breadcrumbs[0] === (previousBreadcrumbs[0] ?? breadcrumbs[0]);
    if (annotation || !(isContiguous || (isElement && isNearbyElement(locator, previousNode, node)))) {
      const lineLabel =
        getLineStarts(source).length > 1 && `line ${getLineNumber(source, document.sourceStart[node]!)}`;
      const isDepthVisible = isElement || (isSection && breadcrumbs.length === 0);
      const headings = joinHeadings(diffBreadcrumbs(breadcrumbs, previousBreadcrumbs, isDepthVisible));
      lines.push(formatLocationLine([lineLabel, headings, annotation]));
    } else if (!isContiguous) lines.push(`${lines.pop()} ${GAP}`);
    lines.push(renderExcerpt(schema, excerpt));
    previousNode = node;
    previousBreadcrumbs = isSection ? [...breadcrumbs, locator.getHeading(node)] : breadcrumbs;
  }
  return lines;
}

export function renderExcerpt({ document }: DocumentSchema, { node, ranges }: Excerpt): string {
  return joinRanges(getNodeText(document, node), ranges, escapeMarkers);
}

/** False when a named ancestor of `node` is omitted, since `node` would then appear to belong to `previousNode`. */
const isNearbyElement = (locator: NodeLocator, previousNode: number, node: number): boolean =>
  node > previousNode &&
  node - previousNode < MAX_NEARBY_ELEMENT_DISTANCE &&
  !getAncestors(locator.schema.document, node).some((ancestor) => ancestor > previousNode && locator.hasName(ancestor));

/** Returns the headings of `current` that cannot be inferred from `previous`. */
function diffBreadcrumbs(current: string[], previous: string[], isDepthVisible: boolean): string[] {
  const commonLength = current.findIndex((heading, depth) => heading !== previous[depth]);
  if (commonLength >= 0) return current.slice(commonLength);
  return current.length < previous.length && !isDepthVisible ? [current.at(-1) ?? 'under no heading'] : [];
}
