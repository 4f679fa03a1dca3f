// The end-to-end tests that run on every platform.
import { cpSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import { createSampleText } from '../../src-core/engine-server/sample.ts';
import { resolvePackagedApp } from '../bench/speed/packaged-app.ts';
import { writeModelFiles } from '../embedding/mock-hub.ts';
import { createTempDirectory } from '../support/paths.ts';
import {
  expect,
  getButton,
  getCard,
  getExecutablePath,
  navigateTo,
  openApp,
  openConnectedApp,
  openUnconnectedApp,
  packagedDirectory,
} from './support/app.ts';
import { CHARGED_TWICE, createUser } from './support/user.ts';

test('runs from a directory with spaces, and servers keep working after it is moved or deleted', async () => {
  const user = await createUser();
  const [first, second] = ['My Apps (new)', 'Téléchargements & more'].map((name) => join(createTempDirectory(), name));
  cpSync(packagedDirectory, first, { recursive: true, verbatimSymlinks: true });
  async function listTickets() {
    const helpdesk = await user.startEntry('helpdesk');
    return helpdesk.callTool('list_tickets', CHARGED_TWICE).finally(helpdesk.close);
  }

  const installed = await openConnectedApp(user, first);
  expect(await listTickets()).toContain('[winnow wn_');
  await installed.app.close();

  renameSync(first, second);
  expect(await listTickets()).toBe(createSampleText());
  const moved = await openApp(user, second);
  await expect.poll(listTickets).toContain('[winnow wn_');
  await navigateTo(moved.page, 'Activity');
  await expect(moved.page.getByRole('list', { name: 'Calls' }).getByText('Filtered')).toHaveCount(2);
  await moved.app.close();

  rmSync(second, { recursive: true, maxRetries: 10 });
  expect(await listTickets()).toBe(createSampleText());
});

test('the packaged runtime runs a command other than a relay', async () => {
  const { executable, commandScript } = resolvePackagedApp(getExecutablePath());
  const { stdout } = await execa(executable, [commandScript, 'filter', '--intent', CHARGED_TWICE.intent], {
    env: { ELECTRON_RUN_AS_NODE: '1', WINNOW_HOME: createTempDirectory() },
    input: createSampleText(),
  });
  expect(stdout).toMatch(/^\[winnow wn_[^]*retried without an idempotency key/);
});

test('the packaged engine loads ONNX Runtime and a model that is named on the Provider screen', async () => {
  const user = await createUser();
  const directory = join(createTempDirectory(), 'my model');
  const { page } = await openUnconnectedApp(user, 'Provider');
  const card = getCard(page, 'Built in');
  async function enterModelName(name: string) {
    await card.getByLabel('Embedding model').fill(name);
    await card.getByLabel('Embedding model').press('Enter');
  }

  await enterModelName('not an id');
  await expect(card).toContainText('must be a Hugging Face id');
  await enterModelName(directory);
  await expect(card).toContainText('does not exist');
  writeModelFiles(directory);
  await getButton(card, 'Try again').click();
  await expect(card).toContainText(`${directory}, is ready`);
  expect(user.readSettings()).toMatchObject({ embeddedModelName: directory });
});

const SIGNATURES = { linux: /^7f454c46/, darwin: /^(cffaedfe|cafebabe)/, win32: /^4d5a/ };

test('the package contains no binary for another platform, and no native addon but ONNX Runtime', () => {
  const files = readdirSync(packagedDirectory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const systems = files.flatMap((file) => {
    const start = readFileSync(file).toString('hex', 0, 4);
    return Object.entries(SIGNATURES).flatMap(([system, signature]) => (signature.test(start) ? [system] : []));
  });
  expect([...new Set(systems)]).toEqual([process.platform]);
  expect(files.filter((file) => file.endsWith('.node'))).toEqual([
    expect.stringContaining(join('onnxruntime', process.platform, process.arch)),
  ]);
});
