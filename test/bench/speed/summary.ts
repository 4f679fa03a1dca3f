// Reduces the targets to the short table of docs/speed.md.
import type { TargetResult } from './targets.ts';

/** The targets whose metric matches a pattern share one row, in the order in which they were measured. */
const MERGED_ROWS: [metric: string, pattern: RegExp][] = [
  ['A small call against direct: `wrap` / `bridge`', /^A small call through/],
  ['The time that it adds, against the fastest peer: `wrap` / `bridge`', /against the fastest peer$/],
  ['Start-up over direct: `wrap` / `bridge`', /^Start-up of/],
  ['`maskSecrets` against unmasked: a small call / 10 MB filtered / 10 MB whole', /^`maskSecrets`/],
  ['10 MB as 80,000 chat records, against direct: `wrap` / `bridge`', /chat records$/],
  ['The time that `wrap` adds to JSON, logs and CSV, against jmunch: 1 MB / 10 MB', /against jmunch$/],
  ['100 MB against 10 MB: `wrap` / `bridge`', /^`\w+`, 100 MB against 10 MB$/],
  ['Peak memory against a result of 100 MB: `wrap` / `bridge`', /^`\w+`, peak memory against 100 MB$/],
  ['SQL on a stored 10 MB: group / sort / join', /^A (?:group|sort|join) on a stored/],
  ['Small calls during 100 MB, 95th percentile: `wrap` / `bridge`', /^Small calls while/],
  [
    "An idle bridge's private memory over its runtime: new / after 10,000 / 30,000 calls",
    /idle bridge|^The same after/,
  ],
];

/** The targets that the short table only counts. */
const SECONDARY_PATTERN =
  /10 MB against direct: (?:JSON|CSV|other)|peak memory against 10 MB|with a statement|^A (?:second )?statement|^The slowest|released the memory/;

function mergeTargets(metric: string, members: TargetResult[]): TargetResult {
  const limits = members.map(({ target }) => target);
  return {
    metric,
    target: new Set(limits).size === 1 ? limits[0]! : limits.join(' / '),
    measured: members.map(({ measured }) => measured).join(' / '),
    isMet: members.every(({ isMet }) => isMet),
  };
}

export function summarizeTargets(targets: TargetResult[]): TargetResult[] {
  const { primary = [], secondary = [] } = Object.groupBy(targets, ({ metric }) =>
    SECONDARY_PATTERN.test(metric) ? 'secondary' : 'primary',
  );
  const groups = Map.groupBy(
    primary,
    ({ metric }) => MERGED_ROWS.find(([, pattern]) => pattern.test(metric))?.[0] ?? metric,
  );
  const rows = Array.from(groups, ([metric, members]) =>
    members.length > 1 ? mergeTargets(metric, members) : members[0]!,
  );
  if (secondary.length === 0) return rows;
  const missedCount = secondary.filter(({ isMet }) => !isMet).length;
  const metric = `Missed, of the ${secondary.length} other targets that the command prints`;
  return [...rows, { metric, target: '0', measured: String(missedCount), isMet: missedCount === 0 }];
}
