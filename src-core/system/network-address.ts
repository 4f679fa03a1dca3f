import { WinnowError } from '../common/errors.ts';

export function parseAddress(text: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new WinnowError('bad-url', 'The address must be a URL that starts with https:// or http://.');
  }
  if (url.username || url.password) {
    throw new WinnowError('bad-url', 'The address must not hold a user name or password. Send them in a header.');
  }
  return url;
}

/** Identifies a server in messages and in the token file. Omits the query string, which may contain an API key. */
export function formatAddress(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/api\/v1$/, '');
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}
