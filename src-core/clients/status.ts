import { existsSync, unwatchFile, watchFile } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { CLIENT_IDS, type ClientEntry, type ClientId, type ClientStatus, type EntryState } from '../api/clients.ts';
import { getErrorMessage } from '../common/errors.ts';
import { CLIENTS, type HostEnvironment } from './catalog.ts';
import { readConfig } from './config/file.ts';
import { parseEntries, type Entry } from './entries.ts';
import { findSignInUrl } from './entry-sign-in.ts';
import { listExtensionPaths, listExtensions } from './extensions.ts';
import { getLauncherPath } from './launcher/launcher.ts';
import { readRecords, type FileRecord } from './records.ts';

const WATCH_INTERVAL_MS = 2000;

export function listClients(host: HostEnvironment): ClientStatus[] {
  return CLIENT_IDS.map((id) => getClientStatus(host, id));
}

/** Never throws: an unreadable file yields the state `unreadable`. */
export function getClientStatus(host: HostEnvironment, id: ClientId): ClientStatus {
  const client = CLIENTS[id];
  const file = client.getConfigPath(host);
  const record = readRecords(host.winnowHome)[file];
  const { name, restartAdvice, limits } = client;
  const common = { id, name, file, restartAdvice, limits, changedAt: record?.changedAt };
  const hasConfigDirectory = dirname(file) !== host.userHome && existsSync(dirname(file));
  if (!hasConfigDirectory && !existsSync(file)) return { ...common, state: 'not-found', entries: [] };
  try {
    const parsedEntries = parseEntries(readConfig(file, client.format).document.value, client, host);
    const entries = parsedEntries.map((entry) => {
      const { id, name, project, kind, target, reason, disabled, isAdded } = entry;
      const [state, signInUrl] = [getEntryState(entry, record, host), findSignInUrl(entry, client, host)];
      return { id, name, project, kind, target, reason, disabled, isAdded, signInUrl, state };
    });
    const extensions = client.hasExtensions
      ? listExtensions(host, file, parsedEntries).map(({ server: _server, ...extension }) => extension)
      : undefined;
    return { ...common, state: getOverallState(entries), entries, extensions };
  } catch (error) {
    return { ...common, state: 'unreadable', problem: getErrorMessage(error), entries: [] };
  }
}

function getEntryState(entry: Entry, record: FileRecord | undefined, host: HostEnvironment): EntryState {
  if (entry.argv[0] === getLauncherPath(host)) return 'connected';
  if (entry.reason) return 'unwrappable';
  if (!record?.connected.length) return 'not-connected';
  if (record.connected.includes(entry.id)) return 'reverted';
  return record.seen.includes(entry.id) ? 'not-connected' : 'new';
}

function getOverallState(entries: ClientEntry[]): ClientStatus['state'] {
  const wrappable = entries.filter(({ state }) => state !== 'unwrappable');
  const connected = wrappable.filter(({ state }) => state === 'connected');
  if (wrappable.length === 0) return 'no-servers';
  if (connected.length === 0) return 'not-connected';
  return connected.length === wrappable.length ? 'connected' : 'partly-connected';
}

/** Calls `onChange` when a client's status changes. Polls, since the files are replaced by rename and may not exist. */
export function watchClients(host: HostEnvironment, onChange: (status: ClientStatus) => void): () => void {
  const unwatchers = listClients(host).map((initial) => {
    let last = JSON.stringify(initial);
    const checkStatus = (): void => {
      const status = getClientStatus(host, initial.id);
      if (JSON.stringify(status) === last) return;
      last = JSON.stringify(status);
      onChange(status);
    };
    const extensionPaths = CLIENTS[initial.id].hasExtensions
      ? listExtensionPaths(initial.file, initial.extensions ?? [])
      : [];
    const paths = [initial.file, ...extensionPaths];
    for (const path of paths) watchFile(path, { interval: WATCH_INTERVAL_MS, persistent: false }, checkStatus);
    return () => paths.forEach((path) => unwatchFile(path, checkStatus));
  });
  return () => unwatchers.forEach((unwatch) => unwatch());
}

const PROCESS_LIST_TIMEOUT_MS = 10_000;

/** Returns undefined for a command-line client, and when listing processes fails. */
export async function isClientRunning({ platform, env }: HostEnvironment, id: ClientId): Promise<boolean | undefined> {
  const pattern = CLIENTS[id].processPattern;
  if (!pattern) return undefined;
  // Matches on paths, since on Windows both Claude Desktop and Claude Code are named claude.exe.
  const [program, args] =
    platform === 'win32'
      ? ['powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', '(Get-Process).Path']]
      : ['ps', ['xww', '-o', 'args=']];
  const { failed, stdout } = await execa(program, args, {
    env,
    reject: false,
    lines: true,
    stdin: 'ignore',
    timeout: PROCESS_LIST_TIMEOUT_MS,
  });
  // Only the executable is matched: an argument may name a client too, as in `winnow connect claude-desktop`.
  return failed ? undefined : stdout.some((line) => pattern.test(`${line.split(/ [-/]/)[0]} `));
}
