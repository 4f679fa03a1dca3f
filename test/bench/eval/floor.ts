// The regression check of the answer benchmark: the minimum number of answered cases per corpus and intent mode.
import { readFileSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { countAnswered, runMethod } from './answers.ts';
import { INTENT_MODES, type Case } from './corpus.ts';
import { formatTable } from './table.ts';
import type { WrappedReplay } from './wrapped-replay.ts';

const countsSchema = z.record(z.string(), z.record(z.enum(INTENT_MODES), z.int().nonnegative()));
type AnswerCounts = z.infer<typeof countsSchema>;

export async function measureAnswerCounts(winnow: WrappedReplay, cases: Case[]) {
  const counts: AnswerCounts = {};
  for (const { corpus } of cases) counts[corpus] = { full: 0, 'no-sql': 0, bare: 0 };
  const rows = [];
  for (const mode of INTENT_MODES) {
    const modeRows = await runMethod('Winnow', winnow.ask, cases, mode);
    for (const [corpus, group] of Map.groupBy(modeRows, (row) => row.corpus))
      counts[corpus]![mode] = countAnswered(group);
    rows.push(...modeRows.map((row) => ({ mode, ...row })));
  }
  return { rows, counts };
}

export const readFloor = (path: string) => countsSchema.parse(JSON.parse(readFileSync(path, 'utf8')));

export const writeFloor = (path: string, counts: AnswerCounts) =>
  writeFileSync(path, `${JSON.stringify(counts, null, 2)}\n`);

/** Returns one message for each count below `floor`, and for each corpus of `floor` that is absent from `counts`. */
export function findFloorViolations(counts: AnswerCounts, floor: AnswerCounts) {
  return Object.entries(floor).flatMap(([corpus, minimums]) => {
    const measured = counts[corpus];
    if (!measured) return `${corpus}: the corpus has a floor but was not found`;
    return INTENT_MODES.filter((mode) => measured[mode] < minimums[mode]).map(
      (mode) => `${corpus}, ${mode}: ${measured[mode]} cases answered, below the floor of ${minimums[mode]}`,
    );
  });
}

export function formatFloorTable(counts: AnswerCounts, floor: AnswerCounts) {
  return formatTable(
    Object.entries(counts).map(([corpus, measured]) => ({
      'Answered (floor)': corpus,
      ...Object.fromEntries(
        INTENT_MODES.map((mode) => [mode, `${measured[mode]} (${floor[corpus]?.[mode] ?? 'none'})`]),
      ),
    })),
  );
}
