// The handlers of the requests that the window sends, grouped by feature.
import { app, BaseWindow, dialog, nativeTheme, shell } from 'electron';
import { join } from 'node:path';
import { USAGE_PERIOD_MS } from '../src-core/api/history.ts';
import type { Handlers, RequestName } from '../src-core/api/ipc-contract.ts';
import { getLlmChoice, type PullProgress } from '../src-core/api/llm.ts';
import { isLauncherRequired } from '../src-core/clients/change.ts';
import {
  applyChange,
  isClientRunning,
  type HostEnvironment,
  previewChange,
  resolveOAuthSettings,
  testEntry,
  testRemote,
} from '../src-core/clients/index.ts';
import { WinnowError } from '../src-core/common/errors.ts';
import { runChecks } from '../src-core/doctor/doctor.ts';
import type { EngineHub } from '../src-core/rpc/hub.ts';
import * as setup from '../src-core/providers/setup.ts';
import * as signIn from '../src-core/upstreams/sign-in.ts';
import type { AppModel } from './app-model.ts';
import type { AppState } from './app-state.ts';
import type { KeyStore } from './key-store.ts';
import { setStartAtLogin } from './login-item.ts';
import { embeddingScript, home } from './paths.ts';
import { createServerViews } from './server-views.ts';
import type { TaskRegistry } from './task-registry.ts';

export interface Services {
  hub: EngineHub;
  host: HostEnvironment;
  model: AppModel;
  state: AppState;
  keys: KeyStore;
  tasks: TaskRegistry;
}

/** Infers the request names that a group handles, so that the compiler reports an unhandled request. */
function defineHandlerGroup<Name extends RequestName>(
  create: (services: Services) => Pick<Handlers, Name>,
): (services: Services) => Pick<Handlers, Name> {
  return create;
}

export const createHandlers = (services: Services): Handlers => ({
  ...createAppHandlers(services),
  ...createHistoryHandlers(services),
  ...createClientHandlers(services),
  ...createRemoteHandlers(services),
  ...createProviderHandlers(services),
});

const createAppHandlers = defineHandlerGroup(({ model, state, tasks }) => ({
  getStatus: () => model.getStatus(),
  updateSettings: (patch) => model.updateSettings(patch),
  cancel: (task) => tasks.cancel(task),
  finishWelcome() {
    state.set('welcomed', true);
    model.invalidateQueries('getStatus');
  },
  setStartAtLogin(isEnabled) {
    setStartAtLogin(isEnabled);
    model.invalidateQueries('getStatus');
  },
  setTheme(theme) {
    state.set('theme', theme);
    nativeTheme.themeSource = theme;
    model.invalidateQueries('getStatus');
  },
  async openHome() {
    const problem = await shell.openPath(home);
    if (problem) throw new WinnowError('open-failed', `${home} could not be opened: ${problem}`);
  },
}));

const createHistoryHandlers = defineHandlerGroup(({ hub: { engine }, model }) => ({
  async getSavings({ step, ...period }) {
    const [savings, series] = await Promise.all([engine.getSavings(period), engine.getSeries({ ...period, step })]);
    return { ...savings, series };
  },
  listActivity: (query) => engine.listActivity(query),
  getActivityDetail: (request) => engine.getActivityDetail(request),
  readOriginal: (request) => engine.readOriginal(request),
  async saveOriginal({ handle }) {
    const path = await selectSavePath('Save the original', `${handle}.txt`);
    if (path !== null) await engine.saveOriginal({ handle, path });
    return path;
  },
  listTables: (request) => engine.listTables(request),
  runStatement: (request) => engine.runStatement(request),
  async saveCsv(request) {
    const path = await selectSavePath('Save as CSV', `${request.handle}.csv`);
    return path === null ? null : { ...(await engine.saveCsv({ ...request, path })), path };
  },
  tryIntent: (request) => engine.tryIntent(request),
  filterSample: (request) => engine.filterSample(request),
  getStorageUsage: () => engine.getStorageUsage(),
  deleteStored: (request) => engine.deleteStored(request),
  retryModel: () => model.prepareModel({ retry: true }),
}));

const createClientHandlers = defineHandlerGroup(({ hub, host, model, state, keys }) => ({
  listClients: () => model.readClients(),
  isClientRunning: async (client) => (await isClientRunning(host, client)) ?? false,
  previewChange: ({ client, action }) => previewChange(host, client, action),
  async applyChange({ client, action }) {
    if (isLauncherRequired(action)) await model.installLauncher();
    const change = await applyChange(host, client, action);
    model.readClients();
    return change;
  },
  async listServers() {
    const period = { from: Date.now() - USAGE_PERIOD_MS };
    const [serverRecords, { tools: usage }] = await Promise.all([
      hub.engine.listServers(),
      hub.engine.getSavings(period),
    ]);
    const clients = model.readClients();
    const trackedServers = state.get('trackedServers');
    return createServerViews({ clients, serverRecords, bridges: hub.listBridges(), usage, trackedServers });
  },
  testEntry: ({ client, entry }) => testEntry(host, client, entry),
  runChecks: () => runChecks(host, { startServers: true, secrets: keys.getSecrets(), embeddingScript }),
}));

/** `pageUrl` comes from the server, and any other scheme could start a program. */
async function openBrowser(pageUrl: string): Promise<void> {
  if (!/^https?:\/\//i.test(pageUrl)) throw new WinnowError('sign-in-failed', 'The sign-in page is not a web address.');
  await shell.openExternal(pageUrl);
}

const createRemoteHandlers = defineHandlerGroup(({ host, model, tasks }) => {
  async function changeSignIn(change: Promise<unknown>): Promise<void> {
    await change;
    model.invalidateQueries('probeRemote');
  }
  return {
    probeRemote: async (url) => ({
      ...(await signIn.probeRemote(home, url)),
      signIn: signIn.readSignInState(home, url),
    }),
    testRemote: (server) => testRemote(host, server),
    signInWithBrowser: ({ url, app }) =>
      changeSignIn(
        tasks.run('sign-in', (signal) =>
          signIn.signInWithBrowser(home, url, { ...resolveOAuthSettings(host, url, app), openBrowser, signal }),
        ),
      ),
    saveToken: ({ url, token }) => changeSignIn(signIn.saveToken(home, url, token)),
    saveHeaders: ({ url, lines }) => changeSignIn(signIn.saveHeaders(home, url, lines.split('\n'))),
    signOut: (url) => changeSignIn(signIn.signOut(home, url)),
  };
});

/** WINNOW_LLM_SERVERS lists addresses to try for an OpenAI-compatible server, instead of the default ports. */
function getProviderAddresses(environment: NodeJS.ProcessEnv): setup.ProviderAddresses {
  const defaults = setup.getDefaultAddresses(environment);
  const [first, ...others] = environment['WINNOW_LLM_SERVERS']?.match(/[^\s,]+/g) ?? [];
  return first ? { ...defaults, vllm: [first, ...others] } : defaults;
}

const createProviderHandlers = defineHandlerGroup(({ hub, host, model, keys, tasks }) => {
  const getAgreedDestinations = (): string[] => model.settings.llmConfig.agreedDestinations;
  const createProviderContext = (agreedDestinations = getAgreedDestinations()): setup.ProviderContext => ({
    addresses: getProviderAddresses(host.env),
    environment: host.env,
    secrets: keys.getSecrets(),
    agreedDestinations,
  });

  return {
    async inspectProvider(choice) {
      const context = createProviderContext();
      const status = await setup.inspectProvider(choice, context);
      return { ...status, hasKey: Object.hasOwn(context.secrets, status.keyName ?? ''), weakKeyStore: keys.isWeak };
    },
    chooseProvider: (choice) =>
      model.updateSettings(setup.createChoicePatch(choice ?? undefined, createProviderContext())),
    agreeToSend(destinations) {
      model.updateSettings({
        llmConfig: { agreedDestinations: [...new Set([...getAgreedDestinations(), ...destinations])] },
      });
      model.invalidateQueries('inspectProvider');
    },
    async withdrawAgreement(destinations) {
      const agreedDestinations = getAgreedDestinations().filter((destination) => !destinations.includes(destination));
      const restrictedContext = createProviderContext(agreedDestinations);
      const activeChoice = getLlmChoice(model.settings);
      const activeStatus = activeChoice && (await setup.inspectProvider(activeChoice, restrictedContext));
      // `winnow wrap` takes a provider in config.json as consent, so the provider is reset too.
      const shouldDisableProvider = activeStatus?.destinations.some((destination) =>
        destinations.includes(destination),
      );
      model.updateSettings(
        shouldDisableProvider
          ? setup.createChoicePatch(undefined, restrictedContext)
          : { llmConfig: { agreedDestinations } },
      );
      model.invalidateQueries('inspectProvider');
    },
    async setKey({ name, key }) {
      await keys.set(name, key);
      await hub.engine.setSecrets(keys.getSecrets());
      model.refreshEngineState();
      model.invalidateQueries('inspectProvider');
    },
    async tryProvider(choice) {
      const context = createProviderContext();
      const trial = await tasks
        .run('provider-test', (signal) =>
          setup.runProviderTrial(choice, context, model.settings.llmConfig.timeoutMs, signal),
        )
        .finally(() => model.invalidateQueries('inspectProvider'));
      const activeChoice = getLlmChoice(model.settings);
      if (trial?.passed && activeChoice && (await setup.isSameChoice(activeChoice, choice, context)))
        await hub.engine.resetLlmHealth();
      return trial;
    },
    async pullModel(request) {
      const reportProgress = (progress: PullProgress): void =>
        model.updateRuntimeStatus({ pull: { ...progress, model: request.model } });
      reportProgress({ status: 'starting', completedBytes: 0, totalBytes: 0 });
      try {
        const pull = tasks.run('pull', (signal) =>
          setup.pullOllamaModel(request, createProviderContext(), reportProgress, signal),
        );
        return (await pull) !== null;
      } finally {
        model.updateRuntimeStatus({ pull: undefined });
        model.invalidateQueries('inspectProvider');
      }
    },
  };
});

/** Resolves to null when the user cancels the dialog. */
async function selectSavePath(title: string, fileName: string): Promise<string | null> {
  const { canceled, filePath } = await dialog.showSaveDialog(BaseWindow.getAllWindows()[0]!, {
    title,
    defaultPath: join(app.getPath('downloads'), fileName),
  });
  return canceled ? null : filePath;
}
