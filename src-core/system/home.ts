import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const PRIVATE_DIRECTORY_MODE = 0o700;
export const PRIVATE_FILE_MODE = 0o600;

/** Returns the state directory. It is not in AppData, which Claude's Windows Store build redirects for its children. */
export function getWinnowHome(): string {
  return resolve(process.env['WINNOW_HOME'] || join(homedir(), '.winnow'));
}

export function ensurePrivateDirectory(path: string): string {
  mkdirSync(path, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
  return path;
}
