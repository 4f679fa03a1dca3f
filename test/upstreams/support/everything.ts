import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { projectRoot } from '../../support/paths.ts';
import { findFreePort } from './loopback.ts';

export const getServerScriptPath = (name: string) =>
  join(projectRoot, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** server-everything takes only a port, and would listen on every interface. */
const LOOPBACK_ONLY = `data:text/javascript,import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port, ready) { return listen.call(this, port, '127.0.0.1', ready); };`;

export async function startEverythingServer(transport: 'streamableHttp' | 'sse') {
  const port = await findFreePort();
  let stop = async () => {};
  async function start() {
    const child = spawn(process.execPath, ['--import', LOOPBACK_ONLY, getServerScriptPath('everything'), transport], {
      env: { PORT: String(port) },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const exited = once(child, 'exit');
    stop = async () => {
      child.kill('SIGKILL');
      await exited;
    };
    await new Promise<void>((resolve, reject) => {
      child.stderr.on('data', (chunk) => String(chunk).includes(`port ${port}`) && resolve());
      void exited.then(() => reject(new Error('server-everything did not start')));
    });
  }
  onTestFinished(() => stop());
  await start();
  return { url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}`, start, stop: () => stop() };
}
