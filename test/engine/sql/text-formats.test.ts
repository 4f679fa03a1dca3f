import { describe, expect, it } from 'vitest';
import { SAMPLES, SNAPSHOT_TABLE } from '../../formats/samples.ts';
import { getViewText, createArray } from '../fixtures.ts';
import { runSql } from './run-sql.ts';
import { runSelect, selectRows } from './select-rows.ts';

const CSV_WITH_TOTAL = ['item,count', ...createArray(900, (index) => `item ${index},2`), 'Total,1800'].join('\n');

it('sums without the total row, and states that beside the figure', async () => {
  expect(await runSelect(CSV_WITH_TOTAL, 'SELECT SUM(count) FROM result')).toEqual({
    rows: [['1800']],
    notes: [expect.stringContaining('Total,1800')],
  });
});

it.each(['item 17', 'item 17\nSELECT item FROM result LIMIT 1'])(
  'states the note once for the intent %j',
  async (intent) => {
    expect((await getViewText(CSV_WITH_TOTAL, intent)).match(/^Note: .*Total,1800$/gm)).toHaveLength(1);
  },
);

it.each([
  [SNAPSHOT_TABLE, 'SELECT SUM(Count) FROM result', '7'],
  [SAMPLES['text records'], "SELECT SUM(Sales) FROM result WHERE title <> 'Dock'", '6'],
  [SAMPLES['git log'], "SELECT Author FROM result WHERE Date < '2024-03-04'", 'Lin Wu'],
  [SAMPLES.iCalendar, "SELECT RRULE FROM result WHERE DTSTART >= '2024-03-05'", 'FREQ=WEEKLY'],
])('runs statement %# on its format', async (text, sql, expected) => {
  expect(await selectRows(text, sql)).toEqual([[expected]]);
});

it.each([
  ['STATUS', 'pod-5       Crashed    5', '7'],
  ['MESSAGE', 'Crashed', '7'],
])("a command's table with a %s column can be searched as text", async (name, expectedText, expectedLine) => {
  const rows = Array.from({ length: 9 }, (_, index) => [`pod-${index}`, index === 5 ? 'Crashed' : 'Running', index]);
  const text = [['NAME', name, 'RESTARTS'], ...rows]
    .map(([first, second, third]) => `${String(first).padEnd(12)}${String(second).padEnd(11)}${third}`)
    .join('\n');
  const { cells } = await runSql(text, "SELECT text, line FROM result WHERE text LIKE '%crashed%'");
  expect(cells).toEqual([[expectedText, expectedLine]]);
});

describe('a search of text', () => {
  const createPodTable = (rowCount: number, getStatus = (_index: number) => 'Running') =>
    [
      'NAME        STATUS     RESTARTS',
      ...createArray(rowCount, (index) => `${`pod-${index}`.padEnd(12)}${getStatus(index)}    ${index}`),
    ].join('\n');
  const runningTable = createPodTable(40);
  const crashedTable = createPodTable(9, (index) => (index === 5 ? 'Crashed' : 'Running'));
  const crashedLine = 'pod-5       Crashed    5';
  const accessLog = createArray(30, (index) =>
    index === 7 ? 'worker crashed' : `10.0.0.${index} - - [10/Oct/2023:13:55:36 +0000] "GET /a HTTP/1.1" 200 5`,
  ).join('\n');

  it.each([
    ['a line after the table', `${runningTable}\n\nError: the agent crashed`, [['43', 'Error: the agent crashed']]],
    ['a row of a second table', `${runningTable}\n\n${crashedTable}`, [['49', crashedLine]]],
    ['a line between requests', accessLog, [['8', 'worker crashed']]],
    ['a row that ends with CRLF', crashedTable.replaceAll('\n', '\r\n'), [['7', crashedLine]]],
    ['one row of those that end with CR', crashedTable.replaceAll('\n', '\r'), [['1', crashedLine]]],
    ['a row with ANSI colors', crashedTable.replace('Crashed', '\x1b[31mCra\x1b[0mshed'), [['7', crashedLine]]],
    [
      'both a row and another line',
      `${crashedTable}\n\nError: 1 crashed`,
      [
        ['7', crashedLine],
        ['12', 'Error: 1 crashed'],
      ],
    ],
  ])('finds %s', async (_, text, expectedCells) => {
    const { cells } = await runSql(text, "SELECT line, text FROM result WHERE text LIKE '%crashed%'");
    expect(cells).toEqual(expectedCells);
  });

  it('reads the records when the statement also names a field', async () => {
    const sql = "SELECT name, line FROM result WHERE text LIKE '%crashed%'";
    expect((await runSql(`${crashedTable}\n\nError: 1 crashed`, sql)).cells).toEqual([['pod-5', '7']]);
  });
});
