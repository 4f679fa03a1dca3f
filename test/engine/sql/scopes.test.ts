import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';
import { runSql, selectRows } from './run-sql.ts';
import { openCatalog } from './select-rows.ts';

const FILES = [
  { id: 1, team: 'a', size: '500KB', day: '2024-01-05', total: 1, done: true, price: '$1,200.00', version: '1.9.0' },
  { id: 2, team: 'a', size: '2GB', day: '2024-01-20', total: 9, done: false, price: '$10.00', version: '1.10.0' },
  { id: 3, team: 'b', size: '30MB', day: '2024-02-01', total: 7, done: null, price: '$6.00', version: '2.0.0' },
  { id: 4, team: 'b', size: 'pending', day: '2024-02-02', total: 1, done: true, price: '$2.00', version: '0.1.0' },
];

test.each([
  ["SELECT team FROM result GROUP BY team HAVING sum(size) > '1GB'", ['a']],
  ["SELECT team, max(size) AS m FROM result GROUP BY team HAVING m < '1GB'", ['b']],
  ["SELECT team FROM result GROUP BY team HAVING max(version) > '1.10.5'", ['b']],
  ["SELECT id FROM (SELECT id, size AS s FROM result) WHERE s > '5MB'", ['2', '3']],
  ["WITH t(n, s) AS (SELECT id, size FROM result), u AS (SELECT * FROM t) SELECT n FROM u WHERE s LIKE '%GB'", ['2']],
  ["SELECT id FROM result WHERE coalesce(size, 0) < '1MB'", ['1', '4']],
  ["SELECT id FROM result WHERE (size) > '1GB'", ['2']],
  ["SELECT id FROM result WHERE coalesce(done, 'false') = 'false'", ['2', '3']],
  ["SELECT sum(CASE done WHEN 'true' THEN 1 ELSE 0 END) FROM result", ['2']],
  ['SELECT sum(CASE WHEN id > 0 THEN size END) FROM result GROUP BY team', ['2000500000', '30000000']],
  ['SELECT id, size AS s FROM result WHERE size IS NOT NULL ORDER BY s DESC', ['2', '3', '1']],
  ["WITH m AS (SELECT max(size) AS size FROM result) SELECT id FROM result WHERE size > '5MB'", ['2', '3']],
  ['SELECT team, sum(total) AS total FROM result GROUP BY team HAVING total > 7', ['a', 'b']],
  ['SELECT team, sum(total) AS total FROM result GROUP BY team HAVING sum(total) > 9', ['a']],
  ['SELECT count(*), substr(day, 1, 7) AS day FROM result GROUP BY day', ['2', '2']],
  ["SELECT id FROM result WHERE (SELECT max(size) FROM result) > '1GB' AND id = 1", ['1']],
  ["SELECT id FROM result WHERE strftime('%m', day) = 2", ['3', '4']],
  ["SELECT strftime('%d', day) AS d FROM result WHERE d > 4", ['05', '20']],
  ["SELECT max(regexp_extract(version, '\\.(\\d+)')) FROM result", ['10']],
  ["SELECT regexp_extract(version, '\\.(\\d+)') AS minor FROM result ORDER BY minor DESC", ['10', '9', '1', '0']],
  ['SELECT price / 4 FROM result WHERE id = 2', ['2.5']],
  ['SELECT total / 2 FROM result WHERE id = 2', ['4']],
  ["SELECT sum(CAST(replace(price, '$', '') AS REAL)) FROM result", ['1218']],
  ["SELECT id FROM result WHERE substr(size, -2) = 'GB' OR instr(price, ',') OR length(size) = 4", ['1', '2', '3']],
  ["SELECT group_concat(size) FROM result WHERE team = 'a'", ['500KB,2GB']],
  ["SELECT json_group_array(version) FROM result WHERE version(version) > '1.9.5'", ['["1.10.0","2.0.0"]']],
])('%s', async (sql, expected) => {
  const { cells, sql: shownSql } = await runSql(FILES, sql);
  expect(cells.map(([cell]) => cell)).toEqual(expected);
  expect(await selectRows(FILES, shownSql)).toEqual(cells);
});

test.each([
  [`SELECT ${'abs('.repeat(101)}1${')'.repeat(101)}`, /may nest/],
  ['SELECT avg(version) FROM result', /holds versions/],
  ["SELECT id FROM result WHERE day > unixepoch('2024-01-10')", /holds dates/],
  ["SELECT size AS s FROM result WHERE s LIKE '%B' AND s > '1MB'", /size:text/],
])('statement %# is rejected', async (sql, message) => {
  await expect(runSql(FILES, sql)).rejects.toThrow(message);
});

async function selectWithHandle(main: unknown, other: unknown, sql: string) {
  const environment = { ...IN_PROCESS_SQL, openCatalog: async () => openCatalog(JSON.stringify(other)) };
  const { rows } = await executeStatement(sql, openCatalog(JSON.stringify(main)), environment);
  return rows.map(({ cells }) => cells);
}

test('a name in a subquery belongs to the table of that subquery', async () => {
  const users = ['ada', 'bo', 'cy'].map((login, id) => ({ id, login, size: 'large' }));
  const issues = ['1MB', '9MB'].map((size, id) => ({ size, user: { login: users[id]!.login } }));
  const sql = "SELECT id FROM result WHERE login IN (SELECT login FROM wn_aaaaaaaa WHERE size > '5MB')";
  expect(await selectWithHandle(users, issues, sql)).toEqual([['1']]);
  await expect(
    selectWithHandle(users, issues, 'SELECT count(*) FROM result WHERE id IN (SELECT id FROM wn_aaaaaaaa)'),
  ).rejects.toThrow(/no column id/);
});

test('a compound of * matches the columns of two results by name', async () => {
  const first = [1, 2].map((id) => ({ id, author: `a${id}`, reviewer: `r${id}` }));
  const second = [3, 4].map((id) => ({ id, reviewer: `r${id}`, author: `a${id}`, note: 'late' }));
  const compound = 'SELECT * FROM result WHERE id = 1 UNION ALL SELECT * FROM wn_aaaaaaaa WHERE id = 3';
  expect(await selectWithHandle(first, second, compound)).toEqual([
    ['1', 'a1', 'r1', undefined],
    ['3', 'a3', 'r3', 'late'],
  ]);
  expect(await selectWithHandle(first, second, `SELECT note FROM (${compound})`)).toEqual([[undefined], ['late']]);
});

test('statements on plain columns give the output of SQLite itself', async () => {
  const rows = Array.from({ length: 12 }, (_, id) => ({
    id,
    kind: `k${'abc'[id % 3]}`,
    n: (id * 7) % 10,
    text: `t${'xy'[id % 2]}`,
  }));
  const database = new DatabaseSync(':memory:');
  database.exec('CREATE TABLE result (id INTEGER, kind TEXT, n INTEGER, text TEXT)');
  for (const row of rows) database.prepare('INSERT INTO result VALUES (:id, :kind, :n, :text)').run(row);
  const catalog = openCatalog(JSON.stringify(rows));
  for (const sql of [
    'WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 3) SELECT x, n FROM c JOIN result ON id = x',
    'WITH RECURSIVE c AS (SELECT min(n) AS x FROM result UNION SELECT x FROM c) SELECT c.x FROM c WHERE x >= 0',
    "WITH v(kind, label) AS (VALUES ('ka', 'A'), ('kb', 'B')) SELECT label, sum(n) FROM result JOIN v USING (kind) GROUP BY label",
    'SELECT column1, count(*) FROM (VALUES (1), (2)) v JOIN result ON n > v.column1 GROUP BY 1',
    'SELECT id AS k FROM result WHERE id < 2 UNION SELECT n FROM result WHERE id > 9 ORDER BY k DESC',
    'SELECT id FROM result WHERE id < 2 UNION SELECT 7 ORDER BY id DESC',
    'SELECT id FROM result a WHERE n > (SELECT avg(n) FROM result b WHERE b.kind = a.kind)',
    'SELECT id, (SELECT count(*) FROM (SELECT 1 FROM result b WHERE b.n < a.n)) FROM result a',
    'SELECT id, (SELECT n) FROM result WHERE EXISTS (SELECT 1 FROM json_each(json_array(1, 7)) WHERE value = n)',
    'SELECT id, rank() OVER w, sum(n) OVER (v ORDER BY id) FROM result WINDOW w AS (ORDER BY n), v AS (PARTITION BY kind) ORDER BY id',
    'SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY kind ORDER BY n DESC, id) rn FROM result) WHERE rn = 1',
    'SELECT t.*, r.text FROM (SELECT kind, max(n) n FROM result GROUP BY kind) t JOIN result r USING (kind, n) ORDER BY r.id',
    "SELECT CAST(n AS TEXT), CASE WHEN n > 3 THEN 'a' END label, CASE n WHEN 7 THEN 1 END FROM result WHERE text = 'tx' ORDER BY label, id",
    "SELECT n * 2 AS twice, count(*) 'rows' FROM result WHERE twice > 4 GROUP BY twice HAVING twice < 16 ORDER BY -twice",
    'SELECT id AS n, n AS id FROM result ORDER BY id, n + 0, 1',
    'SELECT count(*) FROM (result a JOIN result b ON a.id = b.n) LEFT JOIN result c ON c.id = b.id + 5 WHERE c.id IS NULL',
    "SELECT id FROM result WHERE (kind, n) IN (VALUES ('ka', 0), ('kb', 7)) AND n IS NOT DISTINCT FROM n LIMIT 1, 2",
    "SELECT kind, group_concat(n, '-' ORDER BY id DESC), count(*) FILTER (WHERE n > 3) FROM result GROUP BY kind",
    'WITH a AS MATERIALIZED (SELECT kind, sum(n) s FROM result GROUP BY 1), b AS (SELECT max(s) m FROM a) SELECT a.kind, s FROM a, b WHERE s = m',
    'SELECT max(n), id FROM result WHERE id IN (WITH t AS (SELECT id FROM result WHERE n < 5) SELECT id FROM t)',
    'WITH t AS (SELECT n FROM result) SELECT count(*) FROM result WHERE id IN t',
    'SELECT "count(*)" FROM (SELECT count(*) FROM result)',
    'VALUES (1, (SELECT max(n) FROM result))',
  ]) {
    const statement = database.prepare(sql);
    statement.setReturnArrays(true);
    const expected = statement
      .all()
      .map((row) => Object.values(row).map((value) => (value === null ? undefined : String(value))));
    const actual = await executeStatement(sql, catalog, IN_PROCESS_SQL).then(
      (result) => result.rows.map(({ cells }) => cells),
      String,
    );
    expect.soft({ sql, rows: actual }).toEqual({ sql, rows: expected });
  }
});
