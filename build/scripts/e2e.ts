// Packages the app and tests it. Arguments are passed to Vitest. A missing prerequisite fails the run.
import { execa } from 'execa';
import { projectRoot } from './electron-dist.ts';
import { packageApp } from './package-app.ts';

await packageApp({ unpacked: true });
const { exitCode } = await execa('vitest', ['run', '--config', 'test/e2e/vitest.config.ts', ...process.argv.slice(2)], {
  cwd: projectRoot,
  preferLocal: true,
  stdio: 'inherit',
  reject: false,
});
// Not `process.exitCode`: the packager leaves an exit hook that would replace it with 0.
process.exit(exitCode ?? 1);
