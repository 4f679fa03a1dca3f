// How much of a tool result each client shows its model. docs/clients.md has the source of each limit.

export interface ClientProfile {
  /** The largest result, summed over its text blocks, that reaches the model whole. */
  maxResultSize: number;
  sizeUnit: 'characters' | 'bytes';
  /** A second limit, for a client that also counts tokens. In o200k tokens, with a margin for its own tokenizer. */
  maxResultTokens?: number;
  /** A lower `maxResultSize` for a result with `isError`. */
  maxErrorSize?: number;
  /** A script that the model wrote may receive the result in place of the model. */
  canCallFromScript?: boolean;
}

/** The command line and the window, which truncate nothing, show what this client would get. */
export const CLAUDE_DESKTOP_NAME = 'claude-ai';

export const CLAUDE_DESKTOP_PROFILE: ClientProfile = { maxResultSize: 150_000, sizeUnit: 'characters' };

const CLAUDE_CODE_PROFILE: ClientProfile = {
  maxResultSize: 49_000,
  sizeUnit: 'characters',
  maxResultTokens: 18_000,
  maxErrorSize: 10_000,
};

/** The lowest limit of any known client. */
const DEFAULT_PROFILE: ClientProfile = { maxResultSize: 8192, sizeUnit: 'bytes' };

const PROFILES_BY_NAME: [namePattern: RegExp, profile: ClientProfile][] = [
  [/^claude-ai$/, CLAUDE_DESKTOP_PROFILE],
  // Claude Desktop's agent sessions run on Claude Code.
  [/^(?:claude-code$|local-agent-mode-)/, CLAUDE_CODE_PROFILE],
  // Gemini CLI keeps 40,000 characters, including a tag that it adds, and 64 KiB. It JSON-encodes an error's text.
  [/^gemini-cli/, { maxResultSize: 39_900, sizeUnit: 'bytes', maxErrorSize: 30_000 }],
  [/^codex/, { maxResultSize: 10_000, sizeUnit: 'bytes', canCallFromScript: true }],
  [/^Visual Studio Code/, { maxResultSize: 8192, sizeUnit: 'bytes' }],
];

/** `clientName` is the client's `clientInfo.name`. An unknown or absent name gets the lowest limit. */
export function getClientProfile(clientName: string | undefined): ClientProfile {
  return PROFILES_BY_NAME.find(([namePattern]) => namePattern.test(clientName ?? ''))?.[1] ?? DEFAULT_PROFILE;
}

export const isKnownClient = (clientName: string | undefined): boolean =>
  getClientProfile(clientName) !== DEFAULT_PROFILE;

/** Returns the profile that applies to a result with `isError`. */
export function getErrorProfile(client: ClientProfile): ClientProfile {
  return client.maxErrorSize === undefined ? client : { ...client, maxResultSize: client.maxErrorSize };
}
