import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished, vi } from 'vitest';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { readLoggedCalls } from '../support/activity.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';
import { QUESTION } from './samples.ts';

interface CallOptions {
  intent?: string;
  tool?: string;
  signal?: AbortSignal;
  extraArguments?: object;
}

/** Starts the built `winnow wrap` around the chat server. The default timeout is long enough never to expire. */
export async function startWrappedChat(
  llmProvider: string,
  llmConfig: object,
  environment: Record<string, string> = {},
) {
  const home = createTempDirectory();
  const callLog = join(createTempDirectory(), 'calls.jsonl');
  writeFileSync(callLog, '');
  updateSettings(home, { embeddedModel: false, llmProvider, llmConfig: { timeoutMs: 40_000, ...llmConfig } });

  const server = [process.execPath, join(import.meta.dirname, 'chat-server.ts'), callLog];
  const client = new Client({ name: 'claude-ai', version: '1.0.0' });
  onTestFinished(() => client.close());
  const transport = new StdioClientTransport({
    stderr: 'pipe',
    command: process.execPath,
    args: [winnowBin, 'wrap', '--name', 'chat', '--', ...server],
    env: { ...process.env, WINNOW_HOME: home, ...environment },
  });
  let log = '';
  transport.stderr?.on('data', (chunk: Buffer) => (log += chunk.toString()));
  await client.connect(transport);
  await client.listTools();

  let calls = 0;
  return {
    home,
    getLog: () => log,
    close: () => client.close(),
    /** Returns the reply's text. Each call uses a new channel, to avoid hits in the decision cache. */
    callTool: async ({ intent = QUESTION, tool = 'list_messages', signal, extraArguments }: CallOptions = {}) => {
      const call = { name: tool, arguments: { channel: `c${++calls}`, ...extraArguments, intent } };
      const { content } = (await client.callTool(call, undefined, { signal })) as CallToolResult;
      const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
      return text.replaceAll(/wn_\w{8}/g, 'HANDLE');
    },
    /** Returns the arguments of each call that the server has received. */
    readReceivedArguments: () => (readFileSync(callLog, 'utf8').match(/.+/g) ?? []).map((line) => JSON.parse(line)),
    /** Waits for `count` history rows, and returns their `llmFailure` values, oldest first. */
    waitForFailures: (count: number) =>
      vi.waitUntil(async () => {
        const logged = await readLoggedCalls(home);
        return logged.length >= count && logged.map(({ llmFailure }) => llmFailure).reverse();
      }, 60_000),
  };
}
