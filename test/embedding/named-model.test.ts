import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkSettings } from '../../src-core/api/settings-check.ts';
import { createEmbeddedModel } from '../../src-core/embedding/embedded-model.ts';
import { POOLING_FILE, TOKENIZER_FILE, WEIGHTS_FILE } from '../../src-core/embedding/model-files.ts';
import { createTempDirectory } from '../support/paths.ts';
import { createLookupModel } from './lookup-model.ts';
import { mockFiles, startMockHub, writeModelFiles } from './mock-hub.ts';

function createNamedModel(name: string, home = createTempDirectory()) {
  const setting = { name };
  const model = createEmbeddedModel({ home, isEnabled: () => true, getName: () => setting.name });
  onTestFinished(() => model.close());
  return { model, home, setting };
}

test('downloads a Hugging Face model with its configuration, and loads it again without a request', async () => {
  const hub = await startMockHub({ ...mockFiles, [POOLING_FILE]: Buffer.from('{"pooling_mode":"cls"}') });
  const { model, home } = createNamedModel('example/model');
  const directory = join(home, 'models/example/model');
  expect(await model.prepare()).toEqual({ state: 'ready', model: 'example/model', directory });
  expect(readdirSync(directory, { recursive: true })).toContain(join(POOLING_FILE));
  expect(await createNamedModel('example/model', home).model.scorePassages('port', ['host', 'port'])).toEqual([0, 1]);
  expect(hub.requests).toEqual(['whole']);
});

test("rejects weights that differ from the hub's digest", async () => {
  const hub = await startMockHub();
  hub.sendWeights = (response) => response.end(Buffer.alloc(mockFiles[WEIGHTS_FILE]!.length));
  const { model } = createNamedModel('example/model');
  expect(await model.prepare()).toMatchObject({ error: expect.stringContaining('SHA-256') });
});

test.each([
  ['example/unknown', 'HTTP 404 for example/unknown, which does not exist'],
  ['example/model', 'example/model is not an ONNX embedding model'],
])('reports why %s cannot be downloaded', async (name, error) => {
  await startMockHub({ [TOKENIZER_FILE]: mockFiles[TOKENIZER_FILE]! });
  expect(await createNamedModel(name).model.prepare()).toMatchObject({ error: expect.stringContaining(error) });
});

test('follows the setting to a local directory, and scores questions in any script', async () => {
  const hub = await startMockHub();
  const directory = join(createTempDirectory(), 'my #1 modèle %20');
  const { model, setting } = createNamedModel('example/model');
  await model.prepare();
  setting.name = directory;
  expect(await model.prepare()).toMatchObject({ error: `The model directory ${directory} does not exist.` });
  writeModelFiles(directory, { [TOKENIZER_FILE]: mockFiles[TOKENIZER_FILE]! });
  expect(await model.prepare()).toMatchObject({ error: expect.stringContaining('model.onnx') });
  writeModelFiles(directory, { 'model.onnx': createLookupModel() });
  expect(await model.scorePassages('порт', ['host', 'порт'])).toEqual([0, 1]);
  expect(readdirSync(directory).sort()).toEqual(['model.onnx', TOKENIZER_FILE]);
  expect(hub.requests).toEqual(['whole']);
});

test.each([
  [{ [WEIGHTS_FILE]: createLookupModel({ input: 'pixel_values' }) }, 'its input pixel_values is not supported'],
  [{ [WEIGHTS_FILE]: createLookupModel({ output: 'logits' }) }, 'but it has logits'],
  [{ [POOLING_FILE]: '{"pooling_mode_weightedmean_tokens":true}' }, 'weightedmean_tokens'],
  [{ [POOLING_FILE]: '{' }, POOLING_FILE],
])('reports unsupported local model %#, and does not advise deleting it', async (files, cause) => {
  const { model } = createNamedModel(writeModelFiles(createTempDirectory(), { ...mockFiles, ...files }));
  const status = await model.prepare();
  expect(status).toMatchObject({ state: 'failed', error: expect.stringContaining(cause) });
  expect(JSON.stringify(status)).not.toContain('Remove');
});

test.skipIf(process.platform === 'win32')('reports a killed embedding process, and a retry restarts it', async () => {
  const { model } = createNamedModel(writeModelFiles(createTempDirectory()));
  await model.prepare();
  const pids = execFileSync('pgrep', ['-n', '-P', String(process.pid), '-f', 'embedding-process']);
  process.kill(Number(pids), 'SIGKILL');
  expect(await model.scorePassages('port', ['host', 'port'])).toBeUndefined();
  expect(model.getStatus()).toMatchObject({ state: 'failed', error: expect.stringContaining('The model stopped') });
  await model.prepare({ retry: true });
  expect(await model.scorePassages('port', ['host', 'port'])).toEqual([0, 1]);
});

test.each(['owner/model-v1.5', '/opt/my models/e5', 'C:\\models\\e5'])('accepts the name %j', (embeddedModelName) => {
  expect(checkSettings({ embeddedModelName })).toMatchObject({ problems: [], settings: { embeddedModelName } });
});

test.each(['model', '../model', 'a/..', 'a/b/c', 'a/b?c', 'https://example.com/a', '~/model', '/a\0b', 7])(
  'switches the model off for the name %j',
  (embeddedModelName) => {
    const { problems, settings } = checkSettings({ embeddedModelName });
    expect([problems[0]?.setting, settings.embeddedModel]).toEqual(['embeddedModelName', false]);
  },
);
