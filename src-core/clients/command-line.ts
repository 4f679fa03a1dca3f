import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ClientAction, ClientChange, ClientId } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';
import { parseHeaders } from '../upstreams/http/headers.ts';
import { saveHeaders } from '../upstreams/sign-in.ts';
import { parseClientId, CLIENTS, getHostEnvironment, type HostEnvironment } from './catalog.ts';
import { applyChange, isLauncherRequired, previewChange } from './change.ts';
import { formatCommandLine } from './entries.ts';
import { installLauncher } from './launcher/install.ts';
import type { LauncherTarget } from './launcher/launcher.ts';
import { isClientRunning } from './status.ts';

export interface CommandOptions {
  file?: string;
  dryRun?: boolean;
  header?: string[];
}

const PAST_TENSE_BY_ACTION = {
  connect: 'Connected',
  disconnect: 'Disconnected',
  'add-remote': 'Added',
  'add-extension': 'Added',
  'remove-remote': 'Removed',
};

const SHARED_FILE_ADVICE =
  'The entries now hold a path in your home directory. Disconnect before you share or commit the file.';

/** Runs `winnow connect` or `winnow disconnect`, and returns the text to print. */
export async function changeFromCommandLine(
  client: string,
  action: ClientAction,
  options: CommandOptions,
): Promise<string> {
  const id = parseClientId(client);
  const host = getHostEnvironment();
  const file = options.file === undefined ? undefined : resolve(options.file);
  if (file && action.type !== 'add-remote' && !existsSync(file))
    throw new WinnowError('no-file', `${file} does not exist.`);

  const preview = previewChange(host, id, action, file);
  const headers = Object.entries(parseHeaders(options.header ?? [], host.env)).map((header) => header.join(': '));
  if (options.dryRun) return joinParagraphs(formatChange(preview), 'This was a dry run: nothing was written.');

  if (isLauncherRequired(action)) await installLauncher(getCurrentLauncherTarget(), host);
  const url = action.type === 'add-remote' && action.server.url;
  if (url && headers.length > 0) await saveHeaders(host.winnowHome, url, headers);
  const change = await applyChange(host, id, action, file);
  return joinParagraphs(
    formatChange(change),
    formatSummary(change, action),
    url &&
      (headers.length > 0
        ? "The headers are in Winnow's own token file."
        : `If it needs a sign-in, run "winnow login ${url}".`),
    change.changes.length > 0 && (await getRestartAdvice(host, id)),
    change.changes.length > 0 && action.type === 'connect' && (file ? SHARED_FILE_ADVICE : CLIENTS[id].limits),
  );
}

/** Under the app's Electron binary the launcher runs `bridge`; under Node it runs `wrap`. */
function getCurrentLauncherTarget(): LauncherTarget {
  const mode = process.versions['electron'] ? 'bridge' : 'wrap';
  return { execPath: process.execPath, script: realpathSync(process.argv[1] ?? ''), mode };
}

function formatSummary({ file, changes: { length }, backup }: ClientChange, { type }: ClientAction): string {
  if (length === 0)
    return existsSync(file) ? 'Nothing to change.' : 'The file does not exist, so there is nothing to change.';
  return `${PAST_TENSE_BY_ACTION[type]} ${length} ${length === 1 ? 'server' : 'servers'}.${backup ? ` Backup: ${backup}` : ''}`;
}

const joinParagraphs = (...parts: (string | false)[]): string => parts.filter(Boolean).join('\n\n');

function formatChange({ client, file, changes, skipped }: ClientChange): string {
  const lines = changes.flatMap(({ id, before, after, note }) => [
    `  ${id}`,
    ...(before ? [`    - ${formatCommandLine(before)}`] : []),
    ...(after ? [`    + ${formatCommandLine(after)}`] : []),
    ...(note ? [`    ${note}`] : []),
  ]);
  const skippedLines = skipped.map(({ id, reason }) => `  ${id}\n    Left as it is. ${reason}`);
  return [`${CLIENTS[client].name}: ${file}`, ...lines, ...skippedLines].join('\n');
}

async function getRestartAdvice(host: HostEnvironment, id: ClientId): Promise<string> {
  const { name, restartAdvice } = CLIENTS[id];
  const isRunning = await isClientRunning(host, id);
  return isRunning ? `${name} is running. ${restartAdvice}` : restartAdvice;
}
