import { expect, onTestFinished, test } from 'vitest';
import { SqlPool } from '../../src-core/engine-server/sql-pool.ts';
import type { StoredTable } from '../../src-core/engine/sql/runner.ts';

function startPool() {
  const pool = new SqlPool();
  onTestFinished(() => pool.clear());
  return async (name: string, columns: StoredTable['columns']) => {
    const request = { sql: `SELECT count(*) FROM ${name}`, tableNames: [name], offset: 0, maxRowCount: 1 };
    const table = { name, rowCount: columns[0]!.values!.length, columns };
    return (await pool.runSelect(request, [table], new AbortController().signal)).rows[0]![0];
  };
}

const createColumn = (rowCount: number) => ({
  name: 'n',
  affinity: 'NUMERIC' as const,
  values: Array.from({ length: rowCount }, (_, row): any => row),
});

test('a table is loaded once and in full, whatever its number of batches', async () => {
  const countRows = startPool();
  for (const rowCount of [0, 3, 16_000, 100_000]) {
    expect(await countRows(`t${rowCount}`, [createColumn(rowCount)])).toBe(rowCount);
    expect(await countRows(`t${rowCount}`, [createColumn(rowCount)])).toBe(rowCount);
  }
});

test('an evicted table is loaded again', async () => {
  const countRows = startPool();
  for (let index = 0; index < 140; index++) expect(await countRows(`t${index % 70}`, [createColumn(3)])).toBe(3);
});

test.each([
  ['the engine', 1n, /BigInt/],
  ['the SQL process', {}, /cannot be bound/],
])('a table whose load fails in %s leaves no rows behind', async (_process, invalidValue, message) => {
  const countRows = startPool();
  const column = createColumn(40_000);
  await expect(countRows('t', [{ ...column, values: column.values.with(-1, invalidValue) }])).rejects.toThrow(message);
  expect(await countRows('t', [column])).toBe(40_000);
});
