export const PROVIDER_NAMES = ['embedded', 'ollama', 'vllm', 'deepseek', 'gemini-cli'] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

export const DEFINITION_MODES = ['compact', 'brief', 'full'] as const;
export type DefinitionMode = (typeof DEFINITION_MODES)[number];

/** An undefined rule has its default. A tool's rule overrides its server's. */
export interface InheritedRules {
  filter?: boolean;
  narrowQueries?: boolean;
}

export interface ToolRules extends InheritedRules {
  hidden?: boolean;
}

export interface ServerRules extends InheritedRules {
  definitions?: DefinitionMode;
  maskSecrets?: boolean;
  tools?: Record<string, ToolRules>;
  /** Derived, never stored: an error in these rules may have discarded some of them. */
  hasInvalidRules?: true;
}

export interface LlmConfig {
  model?: string;
  endpoint?: string;
  maxTokensPerFilter: number;
  timeoutMs: number;
  /** Remote hosts to which the user agreed to send results. */
  agreedDestinations: string[];
}

export interface Settings {
  filteringEnabled: boolean;
  /** Filtering is paused until this Unix time in milliseconds. */
  pausedUntil: number;
  tokenThreshold: number;
  filterCacheSize: number;
  /** In seconds. */
  filterCacheTtl: number;
  retentionDays: number;
  retentionMegabytes: number;
  /** In dollars. */
  pricePerMillionTokens: number;
  embeddedModel: boolean;
  /** A Hugging Face id or the absolute path of a directory. Unset for `DEFAULT_EMBEDDED_MODEL_NAME`. */
  embeddedModelName?: string;
  llmProvider: ProviderName;
  llmConfig: LlmConfig;
  mcpdUrl?: string;
  servers: Record<string, ServerRules>;
  /** Derived, never stored: `config.json` is unusable, so results pass whole and no call is recorded. */
  isFailClosed?: true;
  /** Derived, never stored: `config.json` has a `maskSecrets` rule that an error leaves without a server. */
  masksAllServers?: true;
}

export const DEFAULT_EMBEDDED_MODEL_NAME = 'Xenova/all-MiniLM-L6-v2';

export const DEFAULT_SETTINGS: Settings = {
  filteringEnabled: true,
  pausedUntil: 0,
  tokenThreshold: 1000,
  filterCacheSize: 1000,
  filterCacheTtl: 3600,
  retentionDays: 7,
  retentionMegabytes: 1024,
  pricePerMillionTokens: 4,
  embeddedModel: true,
  llmProvider: 'embedded',
  llmConfig: { maxTokensPerFilter: 2000, timeoutMs: 10_000, agreedDestinations: [] },
  servers: {},
};

export interface SettingProblem {
  /** A dotted path such as `llmConfig.timeoutMs`; empty when the file cannot be read or parsed. */
  setting: string;
  message: string;
  /** 1-based line number in `config.json`. */
  line?: number;
  /** What applies until the problem is fixed. */
  fallback:
    | 'pass-all'
    | 'pass-server'
    | 'pass-tool'
    | 'hide-tool'
    | 'mask-server'
    | 'mask-all'
    | 'no-llm'
    | 'no-model'
    | 'no-pruning'
    | 'ignore'
    | 'default';
}

export function isFiltering(settings: Settings, now: number = Date.now()): boolean {
  return settings.filteringEnabled && settings.pausedUntil <= now;
}

/** Returns the value of `rule` for `tool`, else for `server`, else undefined. */
export function getRule(
  settings: Settings,
  server: string,
  tool: string,
  rule: keyof InheritedRules,
): boolean | undefined {
  const rules = settings.servers[server];
  return rules?.tools?.[tool]?.[rule] ?? rules?.[rule];
}
