import * as fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { convertCells, forceCodec, inferCodec } from '../../../src-core/engine/values/column-types.ts';
import { runSelect } from '../sql/select-rows.ts';

/** `cells` is separated by ` | `. */
function selectFromColumn(name: string, cells: string, sql: string) {
  const records = cells.split(' | ').map((cell, id) => ({ id, [name]: cell }));
  return runSelect(JSON.stringify(records), sql);
}

/** Returns the values that SQLite compares, and the reply's notes. */
async function selectValues(name: string, cells: string) {
  const { rows, notes } = await selectFromColumn(name, cells, `SELECT coalesce("${name}", 'NULL') FROM result`);
  return { values: rows.flat().join(' '), notes: notes.join(' ') };
}

async function selectMatches(name: string, cells: string, condition: string) {
  const { rows } = await selectFromColumn(name, cells, `SELECT "${name}" FROM result WHERE ${condition}`);
  return rows.flat().join(' | ');
}

beforeEach(() => void vi.setSystemTime('2026-06-15'));
afterEach(() => void vi.useRealTimers());

describe('a column of dates', () => {
  it.each([
    ['issued', '3/5/24 | 12/31/23', '2024-03-05 2023-12-31', 'read as month/day/year; it has two-digit years'],
    ['issued', '3/5/2024 | 4/1/2024 | 2/2/2024', '2024-03-05 2024-04-01 2024-02-02', 'ambiguous'],
    ['issued', '1/11/2023 | 1/12/2023 | 1/1/2024', '2023-11-01 2023-12-01 2024-01-01', 'ambiguous'],
    ['issued', '25/3/2024 | 26/3/2024 | 3/27/2024', '2024-03-25 2024-03-26 2024-03-27', 'some values can only be'],
    ['issued', '05.03.24 | 06.04.24', '2024-03-05 2024-04-06', 'day/month/year'],
    ['issued', '24/03/05 | 24/03/17 | 24/04/28', '2024-03-05 2024-03-17 2024-04-28', 'read as year/month/day'],
    ['paid', '25/03/2024 12:30 a.m. | 02/04/2024 1:05 p. m.', '2024-03-25T00:30:00Z 2024-04-02T13:05:00Z', 'day/'],
    ['birth_date', '1/31/29 | 1/31/41', '1929-01-31 1941-01-31', '1929 to 1941'],
    ['matures', '1/31/29 | 1/31/41', '2029-01-31 2041-01-31', '2029 to 2041'],
    ['joined', '31-Jan-55 | 1-Feb-82 | 1-Mar-04', '1955-01-31 1982-02-01 2004-03-01', '1955 to 2004'],
    ['sent', '16 Jan 2024 17:00 PST | 1 Jul 2024 01:00 CEST', '2024-01-17T01:00:00Z 2024-06-30T23:00:00Z', 'to UTC'],
    ['sent', '2024-01-16 12:00 IST | 2024-01-16 12:00 UTC', '2024-01-16T06:30:00Z 2024-01-16T12:00:00Z', 'zone IST'],
    ['sent', '2024-01-16 12:00 XYZ | 2024-01-16', '2024-01-16T12:00:00Z 2024-01-16T00:00:00Z', 'unknown zone XYZ'],
    ['seen', 'Dec 31 23:59:59 | Jan  1 00:00:01', '2025-12-31T23:59:59Z 2026-01-01T00:00:01Z', 'has no year'],
    ['seen', '02-28 10:00:00 | 02-29 10:00:00', '2024-02-28T10:00:00Z 2024-02-29T10:00:00Z', 'has no year'],
    ['seen', 'Nov 5 10:00 | Mar 5 2019', '2025-11-05T10:00:00Z 2019-03-05T00:00:00Z', 'last 12 months'],
    [
      'closed',
      'never | 5 Mar 2024 | open | 2023-02-30 | 2024-03-06',
      'NULL 2024-03-05 NULL NULL 2024-03-06',
      '3 values',
    ],
    [
      'sent',
      '2024-01-05 10:00 Europe/Paris | July 5, 2024 3:04 PM ET',
      '2024-01-05T09:00:00Z 2024-07-05T19:04:00Z',
      'to UTC',
    ],
    ['sent', '25/3/2024 14.30 | 3 May 2001 (age 22)', '2024-03-25T14:30:00Z 2001-05-03T00:00:00Z', 'day/month/year'],
    ['period', 'Q4 2023 | Q1 2024', 'Q4 2023 Q1 2024', 'compares as text'],
    ['date', '45356 | 45357', '2024-03-05 2024-03-06', 'serial'],
    ['opens', '9:30 AM | 1:00 PM', '09:30:00 13:00:00', 'time of day'],
  ])('converts %s: %s', async (name, cells, values, note) => {
    expect(await selectValues(name, cells)).toEqual({ values, notes: expect.stringContaining(note) });
  });

  it('gives every value the precision of the finest', async () => {
    expect(await selectValues('sent', '2024-03-05T10:00:00.123456Z | 2024-03-05 10:00:00')).toEqual({
      values: '2024-03-05T10:00:00.123456Z 2024-03-05T10:00:00.000000Z',
      notes: '',
    });
  });
});

describe('a column of numbers', () => {
  it.each([
    ['value', '$3.9B | $698M | ($1.1k)', '3900000000 698000000 -1100', 'suffixes'],
    ['fee', '£40m | £390k | £500', '40000000 390000 500', '1m is 1000000'],
    ['price', '$5 | 7 EUR | €2', '5 7 2', 'mixes currencies ($, €)'],
    ['length', '20 km | 697 m | 1 mi', '20000 697 1609.344', 'in metres'],
    ['length', '20 km | 3 km', '20 3', 'in km'],
    ['length', '5m | 2h | 1h30m | PT45S', '300 7200 5400 45', 'in seconds'],
    ['value', '5m | 7m', '300 420', 'may also mean'],
    ['height', '5m | 7m', '5 7', 'in metres'],
    ['height', '6 ft 6 in | 5\'3"', '6.5 5.25', 'in ft'],
    ['age', '34 years | 1 year', '34 1', 'in year'],
    ['cpu', '250m | 2', '0.25 2', 'in cores'],
    ['weight', '2 kg | 500 g | 1 lb', '2 0.5 0.45359237', 'in kilograms'],
    ['speed', '1 Gbps | 100 Mbps', '1000000000 100000000', 'in bps'],
    ['value', '1.5T | 920G | 0', '1649267441664 987842478080 0', 'in bytes'],
    ['value', '1.5 MB | 2Ki | 12', '1500000 2048 12', '1MB is 1000000'],
    ['followers', '1.2M | 15K', '1200000 15000', 'suffixes'],
    ['used', '1M | 15K', '1048576 15360', 'in bytes'],
    ['restarts', '13 (5m ago) | 0', '13 0', '(5m ago)'],
    ['population', '1,204[3] | 98* | 12² | ~7', '1204 98 12 7', 'without text such as'],
    ['status', '200 | 404 Not Found | 200 OK', '200 404 200', 'without text such as'],
    ['share', '12.5% | 3 %', '12.5 3', 'percent'],
    ['amount', '1.234,50 | 1.200 | 0,5', '1234.5 1200 0.5', 'decimal comma'],
    ['amount', '1,200 | 950', '1200 950', '1,234 is 1234'],
    ['amount', '1.200 | 950', '1.2 950', 'ambiguous'],
    ['elapsed', '1:02:03 | 12:34 | 2-00:00:01', '3723 754 172801', 'minutes and seconds'],
    ['hours', '7:30 | 0:45', '27000 2700', 'hours and minutes'],
    ['created', '3 days ago | About an hour ago | 2 months ago', '259200 3600 5184000', 'a larger value is earlier'],
    ['age', '2y10d | 5d3h', '63936000 442800', 'a year 365'],
    ['limit', '10 | 20 | unlimited', '10 20 NULL', '1 value'],
    ['active', 'Yes | no', '1 0', '1 for yes'],
    ['runtime', '3.9 | 3.12 | 3.9 | 3.12', '3.9 3.12 3.9 3.12', 'use version()'],
  ])('converts %s: %s', async (name, cells, values, note) => {
    expect(await selectValues(name, cells)).toEqual({ values, notes: expect.stringContaining(note) });
  });

  it.each([
    '007 | 7 | 12',
    '9007199254740993 | 9007199254740992',
    '9223372036854775809 | 9223372036854775808',
    '12 Main Street | 9 High Road',
    '10.0.0.1 | 192.168.100.200',
    '12A | 14C | 3F',
    '2009-10 | 2014-15',
    '4.99 | 3.5 | 12',
  ])('leaves %s unchanged, without a note', async (cells) => {
    expect(await selectValues('value', cells)).toEqual({ values: cells.replaceAll(' | ', ' '), notes: '' });
  });

  it('names a currency that only one of many rows has', () => {
    const cells = Array.from({ length: 5000 }, (_, index) => (index === 4321 ? '¥900' : `$${index}`));
    expect(inferCodec(cells, { columnName: 'price' }).assumption).toContain('$, ¥');
  });

  it('reports the rows that do not fit', () => {
    const cells = [...Array.from({ length: 20 }, () => '5 kg'), '5 km', undefined];
    expect(convertCells(cells, inferCodec(cells, { columnName: 'load' })).mismatchedRows).toEqual([20]);
  });
});

it.each([
  ['size', '5M | 6M | 900K', "size > '5MB'", '6M'],
  ['size', '5000000 | 5000001', "size > '5MB'", '5000001'],
  ['duration_ms', '1500 | 2500', "duration_ms > '2s'", '2500'],
  ['distance', '0.4 km | 3 km', "distance > '500 m'", '3 km'],
  ['fee', '£1.1k | £2m', "fee = '£1,100'", '£1.1k'],
  ['fee', '$5 | €5', "fee = '€5'", '€5'],
  ['key', '9007199254740993 | 9007199254740992', "key = '9007199254740993'", '9007199254740993'],
  ['day', '3/4/24 | 3/5/24 | 3/25/24', "day >= '2024-03-05'", '3/5/24 | 3/25/24'],
  ['day', '2024-03-05 | 2024-03-06', "day >= '2024-03-05 12:00'", '2024-03-06'],
  ['month', 'Feb 2024 | Mar 2024', "month = '2024-03'", 'Mar 2024'],
  ['seen', 'Dec 31 23:00:00 | Jan 1 01:00:00', "seen >= '2019-01-01'", 'Jan 1 01:00:00'],
  ['seen', 'Dec 31 23:00:00 | Jan 1 01:00:00', "seen < 'Jan 1'", 'Dec 31 23:00:00'],
  ['time', '08:59:59 | 10:15:00', "time >= '9:00'", '10:15:00'],
  ['created', '1709649000000 | 1609649000000', "created >= '2024-03-05'", '1709649000000'],
  ['active', 'Y | N', "active = 'yes'", 'Y'],
  ['python_version', '3.9 | 3.12 | 2.7', 'python_version > 3.9', '3.12'],
  ['python', '3.9 | 3.10 | 3.8', "python > '3.9'", '3.10'],
  ['tag', '1.9.0 | 1.10.0-rc.1 | 1.10.0 | latest', "tag >= '1.10.0'", '1.10.0'],
  ['tag', '1.2.10 | 1.10.11 | 2.1.12', "tag > '1.9.0'", '1.10.11 | 2.1.12'],
  ['rating', '9.5/10 | 10/10', 'rating > 9.5', '10/10'],
  ['rank', '2nd | 11th', 'rank > 3', '11th'],
  ['price', '3.90 | 3.10 | 3.12', 'price > 3.5', '3.90'],
])('filters %s: %s by %s', async (name, cells, condition, expected) => {
  expect(await selectMatches(name, cells, condition)).toBe(expected);
});

it.each([
  ['ratio', '0.2 | 0.7', "ratio > '50%'"],
  ['load', '2 kg | 500 g', "load > '5 km'"],
])('rejects a literal that %s cannot be compared with', async (name, cells, condition) => {
  await expect(selectMatches(name, cells, condition)).rejects.toMatchObject({ code: 'bad-sql' });
});

it('converts arbitrary cells to finite numbers or strings', async () => {
  const fragments =
    '0|1|12|31|99|2024|1e999|-|/|.|,|:| |T|Z|+01:00|Jan|pm|PST|Asia/X|$|m|km|%|(|)| ago|２|٣|2024-02-29|10:00'.split(
      '|',
    );
  const cell = fc.array(fc.constantFrom(...fragments), { maxLength: 7 }).map((parts) => parts.join(''));
  await fc.assert(
    fc.property(
      fc.array(cell, { maxLength: 4 }),
      fc.constantFrom('date', 'time', 'size', 'version'),
      (cells, columnName) => {
        const hints = { columnName };
        const codecs = [inferCodec(cells, hints), forceCodec(cells, hints, 'date'), forceCodec(cells, hints, 'number')];
        for (const codec of codecs) {
          const values = [...convertCells(cells, codec).values, ...cells.map((each) => codec.parseLiteral?.(each))];
          expect(values.filter((value) => typeof value === 'number' && !Number.isFinite(value))).toEqual([]);
          expect(codec.assumption ?? '').not.toMatch(/undefined|NaN|Infinity/);
        }
      },
    ),
    { numRuns: 2000 },
  );
});
