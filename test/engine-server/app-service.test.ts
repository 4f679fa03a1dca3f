import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SAMPLE_INTENTS } from '../../src-core/api/engine-app-service.ts';
import { createSampleText } from '../../src-core/engine-server/sample.ts';
import { createTempDirectory } from '../support/paths.ts';
import { ANSWER, PARCELS, startEngine } from './harness.ts';

test("a call's detail holds the text sent to the client and its spans in the original", async () => {
  const { engine, filterToView, getLastCall } = startEngine();
  const { text } = await filterToView(PARCELS);
  const detail = (await engine.getActivityDetail({ id: (await getLastCall()).id }))!;
  expect(detail.received!.join('\n')).toBe(text);
  expect(detail.kept.map(({ start, end }) => PARCELS.slice(start, end)).join()).toContain(ANSWER);
  expect(detail.originalStored).toBe(true);
  expect(await engine.getActivityDetail({ id: 99 })).toBeNull();
});

test('an original is read in windows that split no character, and saved to a file', async () => {
  const { engine, filterToView } = startEngine();
  const original = PARCELS.replace('Leeds', '😀😀');
  const { handle } = await filterToView(original);
  const emojiIndex = original.indexOf('😀');
  const window = await engine.readOriginal({ handle, start: emojiIndex + 1, end: emojiIndex + 3 });
  expect(window).toEqual({ text: '😀😀', start: emojiIndex, end: emojiIndex + 4, length: original.length });
  const path = join(createTempDirectory(), 'saved.json');
  await engine.saveOriginal({ handle, path });
  expect(readFileSync(path, 'utf8')).toBe(original);
  await expect(engine.saveOriginal({ handle, path: join(path, 'x') })).rejects.toMatchObject({ code: 'save-failed' });
  expect(await engine.getStorageUsage()).toMatchObject({ originals: 1 });
});

test('the sample answers each of SAMPLE_INTENTS, and is not counted in the savings', async () => {
  const { engine } = startEngine();
  const urgent = createSampleText().match(/"urgent"/g)!.length;
  const answers = ['idempotency key', `count(*)\n${urgent}`, 'sso.example.com'];
  for (const [index, intent] of SAMPLE_INTENTS.entries()) {
    const { blocks, tokensIn, tokensOut } = await engine.filterSample({ intent });
    expect(blocks.join()).toContain(answers[index]);
    expect(tokensOut).toBeLessThan(tokensIn / 10);
  }
  expect((await engine.getSavings({})).totals.calls).toBe(0);
});

test("a server's last error stays until it lists its tools again", async () => {
  const { engine, events } = startEngine();
  engine.reportServer({ server: 'post', state: 'ended', error: 'Exited with code 1' });
  engine.reportServer({ server: 'post', state: 'starting' });
  expect(await engine.listServers()).toMatchObject([
    { state: 'starting', lastError: { message: 'Exited with code 1' } },
  ]);
  engine.reportServer({ server: 'post', state: 'running', tools: [] });
  const [server] = await engine.listServers();
  expect(server).not.toHaveProperty('lastError');
  expect(events.at(-1)).toEqual({ type: 'server', server });
});
