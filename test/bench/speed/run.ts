import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir, totalmem, type } from 'node:os';
import { basename, join } from 'node:path';
import { Command, Option } from 'commander';
import { measureStatements } from './statements.ts';
import { getErrorMessage } from '../../../src-core/common/errors.ts';
import { projectRoot } from '../../support/paths.ts';
import { findCorpora } from '../eval/corpus.ts';
import { resolveUserPath, prepareModel } from '../eval/preparation.ts';
import { formatTable } from '../eval/table.ts';
import { measureAnswerTimes } from './answer-times.ts';
import { measureFilterCommand } from './filter-command.ts';
import { FORMATS, SIZES, type FormatName, type Size } from './inputs.ts';
import { measureMasking } from './masking.ts';
import { resolvePackagedApp, packageApp } from './packaged-app.ts';
import { createBridgeRoute, DIRECT, findInstalledPeers, PEER_NAMES, WRAP, type BenchContext } from './routes.ts';
import { reportSizes } from './sizes-report.ts';
import { timeSizes } from './sizes.ts';
import { measureIdleBridge, measureSmallCalls, measureStartUp } from './small-calls.ts';
import { summarizeTargets } from './summary.ts';
import type { Report } from './targets.ts';
import { measureToolList } from './tool-list.ts';
import { findTooltrimPython, TOOLTRIM } from './tooltrim.ts';
import { measureUnderLoad } from './under-load.ts';
import startDesktop from '../../e2e/support/desktop.ts';

interface Options {
  parts: string[];
  formats: FormatName[];
  sizes: Size[];
  corpus?: string[];
  toolList?: string;
  app?: string | false;
  peers: boolean;
  full?: boolean;
  docs?: boolean;
}

/** These keep a default run to about 8 minutes. */
const DEFAULT_FORMATS: FormatName[] = ['json', 'chat', 'log', 'csv', 'yaml'];
const DEFAULT_SIZES: Size[] = ['1MB', '10MB', '100MB'];

const PARTS: Record<string, (bench: BenchContext, options: Options) => Promise<Report>> = {
  small: measureSmallCalls,
  start: measureStartUp,
  answers: (bench, { corpus = [] }) => measureAnswerTimes(bench, corpus.map(resolveUserPath).flatMap(findCorpora)),
  filter: (bench, { formats }) => measureFilterCommand(bench, formats),
  tools: (bench, { toolList }) => measureToolList(bench, toolList && resolveUserPath(toolList)),
  masking: measureMasking,
  sizes: async (bench, { formats, sizes, full = false }) => {
    const ascendingSizes = sizes.toSorted((x, y) => SIZES[x] - SIZES[y]);
    return reportSizes(await timeSizes(bench, formats, ascendingSizes, full));
  },
  statements: (bench, { formats, sizes }) => measureStatements(bench, formats, sizes),
  load: measureUnderLoad,
  idle: measureIdleBridge,
};

function describeMachine() {
  const hardware = `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, ${type()}, Node ${process.versions.node}, load ${loadavg()[0]!.toFixed(1)} at the start.`;
}

/** Shows each path by its last segment, so that the docs name no directory of one machine. */
const describeCommand = () =>
  `From \`${['npm run bench --', ...process.argv.slice(2).map((argument) => basename(argument))].join(' ')}\`.`;

function formatReports(heading: string, reports: Report[]) {
  const lines = reports
    .flatMap(({ targets }) => targets)
    .map(({ metric, target, measured, isMet }) => ({
      What: metric,
      'At most': target,
      Measured: measured,
      Met: isMet ? 'yes' : 'no',
    }));
  return [heading, formatTable(lines), ...reports.map(({ details }) => details)].filter(Boolean).join('\n\n');
}

function replaceFiguresInDocs(figures: string) {
  const page = join(projectRoot, 'docs/speed.md');
  const heading = '\n## Figures\n';
  writeFileSync(page, `${readFileSync(page, 'utf8').split(heading)[0]}${heading}\n${figures}\n`);
}

async function runBenchmark(options: Options) {
  const startTime = performance.now();
  const machine = describeMachine();
  const app =
    options.app === false
      ? undefined
      : resolvePackagedApp(options.app ? resolveUserPath(options.app) : await packageApp());
  const peers = options.peers ? findInstalledPeers() : [];
  const routes = [DIRECT, WRAP, ...(app ? [createBridgeRoute(app)] : []), ...peers];
  const tooltrimPython = options.peers ? findTooltrimPython() : undefined;
  const skippedRoutes = ['bridge', ...PEER_NAMES].filter((name) => !routes.some((route) => route.name === name));
  if (!tooltrimPython) skippedRoutes.push(TOOLTRIM);
  const stopDesktop = app && process.platform === 'linux' && !process.env.DISPLAY ? await startDesktop() : undefined;
  const tempDirectory = mkdtempSync(join(tmpdir(), 'winnow-bench-'));
  const reports: Report[] = [];
  try {
    const model = await prepareModel(tempDirectory);
    for (const part of options.parts) {
      console.error(`Measuring: ${part}`);
      // A failed part must not discard the results of the others.
      const report = await PARTS[part]!({ tempDirectory, routes, tooltrimPython }, options).catch((error: unknown) => {
        process.exitCode = 1;
        return { targets: [], details: `The part "${part}" failed: ${getErrorMessage(error)}` };
      });
      reports.push(report);
    }
    const skippedNote = skippedRoutes.length > 0 ? ` Not measured: ${skippedRoutes.join(', ')}.` : '';
    const heading = `${machine} ${model}${skippedNote} It took ${Math.round((performance.now() - startTime) / 1000)} s.`;
    console.log(formatReports(heading, reports));
    const summary = { targets: summarizeTargets(reports.flatMap(({ targets }) => targets)) };
    if (options.docs) replaceFiguresInDocs(formatReports(`${describeCommand()}\n${heading}`, [summary]));
  } finally {
    stopDesktop?.();
    rmSync(tempDirectory, { recursive: true, force: true, maxRetries: 5 });
  }
}

const createSubsetOption = (name: string, choices: object, defaults = Object.keys(choices)) =>
  new Option(`--${name} <names...>`, `only these ${name}`).choices(Object.keys(choices)).default(defaults);

const program = new Command('npm run bench --')
  .description('Times Winnow beside a direct connection and other proxies, and prints the figures as Markdown.')
  .addOption(createSubsetOption('parts', PARTS))
  .addOption(createSubsetOption('formats', FORMATS, DEFAULT_FORMATS))
  .addOption(createSubsetOption('sizes', SIZES, DEFAULT_SIZES))
  .option('--corpus <directories...>', 'for the part "answers", instead of generated questions')
  .option('--tool-list <file>', 'a saved tools/list result for the part "tools", instead of a generated one')
  .option('--app <program>', 'an app that is already packaged')
  .option('--no-app', 'leave out the app and its bridge')
  .option('--no-peers', `leave out ${[...PEER_NAMES, TOOLTRIM].join(', ')}, which are otherwise taken from the PATH`)
  .addOption(
    new Option('--full', 'every format and size, through every interface').implies({
      formats: Object.keys(FORMATS),
      sizes: Object.keys(SIZES),
    }),
  )
  .option('--docs', 'also put a short table of the figures into docs/speed.md')
  .action(runBenchmark);
await program.parseAsync().catch((error: unknown) => program.error(getErrorMessage(error)));
