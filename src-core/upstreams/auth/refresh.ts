import { OAuthError, refreshAuthorization, type OAuthTokens as IssuedTokens } from '@modelcontextprotocol/client';
import { WinnowError } from '../../common/errors.ts';
import { updateCredentials, type OAuthGrant, type OAuthTokens } from '../../store/token-file.ts';
import { describeNetworkError } from '../http/errors.ts';
import { getDispatcher } from '../../system/dispatcher.ts';
import { CONTROL_TIMEOUT_MS } from '../http/request.ts';

/** OAuth errors that invalidate the refresh token. After any other error it may still work. */
const PERMANENT_ERROR_PATTERN = /^(invalid_(grant|client|refresh_token|token)|unauthorized_client|bad_refresh_token)$/;

export const fetchWithTimeout = (url: string | URL, init?: RequestInit): Promise<Response> =>
  fetch(url, { ...init, signal: AbortSignal.timeout(CONTROL_TIMEOUT_MS), dispatcher: getDispatcher(new URL(url)) });

export function toStoredTokens(issued: IssuedTokens, requestedScope: string | undefined): OAuthTokens {
  return {
    accessToken: issued.access_token,
    refreshToken: issued.refresh_token,
    expiresAt: issued.expires_in ? Date.now() + issued.expires_in * 1000 : undefined,
    scope: issued.scope ?? requestedScope,
  };
}

/**
 * Replaces `staleAccessToken` unless another process already has. A refresh token is often single-use, and reuse can
 * revoke the grant, so the check and the request run under one lock.
 */
export function refreshTokens(home: string, address: string, staleAccessToken: string): Promise<void> {
  return updateCredentials(home, address, async (current) => {
    const { oauth } = current;
    if (oauth?.tokens?.accessToken !== staleAccessToken) return current;
    return { ...current, oauth: { ...oauth, tokens: await requestNewTokens(address, oauth, oauth.tokens) } };
  });
}

async function requestNewTokens(
  address: string,
  grant: OAuthGrant,
  tokens: OAuthTokens,
): Promise<OAuthTokens | undefined> {
  if (!tokens.refreshToken) return undefined;
  try {
    const issued = await refreshAuthorization(grant.authorizationServer, {
      metadata: grant.metadata,
      clientInformation: grant.client,
      refreshToken: tokens.refreshToken,
      resource: grant.resource,
      fetchFn: fetchWithTimeout,
    });
    return toStoredTokens(issued, tokens.scope);
  } catch (cause) {
    if (cause instanceof OAuthError && PERMANENT_ERROR_PATTERN.test(cause.code)) return undefined;
    const reason = cause instanceof OAuthError ? cause.code : describeNetworkError(cause);
    const hint = `Try again, or sign in anew with: winnow login ${address}`;
    throw new WinnowError('refresh-failed', `The sign-in to ${address} could not be renewed (${reason}). ${hint}`);
  }
}
