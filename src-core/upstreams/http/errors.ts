import { getErrorCode, getErrorMessage, WinnowError } from '../../common/errors.ts';
import { toObject, isJsonObject, parseJson, type JsonObject } from '../../common/json.ts';

const MAX_REASON_LENGTH = 500;

export const NOT_RETRIED_MESSAGE = 'The request may have run, so it was not repeated.';

/** A response with a status outside 200-299. */
export class HttpError extends WinnowError {
  readonly status: number;
  readonly headers: Headers;
  /** The parsed body if it is a JSON object, otherwise `{}`. */
  readonly body: JsonObject;
  /** The error message from the response body. */
  readonly reason: string;

  constructor(address: string, response: Response, text: string) {
    const body = parseObject(text);
    const reason =
      extractReason(body) || (text.trimStart().startsWith('<') ? '' : text.trim().slice(0, MAX_REASON_LENGTH));
    super('http-status', `${address} answered HTTP ${response.status}: ${reason || response.statusText}`);
    this.status = response.status;
    this.headers = response.headers;
    this.body = body;
    this.reason = reason;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is HttpError =>
  error instanceof HttpError && statuses.includes(error.status);

/** The server rejected the request without executing it. `challenge` is its `WWW-Authenticate` header. */
export class SignInRequiredError extends WinnowError {
  readonly challenge: string;

  constructor(address: string, reason: string, challenge: string) {
    const command = `winnow login ${address}`;
    super('sign-in-needed', `${address} ${reason}. Sign in on Winnow's Servers screen, or run: ${command}`);
    this.challenge = challenge;
  }
}

/** Reads `cause`, since the message of a `fetch` error is only "fetch failed" or "terminated". */
export function describeNetworkError(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return getErrorMessage(cause) || (getErrorCode(cause) ?? getErrorMessage(error));
}

export function createConnectionLostError(address: string, cause?: unknown): WinnowError {
  const reason = cause ? ` (${describeNetworkError(cause)})` : '';
  const message = `The connection to ${address} ended before an answer came${reason}. ${NOT_RETRIED_MESSAGE}`;
  return new WinnowError('connection-lost', message, { cause });
}

const parseObject = (text: string): JsonObject => toObject(parseJson(text));

/** Supports the error bodies of JSON-RPC, OAuth, mcpctl's mcpd and Mozilla's mcpd (RFC 9457). */
function extractReason({ error, errors, detail, message, error_description }: JsonObject): string {
  const parts: unknown[] = [error, error_description, detail, message, ...(Array.isArray(errors) ? errors : [])];
  return parts
    .map((part) => (isJsonObject(part) ? part['message'] : part))
    .filter((part) => typeof part === 'string')
    .join(': ');
}
