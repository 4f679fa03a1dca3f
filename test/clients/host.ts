import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { ClientId } from '../../src-core/api/clients.ts';
import { CLIENTS } from '../../src-core/clients/catalog.ts';
import { installLauncher, type HostEnvironment } from '../../src-core/clients/index.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';

export function createHost(platform = process.platform, env: NodeJS.ProcessEnv = {}): HostEnvironment {
  const userHome = createTempDirectory();
  const winnowHome = join(userHome, 'winnow höme');
  return { platform, userHome, winnowHome, env: { PATH: process.env.PATH, HOME: userHome, ...env } };
}

/** Creates a host whose launcher runs the built command. */
export async function createInstalledHost(env?: NodeJS.ProcessEnv) {
  const host = createHost(process.platform, env);
  await installLauncher({ execPath: process.execPath, script: winnowBin, mode: 'wrap' }, host);
  return host;
}

export function writeTestFile(path: string, content: string | Uint8Array, mode?: number) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

export const writeConfig = (host: HostEnvironment, id: ClientId, content: string | Uint8Array) =>
  writeTestFile(CLIENTS[id].getConfigPath(host), content);

export const writeServers = (host: HostEnvironment, id: ClientId, servers: object) =>
  writeConfig(
    host,
    id,
    id === 'codex'
      ? stringify({ mcp_servers: servers })
      : JSON.stringify({ [CLIENTS[id].serversKey]: servers }, null, 2),
  );

export const SPECIAL_ARGUMENTS = [
  '',
  ' two  words ',
  '"',
  'say "hi"',
  "it's",
  '%PATH%',
  '100%',
  'a&b|c',
  '^caret',
  '!x!',
  '<in>',
  '(a;b,c=d)',
  '$HOME',
  '`id`',
  '*',
  '~',
  'line\nbreak\r\n',
  '\t',
  'C:\\dir\\',
  'C:\\a b\\',
  '\\\\"',
  'Ünï 日本 😀',
  '--',
  '--name',
];
