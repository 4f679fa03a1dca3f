import { expect, test } from 'vitest';
import { isAllIntent, splitStatement } from '../../src-core/api/intent.ts';

test.each([
  ['open bugs | state\nSELECT count(*) FROM result', 'open bugs | state', 'SELECT count(*) FROM result'],
  ['a\r\nb\r\n  SELECT x\nFROM result\nWHERE y', 'a\r\nb', 'SELECT x\nFROM result\nWHERE y'],
  ['WITH t AS (SELECT 1 FROM result)\nSELECT * FROM t', '', 'WITH t AS (SELECT 1 FROM result)\nSELECT * FROM t'],
  ['totals\nselect sum(n) from result', 'totals', 'select sum(n) from result'],
  ['totals\n```sql\nSELECT n FROM result\n```', 'totals', 'SELECT n FROM result'],
  ['totals | sum SELECT n FROM result', 'totals | sum', 'SELECT n FROM result'],
])('splits %j', (intent, needs, sql) => {
  expect(splitStatement(intent)).toEqual({ needs, sql });
});

test.each([
  'a\nSELECT x FROM result\nb | c\nSELECT y FROM result',
  'a\nSELECT x FROM result;\nb | c\nSELECT y FROM result;',
  'a\n```sql\nSELECT x FROM result\n```\n\nb | c\n```sql\nSELECT y FROM result\n```',
  'a\r\nSELECT x FROM result\r\nSELECT\r\n y FROM result\r\nb | c',
  'a\nSELECT x FROM result; SELECT y FROM result\nb | c',
])('%j has two needs and a second statement', (intent) => {
  expect(splitStatement(intent)).toEqual({ needs: 'a\nb | c', sql: 'SELECT x FROM result', hasMoreStatements: true });
});

test.each(["the user's last order", 'where it failed | error', 'order totals'])(
  '%j after a statement is a need',
  (need) => {
    expect(splitStatement(`SELECT x FROM result\n${need}`)).toEqual({ needs: need, sql: 'SELECT x FROM result' });
  },
);

test.each([
  'SELECT x FROM result\nUNION ALL\nSELECT y\nFROM result\n\norder by 1\nlimit 2',
  "SELECT x FROM result r\nLEFT JOIN b ON\n r.x = b.x -- it's; equal\nWHERE\n y = 'a;\nb c' AND\n z IN (\nSELECT 1 FROM b\n)\nAND flags | 4",
  'WITH a AS (SELECT 1 FROM result),\nb AS (SELECT 2)\nSELECT x,\ny z\nFROM a,\nb c',
])('%j is one statement', (sql) => {
  expect(splitStatement(sql)).toEqual({ needs: '', sql });
});

test.each([
  'Select the best plan from the list',
  'with whom did the order from Graz ship',
  'SELECT statements that are slow',
  'why is SELECT * FROM orders slow',
])('%j has no statement', (intent) => {
  expect(splitStatement(intent)).toEqual({ needs: intent });
});

test('"all" requests the whole result unless a statement follows', () => {
  expect(['all', ' "All" ', 'all | edit'].map(isAllIntent)).toEqual([true, true, true]);
  expect(['all orders', 'all | x\nSELECT 1 FROM result'].map(isAllIntent)).toEqual([false, false]);
});
