import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernStdio } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { createTempDirectory, winnowBin } from '../../support/paths.ts';

export const CLIENT_INFO = { name: 'test', version: '1' };

export interface WrapOptions {
  home?: string;
  env?: Record<string, string>;
}

/** Disables filtering, so that results can be compared in full. */
export function createUnfilteredHome() {
  const home = createTempDirectory();
  writeFileSync(join(home, 'config.json'), '{"filteringEnabled":false}');
  return home;
}

const createSpawnOptions = (args: string[], { home = createUnfilteredHome(), env }: WrapOptions) => ({
  command: process.execPath,
  args: [winnowBin, 'wrap', ...args],
  env: { ...(process.env as Record<string, string>), WINNOW_HOME: home, ...env },
  stderr: 'pipe' as const,
});

/** Connects a version 1 SDK client to `winnow wrap`. */
export async function connectClient(args: string[], options: WrapOptions = {}, client = new Client(CLIENT_INFO)) {
  const transport = new StdioClientTransport(createSpawnOptions(args, options));
  const output = { log: '', notifications: [] as string[] };
  transport.stderr?.on('data', (chunk) => (output.log += chunk));
  client.fallbackNotificationHandler = async ({ method }) => void output.notifications.push(method);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return Object.assign(client, { output });
}

export async function connectModernClient(
  args: string[],
  mode: any = { pin: '2026-07-28' },
  options: WrapOptions = {},
) {
  const client = new ModernClient(CLIENT_INFO, { versionNegotiation: { mode } });
  onTestFinished(() => client.close());
  await client.connect(new ModernStdio(createSpawnOptions(args, options)));
  return client;
}

/** Connects a client that exchanges raw lines, for messages that the SDK would round or reject. */
export async function connectRawClient(args: string[], options: WrapOptions = {}) {
  const { command, args: argv, env } = createSpawnOptions(args, options);
  const child = spawn(command, argv, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => void child.stdin.end());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const sendRequest = async (line: string): Promise<string> => {
    child.stdin.write(`${line}\n`);
    return (await lines.next()).value;
  };
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: CLIENT_INFO };
  await sendRequest(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }));
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return sendRequest;
}

export const runWinnow = (args: string[], home: string, input: string | Readable = '') =>
  execa(process.execPath, [winnowBin, ...args], { env: { WINNOW_HOME: home }, input, reject: false });

export const callTool = (client: any, name: string, args: object = {}): Promise<any> =>
  client.callTool({ name, arguments: args });

export const getResultText = (result: any): string => result.content.map((block: any) => block.text).join('');

export const listToolNames = async (client: any): Promise<string[]> =>
  (await client.listTools()).tools.map((tool: any) => tool.name).filter((name: string) => name !== 'winnow_query');

export const waitUntil = <T>(read: () => T) => expect.poll(read, { timeout: 60_000 });
