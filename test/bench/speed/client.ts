// A minimal MCP client. The SDK's client copies its whole buffer per chunk, which dominates the time of a large reply.
import { spawn } from 'node:child_process';
import { waitForSettlement } from '../../../src-core/common/async.ts';
import { LineFramer } from '../../../src-core/jsonrpc/framing.ts';
import { CLIENT_INFO } from '../eval/wrapped-replay.ts';

export interface LaunchOptions {
  command: string[];
  env: NodeJS.ProcessEnv;
}

export type Client = Awaited<ReturnType<typeof connectClient>>;

const REQUEST_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 10_000;
const MAX_ERROR_LENGTH = 2000;

/** Spawns a process. `exited` resolves to a message with its exit status and the tail of its stderr. */
export function startProcess({ command: [program, ...args], env }: LaunchOptions) {
  const child = spawn(program!, args, { env });
  let stderrTail = '';
  child.stderr.on('data', (chunk) => (stderrTail = (stderrTail + chunk).slice(-MAX_ERROR_LENGTH)));
  child.stdin.on('error', () => {});
  const exited = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('exit', (code, signal) => resolve(`${program} exited (${signal ?? code}). ${stderrTail}`));
  });
  async function stop(signal?: NodeJS.Signals) {
    child.stdin.end();
    if (signal) child.kill(signal);
    if (!(await waitForSettlement(exited, STOP_TIMEOUT_MS))) child.kill('SIGKILL');
    await exited;
  }
  return { child, exited, stop };
}

/** Starts an MCP server or proxy, and resolves when its tool list has arrived. */
export async function connectClient(launch: LaunchOptions) {
  const startTime = performance.now();
  const { child, exited, stop } = startProcess(launch);
  const responseHandlers = new Map<number, (reply: any) => void>();
  let lastId = 0;
  let failure: string | undefined;

  const framer = new LineFramer({
    onLine(line) {
      const message = JSON.parse(line.toString());
      if (!message.method) responseHandlers.get(message.id)?.(message);
    },
    onOversized: () => child.kill(),
  });
  child.stdout.on('data', (chunk) => framer.push(chunk));
  void exited.then((message) => {
    failure = message;
    for (const handleResponse of responseHandlers.values()) handleResponse({ error: { message } });
  });
  const sendMessage = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

  function sendRequest(method: string, params: object) {
    if (failure) throw new Error(failure);
    const id = ++lastId;
    return new Promise<any>((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`${method} timed out after ${REQUEST_TIMEOUT_MS} ms`)),
        REQUEST_TIMEOUT_MS,
      );
      responseHandlers.set(id, ({ result, error }) => {
        clearTimeout(timer);
        responseHandlers.delete(id);
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
      sendMessage({ id, method, params });
    });
  }

  async function call(name: string, args: object) {
    const sendTime = performance.now();
    const { content, isError } = await sendRequest('tools/call', { name, arguments: args });
    const ms = performance.now() - sendTime;
    const text: string = content.map((block: any) => block.text).join('\n');
    if (isError) throw new Error(`${name} failed: ${text.slice(0, MAX_ERROR_LENGTH)}`);
    return { ms, text };
  }

  await sendRequest('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: CLIENT_INFO });
  sendMessage({ method: 'notifications/initialized' });
  const listStartTime = performance.now();
  await sendRequest('tools/list', {});
  const endTime = performance.now();
  return {
    pid: child.pid!,
    startUpMs: endTime - startTime,
    listMs: endTime - listStartTime,
    call,
    close: () => stop(),
  };
}
