import { isJsonObject, type JsonObject } from '../../common/json.ts';
import { getDispatcher } from '../../system/dispatcher.ts';
import { createLlmError } from '../llm-errors.ts';

export interface Server {
  /** The server's name in error messages. */
  title: string;
  /** Appended to the error message when the server is unreachable. */
  unreachableHint: string;
  key?: string;
}

const CONTEXT_OVERFLOW_PATTERN = /context[ _-]?(length|size|window)|max_model_len|n_ctx|(prompt|input) (is )?too long/i;
const UNKNOWN_MODEL_PATTERN = /model.{0,200}(not[ _]found|not exist)|(no|unknown|invalid|supported( api)?) models?\b/i;
const OUT_OF_MEMORY_PATTERN = /more (system )?memory|out of memory/i;

/** Calls `fetch` with the server's key, and converts network and HTTP errors to actionable LLM errors. */
export async function sendRequest(
  server: Server,
  url: string,
  init: RequestInit & { signal: AbortSignal },
): Promise<Response> {
  const headers = new Headers(init.headers);
  if (server.key) {
    // `Headers` would quote a malformed key in its error.
    if (!/^[!-~]+$/.test(server.key))
      throw createLlmError('key', `The key for ${server.title} is malformed. Enter it again.`);
    headers.set('authorization', `Bearer ${server.key}`);
  }
  const dispatcher = getDispatcher(new URL(url));
  // A redirect could send data to a host that the user has not agreed to.
  const response = await fetch(url, { ...init, headers, redirect: 'manual', dispatcher }).catch(() => {
    init.signal.throwIfAborted();
    throw createLlmError(
      'unavailable',
      `${server.title} cannot be reached at ${new URL(url).origin}. ${server.unreachableHint}`,
    );
  });
  if (!response.ok) throw createHttpError(server.title, response.status, await response.text());
  return response;
}

export async function fetchJson(
  server: Server,
  url: string,
  signal: AbortSignal,
  body?: JsonObject,
): Promise<JsonObject> {
  const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await sendRequest(server, url, { signal, ...(body && post) });
  const reply: unknown = await response.json().catch(() => signal.throwIfAborted());
  if (!isJsonObject(reply))
    throw createLlmError('failed', `${server.title} sent no complete JSON reply. Check its address.`);
  // LM Studio reports some errors under status 200.
  if (reply['error']) throw createHttpError(server.title, 400, JSON.stringify(reply['error']));
  return reply;
}

/** Classifies an HTTP error. `responseText` is never quoted, since it may echo the key or the prompt. */
export function createHttpError(title: string, status: number, responseText: string): Error {
  if (status < 400) return createLlmError('settings', `${title} redirects elsewhere. Enter its final address.`);
  if (status === 401 || status === 403)
    return createLlmError('key', `${title} did not accept the key or sign-in. Check it.`);
  if (status === 402 || responseText.includes('insufficient_quota')) {
    return createLlmError('credit', `The ${title} account is out of credit. Top it up, or choose another provider.`);
  }
  if (status === 429) return createLlmError('transient', `${title} is limiting requests. Wait, or check your quota.`);
  if (status === 413 || CONTEXT_OVERFLOW_PATTERN.test(responseText)) {
    return createLlmError('overflow', "The model's context window is too small. Give it at least 2,048 tokens.");
  }
  if (UNKNOWN_MODEL_PATTERN.test(responseText))
    return createLlmError('model', `${title} does not have that model. Choose one that it lists.`);
  if (OUT_OF_MEMORY_PATTERN.test(responseText))
    return createLlmError('failed', 'The model does not fit in memory. Choose a smaller one.');
  if (status >= 500)
    return createLlmError('transient', `${title} failed with status ${status}. Try later, or read its log.`);
  if (status === 404) return createLlmError('settings', `${title} does not serve this API there. Check the address.`);
  return createLlmError(
    'bad-request',
    `${title} refused the request with status ${status}. Check that the model is for chat.`,
  );
}

/** Returns the value at `path` in an untyped `value`, or undefined if a key is missing. */
export function getAtPath(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce((parent, key) => (parent as Record<string | number, unknown> | null | undefined)?.[key], value);
}

export const getArrayField = (value: unknown, key: string): unknown[] => [getAtPath(value, key) ?? []].flat();
