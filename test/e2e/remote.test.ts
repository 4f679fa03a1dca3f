import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { onTestFinished, test } from 'vitest';
import { getClosedPortUrl } from '../providers/mock-servers.ts';
import { connectRealServer, startTestDaemon } from '../upstreams/support/daemons.ts';
import { startOAuthServer } from '../upstreams/support/oauth-server.ts';
import { expect, openUnconnectedApp, getButton, getCard, navigateTo } from './support/app.ts';
import { auditScreen } from './support/screen-audit.ts';
import { watchTray } from './support/tray.ts';
import { createUser } from './support/user.ts';

async function submitAddress(page: Page, address: string) {
  await page.getByRole('textbox', { name: 'Address' }).fill(address);
  await page.keyboard.press('Enter');
}

test('a remote server is signed in to, tested and added to two clients, and works while the app is not running', async () => {
  const { url } = await startOAuthServer();
  const user = await createUser();
  user.writeFile(user.getConfigPath('codex'), '# Mine\n');
  const { app, page } = await openUnconnectedApp(user, 'Servers');
  // Replaces the browser: fetching the authorization URL grants consent immediately.
  await app.evaluate(({ shell }) => void (shell.openExternal = async (address) => void fetch(address).catch(() => {})));

  await getButton(page, 'Add remote server').click();
  const dialog = page.getByRole('dialog');
  await submitAddress(page, await getClosedPortUrl());
  await expect(dialog.getByRole('alert')).toBeVisible();
  await expect(getButton(dialog, 'Add')).toBeDisabled();
  await submitAddress(page, url);
  await expect(dialog).toContainText('It wants you to sign in');
  await auditScreen(page, 'remote-sign-in');
  await getButton(dialog, 'Open the sign-in page').click();
  await expect(dialog).toContainText('Found guarded. You are signed in.');
  await getButton(dialog, 'Test').click();
  await expect(dialog).toContainText(/Listed 1 tool through Winnow.*scopes/);
  await dialog.getByRole('checkbox', { name: 'Codex' }).check();
  await auditScreen(page, 'remote-tested');

  await dialog.getByRole('textbox', { name: 'Name' }).fill('helpdesk');
  await getButton(dialog, 'Add').click();
  await expect(dialog.getByRole('alert')).toContainText('already has a server named "helpdesk"');
  await dialog.getByRole('textbox', { name: 'Name' }).fill('tracker');
  await getButton(dialog, 'Add').click();
  await expect(getCard(page, 'tracker')).toContainText('Claude Desktop, Codex');
  expect(readFileSync(user.getConfigPath('codex'), 'utf8')).toContain(url);

  await app.close();
  expect(await (await user.startEntry('tracker')).callTool('scopes')).toBe('read');
});

test('a revoked token and a stopped server show on the card, in the tray and in Activity, until they recover', async () => {
  const server = await startOAuthServer();
  const user = await createUser();
  const { app, page } = await openUnconnectedApp(user, 'Servers');
  const tray = await watchTray(app);
  await app.evaluate(({ shell }) => void (shell.openExternal = async (address) => void fetch(address).catch(() => {})));
  const dialog = page.getByRole('dialog');
  const card = getCard(page, 'tracker');
  async function signIn() {
    await getButton(dialog, 'Open the sign-in page').click();
    await expect(dialog).toContainText('You are signed in.');
  }
  await getButton(page, 'Add remote server').click();
  await submitAddress(page, server.url);
  await signIn();
  await dialog.getByRole('textbox', { name: 'Name' }).fill('tracker');
  await getButton(dialog, 'Add').click();
  await expect(card).toContainText('Claude Desktop');
  const client = await user.startEntry('tracker');
  await expect(card).toContainText('Running');

  server.access.clear();
  server.refresh.clear();
  await client.callTool('scopes');
  await expect(card).toContainText('Sign-in needed');
  await expect.poll(tray.getLabels).toContain('⚠ The server tracker needs a sign-in.');
  await auditScreen(page, 'remote-sign-in-needed');
  await getButton(page, 'tracker').click();
  await getButton(page, 'Sign-in…').click();
  await signIn();
  await getButton(dialog, 'Close').click();
  await expect(card).toContainText('Running');

  await server.stop();
  await client.callTool('scopes');
  await expect(card).toContainText('Failed');
  await expect.poll(tray.getLabels).toContain('⚠ The server tracker stopped with an error.');
  await auditScreen(page, 'remote-failed');
  await server.start();
  await expect(card).toContainText('Running', { timeout: 90_000 });
  await expect(card).not.toContainText('Last error');
  await expect.poll(tray.getLabels).not.toContainEqual(expect.stringContaining('tracker'));

  await navigateTo(page, 'Activity');
  await expect(page.getByRole('button', { name: /scopes.*Error.*The call failed/ })).toHaveCount(2);
  await auditScreen(page, 'remote-activity-errors');
});

test('an mcpd is added with a token, signed out of, and removed', async () => {
  const demo = await connectRealServer('everything');
  onTestFinished(() => demo.close());
  const daemon = await startTestDaemon('mcpctl', { demo });
  daemon.token = 'session-token';
  const user = await createUser();
  const { page } = await openUnconnectedApp(user, 'Servers');
  const dialog = page.getByRole('dialog');

  await getButton(page, 'Add remote server').click();
  await submitAddress(page, daemon.origin);
  for (const [token, outcome] of [
    ['wrong', 'It refuses your saved sign-in'],
    [daemon.token, 'Found an mcpd with 1 server. You are signed in.'],
  ]) {
    await dialog.getByLabel('Bearer token').fill(token);
    await getButton(dialog, 'Save token').click();
    await expect(dialog).toContainText(outcome);
  }
  await getButton(dialog, 'Add').click();
  await getButton(page, 'mcpd').click();
  expect(readFileSync(user.configFile, 'utf8')).not.toContain(daemon.token);
  expect(await (await user.startEntry('mcpd')).callTool('echo', { message: 'hello' })).toContain('hello');

  await getButton(page, 'Sign-in…').click();
  await getButton(dialog, 'Sign out').click();
  await expect(dialog).toContainText('It wants you to sign in');
  await getButton(dialog, 'Close').click();
  await getButton(page, 'Remove…').click();
  await getButton(dialog, 'Remove 1 server').click();
  await expect.poll(() => readFileSync(user.configFile, 'utf8')).toBe(user.originalConfig);
});
