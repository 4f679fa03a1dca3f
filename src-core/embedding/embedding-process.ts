// The entry point of the child process that runs the model. ONNX Runtime blocks its thread during inference, and a
// crash in native code must not end the engine. The process exits when its parent disconnects.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { getErrorMessage } from '../common/errors.ts';
import { loadEncoder } from './encoder.ts';
import { createPassageScorer, type PassageScorer } from './passage-scores.ts';
import { loadRuntime } from './runtime.ts';

export type EmbeddingMethods = typeof methods;

export interface EmbeddingRequest {
  id: number;
  method: keyof EmbeddingMethods;
  args: unknown[];
}

export interface EmbeddingResponse {
  id: number;
  result?: unknown;
  error?: string;
}

const MAX_CACHED_DOCUMENTS = 8;

/** The scorer caches by array identity, which a message does not preserve. */
const documents = new LRUCache<string, string[], string[]>({
  max: MAX_CACHED_DOCUMENTS,
  memoMethod: (_digest, _stale, { context }) => context,
});
let scorer: PassageScorer | undefined;

const methods = {
  async getRuntimeVersion(): Promise<string | undefined> {
    return (await loadRuntime()).env.versions.node;
  },
  async loadModel(directory: string, weightsFile: string, isEnglishOnly: boolean): Promise<void> {
    scorer = createPassageScorer(await loadEncoder(await loadRuntime(), directory, weightsFile), { isEnglishOnly });
  },
  async scorePassages(question: string, passages: string[]): Promise<number[] | undefined> {
    return scorer?.(question, documents.memo(hash('sha256', JSON.stringify(passages)), { context: passages }));
  },
};

process.on('disconnect', () => process.exit());
process.on('message', ({ id, method, args }: EmbeddingRequest) => {
  const sendResponse = (response: EmbeddingResponse): unknown => process.send?.(response);
  (methods[method] as (...values: unknown[]) => Promise<unknown>)(...args).then(
    (result) => sendResponse({ id, result }),
    (error: unknown) => sendResponse({ id, error: getErrorMessage(error) }),
  );
});
