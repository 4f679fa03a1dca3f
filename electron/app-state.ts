import type { Rectangle } from 'electron';
import Store from 'electron-store';
import type { ClientId } from '../src-core/api/clients.ts';
import type { Theme } from '../src-core/api/ipc-contract.ts';
import type { LlmChoice } from '../src-core/api/llm.ts';
import { PRIVATE_FILE_MODE } from '../src-core/system/home.ts';
import type { TrackedServer } from './server-views.ts';

export interface StoredState {
  version: number;
  welcomed: boolean;
  theme: Theme;
  windowBounds?: Rectangle;
  /** For each client, the connected servers that it has started. */
  attached: Partial<Record<ClientId, string[]>>;
  /** The servers that are, or recently were, in a client's file. */
  trackedServers: TrackedServer[];
  /** The last saved choice of each LLM provider. config.json has only the one in use. */
  llmChoices: LlmChoice[];
  /** By key name, encrypted, in base64. */
  keys: Record<string, string>;
}

/** State that only the app reads. Settings, which bridges also read, are in config.json. */
export type AppState = Store<StoredState>;

export function openAppState(): AppState {
  return new Store<StoredState>({
    name: 'state',
    defaults: {
      version: 1,
      welcomed: false,
      theme: 'system',
      attached: {},
      trackedServers: [],
      llmChoices: [],
      keys: {},
    },
    configFileMode: PRIVATE_FILE_MODE,
    clearInvalidConfig: true,
  });
}
