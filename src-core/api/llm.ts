import type { ProviderName, Settings } from './settings.ts';

export type LlmName = Exclude<ProviderName, 'embedded'>;

/** An undefined field has the provider's default. */
export interface LlmChoice {
  provider: LlmName;
  model?: string;
  endpoint?: string;
}

/** Returns undefined for the built-in provider. */
export function getLlmChoice({ llmProvider: provider, llmConfig }: Settings): LlmChoice | undefined {
  return provider === 'embedded' ? undefined : { provider, model: llmConfig.model, endpoint: llmConfig.endpoint };
}

/** API keys by their `keyName`, which binds each to one server. Never sent to the window. */
export type LlmSecrets = Record<string, string>;

export interface LlmHealth {
  provider: ProviderName;
  /** `off` when no LLM is chosen. Calls do not wait for a provider that is in `cooldown`. */
  state: 'off' | 'ready' | 'failing' | 'cooldown';
  /** The cause of the last failure and its fix, for the user. */
  message?: string;
  /** Unix time in milliseconds. */
  cooldownUntil?: number;
}

export interface ProviderCard {
  title: string;
  summary: string;
  /** Whether data leaves this machine, in general. `ProviderStatus.destinations` lists the hosts for one choice. */
  privacy: string;
  takesEndpoint: boolean;
  key: 'none' | 'optional' | 'required';
}

export const PROVIDER_CARDS: Record<ProviderName, ProviderCard> = {
  embedded: {
    title: 'Built in',
    summary: 'Ranks by words and with a small embedded model. Needs no set-up.',
    privacy: 'Nothing leaves this machine.',
    takesEndpoint: false,
    key: 'none',
  },
  ollama: {
    title: 'Ollama',
    summary: 'Runs open models on your own computer.',
    privacy: 'Nothing leaves this machine, unless you choose a cloud model or a server elsewhere.',
    takesEndpoint: true,
    key: 'none',
  },
  vllm: {
    title: 'OpenAI-compatible server',
    summary: 'vLLM, llama.cpp, LM Studio or any other server with the same API.',
    privacy: 'Nothing leaves this machine, unless the server is elsewhere.',
    takesEndpoint: true,
    key: 'optional',
  },
  deepseek: {
    title: 'DeepSeek',
    summary: 'A hosted API, paid by use.',
    privacy: 'Questions, call arguments and parts of results go to DeepSeek.',
    takesEndpoint: false,
    key: 'required',
  },
  'gemini-cli': {
    title: 'Gemini CLI',
    summary: 'Uses the gemini command and its sign-in, with all its tools turned off. Takes a few seconds to start.',
    privacy: 'Questions, call arguments and parts of results go to Google.',
    takesEndpoint: false,
    key: 'none',
  },
};

/** The engine discards a longer statement from an LLM. */
export const MAX_LLM_SQL_LENGTH = 600;

/** Offered for an Ollama pull. */
export const SUGGESTED_OLLAMA_MODELS = ['qwen3.5:4b', 'qwen3.5:2b', 'granite4.1:3b'] as const;

export interface AvailableModel {
  name: string;
  bytes?: number;
  /** The remote host of a model that a local server proxies. */
  destination?: string;
}

export interface ProviderStatus {
  /** The choice with its endpoint and model resolved. This is the value to save. */
  choice: LlmChoice;
  /** `not-agreed`: the user must agree to `destinations` first, and no server among them was contacted. */
  state: 'ready' | 'not-found' | 'not-agreed' | 'needs-key' | 'needs-model' | 'failing';
  /** What was found, or what is wrong and what to do. */
  message: string;
  models: AvailableModel[];
  /** The remote hosts that would receive data. Empty for a local provider. */
  destinations: string[];
  /** The name in `LlmSecrets` for this choice's key, if it takes one. */
  keyName?: string;
}

export interface PullProgress {
  /** Ollama's status text, such as "pulling manifest". */
  status: string;
  /** Summed over the model's files so far, so the total can grow. Both are 0 until the first file starts. */
  completedBytes: number;
  totalBytes: number;
}

export interface ProviderTestResult {
  question: string;
  sample: { text: string; relevant: boolean; kept: boolean }[];
  /** The words that the model would search for. */
  terms: string[];
  /** Excludes the time to load the model. */
  ms: number;
  /** True when the model selected the relevant samples within the call's timeout. */
  passed: boolean;
  /** The outcome in a sentence or two, with what to do if it did not pass. */
  message: string;
}
