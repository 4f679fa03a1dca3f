// Claude Desktop's extensions. Their layout is undocumented, so these files are only ever read.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import which from 'which';
import { z } from 'zod';
import type { ClientExtension } from '../api/clients.ts';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import type { HostEnvironment } from './catalog.ts';
import { readConfig } from './config/file.ts';
import { parseJsonConfig } from './config/json.ts';
import type { Entry } from './entries.ts';
import { findVariablesDroppedByShell } from './launcher/launcher.ts';

const EXTENSIONS_DIRECTORY = 'Claude Extensions';
const SETTINGS_DIRECTORY = 'Claude Extensions Settings';
const ENCRYPTED_PREFIX = '__encrypted__';
/** Manifests do not always mark a credential as `sensitive`. */
const SECRET_NAME_PATTERN = /(key|token|secret|password|passwd|credentials?)$/i;
const VARIABLE_PATTERN = /\$\{([^}]+)\}/g;
const MAX_NAME_LENGTH = 64;

const scalarSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const valueSchema = z.union([scalarSchema, z.array(scalarSchema)]).nullish();
const launchSchema = z.object({
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
});
const optionSchema = z.object({
  sensitive: z.boolean().optional(),
  required: z.boolean().optional(),
  multiple: z.boolean().optional(),
  default: valueSchema,
});
const manifestSchema = z.object({
  name: z.string().min(1),
  display_name: z.string().optional(),
  server: z.object({
    mcp_config: launchSchema.extend({ platform_overrides: z.record(z.string(), launchSchema).optional() }).optional(),
  }),
  user_config: z.record(z.string(), optionSchema).default({}),
});
const settingsSchema = z.object({
  isEnabled: z.boolean().default(true),
  userConfig: z.record(z.string(), valueSchema).default({}),
});

type Manifest = z.infer<typeof manifestSchema>;
type UserConfig = z.infer<typeof settingsSchema>['userConfig'];
/** Maps a variable's name to its value, which is undefined for an optional setting that the user left empty. */
type Variables = Map<string, string | string[] | undefined>;

export interface Extension extends ClientExtension {
  /** The equivalent entry. Set when `state` is `available`. */
  server?: { name: string; argv: string[]; env: Record<string, string> };
}

const createSkipError = (reason: string): WinnowError => new WinnowError('extension-unavailable', reason);

function listExtensionIds(configPath: string): string[] {
  const directory = join(dirname(configPath), EXTENSIONS_DIRECTORY);
  if (!existsSync(directory)) return [];
  const children = readdirSync(directory, { withFileTypes: true });
  return children.flatMap((child) => (child.isFile() || child.name.startsWith('.') ? [] : child.name)).sort();
}

/** Never throws: an unreadable file yields the state `unavailable`. `entries` are those of the file at `configPath`. */
export function listExtensions(host: HostEnvironment, configPath: string, entries: Entry[]): Extension[] {
  try {
    return listExtensionIds(configPath).map((id) => readExtension(host, dirname(configPath), id, entries));
  } catch (error) {
    const reason = `The directory cannot be read (${getErrorMessage(error)}).`;
    return [{ id: EXTENSIONS_DIRECTORY, name: EXTENSIONS_DIRECTORY, disabled: false, state: 'unavailable', reason }];
  }
}

/** Returns the paths that change when an extension is installed, removed or switched. */
export function listExtensionPaths(configPath: string, extensions: ClientExtension[]): string[] {
  const settingsDirectory = join(dirname(configPath), SETTINGS_DIRECTORY);
  const settingsPaths = extensions.map(({ id }) => join(settingsDirectory, `${id}.json`));
  return [join(dirname(configPath), EXTENSIONS_DIRECTORY), settingsDirectory, ...settingsPaths];
}

function readExtension(host: HostEnvironment, dataDirectory: string, id: string, entries: Entry[]): Extension {
  const directory = join(dataDirectory, EXTENSIONS_DIRECTORY, id);
  const summary = { id, name: id, disabled: false };
  try {
    const manifestPath = join(directory, 'manifest.json');
    if (!existsSync(manifestPath)) throw createSkipError('It has no manifest.json.');
    const manifest = readJsonFile(manifestPath, manifestSchema, 'manifest.json');
    summary.name = manifest.display_name || manifest.name;
    const settings = readJsonFile(
      join(dataDirectory, SETTINGS_DIRECTORY, `${id}.json`),
      settingsSchema,
      'settings file',
    );
    summary.disabled = !settings.isEnabled;

    const server = createServer(host, directory, manifest, settings.userConfig);
    const existing = entries.find((entry) => entry.id === server.name);
    if (!existing) return { ...summary, state: 'available', server: resolveProgram(host, server) };
    const existingArgs = existing.argv.slice((existing.original?.index ?? -1) + 2);
    if (existing.kind === 'command' && isDeepStrictEqual(existingArgs, server.argv.slice(1)))
      return { ...summary, state: 'added', entryName: server.name };
    throw createSkipError(`A server named "${server.name}" already exists, with other arguments.`);
  } catch (error) {
    return { ...summary, state: 'unavailable', reason: getErrorMessage(error) };
  }
}

/** A missing file is an empty object. An error message names a line or a key, and never a value. */
function readJsonFile<Schema extends z.ZodType>(path: string, schema: Schema, label: string): z.infer<Schema> {
  try {
    return schema.parse(readConfig(path, parseJsonConfig).document.value);
  } catch (error) {
    const problem =
      error instanceof z.ZodError
        ? `"${error.issues[0]?.path.join('.')}" is missing or invalid`
        : getErrorMessage((error as Error).cause);
    throw createSkipError(`Its ${label} cannot be read (${problem}).`);
  }
}

type Server = NonNullable<Extension['server']>;

function createServer(host: HostEnvironment, directory: string, manifest: Manifest, userConfig: UserConfig): Server {
  const defaults = manifest.server.mcp_config;
  const override = defaults?.platform_overrides?.[host.platform];
  const { command, args = [] } = { ...defaults, ...override };
  const env = Object.entries({ ...defaults?.env, ...override?.env });
  const variables = createVariables(host, directory, manifest, userConfig);
  if (!command) throw createSkipError('It names no command, so only Claude Desktop can start it.');

  const isUnset = (text: string): boolean => {
    const names = [...text.matchAll(VARIABLE_PATTERN)].map(([, name = '']) => name);
    return names.some((name) => variables.has(name) && variables.get(name) === undefined);
  };
  const expandArgument = (text: string): string | string[] => {
    const value = variables.get(/^\$\{([^}]+)\}$/.exec(text)?.[1] ?? '');
    return Array.isArray(value) ? value : expandVariables(text, variables);
  };
  const setVariables = env.filter(([, value]) => !isUnset(value));
  const secretName = setVariables.find(([name, value]) => value && SECRET_NAME_PATTERN.test(name))?.[0];
  if (secretName) throw createSecretError(secretName);
  const droppedNames = findVariablesDroppedByShell(
    setVariables.map(([name]) => name),
    host.platform,
  );
  if (droppedNames.length > 0)
    throw createSkipError(`The system's shell would not pass ${droppedNames.join(', ')} on to it.`);
  return {
    name:
      manifest.name
        .replaceAll(/[^\w-]+/g, '-')
        .replace(/^[-_]+/, '')
        .slice(0, MAX_NAME_LENGTH) || 'extension',
    argv: [expandVariables(command, variables), ...args.flatMap(expandArgument)],
    env: Object.fromEntries(setVariables.map(([name, value]) => [name, expandVariables(value, variables)])),
  };
}

const createSecretError = (name: string): WinnowError =>
  createSkipError(`It holds a secret (${name}), which Winnow does not copy into a settings file.`);

function createVariables(
  { userHome }: HostEnvironment,
  directory: string,
  manifest: Manifest,
  config: UserConfig,
): Variables {
  const variables: Variables = new Map([
    ['__dirname', directory],
    ['HOME', userHome],
    ['DESKTOP', join(userHome, 'Desktop')],
    ['DOCUMENTS', join(userHome, 'Documents')],
    ['DOWNLOADS', join(userHome, 'Downloads')],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  for (const key of new Set([...Object.keys(manifest.user_config), ...Object.keys(config)])) {
    const { sensitive, required, multiple, default: defaultValue } = manifest.user_config[key] ?? {};
    const value = config[key] ?? expandDefault(defaultValue, variables) ?? (multiple ? [] : undefined);
    const items = [value ?? []].flat().filter(Boolean);
    const isSecret =
      sensitive || SECRET_NAME_PATTERN.test(key) || items.some((item) => item.startsWith(ENCRYPTED_PREFIX));
    if (items.length > 0 && isSecret) throw createSecretError(key);
    if (items.length === 0 && required) throw createSkipError(`Its setting "${key}" has no value yet.`);
    variables.set(`user_config.${key}`, isSecret ? undefined : value);
  }
  return variables;
}

function expandDefault(value: UserConfig[string], variables: Variables): UserConfig[string] {
  if (Array.isArray(value)) return value.map((item) => expandVariables(item, variables));
  return value && expandVariables(value, variables);
}

function expandVariables(text: string, variables: Variables): string {
  return text.replaceAll(VARIABLE_PATTERN, (reference, name: string) => {
    const value = variables.get(name);
    if (typeof value !== 'string') throw createSkipError(`It needs ${reference}, which has no single value.`);
    return value;
  });
}

/** Claude Desktop runs Node extensions on its own runtime, and its PATH may lack the user's. An entry needs a full path. */
function resolveProgram({ env }: HostEnvironment, server: Server): Server {
  const [command = '', ...args] = server.argv;
  const program = which.sync(command, { path: env['PATH'], nothrow: true });
  if (!program) throw createSkipError(`An ordinary entry needs "${command}", which was not found on this computer.`);
  return { ...server, argv: [program, ...args] };
}
