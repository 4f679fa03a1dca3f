import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { getErrorMessage } from '../../../src-core/common/errors.ts';
import { projectRoot } from '../../support/paths.ts';
import { measureAnswers } from './answers.ts';
import { findCorpora, PARTS, readCorpus, selectPart, type Case, type Part } from './corpus.ts';
import { findFloorViolations, formatFloorTable, measureAnswerCounts, readFloor, writeFloor } from './floor.ts';
import { prepareModel, resolveUserPath } from './preparation.ts';
import { measureWholeLists } from './whole-lists.ts';
import { startWrappedReplay, type WrappedReplay } from './wrapped-replay.ts';

const DEFAULT_CORPUS_DIRECTORY = join(projectRoot, '../shared/corpus');

interface Options {
  bare?: boolean;
  sql: boolean;
  model: boolean;
  baselines: boolean;
  all?: boolean;
  checkFloor?: boolean;
  updateFloor?: boolean;
  floorFile: string;
  part?: Part;
  out?: string;
}

async function measureFloor(winnow: WrappedReplay, cases: Case[], options: Options) {
  const path = resolveUserPath(options.floorFile);
  const { rows, counts } = await measureAnswerCounts(winnow, cases);
  if (options.updateFloor) writeFloor(path, counts);
  const floor = readFloor(path);
  const violations = findFloorViolations(counts, floor);
  if (violations.length > 0) process.exitCode = 1;
  return { rows, report: `${formatFloorTable(counts, floor)}\n\n${violations.join('\n')}`.trim() };
}

function runMeasurement(winnow: WrappedReplay, cases: Case[], options: Options) {
  if (options.checkFloor || options.updateFloor) return measureFloor(winnow, cases, options);
  if (options.all) return measureWholeLists(winnow, cases);
  return measureAnswers(winnow, cases, options.bare ? 'bare' : options.sql ? 'full' : 'no-sql', options.baselines);
}

async function runEvaluation(directories: string[], options: Options) {
  const corpora = directories.map(resolveUserPath).flatMap(findCorpora);
  const allCases = corpora.flatMap(readCorpus);
  const cases = options.part ? selectPart(allCases, options.part) : allCases;
  if (cases.length === 0) throw new Error(`${corpora.join(', ')} contains no cases`);
  const tempDirectory = mkdtempSync(join(tmpdir(), 'winnow-eval-'));
  // The floor must be deterministic, so it uses no model and none of the user's settings.
  const usesModel = options.model && !options.checkFloor && !options.updateFloor;
  const home = (usesModel && process.env.WINNOW_HOME) || tempDirectory;
  try {
    if (usesModel) console.log(`${await prepareModel(home)}\n`);
    else writeFileSync(join(home, 'config.json'), JSON.stringify({ embeddedModel: false }));
    const winnow = await startWrappedReplay(corpora, home);
    const { rows, report } = await runMeasurement(winnow, cases, options).finally(winnow.close);
    console.log(report);
    if (options.out)
      writeFileSync(resolveUserPath(options.out), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Creates an option that selects a measurement or an intent mode, of which only one may be given. */
function createExclusiveOption(flag: string, description: string) {
  const option = new Option(flag, description);
  const names = ['bare', 'sql', 'all', 'checkFloor', 'updateFloor'];
  return option.conflicts(names.filter((name) => name !== option.attributeName()));
}

const program = new Command('npm run eval --')
  .description('Measures whether the first reply to a tool call contains the answer, against truncation and BM25.')
  .argument('[directories...]', 'searched recursively for corpora (cases.jsonl and payloads/)', [
    DEFAULT_CORPUS_DIRECTORY,
  ])
  .addOption(createExclusiveOption('--bare', "send the user's question instead of callerIntent"))
  .addOption(createExclusiveOption('--no-sql', 'send callerIntent without its SQL statement'))
  .addOption(createExclusiveOption('--all', 'instead, request "all" of each list of JSON records'))
  .addOption(createExclusiveOption('--check-floor', 'instead, fail if any corpus and mode is below its floor'))
  .addOption(createExclusiveOption('--update-floor', 'instead, record the current counts as the floor'))
  .addOption(
    new Option('--part <part>', 'run one part of the split by payload')
      .choices(PARTS)
      .conflicts(['checkFloor', 'updateFloor']),
  )
  .option('--floor-file <file>', 'the recorded floor', join(import.meta.dirname, 'floor.json'))
  .option('--no-model', 'use default settings, without the embedded model')
  .option('--no-baselines', 'skip truncation and BM25')
  .option('--out <file>', 'save every reply and its missing facts as JSON Lines')
  .action(runEvaluation);
await program.parseAsync().catch((error: unknown) => program.error(getErrorMessage(error)));
