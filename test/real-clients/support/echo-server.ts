// An MCP server whose one tool returns the result stored in a file, so that tests control every byte of it.
import { readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'echo', version: '1' });
server.registerTool(
  'get_result',
  { inputSchema: { source: z.string() }, annotations: { readOnlyHint: true } },
  ({ source }) => JSON.parse(readFileSync(source, 'utf8')),
);
await server.connect(new StdioServerTransport());
