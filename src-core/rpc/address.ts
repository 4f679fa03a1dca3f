import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * The app's socket, stored in a file that only the user can read. Each side authenticates with its key: a Windows pipe
 * has no private directory, and another user could take its name after the app exits.
 */
export interface HubAddress {
  path: string;
  bridgeKey: string;
  hubKey: string;
}

export const getRunDirectory = (home: string): string => join(home, 'run');
export const getAddressFilePath = (home: string): string => join(getRunDirectory(home), 'address.json');

/** Returns undefined when the address file is missing or invalid, as when the app is not running. */
export function readAddress(home: string): HubAddress | undefined {
  try {
    const address = JSON.parse(readFileSync(getAddressFilePath(home), 'utf8')) as HubAddress;
    return typeof address.path === 'string' ? address : undefined;
  } catch {
    return undefined;
  }
}
