import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

// Playwright drives the app and Vitest runs the tests, so that they share the other suites' servers and mocks.
export default defineConfig({
  root: resolve(import.meta.dirname, '../..'),
  test: {
    // The other tests need X11, for a private desktop with a real tray.
    include: [process.platform === 'linux' ? 'test/e2e/*.test.ts' : 'test/e2e/smoke.test.ts'],
    globalSetup: process.platform === 'linux' ? ['test/e2e/support/desktop.ts'] : [],
    setupFiles: ['test/support/isolate.ts'],
    fileParallelism: false,
    reporters: 'verbose',
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
});
