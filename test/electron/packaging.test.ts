// These check the configuration against electron-builder. The packages themselves are built on macOS and Windows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPackagingConfig } from '../../build/packaging.ts';
import { projectRoot } from '../support/paths.ts';

const config = createPackagingConfig({ directory: 'electron', version: '1.0.0' });
const readProjectFile = (path: string) => readFileSync(join(projectRoot, path), 'utf8');

test('the macOS package is signed ad hoc, without the hardened runtime', () => {
  expect(config.mac).toMatchObject({ identity: '-', hardenedRuntime: false });
});

test("the Windows installer defines the macro that replaces electron-builder's ending of processes", () => {
  const template = readProjectFile(
    'node_modules/app-builder-lib/templates/nsis/include/allowOnlyOneInstallerInstance.nsh',
  );
  const [, macroName] = /!ifmacrodef (\w+)\s+!insertmacro \1\s+!else[^]+?_CHECK_APP_RUNNING/.exec(template)!;
  const script = readProjectFile(config.nsis!.include!);
  expect(script).toContain(`!macro ${macroName}\n`);
  expect(script).not.toMatch(/KILL_PROCESS|taskkill|Stop-Process/i);
});
