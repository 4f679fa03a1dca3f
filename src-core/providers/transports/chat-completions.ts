// The Chat Completions API, shared by DeepSeek and the OpenAI-compatible servers.
import type { JsonObject } from '../../common/json.ts';
import { createLlmError } from '../llm-errors.ts';
import { getAtPath, fetchJson, getArrayField, createHttpError, type Server } from './http.ts';
import { createChatMessages, type Model, type Prompt } from './transport.ts';

export interface ChatServer extends Server {
  /** The URL to which `/models` and `/chat/completions` are appended. */
  baseUrl: string;
}

export async function fetchModelEntries(
  server: ChatServer,
  signal: AbortSignal,
): Promise<(JsonObject & { id: string })[]> {
  const entries = getArrayField(await fetchJson(server, `${server.baseUrl}/models`, signal), 'data');
  return entries.filter((entry): entry is JsonObject & { id: string } => typeof getAtPath(entry, 'id') === 'string');
}

export async function fetchChatCompletion(
  server: ChatServer,
  { prompt, model, extras }: { prompt: Prompt; model: Model; extras: JsonObject },
  signal: AbortSignal,
): Promise<string> {
  const body = {
    model: model.name,
    messages: createChatMessages(prompt),
    temperature: 0,
    max_tokens: model.replyTokens,
  };
  const reply = await fetchJson(server, `${server.baseUrl}/chat/completions`, signal, { ...body, ...extras });
  const choice = getAtPath(reply, 'choices', 0);
  const getMessageField = (field: string): string => {
    const text = getAtPath(choice, 'message', field);
    return typeof text === 'string' ? text.trim() : '';
  };
  const content = getMessageField('content');
  const reasoning = getMessageField('reasoning') || getMessageField('reasoning_content');
  const isTruncated = getAtPath(choice, 'finish_reason') === 'length';

  // A prompt that fills the context window was truncated. Some servers signal that only with an empty reply.
  const isContextFull = Number(getAtPath(reply, 'usage', 'prompt_tokens')) >= model.contextTokens;
  if (!choice || isContextFull || (isTruncated && !content && !reasoning)) throw createHttpError(server.title, 413, '');
  if (isTruncated && !content)
    throw createLlmError('invalid-reply', 'The model only thought aloud. Choose one that answers directly.');
  // Some servers return the whole structured reply in the reasoning field.
  return content || reasoning;
}
