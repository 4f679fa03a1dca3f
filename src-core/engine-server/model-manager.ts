import type { ToolCall } from '../api/call.ts';
import type { EngineEvent, Secrets } from '../api/engine-app-service.ts';
import type { Settings } from '../api/settings.ts';
import type { EmbeddedModel } from '../embedding/embedded-model.ts';
import type { ModelBackends } from '../engine/search/model-interfaces.ts';
import type { LlmCall, LlmService } from '../providers/llm-service.ts';

export type BackendName = 'semanticScorer' | 'llmReranker';

export interface ModelRequest {
  /** Unset when the LLM must not be used. */
  llmCall: LlmCall | undefined;
  /** The start of the LLM's timeout, in milliseconds since 1970. */
  startedAt: number;
  signal: AbortSignal;
}

export interface ModelRunResult<T> {
  result: T;
  /** The backends that were called and returned no result. */
  unavailableBackends: BackendName[];
  llmFailure?: string;
}

/** Owns the embedded model and the LLM service, and loads each on first use. */
export class ModelManager {
  readonly #home: string;
  readonly #getSettings: () => Settings;
  readonly #emit: (event: EngineEvent) => void;
  #model: Promise<EmbeddedModel> | undefined;
  #llm: Promise<LlmService> | undefined;
  #secrets: Secrets | undefined;

  constructor(home: string, getSettings: () => Settings, emit: (event: EngineEvent) => void) {
    this.#home = home;
    this.#getSettings = getSettings;
    this.#emit = emit;
  }

  loadEmbeddedModel(): Promise<EmbeddedModel> {
    return (this.#model ??= import('../embedding/embedded-model.ts').then(({ createEmbeddedModel }) =>
      createEmbeddedModel({
        home: this.#home,
        isEnabled: () => this.#getSettings().embeddedModel,
        getName: () => this.#getSettings().embeddedModelName,
        onStatus: (status) => this.#emit({ type: 'model', status }),
      }),
    ));
  }

  loadLlmService(): Promise<LlmService> {
    return (this.#llm ??= import('../providers/llm-service.ts').then(({ createLlmService }) =>
      createLlmService({
        getSettings: this.#getSettings,
        getSecrets: () => this.#secrets ?? {},
        isHeadless: this.#secrets === undefined,
        onHealth: (health) => this.#emit({ type: 'llm', health }),
      }),
    ));
  }

  /** Only the app sets secrets, so the first call also discards a service that read them from the environment. */
  async setSecrets(secrets: Secrets): Promise<void> {
    const staleService = this.#secrets ? undefined : this.#llm;
    this.#secrets = secrets;
    if (staleService) this.#llm = undefined;
    (await staleService)?.close();
  }

  async startLlmCall(call: ToolCall, mayNarrow: boolean = false): Promise<LlmCall | undefined> {
    return this.#getSettings().llmProvider === 'embedded'
      ? undefined
      : (await this.loadLlmService()).startCall(call, mayNarrow);
  }

  /** Runs `task` with the model backends, and ends `llmCall` when it finishes or `signal` aborts. */
  async runWithBackends<T>(
    { llmCall, startedAt: since, signal }: ModelRequest,
    task: (backends: ModelBackends) => Promise<T>,
  ): Promise<ModelRunResult<T>> {
    const unavailableBackends = new Set<BackendName>();
    const scorePassages: NonNullable<ModelBackends['semanticScorer']>['scorePassages'] = async (question, passages) => {
      const model = await this.loadEmbeddedModel();
      const scores = await model.scorePassages(question, passages);
      // A ready model returns no scores for unsupported text, so a retry would not help.
      if (!scores && model.getStatus().state !== 'ready') unavailableBackends.add('semanticScorer');
      return scores;
    };
    const endLlmCall = (): void => llmCall?.close();
    signal.addEventListener('abort', endLlmCall);
    try {
      signal.throwIfAborted();
      const semanticScorer = this.#getSettings().embeddedModel ? { scorePassages } : undefined;
      const result = await task({ semanticScorer, llmReranker: llmCall?.createReranker(since) });
      signal.throwIfAborted();
      if (llmCall?.failure !== undefined) unavailableBackends.add('llmReranker');
      return { result, unavailableBackends: [...unavailableBackends], llmFailure: llmCall?.failure };
    } finally {
      signal.removeEventListener('abort', endLlmCall);
      endLlmCall();
    }
  }

  /** True when any of `unavailableBackends` has recovered, so that a retry could improve the view. */
  async hasAnyRecovered(unavailableBackends: BackendName[]): Promise<boolean> {
    if (unavailableBackends.includes('llmReranker') && (await this.loadLlmService()).getHealth().state !== 'cooldown')
      return true;
    return (
      unavailableBackends.includes('semanticScorer') && (await this.loadEmbeddedModel()).getStatus().state === 'ready'
    );
  }

  async close(): Promise<void> {
    (await this.#llm)?.close();
    await (await this.#model)?.close();
  }
}
