import { app, nativeTheme } from 'electron';
import { getHostEnvironment } from '../src-core/clients/index.ts';
import { startEngineHub } from '../src-core/rpc/hub.ts';
import { AppModel } from './app-model.ts';
import { openAppState, type AppState } from './app-state.ts';
import { createHandlers, type Services } from './handlers.ts';
import { serveRequests } from './ipc.ts';
import { KeyStore } from './key-store.ts';
import { log } from './log.ts';
import { refreshAutostartEntry, wasStartedAtLogin } from './login-item.ts';
import { setAppMenu, MainWindow } from './main-window.ts';
import { engineScript, home } from './paths.ts';
import { createQueryInvalidator } from './query-invalidation.ts';
import { TaskRegistry } from './task-registry.ts';
import { showTray } from './tray.ts';
import { loadUserEnvironment } from './user-environment.ts';
import { servePages } from './window-security.ts';

export async function startApp(): Promise<void> {
  const state = openAppState();
  nativeTheme.themeSource = state.get('theme');
  setAppMenu();
  servePages();

  // The window opens meanwhile, and its requests wait.
  const servicesPromise = startServices(state);
  serveRequests(servicesPromise.then(createHandlers));
  const window = new MainWindow(state);
  app.on('second-instance', () => window.show());
  app.on('activate', () => window.show());
  if (wasStartedAtLogin()) app.dock?.hide();
  else window.show();

  const { hub, model, tasks } = await servicesPromise;
  model.onChange(createQueryInvalidator((event) => window.send(event)));
  showTray(model, hub.engine, window);
  app.once('will-quit', (event) => {
    // The engine first writes what is left of the history.
    event.preventDefault();
    tasks.cancelAll();
    void hub.close().finally(() => app.exit());
  });
  refreshAutostartEntry();
}

async function startServices(state: AppState): Promise<Services> {
  const host = getHostEnvironment(await loadUserEnvironment());
  const keys = new KeyStore(state);
  await keys.load();
  const hub = await startEngineHub({ home, engineScript, env: host.env, log: (message) => log.warn(message) });
  await hub.engine.setSecrets(keys.getSecrets());
  return { hub, host, state, keys, model: new AppModel(hub, host, state), tasks: new TaskRegistry() };
}
