import { setTimeout as sleep } from 'node:timers/promises';
import { raceAbort, runWithTimeout } from '../../common/async.ts';
import { getErrorCode, WinnowError } from '../../common/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../jsonrpc/framing.ts';
import { getDispatcher } from '../../system/dispatcher.ts';
import { formatAddress } from '../../system/network-address.ts';
import { createConnectionLostError, HttpError, describeNetworkError } from './errors.ts';

/** The total allows a local server to restart. */
const RECONNECT_DELAYS_MS = [200, 600, 1200];
const MAX_REDIRECTS = 5;
/** A shorter token could match part of an ordinary word. */
const MIN_REDACTED_TOKEN_LENGTH = 6;

/** Like `fetch`, but throws a `WinnowError` unless the status is 2xx, and follows only same-origin redirects. */
export async function sendRequest(url: URL, init: RequestInit): Promise<Response> {
  for (let currentUrl = url, redirectCount = 0; ; redirectCount++) {
    const response = await fetchWithConnectRetry(currentUrl, init);
    if (response.ok) return response;
    const text = await readText(response).catch(() => '');
    const location = response.status < 400 ? response.headers.get('location') : null;
    if (location === null) throw new HttpError(formatAddress(url), response, redactToken(text, init));

    currentUrl = new URL(location, currentUrl);
    const keepsMethod = (init.method ?? 'GET') === 'GET' || [307, 308].includes(response.status);
    if (currentUrl.origin !== url.origin || !keepsMethod || redirectCount === MAX_REDIRECTS) {
      const hint = 'which Winnow does not follow. If you trust that address, use it instead.';
      throw new WinnowError('redirected', `${formatAddress(url)} redirects to ${formatAddress(currentUrl)}, ${hint}`);
    }
  }
}

/** Some servers include the token in error bodies, which reach logs and the model. */
function redactToken(text: string, { headers }: RequestInit): string {
  const token = new Headers(headers).get('authorization')?.split(' ').at(-1);
  return token && token.length >= MIN_REDACTED_TOKEN_LENGTH ? text.replaceAll(token, '[token]') : text;
}

export async function readText(response: Response): Promise<string> {
  const address = formatAddress(new URL(response.url));
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      if ((byteCount += chunk.length) > MAX_MESSAGE_BYTES) break;
    }
  } catch (error) {
    throw createConnectionLostError(address, error);
  }
  if (byteCount > MAX_MESSAGE_BYTES) throw createTooLargeError(address);
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export function createTooLargeError(address: string): WinnowError {
  const limit = `${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;
  return new WinnowError('too-large', `${address} sent a message past Winnow's limit of ${limit}. Ask for less.`);
}

/** Retries only on `ECONNREFUSED`, when no byte of the request has been sent. */
async function fetchWithConnectRetry(url: URL, init: RequestInit): Promise<Response> {
  const dispatcher = getDispatcher(url);
  for (let attempt = 0; ; attempt++) {
    try {
      return await fetch(url, { ...init, redirect: 'manual', dispatcher });
    } catch (error) {
      init.signal?.throwIfAborted();
      const cause = error instanceof Error ? error.cause : undefined;
      if (!isConnectError(cause)) throw createConnectionLostError(formatAddress(url), error);
      const delayMs = getErrorCode(cause) === 'ECONNREFUSED' ? RECONNECT_DELAYS_MS[attempt] : undefined;
      if (delayMs === undefined) {
        const hint = 'Check the address and the network, and that the server is running.';
        throw new WinnowError(
          'unreachable',
          `${formatAddress(url)} cannot be reached (${describeNetworkError(error)}). ${hint}`,
        );
      }
      await sleep(delayMs);
    }
  }
}

function isConnectError(cause: unknown): boolean {
  if (cause instanceof AggregateError) return cause.errors.every(isConnectError);
  const { syscall = '', code = '', message } = (cause ?? {}) as Partial<NodeJS.ErrnoException>;
  return (
    ['connect', 'getaddrinfo'].includes(syscall) ||
    /CONNECT_TIMEOUT|CERT|UNABLE_TO_VERIFY|WRONG_VERSION_NUMBER/.test(code) ||
    message === 'bad port'
  );
}

/** For requests that run no tool: a listing, a notification or a token request. */
export const CONTROL_TIMEOUT_MS = 20_000;

export function createTimeoutError(address: string, timeoutMs: number, detail = ''): WinnowError {
  return new WinnowError('timed-out', `${address} did not answer within ${timeoutMs / 1000} s. ${detail}`.trim());
}

/** Rejects with a `timed-out` error that names `address` after `timeoutMs`, even if `request` ignores its signal. */
export function requestWithTimeout<T>(
  address: string,
  request: (signal: AbortSignal) => Promise<T>,
  timeoutMs: number = CONTROL_TIMEOUT_MS,
): Promise<T> {
  const createError = (): Error => createTimeoutError(address, timeoutMs);
  return runWithTimeout({ timeoutMs, createError }, (signal) => raceAbort(request(signal), signal));
}
