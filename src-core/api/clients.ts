export const CLIENT_IDS = ['claude-desktop', 'claude-code', 'cursor', 'vscode', 'gemini-cli', 'codex'] as const;
export type ClientId = (typeof CLIENT_IDS)[number];

/** The MCP client name of Winnow's connection test. A bridge that reports it was not started by a real client. */
export const TEST_CLIENT_NAME = 'winnow-test';

export const ENTRY_STATES = {
  connected: 'Connected',
  'not-connected': 'Not connected',
  new: 'New since you connected',
  reverted: 'Changed back by the client',
  unwrappable: 'Cannot be connected',
} as const;

export type EntryState = keyof typeof ENTRY_STATES;

/** One server in a client's file. */
export interface ClientEntry {
  /** Unique within the client: the name, followed by the project if there is one. */
  id: string;
  name: string;
  /** The directory to which the client scopes the entry. */
  project?: string;
  kind: 'command' | 'url' | 'mcpd';
  /** Winnow added this remote server, so there is no previous entry to restore. */
  isAdded?: boolean;
  /** The URL to sign in to. Undefined for a command, and for an entry that sends its own credentials. */
  signInUrl?: string;
  /** The server's unwrapped command line, or its URL. */
  target: string;
  state: EntryState;
  /** Why the entry is `unwrappable`. */
  reason?: string;
  /** Disabled in the client's file. */
  disabled: boolean;
}

/** An extension of Claude Desktop. Its calls never pass through Winnow. */
export interface ClientExtension {
  /** The name of its directory. */
  id: string;
  name: string;
  /** Disabled in the client. */
  disabled: boolean;
  /** Whether an ordinary entry can run the same server, or already does. */
  state: 'available' | 'added' | 'unavailable';
  /** The entry of an `added` extension. */
  entryName?: string;
  /** Why the extension is `unavailable`. */
  reason?: string;
}

export function formatExtensionAdvice({ state, disabled, entryName, reason = '' }: ClientExtension): string {
  if (state === 'unavailable') return reason;
  if (state === 'available') return 'An ordinary entry can run the same server through Winnow.';
  return disabled
    ? `The entry "${entryName}" replaces it. Keep it installed.`
    : `The entry "${entryName}" replaces it. Switch it off in Claude Desktop, under Settings > Extensions.`;
}

export interface ClientStatus {
  id: ClientId;
  name: string;
  file: string;
  /** `no-servers` means none that Winnow can connect. */
  state: 'not-found' | 'unreadable' | 'no-servers' | 'not-connected' | 'partly-connected' | 'connected';
  /** Why the file is `unreadable`, with the line. */
  problem?: string;
  entries: ClientEntry[];
  extensions?: ClientExtension[];
  /** When Winnow last changed the file, as Unix time in milliseconds. */
  changedAt?: number;
  /** What the user must do for a change to take effect. */
  restartAdvice: string;
  /** What does not pass through Winnow in this client. */
  limits: string;
}

/** An entry has no headers or tokens: bridges look them up in the token file, by `url`. */
export interface RemoteServer {
  name: string;
  kind: 'url' | 'mcpd';
  url: string;
}

/** `entries` lists entry ids. Without it, the action applies to every eligible entry. */
export type ClientAction =
  | { type: 'connect'; entries?: string[] }
  | { type: 'disconnect'; entries?: string[] }
  | { type: 'add-remote'; server: RemoteServer }
  | { type: 'add-extension'; id: string }
  | { type: 'remove-remote'; name: string };

/** `before` and `after` are the command and its arguments, or a URL. An added entry has no `before`, a removed no `after`. */
export interface EntryChange {
  id: string;
  name: string;
  before?: string[];
  after?: string[];
  /** What the user must still do after the change. */
  note?: string;
}

export interface ClientChange {
  client: ClientId;
  file: string;
  /** Empty when there is nothing to do. */
  changes: EntryChange[];
  /** Entries that the action does not change, though the user may expect it to. */
  skipped: { id: string; name: string; reason: string }[];
  /** The path of the copy made before writing. */
  backup?: string;
}

export type EntryTest =
  | {
      ok: true;
      /** The server's tools, without those that Winnow adds. */
      tools: { name: string; description?: string }[];
      /** False when the server answered directly, because the entry is not connected or Winnow is uninstalled. */
      throughWinnow: boolean;
      protocolVersion: string;
      elapsedMs: number;
    }
  | {
      ok: false;
      /** The test could not run, so the server's state is unknown. */
      skipped?: boolean;
      problem: string;
      fix: string;
      /** The last lines that the server wrote to stderr. */
      output?: string;
    };

/** The result of one diagnostic check. */
export interface Check {
  subject: string;
  status: 'ok' | 'note' | 'warning' | 'failed';
  message: string;
  fix?: string;
  client?: ClientId;
  /** An entry's id. */
  entry?: string;
}
