// View models that the main process builds for the window.
import type { ClientEntry, ClientId, ClientStatus } from './clients.ts';
import type { ModelStatus } from './engine-app-service.ts';
import type { ServerRecord, ToolRecord, ToolUsage } from './history.ts';
import type { LlmChoice, LlmHealth, ProviderStatus, PullProgress } from './llm.ts';
import type { RemoteProbe, SignInState } from './remote.ts';
import type { Settings } from './settings.ts';

export type Screen = 'savings' | 'activity' | 'servers' | 'clients' | 'provider' | 'settings';
export type Theme = 'system' | 'light' | 'dark';

/** A problem that needs the user's action, and the screen on which to fix it. */
export interface Alert {
  message: string;
  screen: Screen;
}

export interface AppStatus {
  platform: string;
  version: string;
  home: string;
  welcomed: boolean;
  theme: Theme;
  startAtLogin: boolean;
  settings: Settings;
  settingProblems: string[];
  /** True when filtering is enabled and not paused. */
  filtering: boolean;
  /** Errors of the app itself, such as an engine that does not start. */
  errors: string[];
  alerts: Alert[];
  model?: ModelStatus;
  llm?: LlmHealth;
  /** The last saved choice of each LLM provider. */
  llmChoices: LlmChoice[];
  /** The Ollama pull in progress. */
  pull?: PullProgress & { model: string };
}

export interface ClientView extends ClientStatus {
  /** The names of the servers whose bridge the client has started since they were connected. */
  attached: string[];
}

export interface ServerTool extends ToolRecord {
  /** Over the last `USAGE_PERIOD_DAYS`. */
  usage?: ToolUsage;
}

/** Aggregates the entries that share a server name, which is also the key of rules and history. */
export interface ServerView {
  name: string;
  /** `idle`: no client runs it through Winnow now. */
  state: 'running' | 'starting' | 'sign-in-needed' | 'failed' | 'idle';
  lastSeen?: number;
  lastError?: ServerRecord['lastError'];
  entries: (ClientEntry & { client: ClientId })[];
  tools: ServerTool[];
  /** The tokens of the `winnow_query` definition in this server's listing. */
  queryToolTokens: number;
}

export interface RemoteView extends RemoteProbe {
  signIn: SignInState;
}

export interface ProviderView extends ProviderStatus {
  hasKey: boolean;
  /** The desktop has no keyring, so a saved key is encrypted with Chromium's hard-coded password. */
  weakKeyStore: boolean;
}
