import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, findFilesContaining, INTENT, getOriginalPath, PARCELS, listPaths, startEngine } from './harness.ts';

test.skipIf(process.platform === 'win32')('every file and directory is accessible only to its owner', async () => {
  const { filterToView, getLastCall, home } = startEngine();
  await filterToView(PARCELS);
  await getLastCall();
  const paths = [home, ...listPaths(home)];
  expect(paths).toContain(join(home, 'history.db-wal'));
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test('a handle cannot name a path', async () => {
  const { filterToView, query, engine, home } = startEngine();
  const { handle } = await filterToView(PARCELS);
  writeFileSync(join(home, 'outside'), '{"version":1,"parts":[{"length":6}]}\nsecret');
  const paths = ['../outside', join(home, 'outside'), getOriginalPath(home, handle), `../originals/${handle}`];
  for (const invalidHandle of [...paths, `${handle}/../../outside`, `${handle}\0`, '', 7, [handle], undefined]) {
    const refusal = { isError: true, blocks: [expect.stringContaining('handle must be')] };
    expect(await query({ handle: invalidHandle, page: 1 })).toEqual(refusal);
  }
  for (const path of paths) await expect(engine.readOriginal({ handle: path })).rejects.toThrow('handle must be');
});

test('an error is logged without the result, the arguments or the intent', async () => {
  const { filter, getLastCall, warnings } = startEngine();
  const line = Buffer.from('{"id":1,"result":{"content":[{"type":secret,"text":"secret"}]}}');
  expect(await filter(line, { arguments: { key: 'secret' }, intent: 'secret' })).toEqual({ decision: 'whole' });
  expect((await getLastCall()).reason).toBe('engine-failed');
  expect(warnings).toEqual([expect.stringContaining('SyntaxError')]);
  expect(warnings[0]).not.toContain('secret');
});

test('arguments and API keys are written to no file', async () => {
  const { filterToView, engine, home, getLastCall } = startEngine();
  await engine.setSecrets({ deepseek: 'sk-secret' });
  await filterToView(PARCELS, { arguments: { token: 'secret' } });
  await getLastCall();
  expect(findFilesContaining(home, 'secret')).toEqual([]);
});

test('deleteStored removes the data from disk and from the cache', async () => {
  const { filterToView, query, engine, home, getLastCall, events } = startEngine();
  const { handle } = await filterToView(PARCELS);
  const { id } = await getLastCall();
  expect(findFilesContaining(home, ANSWER).length).toBeGreaterThan(1);

  await engine.deleteStored({ results: true, history: false });
  expect(findFilesContaining(home, ANSWER)).toEqual([]);
  expect(await engine.getActivityDetail({ id })).toMatchObject({ intent: INTENT, originalStored: false });
  expect((await query({ handle, page: 1 })).isError).toBe(true);

  await engine.deleteStored({ results: false, history: true });
  expect(findFilesContaining(home, INTENT)).toEqual([]);
  expect((await engine.getSavings({})).totals.calls).toBe(0);
  expect(events.at(-1)).toEqual({ type: 'deleted' });
  expect((await filterToView(PARCELS)).handle).not.toBe(handle);
});
