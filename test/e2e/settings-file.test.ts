import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { expect, openUnconnectedApp } from './support/app.ts';
import { watchTray } from './support/tray.ts';
import { createUser } from './support/user.ts';

test('the app shows the line of a syntax error, and keeps comments when it saves', async () => {
  const user = await createUser();
  const path = join(user.winnowHome, 'config.json');
  const { app, page } = await openUnconnectedApp(user, 'Settings');
  const tray = await watchTray(app);
  const filteringSwitch = page.getByRole('switch', { name: 'Filtering', exact: true });

  const unparsable = '{\n  // private\n  "retentionDays": 30\n  "servers": {}\n}\n';
  user.writeFile(path, unparsable);
  await expect(page.getByRole('main')).toContainText('config.json, line 4: comma expected');
  await expect.poll(tray.getLabels).toContainEqual(expect.stringContaining('line 4'));
  await expect.poll(tray.getIcon).toContain('attention');
  await filteringSwitch.click();
  await page.getByText('Correct the file, then try again').waitFor();
  expect(readFileSync(path, 'utf8')).toBe(unparsable);

  user.writeFile(path, unparsable.replace('30', '30,'));
  await expect(filteringSwitch).toBeChecked();
  await filteringSwitch.click();
  await expect.poll(() => readFileSync(path, 'utf8')).toMatch(/"filteringEnabled": false,\n {2}\/\/ private\n/);
});
