import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { expect, getButton, navigateTo, openConnectedApp } from './support/app.ts';
import { auditScreen } from './support/screen-audit.ts';
import { CHARGED_TWICE, createUser } from './support/user.ts';

async function openCallDialog(tool: string, input: Record<string, unknown>) {
  const user = await createUser();
  const { app, page } = await openConnectedApp(user);
  await (await user.startEntry('helpdesk')).callTool(tool, input);
  await navigateTo(page, 'Activity');
  await page.getByRole('list', { name: 'Calls' }).getByRole('button').first().click();
  const dialog = page.getByRole('dialog');
  const csvPath = join(user.home, 'output.csv');
  // Playwright cannot operate the system's save dialog.
  await app.evaluate((electron, filePath) => {
    electron.dialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, csvPath);
  return {
    page,
    dialog,
    output: dialog.getByRole('region', { name: 'Output' }),
    runStatement: async (sql: string) => {
      await dialog.getByRole('textbox', { name: 'Statement' }).fill(sql);
      await getButton(dialog, 'Run').click();
    },
    saveCsv: async (expectedMessage: RegExp) => {
      await getButton(dialog, 'Save as CSV…').click();
      await expect(page.getByText(expectedMessage)).toBeVisible();
      return readFileSync(csvPath, 'utf8');
    },
  };
}

test("a call's dialog tries a multi-line intent, lists columns, runs statements and saves CSV", async () => {
  const { page, dialog, output, runStatement, saveCsv } = await openCallDialog('list_tickets', CHARGED_TWICE);
  const intent = dialog.getByRole('textbox', { name: 'Intent' });
  await intent.fill('expired certificate');
  await intent.press('Enter');
  await intent.pressSequentially('SELECT count(*) FROM result');
  await expect(intent).toHaveValue('expired certificate\nSELECT count(*) FROM result');
  await intent.press('Control+Enter');
  await expect(dialog.getByRole('region', { name: 'What Claude would receive' })).toContainText(
    /SQL: SELECT count\(\*\) FROM result\s+count\(\*\)\s+400/,
  );
  await auditScreen(page, 'call-multi-line-intent');
  await getButton(dialog, 'Show what Claude received').click();
  await expect(intent).toHaveValue(CHARGED_TWICE.intent);
  await expect(dialog.getByRole('region', { name: 'What Claude received' })).toContainText('idempotency key');

  await dialog.getByRole('radio', { name: 'SQL' }).check();
  await expect(dialog.getByRole('list', { name: 'result', exact: true })).toContainText(/priority text.* date/);
  await runStatement('SELECT colour FROM result');
  await expect(dialog.getByRole('alert')).toContainText('There is no column colour');
  await auditScreen(page, 'call-statement-error');
  await runStatement("SELECT subject FROM result WHERE priority = 'blocker'");
  await expect(dialog.getByRole('status')).toContainText(/priority holds only.*'urgent'/);

  await runStatement(
    `SELECT count(*) AS "=total", -count(*) AS negative, ' =1+1' AS formula, '<b>x</b>' AS html FROM result`,
  );
  await expect(output.getByRole('cell')).toHaveText(['400', '-400', '=1+1', '<b>x</b>']);
  await dialog.getByRole('textbox', { name: 'Statement' }).fill('SELECT subject FROM result');
  expect(await saveCsv(/^Saved 1 row to/)).toBe(
    `\uFEFF"'=total","negative","formula","html"\r\n400,-400,"' =1+1","<b>x</b>"\r\n`,
  );
});

test('a large output states its limit, and the CSV holds every row', async () => {
  const input = { megabytes: 2, intent: 'Why did mail fail? | relay refused' };
  const { page, dialog, output, runStatement, saveCsv } = await openCallDialog('read_audit_log', input);
  await dialog.getByRole('radio', { name: 'SQL' }).check();
  await runStatement('SELECT line, level, text\nFROM result\nWHERE line <= 20000');
  await expect(dialog).toContainText(/First 500 of 20,000 rows.*100,000 rows/);
  await expect(output.locator('tbody tr')).toHaveCount(500);
  const lines = (await saveCsv(/^Saved 20,000 rows to/)).trimEnd().split('\r\n');
  expect([lines.length, lines.at(-1)!.split(',')[0]]).toEqual([20_001, '20000']);
  await runStatement('SELECT * FROM result\nLIMIT 30');
  await expect(output.locator('tbody tr')).toHaveCount(30);
  await auditScreen(page, 'call-statement-output');
});
