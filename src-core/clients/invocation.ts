import { sep } from 'node:path';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { isJsonObject } from '../common/json.ts';
import type { ClientDescription, HostEnvironment } from './catalog.ts';
import type { Entry } from './entries.ts';

/** The process that the client would spawn for an entry. */
export interface Invocation {
  argv: string[];
  env: Record<string, string>;
  cwd: string | undefined;
  /** Variables that only the client can resolve, such as `${input:token}`. */
  unresolved: string[];
}

/** Returns a function that expands variables as `client` does, and adds the references without a value to `unresolved`. */
export function createVariableExpander(
  client: ClientDescription,
  host: HostEnvironment,
  unresolved = new Set<string>(),
): (text: string) => string {
  const variables: NodeJS.ProcessEnv = { ...host.env, userHome: host.userHome, pathSeparator: sep, '/': sep };
  return (text) => {
    if (!client.variablePattern) return text;
    const tildeExpanded = client.expandsTilde ? text.replace(/^~(?=$|[/\\])/, () => host.userHome) : text;
    return tildeExpanded.replace(client.variablePattern, (reference: string, ...rest: unknown[]) => {
      const { name, bare, fallback } = rest.at(-1) as Record<string, string | undefined>;
      const value = variables[name ?? bare ?? ''] ?? fallback;
      if (value === undefined) unresolved.add(reference);
      return value ?? reference;
    });
  };
}

export function resolveInvocation(
  { argv, settings }: Entry,
  client: ClientDescription,
  host: HostEnvironment,
): Invocation {
  const unresolved = new Set<string>(settings['envFile'] === undefined ? [] : ['envFile']);
  const expandVariables = createVariableExpander(client, host, unresolved);
  const { env, env_vars: forwarded, cwd } = settings;
  const isInherited = (name: string): boolean =>
    client.passesEnvironment || name in defaultEnvironment || (Array.isArray(forwarded) && forwarded.includes(name));
  const defaultEnvironment = getDefaultEnvironment();
  const inherited = Object.entries(host.env).filter(([name, value]) => value !== undefined && isInherited(name));
  const entryVariables = Object.entries(isJsonObject(env) ? env : {}).map(([name, value]) => [
    name,
    expandVariables(String(value)),
  ]);
  return {
    argv: argv.map(expandVariables),
    env: Object.fromEntries([...inherited, ...entryVariables]) as Record<string, string>,
    cwd: typeof cwd === 'string' ? expandVariables(cwd) : undefined,
    unresolved: [...unresolved],
  };
}
