// The key of the placeholders, and which servers were last set to mask secrets.
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode, WinnowError } from '../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';

const KEY_BYTES = 32;

const getMaskingDirectory = (home: string): string => join(home, 'masking');
/** Hexadecimal, since a server's name may hold any character and a file system may ignore case. */
const getMarkerPath = (home: string, server: string): string =>
  join(getMaskingDirectory(home), `${Buffer.from(server).toString('hex')}.on`);

/** Creates the key on first use. Throws when it cannot be created or read. */
export function loadMaskingKey(home: string): Buffer {
  const path = join(ensurePrivateDirectory(getMaskingDirectory(home)), 'key');
  if (!existsSync(path)) createKeyFile(path);
  const key = readFileSync(path);
  if (key.length !== KEY_BYTES)
    throw new WinnowError(
      'masking-key-damaged',
      `${path} does not have ${KEY_BYTES} bytes. Delete it to get a new key.`,
    );
  return key;
}

/** A hard link is atomic and never replaces a file, so relays that start together get the same key. */
function createKeyFile(path: string): void {
  const draftPath = `${path}.${process.pid}.draft`;
  try {
    writeFileSync(draftPath, crypto.getRandomValues(new Uint8Array(KEY_BYTES)), {
      mode: PRIVATE_FILE_MODE,
      flush: true,
    });
    linkSync(draftPath, path);
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draftPath, { force: true });
  }
}

export const wasMaskingEnabled = (home: string, server: string): boolean => existsSync(getMarkerPath(home, server));

export function recordMaskingChoice(home: string, server: string, isEnabled: boolean): void {
  if (wasMaskingEnabled(home, server) === isEnabled) return;
  try {
    ensurePrivateDirectory(getMaskingDirectory(home));
    if (isEnabled) writeFileSync(getMarkerPath(home, server), '', { mode: PRIVATE_FILE_MODE });
    else rmSync(getMarkerPath(home, server));
  } catch {
    // The relay also keeps the choice in memory, so a read-only disk must not fail a call.
  }
}
