// Each screen is operated through its controls, checked with axe, and captured in both themes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { createSampleText } from '../../src-core/engine-server/sample.ts';
import { createRandomText, SECRET_GENERATORS } from '../masking/generated-secrets.ts';
import { projectRoot } from '../support/paths.ts';
import {
  getButton,
  getCard,
  expect,
  navigateTo,
  openApp,
  openConnectedApp,
  openUnconnectedApp,
  resultsDirectory,
} from './support/app.ts';
import { generateCalls, logCalls } from './support/history.ts';
import { auditScreen } from './support/screen-audit.ts';
import { CHARGED_TWICE, createUser, SERVERS } from './support/user.ts';

const { helpdesk, filesystem, memory } = SERVERS;

test('first run: detected servers, the sample, the connect dialog, and empty states', async () => {
  const user = await createUser({ helpdesk, filesystem, memory });
  const { page } = await openApp(user);
  await expect(getCard(page, 'Claude Desktop')).toContainText('3 servers found');
  await auditScreen(page, 'welcome');

  await getButton(page, 'Try a sample').click();
  await expect(getCard(page, 'What Claude would receive')).toContainText('idempotency key');
  await expect(getCard(page, 'Original').getByRole('mark').first()).toBeInViewport();
  await auditScreen(page, 'sample');
  await getButton(page, /expired certificate/).click();
  await expect(getCard(page, 'What Claude would receive')).toContainText('sso.example.com');
  await page.keyboard.press('Escape');
  await expect(getButton(page, 'Try a sample')).toBeFocused();

  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await expect(getButton(page, 'Connect 3 servers')).toBeVisible();
  await auditScreen(page, 'connect');
  await getButton(page, 'Connect 3 servers').press('Enter');
  await expect(getCard(page, 'Claude Desktop')).toContainText('Waiting for');
  await auditScreen(page, 'welcome-connected');

  await getButton(page, 'Done').click();
  await expect(page.getByText('No calls in the last 7 days')).toBeVisible();
  await expect(page.getByText('Next, restart Claude Desktop')).toBeVisible();
  await auditScreen(page, 'savings-empty');
  await navigateTo(page, 'Activity');
  await expect(page.getByText('No calls yet')).toBeVisible();
});

test('the switch that masks secrets, and the masked kinds in Activity', async () => {
  const user = await createUser({ filesystem });
  const { page } = await openConnectedApp(user);
  const files = await user.startEntry('filesystem');
  await navigateTo(page, 'Servers');
  await page.getByRole('button', { name: /^filesystem/ }).click();
  await page.getByRole('switch', { name: 'Mask secrets from filesystem' }).click();
  await expect.poll(() => user.readSettings().servers?.filesystem?.maskSecrets).toBe(true);
  await auditScreen(page, 'servers-masking');

  // The server's error quotes the path.
  const { value: token } = SECRET_GENERATORS['GitHub token'](createRandomText('screens'));
  await files.callTool('read_text_file', { path: join(projectRoot, token) });
  await navigateTo(page, 'Activity');
  await expect(page.getByText('Masked: GitHub token')).toBeVisible();
  await auditScreen(page, 'activity-masking');
});

test('Savings, Activity and the actions of the call dialog', async () => {
  const user = await createUser({ helpdesk, filesystem, memory });
  await logCalls(user, generateCalls(420, 6.5));
  const { app, page } = await openConnectedApp(user);
  const [helpdeskClient, files] = await Promise.all([user.startEntry('helpdesk'), user.startEntry('filesystem')]);
  await files.callTool('list_directory', { path: projectRoot });
  await files.callTool('read_text_file', {
    path: join(projectRoot, 'package-lock.json'),
    intent: 'Which version of recharts is locked? | recharts version',
  });
  await helpdeskClient.callTool('read_audit_log', {
    megabytes: 0.2,
    intent: 'What went wrong with mail? | error relay refused',
  });
  await helpdeskClient.callTool('list_tickets', { intent: 'all' });
  const [handle] = /wn_\w{8}/.exec(await helpdeskClient.callTool('list_tickets', CHARGED_TWICE))!;
  await helpdeskClient.callTool('winnow_query', { handle, intent: 'Which ticket mentions an expired certificate?' });

  await expect(page.getByText(/^\d+ calls in the last 7 days/)).toBeVisible();
  await expect(page.getByRole('table', { name: 'Costliest tools' }).getByRole('row').nth(1)).toContainText(
    'list_tickets',
  );
  await expect(getCard(page, 'Tokens over time').locator('.recharts-bar-rectangle').first()).toBeVisible();
  await auditScreen(page, 'savings');
  await page.getByRole('radio', { name: 'All time' }).check();
  await expect(page.getByText('426 calls since the history began')).toBeVisible();
  const value = page.getByRole('definition').filter({ hasText: /^\$/ });
  const readDollars = async () => Number((await value.innerText()).slice(1));
  const initialDollars = await readDollars();
  await getButton(page, '$4.00 a million').click();
  await page.getByRole('textbox').fill('8');
  await page.keyboard.press('Enter');
  await getButton(page, 'Close').click();
  await expect.poll(readDollars).toBeCloseTo(initialDollars * 2, 1);

  await navigateTo(page, 'Activity');
  await expect(getButton(page, /Follow-up/)).toBeVisible();
  await auditScreen(page, 'activity');
  await page.getByRole('searchbox').fill('charged');
  await expect(page.getByRole('list', { name: 'Calls' }).getByRole('listitem')).toHaveCount(1);
  await getButton(page, /charged twice/).click();
  await expect(page.getByRole('textbox', { name: 'Intent' })).toHaveValue(CHARGED_TWICE.intent);
  await expect(getCard(page, 'What Claude received')).toContainText('idempotency key');
  await expect(getCard(page, 'Original').getByRole('mark').filter({ hasText: 'idempotency key' })).toBeInViewport();
  await auditScreen(page, 'call');

  await page.getByRole('textbox', { name: 'Intent' }).fill('expired certificate');
  await getButton(page, 'Try this intent').click();
  await expect(getCard(page, 'Original').getByRole('mark').filter({ hasText: 'sso.example.com' })).toBeInViewport();

  // Only the native file dialog is mocked.
  const filePath = join(user.home, 'tickets.json');
  await app.evaluate(({ dialog }, chosen) => void (dialog.showSaveDialog = async () => chosen), {
    canceled: false,
    filePath,
  });
  await getButton(page, 'Save original…').click();
  await expect(page.getByText(`Saved to ${filePath}`)).toBeVisible();
  expect(readFileSync(filePath, 'utf8')).toBe(createSampleText());

  await getButton(page, 'Never filter this tool').click();
  await expect(getButton(page, 'Filter this tool again')).toBeVisible();
  expect(await helpdeskClient.callTool('list_tickets', CHARGED_TWICE)).toBe(createSampleText());
  await getButton(page, 'Close').click();

  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.setSize(860, 560));
  await expect.poll(() => page.evaluate('innerWidth')).toBeLessThanOrEqual(860);
  for (const screen of ['Savings', 'Activity', 'Servers', 'Clients', 'Provider', 'Settings']) {
    await navigateTo(page, screen);
    await page.getByRole('status', { name: 'Loading' }).waitFor({ state: 'detached' });
    const measureOverflow = () => page.locator('.page-body').evaluate((body) => body.scrollWidth - body.clientWidth);
    await expect.poll(measureOverflow, `${screen} fits the smallest window`).toBe(0);
    await page.screenshot({ path: join(resultsDirectory, 'screens', `smallest-${screen.toLowerCase()}.png`) });
  }
  await getButton(page, 'Delete results…').click();
  await getButton(page, 'Delete').click();
  await expect(page.getByText('0 results')).toBeVisible();
  expect(await helpdeskClient.callTool('winnow_query', { handle, intent: 'expired certificate' })).not.toContain(
    'sso.example.com',
  );
  await getButton(page, 'Delete history…').click();
  await getButton(page, 'Delete').click();
  await expect(page.getByText('Deleted the history')).toBeVisible();
  await navigateTo(page, 'Activity');
  await expect(page.getByText('No calls yet')).toBeVisible();
});

test('Servers and Clients: states, errors, switches, Test and Check all', async () => {
  const user = await createUser(SERVERS);
  const cursorServers = { memory, tracker: { type: 'ws', url: 'wss://mcp.example.com/mcp' } };
  user.writeFile(user.getConfigPath('cursor'), `// Mine\n${JSON.stringify({ mcpServers: cursorServers }, null, 2)}`);
  const common = { time: Date.now() - 1000, server: 'helpdesk', tool: 'read_audit_log', addedMs: 9 };
  await logCalls(user, [
    { ...common, decision: 'view', reason: 'intent', tokensIn: 3000, tokensOut: 2000, tokensSaved: 1000 },
    { ...common, decision: 'query', reason: 'follow-up', tokensIn: 0, tokensOut: 3000, tokensSaved: -3000 },
  ]);
  const { page } = await openConnectedApp(user);
  await navigateTo(page, 'Servers');
  const helpdeskClient = await user.startEntry('helpdesk');
  await helpdeskClient.callTool('list_tickets', CHARGED_TWICE);
  await Promise.allSettled([user.startEntry('calendar'), user.startEntry('memory')]);

  await expect(getCard(page, 'helpdesk')).toContainText('Running');
  await expect(getCard(page, 'calendar')).toContainText('Failed');
  await expect(getCard(page, 'filesystem')).toContainText('Not running');
  await expect(getCard(page, 'memory')).toContainText(/Claude Desktop, Cursor.*passes whole/);
  await auditScreen(page, 'servers');

  await getButton(page, 'helpdesk').click();
  await expect(page.getByRole('row', { name: 'read_audit_log' })).toContainText('Costs more than it saves');
  await getButton(page, 'Test helpdesk').click();
  await expect(getCard(page, 'helpdesk')).toContainText(/Listed 3 tools through Winnow.*list_tickets/);
  await auditScreen(page, 'servers-open');

  const isFiltered = async () => (await helpdeskClient.callTool('list_tickets', CHARGED_TWICE)) !== createSampleText();
  for (const [name, checked] of [
    ['Filter helpdesk', false],
    ['Filter list_tickets', true],
    ['Filter helpdesk', false],
    ['Filter helpdesk', true],
  ] as const) {
    await page.getByRole('switch', { name }).click();
    await expect(page.getByRole('switch', { name })).toBeChecked({ checked });
    expect(await isFiltered()).toBe(checked);
  }
  await page.getByRole('switch', { name: 'Narrow queries to helpdesk' }).click();
  await expect.poll(() => user.readSettings().servers.helpdesk.narrowQueries).toBe(true);

  await getButton(page, 'Test calendar').click();
  await expect(getCard(page, 'calendar').getByRole('alert')).toContainText('CALENDAR_TOKEN is not set');
  await getButton(page, 'Check all').click();
  await expect(page.getByRole('dialog').getByRole('listitem').first()).toContainText('Claude Desktop: calendar');
  await auditScreen(page, 'checks');
  await getButton(page, 'Close').click();

  await getButton(page, 'memory').click();
  await getButton(getCard(page, 'memory'), 'Connect…').click();
  await getButton(page, 'Connect 1 server').click();
  await navigateTo(page, 'Clients');
  await expect(getCard(page, 'Cursor')).toContainText(/Waiting for Cursor.*Cannot be connected/);
  await expect(getCard(page, 'Claude Desktop')).toContainText('has attached');
  expect(readFileSync(user.getConfigPath('cursor'), 'utf8')).toMatch(/^\/\/ Mine\n.*winnow-launcher/s);
  await auditScreen(page, 'clients');
});

test('Settings validates inline, and reloads when config.json changes', async () => {
  const user = await createUser();
  const { page } = await openUnconnectedApp(user, 'Settings');
  const threshold = page.getByRole('textbox', { name: 'Filter results larger than' });
  await threshold.fill('2,500');
  await threshold.press('Enter');
  await expect.poll(() => user.readSettings().tokenThreshold).toBe(2500);
  await threshold.fill('lots');
  await threshold.press('Enter');
  await expect(threshold).toHaveAccessibleDescription(/must be a whole number/);
  expect(user.readSettings().tokenThreshold).toBe(2500);
  await auditScreen(page, 'settings');
  await threshold.fill('');
  await threshold.press('Tab');
  await expect(threshold).toHaveValue('1000');

  await page.emulateMedia({ colorScheme: null });
  await page.getByRole('radio', { name: 'Dark' }).click();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(16, 18, 17)');

  user.writeFile(join(user.winnowHome, 'config.json'), '{ "retentionDays": 30, "tokenThreshold": -1 }');
  await expect(page.getByRole('textbox', { name: 'Keep results for' })).toHaveValue('30');
  await expect(page.getByRole('main')).toContainText('tokenThreshold must be');
  await page.getByText(/^Winnow \d/).scrollIntoViewIfNeeded();
  await auditScreen(page, 'settings-end');
});

test('an unreadable history shows an error state, and filtering continues', async () => {
  const user = await createUser();
  user.writeFile(join(user.winnowHome, 'history.db', 'in the way'), '');
  const { page } = await openConnectedApp(user);
  await expect(page.getByRole('main').getByRole('alert')).toContainText('history.db cannot be used');
  await auditScreen(page, 'error');
  const helpdeskClient = await user.startEntry('helpdesk');
  expect(await helpdeskClient.callTool('list_tickets', CHARGED_TWICE)).toContain('[winnow wn_');
});
