import { expect, onTestFinished, test, vi } from 'vitest';
import type { ToolCall } from '../../src-core/api/call.ts';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { ANSWER, PARCELS, startEngine } from './harness.ts';

function startCachingEngine(settings = {}) {
  const started = startEngine(settings);
  async function isHit(call: Partial<ToolCall> = {}) {
    await started.filterToView(PARCELS, call);
    return (await started.getLastCall()).cacheHit;
  }
  return { ...started, isHit };
}

test('a repeated call gets the same view from the cache, under its own request id', async () => {
  const { filterToView, engine } = startCachingEngine();
  const createReply = (id: number) =>
    Buffer.from(JSON.stringify({ id, result: { content: [{ type: 'text', text: PARCELS }] } }));
  const [first, second] = [await filterToView(createReply(1)), await filterToView(createReply(2))];
  expect(JSON.parse(second.line)).toEqual({ ...JSON.parse(first.line), id: 2 });
  const [hit, miss] = (await engine.listActivity({})).activities;
  expect(hit).toMatchObject({ cacheHit: true, tokensIn: miss!.tokensIn, tokensSaved: miss!.tokensSaved });
  expect((await engine.getSavings({})).totals.cacheHitRate).toBe(0.5);
});

test('content that differs in one letter never gets the old view', async () => {
  const { filterToView, getLastCall, readAllPages } = startCachingEngine();
  const before = await filterToView(PARCELS);
  const after = await filterToView(PARCELS.replace('lamp', 'ramp'));
  expect(after.text).toContain(ANSWER.replace('lamp', 'ramp'));
  expect((await getLastCall()).cacheHit).toBe(false);
  expect(await readAllPages(before.handle)).toBe(PARCELS);
});

test('another intent, argument, tool or server misses', async () => {
  const { isHit } = startCachingEngine();
  await isHit();
  const tool = { name: 'find_parcels', readOnly: true };
  for (const change of [{ intent: 'lamp' }, { arguments: { depot: 'Graz' } }, { tool }, { server: 'courier' }]) {
    expect([await isHit(change), await isHit(change)]).toEqual([false, true]);
  }
});

test('changing a setting that affects the view causes a miss, and changing another does not', async () => {
  const { isHit, home } = startCachingEngine();
  await isHit();
  for (const patch of [{ llmConfig: { maxTokensPerFilter: 500 } }, { tokenThreshold: 50 }, { embeddedModel: false }]) {
    updateSettings(home, patch);
    expect(await isHit()).toBe(false);
  }
  updateSettings(home, { pricePerMillionTokens: 9 });
  expect(await isHit()).toBe(true);
});

test('the least recently used entry is evicted first', async () => {
  const { isHit } = startCachingEngine({ filterCacheSize: 2 });
  const hits = [];
  for (const intent of ['lamp', 'box', 'lamp', 'crushed', 'lamp', 'box']) hits.push(await isHit({ intent }));
  expect(hits).toEqual([false, false, true, false, true, false]);
});

test('an entry expires after filterCacheTtl', async () => {
  const { isHit } = startCachingEngine({ filterCacheTtl: 600 });
  await isHit();
  const now = performance.now.bind(performance);
  let clockOffsetMs = 500_000;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + clockOffsetMs);
  onTestFinished(() => clock.mockRestore());
  expect(await isHit()).toBe(true);
  clockOffsetMs = 601_000;
  await vi.waitUntil(async () => !(await isHit()), { timeout: 30_000 });
});

test.each(['filterCacheSize', 'filterCacheTtl'])('%s at 0 turns the cache off', async (setting) => {
  const { isHit } = startCachingEngine({ [setting]: 0 });
  expect([await isHit(), await isHit()]).toEqual([false, false]);
});
