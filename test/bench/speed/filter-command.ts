// Measures `winnow filter` on a small input, where start-up is most of the time.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { winnowBin } from '../../support/paths.ts';
import { formatTable } from '../eval/table.ts';
import { SIZES, writeInput, type FormatName } from './inputs.ts';
import { PROBES } from './probes.ts';
import { createEmptyHome, type BenchContext } from './routes.ts';
import { checkLimitForEach, formatNumber, measureInterleaved, type Report } from './targets.ts';
import { findReplyFailure } from './timed-calls.ts';

const RUN_COUNT = 5;
const MAX_COMMAND_MS = 150;

export async function measureFilterCommand({ tempDirectory }: BenchContext, formats: FormatName[]): Promise<Report> {
  const { env } = createEmptyHome(tempDirectory);
  const runNode = (args: string[]) => execa(process.execPath, args, { env, extendEnv: false });
  let runCount = 0;
  async function timeFilter(format: FormatName) {
    const probe = PROBES[runCount++ % PROBES.length]!;
    const file = join(tempDirectory, writeInput(tempDirectory, format, SIZES['10KB']));
    const { stdout, durationMs } = await runNode([winnowBin, 'filter', file, '--intent', probe.intent]);
    const failure = findReplyFailure(stdout, probe);
    if (failure) throw new Error(`10 KB of ${format} was ${failure}`);
    return durationMs;
  }
  const firstRunMs = await timeFilter(formats[0]!);
  const medians = await measureInterleaved(formats, RUN_COUNT, async (format) => [await timeFilter(format)]);
  const emptyScript = join(tempDirectory, 'empty.cjs');
  writeFileSync(emptyScript, '');
  const [bareMs] = await measureInterleaved([emptyScript], RUN_COUNT, async (script) => [
    (await runNode([script])).durationMs,
  ]);
  const times = formats.map((format, index): [string, number] => [format, medians[index]!]);
  const rows = [...times, ['The first run in a new home', firstRunMs], ['Node alone', bareMs!]] as const;
  return {
    targets: checkLimitForEach('`winnow filter` on 10 KB, the whole command', MAX_COMMAND_MS, ' ms', times),
    details: formatTable(rows.map(([name, ms]) => ({ '`filter` on 10 KB': name, ms: formatNumber(ms) }))),
  };
}
