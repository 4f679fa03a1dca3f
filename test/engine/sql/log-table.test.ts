import { describe, expect, it } from 'vitest';
import { findLevel, findTimestamp, parsePairs } from '../../../src-core/engine/schema/log-fields.ts';
import { openCatalog, selectRows } from './select-rows.ts';

const createLog = (count: number, formatMessage: (index: number) => string) =>
  Array.from(
    { length: count },
    (_, index) => `${new Date(Date.UTC(2024, 4, 1, 0, index)).toISOString()} ${formatMessage(index)}`,
  ).join('\n');

describe('parsePairs', () => {
  it.each([
    ['len: 733 time: 0.71', { len: '733', time: '0.71' }],
    ['reason=disk is full host=db-1', { reason: 'disk is full', host: 'db-1' }],
    ['msg="a=1, \\"b\\": 2" user=\'Ann Lee\' empty=""', { msg: 'a=1, "b": 2', user: 'Ann Lee', empty: '' }],
    ['done (rows: 1,204, cache: hit); took=3 ms', { rows: '1,204', cache: 'hit', took: '3 ms' }],
    ['INFO: call=f(a, b) | peer=db:5432', { call: 'f(a, b)', peer: 'db:5432' }],
    ['GET https://example.com/?page=2 at 10:15:00', {}],
    ['body {"id":7,"name": "x"}', { id: '7', name: 'x' }],
    ['code= state=up\n  at run', { state: 'up' }],
  ])('parses %s', (entry, expected) => {
    expect(Object.fromEntries(parsePairs(entry).map(({ key, value }) => [key, value]))).toEqual(expected);
  });
});

it.each([
  ['2024-05-01 10:00:00,123 WARNING retry', '2024-05-01 10:00:00,123', 'WARNING'],
  ['Jun  4 15:16:01 gate sshd[19]: no error', 'Jun  4 15:16:01', undefined],
  ['[Sun Dec 04 04:47:44 2005] [core:error] stopped', 'Dec 04 04:47:44 2005', 'ERROR'],
  ['E0102 15:04:05.123456 1 main.go:9] stopped', '0102 15:04:05.123456', 'ERROR'],
  ['03-17 16:13:38.811  1702  2395 W Power: low', '03-17 16:13:38.811', 'WARN'],
  ['time="2024-05-01T10:00:00+02:00" level=info msg="ERROR count"', '2024-05-01T10:00:00+02:00', 'INFO'],
  ['10.0.0.1 [10/Oct/2023:13:55:36 -0700] served', '10/Oct/2023:13:55:36 -0700', undefined],
  ['[   12.345678] usb 1-1: reset', '12.345678', undefined],
  ['npm warn deprecated', undefined, 'WARN'],
])('finds the timestamp and the level of %s', (entry, timestamp, level) => {
  expect([findTimestamp(entry), findLevel(entry)]).toEqual([timestamp, level]);
});

describe('the table of a log', () => {
  const log = createLog(200, (index) =>
    index % 50 === 0
      ? `ERROR job ${index} failed cause=out of memory${index === 100 ? ' shard=7' : ''}`
      : `INFO served size: ${index} wait: ${index % 10}ms`,
  );

  it('lists the frequent keys', () => {
    expect(openCatalog(log).mainTable.columns.map(({ name }) => name)).toEqual(
      'line text timestamp level template size wait cause _index'.split(' '),
    );
  });

  it('filters by pair, level and time', async () => {
    expect(await selectRows(log, "SELECT SUM(size) FROM result WHERE wait > '8ms'")).toEqual([['2080']]);
    expect(
      await selectRows(log, "SELECT line, cause FROM result WHERE level = 'error' AND time >= '2024-05-01 02:00'"),
    ).toEqual([['151', 'out of memory']]);
  });

  it('finds a rare key', async () => {
    expect(await selectRows(log, 'SELECT line FROM result WHERE shard = 7')).toEqual([['101']]);
  });

  it('groups by template', async () => {
    expect(await selectRows(log, 'SELECT template, COUNT(*) FROM result GROUP BY 1 ORDER BY 2 DESC LIMIT 1')).toEqual([
      ['INFO served size: * wait: *', '196'],
    ]);
  });

  it('prefers a pair named time to the timestamp', async () => {
    const requests = createLog(50, (index) => `INFO "GET /" len: ${700 + index} time: ${index / 100}`);
    expect(await selectRows(requests, 'SELECT SUM(len) FROM result WHERE time > 0.47')).toEqual([['1497']]);
  });
});
