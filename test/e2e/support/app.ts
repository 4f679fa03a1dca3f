import { once } from 'node:events';
import { join } from 'node:path';
import { _electron, expect as playwrightExpect, type ElectronApplication, type Page } from '@playwright/test';
import { onTestFinished } from 'vitest';
import { rootFlags } from '../../../build/scripts/electron-dist.ts';
import { projectRoot } from '../../support/paths.ts';
import type { User } from './user.ts';

const TIMEOUT_MS = 30_000;

/** Playwright's auto-retrying assertions. */
export const expect = playwrightExpect.configure({ timeout: TIMEOUT_MS });

const suffix = process.arch === 'x64' ? '' : `-${process.arch}`;
const [directory, program] = {
  darwin: [`mac${suffix}`, 'Winnow.app/Contents/MacOS/Winnow'],
  win32: [`win${suffix}-unpacked`, 'Winnow.exe'],
  linux: [`linux${suffix}-unpacked`, 'winnow'],
}[process.platform as string] as [string, string];

export const packagedDirectory = join(projectRoot, 'release', directory);
export const getExecutablePath = (appDirectory = packagedDirectory) => join(appDirectory, program);
export const resultsDirectory = join(projectRoot, 'test-results');

/** Prevents access to the real keyring of the user who runs the tests. */
export const testFlags = [...rootFlags, '--password-store=basic', '--use-mock-keychain'];

export async function launchApp(user: User, { appDirectory = packagedDirectory, args = [] as string[] } = {}) {
  const app = await _electron.launch({
    executablePath: getExecutablePath(appDirectory),
    args: [...testFlags, ...args],
    env: user.env,
    cwd: user.home,
    colorScheme: null,
  });
  const child = app.process();
  const exited = once(child, 'exit');
  const pageErrors: string[] = [];
  app.context().setDefaultTimeout(TIMEOUT_MS);
  app.context().on('weberror', (webError) => pageErrors.push(webError.error().message));
  app.context().on('console', (message) => message.type() === 'error' && pageErrors.push(message.text()));

  onTestFinished(async ({ task }) => {
    if (child.exitCode === null && child.signalCode === null) {
      const path = join(resultsDirectory, 'failures', `${task.name.replace(/\W+/g, '-').slice(0, 80)}.png`);
      if (task.result?.state === 'fail') await Promise.allSettled([app.windows()[0]?.screenshot({ path })]);
      await app.close();
    }
    expect(pageErrors, 'errors in the window').toEqual([]);
  });
  return { app, pid: child.pid!, exited, pageErrors };
}

export async function openApp(user: User, appDirectory?: string) {
  const running = await launchApp(user, { appDirectory });
  const page = await running.app.firstWindow();
  await page.getByRole('heading', { level: 1 }).waitFor();
  return { ...running, page };
}

export const getButton = (scope: Pick<Page, 'getByRole'>, name: string | RegExp) =>
  scope.getByRole('button', { name, exact: true });

export const getCard = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export async function navigateTo(page: Page, screen: string) {
  await page.getByRole('navigation').getByRole('link', { name: screen }).click();
  await page.getByRole('heading', { level: 1, name: screen }).waitFor();
}

/** Opens the app, and completes the welcome screen with Claude Desktop connected. */
export async function openConnectedApp(user: User, appDirectory?: string) {
  const running = await openApp(user, appDirectory);
  const { page } = running;
  await getButton(getCard(page, 'Claude Desktop'), 'Connect').click();
  await getButton(page, /^Connect \d+ servers?$/).click();
  await getButton(page, 'Done').click();
  await page.getByRole('navigation').waitFor();
  return running;
}

export async function openUnconnectedApp(user: User, screen: string) {
  const running = await openApp(user);
  await getButton(running.page, 'Skip for now').click();
  await navigateTo(running.page, screen);
  return running;
}

export const getWindowCount = (app: ElectronApplication) =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length);

export const closeWindow = (app: ElectronApplication) =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close());
