import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelStatus } from '../api/engine-app-service.ts';
import { getErrorMessage } from '../common/errors.ts';
import type { SemanticScorer } from '../engine/search/model-interfaces.ts';
import { downloadModel, getDownloadProgress, readLastFailure } from './download-model.ts';
import { EmbeddingClient } from './embedding-client.ts';
import { EMBEDDED_MODEL, formatLocalModelError, isModelOnDisk, locateModel, type ModelSource } from './model-files.ts';

export interface EmbeddedModelOptions {
  home: string;
  /** Returns the current value of the `embeddedModel` setting. */
  isEnabled: () => boolean;
  /** Returns the current value of the `embeddedModelName` setting. */
  getName?: () => string | undefined;
  /** Called on each state change, and every `PROGRESS_INTERVAL_MS` during a download. */
  onStatus?: (status: ModelStatus) => void;
  /** The default model. */
  source?: ModelSource;
}

/** `score` starts a download when one is due, but waits only for a model that is already on disk. */
export interface EmbeddedModel extends SemanticScorer {
  getStatus(): ModelStatus;
  /**
   * Downloads the model if necessary, and loads it. Call it unawaited at start-up and when the setting changes.
   * `retry` ignores the backoff after an earlier failure. Never rejects.
   */
  prepare(options?: { retry?: boolean }): Promise<ModelStatus>;
  /** Ends the embedding process and aborts a running download, which the next process resumes. */
  close(): Promise<void>;
}

const PROGRESS_INTERVAL_MS = 250;
const RETRY_DELAY_MS = 60_000;
/** A call waits this long for the model to load. With the scoring timeout, it is less than the relay's timeout. */
const MAX_LOAD_WAIT_MS = 5000;

const isOffline = (): boolean => /^(1|true|yes|on)$/i.test(process.env['HF_HUB_OFFLINE'] ?? '');

/** Follows `getName`: when the name changes, the previous model is closed. */
export function createEmbeddedModel(options: EmbeddedModelOptions): EmbeddedModel {
  const { getName, onStatus, source = EMBEDDED_MODEL } = options;
  let current: { name: string; model: EmbeddedModel } | undefined;
  let isClosed = false;

  function getCurrentModel(): EmbeddedModel {
    const name = getName?.() ?? source.name;
    if (current && (isClosed || current.name === name)) return current.model;
    void current?.model.close();
    const model = createNamedModel(name, name === source.name ? source : undefined, {
      ...options,
      onStatus: (status) => current?.model === model && onStatus?.(status),
    });
    current = { name, model };
    return model;
  }

  return {
    getStatus: () => getCurrentModel().getStatus(),
    prepare: (prepareOptions) => getCurrentModel().prepare(prepareOptions),
    scorePassages: (question, passages) => getCurrentModel().scorePassages(question, passages),
    close() {
      const model = getCurrentModel();
      isClosed = true;
      return model.close();
    },
  };
}

function createNamedModel(
  name: string,
  pinnedSource: ModelSource | undefined,
  { home, isEnabled, onStatus }: EmbeddedModelOptions,
): EmbeddedModel {
  const model = locateModel(home, name);
  const { directory } = model;
  const isOnDisk = (): boolean => isModelOnDisk(directory);

  let client: EmbeddingClient | undefined;
  /** Settles when `client` has loaded the model or failed to. */
  let loading: Promise<void> | undefined;
  let isLoaded = false;
  let download: { controller: AbortController; done: Promise<void> } | undefined;
  /** An error on this machine, such as a corrupt file or a directory that is not writable. */
  let localError: { error: string; retryAt: number } | undefined;
  let isClosed = false;
  let lastEmittedJson = '';

  function getStatus(): ModelStatus {
    const modelInfo = { model: name, directory };
    if (!isEnabled()) return { ...modelInfo, state: 'off' };
    if (localError) return { ...modelInfo, state: 'failed', ...localError };
    if (loading && !isLoaded) return { ...modelInfo, state: 'loading' };
    if (loading || isOnDisk()) return { ...modelInfo, state: 'ready' };
    if (model.isLocal) return { ...modelInfo, state: 'failed', error: formatLocalModelError(directory) };
    if (download) return { ...modelInfo, state: 'downloading', ...getDownloadProgress(directory, pinnedSource) };
    const failure = isOffline() ? undefined : readLastFailure(directory);
    if (failure) return { ...modelInfo, state: 'failed', error: failure.error, retryAt: failure.retryAt };
    return { ...modelInfo, state: 'absent', offline: isOffline() };
  }

  function emitStatus(): ModelStatus {
    const current = getStatus();
    const text = JSON.stringify(current);
    if (text !== lastEmittedJson) onStatus?.(current);
    lastEmittedJson = text;
    return current;
  }

  function recordLocalError(error: string): void {
    localError = { error, retryAt: Date.now() + RETRY_DELAY_MS };
  }

  function closeClient(): void {
    client?.close();
    [client, loading, isLoaded] = [undefined, undefined, false];
  }

  /** Returns undefined when `request` fails. The next attempt, after `RETRY_DELAY_MS`, starts a new process. */
  async function runRequest<Result>(
    request: (client: EmbeddingClient) => Promise<Result>,
    formatError: (message: string) => string = String,
  ): Promise<Result | undefined> {
    const requestClient = client;
    try {
      return requestClient && (await request(requestClient));
    } catch (error) {
      if (client !== requestClient) return undefined;
      recordLocalError(formatError(getErrorMessage(error)));
      closeClient();
      return undefined;
    }
  }

  function startLoading(): void {
    client = new EmbeddingClient();
    loading = runRequest(async (newClient) => {
      await newClient.loadModel(model);
      isLoaded = true;
    }).then(() => void emitStatus());
  }

  function startDownload(): void {
    const controller = new AbortController();
    const progressTimer = setInterval(() => (isEnabled() ? emitStatus() : controller.abort()), PROGRESS_INTERVAL_MS);
    const done = downloadModel(model, pinnedSource, controller.signal)
      .catch((error: unknown) => {
        if (!controller.signal.aborted) recordLocalError(`The model cannot be saved: ${getErrorMessage(error)}`);
      })
      .finally(() => {
        clearInterval(progressTimer);
        download = undefined;
        emitStatus();
      });
    download = { controller, done };
  }

  /** Starts loading or downloading, unless one is in progress or a backoff applies. */
  function startNextStep(retry = false): void {
    const isDue = (failure?: { retryAt: number }): boolean => retry || !(failure && Date.now() < failure.retryAt);
    if (!isEnabled()) return closeClient();
    if (isClosed || loading || !isDue(localError)) return;
    localError = undefined;
    if (isOnDisk()) startLoading();
    else if (!model.isLocal && !download && !isOffline() && isDue(readLastFailure(directory))) startDownload();
  }

  return {
    getStatus,
    async prepare({ retry = false } = {}) {
      startNextStep(retry);
      if (loading) emitStatus();
      if (download) {
        emitStatus();
        await download.done;
        if (isOnDisk()) startNextStep();
      }
      await loading;
      return emitStatus();
    },
    async scorePassages(question, passages) {
      startNextStep();
      if (!isLoaded) await Promise.race([loading, sleep(MAX_LOAD_WAIT_MS, undefined, { ref: false })]);
      const scores = isLoaded
        ? await runRequest(
            (readyClient) => readyClient.scorePassages(question, passages),
            (cause) => `The model stopped (${cause}).`,
          )
        : undefined;
      emitStatus();
      return scores;
    },
    async close() {
      isClosed = true;
      closeClient();
      download?.controller.abort();
      await download?.done;
    },
  };
}
