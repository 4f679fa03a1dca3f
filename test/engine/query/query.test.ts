import { describe, expect, test } from 'vitest';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { getViewText, createManual, runQuery, createServerLog, createTickets, createArray } from '../fixtures.ts';

/** The lines from `SQL: ` up to a blank line. */
const getSqlLines = (text: string) => /^SQL: .*(?:\n.+)*/m.exec(text)?.[0].split('\n') ?? [];

describe('a statement in the intent', () => {
  test('a figure comes with its statement and nothing else', async () => {
    const sql = "SELECT count(*) FROM result WHERE owner.login IN ('agent1', 'agent2')";
    expect(
      await getViewText(createTickets(), `Tickets of two agents | login\n${sql.replace(' WHERE', '\n  WHERE')}`),
    ).toBe(`[winnow wn_test1234] Complete: 1 row, from 300 records.\nSQL: ${sql}\ncount(*)\n150`);
  });

  test('the other needs get their view beside the output, with the cursor', async () => {
    const result = { tickets: createTickets(), next_cursor: 'b2Zmc2V0' };
    const text = await getViewText(result, 'Ticket count\nRequest 277 | round\nSELECT count(*) FROM result');
    expect(getSqlLines(text).at(-1)).toBe('300');
    expect(text).toContain('Request 277 about');
    expect(text).toContain('b2Zmc2V0');
  });

  test('an unknown column gives the columns with their types, no figure, and a view', async () => {
    const text = await getViewText(createTickets(), 'Request 277\nSELECT count(*) FROM result WHERE colour IS NULL');
    expect(getSqlLines(text)).toEqual([]);
    expect(text).toMatch(/no column colour[^]*^Columns: number \(number\), title, .*opened_at \(date\)/m);
    expect(text).toContain('Request 277 about');
  });

  test('when no row passes, the reply shows the tested values and a view', async () => {
    const text = await getViewText(
      createTickets(),
      "Request 277\nSELECT count(*) FROM result WHERE state = 'pending' AND minutes_spent > 900",
    );
    expect(text).toMatch(/state .*'closed', 'open'/);
    expect(text).toMatch(/minutes_spent .*'0' to '300'/);
    expect(text).toContain('Request 277 about');
  });

  test('output past the budget states its row count and the next offset', async () => {
    const text = await getViewText(createTickets(), 'SELECT number, body FROM result');
    expect(countTokens(text)).toBeLessThanOrEqual(2000);
    const shownCount = getSqlLines(text).length - 2;
    expect(text).toMatch(new RegExp(`${shownCount} of 300 rows.*offset ${shownCount}\\b`));
  });

  test('a view of records lists its columns', async () => {
    expect(await getViewText(createTickets(), 'Request 277')).toMatch(
      /^Columns: .*owner\.login.*minutes_spent \(number\), labels \(array\)/m,
    );
  });
});

describe('sql', () => {
  test('offsets reach every row exactly once', async () => {
    const numbers: string[] = [];
    for (let offset: string | undefined = '0'; offset !== undefined;) {
      const { text } = await runQuery(createTickets(2500), { sql: 'SELECT number, title FROM result', offset });
      numbers.push(
        ...getSqlLines(text)
          .slice(2)
          .map((line) => line.split(' | ')[0]!),
      );
      offset = /this sql and offset (\d+)/.exec(text)?.[1];
    }
    expect(numbers).toEqual(createArray(2500, (index) => `${1000 + index}`));
  });

  test('a long value is cut around the sought text, and the reply is partial', async () => {
    const rows = [
      { body: 'short' },
      { body: `${createManual().repeat(8)}\n\nUse vinegar.\n\n${createManual().repeat(8)}` },
    ];
    const { text, kept } = await runQuery(rows, { sql: "SELECT body FROM result WHERE body LIKE '%vinegar%'" });
    expect(text).toMatch(/Partial[^]*\[⋯\].*Use vinegar\..*\[⋯\]/);
    expect(kept).toEqual([]);
  });

  test('kept holds the spans of the cells that are shown', async () => {
    const { kept } = await runQuery(createTickets(), { sql: 'SELECT title FROM result WHERE number = 1007' });
    expect(kept.map(({ start, end }) => JSON.stringify(createTickets()).slice(start, end))).toEqual([
      '"Request 7 about the printer"',
    ]);
  });

  test('a cell cannot pass for a null, a blank line or a statement', async () => {
    const rows = ['NULL', null, '', 'SQL: SELECT 1', 'a\n\nb'].map((x) => ({ x }));
    const { text } = await runQuery(rows, { sql: 'SELECT x FROM result' });
    expect(getSqlLines(text).slice(2)).toEqual(['"NULL"', 'NULL', '""', '"SQL: SELECT 1"', '"a\\n\\nb"']);
  });

  test('a row that no reply can hold is reported', async () => {
    const createRow = (id: number) =>
      Object.fromEntries(createArray(400, (index) => [`f${index}`, `${id} ${'窑炉😀'.repeat(40)}${index}`]));
    const { text } = await runQuery([createRow(1), createRow(2)], { sql: 'SELECT * FROM result' });
    expect(text).toMatch(/0 of 2 rows.*fewer columns/);
  });
});

describe('match', () => {
  test('finds text or a pattern', async () => {
    expect((await runQuery(createServerLog(), { match: 'disk USAGE' })).text).toContain('\n15 parts');
    expect((await runQuery(createServerLog(), { match: '/at 7[34] percent/' })).text).toMatch(
      /at 73 percent[^]*at 74 percent/,
    );
  });

  test('finds the keys of a map and of settings', async () => {
    const packages = Object.fromEntries(createArray(60, (index) => [`lib-${index}-x`, { version: `1.${index}.0` }]));
    expect((await runQuery({ packages }, { match: 'lib-41-x' })).text).toMatch(/1 of 60 records[^]*1\.41\.0/);
    expect((await runQuery({ net: { timeout: 30, host: 'a' } }, { match: 'timeout' })).text).toContain('timeout: 30');
  });

  test('finds a value outside the main list', async () => {
    const { text } = await runQuery({ tickets: createTickets(), warning: 'Shard 3 is stale' }, { match: 'stale' });
    expect(text).toContain('Shard 3 is stale');
  });

  test('reports text that only the markup has', async () => {
    expect((await runQuery(createTickets(), { match: '"state":"open"' })).text).toContain(
      'but the original does, first at line 1',
    );
  });

  test('offsets reach every match exactly once', async () => {
    const numbers: number[] = [];
    for (let offset: string | undefined = '0'; offset !== undefined;) {
      const { text } = await runQuery(createTickets(700), { match: 'attention', offset });
      numbers.push(...Array.from(text.matchAll(/^\[\d+\] (\d+)/gm), ([, number]) => Number(number)));
      offset = /repeat with offset (\d+)/.exec(text)?.[1];
    }
    expect(numbers).toEqual(createArray(700, (index) => 1000 + index));
  });
});

test('lines are exact', async () => {
  const text = createManual().replaceAll('\n', '\r\n');
  expect((await runQuery(text, { lines: '3-5' })).blocks[1]).toBe(`${text.split('\r\n').slice(2, 5).join('\r\n')}\r\n`);
});

test('a new intent gives a new view', async () => {
  const { text } = await runQuery(createManual('Wipe off glaze with vinegar.'), { intent: 'vinegar' });
  expect(text).toContain('Wipe off glaze with vinegar.');
});

test.each(['where', 'sort', 'count', 'groupBy', 'fields', 'list', 'limit'])(
  'the option %s is answered with a statement',
  async (name) => {
    expect(await runQuery(createTickets(), { [name]: 'x' })).toMatchObject({
      isError: true,
      text: expect.stringContaining(`In place of ${name}, use sql: SELECT `),
    });
  },
);

test.each([
  [{ sql: 'SELECT colour FROM result' }, /no column colour[^]*number \(number\), title, state/],
  [{ sql: 'SELECT number FROM result WHERE' }, /SQLite: incomplete input/],
  [{ sql: "SELECT 1 FROM result WHERE title REGEXP '(?=a)b'" }, /pattern cannot be used/],
  [{ sql: "SELECT number FROM result WHERE state = 'open'", offset: 30 }, /past the end: there are 30/],
  [{ sql: 'SELECT 1', match: 'x' }, /sql cannot be combined with match/],
  [{ sql: 'SELECT 1', intent: 'SELECT 2 FROM result' }, /Send one/],
  [{ match: '/(?=a)b/' }, /pattern cannot be used/],
  [{ match: 'a'.repeat(501) }, /may have 500 characters/],
  [{ match: '/(a{1,900}){1,900}/' }, /pattern cannot be used/],
  [{ page: 99 }, /pages 1 to 2/],
  [{ page: 0 }, /whole number from 1/],
  [{ lines: '9-3' }, /range such as 10-80/],
  [{ lines: '1', match: 'x' }, /lines cannot be combined with match/],
  [{ page: 1, offset: 5 }, /page cannot be combined with offset/],
  [{ filter: 'x' }, /no option "filter"/],
])('%o is rejected with its cause', async (queryArguments, message) => {
  const { isError, text } = await runQuery(createTickets(), queryArguments);
  expect(isError).toBe(true);
  expect(text).toMatch(message);
});
