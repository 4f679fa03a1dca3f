// Ranks the values of one record by their relevance to the question.
import { once } from '../../common/memoize.ts';
import { sortByScore } from '../../common/sorting.ts';
import { splitWords } from '../../common/words.ts';
import { getNodeText } from '../../formats/document.ts';
import {
  findRankedList,
  getFieldNodes,
  getNodePath,
  isLinkValue,
  isRecordList,
  type DocumentSchema,
} from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { containsNode, estimateRenderedLength, getTextLength, isEmpty, isValue } from '../schema/nodes.ts';
import { getPathDepth } from '../schema/paths.ts';
import type { FieldMention } from '../search/field-mentions.ts';
import { computeNodeScores } from '../search/rank.ts';
import type { SearchContext } from '../search/search-context.ts';
import { FIELD_MENTION, LEAF } from './weights.ts';

const MAX_MENTION_COUNT = 1000;
const MAX_SCANNED_NODE_COUNT = 6000;
const MAX_NARROW_OBJECT_SIZE = 3;
const MAX_SHORT_VALUE_LENGTH = 40;
/** A single word, such as a count or a reaction's name, may be in the text by chance. */
const MIN_COPY_WORD_COUNT = 2;
const TEXT_KEY_PATTERN = /(?:text|content|body|message|fallback)$/i;
/** The size of a container, in characters, at which the proximity score of its values is halved. */
const PROXIMITY_HALF_LENGTH = 500;
/** Prevents a division by zero when no term matched. */
const MIN_TERM_WEIGHT = 1e-6;

interface RankedLeaf {
  node: number;
  priority: number;
}

export interface LeafRequest {
  record: number;
  requiredNodes: number[];
  /** Raises the priority of short top-level values that the question does not refer to. */
  isDetailed: boolean;
  minPriority: number;
}

/** The best match score in each node's subtree, from 0 to 1. */
type SubtreeScores = Map<number, number>;

/** The scores that all direct children of `container` share. */
interface ContainerScores {
  container: number;
  /** Higher when a match is in a small enclosing container. */
  proximity: number;
  relevance: number;
  depth: number;
}

export class LeafRanker {
  private readonly context: SearchContext;
  private readonly maxTermWeight: number;
  private mentionScores: Float32Array | undefined;
  /** A record is requested at several target lengths, which share one ranking. */
  private readonly rankingCache = new Map<string, RankedLeaf[]>();

  constructor(context: SearchContext) {
    this.context = context;
    this.maxTermWeight = Math.max(MIN_TERM_WEIGHT, ...context.ranking.weightedIdf);
  }

  /** Returns the values with at least `minPriority`, in descending order of priority. */
  rankLeaves(request: LeafRequest): RankedLeaf[] {
    const { record, requiredNodes, isDetailed, minPriority } = request;
    const cacheKey = `${record} ${isDetailed} ${minPriority} ${requiredNodes.join()}`;
    return this.rankingCache.getOrInsertComputed(cacheKey, () => this.computeRanking(request));
  }

  private computeRanking(request: LeafRequest): RankedLeaf[] {
    const { schema } = this.context;
    const { document, units, paths } = schema;
    const { record, isDetailed, minPriority } = request;
    const isCopy = createCopyPredicate(schema, record);
    const { matchedNodes, subtreeScores } = this.scoreMatches(request, isCopy);
    const mentionScores = (this.mentionScores ??= computeMentionScores(this.context));
    const isLink = (node: number): boolean => isLinkValue(schema, node);
    const leaves: RankedLeaf[] = [];
    let containerScores: ContainerScores | undefined;

    const scoreLeaf = (node: number): void => {
      if (units.unitByNode[node] !== units.unitByNode[record] || !isValue(document, node) || isEmpty(document, node))
        return;
      const container = document.parent[node]!;
      if (containerScores?.container !== container)
        containerScores = scoreContainer(schema, container, request, subtreeScores);
      const { proximity, relevance, depth } = containerScores;
      const matchScore = LEAF.matchWeight * (subtreeScores.get(node) ?? 0);
      const directScore = (matchScore + LEAF.mentionWeight * mentionScores[paths.idByNode[node]!]!) * relevance;
      const isShortTopLevel = isDetailed && depth === 0 && getTextLength(document, node) < MAX_SHORT_VALUE_LENGTH;
      const basePriority = isShortTopLevel ? LEAF.shortTopLevelPriority : LEAF.basePriority;
      const indirectScore = LEAF.proximityWeight * proximity + basePriority / (1 + depth);
      if (directScore + indirectScore < minPriority || isCopy(node)) return;
      const isOpaque = isLink(node) || isOpaqueToken(getNodeText(document, node));
      const priority = directScore + indirectScore * (isOpaque ? LEAF.opaqueFactor : 1);
      if (priority >= minPriority) leaves.push({ node, priority });
    };
    for (const node of matchedNodes) scoreLeaf(node);
    const end = Math.min(document.next[record]!, record + MAX_SCANNED_NODE_COUNT);
    for (let node = record; node < end; node++) if (!matchedNodes.has(node)) scoreLeaf(node);
    return sortByScore(leaves, ({ priority }) => priority);
  }

  private scoreMatches(
    { record, requiredNodes }: LeafRequest,
    isCopy: (node: number) => boolean,
  ): {
    matchedNodes: Set<number>;
    subtreeScores: SubtreeScores;
  } {
    const { schema, ranking } = this.context;
    const { document, units } = schema;
    const allMatches = computeNodeScores(ranking, units.unitByNode[record]!).filter(
      ({ node }) => containsNode(document, record, node) && !isCopy(node),
    );
    // A URL repeats its record's id and name, so it counts only when it outscores the other values.
    const isLink = (node: number): boolean => isLinkValue(schema, node);
    const maxNonLinkScore = allMatches.reduce(
      (max, match) => (isLink(match.node) ? max : Math.max(max, match.score)),
      0,
    );
    const matches = allMatches.filter(
      (match) => !isLink(match.node) || match.score > LEAF.linkMargin * maxNonLinkScore,
    );
    // The floor keeps a term that occurs in nearly every record from being normalized to 1.
    const floor = LEAF.normalizationFloor * this.maxTermWeight;
    const maxScore = matches.reduce((max, match) => Math.max(max, match.score), floor);

    const subtreeScores: SubtreeScores = new Map();
    const propagateScore = (leaf: number, score: number): void => {
      for (let node = leaf; node >= record && (subtreeScores.get(node) ?? 0) < score; node = document.parent[node]!)
        subtreeScores.set(node, score);
    };
    const matchFactor = requiredNodes.length > 0 ? LEAF.matchFactorWithRequired : 1;
    for (const match of matches) propagateScore(match.node, (match.score / maxScore) * matchFactor);
    for (const node of requiredNodes) propagateScore(node, 1);
    return { matchedNodes: new Set(matches.map(({ node }) => node)), subtreeScores };
  }
}

/**
 * Matches a nested text that has only words of the message's text, as the rich-text blocks of a chat message do. Another
 * key, such as `payee.name`, states a role that the message may not.
 */
function createCopyPredicate(schema: DocumentSchema, record: number): (node: number) => boolean {
  const { document } = schema;
  const list = getNodePath(schema, record);
  const { isStream, message } = isRecordList(list) ? getKeyFields(list) : {};
  const [messageNode] = isStream && message ? getFieldNodes(schema, message, record) : [];
  if (messageNode === undefined) return () => false;
  const getMessageWords = once(() => new Set(splitWords(getNodeText(document, messageNode))));
  return (node) => {
    const path = getNodePath(schema, node);
    if (getPathDepth(path, list) <= getPathDepth(message!, list) || !TEXT_KEY_PATTERN.test(path.name)) return false;
    const words = splitWords(getNodeText(document, node));
    return words.length >= MIN_COPY_WORD_COUNT && words.every((word) => getMessageWords().has(word));
  };
}

/** Returns, by path id, how strongly the question refers to the path or to one of its ancestors. */
function computeMentionScores({ schema, mentions }: SearchContext): Float32Array {
  const scores = new Float32Array(schema.paths.all.length);
  // "name" refers to the record's top-level name rather than to a nested one.
  const computeConfidence = ({ path, score }: FieldMention): number =>
    score - FIELD_MENTION.depthPenalty * getPathDepth(path, findRankedList(schema, path));
  const mentionsByName = Map.groupBy(
    mentions.slice(0, MAX_MENTION_COUNT),
    ({ path }) => `${findRankedList(schema, path)?.id} ${path.name}`,
  );
  for (const group of mentionsByName.values()) {
    const minConfidence = Math.max(0, ...group.map(computeConfidence)) - FIELD_MENTION.tieMargin;
    for (const mention of group) {
      const isOutranked = computeConfidence(mention) < minConfidence;
      scores[mention.path.id] = mention.score * (isOutranked ? FIELD_MENTION.outrankedFactor : 1);
    }
  }
  for (const { id, parent, name } of schema.paths.all) {
    if (!parent || isRecordList(parent)) continue;
    const isInWideObject = name && parent.children.size > MAX_NARROW_OBJECT_SIZE;
    const inheritance = isInWideObject ? FIELD_MENTION.wideObjectInheritance : FIELD_MENTION.inheritance;
    scores[id] = Math.max(scores[id]!, scores[parent.id]! * inheritance);
  }
  return scores;
}

/** True for a hash, an encoded id or a signature, which costs many tokens and is not informative. */
const isOpaqueToken = (value: string): boolean =>
  value.startsWith('-----BEGIN ') || (/^(?=.*\d)[\w+/=-]{16,200}$/.test(value) && !/[a-z]{4}[-_]/.test(value));

function scoreContainer(
  schema: DocumentSchema,
  container: number,
  { record, requiredNodes }: LeafRequest,
  subtreeScores: SubtreeScores,
): ContainerScores {
  const { document } = schema;
  const scores = { container, proximity: 0, relevance: 1, depth: 0 };
  for (let node = container; node > record; node = document.parent[node]!, scores.depth++) {
    const score = subtreeScores.get(node) ?? 0;
    scores.proximity = Math.max(
      scores.proximity,
      score / (1 + estimateRenderedLength(document, node) / PROXIMITY_HALF_LENGTH),
    );
    // Among the items of a nested list, the matching ones rank first.
    const parent = document.parent[node]!;
    const parentScore = subtreeScores.get(parent) ?? 0;
    if (
      parentScore > score &&
      (getNodePath(schema, node).isItem ||
        requiredNodes.includes(parent) ||
        (parentScore === 1 && requiredNodes.length > 0))
    )
      scores.relevance *= LEAF.minItemRelevance + (1 - LEAF.minItemRelevance) * (score / parentScore) ** 2;
  }
  return scores;
}
