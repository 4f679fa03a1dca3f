import { Ollama, type ChatRequest } from 'ollama/browser';
import { findCloudDestination } from '../destinations.ts';
import { createLlmError, isLlmError } from '../llm-errors.ts';
import { getArrayField, getAtPath, sendRequest } from './http.ts';
import { createChatMessages, REPLY_TOKENS, type Model, type Transport } from './transport.ts';

const SERVER = { title: 'Ollama', unreachableHint: 'Start it, or install it from ollama.com.' };

/** Constant, because Ollama reloads the model when `num_ctx` changes. */
const CONTEXT_TOKENS = 8192;
const KEEP_ALIVE = '30m';
/** Models that require a thinking level, for when `/api/show` reports no `thinking.values`. */
const REASONING_ONLY_PATTERN = /gpt-oss/i;
const LOWEST_THINKING_LEVELS = ['minimal', 'low'];
const THINKING_TOKENS = 1200;

/** Injects `sendRequest`, because the package cannot abort most calls and prints some errors to stdout. */
export function createOllamaClient(host: string, signal: AbortSignal): Ollama {
  return new Ollama({ host, fetch: (url, init) => sendRequest(SERVER, url as string, { ...init, signal }) });
}

const getRemoteHost = (entry: unknown): string | undefined => getAtPath(entry, 'remote_host') as string | undefined;
const normalizeModelName = (name: string): string => (name.includes(':') ? name : `${name}:latest`).toLowerCase();

/** Returns undefined when the model can disable thinking. */
function selectThinkingLevel(modelName: string, modelInfo: unknown): Model['thinkingLevel'] {
  const values = getArrayField(getAtPath(modelInfo, 'thinking'), 'values');
  if (values.length === 0) return REASONING_ONLY_PATTERN.test(modelName) ? 'low' : undefined;
  if (values.includes(false)) return undefined;
  const levels = values.filter((value) => typeof value === 'string');
  return LOWEST_THINKING_LEVELS.find((level) => levels.includes(level)) ?? levels[0] ?? true;
}

const createBaseRequest = (model: Model): ChatRequest & { stream: false; truncate: false; shift: false } => ({
  model: model.name,
  stream: false,
  // Otherwise Ollama silently drops the start of a long prompt, instructions included.
  truncate: false,
  shift: false,
  keep_alive: KEEP_ALIVE,
  options: { num_ctx: model.contextTokens, num_predict: model.replyTokens, temperature: 0 },
});

export function createOllamaTransport(host: string): Transport {
  const listModels: Transport['listModels'] = async (signal) => {
    const { models } = await createOllamaClient(host, signal).list();
    return models
      .filter(({ name, details }) => !/embed|bert/i.test(`${name} ${details?.family}`))
      .map((entry) => ({
        name: entry.name,
        bytes: entry.size,
        destination: findCloudDestination(entry.name, getRemoteHost(entry)),
      }))
      .sort((a, b) => Number(a.destination !== undefined) - Number(b.destination !== undefined));
  };

  return {
    concurrency: 1,
    isHosted: false,
    listModels,

    async describeModel(requestedName, signal) {
      const handleLookupError = (error: unknown): undefined => {
        // A gateway may expose only the chat endpoint.
        if (requestedName !== undefined && isLlmError(error, 'settings')) return undefined;
        if (!isLlmError(error, 'model')) throw error;
        throw createLlmError('model', `Ollama has no model ${requestedName ?? 'to use'}. Pull it, or choose another.`);
      };
      const models = (await listModels(signal).catch(handleLookupError)) ?? [];
      const name = requestedName ?? models[0]?.name;
      if (name === undefined) throw createLlmError('model', 'Ollama has no chat model yet. Pull one.');
      const listed = models.find((model) => normalizeModelName(model.name) === normalizeModelName(name));
      const cloudHost = listed?.destination ?? findCloudDestination(name);
      // `show` for a cloud model would contact the cloud host before consent is checked.
      const modelInfo = cloudHost
        ? undefined
        : await createOllamaClient(host, signal).show({ model: name }).catch(handleLookupError);
      const architecture = String(getAtPath(modelInfo, 'model_info', 'general.architecture'));
      const trainedContextTokens = Number(getAtPath(modelInfo, 'model_info', `${architecture}.context_length`));
      const thinkingLevel = selectThinkingLevel(name, modelInfo);
      return {
        name,
        thinkingLevel,
        destination: cloudHost ?? findCloudDestination(name, getRemoteHost(modelInfo)),
        contextTokens: Math.min(trainedContextTokens || CONTEXT_TOKENS, CONTEXT_TOKENS),
        replyTokens: REPLY_TOKENS + (thinkingLevel ? THINKING_TOKENS : 0),
      };
    },

    async warmUp(model, signal) {
      if (!model.destination)
        await createOllamaClient(host, signal).chat({ ...createBaseRequest(model), messages: [] });
    },

    async complete(prompt, model, signal) {
      const reply = await createOllamaClient(host, signal).chat({
        ...createBaseRequest(model),
        messages: createChatMessages(prompt),
        format: model.destination ? undefined : prompt.schema,
        think: (model.thinkingLevel ?? false) as ChatRequest['think'],
      });
      return reply.message.content;
    },
  };
}
