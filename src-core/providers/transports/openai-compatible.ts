import type { JsonObject } from '../../common/json.ts';
import { findCloudDestination } from '../destinations.ts';
import { createLlmError, isLlmError } from '../llm-errors.ts';
import { fetchChatCompletion, fetchModelEntries, type ChatServer } from './chat-completions.ts';
import { getAtPath, fetchJson, getArrayField } from './http.ts';
import { REPLY_TOKENS, type Prompt, type Transport } from './transport.ts';

/** Used when a server does not report its context window: the smallest default among common servers. */
const ASSUMED_CONTEXT_TOKENS = 4096;

/** In order of decreasing feature use, since a strict server rejects unknown parameters. */
function createRequestVariants({ schema }: Prompt): JsonObject[] {
  const structured = { response_format: { type: 'json_schema', json_schema: { name: 'reply', schema } } };
  return [{ ...structured, chat_template_kwargs: { enable_thinking: false } }, structured, {}];
}

export function createOpenAiCompatibleTransport(endpoint: string, key: string | undefined): Transport {
  const strippedEndpoint = endpoint.replace(/\/chat\/completions$/, '');
  const baseUrl = /\/v\d/.test(new URL(strippedEndpoint).pathname) ? strippedEndpoint : `${strippedEndpoint}/v1`;
  const rootUrl = baseUrl.replace(/\/v1$/, '');
  const server: ChatServer = {
    title: 'The LLM server',
    unreachableHint: 'Start it, or correct its address.',
    baseUrl,
    key,
  };
  let acceptedVariantIndex = 0;

  /** Requests a vendor-specific `path`, and returns undefined if the request fails. */
  const probePath = (path: string, signal: AbortSignal): Promise<unknown> =>
    fetchJson(server, rootUrl + path, signal).catch(() => signal.throwIfAborted());

  /** Returns the context window configured in llama.cpp or LM Studio, often far below the model's maximum. */
  async function fetchLoadedContextTokens(name: string, signal: AbortSignal): Promise<number> {
    const [llamaCpp, lmStudio] = await Promise.all([probePath('/props', signal), probePath('/api/v1/models', signal)]);
    const instances = getArrayField(lmStudio, 'models').flatMap((model) => getArrayField(model, 'loaded_instances'));
    const instance = instances.find((candidate) => getAtPath(candidate, 'id') === name);
    return Number(
      getAtPath(llamaCpp, 'default_generation_settings', 'n_ctx') ?? getAtPath(instance, 'config', 'context_length'),
    );
  }

  /** The OpenAI-compatible API does not distinguish Ollama's cloud models from local ones; `/api/tags` does. */
  async function fetchOllamaRemoteHost(name: string, signal: AbortSignal): Promise<string | undefined> {
    const models = getArrayField(await probePath('/api/tags', signal), 'models');
    const names = [name.toLowerCase(), `${name.toLowerCase()}:latest`];
    const entry = models.find((model) => names.includes(String(getAtPath(model, 'name')).toLowerCase()));
    return getAtPath(entry, 'remote_host') as string | undefined;
  }

  const fetchChatModels = async (signal: AbortSignal): ReturnType<typeof fetchModelEntries> =>
    (await fetchModelEntries(server, signal)).filter(({ id }) => !/embed|rerank/i.test(id));

  return {
    concurrency: 4,
    isHosted: false,

    listModels: async (signal) =>
      (await fetchChatModels(signal)).map(({ id }) => ({ name: id, destination: findCloudDestination(id) })),

    async describeModel(requestedName, signal) {
      const entries = await fetchChatModels(signal).catch((error: unknown) => {
        // A gateway may expose chat without `/models`.
        if (requestedName !== undefined && isLlmError(error, 'settings', 'bad-request')) return [];
        throw error;
      });
      const name = requestedName ?? entries[0]?.id;
      if (name === undefined) throw createLlmError('model', 'The LLM server has no chat model. Load one.');
      const reportedTokens = Number(entries.find(({ id }) => id === name)?.['max_model_len']);
      const [contextTokens, remoteHost] = reportedTokens
        ? [reportedTokens]
        : await Promise.all([fetchLoadedContextTokens(name, signal), fetchOllamaRemoteHost(name, signal)]);
      return {
        name,
        destination: findCloudDestination(name, remoteHost),
        contextTokens: contextTokens || ASSUMED_CONTEXT_TOKENS,
        replyTokens: REPLY_TOKENS,
      };
    },

    async complete(prompt, model, signal) {
      const variants = createRequestVariants(prompt);
      for (let variantIndex = acceptedVariantIndex; ; variantIndex++) {
        try {
          const reply = await fetchChatCompletion(
            server,
            { prompt, model, extras: variants[variantIndex] ?? {} },
            signal,
          );
          acceptedVariantIndex = variantIndex;
          return reply;
        } catch (error) {
          if (!isLlmError(error, 'bad-request') || variantIndex === variants.length - 1) throw error;
        }
      }
    },
  };
}
