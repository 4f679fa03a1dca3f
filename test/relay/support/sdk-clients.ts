import { join } from 'node:path';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { projectRoot, createTempDirectory, winnowBin } from '../../support/paths.ts';

const INFO = { name: 'claude-ai', version: '1.0.0' };

export const getReferenceServerArgs = (name: string, ...args: string[]) => [
  join(projectRoot, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
  ...args,
];

export const createWrapArgs = (server: string[], home = createTempDirectory()) =>
  [winnowBin, 'wrap', '--home', home, '--', process.execPath].concat(server);

export const createLegacyClient = (capabilities = {}): any => new LegacyClient(INFO, { capabilities });

/** It probes for the 2026-07-28 revision, and falls back to `initialize`. */
export const createModernClient = (capabilities = {}): any =>
  new ModernClient(INFO, { capabilities, versionNegotiation: { mode: 'auto' } });

export async function connect(client: any, args: string[], env: Record<string, string> = {}) {
  const Transport = client instanceof LegacyClient ? LegacyTransport : ModernTransport;
  const { NODE_COMPILE_CACHE = '' } = process.env;
  const parameters = { command: process.execPath, args, env: { HF_HUB_OFFLINE: '1', NODE_COMPILE_CACHE, ...env } };
  await client.connect(new Transport({ ...parameters, stderr: 'ignore' }));
  await client.listTools();
  return client;
}
