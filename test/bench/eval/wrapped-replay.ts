import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { winnowBin } from '../../support/paths.ts';
import type { Case } from './corpus.ts';

/** Claude Desktop's name. Winnow sizes its replies by client, and an unknown client gets the lowest limit. */
export const CLIENT_INFO = { name: 'claude-ai', version: '1.0.0' };

export type WrappedReplay = Awaited<ReturnType<typeof startWrappedReplay>>;

const getReplayArguments = (corpora: string[]) => [join(import.meta.dirname, 'replay-server.ts'), ...corpora];

/** Connects to the built `winnow wrap` in front of the replay server. A reply includes all model-visible text. */
export function startWrappedReplay(corpora: string[], home: string) {
  const args = [winnowBin, 'wrap', '--name', 'replay', '--', process.execPath, ...getReplayArguments(corpora)];
  return connectClient(args, { ...process.env, WINNOW_HOME: home });
}

export const startDirectReplay = (corpora: string[]) => connectClient(getReplayArguments(corpora));

async function connectClient(args: string[], env?: Record<string, string>) {
  const client = new Client(CLIENT_INFO);
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  const { tools } = await client.listTools();

  async function call(name: string, args: Record<string, unknown>) {
    const { content, structuredContent } = (await client.callTool({ name, arguments: args })) as CallToolResult;
    const texts = content.filter((block) => block.type === 'text').map((block) => block.text);
    return [...texts, ...(structuredContent ? [JSON.stringify(structuredContent)] : [])].join('\n');
  }

  return {
    call,
    /** Sends `intent` only if the tool's input schema declares it, as Claude does. */
    ask: (entry: Case, intent: string) => {
      const takesIntent = tools.find((tool) => tool.name === entry.tool)?.inputSchema.properties?.intent;
      return call(entry.tool, { ...entry.arguments, ...(takesIntent && { intent }) });
    },
    close: () => client.close(),
  };
}
