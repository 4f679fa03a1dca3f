// A client's URL entry. Connected, it passes the URL and the header values in `env`: unlike process arguments, the
// environment is private, and the client still expands the variables in it.
import { parseArgs } from 'node:util';
import { getErrorMessage } from '../common/errors.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { parseAddress } from '../system/network-address.ts';
import { parseHeaders } from '../upstreams/http/headers.ts';
import type { ClientDescription } from './catalog.ts';
import { findOAuthSkipReason } from './oauth-settings.ts';

export const URL_VARIABLE = 'WINNOW_URL';
const HEADER_VARIABLE_PREFIX = 'WINNOW_HEADER_';
export const BEARER_KEY = 'bearer_token_env_var';
export const ENV_HEADERS_KEY = 'env_http_headers';

const URL_KEYS = ['url', 'httpUrl', 'serverUrl'];
const HTTP_TYPE_PATTERN = /^(http|sse|streamable[-_]?http)$/i;
const VARIABLE_NAME_PATTERN = /^[A-Za-z_]\w*$/;

/** Keys that mean the same for a command as for a URL. Any other key may affect how the client connects. */
const TRANSPORT_INDEPENDENT_KEYS = new Set([
  'name',
  'description',
  'gallery',
  'version',
  'disabled',
  'enabled',
  'required',
  'alwaysLoad',
  'timeout',
  'startup_timeout_sec',
  'startup_timeout_ms',
  'tool_timeout_sec',
  'supports_parallel_tool_calls',
  'trust',
  'autoApprove',
  'alwaysAllow',
  'default_tools_approval_mode',
  'tools',
  'includeTools',
  'excludeTools',
  'enabled_tools',
  'disabled_tools',
  'disabledTools',
]);

/** A URL entry's transport settings, apart from the header values. */
export interface RemoteSettings {
  /** Variables are not expanded. */
  url: string;
  urlKey: string;
  type: string | undefined;
  /** Pairs of a header name and the `env` key that holds its value once the entry is connected. */
  headers: [string, string][];
  /** Pairs of a header name and a variable of the client's own environment. */
  envHeaders: [string, string][];
  bearerVariable: string | undefined;
}

export const getHeadersKey = (client: ClientDescription): string => client.headersKey ?? 'headers';
export const toObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
const toOptionalString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Returns undefined when `settings` has no URL. */
export function parseRemoteSettings(settings: JsonObject, client: ClientDescription): RemoteSettings | undefined {
  const urlKey = URL_KEYS.find((key) => typeof settings[key] === 'string');
  if (urlKey === undefined) return undefined;
  const headerNames = Object.keys(toObject(settings[getHeadersKey(client)]));
  return {
    url: String(settings[urlKey]),
    urlKey,
    type: toOptionalString(settings['type']),
    headers: headerNames.map((name, index) => [name, `${HEADER_VARIABLE_PREFIX}${index + 1}`]),
    envHeaders: Object.entries(toObject(settings[ENV_HEADERS_KEY])).map(([name, variable]) => [name, String(variable)]),
    bearerVariable: toOptionalString(settings[BEARER_KEY]),
  };
}

/** Returns the launcher's arguments. `--restore` records the original URL key and `type` for disconnecting. */
export function formatRemoteArguments(name: string, remote: RemoteSettings): string[] {
  const { urlKey, type, headers, envHeaders, bearerVariable } = remote;
  return [
    ...(name.startsWith('-') ? [`--name=${name}`] : ['--name', name]),
    '--url-env',
    URL_VARIABLE,
    ...[...headers, ...envHeaders].flatMap((pair) => ['--header-env', pair.join('=')]),
    ...(bearerVariable === undefined ? [] : ['--bearer-env', bearerVariable]),
    '--restore',
    type === undefined ? urlKey : `${urlKey}:${type}`,
  ];
}

const ARGUMENT_OPTIONS = {
  name: { type: 'string' },
  'header-env': { type: 'string', multiple: true },
  'bearer-env': { type: 'string' },
  restore: { type: 'string' },
} as const;

/** The inverse of `formatRemoteArguments`. Returns undefined when `args` or `env` are not of a connected URL entry. */
export function parseRemoteArguments(args: string[], env: JsonObject): RemoteSettings | undefined {
  const { values } = parseArgs({ args, options: ARGUMENT_OPTIONS, strict: false });
  const [urlKey = '', type] = String(values.restore).split(':');
  const url = env[URL_VARIABLE];
  if (!URL_KEYS.includes(urlKey) || typeof url !== 'string') return undefined;
  const pairs = (values['header-env'] ?? []).map((pair): [string, string] => {
    const [name = '', variable = ''] = String(pair).split('=');
    return [name, variable];
  });
  return {
    url,
    urlKey,
    type,
    headers: pairs.filter(([, variable]) => variable.startsWith(HEADER_VARIABLE_PREFIX) && variable in env),
    envHeaders: pairs.filter(([, variable]) => !variable.startsWith(HEADER_VARIABLE_PREFIX)),
    bearerVariable: toOptionalString(values['bearer-env']),
  };
}

/** Whether the entry sends its own credentials and configures no OAuth, so that it needs no sign-in. */
export function hasAuthorization(
  { headers, envHeaders, bearerVariable }: RemoteSettings,
  settings: JsonObject,
): boolean {
  if ('oauth' in settings) return false;
  const hasCredentialHeader = [...headers, ...envHeaders].some(([name]) => /auth|key|token/i.test(name));
  return hasCredentialHeader || bearerVariable !== undefined;
}

/** Returns why the relay could not connect as the client does, or undefined. A reason never contains a header value. */
export function findRemoteSkipReason(
  settings: JsonObject,
  remote: RemoteSettings,
  client: ClientDescription,
): string | undefined {
  const { url, urlKey, type, headers, envHeaders, bearerVariable } = remote;
  const headersKey = getHeadersKey(client);
  if ('type' in settings && !HTTP_TYPE_PATTERN.test(type ?? ''))
    return `Its type is ${JSON.stringify(settings['type'])}, and Winnow reaches an address over HTTP or SSE only.`;
  if (type === undefined && client.requiresUrlType) return `It has no "type", so ${client.name} does not use it.`;
  const oauthReason = findOAuthSkipReason(settings, client);
  if (oauthReason) return oauthReason;

  const variableKeys = client.forwardedVariablesKey ? [BEARER_KEY, ENV_HEADERS_KEY] : [];
  const supportedKeys = new Set([urlKey, 'type', 'env', 'oauth', 'scopes', headersKey, ...variableKeys]);
  const unsupportedKey = Object.keys(settings).find(
    (key) => !supportedKeys.has(key) && !TRANSPORT_INDEPENDENT_KEYS.has(key),
  );
  if (unsupportedKey !== undefined) return `Only ${client.name} can apply its "${unsupportedKey}" setting.`;

  const isStringMap = (value: unknown): boolean =>
    isJsonObject(value) && Object.values(value).every((item) => typeof item === 'string');
  const invalidKey = [headersKey, ENV_HEADERS_KEY, 'env'].find((key) => key in settings && !isStringMap(settings[key]));
  if (invalidKey) return `Its "${invalidKey}" does not map names to text.`;
  const variables = [
    ...envHeaders.map(([, variable]) => variable),
    ...(BEARER_KEY in settings ? [bearerVariable] : []),
  ];
  if (!variables.every((variable) => VARIABLE_NAME_PATTERN.test(variable ?? '')))
    return "It names an environment variable that the system's shell would not pass on.";

  try {
    const values = toObject(settings[headersKey]);
    parseHeaders([...headers, ...envHeaders].map(([name]) => `${name}: ${toOptionalString(values[name]) ?? ''}`));
    if (!client.variablePattern || url.search(client.variablePattern) < 0) parseAddress(url);
    return undefined;
  } catch (error) {
    return getErrorMessage(error);
  }
}
