import { isDeepStrictEqual } from 'node:util';
import type { ClientAction, ClientChange, EntryChange, RemoteServer } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import type { ClientDescription, HostEnvironment } from './catalog.ts';
import type { ConfigFile } from './config/file.ts';
import { applyEdits, type ConfigDocument, type Edit } from './config/format.ts';
import { parseEntries, getLauncherOptions, type Entry, getRemoteOptions } from './entries.ts';
import { replaceCommand, unwrapEntry, wrapEntry } from './entry-edits.ts';
import { findSignInUrl } from './entry-sign-in.ts';
import { listExtensions } from './extensions.ts';
import { getLauncherPath } from './launcher/launcher.ts';
import { unwrapRemoteEntry, wrapRemoteEntry } from './remote-edits.ts';
import { hasAuthorization, parseRemoteSettings } from './remote-entry.ts';

export interface Plan extends Pick<ClientChange, 'changes' | 'skipped'> {
  text: string;
  /** The entries after the change. */
  entries: Entry[];
}

/** One entry's change: the text edits, and the settings that they must produce. */
interface Step {
  entry: Pick<Entry, 'id' | 'name' | 'path'> & Partial<Pick<Entry, 'argv' | 'remote' | 'isWrapped'>>;
  edits: Edit[];
  settings: JsonObject | undefined;
  note?: string;
}

interface Context {
  host: HostEnvironment;
  configPath: string;
  client: ClientDescription;
  document: ConfigDocument;
  entries: Entry[];
  launcher: string;
}

export function planChange(
  host: HostEnvironment,
  client: ClientDescription,
  file: ConfigFile,
  action: ClientAction,
): Plan {
  const { document } = file;
  const entries = parseEntries(document.value, client, host);
  const context = { host, configPath: file.path, client, document, entries, launcher: getLauncherPath(host) };
  const { steps, skipped } = planSteps(context, action);
  if (steps.length === 0) return { text: document.text, changes: [], skipped, entries };

  const text = applyEdits(
    document.text,
    steps.flatMap(({ edits }) => edits),
  );
  const value = parseAndVerify(context, text, steps);
  if (!value) {
    const names = steps.map(({ entry }) => entry.name).join(', ');
    const message = `${file.path} is laid out in a way that Winnow cannot edit safely (${names}). Nothing was changed.`;
    throw new WinnowError('config-layout', message);
  }
  return {
    text,
    changes: steps.map((step) => describeStep(step, client)),
    skipped,
    entries: parseEntries(value, client, host),
  };
}

function planSteps(context: Context, action: ClientAction): { steps: Step[]; skipped: Plan['skipped'] } {
  if (action.type === 'add-remote') return { steps: planAddRemote(context, action.server), skipped: [] };
  if (action.type === 'remove-remote') return { steps: planRemoveRemote(context, action.name), skipped: [] };
  if (action.type === 'add-extension') return { steps: planAddExtension(context, action.id), skipped: [] };

  const selected = action.entries ? action.entries.map((id) => getEntryById(context, id)) : context.entries;
  const isConnecting = action.type === 'connect';
  const skipped = selected.flatMap(({ id, name, isAdded, reason }) => {
    const keepReason = isAdded ? 'Winnow added it and it has no original, so it stays until you remove it.' : undefined;
    const skipReason = isConnecting ? reason : keepReason;
    return skipReason ? [{ id, name, reason: skipReason }] : [];
  });
  return { steps: selected.flatMap((entry) => (isConnecting ? planConnect : planDisconnect)(context, entry)), skipped };
}

export function getEntryById({ client, entries }: Pick<Context, 'client' | 'entries'>, id: string): Entry {
  const entry = entries.find((candidate) => candidate.id === id);
  if (entry) return entry;
  const availableIds = entries.length > 0 ? `It has: ${entries.map((other) => other.id).join(', ')}.` : 'It has none.';
  throw new WinnowError('unknown-entry', `${client.name} has no server named "${id}". ${availableIds}`);
}

const getArgs = ({ settings }: Entry): unknown[] => (Array.isArray(settings['args']) ? settings['args'] : []);

function planConnect(context: Context, entry: Entry): Step[] {
  const { client, document, launcher } = context;
  const { path, argv, settings, remote } = entry;
  if (entry.reason || argv[0] === launcher) return [];
  if (entry.isWrapped) {
    return [{ entry, edits: replaceCommand(document, path, launcher), settings: { ...settings, command: launcher } }];
  }
  if (remote) {
    const note = hasAuthorization(remote, settings) ? undefined : formatSignInNote(context, entry);
    return [{ entry, ...wrapRemoteEntry(document, client, entry, remote, launcher), note }];
  }
  const options = getLauncherOptions(entry);
  const args = [...options, argv[0], ...getArgs(entry)];
  return [
    { entry, edits: wrapEntry(document, path, launcher, options), settings: { ...settings, command: launcher, args } },
  ];
}

function formatSignInNote({ client, host }: Context, entry: Entry): string {
  const url = findSignInUrl(entry, client, host) ?? 'URL';
  return `Winnow cannot use a sign-in that ${client.name} holds. If this server needs one, sign in once more, in Winnow or with: winnow login ${url}`;
}

function planDisconnect({ client, document }: Context, entry: Entry): Step[] {
  if (entry.remote && entry.isWrapped) return [{ entry, ...unwrapRemoteEntry(document, client, entry, entry.remote) }];
  if (!entry.original) return [];
  const { index, hadNoArgs } = entry.original;
  const [command, ...args] = getArgs(entry).slice(index);
  const { args: _wrapped, ...others } = entry.settings;
  const settings = { ...others, command, ...(hadNoArgs ? {} : { args }) };
  return [{ entry, edits: unwrapEntry(document, entry.path, index, hadNoArgs), settings }];
}

function planAddRemote({ client, document, entries, launcher }: Context, server: RemoteServer): Step[] {
  const { name } = server;
  const args = getRemoteOptions(server);
  const existing = entries.find(({ id }) => id === name);
  if (isDeepStrictEqual(existing?.argv, [launcher, ...args])) return [];
  if (existing) {
    throw new WinnowError('name-taken', `${client.name} already has a server named "${name}". Choose another name.`);
  }
  const settings = { ...client.newEntry, command: launcher, args };
  const entry = { id: name, name, path: [client.serversKey, name] };
  return [{ entry, edits: document.addEntry(client.serversKey, name, settings), settings }];
}

function planAddExtension({ host, configPath, client, document, entries, launcher }: Context, id: string): Step[] {
  const extensions = client.hasExtensions ? listExtensions(host, configPath, entries) : [];
  const extension = extensions.find((candidate) => candidate.id === id);
  if (!extension) {
    const availableIds = extensions.map((other) => other.id).join(', ') || 'none';
    throw new WinnowError('unknown-extension', `${client.name} has no extension "${id}". It has: ${availableIds}.`);
  }
  if (extension.state === 'added') return [];
  if (!extension.server)
    throw new WinnowError('extension-unavailable', `No entry can replace ${extension.name}. ${extension.reason}`);
  const { name, argv, env } = extension.server;
  const settings = {
    command: launcher,
    args: ['--name', name, '--', ...argv],
    ...(Object.keys(env).length > 0 && { env }),
  };
  const advice = extension.disabled
    ? 'Leave the extension switched off'
    : `Switch ${extension.name} off in ${client.name}, under Settings > Extensions, or its tools appear twice`;
  const note = `${advice}. Keep it installed, since the entry runs its files.`;
  const entry = { id: name, name, path: [client.serversKey, name] };
  return [{ entry, edits: document.addEntry(client.serversKey, name, settings), settings, note }];
}

function planRemoveRemote(context: Context, name: string): Step[] {
  const entry = getEntryById(context, name);
  if (!entry.isAdded) {
    throw new WinnowError(
      'not-added',
      `Winnow did not add "${name}", so it will not remove it. Disconnect it instead.`,
    );
  }
  return [{ entry, edits: context.document.removeEntry(entry.path), settings: undefined }];
}

/** Omits the query of a URL, which may contain an API key. */
const describeUrl = (url: string): string[] => [url.replace(/\?.*/s, '?…')];

function describeStep({ entry, settings, note }: Step, client: ClientDescription): EntryChange {
  const { id, name, argv, remote, isWrapped } = entry;
  const restored = settings && parseRemoteSettings(settings, client);
  return {
    id,
    name,
    note,
    before: remote && !isWrapped ? describeUrl(remote.url) : argv,
    after: restored
      ? describeUrl(restored.url)
      : settings && [settings['command'], settings['args'] ?? []].flat().map(String),
  };
}

/** Parses the edited `text`. Returns undefined if it is invalid, or differs from the original by more than `steps`. */
function parseAndVerify({ client, document }: Context, text: string, steps: Step[]): JsonObject | undefined {
  try {
    const { value } = client.format(text);
    // A TOML file has no servers table once its last server is removed.
    const normalizeConfig = (config: JsonObject): JsonObject => structuredClone({ [client.serversKey]: {}, ...config });
    const expected = normalizeConfig(document.value);
    for (const { entry, settings } of steps) {
      const parent = entry.path.slice(0, -1).reduce<unknown>((object, key) => (object as JsonObject)[key], expected);
      if (!isJsonObject(parent)) return undefined;
      if (settings) parent[entry.name] = structuredClone(settings);
      else delete parent[entry.name];
    }
    return isDeepStrictEqual(normalizeConfig(value), expected) ? value : undefined;
  } catch {
    return undefined;
  }
}
