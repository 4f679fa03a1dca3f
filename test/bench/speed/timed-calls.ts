import { join } from 'node:path';
import type { Client } from './client.ts';
import { PROBES } from './probes.ts';
import type { Route } from './routes.ts';

export interface Probe {
  intent: string;
  fact: string;
}

/** `failure` is the reason why a reply from Winnow is invalid. */
export interface Sample {
  ms: number;
  failure?: string;
}

const MAX_VIEW_LENGTH = 20_000;
let callCount = 0;

export const getInputServerCommand = (directory: string) => [
  process.execPath,
  join(import.meta.dirname, 'input-server.ts'),
  directory,
];

export function findReplyFailure(reply: string, { fact }: Probe) {
  if (reply.length > MAX_VIEW_LENGTH) return 'not filtered';
  return reply.includes(fact) ? undefined : 'not answered';
}

/** Requests `input` with a new nonce, so that no proxy can serve it from a cache. */
export async function timeFirstCall(client: Client, { kind }: Route, input: string, probe: Probe = PROBES[0]) {
  const isWinnow = kind === 'winnow';
  const nonce = 'x'.repeat((++callCount % 50) + 1);
  const { ms, text } = await client.call('export', { input, nonce, ...(isWinnow && { intent: probe.intent }) });
  return {
    ms,
    failure: isWinnow ? findReplyFailure(text, probe) : undefined,
    handle: /wn_[a-z\d]{8}/.exec(text.slice(0, 1000))?.[0],
  };
}

export async function timeFollowUp(client: Client, handle: string, probe: Probe): Promise<Sample> {
  const { ms, text } = await client.call('winnow_query', { handle, intent: probe.intent });
  return { ms, failure: findReplyFailure(text, probe) };
}
