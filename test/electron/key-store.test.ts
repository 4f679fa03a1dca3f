// Electron 46's safeStorage is mocked from its docs. The end-to-end tests run the API of Electron 41.
import { beforeEach, expect, test, vi } from 'vitest';
import { KeyStore } from '../../electron/key-store.ts';

const safeStorage = vi.hoisted(() => ({
  getSelectedStorageBackend: vi.fn(),
  setUsePlainTextEncryption: vi.fn(),
  encryptStringAsync: vi.fn(),
  decryptStringAsync: vi.fn(),
}));
vi.mock('electron', () => ({ safeStorage }));
vi.mock('../../electron/log.ts', () => ({ log: { warn: vi.fn() } }));

const reverseText = (text: string) => text.split('').toReversed().join('');
const mockEncryption = (prefix: string) =>
  safeStorage.encryptStringAsync.mockImplementation(async (text) => Buffer.from(prefix + reverseText(text)));

let state: Map<string, object>;
async function openKeyStore() {
  const keys = new KeyStore(state as any);
  await keys.load();
  return keys;
}

beforeEach(() => {
  vi.resetAllMocks();
  state = new Map([['keys', {}]]);
  safeStorage.getSelectedStorageBackend.mockReturnValue('gnome_libsecret');
  safeStorage.decryptStringAsync.mockImplementation(async (bytes) => ({
    result: reverseText(bytes.toString().slice(3)),
  }));
  mockEncryption('v11');
});

test('persists concurrently saved keys, and deletes a key set to null', async () => {
  const keys = await openKeyStore();
  await Promise.all([keys.set('a', 'first'), keys.set('b', 'second')]);
  expect((await openKeyStore()).getSecrets()).toEqual({ a: 'first', b: 'second' });
  await keys.set('a', null);
  expect([keys.getSecrets(), (await openKeyStore()).getSecrets()]).toEqual([{ b: 'second' }, { b: 'second' }]);
});

test('keeps a saved key when its decryption fails', async () => {
  await (await openKeyStore()).set('a', 'first');
  safeStorage.decryptStringAsync.mockRejectedValueOnce(new Error('temporarily unavailable'));
  const keys = await openKeyStore();
  await keys.set('b', 'second');
  expect([keys.getSecrets(), (await openKeyStore()).getSecrets()]).toEqual([
    { b: 'second' },
    { a: 'first', b: 'second' },
  ]);
});

test('rejects and keeps the previous key when encryption fails', async () => {
  const keys = await openKeyStore();
  await keys.set('a', 'first');
  safeStorage.encryptStringAsync.mockRejectedValue(new Error('Error while encrypting'));
  await expect(keys.set('a', 'second')).rejects.toMatchObject({ code: 'keyring-locked' });
  expect([keys.getSecrets(), (await openKeyStore()).getSecrets()]).toEqual([{ a: 'first' }, { a: 'first' }]);
});

test.runIf(process.platform === 'linux')(
  'accepts the hard-coded password only with the basic_text backend',
  async () => {
    mockEncryption('v10');
    await expect((await openKeyStore()).set('a', 'first')).rejects.toMatchObject({ code: 'keyring-locked' });
    safeStorage.getSelectedStorageBackend.mockReturnValue('basic_text');
    const keys = await openKeyStore();
    await keys.set('a', 'first');
    expect([keys.isWeak, keys.getSecrets()]).toEqual([true, { a: 'first' }]);
  },
);
