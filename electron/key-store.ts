import { safeStorage } from 'electron';
import type { LlmSecrets } from '../src-core/api/llm.ts';
import { WinnowError } from '../src-core/common/errors.ts';
import type { AppState } from './app-state.ts';
import { log } from './log.ts';

/** On Linux, the prefix of data that Chromium encrypted with its hard-coded password. */
const HARD_CODED_PASSWORD_PREFIX = 'v10';

interface Encryption {
  encrypt(text: string): Promise<Buffer>;
  decrypt(encrypted: Buffer): Promise<string>;
}

/** Electron 41 has only the synchronous API. That version is used where Electron's download is unreachable. */
interface SyncSafeStorage {
  encryptString(text: string): Buffer;
  decryptString(encrypted: Buffer): string;
}

const getSyncStorage = (): SyncSafeStorage => safeStorage as unknown as SyncSafeStorage;

/** Both APIs use the same keyring, so each decrypts what the other encrypted. */
const encryption: Encryption =
  'encryptStringAsync' in safeStorage
    ? {
        encrypt: (text) => safeStorage.encryptStringAsync(text),
        decrypt: async (encrypted) => (await safeStorage.decryptStringAsync(encrypted)).result,
      }
    : {
        encrypt: async (text) => getSyncStorage().encryptString(text),
        decrypt: async (encrypted) => getSyncStorage().decryptString(encrypted),
      };

/** API keys, encrypted by the system. */
export class KeyStore {
  readonly #state: AppState;
  readonly #decryptedKeys = new Map<string, string>();
  readonly isWeak = process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text';

  constructor(state: AppState) {
    this.#state = state;
    if (this.isWeak) safeStorage.setUsePlainTextEncryption(true);
  }

  /** Does not access the keyring when no key is saved, which avoids a system prompt. */
  async load(): Promise<void> {
    for (const [name, encrypted] of Object.entries(this.#state.get('keys'))) {
      try {
        this.#decryptedKeys.set(name, await encryption.decrypt(Buffer.from(encrypted, 'base64')));
      } catch {
        log.warn('A saved key cannot be decrypted, so the Provider screen will ask for it again.');
      }
    }
  }

  getSecrets(): LlmSecrets {
    return Object.fromEntries(this.#decryptedKeys);
  }

  async set(name: string, key: string | null): Promise<void> {
    const added = key === null ? {} : { [name]: await this.#encrypt(key) };
    const { [name]: _replaced, ...others } = this.#state.get('keys');
    this.#state.set('keys', { ...others, ...added });
    if (key === null) this.#decryptedKeys.delete(name);
    else this.#decryptedKeys.set(name, key);
  }

  async #encrypt(key: string): Promise<string> {
    const encrypted = await encryption.encrypt(key).catch(() => undefined);
    // Chromium silently falls back to its hard-coded password when the keyring stays locked.
    const usesHardCodedPassword =
      process.platform === 'linux' &&
      !this.isWeak &&
      encrypted?.toString('latin1').startsWith(HARD_CODED_PASSWORD_PREFIX);
    if (encrypted && !usesHardCodedPassword) return encrypted.toString('base64');
    throw new WinnowError('keyring-locked', "The key was not saved. Unlock your system's keyring and restart Winnow.");
  }
}
