import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startEngine } from '../engine-server/harness.ts';

const NOTES = [
  'The subscription is renewed from the account page.',
  ...Array.from(
    { length: 400 },
    (_, n) => `Export number ${n} takes ${n + 2} minutes, and is written to the shared drive.`,
  ),

  'The price is twelve dollars a month.',
].join('\n\n');
const REQUEST = { intent: 'How much money does a subscription cost?' };

test('recomputes a cached view once the embedded model is available', async () => {
  const models = join(process.env.WINNOW_TEST_CACHE!, 'models');
  vi.stubEnv('WINNOW_MODELS', models);
  vi.stubEnv('HF_HUB_OFFLINE', '');
  const status = await startEngine().engine.prepareModel({ retry: true });
  vi.unstubAllEnvs();
  expect(status.state).toBe('ready');

  const { filterToView, getLastCall, home } = startEngine();
  const getViewOutcome = async () => [
    (await filterToView(NOTES, REQUEST)).text.includes('twelve'),
    (await getLastCall()).cacheHit,
  ];
  expect([await getViewOutcome(), await getViewOutcome()]).toEqual([
    [false, false],
    [false, true],
  ]);
  cpSync(status.directory, join(home, 'models', status.model), { recursive: true });
  expect([await getViewOutcome(), await getViewOutcome()]).toEqual([
    [true, false],
    [true, true],
  ]);
});
