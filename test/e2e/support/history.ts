import { insertCalls, type LoggedCall } from '../../../src-core/store/history-calls.ts';
import { HistoryFile } from '../../../src-core/store/history-file.ts';
import type { User } from './user.ts';

const TOOLS = [
  ['helpdesk', 'list_tickets', 48_000],
  ['filesystem', 'read_text_file', 21_000],
  ['helpdesk', 'read_audit_log', 30_000],
  ['filesystem', 'directory_tree', 14_000],
  ['filesystem', 'read_text_file', 500],
  ['memory', 'search_nodes', 400],
] as const;

export async function logCalls(user: User, calls: LoggedCall[]) {
  const file = new HistoryFile(user.winnowHome, console.error);
  await file.runTransaction((database) => insertCalls(database, calls));
  file.close();
}

/** Generates `count` calls, oldest first, spread unevenly over the `days` that end an hour ago. */
export function generateCalls(count: number, days: number): LoggedCall[] {
  const end = Date.now() - 3_600_000;
  return Array.from({ length: count }, (_, index) => {
    const [server, tool, size] = TOOLS[index % TOOLS.length]!;
    const progress = index / count;
    const time = Math.round(end - days * 86_400_000 * (1 - progress - Math.sin(progress * 6 * Math.PI) / 40));
    const tokensIn = Math.round(size * (0.4 + ((index * 37) % 60) / 100));
    const common = { time, server, tool, tokensIn };
    if (size < 1000)
      return { ...common, decision: 'whole', reason: 'small', tokensOut: tokensIn, tokensSaved: 0, addedMs: 0.3 };
    const tokensOut = 500 + ((index * 131) % 1400);
    const sizes = { tokensOut, tokensSaved: tokensIn - tokensOut, addedMs: 30 + (index % 70) };
    return { ...common, ...sizes, decision: 'view', reason: 'inferred-intent', cacheHit: index % 7 === 0 };
  });
}
