import { fileURLToPath } from 'node:url';
import { formatProblem } from '../api/settings-check.ts';
import type { Settings } from '../api/settings.ts';
import { WinnowError } from '../common/errors.ts';
import { runSession } from '../relay/session.ts';
import { createAppEngine, createChildEngine } from '../rpc/relay-engines.ts';
import { createSettingsReader } from '../store/settings-file.ts';
import { getWinnowHome } from '../system/home.ts';
import type { ServerProcess } from '../upstreams/server-process.ts';
import { openStdioUpstream } from '../upstreams/stdio.ts';
import type { OpenUpstream } from '../upstreams/upstream.ts';
import type { RelayArguments, ServerChoice } from './relay-arguments.ts';

const ENGINE_FACTORIES = { wrap: createChildEngine, bridge: createAppEngine };

export type RelayMode = keyof typeof ENGINE_FACTORIES;
type Server = ServerProcess | Exclude<ServerChoice, { kind: 'command' }>;

const logMessage = (message: string): void => void process.stderr.write(`winnow: ${message}\n`);

/** Returns the server's exit code. */
export async function runRelaySession(
  mode: RelayMode,
  { name: serverName, home: homeOption }: RelayArguments,
  server: Server,
): Promise<number> {
  if (homeOption) process.env['WINNOW_HOME'] = homeOption;
  const home = getWinnowHome();
  const settings = createLoggingSettingsReader(home);
  const open = await createUpstreamOpener(server, settings());
  const engineScript = fileURLToPath(new URL(/* @vite-ignore */ 'engine-process.js', import.meta.url));
  const engine = ENGINE_FACTORIES[mode]({ home, engineScript, serverName, log: logMessage });
  const { error, exitCode } = await runSession({ serverName, home, getSettings: settings, engine, open });
  if (error) logMessage(error);
  await engine.close();
  return exitCode ?? (error ? 1 : 0);
}

async function createUpstreamOpener(server: Server, settings: Settings): Promise<OpenUpstream> {
  if ('child' in server) return (listener) => openStdioUpstream(server, listener);
  const url = server.url ?? settings.mcpdUrl;
  if (!url) throw new WinnowError('usage', 'Give the address after --mcpd, or set mcpdUrl in the settings.');
  const { openRemoteUpstream } = await import('../upstreams/remote.ts');
  return (listener) => openRemoteUpstream({ ...server, url }, listener);
}

function createLoggingSettingsReader(home: string): () => Settings {
  const getCheckedSettings = createSettingsReader(home);
  let loggedMessages: string[] = [];
  return () => {
    const { settings, problems } = getCheckedSettings();
    const messages = problems.map(formatProblem);
    for (const message of messages) if (!loggedMessages.includes(message)) logMessage(message);
    loggedMessages = messages;
    return settings;
  };
}
