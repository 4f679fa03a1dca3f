import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../src-core/jsonrpc/framing.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';
import { waitUntil, listProcessTree, scriptedServer, startRelay, findRunningProcesses } from './support/processes.ts';

// A bridge without an app is the same relay as `wrap`, and starts no engine.
const startBridge = (options = {}) => startRelay({ mode: 'bridge', ...options });
const sigtermIgnoringServer = [...scriptedServer, '--ignore-sigterm'];

test('the server receives its arguments, working directory and environment unchanged', async () => {
  const argv = ['two words', '', '$HOME & "quoted"', '--help'];
  const cwd = realpathSync(createTempDirectory());
  const env = { ...process.env, TOKEN: 'x', ELECTRON_RUN_AS_NODE: '1', WINNOW_HELD_NODE_OPTIONS: '--no-warnings' };
  const environment = JSON.parse(
    await startBridge({ server: [...scriptedServer, ...argv], cwd, env }).text('environment'),
  );
  expect(environment).toMatchObject({ argv, cwd, env: { TOKEN: 'x', NODE_OPTIONS: '--no-warnings' } });
  expect(environment.env).not.toHaveProperty('ELECTRON_RUN_AS_NODE');
});

test('the error for a missing command names it', async () => {
  const relay = startBridge({ server: ['no-such-command'] });
  expect(await relay.exited).toBe(127);
  await waitUntil(() => expect(relay.stderr()).toContain('"no-such-command" was not found'));
});

test('a crash in mid-reply fails every open call, and the relay exits as the server did', async () => {
  const relay = startBridge();
  const replies = await Promise.all([relay.call('never'), relay.call('crash')]);
  expect(replies.map(({ error }) => error.message)).toEqual(Array(2).fill('The server exited with code 3.'));
  expect(await relay.exited).toBe(3);
  expect(relay.unmatchedLines).toEqual([]);
});

test('banners pass as they would without Winnow, and a reply that is not JSON gets an error', async () => {
  const relay = startBridge({ server: [...scriptedServer, '--banner'] });
  expect(await relay.text('echo', { text: 'fine' })).toBe('fine');
  expect(relay.unmatchedLines).toEqual(['Listening on stdio', '', '{not json', '[1,2]']);
  for (const text of ['short', 'long'.repeat(50_000)]) {
    const { error } = await relay.call('literal', { output: `{"id":$ID,"result":{"content":"${text}\n` });
    expect(error.message).toContain('not valid JSON');
  }
});

const HELLO = '{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"hello"}]}}\n';

test('a reply preceded by a byte order mark or an unterminated banner is delivered', async () => {
  const relay = startBridge();
  const long = 'hello'.repeat(20_000);
  const outputs = [`\ufeff${HELLO}`, `Loading...${HELLO}`, `Loading...${HELLO.replace('hello', long)}`];
  const texts = await Promise.all(outputs.map((output) => relay.text('literal', { output })));
  expect(texts).toEqual(['hello', 'hello', long]);
});

test('a reply that the server only logs is not mistaken for the real one', async () => {
  const output = `Sending ${HELLO.replace('hello', 'redacted')}${HELLO}`;
  expect(await startBridge().text('literal', { output })).toBe('hello');
});

test('neither an unanswered call nor unread stderr output blocks other calls', async () => {
  const relay = startBridge();
  relay.child.stderr.pause();
  void relay.call('never');
  expect(await relay.text('flood')).toBe('flooded');
});

test('calls made just before the end of input are still answered', async () => {
  const relay = startBridge();
  await relay.request('tools/list');
  const reply = relay.text('echo', { text: 'last' });
  relay.child.stdin.end();
  expect([await reply, await relay.exited]).toEqual(['last', 0]);
});

test('a client that stops reading applies backpressure, and loses no reply', async () => {
  const relay = startBridge();
  await relay.request('tools/list');
  relay.child.stdout.pause();
  const texts = Array.from({ length: 40 }, (_, n) => `${n} `.repeat(30_000));
  const replies = Promise.all(texts.map((text) => relay.text('echo', { text })));
  await waitUntil(() => expect(relay.child.stdout.readableLength).toBeGreaterThan(0));
  relay.child.stdout.resume();
  expect((await replies).join() === texts.join()).toBe(true);
});

describe.skipIf(process.platform === 'win32')('no process outlives a client that', () => {
  test.each([
    ['closes its output', (child: any) => child.stdin.end(), true],
    ['sends SIGTERM', (child: any) => child.kill('SIGTERM'), true],
    ['sends SIGKILL', (child: any) => child.kill('SIGKILL'), false],
    ['sends SIGKILL while a grandchild has a group of its own', (child: any) => child.kill('SIGKILL'), true],
    ['stops reading, then closes', (child: any) => child.stdout.pause() && child.stdin.end(), true],
    ['closes its input', (child: any) => child.stdout.destroy(), true],
  ])('%s, though the server and its child ignore SIGTERM', { tags: 'slow' }, async (_, disconnect, detached) => {
    const relay = startBridge({ server: sigtermIgnoringServer });
    const grandchild = Number(await relay.text('grandchild', { detached }));
    const processTree = listProcessTree(relay.child.pid!);
    expect(processTree).toContain(grandchild);
    await relay.text('echo', { text: 'the relay has had its turn' });
    void relay.call('megabytes', { count: 2 });
    disconnect(relay.child);
    await waitUntil(() => expect(findRunningProcesses(processTree)).toEqual([]));
  });

  test('is killed, the engine included', async () => {
    const script = `const relay = require('child_process').spawn(process.execPath, process.argv.slice(1));
      relay.stdin.write('{"id":1,"method":"tools/list"}\\n{"id":2,"method":"tools/call","params":{"name":"records","arguments":{"count":900}}}\\n');
      relay.stdout.on('data', (chunk) => String(chunk).includes('"id":2') && console.log('filtered'));`;
    const client = spawn(process.execPath, ['-e', script, winnowBin, 'wrap', '--', ...sigtermIgnoringServer]);
    await once(client.stdout, 'data');
    const processTree = listProcessTree(client.pid!);
    // The client, the relay, and the server and the engine with a watchdog each.
    expect(processTree).toHaveLength(6);
    client.kill('SIGKILL');
    await waitUntil(() => expect(findRunningProcesses(processTree)).toEqual([]));
  });
});

test.skipIf(process.platform === 'win32')(
  'a crash terminates a grandchild in its own process group, and no unrelated process',
  async () => {
    const [relay, otherRelay] = [startBridge(), startBridge()];
    const start = async ({ text }: typeof relay) => Number(await text('grandchild', { detached: true }));
    const [grandchild, unrelatedPid] = [await start(relay), await start(otherRelay)];
    await relay.call('crash');
    await waitUntil(() => expect(findRunningProcesses([grandchild])).toEqual([]));
    expect(findRunningProcesses([unrelatedPid])).toHaveLength(1);
  },
);

test(
  '256 MB passes, a reply above MAX_MESSAGE_BYTES gets an error, and the relay continues',
  { tags: 'slow' },
  async () => {
    const relay = startBridge();
    expect((await relay.text('megabytes', { count: 256 })).length).toBe(256 * 2 ** 20);
    const { error } = await relay.call('megabytes', { count: MAX_MESSAGE_BYTES / 2 ** 20 });
    expect(error.message).toMatch(/larger than 300 MB.*Ask for less/);
    expect(await relay.text('echo', { text: 'still here' })).toBe('still here');
  },
);
