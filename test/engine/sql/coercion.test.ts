import { expect, test } from 'vitest';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { renderStatement } from '../../../src-core/engine/view/statement-output.ts';
import { createArray } from '../fixtures.ts';
import { countWhere, createColumn, runSql, selectRows } from './run-sql.ts';

const NUMBERS_WITH_TEXT = [...createArray(30, (index) => `${index}`), 'timeout', 'reset'];

test.each([
  ['x > 7.5', [7.5, 7.6, '8', 7], 2],
  ["x = '7'", [7, '7', 8], 2],
  ['x IS NULL', [1, null, undefined, ''], 3],
  ["x = ''", ['a', '', null], 2],
  ["x != ''", [1, '', null], 1],
  ['x > 5', [7, 'n/a', 3], 1],
  ["x = 'n/a'", [7, 'n/a', 3], 1],
  ['x > 9', ['10', 'low', 'high', '8'], 1],
  ["x > '500ms'", ['600ms', '400ms', '2s'], 2],
  ["x BETWEEN '1MB' AND '1GB'", ['20KB', '5MB', '2GB'], 1],
  ["x LIKE '%GB'", ['20KB', '5MB', '2GB'], 1],
  ['x > 1.9', ['1.10.2', '1.2.0', '2.0.1'], 2],
  ["x < '2.0.0'", ['2.0.0-rc.1', '2.0.0', '1.10.0'], 2],
  ["x = 'true'", [true, false, true], 2],
  ['CAST(x AS INTEGER) > 1000', ['1,200', '3,400', '900', 'closed'], 2],
  ['CAST(x AS REAL) > 1.5', ['1.6.2', '1.2.0', '2.0.1'], 2],
  ['x', [true, false, true], 2],
  ["x > '2024-02'", ['1/15/2024', '3/20/2024', '12/1/2023'], 1],
  ["x LIKE '2024-03%'", ['1/15/2024', '3/20/2024', '12/1/2023'], 1],
  ["x LIKE '%March%'", ['20 March 2024', '2 April 2024'], 1],
  ["x > '2024-01-01 10:30'", ['2024-01-01T12:00:00+02:00', '2024-01-01T11:00:00Z'], 1],
  ["x > datetime('2024-01-01 10:30')", ['2024-01-01T10:00:00Z', '2024-01-01T11:00:00Z'], 1],
  ["x = '1700000100.000101'", ['1700000100.000100', '1700000100.000101'], 1],
  [
    "x BETWEEN datetime('2024-01-01') AND datetime('2024-01-01 10:30')",
    ['2024-01-01T10:00:00Z', '2024-01-01T11:00:00Z'],
    1,
  ],
  ["x = '007'", ['007', '7', '010'], 1],
  ["x = 'Open'", ['open', 'closed', 'open'], 2],
  ["x = 'a'", [['a', 'b'], ['b'], []], 1],
  ["x != 'a'", [['a', 'b'], ['b'], []], 2],
  ["x NOT IN ('a', 'c')", [['a', 'b'], ['b'], ['c']], 1],
  ["x LIKE 'bug%'", [['ui', 'bugfix'], ['debug'], []], 1],
  ["x NOT LIKE 'bug'", [['ui', 'bug'], ['debug'], []], 2],
  ["x >= '2024-03-01'", ['3/20/2024', '1/15/2024', '4/2/2024', ...createArray(20, () => '')], 2],
  ["x >= '2024-03-01'", ['1709251200', '1709251199', '2024-05-01', '2024-01-01', '1709251300'], 3],
  ["substr(x, 7, 4) = '2024'", ['25/03/2024', '26/03/2023'], 1],
  ["substr(x, 1, 7) = '2024-03'", ['25/03/2024', '26/03/2023'], 1],
  ['x > 2', [[1, 3], [2], []], 1],
  ["x.name = 'a'", [{ name: 'a' }, [{ name: 'b' }, { name: 'a' }], { name: 'b' }], 2],
  ['x.name IS NOT NULL', [[{ name: 'bug' }], [], [{ name: 'ui' }]], 2],
  ['json_array_length(x) = 0', [[{ name: 'bug' }], [], []], 2],
])('%s over %j', async (condition, values, expected) => {
  expect(await countWhere(createColumn('x', values), condition)).toBe(expected);
});

test('a Unix time compares with numbers and with dates', async () => {
  const rows = createColumn('ts', [1_704_067_199, 1_704_067_200, 1_706_745_600]);
  for (const condition of [
    'ts >= 1704067200',
    "ts >= '2024-01-01'",
    "ts >= date('2023-12-31', '+1 day')",
    "strftime('%Y', ts) = '2024'",
    "date(ts, 'unixepoch') > '2023-12-31'",
  ])
    expect(await countWhere(rows, condition)).toBe(2);
});

test('integers past 2^53 are distinct', async () => {
  const text = `[${createArray(50, (index) => `{"id":900719925474099${40 + index},"n":"row ${index}"}`).join()}]`;
  expect(await selectRows(text, 'SELECT n, id + 1 FROM result WHERE id = 90071992547409941')).toEqual([
    ['row 1', '90071992547409942'],
  ]);
});

test('a selected cell has the spelling of its own row', async () => {
  const rows = createColumn('size', ['2Gi', '2048Mi', '1Gi']);
  expect(await selectRows(rows, 'SELECT size FROM result ORDER BY size DESC, id DESC')).toEqual([
    ['2048Mi'],
    ['2Gi'],
    ['1Gi'],
  ]);
  expect(await selectRows(rows, 'SELECT size FROM (SELECT size FROM result ORDER BY size LIMIT 1)')).toEqual([['1Gi']]);
  expect(await selectRows(rows, 'SELECT size FROM result WHERE id = 2 UNION ALL SELECT 1073741824')).toEqual([
    ['1073741824'],
    ['1073741824'],
  ]);
});

test('notes state each conversion and the values that did not fit', async () => {
  const { cells, notes } = await runSql(createColumn('size', ['1KB', '2KB', 'n/a']), 'SELECT sum(size) FROM result');
  expect(cells).toEqual([['3000']]);
  expect(notes).toEqual([expect.stringContaining('bytes'), expect.stringMatching(/1 value.*"n\/a"/)]);
});

test('values that are not numbers form groups of their own', async () => {
  const rows = createColumn('status', NUMBERS_WITH_TEXT);
  expect(await selectRows(rows, 'SELECT count(DISTINCT status) FROM result')).toEqual([['32']]);
  expect(await selectRows(rows, 'SELECT max(status) FROM result')).toEqual([['29']]);
});

test('a test outside a subquery reads the same values as one inside', async () => {
  const rows = createColumn('size', ['20KB', '5MB', '2GB']);
  expect(
    await selectRows(
      rows,
      "SELECT size FROM (SELECT size FROM result) WHERE size LIKE '%B' AND size > '1MB' ORDER BY size",
    ),
  ).toEqual([['5MB'], ['2GB']]);
});

test.each([
  ['SELECT sum(x) FROM result', ['red', 'green'], /holds no numbers/],
  ['SELECT id FROM result WHERE x > 5', ['2024-01-01', '2024-02-01'], /holds dates/],
  ["SELECT id FROM result WHERE x > 'lots'", [1, 2], /'lots' is not one/],
  ["SELECT id FROM result WHERE x = 'a'", [{ left: 'a' }, { left: 'b' }], /JSON object/],
  ["SELECT id FROM result WHERE lower(x) = 'a'", [['A'], ['b']], /JSON array/],
  ['SELECT id, sum(x) FROM result', [[1], [2, 3]], /JSON array/],
])('%s over %j is rejected', async (sql, values, message) => {
  await expect(runSql(createColumn('x', values), sql)).rejects.toThrow(message);
});

test('ORDER BY a position sorts a column of mostly numbers by value', async () => {
  const rows = createColumn('x', ['9', '100', '007', '20']);
  expect(await selectRows(rows, 'SELECT x FROM result ORDER BY 1 DESC LIMIT 1')).toEqual([['100']]);
});

test('a sum across the values of a currency column has a note', async () => {
  const rows = ['USD', 'EUR', 'USD'].map((currency) => ({ amount: 5, quantity: 2, currency }));
  const getNotes = async (sql: string) => (await runSql(rows, sql)).notes;
  expect(await getNotes('SELECT sum(amount * quantity) FROM result')).toEqual([
    expect.stringMatching(/USD, EUR.*amount/),
  ]);
  expect(await getNotes('SELECT currency, sum(amount) FROM result GROUP BY 1')).toEqual([]);
  expect(await getNotes('SELECT sum(quantity) FROM result')).toEqual([]);
});

test('an array is tested by its items under an alias too', async () => {
  const rows = createColumn('x', [['a', 'b'], ['b']]);
  expect(await selectRows(rows, "SELECT id FROM (SELECT id, x AS tags FROM result) WHERE tags = 'a'")).toEqual([['0']]);
});

test.each([
  ['SELECT sum(x) FROM result WHERE id = 0', false],
  ['SELECT x - 5 FROM result WHERE id = 1', false],
  ['SELECT count(*) FILTER (WHERE x > 9) FROM result WHERE id = 1', false],
  ['SELECT count(*), sum(x) FROM result WHERE id = 7', true],
])('isEmpty of %s is %s', async (sql, expected) => {
  expect((await runSql(createColumn('x', [0, 5]), sql)).isEmpty).toBe(expected);
});

test('an upper bound without a time has a note when that day has rows', async () => {
  const rows = createColumn('at', ['2024-01-30T10:00:00Z', '2024-01-31T10:00:00Z']);
  const getNotes = async (day: string) => (await runSql(rows, `SELECT id FROM result WHERE at <= '${day}'`)).notes;
  expect(await getNotes('2024-01-31')).toEqual([expect.stringContaining('date(at)')]);
  expect(await getNotes('2024-02-01')).toEqual([]);
});

test('a long statement and its notes stay within the budget', async () => {
  const literals = createArray(12, (index) => `'${index}${'鬱龘'.repeat(250)}'`);
  const result = await runSql(createColumn('x', ['a', 'b']), `SELECT id FROM result WHERE x IN (${literals.join()})`);
  expect(countTokens(renderStatement(result, 1200, []).body)).toBeLessThanOrEqual(1200);
});
