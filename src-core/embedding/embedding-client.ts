// Starts the embedding process and sends it requests.
import { fork, type ChildProcess } from 'node:child_process';
import { extname, join } from 'node:path';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import type { EmbeddingMethods, EmbeddingRequest, EmbeddingResponse } from './embedding-process.ts';
import { EMBEDDED_MODEL, findWeightsFile, type Model } from './model-files.ts';

/** A process that does not respond in this time is killed. */
const TIMEOUTS_MS: Record<keyof EmbeddingMethods, number> = {
  getRuntimeVersion: 30_000,
  loadModel: 60_000,
  scorePassages: 6000,
};

/** The script is beside this module, both in the sources and in dist/core. */
const getDefaultScript = (): string => join(import.meta.dirname, `embedding-process${extname(import.meta.filename)}`);

export class EmbeddingClient {
  readonly #child: ChildProcess;
  readonly #pendingRequests = new Map<number, PromiseWithResolvers<unknown>>();
  #nextRequestId = 0;
  #closeReason: Error | undefined;

  constructor(script: string = getDefaultScript()) {
    this.#child = fork(script, {
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('error', (error) => this.close(error));
    this.#child.on('exit', (code, signal) => this.close(new Error(`its process exited with ${signal ?? code}`)));
    this.#child.on('message', ({ id, result, error }: EmbeddingResponse) => {
      const request = this.#pendingRequests.get(id);
      if (error === undefined) request?.resolve(result);
      else request?.reject(new Error(error));
    });
    // Only the timer of a pending request keeps the parent alive.
    this.#child.unref();
    this.#child.channel?.unref();
  }

  /** Returns the version of ONNX Runtime. Rejects with a message for the user when it cannot be loaded. */
  async loadRuntime(): Promise<string | undefined> {
    try {
      return await this.#sendRequest('getRuntimeVersion');
    } catch (error) {
      const [cause] = getErrorMessage(error).split('\n');
      throw new WinnowError(
        'runtime-unavailable',
        `ONNX Runtime, which runs the model, cannot be loaded on ${process.platform} ${process.arch} (${cause}).`,
      );
    }
  }

  /** Rejects with a message for the user when the library or `model` cannot be loaded. */
  async loadModel({ name, directory, isLocal }: Model): Promise<void> {
    await this.loadRuntime();
    try {
      await this.#sendRequest('loadModel', directory, findWeightsFile(directory)!, name === EMBEDDED_MODEL.name);
    } catch (error) {
      const remedy = isLocal ? '' : ' Remove that folder to fetch it again.';
      throw new WinnowError(
        'model-unreadable',
        `The model in ${directory} cannot be read (${getErrorMessage(error)}).${remedy}`,
      );
    }
  }

  scorePassages(question: string, passages: string[]): Promise<number[] | undefined> {
    return this.#sendRequest('scorePassages', question, passages);
  }

  /** Kills the process, and rejects pending and later requests with `reason`. */
  close(reason: Error = new Error('its process was closed')): void {
    this.#closeReason ??= reason;
    this.#child.kill('SIGKILL');
    for (const request of this.#pendingRequests.values()) request.reject(this.#closeReason);
  }

  async #sendRequest<Method extends keyof EmbeddingMethods>(
    method: Method,
    ...args: Parameters<EmbeddingMethods[Method]>
  ): Promise<Awaited<ReturnType<EmbeddingMethods[Method]>>> {
    if (this.#closeReason) throw this.#closeReason;
    const id = this.#nextRequestId++;
    const request = Promise.withResolvers<unknown>();
    this.#pendingRequests.set(id, request);
    const timer = setTimeout(
      () => this.close(new Error(`no response in ${TIMEOUTS_MS[method] / 1000} s`)),
      TIMEOUTS_MS[method],
    );
    try {
      this.#child.send({ id, method, args } satisfies EmbeddingRequest);
      return (await request.promise) as Awaited<ReturnType<EmbeddingMethods[Method]>>;
    } finally {
      clearTimeout(timer);
      this.#pendingRequests.delete(id);
    }
  }
}
