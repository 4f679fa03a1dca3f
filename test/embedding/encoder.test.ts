import { execa } from 'execa';
import { expect, test } from 'vitest';
import { loadEncoder } from '../../src-core/embedding/encoder.ts';
import { POOLING_FILE, PROMPTS_FILE, WEIGHTS_FILE } from '../../src-core/embedding/model-files.ts';
import { loadRuntime } from '../../src-core/embedding/runtime.ts';
import { createTempDirectory } from '../support/paths.ts';
import { embedTexts } from './embed-texts.ts';
import { createLookupModel, VOCABULARY } from './lookup-model.ts';
import { mockFiles, writeModelFiles } from './mock-hub.ts';

const loadTestEncoder = async (files: Record<string, string | Buffer>) =>
  loadEncoder(await loadRuntime(), writeModelFiles(createTempDirectory(), { ...mockFiles, ...files }), WEIGHTS_FILE);

/** The lookup model has one dimension per token. Returns the non-zero dimensions by token. */
const labelVector = (vector: Float32Array) =>
  Object.fromEntries(VOCABULARY.flatMap((token, id) => (vector[id] ? [[token, vector[id]]] : [])));

test.each([
  [{}, { port: 1, host: 2 }],
  [{ pooling_mode_cls_token: true, pooling_mode_mean_tokens: false }, { port: 1 }],
  [{ pooling_mode_max_tokens: true }, { port: 1, host: 1 }],
  [{ pooling_mode: 'lasttoken' }, { host: 1 }],
])('pools token states according to %j', async (config, expected) => {
  const encoder = await loadTestEncoder({ [POOLING_FILE]: JSON.stringify(config) });
  expect((await embedTexts(encoder, ['port host host'])).map(labelVector)).toEqual([expected]);
});

test.each([
  ['mean', [{ port: 1, host: 2 }, {}, { port: 1 }]],
  ['lasttoken', [{ host: 1 }, {}, { port: 1 }]],
])('ignores the padding of a batch in %s pooling', async (mode, expected) => {
  const encoder = await loadTestEncoder({
    [WEIGHTS_FILE]: createLookupModel({ hasMask: true }),
    [POOLING_FILE]: JSON.stringify({ pooling_mode: mode }),
  });
  const texts = Array.from({ length: 5 }, () => ['port host host', '', 'port']).flat();
  expect((await embedTexts(encoder, texts)).map(labelVector)).toEqual(texts.map((_, index) => expected[index % 3]));
});

test.each([
  [
    true,
    [
      [0, 9],
      [1, 2, 3, 4, 5, 6, 7, 8],
    ],
  ],
  [false, Array.from({ length: 10 }, (_, index) => [index])],
])('with hasMask %s, batches inputs of similar length and starts with the first input', async (hasMask, expected) => {
  const encoder = await loadTestEncoder({ [WEIGHTS_FILE]: createLookupModel({ hasMask }) });
  const inputs = [[1], ...Array.from({ length: 8 }, () => [1, 2, 2]), [2]];
  expect(await Array.fromAsync(encoder.embedInputs(inputs), (batch) => [...batch.keys()])).toEqual(expected);
});

test('adds the configured prefix of each role to a text, but not to a word', async () => {
  const encoder = await loadTestEncoder({ [PROMPTS_FILE]: '{"prompts":{"query":"query ","passage":"passage "}}' });
  expect((await embedTexts(encoder, ['port'], 'query')).map(labelVector)).toEqual([{ query: 1, port: 1 }]);
  expect((await embedTexts(encoder, ['port'])).map(labelVector)).toEqual([{ passage: 1, port: 1 }]);
  expect(labelVector(encoder.embedWord('port'))).toEqual({ port: 1 });
});

test('disables telemetry before the library loads, regardless of environment variables', async () => {
  const home = createTempDirectory();
  const module = new URL('../../src-core/embedding/runtime.ts', import.meta.url).href;
  // The hook ends the process at the import, so the library never runs with telemetry if this test fails.
  const script = `(await import('node:module')).registerHooks({
      resolve(specifier, context, next) {
        if (specifier !== 'onnxruntime-node') return next(specifier, context);
        console.log(process.env.ORT_DISABLE_TELEMETRY);
        process.exit();
      },
    });
    await (await import(${JSON.stringify(module)})).loadRuntime();`;
  const env = { HOME: home, ORT_DISABLE_TELEMETRY: '0' };
  expect((await execa(process.execPath, ['--input-type=module', '-e', script], { env })).stdout).toBe('1');
});
