import { join } from 'node:path';
import { createBuilder } from 'vite';
import { projectRoot } from './electron-dist.ts';

export async function buildAll(): Promise<void> {
  console.log('Building Winnow…');
  const builder = await createBuilder({ configFile: join(projectRoot, 'vite.config.ts'), logLevel: 'warn' });
  await builder.buildApp();
}
