import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { formatCsvRow } from '../../src-core/engine-server/statement-export.ts';
import { createTempDirectory } from '../support/paths.ts';
import { PARCELS, startEngine } from './harness.ts';

const parseCsv = (text: string) => Papa.parse<string[]>(text, { delimiter: ',', newline: '\r\n' }).data.slice(0, -1);

test.each([
  '=1+1',
  '+1',
  '-1+1',
  '-',
  '@SUM(A1)',
  '\tx',
  '\rx',
  '  =A1',
  '\n=A1',
  '\u3000＝A1',
  '＋1',
  '－1',
  '＠a',
  '\u200B=A1',
  '-1\n=A1',
])('the CSV cell %j gets an apostrophe', (cell) =>
  expect(parseCsv(formatCsvRow([cell, 'x']))).toEqual([[`'${cell}`, 'x']]),
);

test('plain numbers stay unquoted, and other text survives a round trip', () => {
  expect(formatCsvRow(['-5', '-0.25', '-1e-7', '12'])).toBe('-5,-0.25,-1e-7,12\r\n');
  expect(parseCsv(formatCsvRow(['a,"b"\r\nc', 'a=b', undefined]))).toEqual([['a,"b"\r\nc', 'a=b', '']]);
});

test(
  'a preview holds the first rows, and the CSV all rows up to its limit, across runs',
  { tags: 'slow' },
  async () => {
    const { engine, filterToView } = startEngine();
    const { handle } = await filterToView(PARCELS);
    expect((await engine.listTables({ handle }))[0]).toMatchObject({
      name: 'result',
      rowCount: 300,
      columns: [{ name: 'id', type: 'number' }, { name: 'depot', type: 'text' }, { name: 'note' }],
    });
    // The output exceeds the length that one run returns.
    const sql =
      'SELECT a.id * 10000 + b.id AS "=key", a.note FROM result a, result b, (SELECT 1 UNION SELECT 2) ORDER BY 1';
    const preview = await engine.runStatement({ handle, sql });
    expect([preview.rows.length, preview.rowCount]).toEqual([500, 180_000]);

    const path = join(createTempDirectory(), 'output.csv');
    expect(await engine.saveCsv({ handle, sql, path })).toEqual({
      savedRowCount: 100_000,
      rowCount: 180_000,
      truncatedCellCount: 0,
    });
    const [header, ...rows] = parseCsv(readFileSync(path, 'utf8'));
    expect([header, rows.length]).toEqual([["'=key", 'note'], 100_000]);
    const getKey = (index: number) => (1000 + Math.floor(index / 600)) * 10_000 + 1000 + (Math.floor(index / 2) % 300);
    expect(rows.findIndex(([key], index) => Number(key) !== getKey(index))).toBe(-1);
    await expect(engine.saveCsv({ handle, sql: 'SELECT colour FROM result', path })).rejects.toMatchObject({
      code: 'unknown-name',
    });
  },
);
