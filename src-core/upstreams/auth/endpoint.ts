import { createHash } from 'node:crypto';
import { computeScopeUnion, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { WinnowError } from '../../common/errors.ts';
import { readCredentials, updateCredentials, type Credentials } from '../../store/token-file.ts';
import { formatAddress } from '../../system/network-address.ts';
import { hasStatus, SignInRequiredError } from '../http/errors.ts';
import { sendRequest } from '../http/request.ts';
import { RemoteCacheEntry } from '../remote-cache.ts';
import { refreshTokens } from './refresh.ts';

/** The number of times that the user is told to repeat a sign-in which already requested the missing scope. */
const MAX_SCOPE_RETRY_COUNT = 1;
/** Bounds how long a server that has stopped requiring a sign-in is reported as requiring one. */
const RECORDED_CHALLENGE_TTL_MS = 86_400_000;

export function parseChallenge(challenge: string): ReturnType<typeof extractWWWAuthenticateParams> {
  return extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': challenge } }));
}

/** A remote URL with the user's credentials. They are read for each request, so a new sign-in applies immediately. */
export class Endpoint {
  readonly url: URL;
  readonly address: string;
  readonly #home: string;
  readonly #explicitHeaders: Record<string, string>;
  /** A saved sign-in for the same address may belong to another account, so it never replaces an explicit header. */
  readonly #isAuthorizationFixed: boolean;
  readonly #challengeEntry: RemoteCacheEntry;
  #refreshing: Promise<void> | undefined;

  /** `explicitHeaders` come from the command line or the environment, and take precedence over saved credentials. */
  constructor(home: string, url: URL, explicitHeaders: Record<string, string> = {}, hasAccounts = true) {
    this.url = url;
    this.address = formatAddress(url);
    this.#home = home;
    this.#explicitHeaders = explicitHeaders;
    this.#isAuthorizationFixed = hasAccounts && Boolean(explicitHeaders['authorization']);
    this.#challengeEntry = new RemoteCacheEntry(home, ['challenge', this.address]);
  }

  /** HTTP 401 means that the request was not executed, so it is retried with each remaining credential. */
  async fetch(url: URL, init: RequestInit): Promise<Response> {
    let challenge = '';
    let hasSentAuthorization = false;
    for await (const credentials of this.#generateAuthHeaders()) {
      const headers = new Headers(credentials);
      new Headers(init.headers).forEach((value, name) => headers.set(name, value));
      try {
        return await sendRequest(url, { ...init, headers });
      } catch (error) {
        if (!hasStatus(error, 401, 403)) throw error;
        challenge = error.headers.get('www-authenticate') ?? '';
        if (error.status === 403) throw (await this.#recordMissingScope(challenge)) ?? error;
        hasSentAuthorization ||= headers.has('authorization');
      }
    }
    if (this.#isAuthorizationFixed) {
      const message = `${this.address} refused the Authorization header of this entry (HTTP 401). Update or remove it.`;
      throw new WinnowError('header-refused', message);
    }
    // `readCredentials` throws for an unreadable token file, which is the more likely cause of the 401.
    const mayHaveExpired = hasSentAuthorization || readCredentials(this.#home, this.address).oauth;
    const reason = mayHaveExpired
      ? 'refused the sign-in or token (HTTP 401), which may have expired'
      : 'needs a sign-in (HTTP 401)';
    throw new SignInRequiredError(this.address, reason, challenge);
  }

  /** Stores the challenge of a rejected call for the next sign-in, whose probe cannot call a tool. */
  recordChallenge(challenge: string): void {
    // The rejection of an explicit header says nothing about the saved credentials.
    if (this.#explicitHeaders['authorization']) return;
    this.#challengeEntry.write([challenge, this.getCredentialsSnapshot(), String(Date.now())]);
  }

  clearRecordedChallenge(): void {
    this.#challengeEntry.write([]);
  }

  /** Returns undefined when no call was rejected with the current credentials. */
  readRecordedChallenge(): string | undefined {
    const [challenge, snapshot, time] = this.#challengeEntry.read();
    const isCurrent =
      snapshot === this.getCredentialsSnapshot() && Date.now() - Number(time) < RECORDED_CHALLENGE_TTL_MS;
    return isCurrent ? challenge : undefined;
  }

  /** Returns a hash that changes on each sign-in or sign-out, but not on a token refresh. */
  getCredentialsSnapshot(): string {
    const { token, headers, oauth } = this.#readSavedCredentials();
    const json = JSON.stringify([token, headers, oauth?.client, oauth?.signedInAt]);
    return createHash('sha256').update(json).digest('hex');
  }

  /** Exiting during a refresh would lose the only valid refresh token. */
  async waitForRefresh(): Promise<void> {
    await this.#refreshing?.catch(() => {});
  }

  async *#generateAuthHeaders(): AsyncGenerator<Record<string, string>> {
    const { token, headers, oauth } = this.#readSavedCredentials();
    const baseHeaders = { ...headers, ...this.#explicitHeaders };
    const addBearerToken = (secret: string): Record<string, string> => ({
      ...baseHeaders,
      authorization: `Bearer ${secret}`,
    });
    const tokens = oauth?.tokens;

    if (this.#explicitHeaders['authorization'] || !(token || tokens)) yield baseHeaders;
    if (this.#isAuthorizationFixed) return;
    if (token) yield addBearerToken(token);
    if (!tokens) return;
    if (!tokens.refreshToken || (tokens.expiresAt ?? Infinity) > Date.now()) yield addBearerToken(tokens.accessToken);
    this.#refreshing ??= refreshTokens(this.#home, this.address, tokens.accessToken).finally(() => {
      this.#refreshing = undefined;
    });
    await this.#refreshing;
    const refreshedTokens = this.#readSavedCredentials().oauth?.tokens;
    yield refreshedTokens ? addBearerToken(refreshedTokens.accessToken) : baseHeaders;
  }

  /** A corrupt token file must not block a server that needs no credentials. */
  #readSavedCredentials(): Credentials {
    try {
      return readCredentials(this.#home, this.address);
    } catch {
      return {};
    }
  }

  async #recordMissingScope(challenge: string): Promise<WinnowError | undefined> {
    const { error, scope } = parseChallenge(challenge);
    if (error !== 'insufficient_scope') return undefined;
    await updateCredentials(this.#home, this.address, (current) => {
      const { oauth } = current;
      if (!oauth) return current;
      const wantedScope = computeScopeUnion(oauth.tokens?.scope, oauth.wantedScope, scope);
      return { ...current, oauth: { ...oauth, wantedScope } };
    });
    const reason = `needs a further permission${scope ? ` (${scope})` : ''}`;
    const { scope: requestedScope = '', retryCount = 0 } = this.#readSavedCredentials().oauth?.scopeRequest ?? {};
    if (retryCount < MAX_SCOPE_RETRY_COUNT || !includesScope(requestedScope, scope))
      return new SignInRequiredError(this.address, reason, challenge);
    const hint = "Ask the service's administrator to grant it, then sign in again.";
    const message = `${this.address} ${reason}, which ${retryCount + 1} sign-ins requested without effect. ${hint}`;
    return new WinnowError('scope-refused', message);
  }
}

/** Sends no credentials, and throws an `HttpError` for HTTP 401. */
export class AnonymousEndpoint extends Endpoint {
  override fetch(url: URL, init: RequestInit): Promise<Response> {
    return sendRequest(url, init);
  }
}

/** Whether the space-separated `scope` contains every name in `requiredScope`. */
export function includesScope(scope: string, requiredScope = ''): boolean {
  const names = scope.split(' ');
  return requiredScope.split(' ').every((name) => !name || names.includes(name));
}
