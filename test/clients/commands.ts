// Configures a test host through the built command and the entries that it writes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { CLIENTS } from '../../src-core/clients/catalog.ts';
import type { HostEnvironment } from '../../src-core/clients/index.ts';
import { winnowBin } from '../support/paths.ts';
import { getServerScriptPath } from '../upstreams/support/everything.ts';
import { writeTestFile } from './host.ts';

export const getEnvironment = ({ env, winnowHome }: HostEnvironment) => ({
  ...env,
  WINNOW_HOME: winnowHome,
  HF_HUB_OFFLINE: '1',
});

/** Returns a function that runs Winnow's command on `host`. The second parameter overrides the built command. */
export const createCommandRunner =
  (host: HostEnvironment, [program, ...leadingArgs] = [process.execPath, winnowBin]) =>
  (...args: string[]) =>
    execa(program!, [...leadingArgs, ...args], {
      env: getEnvironment(host),
      extendEnv: false,
      cwd: host.userHome,
      stdin: 'ignore',
      reject: false,
    });

export const QUESTION = 'who lives in Zanzibar';
export const ANSWER = 'person 2345';

/** Writes a JSON file far above the filtering threshold, and returns an entry for the filesystem server that reads it. */
export function createPeopleFixture({ userHome }: HostEnvironment) {
  const people = Array.from({ length: 3000 }, (_, id) => ({
    id,
    name: `person ${id}`,
    city: id === 2345 ? 'Zanzibar' : 'Oslo',
  }));
  const original = JSON.stringify(people, null, 1);
  const directory = join(userHome, 'my files');
  const path = writeTestFile(join(directory, 'people.json'), original);
  const entry = {
    command: process.execPath,
    args: [getServerScriptPath('filesystem'), directory],
    env: { HF_HUB_OFFLINE: '1' },
  };
  return { path, original, entry };
}

export async function connectToEntry(entry: { command: string; args?: string[]; env?: any }) {
  const client = new Client({ name: 'claude-ai', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...entry, cwd: '/', stderr: 'ignore' }));
  await client.listTools();
  return client;
}

/** Spawns the entry as Claude Desktop does: in `/`, with few variables and none of the user's tools on the PATH. */
export function connectAsClaudeDesktop(host: HostEnvironment, name: string) {
  const entry = JSON.parse(readFileSync(CLIENTS['claude-desktop'].getConfigPath(host), 'utf8')).mcpServers[name];
  const env = { HOME: host.userHome, PATH: host.userHome, HF_HUB_OFFLINE: '1', ...entry.env };
  return connectToEntry({ ...entry, env });
}
