import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import { createSampleText } from '../../src-core/engine-server/sample.ts';
import {
  getButton,
  getCard,
  closeWindow,
  expect,
  navigateTo,
  launchApp,
  openApp,
  openConnectedApp,
  getExecutablePath,
  testFlags,
  getWindowCount,
} from './support/app.ts';
import { clickIcon, clickInTrayMenu, watchTray } from './support/tray.ts';
import { CHARGED_TWICE, createUser, SERVERS } from './support/user.ts';

test('first run: connects, filters a call, pauses from the tray menu, and disconnects', async () => {
  const user = await createUser();
  const { app, page } = await openApp(user);
  const tray = await watchTray(app);
  const claude = getCard(page, 'Claude Desktop');
  await expect(claude).toContainText('helpdesk');
  await expect(claude).toContainText('remote connectors and extensions do not pass through Winnow');

  await getButton(claude, 'Connect').click();
  await expect(page.getByRole('dialog')).toContainText('winnow-launcher');
  expect(readFileSync(user.configFile, 'utf8')).toBe(user.originalConfig);
  await getButton(page, 'Connect 1 server').click();
  await expect(claude).toContainText('Waiting for Claude Desktop');

  const helpdesk = await user.startEntry('helpdesk');
  await expect(claude).toContainText('Claude Desktop has attached');
  const environment = JSON.parse(await helpdesk.callTool('get_environment'));
  expect(environment.HELPDESK_TEAM).toBe('support');
  expect(environment.ELECTRON_RUN_AS_NODE).toBeUndefined();
  await getButton(page, 'Done').click();

  await navigateTo(page, 'Activity');
  const view = await helpdesk.callTool('list_tickets', CHARGED_TWICE);
  expect(view).toContain('retried without an idempotency key');
  expect(view.length).toBeLessThan(createSampleText().length / 10);
  const rows = page.getByRole('list', { name: 'Calls' }).getByRole('listitem');
  await expect(rows.first()).toContainText(/list_tickets.*charged twice.*Filtered.*Kept what answers the intent/);
  await navigateTo(page, 'Savings');
  await expect(page.getByRole('definition').first()).toHaveText(/^\d\d(\.\d)?K$/);
  await expect.poll(tray.getLabels).toContainEqual(expect.stringMatching(/^Saved today: about \d\d(\.\d)?K tokens$/));

  await clickInTrayMenu(1);
  await expect(page.getByRole('complementary')).toContainText('Paused until');
  expect(await tray.getIcon()).toBe('tray-paused.png');
  expect(await helpdesk.callTool('list_tickets', CHARGED_TWICE)).toBe(createSampleText());
  await clickInTrayMenu(0);
  await expect(page.getByRole('switch', { name: 'Filtering' })).toBeChecked();
  expect(await helpdesk.callTool('list_tickets', CHARGED_TWICE)).toContain('[winnow wn_');

  await navigateTo(page, 'Clients');
  await getButton(claude, 'Disconnect').click();
  await getButton(page, 'Disconnect 1 server').click();
  await expect(claude).toContainText('Not connected');
  expect(readFileSync(user.configFile, 'utf8')).toBe(user.originalConfig);
});

test('tray: single instance, window on demand, pause expiry, start at login, and Quit', async () => {
  const user = await createUser();
  const { app, exited } = await launchApp(user, { args: ['--hidden'] });
  const tray = await watchTray(app);
  await expect.poll(() => existsSync(join(user.winnowHome, 'bin', 'target'))).toBe(true);
  expect(await getWindowCount(app)).toBe(0);

  user.setSettings({ pausedUntil: Date.now() + 3000 });
  await expect.poll(tray.getIcon).toBe('tray-paused.png');
  await expect.poll(tray.getIcon).toBe('tray-on.png');
  expect(await tray.getLabels()).toEqual([
    '✓ Filtering',
    'Pause for 15 minutes',
    'Saved today: nothing yet',
    'Provider: Built in',
    'Open Winnow',
    'Start at login',
    'Quit Winnow',
  ]);

  await clickIcon(1);
  await (await app.firstWindow()).getByText('Welcome to Winnow').waitFor();
  await closeWindow(app);
  await expect.poll(() => getWindowCount(app)).toBe(0);
  await execa(getExecutablePath(), testFlags, { env: user.env, extendEnv: false });
  await expect.poll(() => getWindowCount(app)).toBe(1);

  const autostart = join(user.home, '.config/autostart/winnow.desktop');
  await tray.clickItem('Start at login');
  expect(readFileSync(autostart, 'utf8')).toContain(`Exec="${getExecutablePath()}" "--hidden"`);
  await tray.clickItem('Start at login');
  expect(existsSync(autostart)).toBe(false);

  // The app may exit before it replies.
  await Promise.allSettled([tray.clickItem('Quit')]);
  expect(await exited).toEqual([0, null]);
});

test('passes results whole while the app is suspended or killed, and resumes filtering after a restart', async () => {
  const user = await createUser();
  const { pid, exited } = await openConnectedApp(user);
  const helpdesk = await user.startEntry('helpdesk');
  const listTickets = () => helpdesk.callTool('list_tickets', CHARGED_TWICE);
  const [handle] = /wn_\w{8}/.exec(await listTickets())!;

  process.kill(pid, 'SIGSTOP');
  const resultWhileSuspended = await listTickets().finally(() => process.kill(pid, 'SIGKILL'));
  expect(resultWhileSuspended).toBe(createSampleText());
  await exited;
  expect(await listTickets()).toBe(createSampleText());
  expect(await helpdesk.callTool('winnow_query', { handle, intent: 'expired certificate' })).toContain(
    'sso.example.com',
  );

  await launchApp(user, { args: ['--hidden'] });
  await expect.poll(listTickets).toContain('[winnow wn_');
});

test('detects new and reverted entries and a malformed config file', async () => {
  const user = await createUser();
  const { app, page } = await openConnectedApp(user);
  const tray = await watchTray(app);
  const claude = getCard(page, 'Claude Desktop');

  const config = user.readConfig();
  config.mcpServers.memory = SERVERS.memory;
  user.writeFile(user.configFile, JSON.stringify(config));
  await expect.poll(tray.getIcon).toBe('tray-attention.png');
  await tray.clickItem('has a new server');
  await expect(claude).toContainText('New since you connected');
  await getButton(claude, 'Leave as is').click();
  await expect.poll(tray.getIcon).toBe('tray-on.png');

  user.writeFile(user.configFile, user.originalConfig);
  await expect(claude).toContainText('Changed back by the client');
  await getButton(claude, 'Connect').click();
  await getButton(page, 'Connect 1 server').click();
  await expect(claude).toContainText('1 of 1 server connected');

  user.writeFile(user.configFile, '{\n  "mcpServers": {\n    oops\n}');
  await expect(claude.getByRole('alert')).toContainText('line 3');
  await expect(claude.getByRole('button')).toHaveCount(0);
});
