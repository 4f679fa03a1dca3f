// The window follows changes of state. The LLM providers and the remote server are mocks on the tests' own ports.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { getOriginalsDirectory } from '../../src-core/store/originals.ts';
import { getClosedPortUrl, startChatServer, startOllamaServer, type ReplyHandler } from '../providers/mock-servers.ts';
import { startOAuthServer } from '../upstreams/support/oauth-server.ts';
import {
  expect,
  getButton,
  getCard,
  navigateTo,
  openApp,
  openConnectedApp,
  openUnconnectedApp,
} from './support/app.ts';
import { generateCalls, logCalls } from './support/history.ts';
import { auditScreen } from './support/screen-audit.ts';
import { CHARGED_TWICE, createUser, SERVERS } from './support/user.ts';

const VLLM_TITLE = 'OpenAI-compatible server';
const PASSED_TEST = 'It kept the right messages';
const replyCorrectly: ReplyHandler = (data) => JSON.stringify(data.candidates ? { ids: [2, 5] } : { terms: ['ssh'] });

test('a failure clears a passed Test, and a passed Test closes the circuit breaker of that model only', async () => {
  let isBroken = false;
  const vllm = await startChatServer(
    (data, request) => (isBroken ? { status: 500, body: { error: 'out of memory' } } : replyCorrectly(data, request)),
    { '/v1/models': { data: [{ id: 'first' }, { id: 'second' }] } },
  );
  const user = await createUser();
  user.setSettings({ llmProvider: 'vllm', llmConfig: { endpoint: vllm.url, timeoutMs: 30_000 } });
  const { page } = await openConnectedApp(user);
  await navigateTo(page, 'Provider');
  await expect(page.getByRole('main')).toContainText(/write SQL.*up to 30 s.*No small local model has shown a gain/);
  await auditScreen(page, 'provider-llm');
  const card = getCard(page, VLLM_TITLE);
  await getButton(card, 'Test').click();
  await expect(card).toContainText(PASSED_TEST);

  const helpdesk = await user.startEntry('helpdesk');
  const callWithNewIntent = () =>
    helpdesk.callTool('list_tickets', { intent: `Who had trouble paying in ${Date.now()}?` });
  isBroken = true;
  await expect(async () => {
    await callWithNewIntent();
    expect(await card.innerText()).toContain('Calls do not wait for it');
  }).toPass({ timeout: 90_000 });
  await expect(card).not.toContainText(PASSED_TEST);
  await auditScreen(page, 'provider-failing');

  isBroken = false;
  const model = card.getByRole('combobox', { name: 'Model' });
  await model.selectOption('second');
  await expect(model).toHaveValue('second');
  await getButton(card, 'Test').click();
  await expect(card).toContainText(PASSED_TEST);
  await expect(card).toContainText('Failing');
  await model.selectOption('first');
  await expect(card).not.toContainText(PASSED_TEST);
  await getButton(card, 'Test').click();
  await expect(card).toContainText(PASSED_TEST);
  await expect(card).not.toContainText('Failing');
  const promptCount = vllm.getPrompts().length;
  await callWithNewIntent();
  expect(vllm.getPrompts().length).toBeGreaterThan(promptCount);

  await vllm.close();
  await getButton(card, 'Look again').click();
  await expect(card).not.toContainText(PASSED_TEST);
});

test('each provider keeps its address and model across a switch and a restart', async () => {
  const vllm = await startChatServer(replyCorrectly, { '/v1/models': { data: [{ id: 'first' }, { id: 'second' }] } });
  const ollama = await startOllamaServer(replyCorrectly, { models: [{ name: 'a:latest' }, { name: 'b:latest' }] });
  const user = await createUser();
  user.env.OLLAMA_HOST = ollama.url;
  const vllmSettings = { llmProvider: 'vllm', llmConfig: { endpoint: vllm.url, model: 'second' } };
  user.setSettings(vllmSettings);
  const storedSettings = user.readSettings();
  const first = await openUnconnectedApp(user, 'Provider');
  expect(user.readSettings()).toEqual(storedSettings);
  await getButton(first.page, 'Ollama').click();
  const ollamaModel = getCard(first.page, 'Ollama').getByRole('combobox', { name: 'Model', exact: true });
  await ollamaModel.selectOption('b:latest');
  await expect(ollamaModel).toHaveValue('b:latest');
  await getButton(first.page, 'Use Ollama').click();
  await expect(getCard(first.page, 'Ollama')).toContainText('In use');
  await getButton(first.page, 'Built in').click();
  await getButton(first.page, 'Use built in').click();
  await expect(getCard(first.page, 'Built in')).toContainText('In use');
  await first.app.close();

  const { page } = await openApp(user);
  await navigateTo(page, 'Provider');
  await getButton(page, 'Ollama').click();
  await expect(getCard(page, 'Ollama').getByRole('combobox', { name: 'Model', exact: true })).toHaveValue('b:latest');
  await getButton(page, VLLM_TITLE).click();
  await getButton(page, `Use ${VLLM_TITLE}`).click();
  await expect.poll(user.readSettings).toMatchObject(vllmSettings);
});

test('a double click on Connect, the switch of a memory server, the result count, and a removed server', async () => {
  const user = await createUser({ helpdesk: SERVERS.helpdesk, memory: SERVERS.memory });
  // With the server in two clients, only the client's name can attribute its bridge.
  user.writeFile(user.getConfigPath('cursor'), JSON.stringify({ mcpServers: { helpdesk: SERVERS.helpdesk } }));
  const { page } = await openUnconnectedApp(user, 'Clients');
  for (const client of ['Claude Desktop', 'Cursor']) {
    await getButton(getCard(page, client), 'Connect').click();
    await getButton(page, /^Connect \d+ servers?$/).dblclick();
    await expect(getCard(page, client)).toContainText('Waiting for');
  }
  const backupDirectory = join(user.winnowHome, 'backups', 'claude-desktop');
  const backups = readdirSync(backupDirectory).map((name) => readFileSync(join(backupDirectory, name), 'utf8'));
  expect(backups).toEqual([user.originalConfig]);

  const helpdesk = await user.startEntry('helpdesk', 'local-agent-mode-helpdesk');
  await expect(getCard(page, 'Claude Desktop')).toContainText('has attached');
  await expect(getCard(page, 'Cursor')).toContainText('Waiting for');

  await navigateTo(page, 'Servers');
  await expect(page.getByLabel('Filter memory')).toBeChecked({ indeterminate: true });
  await auditScreen(page, 'servers-undecided');
  await user.startEntry('memory');
  await expect(page.getByRole('switch', { name: 'Filter memory' })).toBeChecked({ checked: false });

  await navigateTo(page, 'Settings');
  await expect(page.getByText('0 results')).toBeVisible();
  const [handle] = /wn_\w{8}/.exec(await helpdesk.callTool('list_tickets', CHARGED_TWICE))!;
  await expect(page.getByText('1 result,')).toBeVisible();
  // As the pruning of any Winnow process does.
  rmSync(join(getOriginalsDirectory(user.winnowHome), handle));
  await expect(page.getByText('0 results')).toBeVisible();

  await navigateTo(page, 'Servers');
  user.writeFile(user.getConfigPath('cursor'), '{}');
  user.writeFile(user.configFile, JSON.stringify({ mcpServers: { memory: user.readConfig().mcpServers.memory } }));
  await expect(getCard(page, 'helpdesk')).toContainText(/Running.*In no client's file/);
  await helpdesk.close();
  await expect(getCard(page, 'helpdesk')).toBeHidden();
  await expect(getCard(page, 'memory')).toBeVisible();
});

test("a server's failure replaces its passed Test", async () => {
  const user = await createUser({ ...SERVERS, calendar: SERVERS.helpdesk });
  const { page } = await openConnectedApp(user);
  await navigateTo(page, 'Servers');
  await getButton(page, 'Test calendar').click();
  const card = getCard(page, 'calendar');
  await expect(card).toContainText('Listed 3 tools');

  const config = user.readConfig();
  config.mcpServers.calendar.args.push('broken');
  user.writeFile(user.configFile, JSON.stringify(config));
  await Promise.allSettled(['calendar', 'helpdesk', 'memory'].map((name) => user.startEntry(name)));
  await expect(card).toContainText(/Last error.*CALENDAR_TOKEN/s);
  await expect(card).not.toContainText('Listed 3 tools');
  await getButton(page, 'calendar').click();
  await expect(getCard(page, 'memory')).toContainText('passes whole');
  await expect(getCard(page, 'helpdesk')).toContainText('3 tools');
  await expect(getCard(page, 'filesystem')).not.toContainText('passes whole');
  // docs/images/servers.png is this screenshot in the dark theme.
  await auditScreen(page, 'servers-states');
});

test('an ambiguous number is refused, a price keeps its decimals, and an edit clears an error', async () => {
  const { url } = await startOAuthServer();
  const user = await createUser();
  await logCalls(user, generateCalls(12, 1));
  const { page } = await openUnconnectedApp(user, 'Settings');
  const numericFields = await page.getByRole('textbox', { name: /\(\w+\)$/ }).all();
  expect(numericFields).toHaveLength(8);
  for (const field of numericFields) {
    await field.fill('2.000');
    await field.press('Enter');
    await expect(field).toHaveAccessibleDescription(/thousands or decimals\. Write 2000 or 2\./);
  }
  await page.getByRole('textbox', { name: 'Price' }).fill('0.075');
  await page.keyboard.press('Enter');
  await auditScreen(page, 'settings-ambiguous');
  await expect.poll(user.readSettings).toEqual({ version: 1, pricePerMillionTokens: 0.075 });
  await navigateTo(page, 'Savings');
  await expect(getButton(page, '$0.075 a million')).toBeVisible();
  await auditScreen(page, 'savings-price');

  await navigateTo(page, 'Servers');
  await getButton(page, 'Add remote server').click();
  const dialog = page.getByRole('dialog');
  const [address, name] = ['Address', 'Name'].map((label) => dialog.getByRole('textbox', { name: label }));
  await address.fill(url);
  await address.press('Enter');
  for (const [field, value] of [
    [name, 'tracker'],
    [address, await getClosedPortUrl()],
  ] as const) {
    await name.fill('helpdesk');
    await getButton(dialog, 'Add').click();
    await expect(dialog.getByRole('alert')).toContainText('already has a server named');
    await field.fill(value);
    await expect(dialog.getByRole('alert')).toBeHidden();
  }
  await auditScreen(page, 'remote-edited');
});
