import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createEmbeddedModel, type EmbeddedModel } from '../../src-core/embedding/embedded-model.ts';
import { loadEncoder, type Encoder } from '../../src-core/embedding/encoder.ts';
import { WEIGHTS_FILE } from '../../src-core/embedding/model-files.ts';
import { loadRuntime } from '../../src-core/embedding/runtime.ts';
import { computeDotProduct, computeNorm } from '../../src-core/embedding/vector-math.ts';
import { embedTexts } from '../embedding/embed-texts.ts';
import { createTempDirectory } from '../support/paths.ts';

const LONG_TEXT = 'many words here '.repeat(200);

let model: EmbeddedModel;
let encoder: Encoder;

beforeAll(async () => {
  delete process.env.HF_HUB_OFFLINE;
  process.env.WINNOW_MODELS = join(process.env.WINNOW_TEST_CACHE!, 'models');
  model = createEmbeddedModel({ home: createTempDirectory(), isEnabled: () => true });
  const status = await model.prepare({ retry: true });
  if (status.state !== 'ready') throw new Error(JSON.stringify(status));
  encoder = await loadEncoder(await loadRuntime(), status.directory, WEIGHTS_FILE);
  return () => model.close();
});

// The cosines come from the same model file in Python's onnxruntime, with Hugging Face's Rust tokenizer and NumPy.
test.each([
  ['who wrote hamlet', 'Hamlet is a play by Shakespeare', 0.743],
  ['How many people live in Berlin?', 'Berlin is well known for its museums.', 0.55],
  ['Café opening hours', 'The CAFÉ opens at 9:30, naïvely; see open_hours.', 0.841],
])('matches the reference cosine similarity for %j', async (question, passage, cosine) => {
  const [questionVector] = await embedTexts(encoder, [question], 'query');
  const computeError = ([vector]: Float32Array[]) =>
    Math.abs(
      computeDotProduct(questionVector!, vector!) / computeNorm(questionVector!) / computeNorm(vector!) - cosine,
    );
  expect(computeError(await embedTexts(encoder, [passage]))).toBeLessThan(0.005);
  // In a batch with a longer text the passage is padded, and is quantized with that text's range.
  expect(computeError(await embedTexts(encoder, [passage, LONG_TEXT]))).toBeLessThan(0.02);
});

test('computes an embedding independently of earlier inputs', async () => {
  const fresh = await loadEncoder(await loadRuntime(), model.getStatus().directory, WEIGHTS_FILE);
  await embedTexts(encoder, [LONG_TEXT]);
  const texts = ['It listens on 8080.', 'The host is in the settings file.'];
  expect(await embedTexts(encoder, texts)).toEqual(await embedTexts(fresh, texts));
});

const BUILDS = Array.from({ length: 3000 }, (_, index) => `Build ${index} passed its checks and was published.`);

test('ranks the one paraphrase first among 3,000 passages', async () => {
  const scores = await model.scorePassages('why did the machine stop working', [
    ...BUILDS,
    'A full disk crashed the server.',
  ]);
  expect(scores?.indexOf(1)).toBe(BUILDS.length);
});

test('returns undefined when no passage is related', async () => {
  expect(await model.scorePassages('what do giraffes eat', BUILDS)).toBeUndefined();
});

test('scores empty, very long and malformed passages', async () => {
  const edgeCases = ['', ' \n', 'x'.repeat(500_000), 'word '.repeat(100_000), '\0\ud800 😀 [SEP] [CLS]', '\u200b'];
  const scores = await model.scorePassages('word '.repeat(10_000), edgeCases);
  expect(scores?.map((score) => score >= 0 && score <= 1)).toEqual(edgeCases.map(() => true));
  expect(await model.scorePassages('', edgeCases)).toBeUndefined();
  expect(await model.scorePassages('word', [])).toBeUndefined();
});
