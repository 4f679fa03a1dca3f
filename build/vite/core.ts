import { resolve } from 'node:path';
import type { EnvironmentOptions, Rolldown } from 'vite';
import { lazyLibraries } from './lazy-libraries.ts';
import { nativeRuntime } from './native-runtime.ts';
import { packedVocabulary } from './vocabulary.ts';

const root = resolve(import.meta.dirname, '../..');

/** Node starts a CommonJS program some 15 ms sooner, and every client waits for a relay's start. */
const markAsCommonJs: Rolldown.Plugin = {
  name: 'mark-as-commonjs',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' });
  },
};

/**
 * Keeps V8's compiled code beside the bundle, so that a new build or version discards it. Node continues without it if
 * the directory is not writable. A packaged app must not be modified.
 */
const ENABLE_COMPILE_CACHE =
  "if (!process.versions.electron) require('node:module').enableCompileCache(__dirname + '/compile-cache');";

/** Libraries are bundled, which shortens start-up. */
export const coreEnvironment: EnvironmentOptions = {
  consumer: 'server',
  resolve: { noExternal: true },
  build: {
    outDir: resolve(root, 'dist/core'),
    emptyOutDir: true,
    emitAssets: true,
    copyPublicDir: false,
    target: 'node26',
    license: { fileName: 'third-party-licenses.md' },
    rolldownOptions: {
      input: {
        winnow: resolve(root, 'src-core/cli/main.ts'),
        'engine-process': resolve(root, 'src-core/cli/engine-process.ts'),
        'sql-process': resolve(root, 'src-core/engine-server/sql-process.ts'),
        'embedding-process': resolve(root, 'src-core/embedding/embedding-process.ts'),
      },
      plugins: [markAsCommonJs, nativeRuntime, packedVocabulary, lazyLibraries],
      output: {
        format: 'cjs',
        strict: true,
        intro: ({ isEntry }) => (isEntry ? ENABLE_COMPILE_CACHE : ''),
        entryFileNames: '[name].js',
        chunkFileNames: '[name]-[hash].js',
      },
    },
  },
};
