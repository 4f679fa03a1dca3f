// Reranks matches with an LLM. It can add matches to the embedded ranking, and remove only low-scoring ones.
import { summarizeResult } from './result-summary.ts';
import type { Candidate, LlmReranker } from './search/model-interfaces.ts';
import { orderMatches, type RankedMatch } from './search/order.ts';
import { createSearchContext, type SearchContext } from './search/search-context.ts';
import { TableCatalog } from './sql/table-catalog.ts';
import { createPreviewRenderer } from './view/render.ts';

export interface RerankResult {
  /** The search context with the LLM's expansion terms. */
  context: SearchContext;
  selectedMatches: RankedMatch[];
  /** The embedded matches, without the low-scoring ones when the LLM confirms the top ranks. */
  retainedMatches: RankedMatch[];
}

const MAX_CANDIDATE_COUNT = 40;
const MAX_SELECTED_COUNT = 12;
/** How many matches of the expanded search are selected when the LLM's selection is unusable. */
const FALLBACK_MATCH_COUNT = 3;
const TOP_RANK_COUNT = 5;
/** A selection among fewer candidates cannot confirm the top ranks. */
const MIN_EVALUATED_COUNT = 2 * TOP_RANK_COUNT;
/** The normalized score that retains a match below the top ranks. */
const MIN_RETAINED_SCORE = { evaluated: 0.8, unevaluated: 0.6 };

export async function rerankWithLlm(
  embeddedContext: SearchContext,
  matches: RankedMatch[],
  reranker: LlmReranker,
): Promise<RerankResult> {
  const { schema, question } = embeddedContext;
  const intent = question.expansionTerms ? `${question.text} | ${question.expansionTerms}` : question.text;
  const terms = await reranker.suggestTerms(intent, () => summarizeResult(new TableCatalog(schema)));
  const expansionTerms = terms?.join(', ');
  const context = expansionTerms ? createSearchContext(schema, intent, expansionTerms) : embeddedContext;
  const expandedMatches = expansionTerms ? orderMatches(context, context.ranking.matches) : [];

  const interleavedMatches = matches.flatMap((match, rank) => [match, ...expandedMatches.slice(rank, rank + 1)]);
  const matchesByNode = new Map([...interleavedMatches, ...expandedMatches].map((match) => [match.node, match]));
  const candidates = [...matchesByNode.values()].slice(0, MAX_CANDIDATE_COUNT);
  const renderPreview = createPreviewRenderer(context);
  const createCandidate = ({ node }: RankedMatch, id: number): Candidate => ({ id, text: renderPreview(node) });
  // A count is answered by a statement, not by examples.
  const needsSelection = candidates.length > 1 && !question.isCountQuery;
  const selection = needsSelection
    ? await reranker.selectCandidates(question.text, candidates.map(createCandidate))
    : undefined;
  // A selection of more than half of a long list does not discriminate.
  const isSelectionUsable =
    selection !== undefined &&
    (selection.evaluatedIds.length < MIN_EVALUATED_COUNT ||
      selection.selectedIds.length <= selection.evaluatedIds.length / 2);
  const selectedMatches = isSelectionUsable
    ? selection.selectedIds.flatMap((id) => candidates[id] ?? [])
    : expandedMatches.slice(0, question.isCountQuery ? 0 : FALLBACK_MATCH_COUNT);

  const topNodes = new Set(matches.slice(0, TOP_RANK_COUNT).map(({ node }) => node));
  const isTopConfirmed =
    isSelectionUsable &&
    selection.evaluatedIds.length >= MIN_EVALUATED_COUNT &&
    selectedMatches.length > 0 &&
    selectedMatches.every(({ node }) => topNodes.has(node));
  const evaluatedNodes = new Set(selection?.evaluatedIds.map((id) => candidates[id]?.node));
  const isRetained = ({ normalizedScore, node }: RankedMatch): boolean =>
    topNodes.has(node) || normalizedScore >= MIN_RETAINED_SCORE[evaluatedNodes.has(node) ? 'evaluated' : 'unevaluated'];
  return {
    context,
    selectedMatches: selectedMatches.slice(0, MAX_SELECTED_COUNT),
    retainedMatches: isTopConfirmed ? matches.filter(isRetained) : matches,
  };
}
