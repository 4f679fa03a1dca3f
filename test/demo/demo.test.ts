import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

test(
  'the demo prints a view under 5% of the original that contains the answer, and does not create WINNOW_HOME',
  { tags: 'slow' },
  async () => {
    const { stdout } = await execa(process.execPath, [join(import.meta.dirname, 'run.ts')]);
    const [before, after] = [...stdout.matchAll(/([\d,]+) tokens$/gm)].map(([, n]) => Number(n!.replaceAll(',', '')));
    expect(after).toBeLessThan(before! / 20);
    expect(stdout).toContain('idempotency key');
    expect(stdout).toContain('urgent');
    expect(existsSync(process.env.WINNOW_HOME!)).toBe(false);
  },
);
