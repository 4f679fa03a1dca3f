// An MCP server without an SDK, so that it can violate the protocol. Flags: --banner, --ignore-sigterm.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { createRecordsJson } from './records.ts';

const MEGABYTE = Buffer.alloc(2 ** 20, 'all work and no play ');
const IGNORE_SIGTERM_SCRIPT = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1e3); console.log("up")';
let callCount = 0;

const write = (data: string | Uint8Array) => process.stdout.write(data) || once(process.stdout, 'drain');
const sendResult = (id: unknown, result: unknown) => write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
const sendText = (id: unknown, text: string) => sendResult(id, { content: [{ type: 'text', text }] });

const tools: Record<string, (id: unknown, args: any) => unknown> = {
  echo: (id, { text }) => sendText(id, text),
  calls: (id) => sendText(id, String(callCount)),
  records: (id, { count, answer }) => sendText(id, createRecordsJson(count, answer)),
  environment: (id) =>
    sendText(id, JSON.stringify({ env: process.env, cwd: process.cwd(), argv: process.argv.slice(2) })),
  never: () => {},
  literal: (id, { output }) => write(output.replaceAll('$ID', JSON.stringify(id))),
  crash: (id) => process.stdout.write(`{"jsonrpc":"2.0","id":${String(id)},"result":{"con`, () => process.exit(3)),
  flood: (id) => process.stderr.write(Buffer.concat(Array(20).fill(MEGABYTE)), () => void sendText(id, 'flooded')),
  async megabytes(id, { count }) {
    await write('{"result":{"content":[{"type":"text","text":"');
    for (let sent = 0; sent < count; sent++) await write(MEGABYTE);
    await write(`"}]},"jsonrpc":"2.0","id":${JSON.stringify(id)}}\n`);
  },
  async grandchild(id, { detached }) {
    const child = spawn(process.execPath, ['-e', IGNORE_SIGTERM_SCRIPT], { detached });
    await once(child.stdout, 'data');
    await sendText(id, String(child.pid));
  },
};

if (process.argv.includes('--banner')) await write('Listening on stdio\n\n{not json\n[1,2]\n');
if (process.argv.includes('--ignore-sigterm')) {
  process.on('SIGTERM', () => {});
  process.stdout.on('error', () => {});
  setInterval(() => {}, 1000);
}

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'tools/call') {
    callCount++;
    tools[params.name]!(id, params.arguments);
  } else if (method === 'tools/list') {
    const inputSchema = { type: 'object', properties: {} };
    void sendResult(id, { tools: Object.keys(tools).map((name) => ({ name, inputSchema })) });
  } else if (id !== undefined) {
    void sendResult(id, {});
  }
});
