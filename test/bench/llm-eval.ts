// Runs the answer benchmark with each LLM in `--llm` and without an LLM, and compares the runs.
import { hash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { installOllama } from '../../build/scripts/ollama-install.ts';
import { MODELS, startOllama } from '../../build/scripts/ollama-server.ts';
import { getErrorMessage } from '../../src-core/common/errors.ts';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { readLoggedCalls } from '../support/activity.ts';
import { projectRoot } from '../support/paths.ts';
import { countAnswered, runMethod, type Row } from './eval/answers.ts';
import { findCorpora, readCorpus, type Case } from './eval/corpus.ts';
import { prepareModel, resolveUserPath } from './eval/preparation.ts';
import { formatTable, formatPercent, sumValues } from './eval/table.ts';
import { startWrappedReplay } from './eval/wrapped-replay.ts';
import { createOracleResponder, createRandomResponder, startLlmMock, type Responder } from './llm-mock.ts';
import { readRecording, replayReply, writeJsonLines, type CasePrompt } from './llm-recording.ts';

const LLMS = ['recorded', 'random', 'oracle', ...Object.keys(MODELS)];
const MAX_POINTS_LOST = 2;

interface Options {
  llm: string;
  bare?: boolean;
  sql: boolean;
  sample?: number;
  seed: string;
  timeoutMs?: number;
  maxSeconds?: number;
  prompts?: string;
  out?: string;
}

interface Evaluation {
  corpora: string[];
  cases: Case[];
  options: Options;
  tempDirectory: string;
  unrecordedPrompts: (CasePrompt & { instructions: string })[];
}

const sumTokens = (rows: Row[]) => sumValues(rows.map((row) => row.tokens));
const getCaseKey = ({ corpus, id }: Case) => `${corpus}/${id}`;

/** Takes one case from each corpus in turn, in hash order, so that every prefix is spread over the corpora. */
function sampleCases(cases: Case[], seed: string, caseCount?: number) {
  const getHash = (entry: Case) => hash('sha256', `${seed} ${getCaseKey(entry)}`);
  const shuffled = cases.toSorted((x, y) => (getHash(x) < getHash(y) ? -1 : 1));
  return [...Map.groupBy(shuffled, ({ corpus }) => corpus).values()]
    .flatMap((group) => group.map((entry, index) => ({ entry, index })))
    .toSorted((x, y) => x.index - y.index)
    .slice(0, caseCount)
    .map(({ entry }) => entry);
}

function createRecordedResponder(getCurrentCase: () => Case, { unrecordedPrompts }: Evaluation): Responder {
  const recording = readRecording();
  return (prompt, instructions) => {
    const caseKey = getCaseKey(getCurrentCase());
    const { reply, unrecordedPrompt } = replayReply(recording, { caseKey, prompt });
    // The candidates depend on the search terms, so they are not final until those are recorded.
    const lacksTerms = unrecordedPrompts.some((entry) => entry.caseKey === caseKey && !entry.prompt.candidates);
    if (unrecordedPrompt && !lacksTerms) unrecordedPrompts.push({ caseKey, instructions, prompt: unrecordedPrompt });
    return reply;
  };
}

async function startLlm(name: string, getCurrentCase: () => Case, evaluation: Evaluation) {
  const startMock = async (respond: Responder) => ({
    provider: 'vllm',
    model: 'mock',
    ...(await startLlmMock(respond)),
  });
  if (name === 'none') return undefined;
  if (name === 'recorded') return startMock(createRecordedResponder(getCurrentCase, evaluation));
  if (name === 'random') return startMock(createRandomResponder(evaluation.options.seed));
  if (name === 'oracle') return startMock(createOracleResponder(getCurrentCase));
  await installOllama(name);
  const server = await startOllama();
  return { provider: 'ollama', model: name, url: server.url, close: () => server.stop() };
}

/** Runs the cases in order, so the rows of a run that `maxSeconds` ends are a prefix of the baseline's rows. */
async function measureLlm(name: string, evaluation: Evaluation) {
  const { corpora, cases, options, tempDirectory } = evaluation;
  const { timeoutMs = null, maxSeconds = Infinity } = options;
  const mode = options.bare ? 'bare' : options.sql ? 'full' : 'no-sql';
  const home = mkdtempSync(join(tempDirectory, 'home-'));
  const rows: Row[] = [];
  console.log(`LLM: ${name}. ${await prepareModel(home)}`);
  await using cleanup = new AsyncDisposableStack();
  const llm = await startLlm(name, () => cases[rows.length]!, evaluation);
  if (llm) {
    cleanup.defer(llm.close);
    updateSettings(home, { llmProvider: llm.provider, llmConfig: { model: llm.model, endpoint: llm.url, timeoutMs } });
  }
  const winnow = await startWrappedReplay(corpora, home);
  cleanup.defer(winnow.close);
  const deadline = llm ? performance.now() + maxSeconds * 1000 : Infinity;
  for (const entry of cases) {
    rows.push(...(await runMethod(name, winnow.ask, [entry], mode)));
    if (performance.now() >= deadline) break;
  }
  // The relay writes its remaining history on exit.
  await cleanup.disposeAsync();
  const failures = (await readLoggedCalls(home)).flatMap(({ llmFailure }) => llmFailure ?? []);
  for (const [reason, occurrences] of Map.groupBy(failures, String)) console.log(`${occurrences.length} × ${reason}`);
  if (options.out) writeJsonLines(join(resolveUserPath(options.out), `${name.replace(':', '-')}.jsonl`), rows);
  return { name, rows, failures: failures.length };
}

type Run = Awaited<ReturnType<typeof measureLlm>>;

function compareWithBaseline({ name, rows, failures }: Run, baselineRows: Row[]) {
  const countRows = (predicate: (row: Row, before: Row) => boolean) =>
    rows.filter((row, index) => predicate(row, baselineRows[index]!)).length;
  const stripHandles = ({ text }: Row) => text.replaceAll(/wn_\w{8}/g, '');
  return {
    LLM: name,
    Cases: rows.length,
    Answered: formatPercent(countAnswered(rows), rows.length),
    Gained: countRows((row, before) => row.answered && !before.answered),
    Lost: countRows((row, before) => !row.answered && before.answered),
    'Wrong counts': countRows((row) => row.wrongCount),
    'Views changed': countRows((row, before) => stripHandles(row) !== stripHandles(before)),
    'LLM failures': failures,
    'Mean tokens': Math.round(sumTokens(rows) / rows.length),
    'Mean ms': Math.round(sumValues(rows.map((row) => row.ms)) / rows.length),
  };
}

/** Checks the engine's guarantees for the two mocks. A real or recorded model has no pass criterion. */
function findMockViolation({ name, rows, failures }: Run, allBaselineRows: Row[]) {
  if (name !== 'random' && name !== 'oracle') return undefined;
  if (failures > 0) return `The ${name} mock failed in ${failures} calls, so its score is invalid.`;
  const baselineRows = allBaselineRows.slice(0, rows.length);
  const points = (100 * (countAnswered(rows) - countAnswered(baselineRows))) / rows.length;
  if (name === 'random') return points < -MAX_POINTS_LOST ? `Random answers cost ${-points} points.` : undefined;
  const isImproved = points > 0 || (points === 0 && sumTokens(rows) < sumTokens(baselineRows));
  return isImproved ? undefined : 'The oracle neither raised the score nor kept it with smaller views.';
}

/** Precedes each group of runs that have the same number of cases with the baseline for those cases. */
function formatComparison(baseline: Run, runs: Run[]) {
  const tableRuns = [...Map.groupBy(runs, ({ rows }) => rows.length)].flatMap(([caseCount, group]) => [
    { ...baseline, rows: baseline.rows.slice(0, caseCount) },
    ...group,
  ]);
  return formatTable(tableRuns.map((run) => compareWithBaseline(run, baseline.rows)));
}

function reportUnrecordedPrompts({ unrecordedPrompts, options }: Evaluation) {
  const candidateCount = sumValues(unrecordedPrompts.map(({ prompt }) => prompt.candidates?.length ?? 0));
  const interpretationCount = unrecordedPrompts.filter(({ prompt }) => !prompt.candidates).length;
  console.log(`\nWithout a recorded reply: ${interpretationCount} interpretations, ${candidateCount} candidates.`);
  const lines = unrecordedPrompts.map((entry, promptId) => ({ promptId, ...entry }));
  if (options.prompts) writeJsonLines(resolveUserPath(options.prompts), lines);
}

async function evaluateLlms(directories: string[], options: Options) {
  const names = options.llm.split(',');
  const unknown = names.find((name) => !LLMS.includes(name));
  if (unknown !== undefined) throw new Error(`--llm takes ${LLMS.join(', ')}, not "${unknown}"`);
  if (options.prompts && !names.includes('recorded')) throw new Error('--prompts needs --llm recorded');
  if (names.includes('recorded') && !options.bare) throw new Error('--llm recorded needs --bare, its recorded mode');
  const corpora = directories.map(resolveUserPath).flatMap(findCorpora);
  const cases = sampleCases(corpora.flatMap(readCorpus), options.seed, options.sample);
  if (cases.length === 0) throw new Error(`${corpora.join(', ')} contains no cases`);
  if (options.out) mkdirSync(resolveUserPath(options.out), { recursive: true });
  const tempDirectory = mkdtempSync(join(tmpdir(), 'winnow-llm-eval-'));
  try {
    const evaluation: Evaluation = { corpora, cases, options, tempDirectory, unrecordedPrompts: [] };
    const runs: Run[] = [];
    for (const name of names) runs.push(await measureLlm(name, evaluation));
    if (names.includes('recorded')) reportUnrecordedPrompts(evaluation);
    if (options.prompts) return;
    const baseline = await measureLlm('none', evaluation);
    console.log(`\n${formatComparison(baseline, runs)}`);
    const violations = runs.flatMap((run) => findMockViolation(run, baseline.rows) ?? []);
    if (violations.length > 0) throw new Error(violations.join('\n'));
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true, maxRetries: 5 });
  }
}

function parsePositiveInteger(value: string) {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError('Expected a positive integer.');
  return Number(value);
}

const program = new Command('npm run eval:llm --')
  .description('Compares the answer benchmark without an LLM to recorded replies, mocks or models in a real Ollama.')
  .argument('[directories...]', 'searched recursively for corpora (cases.jsonl and payloads/)', [
    join(projectRoot, '../shared/corpus'),
  ])
  .option('--llm <names>', `any of ${LLMS.join(', ')}, comma-separated`, 'random,oracle')
  .option('--bare', "send the user's question instead of callerIntent")
  .option('--no-sql', 'send callerIntent without its SQL statement')
  .option('--sample <count>', 'run this many cases, spread evenly over the corpora', parsePositiveInteger)
  .option('--seed <text>', 'for the sample and the random mock', '1')
  .option('--timeout-ms <number>', 'instead of the default llmConfig.timeoutMs', parsePositiveInteger)
  .option('--max-seconds <number>', 'start no further case with an LLM after this time', parsePositiveInteger)
  .option('--prompts <file>', 'instead of comparing, save the prompts that have no recorded reply, as JSON Lines')
  .option('--out <directory>', "save each run's replies there, as JSON Lines")
  .action(evaluateLlms);
await program.parseAsync().catch((error: unknown) => program.error(getErrorMessage(error)));
