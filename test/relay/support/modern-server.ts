// A server for the 2026-07-28 revision, which no reference server implements yet.
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { createRecordsJson } from './records.ts';

const createResult = (count: number, answer: string) => {
  const text = createRecordsJson(count, answer);
  return { content: [{ type: 'text' as const, text }], structuredContent: JSON.parse(text) };
};

serveStdio(() => {
  const server = new McpServer({ name: 'modern', version: '1.0.0' });
  const inputSchema = z.strictObject({ count: z.number() });
  const outputSchema = z.array(z.looseObject({ id: z.number() }));
  server.registerTool('list_parcels', { inputSchema, outputSchema }, ({ count }) => createResult(count, 'pier nine'));
  server.registerTool('search_parcels', { inputSchema }, ({ count }, context) => {
    const requestedSchema = z.object({ pier: z.string() });
    const accepted = acceptedContent(context.mcpReq.inputResponses, 'where', requestedSchema);
    if (accepted) return createResult(count, accepted.pier);
    const message = 'Which pier? '.repeat(1000);
    return inputRequired({ inputRequests: { where: inputRequired.elicit({ message, requestedSchema }) } });
  });
  return server;
});
