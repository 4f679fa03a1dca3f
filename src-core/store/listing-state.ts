// What a server's listing was last built from. It keeps the listing stable across starts and errors in `config.json`.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEFINITION_MODES, type DefinitionMode } from '../api/settings.ts';
import { parseJson, toObject } from '../common/json.ts';
import { PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE } from '../system/home.ts';

const FORMAT_VERSION = 1;

export interface ListingRules {
  mode: DefinitionMode;
  hiddenTools: string[];
}

export interface ListingState {
  rules: ListingRules;
  /** Selected at the first `brief` listing after `rules` changed. */
  frequentTools?: string[];
}

/** Hexadecimal, since a server's name may hold any character and a file system may ignore case. */
const getStatePath = (home: string, server: string): string =>
  join(home, 'listings', `${Buffer.from(server).toString('hex')}.json`);

/** Returns undefined when the file is missing, damaged or of another format version. */
export function readListingState(home: string, server: string): ListingState | undefined {
  try {
    const { version, rules, frequentTools } = toObject(parseJson(readFileSync(getStatePath(home, server), 'utf8')));
    const { mode: storedMode, hiddenTools } = toObject(rules);
    const mode = DEFINITION_MODES.find((candidate) => candidate === storedMode);
    if (version !== FORMAT_VERSION || !mode || !Array.isArray(hiddenTools)) return undefined;
    return {
      rules: { mode, hiddenTools: hiddenTools.map(String) },
      frequentTools: Array.isArray(frequentTools) ? frequentTools.map(String) : undefined,
    };
  } catch {
    return undefined;
  }
}

export function writeListingState(home: string, server: string, state: ListingState): void {
  const path = getStatePath(home, server);
  const draftPath = `${path}.${process.pid}.draft`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    writeFileSync(draftPath, JSON.stringify({ version: FORMAT_VERSION, ...state }), { mode: PRIVATE_FILE_MODE });
    renameSync(draftPath, path);
  } catch {
    // The rules in `config.json` apply without this file, so a read-only disk must not fail a listing.
  }
}
