// Splits units into chunks of a sentence or two, the input of the embedding model.
import { splitWords } from '../../common/words.ts';
import { getNodeKey, getNodeText, Kind } from '../../formats/document.ts';
import { getNodePath, type DocumentSchema } from './document-schema.ts';
import { getFieldProfile } from './field-profile.ts';
import { getKeyFields } from './key-fields.ts';
import { getTemplateId } from './log-templates.ts';
import { getTextLength, isValue } from './nodes.ts';

/** A sentence or a short value. */
export interface ChunkSpan {
  node: number;
  /** An offset into `document.text`. */
  start: number;
  length: number;
}

export interface Chunks {
  /** Each chunk's keys and words, without punctuation, numbers and URLs. The texts are distinct. */
  texts: string[];
  /** For each text, its first `MAX_OCCURRENCE_COUNT` occurrences. */
  occurrences: ChunkSpan[][][];
  /** The unit at which `maxLength` was reached, if any. */
  truncatedAtUnit?: number;
}

const MAX_CHUNK_LENGTH = 160;
const MAX_OCCURRENCE_COUNT = 3;
/** The cost of visiting a node, in characters. */
const NODE_COST = 4;
const SENTENCE_PATTERN = /\S.{0,400}?(?:[.!?](?=\s)|$)|\S.{0,400}/gm;
/** Links, attributes such as `[ref=e12]`, hashes and numbers. */
const NOISE_PATTERN = /https?:\/\/\S+|\[\w+=[^\]\s]*\]|\b\w*\d[a-z]+\d\w*|\d+/gi;

const LEADING_CHUNKS_LENGTH = 600_000;
const MIN_PROFILED_NODE_COUNT = 12;

/** False for a value that does not distinguish its record's topic: a date, a link, a constant or a message's author. */
function isDescriptive(schema: DocumentSchema, node: number): boolean {
  const path = getNodePath(schema, node);
  if (!isValue(schema.document, node) || path.nodes.length < MIN_PROFILED_NODE_COUNT) return true;
  const { type, samples, distinctRatio } = getFieldProfile(path);
  if (type === 'date' || type === 'link') return false;
  if (distinctRatio === 1 / samples.length && getNodeText(schema.document, node) === samples[0]) return false;
  const keyFields = path.parent?.isItem ? getKeyFields(path.parent) : undefined;
  return !keyFields?.isStream || keyFields.author !== path;
}

/** Returns the words of `token`, each followed by a space. */
const normalizeToken = (token: string): string =>
  splitWords(token.replace(NOISE_PATTERN, ' ')).reduce((words, word) => `${words}${word} `, '');

/** Returns the chunks of the first `LEADING_CHUNKS_LENGTH` characters of the document. */
export const getLeadingChunks = (schema: DocumentSchema): Chunks =>
  (schema.cache.leadingChunks ??= splitIntoChunks(schema, schema.units.nodes.keys(), LEADING_CHUNKS_LENGTH));

/** Chunks `selectedUnits` in order, up to about `maxLength` characters. Reads one entry per log template. */
export function splitIntoChunks(schema: DocumentSchema, selectedUnits: Iterable<number>, maxLength: number): Chunks {
  const { document, units } = schema;
  const occurrencesByText = new Map<string, ChunkSpan[][]>();
  const templateIds = new Set<number>();
  let remainingLength = maxLength;
  let text = '';
  let spans: ChunkSpan[] = [];

  // Tokens repeat, so each is normalized only once.
  const normalizedTokens = new Map<string, string>();
  const normalizeText = (raw: string): string => {
    let normalized = '';
    for (const token of raw.split(' ')) normalized += normalizedTokens.getOrInsertComputed(token, normalizeToken);
    return normalized;
  };
  const flushChunk = (): void => {
    const occurrences = spans.length > 0 ? occurrencesByText.getOrInsertComputed(text, () => []) : undefined;
    if (occurrences && occurrences.length < MAX_OCCURRENCE_COUNT) occurrences.push(spans);
    [text, spans] = ['', []];
  };
  const appendNode = (node: number): void => {
    const start = document.textStart[node]!;
    const nodeText = document.text.slice(start, start + Math.min(getTextLength(document, node), remainingLength));
    let keyWords = normalizeText(getNodeKey(document, node)?.slice(0, MAX_CHUNK_LENGTH) ?? '');
    remainingLength -= NODE_COST + nodeText.length + keyWords.length;
    for (const { 0: sentence, index } of nodeText.matchAll(SENTENCE_PATTERN)) {
      const words = normalizeText(sentence);
      if (words === '') continue;
      const normalized = keyWords + words;
      if (text.length + normalized.length > MAX_CHUNK_LENGTH) flushChunk();
      text += normalized;
      spans.push({ node, start: start + index, length: sentence.length });
      keyWords = '';
    }
  };

  let truncatedAtUnit: number | undefined;
  for (const unit of selectedUnits) {
    const root = units.nodes[unit]!;
    const isDuplicate =
      document.kind[root] === Kind.Entry && templateIds.size === templateIds.add(getTemplateId(schema, root)).size;
    remainingLength -= NODE_COST;
    for (let node = root; !isDuplicate && node < document.next[root]! && remainingLength > 0;) {
      const isInUnit = units.unitByNode[node] === unit;
      if (isInUnit && isDescriptive(schema, node)) appendNode(node);
      node = isInUnit ? node + 1 : document.next[node]!;
    }
    flushChunk();
    if (remainingLength <= 0) {
      truncatedAtUnit = unit;
      break;
    }
  }
  return { texts: [...occurrencesByText.keys()], occurrences: [...occurrencesByText.values()], truncatedAtUnit };
}
