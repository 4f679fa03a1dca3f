import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import type { ClientId, EntryTest, RemoteServer } from '../api/clients.ts';
import { SIGN_IN_TOOL } from '../api/remote.ts';
import { QUERY_TOOL } from '../api/tool-definitions.ts';
import { CLIENTS, type HostEnvironment } from './catalog.ts';
import { readConfig } from './config/file.ts';
import { parseEntries, type Entry, getRemoteOptions } from './entries.ts';
import { findSignInUrl } from './entry-sign-in.ts';
import { resolveInvocation, type Invocation } from './invocation.ts';
import { getLauncherPath, readLauncherTarget } from './launcher/launcher.ts';
import { listTools, type Listing } from './list-tools.ts';
import { getEntryById } from './plan.ts';

/** Clients time out after 30 to 60 seconds. */
const DEFAULT_TIMEOUT_MS = 30_000;

export interface TestOptions {
  timeoutMs?: number;
}

type Failure = Extract<EntryTest, { ok: false }>;

/** Starts the entry as its client would, and lists its tools. */
export async function testEntry(
  host: HostEnvironment,
  id: ClientId,
  entryId: string,
  options: TestOptions = {},
): Promise<EntryTest> {
  const client = CLIENTS[id];
  const entries = parseEntries(readConfig(client.getConfigPath(host), client.format).document.value, client, host);
  return runEntryTest(host, id, getEntryById({ client, entries }, entryId), options);
}

/** Tests a remote server through the launcher, before it is added to a client. */
export async function testRemote(
  host: HostEnvironment,
  server: RemoteServer,
  options: TestOptions = {},
): Promise<EntryTest> {
  const settings = { command: getLauncherPath(host), args: getRemoteOptions(server) };
  const client = CLIENTS['claude-desktop'];
  const entries = parseEntries({ [client.serversKey]: { [server.name]: settings } }, client, host);
  return runEntryTest(host, 'claude-desktop', getEntryById({ client, entries }, server.name), options);
}

async function runEntryTest(
  host: HostEnvironment,
  id: ClientId,
  entry: Entry,
  { timeoutMs = DEFAULT_TIMEOUT_MS }: TestOptions,
): Promise<EntryTest> {
  const { name } = CLIENTS[id];
  const createSkip = (problem: string): Failure => ({ ok: false, skipped: true, problem, fix: `Try it in ${name}.` });
  if (entry.reason) return createSkip(entry.reason);
  if (entry.remote && !entry.isWrapped) return createSkip(`${name} reaches it by itself until you connect it.`);
  const invocation = resolveInvocation(entry, CLIENTS[id], host);
  if (invocation.unresolved.length > 0)
    return createSkip(`It needs ${invocation.unresolved.join(', ')}, which ${name} fills in.`);
  invocation.cwd = resolve(entry.project ?? host.userHome, invocation.cwd ?? '');

  const throughWinnow = entry.isWrapped && readLauncherTarget(host) !== undefined;
  const missingDependency = await findMissingDependency(entry, invocation, id, throughWinnow);
  if (missingDependency) return missingDependency;
  const startTime = performance.now();
  const listing = await listTools(invocation, timeoutMs);
  if ('failure' in listing) return describeFailure(listing, entry, timeoutMs);
  if (listing.tools.some((tool) => tool.name === SIGN_IN_TOOL)) {
    const signInUrl = findSignInUrl(entry, CLIENTS[id], host);
    const fix = signInUrl
      ? `Sign in on Winnow's Servers screen, or run "winnow login ${signInUrl}".`
      : `Check the key or token that its entry in ${name} sends.`;
    return { ok: false, problem: 'The server wants a sign-in.', fix };
  }
  const tools = listing.tools.filter((tool) => tool.name !== QUERY_TOOL.name);
  return { ok: true, ...listing, tools, throughWinnow, elapsedMs: Math.round(performance.now() - startTime) };
}

function describeFailure(
  { failure, message, output }: Extract<Listing, { failure: string }>,
  { kind }: Entry,
  timeoutMs: number,
): Failure {
  const localServerFix =
    failure === 'timeout'
      ? 'Test again, since a first start may download the server. Otherwise check that it speaks MCP on its standard input and output.'
      : "Read the server's output, then correct its arguments or its env in the client's file.";
  const problems: Partial<Record<typeof failure, string>> = {
    timeout: `The server did not answer within ${timeoutMs / 1000} seconds.`,
    closed: 'The server ended before it answered.',
  };
  const problem = problems[failure] ?? message;
  const fix = kind === 'command' ? localServerFix : 'Check the address, and that the server is running.';
  return { ok: false, problem, fix, output: (!problem.includes(output) && output) || undefined };
}

async function findMissingDependency(
  entry: Entry,
  { argv, env, cwd = '' }: Invocation,
  id: ClientId,
  throughWinnow: boolean,
): Promise<Failure | undefined> {
  const createFailure = (problem: string, fix: string): Failure => ({ ok: false, problem, fix });
  const reconnectFix = `Open Winnow, or run "winnow connect ${id}".`;
  if (entry.isWrapped && !existsSync(argv[0] ?? ''))
    return createFailure(`Its launcher, ${argv[0]}, is missing.`, reconnectFix);
  if (!existsSync(cwd))
    return createFailure(
      `Its working directory, ${cwd}, does not exist.`,
      'Create the directory, or correct the entry.',
    );
  if (entry.kind !== 'command')
    return throughWinnow ? undefined : createFailure('It needs Winnow, which was moved or deleted.', reconnectFix);

  const command = argv[entry.original ? entry.original.index + 1 : 0] ?? '';
  const path = Object.entries(env).findLast(([name]) => name.toUpperCase() === 'PATH')?.[1];
  if (await which(/[/\\]/.test(command) ? resolve(cwd, command) : command, { path, nothrow: true })) return undefined;
  return createFailure(
    `The command "${command}" was not found, or is not a program.`,
    'Install it, or give its full path in the entry.',
  );
}
