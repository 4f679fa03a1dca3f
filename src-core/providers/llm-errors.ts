import { getErrorCode, WinnowError } from '../common/errors.ts';

export type LlmErrorKind =
  | 'unavailable'
  | 'settings'
  | 'not-agreed'
  | 'key'
  | 'credit'
  | 'model'
  /** A server error that may succeed on retry. */
  | 'transient'
  /** The server rejected the request's parameters. */
  | 'bad-request'
  | 'overflow'
  | 'invalid-reply'
  | 'timeout'
  /** Other work exhausted the call's time budget, so the circuit breaker does not count it. */
  | 'budget-exhausted'
  | 'failed';

/** `message` is shown in the history and the tray, so it must not contain a key or prompt text. */
export const createLlmError = (kind: LlmErrorKind, message: string): WinnowError =>
  new WinnowError(`llm-${kind}`, message);

export const isLlmError = (error: unknown, ...kinds: LlmErrorKind[]): boolean =>
  kinds.some((kind) => getErrorCode(error) === `llm-${kind}`);

/** The message of an error from another library may contain a key or result text, so only its code or name is reported. */
export function formatLlmError(error: unknown): string {
  if (error instanceof WinnowError) return error.message;
  const type = getErrorCode(error) ?? (error instanceof Error ? error.name : 'unknown');
  return `The LLM's reply could not be used (${type}). Check the provider's address and model.`;
}
