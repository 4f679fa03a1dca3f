import type { Period, Savings, SeriesPoint, SeriesQuery, ToolUsage, Usage } from '../api/history.ts';
import { selectRows, type Database } from './history-file.ts';

const PERIOD_CONDITION = 'time >= :from AND time < :to';
const TOTALS_SQL = `SELECT count(*) AS calls, total(tokensIn) AS tokensProcessed,
    total(tokensSaved) - (SELECT total(tokens) FROM listings WHERE ${PERIOD_CONDITION}) AS tokensSaved
  FROM calls WHERE ${PERIOD_CONDITION}`;
const HOUR_MS = 3_600_000;
/** Ten years of days, or five months of hours. */
const MAX_POINT_COUNT = 3660;

const ZERO_USAGE: Usage = {
  calls: 0,
  filteredCalls: 0,
  tokensProcessed: 0,
  tokensSent: 0,
  tokensSaved: 0,
  followUpTokens: 0,
  definitionTokens: 0,
};

type ToolRow = Usage & { server: string; tool: string };
type CallRow = ToolRow & { cacheHits: number; cacheLookups: number; addedMs: number };

const getPeriodBounds = ({ from = 0, to = Number.MAX_SAFE_INTEGER }: Period): Required<Period> => ({ from, to });

export function computeSavings(database: Database, period: Period): Savings {
  const calls = selectRows<CallRow>(
    database,
    `SELECT server, tool, count(*) AS calls, total(decision IN ('view', 'table', 'page')) AS filteredCalls,
       sum(tokensIn) AS tokensProcessed, sum(tokensOut) AS tokensSent, sum(tokensSaved) AS tokensSaved,
       total(-tokensSaved) FILTER (WHERE decision = 'query') AS followUpTokens,
       total(cacheHit) AS cacheHits, count(cacheHit) AS cacheLookups, sum(addedMs) AS addedMs
     FROM calls WHERE ${PERIOD_CONDITION} GROUP BY server, tool`,
    getPeriodBounds(period),
  );
  const definitions = selectRows<ToolRow>(
    database,
    `SELECT server, key AS tool, sum(value * sessions) AS definitionTokens, -sum(value * sessions) AS tokensSaved
     FROM (SELECT server, byTool, count(*) AS sessions FROM listings WHERE ${PERIOD_CONDITION} GROUP BY server, byTool),
       json_each(byTool)
     GROUP BY server, key`,
    getPeriodBounds(period),
  );
  const rows = [...calls, ...definitions];
  const usage = sumUsage(rows);
  return {
    totals: {
      ...usage,
      cacheHitRate: sumField(calls, 'cacheHits') / (sumField(calls, 'cacheLookups') || 1),
      meanAddedMs: sumField(calls, 'addedMs') / (usage.calls || 1),
    },
    servers: sumUsageByKey(rows, ({ server }) => ({ server })),
    tools: sumUsageByKey(rows, ({ server, tool }) => ({ server, tool })).map((tool): ToolUsage => ({
      ...tool,
      // A smaller definition saves its tokens whether or not the tool is filtered.
      costsMoreThanItSaves: tool.filteredCalls > 0 && tool.tokensSaved + Math.min(0, tool.definitionTokens) < 0,
    })),
  };
}

function sumField<Key extends string>(rows: Partial<Record<Key, number>>[], key: Key): number {
  return rows.reduce((total, row) => total + (row[key] ?? 0), 0);
}

function sumUsage(rows: Partial<Usage>[]): Usage {
  const usage = { ...ZERO_USAGE };
  for (const key of Object.keys(usage) as (keyof Usage)[]) usage[key] = sumField(rows, key);
  return usage;
}

function sumUsageByKey<GroupKey extends object>(
  rows: ToolRow[],
  getKey: (row: ToolRow) => GroupKey,
): (GroupKey & Usage)[] {
  const groups = Map.groupBy(rows, (row) => JSON.stringify(getKey(row)));
  return [...groups.values()]
    .map((group) => ({ ...getKey(group[0]!), ...sumUsage(group) }))
    .sort((a, b) => b.tokensProcessed - a.tokensProcessed || b.calls - a.calls);
}

export function computeTokensSavedSince(database: Database, from: number): number {
  return selectRows<SeriesPoint>(database, TOTALS_SQL, getPeriodBounds({ from }))[0]!.tokensSaved;
}

/** Returns the start of the local hour or day that contains `time`. */
export function getIntervalStart(step: SeriesQuery['step'], time: number): number {
  const date = new Date(time);
  if (step === 'day') return date.setHours(0, 0, 0, 0);
  // `setMinutes` is ambiguous in the hour that repeats when daylight saving time ends.
  return time - date.getMinutes() * 60_000 - date.getSeconds() * 1000 - date.getMilliseconds();
}

export function computeSeries(database: Database, { step, ...period }: SeriesQuery): SeriesPoint[] {
  const { from, to } = getPeriodBounds(period);
  const [earliest] = selectRows<{ first?: number }>(
    database,
    'SELECT min(first) AS first FROM (SELECT min(time) AS first FROM calls UNION SELECT min(time) FROM listings)',
  );
  const first = getIntervalStart(step, period.from ?? earliest?.first ?? Date.now());
  const totalsStatement = database.prepare(TOTALS_SQL);
  const points: SeriesPoint[] = [];
  let end = to;
  let time = getIntervalStart(step, period.to === undefined ? Date.now() : to - 1);
  while (time >= first) {
    // The oldest point includes all earlier calls, so that the series sums to the totals.
    const isLast = points.length === MAX_POINT_COUNT - 1;
    const [usage] = totalsStatement.all({ from: isLast ? from : Math.max(from, time), to: end }) as [
      Omit<SeriesPoint, 'time'>,
    ];
    points.push({ time, ...usage });
    if (isLast) break;
    end = time;
    time = getIntervalStart(step, time - HOUR_MS / 2);
  }
  return points.reverse();
}
