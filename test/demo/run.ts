// Reads one file through the real filesystem server, first directly and then through Winnow.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { SAMPLE_INTENTS } from '../../src-core/api/engine-app-service.ts';
import { createSampleText } from '../../src-core/engine-server/sample.ts';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { CLIENT_INFO } from '../bench/eval/wrapped-replay.ts';
import { winnowBin } from '../support/paths.ts';

const PREVIEW_LINE_COUNT = 12;
const server = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'));
const directory = realpathSync(mkdtempSync(join(tmpdir(), 'winnow-demo-')));
const path = join(directory, 'tickets.json');
const clients: Client[] = [];

async function connectClient(...args: string[]) {
  const client = new Client(CLIENT_INFO);
  clients.push(client);
  // The demo does not write to the user's history, and downloads nothing.
  const env = { WINNOW_HOME: join(directory, '.winnow'), HF_HUB_OFFLINE: '1' };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));
  await client.listTools();
  return async (name: string, input: Record<string, unknown>) => {
    const { content } = await client.callTool({ name, arguments: input });
    return (content as { text: string }[]).map(({ text }) => text).join('\n');
  };
}

const formatTokenCount = (text: string) => `${countTokens(text).toLocaleString('en')} tokens`;
const printSection = (title: string, text: string) => console.log(`\n${title}\n\n${text.replaceAll(/^/gm, '    ')}`);

try {
  writeFileSync(path, createSampleText());
  const [intent] = SAMPLE_INTENTS;
  const [direct, winnow] = await Promise.all([
    connectClient(server, directory),
    connectClient(winnowBin, 'wrap', '--', process.execPath, server, directory),
  ]);
  console.log(`Claude reads a file of made-up support tickets to answer: ${intent.split(' |')[0]}`);

  const before = await direct('read_text_file', { path });
  const lines = before.split('\n');
  const rest = `… and ${(lines.length - PREVIEW_LINE_COUNT).toLocaleString('en')} more lines`;
  printSection(
    `Before, straight from the server: ${formatTokenCount(before)}`,
    [...lines.slice(0, PREVIEW_LINE_COUNT), rest].join('\n'),
  );

  const after = await winnow('read_text_file', { path, intent });
  const [handle] = /wn_\w{8}/.exec(after) ?? [];
  if (!handle) throw new Error('The result passed whole. Run "npm run build:core" and try again.');
  printSection(`After, through Winnow: ${formatTokenCount(after)}`, after);

  const query = { handle, sql: 'SELECT priority, count(*) FROM result GROUP BY 1' };
  const counts = await winnow('winnow_query', query);
  printSection(`The rest is one call away. winnow_query ${JSON.stringify(query)}: ${formatTokenCount(counts)}`, counts);
} finally {
  await Promise.all(clients.map((client) => client.close()));
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
