/** Resolves to `true` when `promise` settles, or to `false` after `timeoutMs`. Never rejects. */
export function waitForSettlement(promise: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  const { promise: hasSettled, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, timeoutMs, false);
  const onSettled = (): void => {
    clearTimeout(timer);
    resolve(true);
  };
  promise.then(onSettled, onSettled);
  return hasSettled;
}

/** Settles as `promise` does, or rejects with `signal.reason` on abort. The task behind `promise` keeps running. */
export function raceAbort<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: result, resolve, reject } = Promise.withResolvers<T>();
  const onAbort = (): void => reject(signal.reason);
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  return result;
}

export interface TimeoutOptions {
  timeoutMs: number;
  /** Each of these also aborts the task. */
  signals?: AbortSignal[];
  /** Creates the abort reason for a timeout. The default reason is an `AbortError`. */
  createError?: () => Error;
}

/** Runs `task` with a signal that aborts after `timeoutMs`. Use `raceAbort` in a task that may ignore its signal. */
export async function runWithTimeout<T>(
  { timeoutMs, signals = [], createError }: TimeoutOptions,
  task: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(createError?.()), Math.max(0, timeoutMs));
  try {
    return await task(signals.length > 0 ? AbortSignal.any([...signals, controller.signal]) : controller.signal);
  } finally {
    clearTimeout(timer);
  }
}
