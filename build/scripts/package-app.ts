import { build } from 'electron-builder';
import { createPackagingConfig } from '../packaging.ts';
import { buildAll } from './build-all.ts';
import { ensureElectronDist, projectRoot } from './electron-dist.ts';

/** With `unpacked`, builds only the app directory, which needs no further downloads. */
export async function packageApp({ unpacked }: { unpacked: boolean }): Promise<void> {
  const [electron] = await Promise.all([ensureElectronDist(), buildAll()]);
  await build({ projectDir: projectRoot, config: createPackagingConfig(electron), dir: unpacked, publish: 'never' });
}
