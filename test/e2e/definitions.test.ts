import { test } from 'vitest';
import { projectRoot } from '../support/paths.ts';
import { expect, getButton, getCard, navigateTo, openConnectedApp } from './support/app.ts';
import { auditScreen } from './support/screen-audit.ts';
import { createUser, SERVERS } from './support/user.ts';

test('Servers shows what definitions cost, hides tools and changes the mode', async () => {
  const user = await createUser({ filesystem: SERVERS.filesystem, helpdesk: SERVERS.helpdesk });
  const { page } = await openConnectedApp(user);
  const files = await user.startEntry('filesystem');
  await files.callTool('list_directory', { path: projectRoot });
  await navigateTo(page, 'Servers');
  const card = getCard(page, 'filesystem');
  await expect(card).toContainText(/14 tools · [\d.]+K tokens a conversation · last used/);
  await card.getByRole('button', { expanded: false }).click();
  const readCost = async () =>
    Number((await card.getByText(/tokens in every conversation/).innerText()).split(' ')[0]!.replace(',', ''));
  const compactCost = await readCost();

  await card.getByText('Brief', { exact: true }).click();
  await expect.poll(() => user.readSettings().servers.filesystem).toEqual({ definitions: 'brief' });
  await user.startEntry('filesystem');
  await expect.poll(readCost).toBeLessThan(compactCost * 0.7);

  const briefCost = await readCost();
  const getShowSwitch = (tool: string) => card.getByRole('switch', { name: `Show ${tool}`, exact: true });
  const toolCost = Number(
    await card
      .getByRole('row', { name: /^read_file / })
      .getByRole('cell')
      .first()
      .innerText(),
  );
  await getShowSwitch('read_file').click();
  await expect.poll(readCost).toBe(briefCost - toolCost);
  expect(await files.callTool('read_file', { path: 'LICENSE' })).toContain('has hidden read_file');
  await auditScreen(page, 'servers-definitions');

  await getButton(card, 'Hide 12 unused tools').click();
  await expect(card).toContainText('1 of 14 tools');
  expect((await user.startEntry('filesystem')).tools).toEqual(['list_directory', 'winnow_query']);
  await getShowSwitch('list_directory').scrollIntoViewIfNeeded();
  await auditScreen(page, 'servers-hidden');

  await getButton(card, 'Show all').click();
  await expect(getShowSwitch('read_file')).toBeChecked();
  await expect.poll(readCost).toBe(briefCost);
});
