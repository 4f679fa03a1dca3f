// Lists what a view could show for ranked matches: each match at several lengths, and the context around it.
import { sortByScore } from '../../common/sorting.ts';
import { Kind } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { isText } from '../schema/nodes.ts';
import type { RankedMatch } from '../search/order.ts';
import { isSequential, visitNeighbors } from '../search/rank.ts';
import type { SearchContext } from '../search/search-context.ts';
import type { NodeRequest } from './add-nodes.ts';
import { findIntroducedNodes, findReplies, findSectionBody, findSectionSiblings } from './related-nodes.ts';
import { CONTEXT, MATCH } from './weights.ts';

export interface Candidate extends Omit<NodeRequest, 'tokenLimit'> {
  node: number;
  priority: number;
}

/** The number of matches that also get their replies and the rest of their section. */
const EXPANDED_MATCH_COUNT = 5;
const MAX_DECAY_LENGTH_COUNT = 3;
const MAX_SHORT_SECTION_LENGTH = 2500;
/** A part of such a short list would be taken for all of it. */
const MAX_SHORT_LIST_LENGTH = 400;

/** Returns the candidates by descending priority. A node may occur at several target lengths. */
export function listCandidates({ schema, question }: SearchContext, matches: RankedMatch[]): Candidate[] {
  const { document } = schema;
  const matchCandidates = matches.flatMap(({ node, normalizedScore, duplicateEntries: duplicates }, rank) => {
    const isMessage = !isText(document, node) && isSequential(schema, node);
    const isProse = isMessage || (isText(document, node) && document.kind[node] !== Kind.Section);
    const createCandidate = (factor: number, targetLength: number, isDetailed: boolean): Candidate => ({
      node,
      priority: normalizedScore * factor,
      targetLength,
      duplicates,
      isDetailed,
      isBrief: rank >= MATCH.identifiedMessageCount && !question.isTimeQuery,
    });
    const isDetailed = rank < (isMessage ? MATCH.detailedMessageCount : MATCH.detailedRowCount);
    // An answer is often beside the sentences with hits, so a passage gets its longer forms sooner than a record.
    const lengthDiscount = isProse ? MATCH.textLengthDiscount : MATCH.rowLengthDiscount;
    const mediumFactor = rank === 0 ? 1 : lengthDiscount;
    return [
      createCandidate(1, isProse ? MATCH.briefTextLength : MATCH.briefRowLength, false),
      createCandidate(mediumFactor, MATCH.mediumLength, isDetailed),
      createCandidate(mediumFactor * lengthDiscount, MATCH.fullLength, false),
    ];
  });
  return sortByScore([...matchCandidates, ...listContext(schema, matches)], ({ priority }) => priority);
}

/** A node near several matches gets a higher priority than from any one of them. */
function listContext(schema: DocumentSchema, matches: RankedMatch[]): Candidate[] {
  const { document, units } = schema;
  const powerSums = new Map<number, number>();
  for (const [rank, { node, unit, normalizedScore }] of matches.entries()) {
    const addPriority = (target: number, factor: number): void => {
      powerSums.set(target, (powerSums.get(target) ?? 0) + (normalizedScore * factor) ** CONTEXT.normExponent);
    };
    for (const direction of [1, -1] as const) {
      const factor = direction > 0 ? CONTEXT.following : CONTEXT.preceding;
      visitNeighbors(schema, unit, direction, MAX_DECAY_LENGTH_COUNT * CONTEXT.decayLength, (neighbor, distance) =>
        addPriority(units.nodes[neighbor]!, factor * Math.exp(-distance / CONTEXT.decayLength)),
      );
    }
    for (const sibling of findSectionSiblings(schema, node, MAX_SHORT_LIST_LENGTH)) addPriority(sibling, 1);
    for (const introduced of findIntroducedNodes(schema, node)) addPriority(introduced, 1);
    if (rank >= EXPANDED_MATCH_COUNT) continue;
    let distance = 0;
    for (const bodyNode of findSectionBody(schema, node)) {
      addPriority(bodyNode, CONTEXT.body * Math.exp(-distance / CONTEXT.bodyDecayLength));
      distance += units.lengths[units.unitByNode[bodyNode]!]!;
    }
    for (const sibling of findSectionSiblings(schema, node, MAX_SHORT_SECTION_LENGTH))
      addPriority(sibling, CONTEXT.shortSection);
    for (const reply of findReplies(schema, node)) addPriority(reply, CONTEXT.reply);
  }
  const getTargetLength = (node: number): number => {
    if (isText(document, node)) return document.kind[node] === Kind.Section ? 0 : CONTEXT.targetLength;
    return isSequential(schema, node) ? CONTEXT.targetLength : MATCH.mediumLength;
  };
  return Array.from(powerSums, ([node, sum]) => ({
    node,
    priority: sum ** (1 / CONTEXT.normExponent),
    targetLength: getTargetLength(node),
    isDetailed: !isSequential(schema, node),
    isBrief: true,
  }));
}
