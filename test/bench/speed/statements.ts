// Measures SQL statements through `wrap`, against a search of the same input.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from './client.ts';
import { SIZES, writeInput, type FormatName, type Size } from './inputs.ts';
import { CAN_READ_MEMORY, readMemoryBytes } from './memory.ts';
import { PROBES } from './probes.ts';
import { withSessions, type BenchContext, type Route } from './routes.ts';
import { checkLimitForEach, computeMedian, type Report } from './targets.ts';
import { getInputServerCommand, timeFirstCall } from './timed-calls.ts';

const SAMPLE_COUNTS: Partial<Record<Size, number>> = { '10MB': 5, '100MB': 1 };
const WARM_UP_BYTES = 200_000;

/** `author` has few distinct values, and `title` has many. */
type ColumnNames = Record<'key' | 'author' | 'measure' | 'title' | 'date', string>;

const RECORD_COLUMNS = {
  key: 'id',
  author: 'author.login',
  measure: 'duration_ms',
  title: 'title',
  date: 'created_at',
};
const COLUMNS: Partial<Record<FormatName, ColumnNames>> = {
  json: RECORD_COLUMNS,
  jsonl: RECORD_COLUMNS,
  csv: { ...RECORD_COLUMNS, author: 'author' },
  yaml: RECORD_COLUMNS,
  xml: { ...RECORD_COLUMNS, author: 'author', measure: 'id', date: 'created' },
  log: { key: 'line', author: 'level', measure: 'line', title: 'text', date: 'timestamp' },
};
const KINDS = ['group', 'sort', 'join', 'group of distinct texts', 'sort by date'] as const;

const FIRST_STATEMENT = {
  ...PROBES[0],
  intent: "Number of errors | level ERROR\nSELECT count(*) FROM result WHERE level = 'ERROR'",
  fact: 'Complete: 1 row',
};

type Timings = Record<'search' | 'first' | 'second' | (typeof KINDS)[number] | 'peak', number>;

/** Each statement but the second reads columns that no earlier one has loaded. */
function createFollowUps(format: FormatName, handle: string) {
  const { key, author, measure, title, date } = COLUMNS[format]!;
  return {
    second: `SELECT count(*) FROM result WHERE ${measure} > 4000`,
    group: `SELECT ${author}, avg(${measure}) FROM result GROUP BY 1 ORDER BY 2 DESC LIMIT 10`,
    sort: `SELECT ${key}, ${measure} FROM result ORDER BY ${measure} DESC LIMIT 10`,
    join: `SELECT count(*) FROM result a JOIN ${handle} b ON a.${key} = b.${key} + 1`,
    'group of distinct texts': `SELECT ${title}, count(*) FROM result GROUP BY 1 ORDER BY 2 DESC LIMIT 10`,
    'sort by date': `SELECT ${key}, ${date} FROM result ORDER BY ${date} DESC LIMIT 10`,
  };
}

async function timeStatement(client: Client, handle: string, sql: string) {
  const { ms, text } = await client.call('winnow_query', { handle, sql });
  if (!text.includes('] Complete: ')) throw new Error(`${sql} failed: ${text.slice(0, 200)}`);
  return ms;
}

function timeFormat(route: Route, tempDirectory: string, format: FormatName, size: Size) {
  return withSessions([route], getInputServerCommand(tempDirectory), tempDirectory, async ([session]) => {
    const client = await session!.connect();
    await timeFirstCall(client, route, writeInput(tempDirectory, format, WARM_UP_BYTES));
    const idleBytes = readMemoryBytes(session!.getPids(), 'resident');
    const input = writeInput(tempDirectory, format, SIZES[size]);
    const samples: [name: string, value: number][] = [];
    for (let sample = 0; sample < SAMPLE_COUNTS[size]!; sample++) {
      const first = await timeFirstCall(client, route, input, FIRST_STATEMENT);
      if (first.failure) throw new Error(`The first statement on ${format} was ${first.failure}.`);
      if (sample === 0) samples.push(['peak', (readMemoryBytes(session!.getPids(), 'peak') - idleBytes) / SIZES[size]]);
      samples.push(['first', first.ms]);
      for (const [name, sql] of Object.entries(createFollowUps(format, first.handle!)))
        samples.push([name, await timeStatement(client, first.handle!, sql)]);
      samples.push(['search', (await timeFirstCall(client, route, input)).ms]);
    }
    rmSync(join(tempDirectory, input));
    const samplesByName = Map.groupBy(samples, ([name]) => name);
    return Object.fromEntries(
      Array.from(samplesByName, ([name, group]) => [name, computeMedian(group.map(([, value]) => value))]),
    ) as Timings;
  });
}

export async function measureStatements(
  { tempDirectory, routes }: BenchContext,
  formats: FormatName[],
  sizes: Size[],
): Promise<Report> {
  const route = routes.find(({ name }) => name === 'wrap')!;
  const timings = new Map<FormatName, Timings>();
  for (const format of formats.filter((name) => name in COLUMNS))
    timings.set(format, await timeFormat(route, tempDirectory, format, '10MB'));
  const selectValues = (computeValue: (each: Timings) => number) =>
    Array.from(timings, ([format, each]): [string, number] => [format, computeValue(each)]);
  const targets = [
    ...checkLimitForEach(
      'A statement on first sight of 10 MB, against a search',
      1.3,
      'x',
      selectValues(({ first, search }) => first / search),
    ),
    ...checkLimitForEach(
      'A second statement, against the first',
      100 / 3,
      '%',
      selectValues(({ first, second }) => (100 * second) / first),
    ),
    ...KINDS.flatMap((kind) =>
      checkLimitForEach(
        `A ${kind} on a stored 10 MB`,
        100,
        ' ms',
        selectValues((each) => each[kind]),
      ),
    ),
    ...checkLimitForEach(
      'Peak memory with a statement, against 10 MB',
      20,
      'x',
      CAN_READ_MEMORY ? selectValues(({ peak }) => peak) : [],
    ),
  ];
  if (!sizes.includes('100MB') || !timings.has('json')) return { targets };
  const large = await timeFormat(route, tempDirectory, 'json', '100MB');
  const growth = KINDS.map((kind): [string, number] => [kind, large[kind] / timings.get('json')![kind]]);
  targets.push(
    ...checkLimitForEach('Those statements on 100 MB of JSON, against 10 MB', 12, 'x', growth),
    ...checkLimitForEach(
      'Peak memory with a statement, against 100 MB',
      12,
      'x',
      CAN_READ_MEMORY ? [['json', large.peak]] : [],
    ),
  );
  return { targets };
}
