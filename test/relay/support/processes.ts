import { execFileSync, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { LineFramer } from '../../../src-core/jsonrpc/framing.ts';
import { copyBuiltCommand, createTempDirectory, winnowBin } from '../../support/paths.ts';
import { getResultText } from './records.ts';

export const getSupportPath = (name: string) => join(import.meta.dirname, name);
export const scriptedServer = [process.execPath, getSupportPath('scripted-server.ts')];
export const realEngine = join(dirname(winnowBin), 'engine-process.js');

export const waitUntil = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 50 });

/** Returns a copy of the built command that runs `script` as its engine. */
export function createBinWithFaultyEngine(
  script = `import('${pathToFileURL(getSupportPath('faulty-engine.ts')).href}');`,
) {
  const directory = createTempDirectory();
  copyBuiltCommand(directory);
  writeFileSync(join(directory, 'engine-process.js'), script);
  return join(directory, 'winnow.js');
}

/** Zombies are left out: a container may have no process that reaps them. */
function listRunningProcesses() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state!.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export function listProcessTree(root: number) {
  const all = listRunningProcesses();
  const pids = new Set([root]);
  for (const member of pids) for (const { pid, parent } of all) if (parent === member) pids.add(pid);
  return [...pids];
}

export const findRunningProcesses = (pids: number[]) => listRunningProcesses().filter(({ pid }) => pids.includes(pid));

interface TestSpawnOptions extends SpawnOptions {
  /** Set for a process that several tests share. The caller must then call `stop`. */
  isShared?: boolean;
}

function spawnForTest(args: string[], { isShared, ...options }: TestSpawnOptions = {}) {
  const child = spawn(process.execPath, args, { ...options, stdio: 'pipe' });
  const exited = once(child, 'exit').then(([code]) => code as number | null);
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  child.stdin.on('error', () => {});
  async function stop() {
    child.kill('SIGCONT');
    child.stdin.end();
    await exited;
  }
  if (!isShared) onTestFinished(stop);
  return { child, exited, stop, stderr: () => stderr };
}

export async function startApp(home: string, engine = realEngine) {
  const app = spawnForTest([getSupportPath('app-process.ts'), home, engine]);
  await once(app.child.stdout, 'data');
  return app;
}

interface RelayOptions extends TestSpawnOptions {
  mode?: 'wrap' | 'bridge';
  home?: string;
  bin?: string;
  server?: string[];
}

/** Starts the built command, with a raw JSON-RPC client that records every line. */
export function startRelay(options: RelayOptions = {}) {
  const { mode = 'wrap', home = createTempDirectory(), bin = winnowBin, server = scriptedServer, ...others } = options;
  const relay = spawnForTest([bin, mode, '--name', 'test', '--home', home, '--', ...server], others);
  const replyHandlers = new Map<unknown, (message: any) => void>();
  /** Lines that answer no open request. */
  const unmatchedLines: string[] = [];
  let lastId = 0;

  function handleLine(line: Buffer) {
    let message;
    try {
      message = JSON.parse(line.toString());
    } catch {
      return unmatchedLines.push(line.toString());
    }
    (replyHandlers.get(message.id) ?? (() => unmatchedLines.push(line.toString())))(message);
    return replyHandlers.delete(message.id);
  }
  const framer = new LineFramer({ onLine: handleLine, onOversized: () => unmatchedLines.push('oversized') });
  relay.child.stdout.on('data', (chunk) => framer.push(chunk));

  function request(method: string, params?: unknown) {
    const id = ++lastId;
    relay.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    return new Promise<any>((resolve) => replyHandlers.set(id, resolve));
  }
  const call = (name: string, args: object = {}) => request('tools/call', { name, arguments: args });
  const text = async (name: string, args?: object) => getResultText((await call(name, args)).result);
  return { ...relay, home, unmatchedLines, request, call, text };
}
