// Measures the latency of the answer benchmark, with and without the embedded model, beside tooltrim.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { countAnswered, runMethod, type Row } from '../eval/answers.ts';
import { readCorpus } from '../eval/corpus.ts';
import { formatTable } from '../eval/table.ts';
import { startDirectReplay, startWrappedReplay } from '../eval/wrapped-replay.ts';
import { FORMATS, writeInput, type FormatName } from './inputs.ts';
import { PROBES } from './probes.ts';
import { createEmptyHome, type BenchContext } from './routes.ts';
import { checkLimit, computeQuantile, formatNumber, type Report } from './targets.ts';
import { timeTooltrim } from './tooltrim.ts';

const PAYLOAD_BYTES = 200_000;

function generateCorpus(tempDirectory: string) {
  const directory = join(tempDirectory, 'corpus');
  mkdirSync(join(directory, 'payloads'), { recursive: true });
  const cases = Object.keys(FORMATS).flatMap((format) => {
    const payload = writeInput(join(directory, 'payloads'), format as FormatName, PAYLOAD_BYTES);
    const call = { payload, tool: 'export', arguments: { input: payload }, kind: 'paraphrase' };
    return PROBES.map(({ intent, fact }, index) => ({ ...call, id: `${format}-${index}`, intent, facts: [fact] }));
  });
  writeFileSync(join(directory, 'cases.jsonl'), cases.map((entry) => JSON.stringify(entry)).join('\n'));
  return directory;
}

function summarizeLatencies(rows: Row[]) {
  const latencies = rows.map(({ ms }) => ms);
  const first = rows.filter(({ isFirstCall }) => isFirstCall).map(({ ms }) => ms);
  return {
    median: computeQuantile(latencies, 0.5),
    first: computeQuantile(first, 0.5),
    p95: computeQuantile(latencies, 0.95),
    answeredCount: countAnswered(rows),
  };
}

export async function measureAnswerTimes(
  { tempDirectory, tooltrimPython }: BenchContext,
  corpusDirectories: string[],
): Promise<Report> {
  const corpora = corpusDirectories.length > 0 ? corpusDirectories : [generateCorpus(tempDirectory)];
  const cases = corpora.flatMap(readCorpus);
  async function timeWinnow(embeddedModel: boolean) {
    const home = createEmptyHome(tempDirectory).env.WINNOW_HOME;
    writeFileSync(join(home, 'config.json'), JSON.stringify({ embeddedModel }));
    const winnow = await startWrappedReplay(corpora, home);
    return runMethod('Winnow', winnow.ask, cases, 'full').finally(winnow.close);
  }
  const wrapRows = await timeWinnow(true);
  const lexicalRows = await timeWinnow(false);
  const server = await startDirectReplay(corpora);
  const directRows = await runMethod('direct', server.ask, cases, 'full').finally(server.close);
  const tooltrim = tooltrimPython ? await timeTooltrim(tooltrimPython, cases, tempDirectory) : undefined;
  // Every method runs the cases in the same order.
  const addedRows = wrapRows.map((row, index) => ({ ...row, ms: row.ms - directRows[index]!.ms }));

  const methods = Object.entries({
    'direct, round trip': directRows,
    'wrap, round trip': wrapRows,
    'wrap without the model, round trip': lexicalRows,
    'wrap, added': addedRows,
    ...(tooltrim && { [`tooltrim with ${tooltrim.tokenizer}, added`]: tooltrim.rows }),
  });
  const tableRows = methods.map(([name, rows]) => {
    const { median, first, p95, answeredCount } = summarizeLatencies(rows);
    return {
      [`${cases.length} ${corpusDirectories.length > 0 ? '' : 'generated '}questions, ms`]: name,
      Median: formatNumber(median),
      'Median on first sight': formatNumber(first),
      '95th percentile': formatNumber(p95),
      Answered: rows === directRows ? '–' : answeredCount,
    };
  });
  const percentOfPeer =
    tooltrim && (100 * summarizeLatencies(addedRows).median) / summarizeLatencies(tooltrim.rows).median;
  const targets = [
    ...(percentOfPeer === undefined
      ? []
      : [checkLimit("The median time added to a question, against tooltrim's", 33, '%', percentOfPeer)]),
    checkLimit(
      "A question's round trip with the embedded model, 95th percentile",
      200,
      ' ms',
      summarizeLatencies(wrapRows).p95,
    ),
  ];
  return { targets, details: formatTable(tableRows) };
}
