import { CLIENT_IDS } from '../api/clients.ts';
import type { OAuthApp } from '../api/remote.ts';
import { formatAddress, parseAddress } from '../system/network-address.ts';
import { CLIENTS, type ClientDescription, type HostEnvironment } from './catalog.ts';
import { readConfig } from './config/file.ts';
import { parseEntries, type Entry } from './entries.ts';
import { createVariableExpander } from './invocation.ts';
import { parseOAuthSettings, type OAuthSettings } from './oauth-settings.ts';
import { hasAuthorization } from './remote-entry.ts';

/** Returns undefined for an entry that has its own credentials, or whose URL only the client can resolve. */
export function findSignInUrl(entry: Entry, client: ClientDescription, host: HostEnvironment): string | undefined {
  const { remote, kind, target } = entry;
  if (!remote) return kind === 'command' ? undefined : target;
  if (entry.reason || hasAuthorization(remote, entry.settings)) return undefined;
  const unresolved = new Set<string>();
  const url = URL.parse(createVariableExpander(client, host, unresolved)(remote.url));
  if (!url || unresolved.size > 0) return undefined;
  // A query may contain an API key, and sign-ins are stored without it.
  return url.origin + url.pathname;
}

/** Returns the OAuth settings of the connected entry for `url`. `app` overrides the entry's OAuth client. */
export function resolveOAuthSettings(host: HostEnvironment, url: string, app?: OAuthApp): OAuthSettings {
  const address = formatAddress(parseAddress(url));
  const [settings] = CLIENT_IDS.flatMap((id) => {
    const client = CLIENTS[id];
    return readEntries(client, host).flatMap((entry) => {
      const signInUrl = entry.remote && entry.isWrapped && findSignInUrl(entry, client, host);
      if (!signInUrl || formatAddress(new URL(signInUrl)) !== address) return [];
      return parseOAuthSettings(entry.settings, client, createVariableExpander(client, host)) ?? [];
    });
  });
  if (!app) return settings ?? {};
  const entryApp = settings?.app?.clientId === app.clientId ? settings.app : undefined;
  return {
    scope: settings?.scope,
    app: {
      clientId: app.clientId,
      clientSecret: app.clientSecret || entryApp?.clientSecret,
      redirectUrl: app.redirectUrl ?? entryApp?.redirectUrl,
    },
  };
}

/** An unreadable file of one client must not block a sign-in. */
function readEntries(client: ClientDescription, host: HostEnvironment): Entry[] {
  try {
    return parseEntries(readConfig(client.getConfigPath(host), client.format).document.value, client, host);
  } catch {
    return [];
  }
}
