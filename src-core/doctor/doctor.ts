import PQueue from 'p-queue';
import {
  formatExtensionAdvice,
  type Check,
  type ClientEntry,
  type ClientExtension,
  type ClientStatus,
} from '../api/clients.ts';
import type { ServerRecord } from '../api/history.ts';
import type { LlmSecrets } from '../api/llm.ts';
import type { HostEnvironment } from '../clients/catalog.ts';
import { formatCommandLine } from '../clients/entries.ts';
import { listClients } from '../clients/status.ts';
import { testEntry, type TestOptions } from '../clients/test-entry.ts';
import { getErrorMessage } from '../common/errors.ts';
import { checkEngine } from './engine-check.ts';
import { checkInstallation } from './installation-checks.ts';

const MAX_CONCURRENT_SERVERS = 4;

export interface DoctorOptions extends TestOptions {
  /** Also starts each connected server and lists the LLM's models, which is slow. */
  startServers: boolean;
  /** The app's API keys, for checking the LLM. */
  secrets?: LlmSecrets;
  /** The path of `embedding-process.js`, for a caller outside dist/core. */
  embeddingScript?: string;
}

type CheckResult = Pick<Check, 'status' | 'message' | 'fix'>;

/** Checks Winnow's installation, then each installed client and its entries. */
export async function runChecks(host: HostEnvironment, options: DoctorOptions): Promise<Check[]> {
  const clients = listClients(host).filter(({ state }) => state !== 'not-found');
  const isUsed = clients.some(({ entries }) => entries.some(({ state }) => state === 'connected'));
  // Runs before any server starts, so that an engine error is reported first and only once.
  const engine = isUsed ? await checkEngine(host) : undefined;
  const queue = new PQueue({ concurrency: MAX_CONCURRENT_SERVERS });
  const checks = clients.flatMap((client) => [
    Promise.resolve({ subject: client.name, client: client.id, ...checkClient(client, engine?.servers) }),
    ...client.entries.map(async (entry) => ({
      subject: `${client.name}: ${entry.id}`,
      client: client.id,
      entry: entry.id,
      ...(await queue.add(() => checkEntry(host, client, entry, options))),
    })),
    ...(client.extensions ?? []).map((extension) =>
      Promise.resolve({
        subject: `${client.name}: ${extension.name} (extension)`,
        client: client.id,
        ...checkExtension(client, extension),
      }),
    ),
  ]);
  const [installationChecks, clientChecks] = await Promise.all([
    checkInstallation(host, {
      isUsed,
      shouldCheckProvider: options.startServers,
      secrets: options.secrets,
      embeddingScript: options.embeddingScript,
    }),
    Promise.all(checks),
  ]);
  return [...installationChecks, ...(engine ? [engine.check] : []), ...clientChecks];
}

const formatConnectFix = ({ id }: ClientStatus): string => `Choose Connect in Winnow, or run "winnow connect ${id}".`;

function checkClient(client: ClientStatus, serverRecords: ServerRecord[] | undefined): CheckResult {
  const { state, file, entries, problem = '', changedAt = 0 } = client;
  if (state === 'unreadable') return { status: 'failed', message: problem };
  if (entries.length === 0) return { status: 'note', message: `No servers in ${file}.` };
  const connected = entries.filter((entry) => entry.state === 'connected').map(({ name }) => name);
  const message = `${connected.length} of ${entries.length} connected, in ${file}.`;
  if (state === 'not-connected') return { status: 'note', message, fix: formatConnectFix(client) };
  if (state === 'no-servers') return { status: 'note', message };
  if (!serverRecords) return { status: 'ok', message };

  // The history is keyed by server name, so another client's server of the same name also counts.
  const lastUsedAt = Math.max(
    0,
    ...serverRecords.filter(({ server }) => connected.includes(server)).map(({ lastUsed = 0 }) => lastUsed),
  );
  return lastUsedAt > changedAt
    ? { status: 'ok', message: `${message} Last started through Winnow: ${new Date(lastUsedAt).toLocaleString()}.` }
    : {
        status: 'note',
        message: `${message} Winnow has not seen it start since the change.`,
        fix: client.restartAdvice,
      };
}

function checkExtension(client: ClientStatus, extension: ClientExtension): CheckResult {
  const { id, state, disabled } = extension;
  const message = `${disabled ? 'Switched off' : 'Not filtered'}. ${formatExtensionAdvice(extension)}`;
  if (state !== 'available') return { status: state === 'added' && !disabled ? 'warning' : 'note', message };
  const fix = `Choose Add entry in Winnow, or run: winnow connect ${client.id} --extension ${formatCommandLine([id])}`;
  return { status: 'note', message, fix };
}

async function checkEntry(
  host: HostEnvironment,
  client: ClientStatus,
  entry: ClientEntry,
  options: DoctorOptions,
): Promise<CheckResult> {
  switch (entry.state) {
    case 'unwrappable':
      return { status: 'note', message: `Cannot be connected. ${entry.reason}` };
    case 'not-connected':
      return { status: 'note', message: 'Not connected.' };
    case 'new':
      return {
        status: 'warning',
        message: 'Added since you connected, so it is not filtered.',
        fix: formatConnectFix(client),
      };
    case 'reverted':
      return {
        status: 'warning',
        message: 'Changed back since you connected it, so it is not filtered.',
        fix: `Quit ${client.name}. ${formatConnectFix(client)}`,
      };
    case 'connected':
      if (entry.disabled) return { status: 'note', message: `Connected, but switched off in ${client.name}.` };
      return options.startServers ? checkServer(host, client, entry, options) : { status: 'ok', message: 'Connected.' };
  }
}

async function checkServer(
  host: HostEnvironment,
  client: ClientStatus,
  entry: ClientEntry,
  options: TestOptions,
): Promise<CheckResult> {
  try {
    const test = await testEntry(host, client.id, entry.id, options);
    if (!test.ok) {
      const message = [test.skipped ? `Connected, but not tested. ${test.problem}` : test.problem, test.output];
      return { status: test.skipped ? 'note' : 'failed', message: message.filter(Boolean).join('\n'), fix: test.fix };
    }
    const listed = `Lists ${test.tools.length} ${test.tools.length === 1 ? 'tool' : 'tools'}`;
    if (test.throughWinnow) return { status: 'ok', message: `${listed} through Winnow.` };
    return { status: 'warning', message: `${listed}, but not through Winnow.`, fix: 'Fix the launcher first.' };
  } catch (error) {
    return { status: 'failed', message: getErrorMessage(error) };
  }
}
