// Adds records and passages to a view.
import { getNodePath } from '../schema/document-schema.ts';
import { isText } from '../schema/nodes.ts';
import type { SearchContext } from '../search/search-context.ts';
import { countTokens } from '../values/tokens.ts';
import { selectExcerpts } from './excerpt-selection.ts';
import type { Row } from './fragments.ts';
import { findDefinitions, findFirstLeaves } from './related-nodes.ts';
import { renderRow } from './render.ts';
import type { RowRequest } from './row-selector.ts';
import type { ViewBuilder } from './view-builder.ts';

export interface NodeRequest extends RowRequest {
  /** The maximum size of the view, in tokens, after the node is added. */
  tokenLimit: number;
  /** Log entries with the same template as the node. */
  duplicates?: number[];
  isOrdered?: boolean;
}

const MIN_RETRY_LENGTH = 150;
const RETRY_LENGTH_DIVISOR = 3;
const MAX_DEFINITION_VALUE_COUNT = 8;
const MIN_ROW_TOKENS = 6;
const EXTRAPOLATION_MARGIN = 0.25;

/** Retries with a smaller `targetLength`, and returns false when the node still exceeds `tokenLimit`. */
export function addNode(view: ViewBuilder, context: SearchContext, node: number, request: NodeRequest): boolean {
  const { targetLength, tokenLimit, duplicates, isOrdered } = request;
  if (view.usedTokens >= Math.min(tokenLimit, view.budget)) return false;
  if (isText(context.schema.document, node)) {
    const duplicateGroup = duplicates?.length ? view.getDuplicateGroup(node, duplicates) : undefined;
    const [primary, ...related] = selectExcerpts(context, node, targetLength, duplicateGroup);
    if (primary!.ranges[0]!.end === 0 || view.addFragment(primary!, tokenLimit)) {
      related.every((excerpt) => view.addFragment(excerpt, tokenLimit));
      return true;
    }
  } else {
    const row = view.getRowSelector(context).selectRow(node, request);
    if (row.rangesByNode.size === 0 && getNodePath(context.schema, node).name !== '*') return true;
    if (view.addFragment({ ...row, isOrdered }, tokenLimit)) {
      if (request.isDetailed) addDefinitions(view, context, row, tokenLimit);
      return true;
    }
  }
  return (
    targetLength > MIN_RETRY_LENGTH &&
    addNode(view, context, node, { ...request, targetLength: targetLength / RETRY_LENGTH_DIVISOR })
  );
}

function addDefinitions(view: ViewBuilder, context: SearchContext, row: Row, tokenLimit: number): void {
  const { document, units } = context.schema;
  for (const definition of findDefinitions(context.schema, row)) {
    const requiredNodes = findFirstLeaves(document, definition, MAX_DEFINITION_VALUE_COUNT);
    for (const [record, nodes] of Map.groupBy(requiredNodes, (node) => units.nodes[units.unitByNode[node]!]!))
      addNode(view, context, record, { targetLength: 0, requiredNodes: nodes, tokenLimit });
  }
}

/** Adds every record of the main list, if all fit in `tokenLimit` with their key fields or with only the asked columns. */
export function addAllRows(view: ViewBuilder, context: SearchContext, tokenLimit: number): void {
  const { contentKind, lists } = context.schema;
  const [list] = lists;
  const availableTokens = tokenLimit - view.usedTokens;
  if (contentKind !== 'records' || !list || list.nodes.length * MIN_ROW_TOKENS > availableTokens) return;
  const selector = view.getRowSelector(context);
  for (const columns of [selector.getColumns(list), selector.getMinimalColumns(list)]) {
    if (columns.length === 0) continue;
    const rows: Row[] = [];
    let tokens = 0;
    for (const record of list.nodes) {
      const row = selector.selectRow(record, { targetLength: 0, columns });
      tokens += countTokens(renderRow(view.locator, row)) + 1;
      // Stops early when the first rows show that the rest cannot fit.
      if (tokens > availableTokens * Math.min(1, (rows.length + 1) / list.nodes.length + EXTRAPOLATION_MARGIN)) break;
      rows.push(row);
    }
    if (rows.length < list.nodes.length) continue;
    for (const row of rows) view.addFragment(row);
    return;
  }
}
