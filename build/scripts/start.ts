import { execa } from 'execa';
import { buildAll } from './build-all.ts';
import { ensureElectronDist, projectRoot, rootFlags } from './electron-dist.ts';

if (process.platform === 'linux' && !process.env['DISPLAY'] && !process.env['WAYLAND_DISPLAY']) {
  console.error('The Winnow app needs a desktop, and there is no display here. `npm run demo` works without one.');
  process.exit(1);
}

if (rootFlags.length > 0) console.warn("Running as root, so without Chromium's sandbox.");

const [{ executable }] = await Promise.all([ensureElectronDist(), buildAll()]);
const { exitCode } = await execa(executable, [projectRoot, ...rootFlags, ...process.argv.slice(2)], {
  stdio: 'inherit',
  reject: false,
  // Editors built on Electron set this for their child processes, and it would start the app as plain Node.
  env: { ELECTRON_RUN_AS_NODE: undefined },
});
process.exitCode = exitCode ?? 1;
