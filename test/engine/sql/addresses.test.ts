import { expect, test } from 'vitest';
import { parseDate } from '../../../src-core/engine/values/dates.ts';
import { createColumn, runSql, selectRows } from './run-sql.ts';

test.each([
  [['10.186.164.174', '172.100.200.100']],
  [['10.1.1.1', '10.1.1.2', 'db-1', 'db-2']],
  [['10.1.1.1', '10.1.1.2', '10.186.164.174']],
])('IPv4 addresses %j are text, not numbers or dates', async (addresses) => {
  const { cells, notes } = await runSql(createColumn('peer', addresses), "SELECT peer || '' FROM result ORDER BY peer");
  expect(cells.flat()).toEqual(addresses);
  expect(notes).toEqual([]);
});

test('a dot after a date is dropped only when no digit follows', () => {
  expect(parseDate('10.1.1.1')).toBeUndefined();
  expect(parseDate('2024. 1. 31.')).toMatchObject({ year: 2024, month: 1, day: 31 });
});

test('a sum of addresses is an error', async () => {
  const rows = createColumn('peer', ['10.186.164.174', '172.100.200.100/32', '10.1.1.1']);
  await expect(runSql(rows, 'SELECT sum(peer) FROM result')).rejects.toThrow('holds no numbers');
});

test('a number that fits an address is converted when its column has dots as group separators', async () => {
  const rows = createColumn('population', ['1.210.193.122', '83.500.000', '1.411.778.724']);
  expect(await selectRows(rows, 'SELECT sum(population) FROM result')).toEqual([['2705471846']]);
});
