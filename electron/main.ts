import { app, dialog } from 'electron';
import { join } from 'node:path';
import { getErrorMessage } from '../src-core/common/errors.ts';
import { ensurePrivateDirectory } from '../src-core/system/home.ts';
import { log } from './log.ts';
import { home } from './paths.ts';
import { startApp } from './start-app.ts';
import { restrictWindows } from './window-security.ts';

function exitWithError(error: unknown): void {
  console.error(`Winnow could not start: ${getErrorMessage(error)}`);
  dialog.showErrorBox('Winnow could not start', `${getErrorMessage(error)}\n\nYour servers still work, unfiltered.`);
  app.exit(1);
}

function launchApp(): void {
  // The single-instance lock is in `userData`, so there is one instance for each home directory.
  app.setPath('userData', ensurePrivateDirectory(join(home, 'app')));
  if (!app.requestSingleInstanceLock()) return app.quit();

  // Electron's default error dialog blocks this process, and with it filtering, until it is closed.
  process.on('uncaughtException', (error) => log.error(error));
  // Text and a chart need no GPU, and Linux without a working one gets a blank window.
  if (process.platform === 'linux') app.disableHardwareAcceleration();
  restrictWindows();
  // With a listener here, closing the window leaves the app in the tray.
  app.on('window-all-closed', () => {});
  app.whenReady().then(startApp).catch(exitWithError);
}

try {
  launchApp();
} catch (error) {
  exitWithError(error);
}
