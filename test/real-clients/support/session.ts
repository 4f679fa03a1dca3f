import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import type { ClientId } from '../../../src-core/api/clients.ts';
import { installLauncher, type HostEnvironment } from '../../../src-core/clients/index.ts';
import { updateSettings } from '../../../src-core/store/settings-update.ts';
import { createCommandRunner } from '../../clients/commands.ts';
import { createHost, writeConfig, writeTestFile } from '../../clients/host.ts';
import { createTempDirectory, projectRoot, winnowBin } from '../../support/paths.ts';
import { Conversation, type ModelReply, type PrepareClient } from './conversation.ts';

const FILESYSTEM_SERVER = join(projectRoot, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const ECHO_SERVER = join(import.meta.dirname, 'echo-server.ts');

export interface ToolResult {
  content: { type: 'text'; text: string }[];
  structuredContent?: object;
  isError?: boolean;
}

interface SessionOptions {
  /** A patch for Winnow's settings. */
  settings?: Record<string, unknown>;
  /** Node's arguments for a server that replaces the echo server. */
  echoArgs?: string[];
}

export type Session = Awaited<ReturnType<typeof startSession>>;

function assertNetworkIsolated() {
  const external = Object.keys(networkInterfaces()).filter((name) => name !== 'lo');
  if (process.platform === 'linux' && external.length > 0) {
    throw new Error(
      `Expected only loopback, found ${external.join(', ')}. Run these tests with "npm run test:clients".`,
    );
  }
}

/** Points the launcher at a script that copies Winnow's stdout to a log. Returns a function that drains the log. */
async function installRecordingLauncher(host: HostEnvironment) {
  const logDirectory = createTempDirectory();
  const script = writeTestFile(
    join(host.userHome, 'record.sh'),
    `HF_HUB_OFFLINE=1 '${process.execPath}' '${winnowBin}' "$@" | tee '${logDirectory}'/$$`,
  );
  await installLauncher({ execPath: '/bin/sh', script, mode: 'wrap' }, host);
  const offsets = new Map<string, number>();
  return (): ToolResult[] =>
    readdirSync(logDirectory).flatMap((name) => {
      const lines = readFileSync(join(logDirectory, name), 'utf8').split('\n').slice(0, -1);
      const newLines = lines.slice(offsets.get(name));
      offsets.set(name, lines.length);
      return newLines.map((line) => JSON.parse(line).result).filter((result) => result?.content);
    });
}

/**
 * Starts a real client with an empty HOME and three servers: `files` (the filesystem server) and `echo` are connected
 * through Winnow, and `direct` is `echo` without Winnow. Resolves at the client's first request to its model.
 */
export async function startSession(
  id: ClientId,
  prepareClient: PrepareClient,
  { settings, echoArgs = [ECHO_SERVER] }: SessionOptions = {},
) {
  assertNetworkIsolated();
  const host = createHost();
  if (settings) updateSettings(host.winnowHome, settings);
  const dataDirectory = join(host.userHome, 'my files');
  mkdirSync(dataDirectory);
  const conversation = new Conversation();
  const { command, env, formatConfig, closeMock } = await prepareClient(conversation);
  const echo = { command: process.execPath, args: echoArgs };
  const files = { command: process.execPath, args: [FILESYSTEM_SERVER, dataDirectory] };
  writeConfig(host, id, formatConfig({ files, echo, direct: echo }));
  const connection = await createCommandRunner(host)('connect', id, '--server', 'files', '--server', 'echo');
  expect(connection.stdout).toContain('Connected 2 servers');
  const drainResults = await installRecordingLauncher(host);

  const client = execa(command[0]!, command.slice(1), {
    cwd: dataDirectory,
    env: { ...host.env, ...env, TMPDIR: createTempDirectory() },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  const waitForRequest = () =>
    Promise.race([
      conversation.waitForRequest(),
      client.then(({ message, stdout }) => Promise.reject(new Error(`${id} exited early: ${message ?? stdout}`))),
    ]);

  /** Replies as the model. Returns the result that Winnow sent, if any, and the text that the model received. */
  async function sendReply(reply: ModelReply) {
    conversation.sendReply(reply);
    const { toolOutput } = await waitForRequest();
    return { sent: drainResults().at(-1)!, received: toolOutput };
  }

  const writeDataFile = (text: string) => writeTestFile(join(dataDirectory, `${crypto.randomUUID()}.txt`), text);
  return {
    initialTools: (await waitForRequest()).loadedTools,
    writeDataFile,
    callTool: (server: string, tool: string, args: object) => sendReply({ server, tool, args }),
    runScript: (script: string) => sendReply({ script }),
    /** Makes the `echo` or `direct` server return `result`. */
    echoResult: (server: 'echo' | 'direct', result: ToolResult, args: object = {}) =>
      sendReply({ server, tool: 'get_result', args: { source: writeDataFile(JSON.stringify(result)), ...args } }),
    async close() {
      client.kill();
      await client;
      await closeMock();
    },
  };
}
