import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const setupFiles = ['test/support/isolate.ts'];
const TIMEOUT_MS = 120_000;
const SLOW_TIMEOUT_MS = 600_000;

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{e2e,models,install,real-clients,conformance}/**'],
          tags: [{ name: 'slow', description: 'Takes seconds by nature. `npm run test:slow` runs it.' }],
          // Files share a worker's modules, so the engine is loaded and optimized once for each worker.
          isolate: false,
          // Node loads the CPU-bound code itself, since Vite turns each use of an import into a getter call.
          server: { deps: { external: [/\/src-core\/(api|common|formats|engine)\//] } },
          // The extra worker uses the time that tests spend waiting for processes and timers.
          maxWorkers: availableParallelism() + 1,
          globalSetup: 'test/support/global-setup.ts',
          setupFiles,
          testTimeout: TIMEOUT_MS,
          hookTimeout: TIMEOUT_MS,
        },
      },
      {
        test: {
          name: 'real-clients',
          include: ['test/real-clients/**/*.test.ts'],
          setupFiles,
          testTimeout: TIMEOUT_MS,
          hookTimeout: TIMEOUT_MS,
        },
      },
      ...['models', 'install', 'conformance'].map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          setupFiles,
          testTimeout: SLOW_TIMEOUT_MS,
          hookTimeout: SLOW_TIMEOUT_MS,
          fileParallelism: false,
        },
      })),
    ],
  },
});
