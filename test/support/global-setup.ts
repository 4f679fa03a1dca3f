import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Creates the run's temporary directory, and returns the function that removes it. */
export default function setUpRun() {
  const directory = mkdtempSync(join(tmpdir(), 'winnow-run-'));
  // A file whose tests are all filtered out runs no `afterAll`, so it cannot remove its own directory.
  process.env.WINNOW_TEST_RUN_DIRECTORY = directory;
  return () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
