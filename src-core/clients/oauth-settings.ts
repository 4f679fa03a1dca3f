// The OAuth client settings of a URL entry. They stay in the entry, and Winnow's sign-in reads them from there.
import { z } from 'zod';
import { DEFAULT_REDIRECT_URL, type OAuthApp } from '../api/remote.ts';
import type { JsonObject } from '../common/json.ts';
import { isLoopback } from '../system/network-address.ts';
import type { ClientDescription } from './catalog.ts';

export interface OAuthSettings {
  app?: OAuthApp;
  scope?: string;
}

const isLoopbackHttpUrl = (text: string): boolean =>
  URL.canParse(text) && text.startsWith('http:') && isLoopback(new URL(text));

const scopesSchema = z.union([z.string(), z.array(z.string()).transform((scopes) => scopes.join(' '))]).optional();
const settingsSchema = z.object({
  scopes: scopesSchema,
  oauth: z
    .strictObject({
      enabled: z.boolean().optional(),
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().optional(),
      redirectUri: z.string().refine(isLoopbackHttpUrl).optional(),
      scopes: scopesSchema,
    })
    .optional(),
});

/** Returns why Winnow's sign-in cannot use the entry's OAuth settings, or undefined. */
export function findOAuthSkipReason(settings: JsonObject, client: ClientDescription): string | undefined {
  if ('auth' in settings || ('oauth' in settings && !client.oauthCallbackPath))
    return `Its sign-in is set up for ${client.name}, so Winnow cannot use it.`;
  const issue = settingsSchema.safeParse(settings).error?.issues[0];
  if (!issue) return undefined;
  const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  return `Winnow's sign-in cannot apply its "${path.join('.')}" setting.`;
}

/** Returns undefined when `settings` name neither an OAuth client nor scopes. */
export function parseOAuthSettings(
  settings: JsonObject,
  client: ClientDescription,
  expandVariables: (text: string) => string,
): OAuthSettings | undefined {
  const { oauth = {}, scopes } = settingsSchema.safeParse(settings).data ?? {};
  const { clientId, clientSecret, redirectUri, callbackPort = new URL(DEFAULT_REDIRECT_URL).port } = oauth;
  const scope = oauth.scopes || scopes || undefined;
  if (!clientId) return scope === undefined ? undefined : { scope };
  const app = {
    clientId: expandVariables(clientId),
    clientSecret: clientSecret && expandVariables(clientSecret),
    redirectUrl: redirectUri ?? `http://localhost:${callbackPort}${client.oauthCallbackPath}`,
  };
  return { app, scope };
}
