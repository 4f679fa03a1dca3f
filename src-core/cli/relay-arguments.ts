import { parseArgs } from 'node:util';
import { getErrorMessage, WinnowError } from '../common/errors.ts';

export type ServerChoice =
  | { kind: 'command'; command: string; args: string[] }
  | { kind: 'url'; url: string; headers: string[] }
  /** When `url` is undefined, the `mcpdUrl` setting applies. */
  | { kind: 'mcpd'; url: string | undefined; headers: string[] };

export interface RelayArguments {
  name: string;
  home: string | undefined;
  server: ServerChoice;
}

const OPTIONS = {
  name: { type: 'string' },
  home: { type: 'string' },
  url: { type: 'string' },
  mcpd: { type: 'string' },
  header: { type: 'string', multiple: true },
  'url-env': { type: 'string' },
  'header-env': { type: 'string', multiple: true },
  'bearer-env': { type: 'string' },
  /** Read only by `winnow disconnect`. */
  restore: { type: 'string' },
} as const;

/** Programs and subcommands that run a server, and the names of entry files and their directories. */
const GENERIC_NAME_PATTERN =
  /^(?:npx|bunx|uvx|pipx|pnpm|yarn|npm|node|bun|deno|tsx|uv|python[\d.]*|py|java|dotnet|go|docker|podman|cmd|sh|bash|env|run|exec|dlx|tool|c|index|main|__main__|server|app|cli|mcp|dist|build|src|lib|bin|out|\.*)$/i;
const VALUE_OPTION_PATTERN =
  /^(?:-[evwr]|--(?:env|env-file|volume|mount|name|network|from|with|python|require|import))$/;

export function parseRelayArguments(argv: string[], env = process.env): RelayArguments {
  const separatorIndex = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [command, ...args] = argv.slice(separatorIndex + 1);
  const options = parseOptions(argv.slice(0, separatorIndex));
  const { name, home, mcpd, 'url-env': urlVariable } = options;
  const url = urlVariable === undefined ? options.url : env[urlVariable];
  if (urlVariable !== undefined && !url) throw createUsageError(`--url-env names ${urlVariable}, which is not set.`);
  const headers = listHeaderLines(options, env);
  const choices: ServerChoice[] = [];
  if (command) choices.push({ kind: 'command', command, args });
  if (url !== undefined) choices.push({ kind: 'url', url, headers });
  if (mcpd !== undefined) choices.push({ kind: 'mcpd', url: mcpd || undefined, headers });
  const [server] = choices;
  if (!server || choices.length > 1)
    throw createUsageError('Name one server: a command after --, or --url URL, or --mcpd.');
  if (command && headers.length > 0) throw createUsageError('--header goes with --url or --mcpd.');
  return { name: name || inferServerName(server), home, server };
}

type Options = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'];

/** Omits a `--header-env` whose variable is empty or unset, as Codex does. */
function listHeaderLines(options: Options, env: NodeJS.ProcessEnv): string[] {
  const { header = [], 'header-env': pairs = [], 'bearer-env': bearerVariable } = options;
  const variableLines = pairs.flatMap((pair) => {
    const [, name, variable] = /^([^=]+)=(\w+)$/.exec(pair) ?? [];
    if (!name || !variable) throw createUsageError('--header-env takes NAME=VARIABLE.');
    return env[variable] ? `${name}: \${${variable}}` : [];
  });
  return [...header, ...variableLines, ...(bearerVariable ? [`Authorization: Bearer \${${bearerVariable}}`] : [])];
}

function parseOptions(options: string[]): Options {
  const isBareMcpd = (option: string, index: number): boolean =>
    option === '--mcpd' && (options[index + 1]?.startsWith('--') ?? true);
  try {
    return parseArgs({
      args: options.map((option, index) => (isBareMcpd(option, index) ? '--mcpd=' : option)),
      options: OPTIONS,
    }).values;
  } catch (error) {
    throw createUsageError(`${getErrorMessage(error).split(/\.\s/)[0]}. The server's command goes after --.`);
  }
}

const createUsageError = (problem: string): WinnowError =>
  new WinnowError('usage', `${problem} See "winnow wrap --help".`);

function inferServerName(server: ServerChoice): string {
  if (server.kind === 'mcpd') return 'mcpd';
  if (server.kind === 'url') return URL.canParse(server.url) ? new URL(server.url).hostname : 'remote';
  const words = [server.command, ...server.args];
  const candidates = words
    .filter(
      (word, index) =>
        !word.startsWith('-') && !word.includes('=') && !VALUE_OPTION_PATTERN.test(words[index - 1] ?? ''),
    )
    .map((word) =>
      word.split(/[/\\]/).map((part) => part.replace(/(?<=.)[@:].*$|\.(?:[cm]?[jt]s|py|exe|cmd|jar|sh)$/i, '')),
    )
    // The directory of the executable does not identify the server.
    .flatMap((parts, index) => (index === 0 ? parts.slice(-1) : parts.reverse()));
  const candidate = candidates.find((part) => !GENERIC_NAME_PATTERN.test(part)) ?? 'server';
  return candidate.replace(/^(?:@|(?:mcp[-_])?(?:server[-_])?)|(?:[-_]mcp)?(?:[-_]server)?$/g, '') || candidate;
}
