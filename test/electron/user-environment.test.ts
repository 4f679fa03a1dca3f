import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadUserEnvironment } from '../../electron/user-environment.ts';

test.skipIf(process.platform === 'win32')("merges the login shell's PATH with the process's", async () => {
  for (const profile of ['.profile', '.zprofile']) {
    writeFileSync(join(process.env.HOME!, profile), 'export PATH=/opt/version-manager/bin:$PATH\n');
  }
  vi.stubEnv('PATH', '/usr/bin:/bin:/opt/desktop');
  onTestFinished(() => void vi.unstubAllEnvs());
  const directories = (await loadUserEnvironment()).PATH!.split(':');
  expect(directories).toEqual(expect.arrayContaining(['/opt/version-manager/bin', '/opt/desktop']));
});
