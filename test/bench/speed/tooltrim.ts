// Runs tooltrim as a library in a Python process, since its MCP gateway has no argument for a question.
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import which from 'which';
import { runMethod } from '../eval/answers.ts';
import type { Case } from '../eval/corpus.ts';
import { startProcess } from './client.ts';
import { addTiktokenCache, createEmptyHome } from './routes.ts';

export const TOOLTRIM = 'tooltrim';
const MAX_TOKENS = 2000;
const WARM_UP_CALLS = 20;

/** Returns the interpreter of the environment that holds the `tooltrim` command on the PATH. */
export function findTooltrimPython() {
  const command = which.sync(TOOLTRIM, { nothrow: true });
  if (!command) return undefined;
  return which.sync('python', { path: dirname(realpathSync(command)), nothrow: true }) ?? 'python3';
}

/** Each row's `ms` covers the `compress` call alone, without reading the payload or any transport. */
export async function timeTooltrim(python: string, cases: Case[], tempDirectory: string) {
  const { child, exited, stop } = startProcess({
    command: [python, '-X', 'utf8', join(import.meta.dirname, 'tooltrim_runner.py'), String(MAX_TOKENS)],
    env: addTiktokenCache(createEmptyHome(tempDirectory).env),
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const replies = new Map<string, { text: string; ms: number; tokenizer: string }>();
  async function compress({ id, path }: Case, query: string) {
    child.stdin.write(`${JSON.stringify({ path, query })}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(await exited);
    replies.set(id, JSON.parse(value));
    return replies.get(id)!.text;
  }
  try {
    await runMethod(TOOLTRIM, compress, cases.slice(0, WARM_UP_CALLS), 'no-sql');
    // It cannot execute SQL, whose keywords would only add noise to its query.
    const rows = await runMethod(TOOLTRIM, compress, cases, 'no-sql');
    const { tokenizer } = replies.get(cases[0]!.id)!;
    return { tokenizer, rows: rows.map((row) => ({ ...row, ms: replies.get(row.id)!.ms })) };
  } finally {
    await stop();
  }
}
