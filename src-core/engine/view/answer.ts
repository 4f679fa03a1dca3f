// Allocates a view's token budget to ranked matches: a small part when the answer is certain, and otherwise all.
import { Kind } from '../../formats/document.ts';
import { getTextLength, isText } from '../schema/nodes.ts';
import { isCertainlyMatched, isWeaklyMatched, type RankedMatch } from '../search/order.ts';
import type { SearchContext } from '../search/search-context.ts';
import { addAllRows, addNode } from './add-nodes.ts';
import { listCandidates, type Candidate } from './candidates.ts';
import { findOutliers } from './outliers.ts';
import { addOutline, isDiff } from './outline.ts';
import { addOverview } from './overview.ts';
import type { ViewBuilder } from './view-builder.ts';
import { BUDGET_INCREMENT, BUDGET_SHARE, MATCH } from './weights.ts';

/** When this many candidates have not fit, the remaining budget is too small to try more. */
const MAX_REJECTED_CANDIDATE_COUNT = 6;
const MAX_CLOSED_GAP_LENGTH = 50;

export function addAnswer(view: ViewBuilder, context: SearchContext, matches: RankedMatch[]): void {
  const { question, schema } = context;
  const isCertain = isCertainlyMatched(context);
  const minPriority = isCertain ? MATCH.minPriorityWhenCertain : MATCH.minPriority;
  const queue = listCandidates(context, matches).filter(({ priority }) => priority >= minPriority);
  if (isCertain) return addCandidates(view, context, queue, view.budget);

  const getLimit = (increment: number): number => view.usedTokens + increment * view.budget;
  const isOverviewQuery = question.isOverviewQuery || (question.isErrorQuery && schema.contentKind === 'log');
  addAllRows(view, context, BUDGET_SHARE.allRows * view.budget);
  addCandidates(view, context, queue, getLimit(BUDGET_INCREMENT.firstMatches));
  addOutliers(view, context, getLimit(BUDGET_INCREMENT.outliers));
  if (isDiff(schema)) addOutline(view, getLimit(BUDGET_INCREMENT.fileList));
  if (isOverviewQuery) addOverview(view, context, getLimit(BUDGET_INCREMENT.overview));
  addCandidates(view, context, queue, view.budget);
  if (isOverviewQuery || question.terms.length === 0) addOverview(view, context, view.budget);
  else if (isWeaklyMatched(context)) addOverview(view, context, getLimit(BUDGET_INCREMENT.overview));
  else if (schema.contentKind === 'prose') addOutline(view, getLimit(BUDGET_INCREMENT.outline));
}

/** Adds the best matches only, as a check beside the rows of a statement. */
export function addBestMatches(view: ViewBuilder, context: SearchContext, matches: RankedMatch[]): void {
  const queue = listCandidates(context, matches).filter(({ priority }) => priority >= MATCH.minPriorityWhenCertain);
  addCandidates(view, context, queue, view.budget);
}

/** Moves candidates from `queue` to `view` until it has `stopTokens`. */
function addCandidates(view: ViewBuilder, context: SearchContext, queue: Candidate[], stopTokens: number): void {
  let rejectedCount = 0;
  while (queue.length > 0 && view.usedTokens < stopTokens && rejectedCount < MAX_REJECTED_CANDIDATE_COUNT) {
    const candidate = queue.shift()!;
    if (addNode(view, context, candidate.node, { ...candidate, tokenLimit: view.budget }))
      closeShortGaps(view, context, candidate.node);
    else rejectedCount++;
  }
}

/** Adds a short passage between `node` and another excerpt, since the gap's marker would cost as much. */
function closeShortGaps(view: ViewBuilder, context: SearchContext, node: number): void {
  const { document } = context.schema;
  for (const neighbor of [node - 1, node + 1]) {
    const isGap = document.kind[neighbor] === Kind.Passage && view.hasNode(neighbor - 1) && view.hasNode(neighbor + 1);
    if (isGap && getTextLength(document, neighbor) <= MAX_CLOSED_GAP_LENGTH)
      addNode(view, context, neighbor, { targetLength: 0, tokenLimit: view.budget });
  }
}

function addOutliers(view: ViewBuilder, context: SearchContext, tokenLimit: number): void {
  const { document, units, paths, contentKind } = context.schema;
  // The last entry of a log is often its verdict.
  const lastEntries = contentKind === 'log' || context.question.isErrorQuery ? paths.text.nodes.subarray(-1) : [];
  for (const node of [...lastEntries, ...findOutliers(context)]) {
    const root = isText(document, node) ? node : units.nodes[units.unitByNode[node]!]!;
    if (!addNode(view, context, root, { targetLength: 0, requiredNodes: [node], tokenLimit })) return;
  }
}
