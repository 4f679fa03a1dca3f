import { app, BrowserWindow, nativeTheme, screen, type Rectangle, Menu } from 'electron';
import { EVENT_CHANNEL } from '../src-core/api/ipc-channels.ts';
import type { AppEvent, Screen } from '../src-core/api/ipc-contract.ts';
import type { AppState } from './app-state.ts';
import { log } from './log.ts';
import { getIconPath, preloadScript } from './paths.ts';
import { PAGE_ORIGIN } from './window-security.ts';

const DEFAULT_SIZE = { width: 1120, height: 760 };

/** Closing destroys the window, which frees the renderer's memory while only the tray is shown. */
export class MainWindow {
  readonly #state: AppState;
  #window: BrowserWindow | undefined;

  constructor(state: AppState) {
    this.#state = state;
  }

  show(targetScreen?: Screen): void {
    if (!this.#window) return this.#createWindow(targetScreen);
    if (targetScreen) this.send({ type: 'navigate', screen: targetScreen });
    if (this.#window.isMinimized()) this.#window.restore();
    this.#window.show();
  }

  send(event: AppEvent): void {
    this.#window?.webContents.send(EVENT_CHANNEL, event);
  }

  #createWindow(targetScreen?: Screen): void {
    const window = new BrowserWindow({
      ...getVisibleBounds(this.#state.get('windowBounds')),
      minWidth: 860,
      minHeight: 560,
      title: 'Winnow',
      icon: getIconPath('window'),
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#101211' : '#f4f5f3',
      titleBarStyle: process.platform === 'darwin' ? 'hiddenInset' : 'default',
      autoHideMenuBar: true,
      webPreferences: { preload: preloadScript, sandbox: true, contextIsolation: true, spellcheck: false },
    });
    this.#window = window;
    window.on('close', () => this.#saveBounds(window));
    window.on('closed', () => {
      this.#window = undefined;
      app.dock?.hide();
    });
    window.webContents.on('render-process-gone', (_, { reason }) => {
      log.error(`The window's process ended: ${reason}`);
      window.destroy();
    });
    void app.dock?.show();
    window.loadURL(`${PAGE_ORIGIN}/index.html#${targetScreen ?? ''}`).catch((error: unknown) => log.warn(error));
  }

  #saveBounds(window: BrowserWindow): void {
    try {
      this.#state.set('windowBounds', window.getNormalBounds());
    } catch (error) {
      // A full disk must not keep the window from closing.
      log.warn(error);
    }
  }
}

/** Returns the default size when `bounds` is off screen, as after a display was disconnected. */
function getVisibleBounds(bounds: Rectangle | undefined): Partial<Rectangle> {
  if (!bounds) return DEFAULT_SIZE;
  const { x, y, width, height } = screen.getDisplayMatching(bounds).workArea;
  const center = { x: bounds.x + bounds.width / 2, y: bounds.y + bounds.height / 2 };
  return center.x > x && center.x < x + width && center.y > y && center.y < y + height ? bounds : DEFAULT_SIZE;
}

/** Replaces Electron's default menu, which has developer tools and links to Electron's site. */
export function setAppMenu(): void {
  const menu = Menu.buildFromTemplate([
    { role: process.platform === 'darwin' ? 'appMenu' : 'fileMenu' },
    { role: 'editMenu' },
    { label: 'View', submenu: [{ role: 'resetZoom' }, { role: 'zoomIn' }, { role: 'zoomOut' }] },
    { label: 'Window', submenu: [{ role: 'minimize' }, { role: 'close' }] },
  ]);
  Menu.setApplicationMenu(menu);
}
