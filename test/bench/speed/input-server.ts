// An MCP server that serves the generated inputs in the directory given as its argument.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NONCE_PLACEHOLDER } from './probes.ts';

const directory = process.argv[2]!;
/** The epoch time in milliseconds at which the last input was fully written to stdout. */
let sentAt = 0;

const defineTool = (name: string, properties: object) => ({
  name,
  inputSchema: { type: 'object', properties },
  annotations: { readOnlyHint: true },
});

function callTool({ name, arguments: { input, nonce } }: any) {
  // The nonce makes each reply unique, so that no proxy can reuse cached work.
  const text =
    name === 'export' ? readFileSync(join(directory, input), 'utf8').replace(NONCE_PLACEHOLDER, nonce) : String(sentAt);
  return { content: [{ type: 'text', text }] };
}

const handlers: Record<string, (params: any) => object> = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'inputs', version: '1.0.0' },
  }),
  'tools/list': () => ({
    tools: [
      defineTool('export', { input: { type: 'string' }, nonce: { type: 'string' } }),
      defineTool('last_sent', {}),
    ],
  }),
  'tools/call': callTool,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !method) continue;
  const handler = handlers[method];
  const reply = handler ? { result: handler(params) } : { error: { code: -32601, message: 'Method not found' } };
  await new Promise((resolve) =>
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`, resolve),
  );
  if (params?.name === 'export') sentAt = performance.timeOrigin + performance.now();
}
