import { app, dialog, Menu, powerMonitor, Tray } from 'electron';
import type { EngineAppService } from '../src-core/api/engine-app-service.ts';
import { getErrorMessage } from '../src-core/common/errors.ts';
import type { AppModel } from './app-model.ts';
import { log } from './log.ts';
import { setStartAtLogin } from './login-item.ts';
import type { MainWindow } from './main-window.ts';
import { getIconPath } from './paths.ts';
import { throttle } from './query-invalidation.ts';
import { createTrayContent, type TrayActions, type TrayContent } from './tray-menu.ts';

const SAVINGS_INTERVAL_MS = 3000;
const IS_MAC = process.platform === 'darwin';

const getTrayIconPath = (icon: TrayContent['icon']): string => getIconPath(`tray-${icon}${IS_MAC ? 'Template' : ''}`);

export function showTray(model: AppModel, engine: EngineAppService, window: MainWindow): void {
  const tray = new Tray(getTrayIconPath('on'));
  let savedToday = 0;
  let renderedJson = '';
  let midnightTimer: NodeJS.Timeout | undefined;

  function applyChange(change: () => void): void {
    try {
      change();
    } catch (error) {
      void dialog.showMessageBox({ type: 'error', message: 'Nothing was changed', detail: getErrorMessage(error) });
    }
    // The system toggles a clicked checkbox even when the change failed, so the menu must be rebuilt.
    renderedJson = '';
    model.invalidateQueries('getStatus');
  }

  const actions: TrayActions = {
    open: (screen) => window.show(screen),
    updateSettings: (patch) => applyChange(() => model.updateSettings(patch)),
    setStartAtLogin: (isEnabled) => applyChange(() => setStartAtLogin(isEnabled)),
    quit: () => app.quit(),
  };

  function renderTray(): void {
    const content = createTrayContent(model.getStatus(), savedToday, actions);
    // Replacing the menu can close it under the pointer.
    if (tray.isDestroyed() || JSON.stringify(content) === renderedJson) return;
    renderedJson = JSON.stringify(content);
    tray.setImage(getTrayIconPath(content.icon));
    tray.setToolTip(content.tooltip);
    tray.setContextMenu(Menu.buildFromTemplate(content.menu));
  }

  const readSavings = throttle(SAVINGS_INTERVAL_MS, () => {
    clearTimeout(midnightTimer);
    midnightTimer = setTimeout(readSavings, new Date().setHours(24, 0, 1) - Date.now());
    engine.getTokensSavedToday().then((saved) => {
      savedToday = saved;
      renderTray();
    }, log.warn);
  });

  model.onChange((staleQueries) => {
    if (staleQueries.includes('getStatus')) renderTray();
    if (staleQueries.includes('getSavings')) readSavings();
  });
  powerMonitor.on('resume', readSavings);
  // On macOS a click opens the menu.
  if (!IS_MAC) tray.on('click', () => window.show());
  app.on('will-quit', () => tray.destroy());
  renderTray();
  readSavings();
}
