import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { getButton, expect, launchApp } from './support/app.ts';
import { createUser } from './support/user.ts';

test('the window is sandboxed, blocks inline scripts, has its IPC requests validated, and makes no network request', async () => {
  const user = await createUser();
  const netLog = join(user.home, 'net-log.json');
  const { app, pageErrors } = await launchApp(user, { args: [`--log-net-log=${netLog}`] });
  const page = await app.firstWindow();
  await getButton(page, 'Try a sample').click();
  await page.getByRole('textbox', { name: 'Intent' }).fill('Some mispelt words');
  const preferences = await app.evaluate(({ webContents }) =>
    (webContents.getAllWebContents()[0] as any).getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);

  await page.evaluate(
    `document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = 1' }))`,
  );
  expect(await page.evaluate('window.ran')).toBeUndefined();
  await expect.poll(() => pageErrors.splice(0).join()).toContain('Content Security Policy');

  const sendRequest = (name: string, input?: unknown) =>
    page.evaluate(`winnow.request('${name}', ${JSON.stringify(input)})`);
  expect(await sendRequest('constructor')).toEqual({ error: 'There is no such request.' });
  expect(await sendRequest('readOriginal', { handle: '../config.json', start: 0, end: 9 })).toEqual({
    error: expect.stringContaining('handle'),
  });
  expect(await sendRequest('updateSettings', { tokenThreshold: -5 })).toEqual({
    error: expect.stringContaining('must be'),
  });

  await app.close();
  const { events } = JSON.parse(readFileSync(netLog, 'utf8'));
  expect(JSON.stringify(events).match(/https?:\/\/[^"]+/g)).toBeNull();
});
