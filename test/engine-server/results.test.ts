import { expect, test } from 'vitest';
import { OriginalCache } from '../../src-core/engine-server/original-cache.ts';
import { parseDocument } from '../../src-core/formats/parse-document.ts';
import {
  countIntentTokens,
  ANSWER,
  PARCELS,
  createParcels,
  startEngine,
  listStoredNames,
  createTextBlock,
  INTENT,
} from './harness.ts';

const createResource = (uri: string, text: string) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text },
});

test('a large result becomes a short view that holds the answer', async () => {
  const { filterToView, getLastCall } = startEngine();
  const { text, handle } = await filterToView(PARCELS);
  expect(text).toContain(ANSWER);
  expect(text).toContain(handle);
  expect(text.length).toBeLessThan(PARCELS.length / 4);
  expect(await getLastCall()).toMatchObject({ server: 'post', decision: 'view', reason: 'intent', handle });
});

test('a small result passes whole, and is not stored', async () => {
  const { filter, getLastCall, home } = startEngine();
  expect(await filter(JSON.stringify(createParcels(5)))).toEqual({ decision: 'whole', isWithinLimit: true });
  expect(await getLastCall()).toMatchObject({ reason: 'small', tokensSaved: -countIntentTokens(INTENT) });
  expect(listStoredNames(home)).toEqual([]);
});

test('several text blocks are searched as one, and images and links keep their positions', async () => {
  const { filterToView, readAllPages } = startEngine();
  const image = { type: 'image', data: 'iVBORw0KGgo='.repeat(5000), mimeType: 'image/png' };
  const link = { type: 'resource_link', uri: 'file:///a', name: 'a' };
  const texts = createParcels().map((parcel) => JSON.stringify(parcel));
  const { result, text, handle } = await filterToView({ content: [image, ...texts.map(createTextBlock), link] });
  expect(text).toContain(ANSWER);
  expect(text).not.toContain('iVBOR');
  expect([result.content[0], result.content.at(-1)]).toEqual([image, link]);
  expect(await readAllPages(handle)).toBe(texts.join('\n'));
});

test('an embedded resource is filtered, and keeps its URI', async () => {
  const { filterToView, readAllPages } = startEngine();
  const { result, text, handle } = await filterToView({ content: [createResource('repo://parcels.json', PARCELS)] });
  expect(text).toContain(ANSWER);
  expect(result.content.at(-1).resource).toMatchObject({ uri: 'repo://parcels.json', mimeType: 'text/plain' });
  expect(JSON.stringify(result).length).toBeLessThan(PARCELS.length / 4);
  expect(await readAllPages(handle)).toBe(PARCELS);
});

test("a resource's MIME type decides its format, also after the engine restarts", async () => {
  // Without the hint, long names and spaces after the commas make this prose.
  const rows = Array.from({ length: 2000 }, (_, index) => `parcel number ${index}, ${index % 7}`);
  const text = ['the name on the label, weight', ...rows].join('\n');
  const { filterToView, home } = startEngine();
  const { handle } = await filterToView({
    content: [{ type: 'resource', resource: { uri: 'post://7', mimeType: 'text/csv', text } }],
  });
  const { source } = await new OriginalCache(home, () => 1).open(handle);
  expect(parseDocument(source).format).toBe('CSV');
  expect(parseDocument({ ...source, mimeType: undefined }).format).toBe('text');
});

test('with several resources, each text follows its URI', async () => {
  const { filterToView, readAllPages } = startEngine();
  const { text, handle } = await filterToView({
    content: [createResource('repo://a', 'Nothing'), createResource('repo://b', PARCELS)],
  });
  expect(text).toContain(ANSWER);
  expect(await readAllPages(handle)).toBe(`repo://a\nNothing\nrepo://b\n${PARCELS}`);
});

test.each([
  ['the same text under a key', { content: PARCELS }],
  ['the same list', createParcels()],
  ['the same list under a key', { result: createParcels() }],
])('structuredContent that is %s is replaced with the text, and stored and counted once', async (_, copy) => {
  const { filterToView, getLastCall, readAllPages } = startEngine();
  await filterToView(PARCELS);
  const textOnlyCall = await getLastCall();
  const { result, handle } = await filterToView({ content: [createTextBlock(PARCELS)], structuredContent: copy });
  expect(result).not.toHaveProperty('structuredContent');
  expect((await getLastCall()).tokensIn).toBe(textOnlyCall.tokensIn);
  expect(await readAllPages(handle)).toBe(PARCELS);
});

test.each([
  ['no text', []],
  ['a summary', [createTextBlock('Found 300 parcels')]],
])('structuredContent beside %s is filtered', async (_, content) => {
  const { filterToView, getLastCall, readAllPages } = startEngine();
  const { result, text, handle } = await filterToView({ content, structuredContent: { parcels: createParcels() } });
  expect(text).toContain(ANSWER);
  expect(result).not.toHaveProperty('structuredContent');
  expect((await getLastCall()).tokensSaved).toBeGreaterThan(3000);
  const texts = [...content.map((block) => block.text), JSON.stringify({ parcels: createParcels() })];
  expect(await readAllPages(handle)).toBe(texts.join('\n'));
});

test('big integers and unknown keys keep their spelling, in the message and in the view', async () => {
  const { filterToView } = startEngine();
  const structured = JSON.stringify(createParcels()).replace('"id":1299', '"id":9007199254740993');
  const others = '"_meta":{"n":12345678901234567890,"x":1.50},"later":[1e3],"resultType":"complete"';
  const { line, text } = await filterToView(
    Buffer.from(`{"id":9007199254740995,"result":{"content":[],"structuredContent":${structured},${others}}}`),
  );
  expect(line).toContain('{"id":9007199254740995,');
  expect(line).toContain(others);
  expect(text).toContain('9007199254740993');
});

test('an error passes whole within the budget, and stays an error beyond it', async () => {
  const { filter, filterToView, getLastCall } = startEngine({ tokenThreshold: 100 });
  const content = [createTextBlock(JSON.stringify(createParcels(50)))];
  expect((await filter({ content })).decision).toBe('view');
  expect((await filter({ content, isError: true })).decision).toBe('whole');
  expect(await getLastCall()).toMatchObject({ decision: 'whole', reason: 'server-error' });
  expect((await filterToView({ content: [createTextBlock(PARCELS)], isError: true })).result.isError).toBe(true);
});

test('pages join into the original, whatever characters it holds', async () => {
  const { filterToView, home } = startEngine();
  const original = `\ufeff${'Zeile 😀 日本語\t"q" \\ \u2028\r\n'.repeat(12_000)}a lone \ud83d half\n${ANSWER}\n`;
  const { handle, text } = await filterToView(original);
  expect(text.isWellFormed()).toBe(true);
  expect((await startEngine(undefined, home).readAllPages(handle)) === original).toBe(true);
});

test('the last record of a 10 MB result is found', { tags: 'slow' }, async () => {
  const large = JSON.stringify(createParcels(135_000));
  expect(large.length).toBeGreaterThan(10_000_000);
  expect((await startEngine().filterToView(large)).text).toContain(ANSWER);
});
