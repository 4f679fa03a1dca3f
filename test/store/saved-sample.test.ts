// Each fixture was written by the release that it is named after. Never regenerate one: users have such files.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../src-core/store/settings-file.ts';
import { PARCELS, startEngine } from '../engine-server/harness.ts';
import { createTempDirectory } from '../support/paths.ts';

const HANDLE = 'wn_7bm8y4c6';
const SAVED_AT = 1_799_174_814_000;

function openSample() {
  vi.useFakeTimers({ toFake: ['Date'], now: SAVED_AT });
  onTestFinished(() => void vi.useRealTimers());
  const home = createTempDirectory();
  cpSync(join(import.meta.dirname, 'fixtures/0.1.0'), home, { recursive: true });
  return startEngine(undefined, home);
}

test('reads the settings of 0.1.0 without problems', () => {
  expect(readSettings(openSample().home)).toMatchObject({
    problems: [],
    settings: {
      retentionDays: 30,
      llmConfig: { maxTokensPerFilter: 500, agreedDestinations: ['llm.example.com'] },
      servers: { post: { narrowQueries: true, tools: { print_label: { filter: false } } } },
    },
  });
});

test('reads and appends to the history of 0.1.0', async () => {
  const { engine, filterToView, warnings } = openSample();
  const { totals } = await engine.getSavings({});
  expect(totals).toMatchObject({ calls: 3, tokensProcessed: 1364, tokensSaved: 781, definitionTokens: 275 });
  expect(await engine.getActivityDetail({ id: 1 })).toMatchObject({
    intent: 'which parcel was crushed',
    handle: HANDLE,
    received: [expect.stringContaining('The box arrived crushed')],
    originalStored: true,
  });
  expect(await engine.listServers()).toMatchObject([{ server: 'post', client: 'claude-ai' }]);
  await filterToView(PARCELS);
  expect((await engine.getSavings({})).totals.calls).toBe(4);
  expect(warnings).toEqual([]);
});

test('reads and queries an original of 0.1.0', async () => {
  const { query, readAllPages } = openSample();
  expect(await readAllPages(HANDLE)).toMatch(/^Found 60 parcels 📦\nfor "Zoë"\n\{"parcels":\[.*crushed"\}\]\}$/);
  expect((await query({ handle: HANDLE, sql: "SELECT count(*) FROM result WHERE depot = 'Graz'" })).blocks[0]).toMatch(
    /\n20$/,
  );
});
