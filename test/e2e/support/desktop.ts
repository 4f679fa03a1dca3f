// Starts a private X server, window manager and system tray for the tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import which from 'which';

export default async function startDesktop() {
  const missing = ['Xvfb', 'openbox', 'trayer', 'xdotool'].filter((name) => !which.sync(name, { nothrow: true }));
  if (missing.length > 0) throw new Error(`The tests of the app need ${missing.join(', ')}. See docs/app.md.`);

  const server = spawn('Xvfb', ['-displayfd', '3', '-screen', '0', '1400x900x24', '-nolisten', 'tcp', '-noreset'], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  const [number] = await once(server.stdio[3] as Readable, 'data', { signal: AbortSignal.timeout(60_000) });
  process.env.DISPLAY = `:${String(number).trim()}`;
  const home = mkdtempSync(join(tmpdir(), 'winnow-desktop-'));
  const env = {
    DISPLAY: process.env.DISPLAY,
    PATH: process.env.PATH,
    HOME: home,
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
  };

  // Openbox runs its start-up command once it manages the screen.
  const manager = spawn('openbox', ['--sm-disable', '--startup', 'echo ready'], { env, stdio: 'pipe' });
  await once(manager.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  const bar = ['--edge', 'top', '--align', 'left', '--widthtype', 'pixel', '--width', '120', '--height', '32'];
  const tray = spawn('trayer', bar, { env, stdio: 'ignore' });
  await execa('xdotool', ['search', '--sync', '--onlyvisible', '--class', 'trayer'], { timeout: 60_000 });

  return () => {
    for (const child of [tray, manager, server]) child.kill();
    rmSync(home, { recursive: true, force: true });
  };
}
