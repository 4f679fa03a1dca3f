import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';
import { clusterRows } from '../../../src-core/engine/sql/row-order.ts';
import { selectRows } from './run-sql.ts';
import { openCatalog } from './select-rows.ts';

test('clusterRows returns each row once, and the rows of one value in their order', () => {
  const values = Array.from({ length: 70_000 }, (_, row) => [`k${row % 97}`, (row % 13) / 4, null][row % 3]!);
  const rowOrder = [...clusterRows(values)];
  const groupRows = (rows: number[]) => Object.groupBy(rows, (row) => String(values[row]));
  expect(groupRows(rowOrder)).toEqual(groupRows([...values.keys()]));
  const runCount = rowOrder.filter((row, index) => values[row] !== values[rowOrder[index - 1]!]).length;
  expect(runCount).toBeLessThan(values.length / 10);
});

test('clusterRows keeps the order of mostly distinct values', () => {
  expect([...clusterRows(['a', 'b', 'c', 'a'])]).toEqual([0, 1, 2, 3]);
});

test.each([
  'SELECT kind, group_concat(id), id FROM result GROUP BY kind',
  'SELECT kind AS k, n, json_group_array(id) FROM result GROUP BY k, n ORDER BY count(*) DESC LIMIT 7',
  'SELECT n, max(id), kind FROM result WHERE id > 5 GROUP BY 1',
  'SELECT group_concat(id) FROM result GROUP BY kind COLLATE NOCASE',
  'SELECT group_concat(id) FROM result GROUP BY n / 2',
  'SELECT kind, group_concat(rowid) FROM result GROUP BY 1',
  'SELECT kind, (SELECT id FROM result LIMIT 1 OFFSET 1) FROM result GROUP BY 1',
  'SELECT a.kind, group_concat(b.id) FROM result a CROSS JOIN result b WHERE b.id < 9 GROUP BY a.kind',
])('a grouped statement gives the output of SQLite on the source order: %s', async (sql) => {
  const rows = Array.from({ length: 60 }, (_, id) => ({
    id,
    kind: ['ka', 'KA', 'kb', null][id % 4]!,
    n: (id * 7) % 5,
  }));
  const database = new DatabaseSync(':memory:');
  database.exec('CREATE TABLE result (id INTEGER, kind TEXT, n INTEGER)');
  for (const row of rows) database.prepare('INSERT INTO result VALUES (:id, :kind, :n)').run(row);
  const expected = database
    .prepare(sql)
    .all()
    .map((row) => Object.values(row).map((value) => (value === null ? undefined : String(value))));
  expect(await selectRows(rows, sql)).toEqual(expected);
});

test('a cell of a grouped statement is spelled as in its own source row', async () => {
  const rows = [
    { team: 'a', size: '1KB' },
    { team: 'b', size: '2000B' },
    { team: 'a', size: '2KB' },
    { team: 'b', size: '1000B' },
  ];
  expect(await selectRows(rows, 'SELECT team, size, max(size) FROM result GROUP BY team')).toEqual([
    ['a', '2KB', '2000'],
    ['b', '2000B', '2000'],
  ]);
});

test('SELECT * beside a subquery loads only the named columns', async () => {
  const catalog = openCatalog('[{"id":1,"n":5,"title":"low"},{"id":2,"n":9,"title":"high"}]');
  const loadedNames: string[] = [];
  const { rows } = await executeStatement('SELECT * FROM result WHERE n = (SELECT max(n) FROM result)', catalog, {
    ...IN_PROCESS_SQL,
    runSelect(request, tables) {
      loadedNames.push(...tables[0]!.columns.filter(({ values }) => values).map(({ name }) => name));
      return IN_PROCESS_SQL.runSelect(request, tables);
    },
  });
  expect(rows.map(({ cells }) => cells)).toEqual([['2', '9', 'high']]);
  expect(loadedNames).toEqual(['n']);
});
