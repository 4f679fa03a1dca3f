// A real MCP server with generated data. With the argument "broken", it exits with a missing-token error.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { createSampleText } from '../../../src-core/engine-server/sample.ts';

if (process.argv[2] === 'broken') {
  console.error('Error: CALENDAR_TOKEN is not set');
  process.exit(1);
}

const server = new McpServer({ name: 'helpdesk', version: '1' });
const annotations = { readOnlyHint: true };
const createResult = (text: string) => ({ content: [{ type: 'text' as const, text }] });

function createAuditLog(megabytes: number) {
  const lines = [];
  for (let index = 0, length = 0; length < megabytes * 2 ** 20; index++) {
    const time = new Date(Date.UTC(2026, 8, 1) + index * 1000).toISOString();
    lines.push(
      `${time} INFO worker-${index % 7} delivered notification ${index} to acct-${100 + (index % 90)} in ${index % 53} ms`,
    );
    length += lines[index]!.length + 1;
  }
  const errorLine =
    '2026-09-02T03:04:05.000Z ERROR worker-3 the mail relay refused <img src=x onerror="alert(1)"> quota';
  return lines.toSpliced(Math.floor(lines.length * 0.8), 0, errorLine).join('\n');
}

server.registerTool('list_tickets', { annotations }, () => createResult(createSampleText()));
server.registerTool('read_audit_log', { annotations, inputSchema: { megabytes: z.number() } }, ({ megabytes }) =>
  createResult(createAuditLog(megabytes)),
);
server.registerTool('get_environment', { annotations }, () => createResult(JSON.stringify(process.env)));
await server.connect(new StdioServerTransport());
