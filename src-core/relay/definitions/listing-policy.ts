import { getRule, type DefinitionMode, type Settings } from '../../api/settings.ts';
import {
  readListingState,
  writeListingState,
  type ListingRules,
  type ListingState,
} from '../../store/listing-state.ts';

export interface ToolListingRules {
  filter: boolean | undefined;
  isHidden: boolean;
  mode: DefinitionMode;
}

const DEFAULT_RULES: ListingRules = { mode: 'compact', hiddenTools: [] };

const isSameRules = (a: ListingRules, b: ListingRules): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Decides how each tool of one server is listed. The answers change only when the user changes that server's rules. */
export class ListingPolicy {
  readonly #home: string;
  readonly #serverName: string;
  readonly #getSettings: () => Settings;
  #cache: { settings: Settings; state: ListingState } | undefined;

  constructor(home: string, serverName: string, getSettings: () => Settings) {
    this.#home = home;
    this.#serverName = serverName;
    this.#getSettings = getSettings;
  }

  isHidden(toolName: string, settings: Settings = this.#getSettings()): boolean {
    return this.#getState(settings).rules.hiddenTools.includes(toolName);
  }

  isBrief(settings: Settings = this.#getSettings()): boolean {
    return this.#getState(settings).rules.mode === 'brief';
  }

  /** Returns a function that gives each tool's rules from one reading of the settings. */
  createRuleGetter(allowsBrief: boolean): (toolName: string) => ToolListingRules {
    const settings = this.#getSettings();
    const { rules, frequentTools = [] } = this.#getState(settings);
    return (toolName) => ({
      filter: getRule(settings, this.#serverName, toolName, 'filter'),
      isHidden: rules.hiddenTools.includes(toolName),
      mode: rules.mode === 'brief' && (!allowsBrief || frequentTools.includes(toolName)) ? 'compact' : rules.mode,
    });
  }

  /** Selects the tools that `brief` does not abbreviate. Returns undefined when there is nothing to select. */
  loadFrequentTools(): Promise<void> | undefined {
    const settings = this.#getSettings();
    const state = this.#getState(settings);
    if (state.rules.mode !== 'brief' || state.frequentTools) return undefined;
    return import('../../store/history-servers.ts').then(async ({ readFrequentTools }) => {
      const frequentTools = await readFrequentTools(this.#home, this.#serverName);
      state.frequentTools = frequentTools;
      if (this.#hasValidRules(settings)) writeListingState(this.#home, this.#serverName, state);
    });
  }

  #hasValidRules(settings: Settings): boolean {
    return !settings.isFailClosed && !settings.servers[this.#serverName]?.hasInvalidRules;
  }

  #getState(settings: Settings): ListingState {
    if (this.#cache?.settings !== settings) this.#cache = { settings, state: this.#resolveState(settings) };
    return this.#cache.state;
  }

  #resolveState(settings: Settings): ListingState {
    const { definitions, tools = {} } = settings.servers[this.#serverName] ?? {};
    const hiddenTools = Object.keys(tools)
      .filter((name) => tools[name]!.hidden)
      .sort();
    const previous = readListingState(this.#home, this.#serverName) ?? { rules: DEFAULT_RULES };
    // An error in `config.json` may have discarded rules, so the last valid ones still apply.
    if (!this.#hasValidRules(settings)) {
      const mode = definitions ?? previous.rules.mode;
      return { ...previous, rules: { mode, hiddenTools: [...hiddenTools, ...previous.rules.hiddenTools] } };
    }
    const state = { rules: { mode: definitions ?? DEFAULT_RULES.mode, hiddenTools } };
    if (isSameRules(state.rules, previous.rules)) return previous;
    writeListingState(this.#home, this.#serverName, state);
    return state;
  }
}
