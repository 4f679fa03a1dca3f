import { InvalidArgumentError, type Command } from 'commander';
import type { Savings } from '../api/history.ts';
import { readSettings } from '../store/settings-file.ts';
import { getWinnowHome } from '../system/home.ts';
import { logWarning } from '../system/log.ts';

const MAX_LISTED_TOOLS = 10;

export function registerStatsCommand(program: Command): void {
  program
    .command('stats')
    .description('show the tokens that Winnow has processed and saved')
    .option('--days <number>', 'only today and the days before it, this many in all', parseDays)
    .option('--json', 'print JSON, with every server and tool')
    .action(async ({ days, json }: { days?: number; json?: boolean }) => {
      const home = getWinnowHome();
      const savings = await readSavings(home, days);
      const dollarsSaved = (savings.totals.tokensSaved * readSettings(home).settings.pricePerMillionTokens) / 1e6;
      const { totals, ...lists } = savings;
      console.log(
        json
          ? JSON.stringify({ ...totals, dollarsSaved, ...lists }, null, 2)
          : formatSavings(savings, dollarsSaved, days),
      );
    });
}

function parseDays(value: string): number {
  if (!/^[1-9]\d{0,4}$/.test(value)) throw new InvalidArgumentError('It must be a whole number from 1 to 99999.');
  return Number(value);
}

async function readSavings(home: string, days: number | undefined): Promise<Savings> {
  const [{ HistoryFile }, { computeSavings: savingsIn }] = await Promise.all([
    import('../store/history-file.ts'),
    import('../store/history-savings.ts'),
  ]);
  const now = new Date();
  const from = days && new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days).getTime();
  const file = new HistoryFile(home, logWarning);
  return file.withDatabase((database) => savingsIn(database, { from })).finally(() => file.close());
}

const formatNumber = (value: number): string => value.toLocaleString('en');

function formatSavings({ totals, tools }: Savings, dollars: number, days: number | undefined): string {
  const period = days === undefined ? 'All time' : days === 1 ? 'Today' : `The last ${days} days`;
  if (totals.calls === 0) return `${period}: no calls have gone through Winnow.`;
  const formattedDollars = dollars.toLocaleString('en', { style: 'currency', currency: 'USD' });
  const summary = [
    ['Calls', formatNumber(totals.calls), `${formatNumber(totals.filteredCalls)} filtered`],
    ['Tokens processed', formatNumber(totals.tokensProcessed)],
    ['Tokens saved, net', formatNumber(totals.tokensSaved), `about ${formattedDollars}`],
    ['Spent on follow-up reads', formatNumber(totals.followUpTokens)],
    [
      `${totals.definitionTokens < 0 ? 'Saved' : 'Spent'} on tool definitions`,
      formatNumber(Math.abs(totals.definitionTokens)),
    ],
    ['Cache hit rate', `${Math.round(totals.cacheHitRate * 100)}%`],
    ['Mean added latency', `${totals.meanAddedMs.toFixed(1)} ms`],
  ];
  const toolRows = tools
    .filter(({ calls }) => calls > 0)
    .slice(0, MAX_LISTED_TOOLS)
    .map((tool) => [
      // Tool names come from the server, and must not inject terminal control sequences.
      `${tool.server} / ${tool.tool}`.replaceAll(/\p{Cc}/gu, '?'),
      ...[tool.calls, tool.tokensProcessed, tool.tokensSaved].map(formatNumber),
      tool.costsMoreThanItSaves ? 'costs more than it saves' : '',
    ]);
  const header = ['Costliest tools', 'Calls', 'Processed', 'Saved'];
  return [
    `${period}. Token counts are estimates.`,
    formatTable(summary, 1),
    formatTable([header, ...toolRows], 3),
  ].join('\n\n');
}

/** Each row is a name, `numericColumnCount` right-aligned cells, and an optional note. */
function formatTable(rows: string[][], numericColumnCount: number): string {
  const getColumnWidth = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const padCell = (cell: string, column: number): string =>
    column > 0 && column <= numericColumnCount
      ? cell.padStart(getColumnWidth(column))
      : cell.padEnd(getColumnWidth(column));
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}
