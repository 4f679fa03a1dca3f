import type { PullProgress } from '../api/llm.ts';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import {
  resolveEndpoint,
  getStaticDestinations,
  assertDestinationsAgreed,
  type ProviderContext,
} from './destinations.ts';
import { createLlmError } from './llm-errors.ts';
import { truncateText } from './prompts.ts';

/** Rejects with the reason of `signal` when aborted. Ollama keeps partial downloads, so a later pull resumes. */
export async function pullOllamaModel(
  { model, endpoint }: { model: string; endpoint?: string },
  context: ProviderContext,
  onProgress: (progress: PullProgress) => void,
  signal: AbortSignal,
): Promise<void> {
  const name = model.trim();
  if (!/^\w[\w./:-]*$/.test(name)) throw createLlmError('model', 'Enter a model name such as qwen3.5:4b.');
  const host = resolveEndpoint({ provider: 'ollama', endpoint }, context.addresses) ?? '';
  assertDestinationsAgreed(getStaticDestinations({ provider: 'ollama', endpoint: host }), context.agreedDestinations);

  const { createOllamaClient } = await import('./transports/ollama.ts');
  const files = new Map<string, { total: number; completed: number }>();
  const sumBytes = (field: 'total' | 'completed'): number =>
    [...files.values()].reduce((sum, file) => sum + file[field], 0);
  try {
    for await (const line of await createOllamaClient(host, signal).pull({ model: name, stream: true })) {
      // Each line reports one file, and may omit `total` or `completed`.
      const previous = files.get(line.digest);
      const total = line.total ?? previous?.total ?? 0;
      if (line.digest) files.set(line.digest, { total, completed: line.completed ?? previous?.completed ?? 0 });
      onProgress({ status: line.status, completedBytes: sumBytes('completed'), totalBytes: sumBytes('total') });
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof WinnowError ? error : createPullError(name, getErrorMessage(error));
  }
}

/** A pull request contains no key and no result text, so Ollama's `errorText` is safe to show. */
function createPullError(name: string, errorText: string): Error {
  if (/file does not exist|not found/i.test(errorText)) {
    return createLlmError('model', `Ollama's library has no model ${name}. Check the name at ollama.com/library.`);
  }
  if (/no space left|not enough space/i.test(errorText))
    return createLlmError('failed', 'The disk is full. Make room, and pull again.');
  return createLlmError(
    'failed',
    `The pull stopped (${truncateText(errorText, 200)}). Check your connection, and pull again to resume.`,
  );
}
