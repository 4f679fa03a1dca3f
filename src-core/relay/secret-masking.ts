import { PLACEHOLDER_PREFIX } from '../api/secret-placeholder.ts';
import type { Settings } from '../api/settings.ts';
import { getErrorMessage } from '../common/errors.ts';
import type { MaskedLine } from '../masking/masker.ts';
import { loadMaskingKey, recordMaskingChoice, wasMaskingEnabled } from '../store/masking-state.ts';

/** A reply that follows its request within this time uses the request's settings, which saves a `stat`. */
const MAX_SETTINGS_AGE_MS = 10;

export const PLACEHOLDER_REFUSAL =
  `This call did not run: it contains a ${PLACEHOLDER_PREFIX} placeholder, which Winnow showed in place of a secret, ` +
  'so it could overwrite the real value. Repeating it will not help. Change only text that has no placeholder, or ask the user.';

/** `failure` is the message to send instead of the line. */
export type MaskingOutcome = MaskedLine | { failure: string };

/** Applies `maskSecrets` to one server's output. The detectors are loaded only when the setting is on. */
export class SecretMasking {
  readonly #home: string;
  readonly #serverName: string;
  readonly #readSettings: () => Settings;
  #settings: Settings | undefined;
  #settingsReadAt = -Infinity;
  #isEnabled = false;
  #key: Buffer | undefined;
  #maskLine: ((line: Buffer) => MaskedLine) | undefined;
  #loading: Promise<void> | undefined;
  /** Defined while the detectors load. */
  #queuedTasks: (() => void)[] | undefined;

  constructor(home: string, serverName: string, readSettings: () => Settings) {
    this.#home = home;
    this.#serverName = serverName;
    this.#readSettings = readSettings;
  }

  /** Returns the current settings, and applies them to the lines that follow. */
  readonly getSettings = (): Settings => {
    const settings = this.#readSettings();
    this.#settingsReadAt = performance.now();
    if (settings !== this.#settings) this.#applySettings(settings);
    return settings;
  };

  /** Calls `callback` in the order of the calls to this method: synchronously, unless the detectors are loading. */
  maskLine(line: Buffer, callback: (outcome: MaskingOutcome) => void): void {
    if (performance.now() - this.#settingsReadAt > MAX_SETTINGS_AGE_MS) this.getSettings();
    const isEnabled = this.#isEnabled;
    const task = (): void => callback(isEnabled ? this.#tryMaskLine(line) : { line, kinds: [] });
    if (this.#queuedTasks) this.#queuedTasks.push(task);
    else task();
  }

  /** Resolves when no line is waiting for the detectors. */
  async waitUntilIdle(): Promise<void> {
    await this.#loading;
  }

  #applySettings(settings: Settings): void {
    this.#settings = settings;
    const rules = settings.servers[this.#serverName];
    const isRequested = settings.masksAllServers === true || rules?.maskSecrets === true;
    // An error may have discarded the rule, so only valid settings disable masking.
    if (settings.isFailClosed ?? rules?.hasInvalidRules)
      this.#isEnabled ||= isRequested || wasMaskingEnabled(this.#home, this.#serverName);
    else {
      this.#isEnabled = isRequested;
      recordMaskingChoice(this.#home, this.#serverName, rules?.maskSecrets === true);
    }
    if (this.#isEnabled) this.#loading ??= this.#loadDetectors();
  }

  async #loadDetectors(): Promise<void> {
    const tasks: (() => void)[] = (this.#queuedTasks = []);
    try {
      const { maskSecrets } = await import('../masking/masker.ts');
      const getKey = (): Buffer => (this.#key ??= loadMaskingKey(this.#home));
      this.#maskLine = (line) => maskSecrets(line, getKey);
    } catch (error) {
      this.#maskLine = () => {
        throw error;
      };
    }
    // A task may append another.
    for (const task of tasks) task();
    this.#queuedTasks = undefined;
  }

  #tryMaskLine(line: Buffer): MaskingOutcome {
    try {
      return this.#maskLine!(line);
    } catch (error) {
      return {
        failure: `Winnow withheld the server's message, since masking its secrets failed. A call may still have taken effect. Cause: ${getErrorMessage(error)}`,
      };
    }
  }
}
