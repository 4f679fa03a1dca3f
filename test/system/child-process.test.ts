import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { procTable, readPsTable } from '../../src-core/system/process-table.ts';
import { waitUntil, findRunningProcesses } from '../relay/support/processes.ts';

function spawnSleep() {
  const child = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
  onTestFinished(() => void child.kill());
  return child.pid!;
}

describe.skipIf(process.platform === 'win32')('on POSIX', () => {
  test('ps and /proc both find a child, its process group and its start time', async () => {
    const pid = spawnSleep();
    const listed = await waitUntil(async () => (await readPsTable()) ?? Promise.reject(new Error('ps timed out.')));
    for (const table of [listed, procTable ?? listed]) {
      expect(table.listChildPids(process.pid)).toContain(pid);
      expect(table.findProcess(pid)).toMatchObject({ groupId: pid, startTime: expect.stringMatching(/\d$/) });
    }
  });

  test('the watchdog does not signal a process that reuses a listed pid', async () => {
    const readTable = async () => procTable ?? (await readPsTable())!;
    const [server, listed, reusedPid] = [spawnSleep(), spawnSleep(), spawnSleep()];
    const rows = [
      { ...(await readTable()).findProcess(reusedPid), startTime: 'different' },
      (await readTable()).findProcess(listed),
    ];
    const module = new URL('../../src-core/system/child-process.ts', import.meta.url).href;
    const script = `(await import('${module}')).startWatchdog({ pid: ${server} }).setProcesses(${JSON.stringify(rows)}); process.exit()`;
    await once(spawn(process.execPath, ['--input-type=module', '-e', script]), 'exit');
    await waitUntil(() => expect(findRunningProcesses([server, listed])).toEqual([]));
    expect(findRunningProcesses([reusedPid])).toHaveLength(1);
  });
});
