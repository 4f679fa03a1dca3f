import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { LRUCache } from 'lru-cache';
import type { InferenceSession } from 'onnxruntime-node';
import { WinnowError } from '../common/errors.ts';
import { sortByScore } from '../common/sorting.ts';
import { readJsonFile, readModelConfig, type PoolingMode, type TextRole } from './model-config.ts';
import { TOKENIZER_FILE } from './model-files.ts';
import type { Runtime } from './runtime.ts';
import { readTokenTable } from './token-table.ts';
import { addScaledVector } from './vector-math.ts';

/** Computes embeddings, whose cosine similarity measures semantic similarity. */
export interface Encoder {
  /** A lookup in the token table, cheap enough for every word of a result. */
  embedWord(word: string): Float32Array;
  /** Returns the input of `embedInputs` for the first `MAX_TEXT_TOKENS` tokens of `text`. */
  tokenizeText(text: string, role: TextRole): number[];
  /**
   * Runs inference: more accurate than `embedWord`, and far slower. Yields the vectors of each batch by index, in order of
   * the batches' lowest index. A quantized model's vectors depend slightly on the other inputs of their batch.
   */
  embedInputs(inputs: number[][]): AsyncIterable<Map<number, Float32Array>>;
}

const MAX_TEXT_TOKENS = 48;
const MAX_CHARACTERS_PER_TOKEN = 10;
/** A batch takes half the time of its texts one by one. A larger one only adds padding. */
const MAX_BATCH_SIZE = 8;
const WORD_CACHE_SIZE = 10_000;
/** The engine waits during inference, but further threads gain little on short inputs. */
const SESSION_OPTIONS: InferenceSession.SessionOptions = {
  executionProviders: ['cpu'],
  intraOpNumThreads: Math.min(2, availableParallelism()),
};
/** In order of preference. `sentence_embedding` is already pooled. */
const OUTPUT_NAMES = ['sentence_embedding', 'last_hidden_state', 'token_embeddings'];
/** `tokenId` is undefined for padding. */
const INPUT_VALUES = new Map<string, (tokenId: number | undefined, index: number) => number>([
  ['input_ids', (tokenId) => tokenId ?? 0],
  ['attention_mask', (tokenId) => Number(tokenId !== undefined)],
  ['token_type_ids', () => 0],
  ['position_ids', (_tokenId, index) => index],
]);

/** Mean pooling returns the sum, which has the same cosine similarities. */
function poolTokenStates(states: Float32Array, width: number, mode: PoolingMode): Float32Array {
  const start = mode === 'lasttoken' ? states.length - width : 0;
  const vector = states.slice(start, start + width);
  for (let offset = width; offset < states.length; offset += width) {
    const state = states.subarray(offset, offset + width);
    if (mode === 'mean') addScaledVector(vector, state, 1);
    else if (mode === 'max') state.forEach((value, index) => (vector[index] = Math.max(vector[index]!, value)));
  }
  return vector;
}

/** Returns the name of the output with the embeddings. Throws when `session` is not a text embedding model. */
function validateSession({ inputNames, outputNames, outputMetadata }: InferenceSession): string {
  const unknownInput = inputNames.find((name) => !INPUT_VALUES.has(name));
  if (unknownInput) throw new WinnowError('model-unreadable', `its input ${unknownInput} is not supported`);
  const outputName = OUTPUT_NAMES.find((name) =>
    outputMetadata.some((output) => output.name === name && output.isTensor && output.type === 'float32'),
  );
  if (outputName) return outputName;
  throw new WinnowError(
    'model-unreadable',
    `expected a float32 output named ${OUTPUT_NAMES.join(' or ')}, but it has ${outputNames.join(', ')}`,
  );
}

/** Padding needs a mask, and a model that pools its own output may expect it on the left. */
function canPadInputs({ inputMetadata }: InferenceSession, outputName: string): boolean {
  const mask = inputMetadata.find(({ name }) => name === 'attention_mask');
  return outputName !== 'sentence_embedding' && mask?.isTensor === true && typeof mask.shape[0] === 'string';
}

/** Returns the indices of each batch. Inputs of similar length share one, since they need little padding. */
function splitIntoBatches(inputs: number[][], batchSize: number): number[][] {
  const order = sortByScore(inputs.keys(), (index) => inputs[index]!.length);
  const batches = Map.groupBy(order, (_, position) => Math.floor(position / batchSize));
  return sortByScore(batches.values(), (indices) => -Math.min(...indices));
}

export async function loadEncoder(runtime: Runtime, directory: string, weightsFile: string): Promise<Encoder> {
  const { poolingMode, prefixes } = readModelConfig(directory);
  const tokenizer = new Tokenizer(readJsonFile(directory, TOKENIZER_FILE), {});
  const session = await runtime.InferenceSession.create(join(directory, weightsFile), SESSION_OPTIONS);
  const outputName = validateSession(session);
  const sumTokenEmbeddings = readTokenTable(await readFile(join(directory, weightsFile)));

  const tokenize = (text: string): number[] => tokenizer.encode(text, { add_special_tokens: false }).ids;
  // The special tokens around a sample text are added to each input after it is truncated.
  const [sampleIds, templateIds] = [tokenize('a'), tokenizer.encode('a').ids];
  const sampleIndex = templateIds.indexOf(sampleIds[0]!);

  async function runInference(batch: number[][]): Promise<Float32Array[]> {
    const length = Math.max(...batch.map((tokenIds) => tokenIds.length));
    const inputs = session.inputNames.map((name) => {
      const getValue = INPUT_VALUES.get(name)!;
      const values = batch.flatMap((tokenIds) =>
        Array.from({ length }, (_, index) => getValue(tokenIds[index], index)),
      );
      return [name, new runtime.Tensor('int64', BigInt64Array.from(values, BigInt), [batch.length, length])] as const;
    });
    const { data, dims } = (await session.run(Object.fromEntries(inputs), [outputName]))[outputName]!;
    const width = dims.at(-1)!;
    return batch.map((tokenIds, index) => {
      const start = (index * data.length) / batch.length;
      return poolTokenStates(
        (data as Float32Array).subarray(start, start + tokenIds.length * width),
        width,
        poolingMode,
      );
    });
  }

  const batchSize = canPadInputs(session, outputName) ? MAX_BATCH_SIZE : 1;
  // A model that cannot run fails here, and not in a call.
  const testBatch = [templateIds, [...templateIds, ...sampleIds]].slice(0, batchSize);
  const zeroVector = (await runInference(testBatch))[0]!.fill(0);
  const wordCache = new LRUCache<string, Float32Array>({
    max: WORD_CACHE_SIZE,
    memoMethod: (word) => sumTokenEmbeddings(tokenize(word)),
  });
  const maxTokenCounts = {
    query: MAX_TEXT_TOKENS + tokenize(prefixes.query).length,
    passage: MAX_TEXT_TOKENS + tokenize(prefixes.passage).length,
  };
  return {
    embedWord: (word) => wordCache.memo(word),
    tokenizeText(text, role) {
      const textIds = tokenize(prefixes[role] + text.slice(0, MAX_TEXT_TOKENS * MAX_CHARACTERS_PER_TOKEN).trim());
      return templateIds.toSpliced(sampleIndex, sampleIds.length, ...textIds.slice(0, maxTokenCounts[role]));
    },
    async *embedInputs(inputs) {
      for (const indices of splitIntoBatches(inputs, batchSize)) {
        const batch = indices.map((index) => inputs[index]!);
        const vectors = batch.some(({ length }) => length > 0) ? await runInference(batch) : [];
        yield new Map(indices.map((index, row) => [index, batch[row]!.length > 0 ? vectors[row]! : zeroVector]));
      }
    },
  };
}
