import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from '@modelcontextprotocol/client';
import { writeFileSync } from 'atomically';
import lockfile from 'proper-lockfile';
import { getErrorCode, WinnowError } from '../common/errors.ts';
import { isJsonObject } from '../common/json.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';

const FORMAT_VERSION = 1;
/** The total exceeds both a slow token refresh and the ten seconds after which a lock counts as stale. */
const LOCK_RETRIES = { retries: 200, minTimeout: 20, maxTimeout: 200 };

export interface OAuthTokens {
  accessToken: string;
  refreshToken?: string;
  /** Unix time in milliseconds. */
  expiresAt?: number;
  scope?: string;
}

/** Contains everything a refresh needs, so the refresh token is sent only to the server that issued it. */
export interface OAuthGrant {
  authorizationServer: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  client: OAuthClientInformationMixed;
  /** Unix time in milliseconds, which distinguishes a new sign-in from a token refresh. */
  signedInAt?: number;
  /** Set when the user registered the OAuth client, which the next sign-in reuses. */
  appRedirectUrl?: string;
  /** A scope that the server asked for and the tokens lack; the next sign-in requests it. */
  wantedScope?: string;
  /** The scope that the sign-in requested, and the number of consecutive step-up sign-ins that repeated it. */
  scopeRequest?: { scope: string; retryCount: number };
  /** Undefined after the authorization server has rejected a refresh. */
  tokens?: OAuthTokens;
}

export interface Credentials {
  token?: string;
  headers?: Record<string, string>;
  oauth?: OAuthGrant;
}

interface TokenFile {
  version: number;
  servers: Record<string, Credentials | undefined>;
}

const getTokenFilePath = (home: string): string => join(home, 'tokens.json');

export function readCredentials(home: string, url: string): Credentials {
  return readTokenFile(home).servers[url] ?? {};
}

/** Runs `change` on the current credentials under a file lock. Returning undefined deletes them. */
export async function updateCredentials(
  home: string,
  url: string,
  change: (current: Credentials) => Credentials | undefined | Promise<Credentials | undefined>,
): Promise<void> {
  const path = getTokenFilePath(ensurePrivateDirectory(home));
  // By default, a lock compromised during system sleep throws from a timer and terminates the bridge.
  const release = await lockfile.lock(path, { realpath: false, retries: LOCK_RETRIES, onCompromised: () => {} });
  try {
    const current = readCredentials(home, url);
    const changed = await change(current);
    if (changed === current) return;
    const file = readTokenFile(home);
    file.servers[url] = changed;
    writeFileSync(path, `${JSON.stringify(file, null, 2)}\n`, { mode: PRIVATE_FILE_MODE });
  } finally {
    await release().catch(() => {});
  }
}

function readTokenFile(home: string): TokenFile {
  const path = getTokenFilePath(home);
  const createReadError = (reason: string): WinnowError =>
    new WinnowError(
      'tokens-unreadable',
      `${path} cannot be read (${reason}). Correct or remove it, then sign in again.`,
    );
  let stored: unknown;
  try {
    stored = JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return { version: FORMAT_VERSION, servers: {} };
    // The parser's message quotes the file, which contains secrets.
    throw createReadError(getErrorCode(error) ?? 'it is not JSON');
  }
  if (isJsonObject(stored) && Number(stored['version']) > FORMAT_VERSION) {
    throw new WinnowError('tokens-unreadable', `${path} was written by a newer Winnow. Update this one.`);
  }
  if (!isJsonObject(stored) || !isJsonObject(stored['servers'])) throw createReadError('it lists no servers');
  return stored as unknown as TokenFile;
}
