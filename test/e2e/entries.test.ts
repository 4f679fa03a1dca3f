import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'vitest';
import { startOAuthServer } from '../upstreams/support/oauth-server.ts';
import { expect, getButton, getCard, navigateTo, openUnconnectedApp } from './support/app.ts';
import { auditScreen } from './support/screen-audit.ts';
import { CHARGED_TWICE, createUser, SERVERS } from './support/user.ts';

test('URL entries are connected in place, signed in to, and restored', async () => {
  const server = await startOAuthServer();
  server.access.set('secret-token', ['read', 'write']);
  const user = await createUser({
    tracker: { url: server.url },
    wiki: { type: 'http', url: server.url, headers: { Authorization: 'Bearer secret-token' } },
    chat: { url: server.url, headersHelper: 'get-token' },
  });
  const { app, page } = await openUnconnectedApp(user, 'Clients');
  // Replaces the browser: fetching the authorization URL grants consent immediately.
  await app.evaluate(({ shell }) => void (shell.openExternal = async (address) => void fetch(address).catch(() => {})));
  const [card, dialog] = [getCard(page, 'Claude Desktop'), page.getByRole('dialog')];

  await getButton(card, 'Connect').click();
  await expect(dialog).toContainText(/cannot use a sign-in that Claude Desktop holds.*"headersHelper"/s);
  await expect(dialog).not.toContainText('secret-token');
  await auditScreen(page, 'entries-connect');
  await getButton(dialog, 'Connect 2 servers').click();
  await expect(card).toContainText('tracker needs a sign-in');
  await expect(card).not.toContainText('wiki needs a sign-in');
  await auditScreen(page, 'entries-sign-in');

  await getButton(card, 'Sign in to tracker').click();
  await getButton(dialog, 'Open the sign-in page').click();
  await expect(dialog).toContainText('You are signed in.');
  await getButton(dialog, 'Close').click();
  await expect(card).not.toContainText('needs a sign-in');
  expect(await (await user.startEntry('tracker')).callTool('scopes')).toBe('read');
  expect(await (await user.startEntry('wiki')).callTool('scopes')).toBe('read write');

  await navigateTo(page, 'Servers');
  await getButton(page, 'wiki').click();
  await getButton(page, 'Disconnect…').click();
  await getButton(dialog, 'Disconnect 1 server').click();
  await navigateTo(page, 'Clients');
  await getButton(card, 'Disconnect').click();
  await getButton(dialog, 'Disconnect 1 server').click();
  await expect.poll(() => readFileSync(user.configFile, 'utf8')).toBe(user.originalConfig);
});

test('extensions are listed as not filtered, and one without secrets gets an entry', async () => {
  const user = await createUser({});
  const writeJson = (path: string, value: unknown) =>
    user.writeFile(join(dirname(user.configFile), path), JSON.stringify(value));
  const server = { mcp_config: SERVERS.helpdesk };
  writeJson('Claude Extensions/helpdesk/manifest.json', { name: 'helpdesk', display_name: 'Helpdesk', server });
  writeJson('Claude Extensions Settings/helpdesk.json', { isEnabled: true });
  writeJson('Claude Extensions/mail/manifest.json', { name: 'Mail', server });
  writeJson('Claude Extensions Settings/mail.json', { userConfig: { password: '__encrypted__:abc' } });
  writeJson('Claude Extensions/malformed/manifest.json', []);
  const { page } = await openUnconnectedApp(user, 'Clients');
  const rows = page.getByRole('list', { name: 'Extensions' }).getByRole('listitem');

  await expect(rows).toHaveText([
    /Helpdesk.*Add entry.*Not filtered/,
    /Mail.*holds a secret.*Not filtered/,
    /malformed.*manifest\.json cannot be read.*Not filtered/,
  ]);
  await auditScreen(page, 'extensions');
  await getButton(page, 'Add entry for Helpdesk').click();
  await expect(page.getByRole('dialog')).toContainText('Switch Helpdesk off');
  await auditScreen(page, 'extensions-add');
  await getButton(page, 'Add 1 server').click();
  await expect(rows.first()).toContainText('Switch it off in Claude Desktop');
  expect(await (await user.startEntry('helpdesk')).callTool('list_tickets', CHARGED_TWICE)).toContain('winnow_query');

  writeJson('Claude Extensions Settings/helpdesk.json', { isEnabled: false });
  await expect(rows.first()).toContainText('Switched off');
});
