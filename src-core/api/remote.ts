export type McpdDialect = 'mcpctl' | 'mozilla';

/** How a server authenticates users. `browser-with-client` needs the id of an OAuth app that the user registered. */
export type SignInMethod = 'browser' | 'browser-with-client' | 'token';

/** The result of probing a URL with the credentials saved for it. */
export interface RemoteProbe {
  /** Whether the URL is the value of `--url` or of `--mcpd`. */
  kind: 'url' | 'mcpd';
  /** Set when the server rejected the credentials, or there were none. */
  signInNeeded?: SignInMethod;
  /** The name in an MCP server's `serverInfo`. */
  serverName?: string;
  dialect?: McpdDialect;
  /** The names of a daemon's servers. */
  servers?: string[];
}

/** An OAuth app that the user registered with the service. */
export interface OAuthApp {
  clientId: string;
  clientSecret?: string;
  /** As registered; a loopback http URL. By default `DEFAULT_REDIRECT_URL`. */
  redirectUrl?: string;
}

export const DEFAULT_REDIRECT_URL = 'http://127.0.0.1:33428/callback';

/** The credentials saved for a URL, without the secrets. */
export interface SignInState {
  /** `expired`: a browser sign-in that can no longer be renewed. */
  status: 'signed-in' | 'expired' | 'signed-out';
  method?: 'browser' | 'token' | 'headers';
  headerNames: string[];
}

/** The only tool that a bridge lists while it lacks a sign-in. Its description says how to sign in. */
export const SIGN_IN_TOOL = 'winnow_sign_in_needed';
