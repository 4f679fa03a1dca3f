import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { CLIENT_IDS, type ClientId } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';
import type { JsonObject } from '../common/json.ts';
import { getWinnowHome } from '../system/home.ts';
import type { ConfigFormat } from './config/format.ts';
import { parseJsonConfig } from './config/json.ts';
import { parseTomlConfig } from './config/toml.ts';

/** A client's config file location, format and behaviour. */
export interface ClientDescription {
  name: string;
  getConfigPath(host: HostEnvironment): string;
  format: ConfigFormat;
  /** The key of the object that maps server names to entries. */
  serversKey: string;
  /** The key of a map from project directories to settings, each with its own `serversKey`. */
  projectsKey?: string;
  /** Properties that a new entry needs besides `command` and `args`. */
  newEntry?: JsonObject;
  /** The key of a URL entry's headers, when it is not `headers`. */
  headersKey?: string;
  /** The key that lists the variables which the client passes from its own environment to a server. */
  forwardedVariablesKey?: string;
  /** The client ignores a URL entry that has no `type`. */
  requiresUrlType?: boolean;
  /** The path of the client's OAuth redirect URL on localhost. Undefined when Winnow cannot receive its redirects. */
  oauthCallbackPath?: string;
  /** Claude Desktop's extensions are installed beside the config file. */
  hasExtensions?: boolean;
  /** Matches a variable that the client expands, capturing its `name` and any `fallback`. */
  variablePattern?: RegExp;
  /** The client expands a leading `~` to the home directory. */
  expandsTilde?: boolean;
  /** Servers inherit the client's whole environment, not only the SDK's default variables. */
  passesEnvironment?: boolean;
  /** Returns a client-specific reason why `entry` cannot be wrapped, or undefined. */
  findSkipReason?(entry: JsonObject): string | undefined;
  /** Matches the command line of the client's main process. */
  processPattern?: RegExp;
  restartAdvice: string;
  limits: string;
}

function getAppDataDirectory({ platform, userHome, env }: HostEnvironment): string {
  if (platform === 'darwin') return join(userHome, 'Library', 'Application Support');
  if (platform === 'win32') return env['APPDATA'] || join(userHome, 'AppData', 'Roaming');
  return env['XDG_CONFIG_HOME'] || join(userHome, '.config');
}

/** The Microsoft Store build reads its virtualised copy of the file if that exists, and otherwise the default path. */
function findClaudeDesktopConfig(host: HostEnvironment): string {
  const getConfigPath = (directory: string): string => join(directory, 'Claude', 'claude_desktop_config.json');
  const defaultPath = getConfigPath(getAppDataDirectory(host));
  const packagesDirectory = join(host.env['LOCALAPPDATA'] || join(host.userHome, 'AppData', 'Local'), 'Packages');
  if (host.platform !== 'win32' || !existsSync(packagesDirectory)) return defaultPath;
  const storePaths = readdirSync(packagesDirectory)
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => getConfigPath(join(packagesDirectory, name, 'LocalCache', 'Roaming')));
  return [...storePaths, defaultPath].find((file) => existsSync(file)) ?? storePaths[0] ?? defaultPath;
}

const EDITOR_VARIABLE_PATTERN = /\$\{(?:env:)?(?<name>[^}]+)\}/g;

export const CLIENTS: Record<ClientId, ClientDescription> = {
  'claude-desktop': {
    name: 'Claude Desktop',
    getConfigPath: findClaudeDesktopConfig,
    format: parseJsonConfig,
    serversKey: 'mcpServers',
    hasExtensions: true,
    processPattern:
      /Claude\.app\/Contents\/MacOS\/Claude\b|(^|\/)claude-desktop[/\s]|\\(AnthropicClaude\\|Claude_).*claude\.exe/i,
    restartAdvice:
      'Quit Claude Desktop from its menu (closing the window is not enough) and open it again. It can undo changes made while it runs; if it does, connect again while it is closed.',
    limits: "Claude's remote connectors and extensions do not pass through Winnow.",
  },
  'claude-code': {
    name: 'Claude Code',
    getConfigPath: ({ env, userHome }) => join(env['CLAUDE_CONFIG_DIR'] || userHome, '.claude.json'),
    format: parseJsonConfig,
    serversKey: 'mcpServers',
    projectsKey: 'projects',
    requiresUrlType: true,
    oauthCallbackPath: '/callback',
    newEntry: { type: 'stdio' },
    variablePattern: /\$\{(?<name>\w+)(?::-(?<fallback>[^}]*))?\}/g,
    passesEnvironment: true,
    restartAdvice: 'Start a new Claude Code session.',
    limits:
      "Plugins and claude.ai connectors do not pass through Winnow. Nor do servers in a project's .mcp.json: that file is shared, and a private copy of a server would keep running after you withdrew your approval.",
  },
  cursor: {
    name: 'Cursor',
    getConfigPath: ({ userHome }) => join(userHome, '.cursor', 'mcp.json'),
    format: parseJsonConfig,
    serversKey: 'mcpServers',
    variablePattern: EDITOR_VARIABLE_PATTERN,
    passesEnvironment: true,
    findSkipReason: ({ command }) =>
      /\s/.test(String(command)) && !existsSync(String(command))
        ? 'Its command holds arguments, which only Cursor can split. Move them to "args".'
        : undefined,
    processPattern: /Cursor\.app\/Contents\/MacOS\/Cursor\b|[/\\]cursor[/\\]cursor(\.exe)?\s/i,
    restartAdvice: 'Restart Cursor.',
    limits: "Servers from extensions or a project's .cursor/mcp.json do not pass through Winnow.",
  },
  vscode: {
    name: 'VS Code',
    getConfigPath: (host) => join(getAppDataDirectory(host), 'Code', 'User', 'mcp.json'),
    format: parseJsonConfig,
    serversKey: 'servers',
    newEntry: { type: 'stdio' },
    variablePattern: EDITOR_VARIABLE_PATTERN,
    expandsTilde: true,
    passesEnvironment: true,
    findSkipReason: ({ sandboxEnabled }) =>
      sandboxEnabled === true ? "It runs in VS Code's sandbox, from which it cannot reach Winnow." : undefined,
    processPattern: /Visual Studio Code\.app\/Contents\/MacOS\/|[/\\](Microsoft VS )?code[/\\]code(\.exe)?\s/i,
    restartAdvice: 'Restart the servers in VS Code (MCP: List Servers), and trust them again if it asks.',
    limits: "Servers from extensions, other profiles or a project's .vscode/mcp.json do not pass through Winnow.",
  },
  'gemini-cli': {
    name: 'Gemini CLI',
    getConfigPath: ({ env, userHome }) => join(env['GEMINI_CLI_HOME'] || userHome, '.gemini', 'settings.json'),
    format: parseJsonConfig,
    serversKey: 'mcpServers',
    oauthCallbackPath: '/oauth/callback',
    variablePattern: /\$\{(?<name>\w+)(?::-(?<fallback>[^}]*))?\}|\$(?<bare>\w+)/g,
    passesEnvironment: true,
    restartAdvice: 'Start a new Gemini CLI session.',
    limits: "Servers from extensions or a project's .gemini/settings.json do not pass through Winnow.",
  },
  codex: {
    name: 'Codex',
    getConfigPath: ({ env, userHome }) => join(env['CODEX_HOME'] || join(userHome, '.codex'), 'config.toml'),
    format: parseTomlConfig,
    serversKey: 'mcp_servers',
    headersKey: 'http_headers',
    forwardedVariablesKey: 'env_vars',
    findSkipReason: (entry) =>
      entry['experimental_environment'] === 'remote' ? 'Codex starts it on another machine.' : undefined,
    restartAdvice: 'Start a new Codex session.',
    limits: "Servers from plugins or a project's .codex/config.toml do not pass through Winnow.",
  },
};

export function parseClientId(text: string): ClientId {
  const id = CLIENT_IDS.find((candidate) => candidate === text);
  if (!id) throw new WinnowError('unknown-client', `"${text}" is not a client. Choose from ${CLIENT_IDS.join(', ')}.`);
  return id;
}

/** The inputs that determine file paths, injected so that tests can cover every platform's layout. */
export interface HostEnvironment {
  platform: NodeJS.Platform;
  userHome: string;
  winnowHome: string;
  env: NodeJS.ProcessEnv;
}

/** A desktop app lacks the login shell's PATH and variables such as CODEX_HOME, so it passes them as `env`. */
export function getHostEnvironment(env: NodeJS.ProcessEnv = process.env): HostEnvironment {
  return { platform: process.platform, userHome: homedir(), winnowHome: getWinnowHome(), env };
}
