import { once } from 'node:events';
import { accessSync, constants, existsSync } from 'node:fs';
import { connect } from 'node:net';
import type { Check } from '../api/clients.ts';
import { PROVIDER_CARDS, type LlmSecrets } from '../api/llm.ts';
import { formatProblem, type CheckedSettings } from '../api/settings-check.ts';
import { isFiltering, type Settings } from '../api/settings.ts';
import type { HostEnvironment } from '../clients/catalog.ts';
import { getLauncherPath, readLauncherTarget } from '../clients/launcher/launcher.ts';
import { getErrorMessage } from '../common/errors.ts';
import { EmbeddingClient } from '../embedding/embedding-client.ts';
import { formatLocalModelError, isModelOnDisk, locateModel, type Model } from '../embedding/model-files.ts';
import { inspectProvider, getDefaultAddresses, createHeadlessContext } from '../providers/setup.ts';
import { readAddress } from '../rpc/address.ts';
import { readSettings, getSettingsPath } from '../store/settings-file.ts';

export interface InstallationCheckOptions {
  /** Whether any entry depends on Winnow. */
  isUsed: boolean;
  shouldCheckProvider: boolean;
  secrets: LlmSecrets | undefined;
  embeddingScript: string | undefined;
}

/** Checks the settings, storage, launcher, app, embedded model and LLM provider. */
export async function checkInstallation(host: HostEnvironment, options: InstallationCheckOptions): Promise<Check[]> {
  const home = host.winnowHome;
  const checked = readSettings(home);
  const { settings } = checked;
  const checks = [
    ...checkSettingsFile(home, checked),
    checkStorage(home),
    checkLauncher(host, options.isUsed),
    readLauncherTarget(host)?.mode === 'bridge' && (await checkApp(home)),
    settings.embeddedModel &&
      (await checkModel(locateModel(home, settings.embeddedModelName), options.embeddingScript)),
    options.shouldCheckProvider && (await checkProvider(host, settings, options.secrets)),
  ];
  return checks.filter((check) => check !== false);
}

function checkSettingsFile(home: string, { settings, problems }: CheckedSettings): Check[] {
  const subject = 'Settings';
  const fix = `Correct it in ${getSettingsPath(home)}.`;
  const problemChecks = problems.map((problem): Check => ({
    subject,
    status: problem.fallback === 'pass-all' ? 'failed' : 'warning',
    message: formatProblem(problem),
    fix,
  }));
  if (settings.isFailClosed) return problemChecks;
  if (isFiltering(settings)) return [...problemChecks, { subject, status: 'ok', message: 'Filtering is on.' }];
  const message = settings.filteringEnabled ? 'Filtering is paused.' : 'Filtering is off.';
  return [
    ...problemChecks,
    { subject, status: 'warning', message, fix: `Switch it on in the tray menu, or in ${getSettingsPath(home)}.` },
  ];
}

function hasAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function checkStorage(home: string): Check {
  const subject = 'Storage';
  if (!existsSync(home)) return { subject, status: 'note', message: `${home} will be made when it is needed.` };
  if (hasAccess(home, constants.W_OK)) return { subject, status: 'ok', message: `${home} can be written.` };
  const message = `${home} cannot be written, so results pass whole.`;
  return { subject, status: 'failed', message, fix: 'Make the folder yours and writable.' };
}

function checkLauncher(host: HostEnvironment, isUsed: boolean): Check {
  const subject = 'Launcher';
  const path = getLauncherPath(host);
  const target = readLauncherTarget(host);
  const isRunnable = hasAccess(path, constants.X_OK);
  const fix = 'Open Winnow, or run "winnow connect CLIENT".';
  if (isRunnable && target) return { subject, status: 'ok', message: `Runs "${target.mode}" from ${target.script}.` };
  if (!isUsed) return { subject, status: 'note', message: 'No client is connected yet.', fix };
  if (!isRunnable)
    return {
      subject,
      status: 'failed',
      message: `${path} is missing or cannot be run, so connected servers cannot start.`,
      fix,
    };
  return { subject, status: 'failed', message: 'Winnow was moved or deleted, so servers run unfiltered.', fix };
}

async function checkApp(home: string): Promise<Check> {
  // A killed app leaves its address file behind, so only a connection shows that it is running.
  const path = readAddress(home)?.path;
  const socket = path === undefined ? undefined : connect({ path });
  const isRunning = socket && (await once(socket, 'connect').catch(() => undefined));
  socket?.destroy();
  if (isRunning) return { subject: 'App', status: 'ok', message: 'Running.' };
  return {
    subject: 'App',
    status: 'warning',
    message: 'Not running, so results pass whole.',
    fix: 'Open Winnow, and choose Start at login.',
  };
}

async function checkModel(model: Model, embeddingScript: string | undefined): Promise<Check> {
  const subject = 'Embedded model';
  const createWarning = (cause: string): Check => ({
    subject,
    status: 'warning',
    message: `${cause} Passages are ranked by their words alone.`,
  });
  const client = new EmbeddingClient(embeddingScript);
  try {
    const version = await client.loadRuntime();
    if (isModelOnDisk(model.directory)) {
      await client.loadModel(model);
      return { subject, status: 'ok', message: `In ${model.directory}, on ONNX Runtime ${version}.` };
    }
    if (model.isLocal) return createWarning(formatLocalModelError(model.directory));
    return { subject, status: 'note', message: 'Not downloaded yet, so passages are ranked by their words alone.' };
  } catch (error) {
    return createWarning(getErrorMessage(error));
  } finally {
    client.close();
  }
}

async function checkProvider(
  { env }: HostEnvironment,
  settings: Settings,
  appSecrets: LlmSecrets | undefined,
): Promise<Check | false> {
  const {
    llmProvider: provider,
    llmConfig: { model, endpoint, agreedDestinations },
  } = settings;
  if (provider === 'embedded') return false;
  const subject = `LLM: ${PROVIDER_CARDS[provider].title}`;
  const choice = { provider, model, endpoint };
  const baseContext = {
    addresses: getDefaultAddresses(env),
    environment: env,
    secrets: appSecrets ?? {},
    agreedDestinations,
  };
  const context = appSecrets ? baseContext : createHeadlessContext(choice, baseContext);
  const { state, message } = await inspectProvider(choice, context);
  if (state === 'ready') return { subject, status: 'ok', message };
  if (state === 'needs-key' && !appSecrets && Object.keys(context.secrets).length === 0) {
    return { subject, status: 'note', message: 'Not checked: it needs a key, and only the app can read its own.' };
  }
  return { subject, status: 'warning', message: 'Not usable, so Winnow filters without it.', fix: message };
}
