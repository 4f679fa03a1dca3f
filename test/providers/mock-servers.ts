// Mocks written from each service's documentation.
import { onTestFinished } from 'vitest';
import { sendJson, startJsonServer, type ReceivedRequest } from '../support/json-server.ts';

/** A string is the model's reply text. An object is sent as the raw HTTP response. */
export type Reply = string | { status: number; body: unknown };
export type ReplyHandler = (data: any, request: ReceivedRequest) => Reply | Promise<Reply>;

export const neverReply = () => new Promise<never>(() => {});
export const replyValidly: ReplyHandler = (data) =>
  JSON.stringify(data.candidates ? { ids: [3] } : { terms: ['sshd'] });
export const replyInSequence =
  (...replies: Reply[]): ReplyHandler =>
  () =>
    replies.length > 1 ? replies.shift()! : replies[0]!;

export async function startMockServer(handle: Parameters<typeof startJsonServer>[0]) {
  const server = await startJsonServer(handle);
  onTestFinished(() => server.close());
  return { ...server, getPrompts: () => server.requests.filter(({ body }) => body.messages?.length > 0) };
}

export const parsePromptData = ({ body }: ReceivedRequest) => JSON.parse(body.messages[1].content);

/** `getResponses` maps a path to the response body of a GET request. */
export function startChatServer(
  handler: ReplyHandler,
  getResponses: Record<string, unknown> = { '/v1/models': { data: [{ id: 'm' }] } },
) {
  return startMockServer(async (request, response) => {
    if (request.path in getResponses) return sendJson(response, 200, getResponses[request.path]);
    if (!request.path.endsWith('/chat/completions')) return sendJson(response, 404, { detail: 'Not Found' });
    const reply = await handler(parsePromptData(request), request);
    if (typeof reply !== 'string') return sendJson(response, reply.status, reply.body);
    return sendJson(response, 200, { choices: [{ message: { content: reply }, finish_reason: 'stop' }] });
  });
}

interface OllamaOptions {
  models?: { name: string; size?: number; remote_host?: string }[];
  context?: number;
  thinking?: { values: (boolean | string)[] };
  loaded?: Promise<unknown>;
}

export function startOllamaServer(handler: ReplyHandler, options: OllamaOptions = {}) {
  const { models = [{ name: 'small:latest', size: 5 }], context = 32_768, thinking, loaded } = options;
  return startMockServer(async (request, response) => {
    const { path, body } = request;
    if (path === '/api/tags') return sendJson(response, 200, { models });
    if (!models.some(({ name }) => [body.model, `${body.model}:latest`].includes(name))) {
      return sendJson(response, 404, { error: `model '${body.model}' not found` });
    }
    const model_info = { 'general.architecture': 'llama', 'llama.context_length': context };
    if (path === '/api/show') return sendJson(response, 200, { model_info, thinking, capabilities: ['completion'] });
    await loaded;
    const reply = body.messages.length === 0 ? '' : await handler(parsePromptData(request), request);
    if (typeof reply !== 'string') return sendJson(response, reply.status, reply.body);
    return sendJson(response, 200, { message: { role: 'assistant', content: reply }, done: true });
  });
}

/** Returns the URL of a loopback port that has just been closed. */
export async function getClosedPortUrl() {
  const server = await startJsonServer(() => {});
  await server.close();
  return server.url;
}
