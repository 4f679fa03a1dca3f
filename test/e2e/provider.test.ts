// The providers here are mocks on the tests' own ports. test/models runs the real ones.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { EMBEDDED_MODEL } from '../../src-core/embedding/model-files.ts';
import { startChatServer, startOllamaServer, startMockServer, type ReplyHandler } from '../providers/mock-servers.ts';
import {
  getButton,
  getCard,
  expect,
  navigateTo,
  openApp,
  openConnectedApp,
  openUnconnectedApp,
} from './support/app.ts';
import { auditScreen } from './support/screen-audit.ts';
import { watchTray } from './support/tray.ts';
import { CHARGED_TWICE, createUser } from './support/user.ts';

const replyCorrectly: ReplyHandler = (data) => JSON.stringify(data.candidates ? { ids: [2, 5] } : { terms: ['ssh'] });

test('Ollama: its models, a cloud model, a pull with cancel, Test, and a failure in the row and the tray', async () => {
  const models = [{ name: 'small:latest', size: 2.1e9 }, { name: 'big:cloud' }];
  const ollama = await startOllamaServer(replyCorrectly, { models });
  let finishPull = () => {};
  const proxy = await startMockServer(async ({ path, body }, response) => {
    if (path !== '/api/pull') {
      const reply = await fetch(ollama.url + path, body ? { method: 'POST', body: JSON.stringify(body) } : {});
      return response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
    }
    response.write(`${JSON.stringify({ status: 'pulling a', digest: 'a', total: 2 ** 31, completed: 2 ** 29 })}\n`);
    finishPull = () => {
      models.push({ name: body.name ?? body.model, size: 2 ** 31 });
      response.end('{"status":"success"}\n');
    };
    return undefined;
  });
  const user = await createUser();
  user.env.OLLAMA_HOST = proxy.url;
  const { app, page } = await openConnectedApp(user);
  const tray = await watchTray(app);
  await navigateTo(page, 'Provider');
  const ollamaCard = getCard(page, 'Ollama');
  await expect(ollamaCard).toContainText(/Ready.*Stays on this machine/);
  await expect(getCard(page, 'OpenAI-compatible server')).toContainText('Not found');
  await expect(getCard(page, 'DeepSeek')).toContainText(/Needs your consent.*Data leaves this machine/);
  await auditScreen(page, 'provider');

  await getButton(page, 'Ollama').click();
  const model = ollamaCard.getByRole('combobox', { name: 'Model', exact: true });
  await model.selectOption('big:cloud');
  await expect(ollamaCard).toContainText(/Data leaves this machine.*ollama\.com\. Nothing is sent until you agree/);
  await expect(getButton(ollamaCard, 'Test')).toBeDisabled();
  await model.selectOption('small:latest');

  await getButton(ollamaCard, 'Pull').click();
  await expect(ollamaCard).toContainText('512 MB of 2 GB');
  await auditScreen(page, 'provider-pull');
  await getButton(ollamaCard, 'Cancel').click();
  await proxy.requests.find(({ path }) => path === '/api/pull')!.closed;
  await getButton(ollamaCard, 'Pull').click();
  await expect(ollamaCard).toContainText('512 MB of 2 GB');
  finishPull();
  await expect(model).toHaveValue('qwen3.5:4b');

  await getButton(ollamaCard, 'Test').click();
  await expect(ollamaCard).toContainText(/It kept the right messages in [\d.]+ s/);
  await getButton(ollamaCard, 'Use Ollama').click();
  await expect.poll(tray.getLabels).toContain('Provider: Ollama, qwen3.5:4b');
  await auditScreen(page, 'provider-tested');

  await proxy.close();
  const helpdesk = await user.startEntry('helpdesk');
  expect(await helpdesk.callTool('list_tickets', { intent: 'Who had trouble paying?' })).toContain('[winnow wn_');
  await expect.poll(tray.getLabels).toContainEqual(expect.stringContaining('Ollama gave no help'));
  await navigateTo(page, 'Activity');
  await expect(getButton(page, /Without the LLM/)).toBeVisible();
});

test('DeepSeek receives no request before consent, and its key is stored only encrypted', async () => {
  const KEY = 'sk-made-up-for-this-test';
  const deepseek = await startChatServer(replyCorrectly, { '/models': { data: [{ id: 'deepseek-flash' }] } });
  const user = await createUser();
  user.setSettings({ llmProvider: 'deepseek', llmConfig: { endpoint: deepseek.url } });
  const first = await openConnectedApp(user);
  await navigateTo(first.page, 'Provider');
  const helpdesk = await user.startEntry('helpdesk');
  await helpdesk.callTool('list_tickets', CHARGED_TWICE);
  await expect(getCard(first.page, 'DeepSeek')).toContainText('Nothing is sent until you agree');
  await auditScreen(first.page, 'provider-consent');
  expect(deepseek.requests).toEqual([]);

  await getButton(first.page, 'I agree').click();
  await first.page.getByLabel('API key').fill(KEY);
  await getButton(first.page, 'Save key').click();
  await expect(getCard(first.page, 'DeepSeek')).toContainText('with 1 model');
  await auditScreen(first.page, 'provider-key');
  await first.app.close();

  const { page } = await openApp(user);
  await expect
    .poll(async () => {
      await helpdesk.callTool('list_tickets', { intent: `Who had trouble paying in ${Date.now()}?` });
      return deepseek.getPrompts()[0]?.headers.authorization;
    })
    .toBe(`Bearer ${KEY}`);
  const files = readdirSync(user.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(KEY))).toEqual([]);
  const choice = JSON.stringify({ provider: 'deepseek', endpoint: deepseek.url });
  const replies = await page.evaluate(
    `Promise.all([winnow.request('getStatus'), winnow.request('inspectProvider', ${choice})])`,
  );
  expect(JSON.stringify(replies)).toContain('"hasKey":true');
  expect(JSON.stringify(replies)).not.toContain(KEY);

  await navigateTo(page, 'Provider');
  await getButton(page, 'Withdraw').click();
  await expect(getCard(page, 'Built in')).toContainText('In use');
  expect(user.readSettings()).toMatchObject({ llmProvider: 'embedded', llmConfig: { agreedDestinations: [] } });
});

test("the embedded model's download shows progress, an error and a retry button", async () => {
  let endWithCorruptByte = () => {};
  const hub = await startMockServer((_, response) => {
    const { bytes } = EMBEDDED_MODEL.files[0]!;
    response.writeHead(200, { 'content-length': bytes }).write(Buffer.alloc(bytes - 1));
    endWithCorruptByte = () => response.end(Buffer.alloc(1));
  });
  const user = await createUser();
  Object.assign(user.env, { HF_HUB_OFFLINE: '0', HF_ENDPOINT: hub.url });
  const { page } = await openUnconnectedApp(user, 'Provider');
  const builtIn = getCard(page, 'Built in');
  await expect(builtIn).toContainText(/[1-9]\d* KB of 23 MB/);
  await expect(page.getByRole('complementary').getByRole('progressbar')).toBeVisible();
  await auditScreen(page, 'provider-download');

  endWithCorruptByte();
  await expect(builtIn).toContainText('The download failed');
  await getButton(builtIn, 'Try again').click();
  await expect(builtIn.getByRole('progressbar')).toBeVisible();
});
