import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { ModelStatus } from '../../src-core/api/engine-app-service.ts';
import { createEmbeddedModel } from '../../src-core/embedding/embedded-model.ts';
import { TOKENIZER_FILE, WEIGHTS_FILE, locateModel } from '../../src-core/embedding/model-files.ts';
import { projectRoot, createTempDirectory } from '../support/paths.ts';
import { mockFiles, mockSource, startMockHub, writeModelFiles } from './mock-hub.ts';

const weights = mockFiles[WEIGHTS_FILE]!;
const STALLED_BYTES = 100_000;
const sendStalledResponse = (response: ServerResponse) =>
  response.writeHead(200).write(weights.subarray(0, STALLED_BYTES));
const sendUnavailable = (response: ServerResponse) => response.writeHead(503).end();

function createTestModel(home = createTempDirectory(), isEnabled = () => true) {
  const statuses: ModelStatus[] = [];
  const model = createEmbeddedModel({
    home,
    isEnabled,
    source: mockSource,
    onStatus: (status) => statuses.push(status),
  });
  onTestFinished(() => model.close());
  const directory = locateModel(home, mockSource.name).directory;
  const receivedBytes = mockFiles[TOKENIZER_FILE]!.length + STALLED_BYTES;
  const waitForStall = () => expect.poll(() => statuses.at(-1), { timeout: 60_000 }).toMatchObject({ receivedBytes });
  return { model, home, directory, statuses, waitForStall };
}

const listFiles = (directory: string) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? [entry.name] : []))
    .sort();

test('downloads once, and a new instance scores on its first call', async () => {
  const hub = await startMockHub();
  const { model, home, directory, statuses } = createTestModel();
  expect(await model.prepare()).toEqual({ state: 'ready', model: 'example/model', directory });
  expect([statuses[0]?.state, statuses.at(-1)?.state]).toEqual(['downloading', 'ready']);
  expect(listFiles(directory)).toEqual([basename(WEIGHTS_FILE), TOKENIZER_FILE]);
  expect(await createTestModel(home).model.scorePassages('port', ['port', 'host'])).toHaveLength(2);
  expect(hub.requests).toEqual(['whole']);
});

test('score does not wait for a download, and the next instance resumes a partial one', async () => {
  const hub = await startMockHub();
  hub.sendWeights = sendStalledResponse;
  const { model, home, waitForStall } = createTestModel();
  expect(await model.scorePassages('port', ['port'])).toBeUndefined();
  await waitForStall();
  expect(await model.scorePassages('port', ['port'])).toBeUndefined();
  await model.close();

  hub.sendWeights = undefined;
  expect(await createTestModel(home).model.prepare()).toMatchObject({ state: 'ready' });
  expect(hub.requests).toEqual(['whole', `bytes=${STALLED_BYTES}-`]);
});

test(
  "reports another process's download progress, and resumes when that process is killed",
  { tags: 'slow' },
  async () => {
    const hub = await startMockHub();
    hub.sendWeights = sendStalledResponse;
    const { model, home, directory, waitForStall } = createTestModel();
    const module = pathToFileURL(join(projectRoot, 'src-core/embedding/embedded-model.ts')).href;
    const script = `const { createEmbeddedModel } = await import(${JSON.stringify(module)});
    await createEmbeddedModel({ ...${JSON.stringify({ home, source: mockSource })}, isEnabled: () => true }).prepare();`;
    const otherProcess = spawn(process.execPath, ['--input-type=module', '-e', script], { stdio: 'inherit' });
    onTestFinished(() => void otherProcess.kill());
    await expect.poll(() => hub.requests, { timeout: 60_000 }).toEqual(['whole']);

    const preparing = model.prepare();
    await waitForStall();
    otherProcess.kill('SIGKILL');
    await once(otherProcess, 'exit');
    hub.sendWeights = undefined;
    utimesSync(join(directory, 'download.lock'), 0, 0);
    expect(await preparing).toMatchObject({ state: 'ready' });
    expect(hub.requests).toEqual(['whole', `bytes=${STALLED_BYTES}-`]);
  },
);

test.each([
  ['ready', undefined],
  ['failed', sendUnavailable],
])('concurrent instances make one download attempt, and all reach state %s', async (state, sendWeights) => {
  const hub = Object.assign(await startMockHub(), { sendWeights });
  const home = createTempDirectory();
  const results = await Promise.all([1, 2, 3].map(() => createTestModel(home).model.prepare()));
  expect(results.map((result) => result.state)).toEqual([state, state, state]);
  expect(hub.requests).toEqual(['whole']);
});

test('restarts the download when the server ignores the Range header', async () => {
  const hub = await startMockHub();
  hub.sendWeights = (response) => response.end(weights);
  const { model, directory } = createTestModel();
  writeModelFiles(directory, { [`${WEIGHTS_FILE}.part`]: weights.subarray(0, 10) });
  expect(await model.prepare()).toMatchObject({ state: 'ready' });
  expect(hub.requests).toEqual(['bytes=10-']);
});

test('doubles the backoff after each failure, across instances, unless retry is set', async () => {
  const hub = await startMockHub();
  hub.sendWeights = sendUnavailable;
  vi.setSystemTime(Date.now());
  onTestFinished(() => void vi.useRealTimers());
  const { model, home } = createTestModel();
  const error = `The download failed: HTTP 503 for ${WEIGHTS_FILE}`;
  expect(await model.prepare()).toMatchObject({ state: 'failed', error, retryAt: Date.now() + 60_000 });
  expect(await createTestModel(home).model.prepare()).toMatchObject({ state: 'failed', error });
  expect(hub.requests).toHaveLength(1);

  vi.setSystemTime(Date.now() + 60_000);
  expect(await model.prepare()).toMatchObject({ retryAt: Date.now() + 120_000 });
  hub.sendWeights = undefined;
  expect(await model.prepare({ retry: true })).toMatchObject({ state: 'ready' });
});

test.each([
  ['a sign-in page', Buffer.from('<html>Sign in</html>')],
  ['other bytes', Buffer.alloc(weights.length)],
  ['too many bytes', Buffer.concat([weights, weights])],
])('deletes the download when the response is %s', async (_, content) => {
  const hub = await startMockHub();
  hub.sendWeights = (response) => response.end(content);
  const { model, directory } = createTestModel();
  expect(await model.prepare()).toMatchObject({ error: expect.stringContaining('SHA-256') });
  expect(listFiles(directory).filter((name) => name.startsWith(basename(WEIGHTS_FILE)))).toEqual([]);
});

test('reports the cause of a connection error', async () => {
  const hub = await startMockHub();
  hub.sendWeights = (response) => response.destroy();
  expect(await createTestModel().model.prepare()).toMatchObject({ error: 'The download failed: other side closed' });
});

test('sends no request when offline, and loads files that the user copies into the directory', async () => {
  const hub = await startMockHub();
  const models = createTempDirectory();
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  vi.stubEnv('WINNOW_MODELS', models);
  const { model } = createTestModel();
  expect(await model.prepare({ retry: true })).toMatchObject({ state: 'absent', offline: true });
  expect(readdirSync(models)).toEqual([]);
  writeModelFiles(join(models, 'example/model'));
  expect(await model.scorePassages('port', ['port'])).toHaveLength(1);
  expect(hub.requests).toEqual([]);
});

test('disabling the setting aborts a download and stops scoring without a restart', async () => {
  const hub = await startMockHub();
  hub.sendWeights = sendStalledResponse;
  let enabled = true;
  const { model, waitForStall } = createTestModel(createTempDirectory(), () => enabled);
  const preparing = model.prepare();
  await waitForStall();
  enabled = false;
  expect(await preparing).toMatchObject({ state: 'off' });

  enabled = true;
  hub.sendWeights = undefined;
  await model.prepare();
  expect(await model.scorePassages('port', ['port'])).toHaveLength(1);
  enabled = false;
  expect(await model.scorePassages('port', ['port'])).toBeUndefined();
});

test.each([
  ['truncated', weights.subarray(0, weights.length / 2)],
  ['a Git LFS pointer', Buffer.from('version https://git-lfs.github.com/spec/v1\n')],
  ['empty', Buffer.alloc(0)],
])('reports the model directory when the weights file is %s', async (_, content) => {
  const { model, directory } = createTestModel();
  writeModelFiles(directory, { ...mockFiles, [WEIGHTS_FILE]: content });
  expect(await model.scorePassages('port', ['port'])).toBeUndefined();
  expect(model.getStatus()).toMatchObject({ state: 'failed', error: expect.stringContaining(directory) });
  writeModelFiles(directory);
  expect(await model.prepare({ retry: true })).toMatchObject({ state: 'ready' });
});

test('reports a model directory that cannot be created', async () => {
  await startMockHub();
  const { model, home } = createTestModel();
  writeFileSync(join(home, 'models'), '');
  expect(await model.prepare()).toMatchObject({ state: 'failed', error: expect.stringContaining('cannot be saved') });
});
