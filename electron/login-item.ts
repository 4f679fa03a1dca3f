import { writeFileSync } from 'atomically';
import { app } from 'electron';
import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { formatAutostartEntry } from './autostart-entry.ts';
import { log } from './log.ts';
import { appRoot } from './paths.ts';

const HIDDEN_FLAG = '--hidden';

const args = [...(app.isPackaged ? [] : [appRoot]), HIDDEN_FLAG];

// Electron's login items cover macOS and Windows. Linux desktops read this directory.
const autostartFile = join(process.env['XDG_CONFIG_HOME'] || join(homedir(), '.config'), 'autostart', 'winnow.desktop');

export function isStartAtLoginEnabled(): boolean {
  return process.platform === 'linux' ? existsSync(autostartFile) : app.getLoginItemSettings({ args }).openAtLogin;
}

export function setStartAtLogin(openAtLogin: boolean): void {
  if (process.platform !== 'linux') app.setLoginItemSettings({ openAtLogin, args });
  else if (openAtLogin) writeFileSync(autostartFile, formatAutostartEntry([process.execPath, ...args]));
  else rmSync(autostartFile, { force: true });
}

/** Rewrites the autostart entry with the current executable path, in case the app was moved. */
export function refreshAutostartEntry(): void {
  try {
    if (process.platform === 'linux' && isStartAtLoginEnabled()) setStartAtLogin(true);
  } catch (error) {
    log.warn(error);
  }
}

/** An app that was started at login opens no window. */
export function wasStartedAtLogin(): boolean {
  return (
    process.argv.includes(HIDDEN_FLAG) || (process.platform === 'darwin' && app.getLoginItemSettings().wasOpenedAtLogin)
  );
}
