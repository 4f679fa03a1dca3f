import { cpSync, mkdtempSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export const projectRoot = resolve(import.meta.dirname, '../..');

/** The built command. */
export const winnowBin = join(projectRoot, 'dist/core/winnow.js');

/** Creates an empty directory that is removed when the test file ends. */
export const createTempDirectory = () => mkdtempSync(join(process.env.WINNOW_TEST_ROOT!, 's-'));

/** Copies the built command to `directory`, without its compile cache, which other tests' processes may be writing. */
export function copyBuiltCommand(directory: string, excludedNames: string[] = []) {
  const filter = (path: string) => !['compile-cache', ...excludedNames].includes(basename(path));
  cpSync(dirname(winnowBin), directory, { recursive: true, filter });
}
