import { resolve } from 'node:path';
import type { EnvironmentOptions } from 'vite';

const root = resolve(import.meta.dirname, '../..');

export const rendererRoot = resolve(root, 'renderer');

const inElectron = {
  consumer: 'server',
  resolve: { noExternal: true, external: ['electron'] },
} satisfies EnvironmentOptions;
const electronOutput = { outDir: resolve(root, 'dist/electron'), copyPublicDir: false, target: 'node26' };
const license = { fileName: 'third-party-licenses.md' };

/** In build order: the preload script is written to the directory that the main process's build empties. */
export const appEnvironments: Record<string, EnvironmentOptions> = {
  main: {
    ...inElectron,
    build: {
      ...electronOutput,
      emptyOutDir: true,
      license,
      rolldownOptions: {
        input: { main: resolve(root, 'electron/main.ts') },
        output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
      },
    },
  },
  preload: {
    ...inElectron,
    build: {
      ...electronOutput,
      emptyOutDir: false,
      rolldownOptions: {
        input: resolve(root, 'electron/preload.ts'),
        // A sandboxed preload script cannot be an ES module.
        output: { format: 'cjs', entryFileNames: 'preload.cjs' },
      },
    },
  },
  client: {
    build: {
      outDir: resolve(root, 'dist/renderer'),
      emptyOutDir: true,
      license,
      target: 'chrome146',
      // The content security policy allows no data: URLs.
      assetsInlineLimit: 0,
      reportCompressedSize: false,
    },
  },
};
