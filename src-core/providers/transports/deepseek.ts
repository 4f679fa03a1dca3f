import { createLlmError } from '../llm-errors.ts';
import { fetchChatCompletion, fetchModelEntries, type ChatServer } from './chat-completions.ts';
import { REPLY_TOKENS, type Transport } from './transport.ts';

const DEFAULT_MODEL = 'deepseek-flash';
const CONTEXT_TOKENS = 1_000_000;

/** DeepSeek enables thinking by default and rejects a JSON schema, so the prompt's example defines the format. */
const EXTRA_PARAMETERS = { thinking: { type: 'disabled' }, response_format: { type: 'json_object' } };

export function createDeepSeekTransport(baseUrl: string, key: string | undefined): Transport {
  if (!key)
    throw createLlmError('key', 'DeepSeek needs an API key. Enter it in the app, or set DEEPSEEK_API_KEY for wrap.');
  const server: ChatServer = { title: 'DeepSeek', unreachableHint: 'Check your connection.', baseUrl, key };
  return {
    concurrency: 16,
    isHosted: true,

    listModels: async (signal) =>
      (await fetchModelEntries(server, signal))
        .map(({ id }) => ({ name: id }))
        .sort((a, b) => Number(b.name === DEFAULT_MODEL) - Number(a.name === DEFAULT_MODEL)),

    describeModel: async (name = DEFAULT_MODEL) => ({ name, contextTokens: CONTEXT_TOKENS, replyTokens: REPLY_TOKENS }),

    async complete(prompt, model, signal) {
      const reply = await fetchChatCompletion(server, { prompt, model, extras: EXTRA_PARAMETERS }, signal);
      // DeepSeek's JSON mode occasionally returns only whitespace.
      if (!reply) throw createLlmError('transient', 'DeepSeek sent an empty reply. Try later.');
      return reply;
    },
  };
}
