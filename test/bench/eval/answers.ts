// Measures whether the first reply answers each case, for Winnow and the baselines.
import { hash } from 'node:crypto';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { selectBestChunks, truncateToTokens } from './baselines.ts';
import { getIntent, KINDS, readPayload, type Case, type IntentMode } from './corpus.ts';
import { findMissingFacts, isWrongCount, MAX_REPLY_TOKENS } from './judge.ts';
import { formatPercent, formatTable, sumValues } from './table.ts';
import type { WrappedReplay } from './wrapped-replay.ts';

type Method = (entry: Case, intent: string) => string | Promise<string>;
export type Row = Awaited<ReturnType<typeof runMethod>>[number];

export const BASELINES = {
  'First 2,000': (entry) => truncateToTokens(readPayload(entry), 2000),
  'BM25 2,000': (entry, intent) => selectBestChunks(readPayload(entry), intent, 2000),
  'BM25 1,000': (entry, intent) => selectBestChunks(readPayload(entry), intent, 1000),
} satisfies Record<string, Method>;

export async function runMethod(method: string, getReply: Method, cases: Case[], mode: IntentMode) {
  const seenPaths = new Set<string>();
  const rows = [];
  // A deterministic shuffle varies the kind of the first case on each payload.
  for (const entry of cases.toSorted((x, y) => (hash('sha256', x.id) < hash('sha256', y.id) ? -1 : 1))) {
    const { id, corpus, kind, path } = entry;
    const intent = getIntent(entry, mode);
    const startTime = performance.now();
    const text = await getReply(entry, intent);
    const ms = performance.now() - startTime;
    const missing = findMissingFacts(text, entry);
    const tokens = countTokens(text);
    const answered = missing.length === 0 && tokens <= MAX_REPLY_TOKENS;
    const wrongCount = isWrongCount(text, entry);
    const isFirstCall = !seenPaths.has(path);
    seenPaths.add(path);
    rows.push({ method, corpus, id, kind, intent, answered, wrongCount, missing, tokens, ms, isFirstCall, text });
  }
  return rows;
}

export const countAnswered = (rows: Pick<Row, 'answered'>[]) => rows.filter((row) => row.answered).length;

const formatAnswerRate = (rows: Row[]) => formatPercent(countAnswered(rows), rows.length);

function summarizeRows(rows: Row[]) {
  const latencies = rows.map((row) => row.ms).sort((x, y) => x - y);
  const getQuantile = (fraction: number) => Math.round(latencies[Math.ceil(fraction * latencies.length) - 1]!);
  return {
    Answered: formatAnswerRate(rows),
    'Wrong counts': rows.filter((row) => row.wrongCount).length,
    'Mean tokens': Math.round(sumValues(rows.map((row) => row.tokens)) / rows.length),
    'Median ms': getQuantile(0.5),
    '95th percentile ms': getQuantile(0.95),
  };
}

export async function measureAnswers(winnow: WrappedReplay, cases: Case[], mode: IntentMode, hasBaselines: boolean) {
  const baselines = Object.entries<Method>(hasBaselines ? BASELINES : {});
  const rows = await runMethod('Winnow', winnow.ask, cases, mode);
  // The baselines cannot execute SQL, and its keywords would only add noise to their queries.
  const baselineMode = mode === 'full' ? 'no-sql' : mode;
  for (const [name, method] of baselines) rows.push(...(await runMethod(name, method, cases, baselineMode)));

  const selectMethod = (name: string, group: Row[]) => group.filter((row) => row.method === name);
  const formatGroups = (heading: string, groups: [name: string, rows: Row[]][]) =>
    formatTable(
      groups
        .filter(([, group]) => group.length > 0)
        .map(([groupName, group]) => ({
          [heading]: groupName,
          Cases: selectMethod('Winnow', group).length,
          ...summarizeRows(selectMethod('Winnow', group)),
          ...Object.fromEntries(baselines.map(([name]) => [name, formatAnswerRate(selectMethod(name, group))])),
        })),
    );
  const byKind = formatGroups('Kind', [
    ...KINDS.map((kind): [string, Row[]] => [kind, rows.filter((row) => row.kind === kind)]),
    ['first call', rows.filter((row) => row.isFirstCall)],
    ['all', rows],
  ]);
  const byCorpus = formatGroups(
    'Corpus',
    [...Map.groupBy(rows, (row) => row.corpus)].sort(([x], [y]) => x.localeCompare(y)),
  );
  const byMethod = formatTable(
    [...Map.groupBy(rows, (row) => row.method)].map(([name, group]) => ({ Method: name, ...summarizeRows(group) })),
  );
  return { rows, report: [byKind, byCorpus, byMethod].join('\n\n') };
}
