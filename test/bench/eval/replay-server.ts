// An MCP server that answers each call of the corpora named on its command line with the recorded payload.
import { isDeepStrictEqual } from 'node:util';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { readCorpus, readPayload, type Case } from './corpus.ts';

const cases = process.argv.slice(2).flatMap(readCorpus);

function describeTool(name: string, calls: Case[]) {
  const example = Object.assign({}, ...calls.map((call) => call.arguments)) as object;
  const parameters = Object.entries(example).map(([key, value]) => [
    key,
    { type: Array.isArray(value) ? 'array' : typeof value },
  ]);
  return {
    name,
    description: name.split('_').join(' '),
    inputSchema: { type: 'object', properties: Object.fromEntries(parameters), additionalProperties: false },
    annotations: { readOnlyHint: true },
  };
}

const server = new Server({ name: 'replay', version: '1.0.0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Array.from(
    Map.groupBy(cases, (entry) => entry.tool),
    ([name, calls]) => describeTool(name, calls),
  ),
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const recorded = cases.filter(
    (entry) => entry.tool === params.name && isDeepStrictEqual(entry.arguments, params.arguments ?? {}),
  );
  const payloads = new Set(recorded.map((entry) => entry.path)).size;
  if (payloads !== 1) throw new Error(`${payloads} payloads are recorded for this call of ${params.name}`);
  return { content: [{ type: 'text', text: readPayload(recorded[0]!) }] };
});
await server.connect(new StdioServerTransport());
