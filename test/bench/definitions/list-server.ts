// An MCP server that lists the tools of a saved `tools/list` result. A call returns its name and arguments.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const listing = JSON.parse(readFileSync(process.argv[2]!, 'utf8'));
const serverInfo = { name: 'saved-list', version: '1' };
const handlers: Record<string, (params: any) => object> = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo }),
  'tools/list': () => listing,
  'tools/call': ({ name, arguments: args }) => ({ content: [{ type: 'text', text: JSON.stringify({ name, args }) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = handlers[method]?.(params);
  const error = result ? undefined : { code: -32601, message: `Method not found: ${method}` };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, result, error }));
}
