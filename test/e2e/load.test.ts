// The limits tolerate a loaded machine. The printed figures are the measurements.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ElectronApplication, Page } from '@playwright/test';
import { test } from 'vitest';
import { getButton, getCard, closeWindow, expect, navigateTo, openConnectedApp } from './support/app.ts';
import { generateCalls, logCalls } from './support/history.ts';
import { CHARGED_TWICE, createUser } from './support/user.ts';

const MAX_STALL_MS = 2000;
/** The approximate line count of a 10 MB log. */
const LOG_LINES = 118_000;

/** Is serialized and run in the measured process, so it cannot use variables of this module. */
function watchStalls() {
  const gaps: number[] = [];
  let last = performance.now();
  const timer = setInterval(() => gaps.push(-last + (last = performance.now())), 10);
  return () => {
    clearInterval(timer);
    return Math.round(Math.max(performance.now() - last, ...gaps));
  };
}

async function expectResponsive(name: string, app: ElectronApplication, page: Page, action: () => Promise<void>) {
  const [windowMonitor, mainMonitor] = [await page.evaluateHandle(watchStalls), await app.evaluateHandle(watchStalls)];
  const start = performance.now();
  await action();
  const elapsedMs = Math.round(performance.now() - start);
  const stalls = [await windowMonitor.evaluate((stop) => stop()), await mainMonitor.evaluate((stop) => stop())];
  console.log(
    `${name}: ${elapsedMs} ms; longest stall ${stalls[0]} ms in the window, ${stalls[1]} ms in the main process`,
  );
  expect(Math.max(...stalls), name).toBeLessThan(MAX_STALL_MS);
}

test('the window stays responsive with 100,000 logged calls, and while 10 MB is filtered and read', async () => {
  const user = await createUser();
  await logCalls(user, generateCalls(100_000, 28));
  const { app, page } = await openConnectedApp(user);
  const helpdesk = await user.startEntry('helpdesk');
  const calls = page.getByRole('list', { name: 'Calls' });
  await expect(getCard(page, 'Tokens over time').getByText('Processed', { exact: true })).toBeVisible();

  await expectResponsive('Adding up 100,000 calls', app, page, async () => {
    await page.getByRole('radio', { name: 'All time' }).check();
    await expect(page.getByText('100,000 calls since')).toBeVisible();
  });
  await expectResponsive('Scrolling through 500 of them', app, page, async () => {
    await navigateTo(page, 'Activity');
    await calls.hover({ position: { x: 200, y: 100 } });
    while ((await calls.boundingBox())!.y > -500 * 54) await page.mouse.wheel(0, 1500);
  });
  expect(await calls.getByRole('listitem').count()).toBeLessThan(50);

  await expectResponsive('Filtering 10 MB', app, page, async () => {
    const view = await helpdesk.callTool('read_audit_log', {
      megabytes: 10,
      intent: 'Why did mail fail? | relay refused',
    });
    expect(view).toContain('[winnow wn_');
  });
  await getButton(page, 'New calls').click();

  const original = getCard(page, 'Original');
  await expectResponsive('Opening it', app, page, async () => {
    await getButton(page, /Why did mail fail/).click();
    await getButton(page, 'Next kept part').click();
    // Markup in a result must be rendered as text.
    await expect(original.getByRole('mark').filter({ hasText: '<img src=x onerror="alert(1)">' })).toBeInViewport();
  });
  await expectResponsive('Jumping through it', app, page, async () => {
    // The pane keeps scrolling to the kept span until it receives user input.
    await original.click();
    const getScrollRatio = async () => Number(/notification (\d+)/.exec(await original.innerText())?.[1]) / LOG_LINES;
    for (const ratio of [0.2, 0.5, 0.9, 1, 0]) {
      await original.evaluate((element, scrollRatio) => element.scrollTo(0, element.scrollHeight * scrollRatio), ratio);
      await expect.poll(getScrollRatio, { intervals: [20] }).toBeCloseTo(ratio, 1);
    }
  });
  expect((await original.innerText()).length).toBeLessThan(100_000);
});

/** Returns the CPU time in milliseconds of `rootPid` and its live and exited descendants. Linux counts 10 ms ticks. */
function readCpuTimeMs(rootPid: number) {
  const processes = readdirSync('/proc').flatMap((name) => {
    try {
      const fields = readFileSync(`/proc/${Number(name)}/stat`, 'utf8')
        .split(') ')
        .at(-1)!
        .split(' ')
        .map(Number);
      return [
        { pid: Number(name), parent: fields[1], ms: fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * 10, 0) },
      ];
    } catch {
      return [];
    }
  });
  const sumTreeMs = (pid: number): number =>
    processes.reduce(
      (sum, entry) => sum + (entry.pid === pid ? entry.ms : entry.parent === pid ? sumTreeMs(entry.pid) : 0),
      0,
    );
  return sumTreeMs(rootPid);
}

test('the idle app uses under 1% of a CPU, with its window open or closed', async () => {
  const user = await createUser();
  const { app, page, pid } = await openConnectedApp(user);
  await (await user.startEntry('helpdesk')).callTool('list_tickets', CHARGED_TWICE);
  await expect(getCard(page, 'Tokens over time').getByText('Processed', { exact: true })).toBeVisible();

  async function measureIdleCpuMs(name: string) {
    const before = readCpuTimeMs(pid);
    await sleep(10_000);
    const used = readCpuTimeMs(pid) - before;
    console.log(`Idle, ${name}: ${used} ms of processor time in 10 s`);
    // A negative difference means that a process was not counted, so the sample is invalid.
    return before > 0 && used >= 0 ? used : Infinity;
  }
  // Garbage collection continues after a call, so the first sample may not be idle.
  await expect.poll(() => measureIdleCpuMs('window open'), { timeout: 60_000 }).toBeLessThan(100);
  await closeWindow(app);
  await expect.poll(() => measureIdleCpuMs('window closed'), { timeout: 60_000 }).toBeLessThan(100);
});
