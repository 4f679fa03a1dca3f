import { expect, test } from 'vitest';
import { TEST_CLIENT_NAME } from '../../src-core/api/clients.ts';
import type { CallReport } from '../../src-core/api/engine-service.ts';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { countIntentTokens, findFilesContaining, INTENT, PARCELS, createParcels, startEngine } from './harness.ts';

const DAY_MS = 86_400_000;
const createCallReport = (changes: Partial<CallReport> = {}): CallReport => ({
  time: Date.now(),
  server: 'post',
  tool: 'ping',
  decision: 'whole',
  reason: 'small',
  characters: 400,
  addedMs: 1,
  ...changes,
});
/** Each word is one token. */
const createDefinition = (tokenCount: number) => ' word'.repeat(tokenCount);
const createServerReport = (addedTokens: number, client = 'desktop', isHidden = false) => ({
  server: 'post',
  state: 'running' as const,
  client,
  tools: [
    {
      name: 'list_parcels',
      filteredByDefault: true,
      isHidden,
      originalDefinition: createDefinition(1000),
      listedDefinition: createDefinition(1000 + addedTokens),
    },
  ],
});

test('a call is logged with its input and output token counts', async () => {
  const { filterToView, getLastCall, events } = startEngine();
  const { text } = await filterToView(PARCELS);
  const call = await getLastCall();
  expect(call).toMatchObject({ tool: 'list_parcels', intent: INTENT, tokensOut: countTokens(text), cacheHit: false });
  expect(call.tokensIn / countTokens(PARCELS)).toBeCloseTo(1, 1);
  expect(call.tokensSaved).toBe(call.tokensIn - call.tokensOut - countIntentTokens(INTENT));
  expect(call.addedMs).toBeGreaterThan(0);
  expect(events).toContainEqual({ type: 'call', activity: call });
});

test('follow-up reads, added definitions and stopped writes count against the savings', async () => {
  const { engine, filterToView, query, getLastCall } = startEngine();
  engine.reportServer(createServerReport(300));
  const { handle } = await filterToView(PARCELS);
  const { tokensSaved, tokensIn } = await getLastCall();
  const sql = 'SELECT * FROM result LIMIT 20';
  const { blocks } = await query({ handle, sql });
  const followUp = countTokens(blocks.join('\n')) + countIntentTokens(JSON.stringify({ sql }));
  engine.reportCalls([createCallReport({ decision: 'stopped', reason: 'write-guard', characters: 200 })]);
  expect((await engine.getSavings({})).totals).toMatchObject({
    tokensProcessed: tokensIn,
    tokensSaved: tokensSaved - followUp - 300 - 50,
    followUpTokens: followUp,
    definitionTokens: 300,
  });
});

test('a tool whose originals are read in full has negative savings', async () => {
  const { engine, filterToView, readAllPages } = startEngine();
  engine.reportServer(createServerReport(60));
  await readAllPages((await filterToView(PARCELS)).handle);
  await readAllPages((await filterToView(PARCELS)).handle);
  expect((await engine.getSavings({})).tools).toMatchObject([{ tool: 'list_parcels', costsMoreThanItSaves: true }]);
});

test.each([
  ['a smaller definition', false, 400],
  ['a hidden tool', true, 1000],
])('%s counts for the savings', async (_title, isHidden, tokensSaved) => {
  const { engine } = startEngine();
  engine.reportServer(createServerReport(-400, 'desktop', isHidden));
  expect((await engine.getSavings({})).totals).toMatchObject({ tokensSaved, definitionTokens: -tokensSaved });
  expect((await engine.listServers())[0]!.tools).toMatchObject([{ originalTokens: 1000, listedTokens: 600 }]);
});

test('a smaller definition does not mask a filter that costs more than it saves', async () => {
  const { engine, filterToView, readAllPages } = startEngine();
  engine.reportServer(createServerReport(-999));
  const { handle } = await filterToView(PARCELS);
  await readAllPages(handle);
  const [tool] = (await engine.getSavings({})).tools;
  expect(tool!.tokensSaved + tool!.definitionTokens).toBeLessThan(0);
  expect(tool!.costsMoreThanItSaves).toBe(true);
});

test('a result that passes whole is charged its intent and an appended definition', async () => {
  const { engine, getLastCall } = startEngine();
  engine.reportCalls([createCallReport({ intent: INTENT, appendedCharacters: 800 })]);
  const tokensSaved = -200 - countIntentTokens(INTENT);
  expect(await getLastCall()).toMatchObject({ tokensIn: 100, tokensOut: 300, tokensSaved });
});

test('lastCalled covers the whole history, and excludes refused calls', async () => {
  const { engine } = startEngine();
  const time = Date.now() - 90 * DAY_MS;
  engine.reportServer(createServerReport(0));
  engine.reportCalls([
    createCallReport({ tool: 'list_parcels', time }),
    createCallReport({ tool: 'list_parcels', decision: 'stopped', reason: 'hidden' }),
  ]);
  expect((await engine.listServers())[0]!.tools).toMatchObject([{ lastCalled: time }]);
});

test("a client's repeated starts of a server are charged as one session", async () => {
  const { engine } = startEngine();
  for (const client of ['desktop', 'desktop', 'desktop', 'editor'])
    engine.reportServer(createServerReport(100, client));
  expect((await engine.getSavings({})).totals.tokensSaved).toBe(-200);
});

test('a connection test is neither charged nor recorded as use', async () => {
  const { engine } = startEngine();
  engine.reportServer(createServerReport(100, TEST_CLIENT_NAME));
  expect((await engine.getSavings({})).totals.tokensSaved).toBe(0);
  expect((await engine.listServers())[0]).not.toHaveProperty('lastUsed');
  engine.reportServer(createServerReport(100));
  engine.reportServer(createServerReport(100, TEST_CLIENT_NAME));
  expect(await engine.listServers()).toMatchObject([{ client: 'desktop', lastUsed: expect.any(Number) }]);
});

test('tokens beyond the client limit are not counted as saved', async () => {
  const { filterToView, getLastCall } = startEngine();
  const large = JSON.stringify(createParcels(20_000));
  await filterToView(large);
  const { tokensIn, tokensOut, tokensSaved } = await getLastCall();
  expect(tokensIn).toBeGreaterThan(400_000);
  expect((tokensSaved + tokensOut) / countTokens(large.slice(0, 150_000))).toBeCloseTo(1, 0.7);
});

test('a page saves nothing', async () => {
  const { filterToView, getLastCall } = startEngine();
  const prose = 'The keeper climbed the stairs and lit the lamp before dusk.\n\n'.repeat(5000);
  await filterToView(prose, {
    intent: 'all',
    tool: { name: 'read_file', readOnly: true },
    arguments: { path: 'a.txt' },
  });
  expect(await getLastCall()).toMatchObject({ decision: 'page', tokensSaved: -countIntentTokens('all') });
});

test('totals, servers, tools and the chart all cover the same period', async () => {
  const { engine } = startEngine();
  const now = Date.now();
  engine.reportCalls([
    createCallReport({ time: now - 9 * DAY_MS, characters: 4000, addedMs: 100 }),
    createCallReport({ time: now - 2 * DAY_MS, addedMs: 3 }),
    createCallReport({ time: now, server: 'files' }),
  ]);
  const period = { from: now - 7 * DAY_MS };
  const { totals, servers, tools } = await engine.getSavings(period);
  expect(totals).toMatchObject({ calls: 2, tokensProcessed: 200, meanAddedMs: 2, cacheHitRate: 0 });
  const charts = [
    await engine.getSeries({ ...period, step: 'day' }),
    await engine.getSeries({ ...period, step: 'hour' }),
  ];
  for (const rows of [servers, tools, ...charts]) {
    expect(rows.reduce((sum, row) => sum + row.tokensProcessed, 0)).toBe(200);
  }
  expect((await engine.getSavings({})).totals.tokensProcessed).toBe(1200);
});

test('activity is paginated, and a search matches its text literally', async () => {
  const { engine } = startEngine();
  engine.reportCalls(['50% off', '50 of', "'; DROP TABLE calls; --"].map((intent) => createCallReport({ intent })));
  const listIntents = async (query: object) =>
    (await engine.listActivity(query)).activities.map(({ intent }) => intent);
  const { next } = await engine.listActivity({ limit: 2 });
  expect(await listIntents({ before: next })).toEqual(['50% off']);
  expect(await listIntents({ search: '0% OF' })).toEqual(['50% off']);
  expect(await listIntents({ search: "'; DROP" })).toHaveLength(1);
  expect(await listIntents({ changedOnly: true })).toEqual([]);
});

test('pruning removes the intent of an expired call and keeps its token counts', async () => {
  const { engine, home } = startEngine();
  engine.reportCalls([
    createCallReport({ time: Date.now() - 8 * DAY_MS, intent: 'an old question' }),
    createCallReport({ intent: 'new' }),
  ]);
  await engine.close();
  expect(findFilesContaining(home, 'an old question')).toEqual([]);
  const { activities } = await startEngine(undefined, home).engine.listActivity({});
  expect(activities.map(({ intent, tokensIn }) => [intent, tokensIn])).toEqual([
    ['new', 100],
    [undefined, 100],
  ]);
});
