import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  ANSWER,
  backdateFile,
  INTENT,
  getOriginalPath,
  PARCELS,
  createParcels,
  startEngine,
  listStoredNames,
} from './harness.ts';

const MISSING_ORIGINAL_PATTERN = /expired or was deleted\. Do not retry this handle; call the original tool again/;
const createVariant = (index: number, count = 300) => JSON.stringify(createParcels(count, `${ANSWER} ${index}`));

test('another engine can read a handle as soon as the view is returned', async () => {
  const { filterToView, home } = startEngine();
  const { handle } = await filterToView(PARCELS);
  expect(listStoredNames(home)).toEqual([handle]);
  const { blocks } = await startEngine(undefined, home).query({ handle, intent: INTENT });
  expect(blocks.join()).toContain(ANSWER);
});

test('the same result, sent five times concurrently, is stored once', async () => {
  const { filterToView, home, readAllPages } = startEngine();
  const large = createVariant(0, 15_000);
  const views = await Promise.all(Array.from({ length: 5 }, () => filterToView(large)));
  expect(listStoredNames(home)).toEqual([...new Set(views.map(({ handle }) => handle))]);
  expect(listStoredNames(home)).toHaveLength(1);
  expect((await readAllPages(views[0]!.handle)) === large).toBe(true);
});

test('results that differ in one character get different handles', async () => {
  const { filterToView } = startEngine();
  const views = await Promise.all([filterToView(createVariant(1)), filterToView(createVariant(2))]);
  expect(views[0].handle).not.toBe(views[1].handle);
});

test('a large text with an invalid escape passes whole and leaves no draft', async () => {
  const { filter, home } = startEngine();
  const content = `[{"type":"text","text":"${'parcel '.repeat(200_000)}\\q"}]`;
  const reply = await filter(Buffer.from(`{"jsonrpc":"2.0","id":1,"result":{"content":${content}}}`));
  expect(reply.decision).toBe('whole');
  expect(listStoredNames(home)).toEqual([]);
});

test('a handle is accepted inside its notice tag', async () => {
  const { filterToView, query } = startEngine();
  const { handle } = await filterToView(PARCELS);
  expect((await query({ handle: `[winnow ${handle}]`, page: 1 })).blocks[1]).toBe(PARCELS);
});

test.each<[string, (path: string) => void]>([
  ['expired', (path) => backdateFile(path, 7.1)],
  ['deleted', (path) => rmSync(path)],
])('an original that is %s gets one clear message, and the same call stores it again', async (_, invalidate) => {
  const { filterToView, query, home, readAllPages } = startEngine();
  const { handle } = await filterToView(PARCELS);
  invalidate(getOriginalPath(home, handle));
  expect(await query({ handle, page: 1 })).toEqual({
    isError: true,
    blocks: [expect.stringMatching(MISSING_ORIGINAL_PATTERN)],
  });
  expect(await readAllPages((await filterToView(PARCELS)).handle)).toBe(PARCELS);
});

test.each<[string, (path: string) => void]>([
  ['cut short', (path) => truncateSync(path, statSync(path).size - 100)],
  ['empty', (path) => writeFileSync(path, '')],
  ['overwritten', (path) => writeFileSync(path, '{"version":1}\nsomething else')],
])('an original that is %s is never quoted, and the same call stores it again', async (_, damage) => {
  const { filterToView, home } = startEngine();
  const { handle } = await filterToView(PARCELS);
  damage(getOriginalPath(home, handle));
  const reader = startEngine(undefined, home);
  expect(await reader.query({ handle, page: 1 })).toEqual({
    isError: true,
    blocks: [expect.stringMatching(MISSING_ORIGINAL_PATTERN)],
  });
  expect(await reader.readAllPages((await filterToView(PARCELS)).handle)).toBe(PARCELS);
});

test('an original with a newer format version is rejected and not deleted', async () => {
  const { filterToView, home } = startEngine();
  const { handle } = await filterToView(PARCELS);
  const path = getOriginalPath(home, handle);
  writeFileSync(path, readFileSync(path, 'utf8').replace('"version":1', '"version":2'));
  expect((await startEngine(undefined, home).query({ handle, page: 1 })).blocks[0]).toContain('newer Winnow');
  expect(listStoredNames(home)).toEqual([handle]);
});

test('pruning removes expired originals and orphaned temporary files, and keeps unrelated files', async () => {
  const { filterToView, home, engine } = startEngine();
  const [old, recent] = [await filterToView(createVariant(1)), await filterToView(createVariant(2))];
  backdateFile(getOriginalPath(home, old.handle), 8);
  backdateFile(getOriginalPath(home, recent.handle), 6);
  for (const name of ['wn_00000000.1.draft', 'notes.txt']) {
    writeFileSync(join(home, 'originals', name), 'x');
    backdateFile(join(home, 'originals', name), 30);
  }
  await engine.close();
  expect(listStoredNames(home)).toEqual(['notes.txt', recent.handle]);
});

test('pruning by size removes the oldest first, and never the newest', async () => {
  const { filterToView, home, engine } = startEngine({ retentionMegabytes: 1 });
  const handles: string[] = [];
  for (const days of [3, 2, 1]) {
    handles.push((await filterToView(createVariant(days, 4500))).handle);
    backdateFile(getOriginalPath(home, handles.at(-1)!), days);
  }
  await engine.close();
  expect(listStoredNames(home)).toEqual(handles.slice(1).sort());

  const next = startEngine(undefined, home);
  const { handle } = await next.filterToView(createVariant(0, 15_000));
  await next.engine.close();
  expect(listStoredNames(home)).toEqual([handle]);
});
