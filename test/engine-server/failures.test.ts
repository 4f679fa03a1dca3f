import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/paths.ts';
import {
  countIntentTokens,
  ANSWER,
  backdateFile,
  getOriginalPath,
  PARCELS,
  createParcels,
  startEngine,
  listStoredNames,
  INTENT,
} from './harness.ts';

test('when the original cannot be stored the result passes whole, until it can', async () => {
  const { filter, filterToView, getLastCall, home, warnings, readAllPages } = startEngine({});
  writeFileSync(join(home, 'originals'), 'a file in the way');
  for (const text of [PARCELS, PARCELS, JSON.stringify(createParcels(15_000))]) {
    expect(await filter(text)).toEqual({ decision: 'whole' });
    expect(await getLastCall()).toMatchObject({ reason: 'store-failed', tokensSaved: -countIntentTokens(INTENT) });
  }
  expect(warnings[0]).toContain('cannot be stored');
  rmSync(join(home, 'originals'));
  expect(await readAllPages((await filterToView(PARCELS)).handle)).toBe(PARCELS);
});

test('results pass whole when the home directory is not writable', async () => {
  const file = join(createTempDirectory(), 'file');
  writeFileSync(file, '');
  const { filter, engine, warnings } = startEngine(undefined, join(file, 'home'));
  expect(await filter(PARCELS)).toEqual({ decision: 'whole' });
  await expect(engine.getSavings({})).rejects.toThrow('history.db cannot be used');
  expect(warnings).toContainEqual(expect.stringContaining('Calls are not being logged'));
});

test('filtering continues with one warning while the history cannot be opened', async () => {
  const { filterToView, engine, home, warnings } = startEngine({});
  mkdirSync(join(home, 'history.db'));
  for (let round = 0; round < 3; round++) {
    expect((await filterToView(PARCELS)).text).toContain(ANSWER);
    await expect(engine.listActivity({})).rejects.toMatchObject({ code: 'history-failed' });
  }
  expect(warnings).toHaveLength(1);
});

test('a corrupt history is renamed, and a new one is created', async () => {
  const { filterToView, engine, home, warnings } = startEngine({});
  writeFileSync(join(home, 'history.db'), 'not a database '.repeat(500));
  await filterToView(PARCELS);
  expect((await engine.getSavings({})).totals.calls).toBe(1);
  expect(readFileSync(join(home, 'history.damaged.db'), 'utf8')).toContain('not a database');
  expect(warnings).toEqual([expect.stringContaining('history.damaged.db')]);
});

test('passes results whole and deletes no original while config.json cannot be parsed', async () => {
  const { filterToView, filter, engine, home } = startEngine({ retentionDays: 90 });
  const { handle } = await filterToView(PARCELS);
  backdateFile(getOriginalPath(home, handle), 30);
  writeFileSync(join(home, 'config.json'), '{"retentionDays": 90,');
  expect(await filter(JSON.stringify(createParcels()))).toEqual({ decision: 'whole' });
  await engine.close();
  expect(existsSync(getOriginalPath(home, handle))).toBe(true);
});

test('a cancelled call rejects, and leaves no file', async () => {
  const { filter, home } = startEngine();
  const cancel = new AbortController();
  const reply = filter(JSON.stringify(createParcels(15_000)), {}, cancel.signal);
  cancel.abort();
  await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
  expect(listStoredNames(home)).toEqual([]);
});

test('a message above MAX_CONTENT_BYTES passes whole without being parsed', async () => {
  const { filter, getLastCall } = startEngine();
  expect(await filter(Buffer.alloc(501 * 2 ** 20))).toEqual({ decision: 'whole' });
  expect((await getLastCall()).reason).toBe('past-limit');
});
