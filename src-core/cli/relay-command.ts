import { startServerProcess } from '../upstreams/server-process.ts';
import { parseRelayArguments } from './relay-arguments.ts';
import type { RelayMode } from './relay-session.ts';

/** Returns the server's exit code. */
export async function runRelay(mode: RelayMode, args: string[]): Promise<number> {
  const relayArguments = parseRelayArguments(args);
  const { server: choice } = relayArguments;
  // The server starts while the relay loads. The bundle loads it within this tick, so no event or output is missed.
  const server = choice.kind === 'command' ? startServerProcess(choice.command, choice.args) : choice;
  const { runRelaySession } = await import('./relay-session.ts');
  return runRelaySession(mode, relayArguments, server);
}
