// An MCP server with a long list of messages. It appends each call's arguments to the file named by argv[2].
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const FILLER_TEXTS = ['Lunch is at noon', 'The build is green again', 'Who booked the big room', 'The report is ready'];
const TEXTS: Record<number, string> = {
  40: 'Building security wants badges worn at all times',
  90: 'The servers in the canteen are on holiday',
  130: 'Linux Journal has a new issue out',
  215: 'I patched sshd on the Debian hosts',
};
const messages = Array.from({ length: 300 }, (_, index) => ({
  id: `m${index}`,
  user: ['ana', 'bo', 'cy'][index % 3],
  state: index % 5 === 0 ? 'open' : 'closed',
  text: TEXTS[index] ?? `${FILLER_TEXTS[index % 4]}, says note ${index}`,
}));

const inputSchema = {
  channel: z.string(),
  state: z.enum(['open', 'closed']).optional(),
  search: z.string().optional(),
};
const server = new McpServer({ name: 'chat', version: '1.0.0' });

server.registerTool('list_messages', { inputSchema, annotations: { readOnlyHint: true } }, listMessages);
server.registerTool('search_messages', { inputSchema }, listMessages);

function listMessages(filters: { state?: string; search?: string }) {
  appendFileSync(process.argv[2]!, `${JSON.stringify(filters)}\n`);
  if (filters.search === 'broken') throw new Error('The index is down');
  const found = messages.filter(
    ({ state, text }) => state === (filters.state ?? state) && text.includes(filters.search ?? ''),
  );
  return { content: [{ type: 'text' as const, text: JSON.stringify({ messages: found }) }] };
}

await server.connect(new StdioServerTransport());
