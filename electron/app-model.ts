import { app, powerMonitor } from 'electron';
import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ClientStatus } from '../src-core/api/clients.ts';
import type { EngineEvent } from '../src-core/api/engine-app-service.ts';
import type { ServerRecord } from '../src-core/api/history.ts';
import type { AppStatus, ClientView, RequestName } from '../src-core/api/ipc-contract.ts';
import { getLlmChoice } from '../src-core/api/llm.ts';
import { formatProblem, type CheckedSettings } from '../src-core/api/settings-check.ts';
import { isFiltering, type Settings } from '../src-core/api/settings.ts';
import { installLauncher, listClients, watchClients, type HostEnvironment } from '../src-core/clients/index.ts';
import { getErrorMessage } from '../src-core/common/errors.ts';
import type { JsonObject } from '../src-core/common/json.ts';
import type { EngineHub } from '../src-core/rpc/hub.ts';
import { getOriginalsDirectory } from '../src-core/store/originals.ts';
import { readSettings, getSettingsPath } from '../src-core/store/settings-file.ts';
import { updateSettings } from '../src-core/store/settings-update.ts';
import { computeAlerts } from './alerts.ts';
import type { AppState, StoredState } from './app-state.ts';
import { computeAttachments } from './attachments.ts';
import { log } from './log.ts';
import { isStartAtLoginEnabled } from './login-item.ts';
import { commandScript, home } from './paths.ts';
import { trackServers } from './server-views.ts';

const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

type RuntimeStatus = Pick<AppStatus, 'model' | 'llm' | 'pull'>;

/** The state shared by the tray and the window. It emits query invalidations, so that neither polls. */
export class AppModel {
  readonly #hub: EngineHub;
  readonly #host: HostEnvironment;
  readonly #state: AppState;
  readonly #listeners: ((staleQueries: RequestName[]) => void)[] = [];
  readonly #errors = new Map<'engine' | 'launcher' | 'translocation', string>();
  #checkedSettings: CheckedSettings = readSettings(home);
  #clients: ClientStatus[] = [];
  #serverRecords: ServerRecord[] = [];
  #runtimeStatus: RuntimeStatus = {};
  #pauseTimer: NodeJS.Timeout | undefined;
  #originalsWatcher: FSWatcher | undefined;

  constructor(hub: EngineHub, host: HostEnvironment, state: AppState) {
    this.#hub = hub;
    this.#host = host;
    this.#state = state;
    hub.onEvent((event) => this.#handleEngineEvent(event));
    hub.onBridgesChange(() => this.#updateAttachments());
    watchClients(host, () => this.readClients());
    watch(home, (_, name) => {
      if (name === basename(getSettingsPath(home))) this.#readSettings();
      if (name === basename(getOriginalsDirectory(home))) this.#watchOriginals();
    }).on('error', log.warn);
    this.#watchOriginals();
    // Timers are suspended during system sleep.
    powerMonitor.on('resume', () => this.#readSettings());
    this.readClients();
    this.#readSettings();
    this.prepareModel();
    this.installLauncher().catch(log.error);
    // macOS runs a downloaded app from a temporary path until the user moves it.
    if (process.execPath.includes('/AppTranslocation/')) {
      this.#errors.set('translocation', 'Move Winnow to Applications and open it from there, or clients will lose it.');
    }
  }

  get settings(): Settings {
    return this.#checkedSettings.settings;
  }

  onChange(listener: (staleQueries: RequestName[]) => void): void {
    this.#listeners.push(listener);
  }

  invalidateQueries(...staleQueries: RequestName[]): void {
    for (const listener of this.#listeners) listener(staleQueries);
  }

  getStatus(): AppStatus {
    const { settings } = this;
    const settingProblems = this.#checkedSettings.problems.map(formatProblem);
    const errors = [...this.#errors.values()];
    const sources = {
      clients: this.#clients,
      serverRecords: this.#serverRecords,
      bridges: this.#hub.listBridges(),
      llm: this.#runtimeStatus.llm,
    };
    return {
      ...this.#runtimeStatus,
      platform: process.platform,
      version: app.getVersion(),
      home,
      welcomed: this.#state.get('welcomed'),
      theme: this.#state.get('theme'),
      startAtLogin: isStartAtLoginEnabled(),
      settings,
      settingProblems,
      llmChoices: this.#state.get('llmChoices'),
      filtering: isFiltering(settings),
      errors,
      alerts: computeAlerts({ ...sources, settingProblems, errors }),
    };
  }

  updateRuntimeStatus(part: RuntimeStatus): void {
    this.#runtimeStatus = { ...this.#runtimeStatus, ...part };
    this.invalidateQueries('getStatus');
  }

  updateSettings(patch: JsonObject): void {
    updateSettings(home, patch);
    this.#readSettings();
  }

  readClients(): ClientView[] {
    const clients = listClients(this.#host);
    if (!isDeepStrictEqual(clients, this.#clients)) {
      this.#clients = clients;
      this.#updateAttachments();
    }
    const attached = this.#state.get('attached');
    return clients.map((client) => ({ ...client, attached: attached[client.id] ?? [] }));
  }

  /** Also runs at each start, which repairs the clients' entries after Winnow was moved or updated. */
  installLauncher(): Promise<void> {
    const target = { mode: 'bridge', execPath: process.execPath, script: commandScript } as const;
    return this.#trackError('launcher', 'Clients cannot be connected.', installLauncher(target, this.#host));
  }

  prepareModel(options: { retry?: boolean } = {}): void {
    this.#hub.engine.prepareModel(options).then((model) => this.updateRuntimeStatus({ model }), log.warn);
  }

  /** Fetches the state that no engine event reports: at start-up, or after a change of provider. */
  refreshEngineState(): void {
    const { engine } = this.#hub;
    const refresh = Promise.all([engine.getLlmHealth(), engine.listServers()]).then(([llm, serverRecords]) => {
      this.#serverRecords = serverRecords;
      this.updateRuntimeStatus({ llm });
    });
    this.#trackError('engine', 'The engine is not working properly.', refresh).catch(log.error);
  }

  async #trackError(part: 'engine' | 'launcher', effect: string, operation: Promise<unknown>): Promise<void> {
    try {
      await operation;
      this.#errors.delete(part);
    } catch (error) {
      this.#errors.set(part, `${effect} ${getErrorMessage(error)}`);
      throw error;
    } finally {
      this.invalidateQueries('getStatus');
    }
  }

  #readSettings(): void {
    const previous = this.settings;
    this.#checkedSettings = readSettings(home);
    const { pausedUntil, embeddedModel, embeddedModelName } = this.settings;
    clearTimeout(this.#pauseTimer);
    const remainingPauseMs = Math.min(pausedUntil - Date.now(), MAX_TIMER_DELAY_MS);
    if (remainingPauseMs > 0) this.#pauseTimer = setTimeout(() => this.#readSettings(), remainingPauseMs);
    if (embeddedModel !== previous.embeddedModel || embeddedModelName !== previous.embeddedModelName)
      this.prepareModel();
    this.#saveLlmChoice();
    this.refreshEngineState();
    this.invalidateQueries('getStatus');
  }

  #updateAttachments(): void {
    const bridges = this.#hub.listBridges();
    this.#updateState('attached', (previous) => computeAttachments(previous, this.#clients, bridges));
    this.#updateState('trackedServers', (previous) => trackServers(previous, this.#clients, bridges));
    this.invalidateQueries('getStatus', 'listClients', 'listServers');
  }

  #saveLlmChoice(): void {
    const choice = getLlmChoice(this.settings);
    if (!choice) return;
    this.#updateState('llmChoices', (previous) => [
      ...previous.filter(({ provider }) => provider !== choice.provider),
      choice,
    ]);
  }

  /** Writes only a changed value. A failed write is logged, since no request of the user caused it. */
  #updateState<Key extends keyof StoredState>(
    key: Key,
    update: (previous: StoredState[Key]) => StoredState[Key],
  ): void {
    try {
      const previous = this.#state.store[key];
      const next = update(previous);
      if (JSON.stringify(next) !== JSON.stringify(previous)) this.#state.store = { ...this.#state.store, [key]: next };
    } catch (error) {
      log.warn(error);
    }
  }

  /** Pruning, the sample and other Winnow processes change the stored results without an engine event. */
  #watchOriginals(): void {
    const directory = getOriginalsDirectory(home);
    const invalidateUsage = (): void => this.invalidateQueries('getStorageUsage');
    this.#originalsWatcher?.close();
    try {
      if (existsSync(directory)) this.#originalsWatcher = watch(directory, invalidateUsage).on('error', log.warn);
    } catch (error) {
      log.warn(error);
    }
    invalidateUsage();
  }

  #handleEngineEvent(event: EngineEvent): void {
    switch (event.type) {
      case 'call':
        // A restarted engine has no failure state, so it emits no recovery event.
        if (event.activity.decision === 'view' && (this.#errors.has('engine') || this.#runtimeStatus.llm?.message))
          this.refreshEngineState();
        return this.invalidateQueries('listActivity', 'getSavings', 'listServers', 'getStorageUsage');
      case 'server':
        this.#serverRecords = [
          ...this.#serverRecords.filter(({ server }) => server !== event.server.server),
          event.server,
        ];
        return this.invalidateQueries('getStatus', 'getSavings', 'listServers');
      case 'llm':
        // A provider that failed a call may have stopped, and one that recovered may have restarted.
        if (event.health.message !== this.#runtimeStatus.llm?.message) this.invalidateQueries('inspectProvider');
        return this.updateRuntimeStatus({ llm: event.health });
      case 'model':
        return this.updateRuntimeStatus({ model: event.status });
      case 'deleted':
        this.refreshEngineState();
        return this.invalidateQueries(
          'listActivity',
          'getActivityDetail',
          'getSavings',
          'listServers',
          'getStorageUsage',
        );
    }
  }
}
