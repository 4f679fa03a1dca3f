import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect } from 'vitest';
import { resultsDirectory } from './app.ts';

/** Checks the window with axe in both themes, and saves both screenshots in test-results/screens. */
export async function auditScreen(page: Page, name: string) {
  await page.mouse.move(0, 0);
  await page.getByRole('status', { name: 'Loading' }).waitFor({ state: 'detached' });
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.screenshot({ path: join(resultsDirectory, 'screens', `${name}-${colorScheme}.png`) });
    // axe's default mode opens a second page, which Electron does not allow. Only colours differ between the themes.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze();
    const messages = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(messages, `${name}, ${colorScheme}`).toEqual([]);
  }
}
