import type { ClientEntry, RemoteServer } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { parseAddress } from '../system/network-address.ts';
import type { ClientDescription, HostEnvironment } from './catalog.ts';
import { isLauncher, findVariablesDroppedByShell, findBatchSkipReason } from './launcher/launcher.ts';
import {
  findRemoteSkipReason,
  hasAuthorization,
  parseRemoteArguments,
  parseRemoteSettings,
  toObject,
  type RemoteSettings,
} from './remote-entry.ts';

/** A server entry in a client's config file. */
export interface Entry extends Omit<ClientEntry, 'state' | 'signInUrl'> {
  path: string[];
  settings: JsonObject;
  /** The command, then its arguments. */
  argv: string[];
  /** The entry's command is a launcher, possibly from another WINNOW_HOME. */
  isWrapped: boolean;
  /** Set for a wrapped command. `index` is the position of the original command in `args`. */
  original?: { index: number; hadNoArgs: boolean };
  /** Set for a client's own URL entry, connected or not. */
  remote?: RemoteSettings;
}

/** The `--name=NAME` form records that the entry had no `args`, and survives the client rewriting the file. */
export function getLauncherOptions({ name, settings }: Entry): string[] {
  return settings['args'] === undefined ? [`--name=${name}`, '--'] : ['--name', name, '--'];
}

export function parseEntries(config: JsonObject, client: ClientDescription, host: HostEnvironment): Entry[] {
  const { serversKey, projectsKey } = client;
  const parseServers = (parent: unknown, parentPath: string[], project?: string): Entry[] =>
    getObjectEntries(isJsonObject(parent) && parent[serversKey]).map(([name, settings]) => ({
      id: project === undefined ? name : `${name} (${project})`,
      name,
      project,
      path: [...parentPath, serversKey, name],
      ...parseSettings(isJsonObject(settings) ? settings : {}, client, host),
    }));
  const projectEntries = projectsKey
    ? getObjectEntries(config[projectsKey]).flatMap(([directory, project]) =>
        parseServers(project, [projectsKey, directory], directory),
      )
    : [];
  return skipDuplicateSignIns([...parseServers(config, []), ...projectEntries]);
}

/** Two entries of one scope with the same URL usually stand for two accounts, but Winnow stores one sign-in per URL. */
function skipDuplicateSignIns(entries: Entry[]): Entry[] {
  const candidates = entries.filter(
    ({ remote, reason, settings }) => remote && !reason && !hasAuthorization(remote, settings),
  );
  const groups = Map.groupBy(candidates, ({ project, target }) => JSON.stringify([project, target]));
  const reasons = new Map<Entry, string>();
  for (const group of groups.values()) {
    const owner = group.find(({ isWrapped }) => isWrapped) ?? group[0];
    for (const entry of group.filter((other) => other !== owner && !other.isWrapped))
      reasons.set(entry, `It has the same address as "${owner?.name}", and Winnow keeps one sign-in for each address.`);
  }
  return entries.map((entry) => ({ ...entry, reason: reasons.get(entry) ?? entry.reason }));
}

const getObjectEntries = (value: unknown): [string, unknown][] => (isJsonObject(value) ? Object.entries(value) : []);

function parseSettings(
  settings: JsonObject,
  client: ClientDescription,
  host: HostEnvironment,
): Omit<Entry, 'id' | 'name' | 'path'> {
  const { command, args } = settings;
  const argv = typeof command === 'string' ? [command, ...(Array.isArray(args) ? args.map(String) : [])] : [];
  const common = { settings, argv, disabled: settings['disabled'] === true || settings['enabled'] === false };
  if (!isLauncher(argv[0] ?? '')) {
    const remote = parseRemoteSettings(settings, client);
    if (remote) {
      const reason = findRemoteSkipReason(settings, remote, client);
      return { ...common, kind: 'url', target: remote.url, isWrapped: false, remote, reason };
    }
    return {
      ...common,
      kind: 'command',
      target: formatCommandLine(argv),
      isWrapped: false,
      reason: findSkipReason(settings, argv, client, host),
    };
  }

  const options = argv.slice(1);
  const separatorIndex = options.indexOf('--', options[0] === '--name' ? 2 : 0);
  if (separatorIndex >= 0 && separatorIndex + 1 < options.length) {
    const hadNoArgs = options[0]?.startsWith('--name=') === true && separatorIndex + 2 === options.length;
    const target = formatCommandLine(options.slice(separatorIndex + 1));
    const reason = findBatchSkipReason(options, host);
    return {
      ...common,
      kind: 'command',
      target,
      reason,
      isWrapped: true,
      original: { index: separatorIndex + 1, hadNoArgs },
    };
  }
  const remote = parseRemoteArguments(options, toObject(settings['env']));
  if (remote) return { ...common, kind: 'url', target: remote.url, isWrapped: true, remote };
  const kind = options.includes('--mcpd') ? 'mcpd' : 'url';
  const flagIndex = options.indexOf(`--${kind}`);
  return {
    ...common,
    kind,
    target: flagIndex < 0 ? '' : (options[flagIndex + 1] ?? ''),
    isWrapped: true,
    isAdded: true,
  };
}

function findSkipReason(
  settings: JsonObject,
  argv: string[],
  client: ClientDescription,
  host: HostEnvironment,
): string | undefined {
  const { args, env, type } = settings;
  if (!argv[0]?.trim()) return 'It has no command.';
  if (typeof type === 'string' && type !== 'stdio') return `Its type is "${type}", not "stdio".`;
  if (args !== undefined && !Array.isArray(args)) return 'Its "args" is not a list.';
  if (
    argv.some((word, index) => /(^|[/\\])winnow(\.\w+)?$/.test(word) && /^(wrap|bridge)$/.test(argv[index + 1] ?? ''))
  ) {
    return 'It already runs through Winnow.';
  }
  const droppedVariables = findVariablesDroppedByShell(Object.keys(isJsonObject(env) ? env : {}), host.platform);
  if (droppedVariables.length > 0) return `The system's shell would not pass ${droppedVariables.join(', ')} on to it.`;
  return findBatchSkipReason(argv, host) ?? client.findSkipReason?.(settings);
}

/** Formats `words` for display. The result is not shell-escaped. */
export function formatCommandLine(words: string[]): string {
  return words.map((word) => (/^[^\s"\p{Cc}]+$/u.test(word) ? word : JSON.stringify(word))).join(' ');
}

/** Returns the launcher's arguments for a remote server. Process arguments are public, so a secret in `url` throws. */
export function getRemoteOptions({ name, kind, url }: RemoteServer): string[] {
  if (!/^[A-Za-z0-9][\w-]{0,63}$/.test(name)) {
    throw new WinnowError(
      'bad-name',
      'A server name holds up to 64 letters, digits, - and _, as every client accepts.',
    );
  }
  const address = parseAddress(url);
  if ([...address.searchParams.keys()].some((key) => /key|token|secret|password|auth/i.test(key))) {
    const message =
      'The address holds a secret, which other programs could read among the arguments. Send it in a header.';
    throw new WinnowError('secret-in-url', message);
  }
  return ['--name', name, `--${kind}`, url.trim()];
}
