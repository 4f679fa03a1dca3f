import { describe, expect, test } from 'vitest';
import { createManual, createTickets, createArray } from '../fixtures.ts';
import { countWhere, createColumn, runSql, selectRows } from './run-sql.ts';

const PODS = {
  limits: { daily: 50 },
  items: createArray(20, (index) => ({
    name: `pod${index}`,
    spec: { containers: createArray(1 + (index % 2), (slot) => ({ image: `app${slot}`, restarts: index * slot })) },
  })),
};

describe('SELECT', () => {
  test.each([
    ["SELECT count(*) FROM result WHERE owner.login = 'agent1' OR state = 'open'", [['105']]],
    [
      "SELECT state, login, count(*) FROM result GROUP BY 1, 2 HAVING state = 'open'",
      [
        ['open', 'agent0', '15'],
        ['open', 'agent2', '15'],
      ],
    ],
    ['SELECT count(*) FROM result a NATURAL JOIN result b', [['300']]],
    ['SELECT avg(number) FROM result', [['1149.5']]],
    ['SELECT number FROM result WHERE minutes_spent = (SELECT max(minutes_spent) FROM result)', [['1122']]],
    [
      'SELECT number, sum(number) OVER (ORDER BY number ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM result LIMIT 1 OFFSET 1',
      [['1001', '2001']],
    ],
    [
      'SELECT rank() OVER w AS position FROM result WINDOW w AS (PARTITION BY state ORDER BY number DESC) ORDER BY position DESC NULLS LAST LIMIT 1',
      [['270']],
    ],
    [
      "SELECT l.value ->> 'name' tag, count(*) n FROM result, json_each(labels) l GROUP BY tag ORDER BY n, tag",
      [
        ['hardware', '6'],
        ['vendor', '6'],
      ],
    ],
    ["WITH o(n) AS (SELECT number FROM result WHERE state = 'open') SELECT count(*) FROM o", [['30']]],
    [
      "SELECT CASE WHEN state = 'open' THEN 'a' ELSE 'b' END AS kind, count(*) FILTER (WHERE number < 1010) FROM result GROUP BY kind",
      [
        ['a', '1'],
        ['b', '9'],
      ],
    ],
    ['SELECT count(*) FROM result a JOIN result b ON a.owner.id = b.owner.id AND a.number + 4 = b.number', [['296']]],
    ['SELECT t.total FROM (SELECT sum(minutes_spent > 299) AS total FROM result) t', [['1']]],
    ['SELECT _index, rowid FROM result WHERE number = 1007 -- the eighth\n;', [['7', '8']]],
    ["SELECT count(*) FROM result WHERE title REGEXP '(?i)PRINTER|badge$'", [['86']]],
    [
      "SELECT regexp_extract(body, 'round (\\d+)') FROM result WHERE regexp_extract(body, 'round (\\d+)') > 298",
      [['299']],
    ],
    ["SELECT json_extract(owner, '$.id') FROM result LIMIT 1", [['70']]],
  ])('%s', async (sql, expected) => {
    const { cells, sql: shownSql } = await runSql(createTickets(), sql);
    expect(cells).toEqual(expected);
    expect(await selectRows(createTickets(), shownSql)).toEqual(expected);
  });

  test('* gives every leaf field and array, and no other column', async () => {
    const { names, cells } = await runSql(
      createTickets(),
      "SELECT * FROM result WHERE labels.name LIKE '%vendor%' AND number LIKE '%57'",
    );
    expect(names.join()).toBe(
      'number,title,state,owner.login,owner.id,owner.profile,opened_at,minutes_spent,labels,url,body',
    );
    expect(cells.map((row) => [row[0], row[8]])).toEqual(
      [1057, 1157, 1257].map((number) => [`${number}`, '[{"name":"hardware"},{"name":"vendor"}]']),
    );
  });

  test('ORDER BY a position reads the columns of *', async () => {
    expect((await selectRows(createTickets(), 'SELECT * FROM result ORDER BY 8 DESC LIMIT 1'))[0]![0]).toBe('1122');
  });

  test('a regular expression that would backtrack finishes', async () => {
    expect(await countWhere(createColumn('x', [`${'a'.repeat(5000)}!`, 'aa']), "x REGEXP '^(a+)+$'")).toBe(1);
  });
});

describe('tables', () => {
  test('a nested list is a table by its path or ending, with _parent', async () => {
    const join = 'JOIN result p ON c._parent = p._index ORDER BY c.restarts DESC LIMIT 1';
    for (const name of ['"items.spec.containers"', 'items.spec.containers', 'containers'])
      expect(await selectRows(PODS, `SELECT p.name, c.image FROM ${name} c ${join}`)).toEqual([['pod19', 'app1']]);
  });

  test('result is the list that has the columns, and a note says so', async () => {
    const { cells, notes } = await runSql(PODS, 'SELECT sum(restarts) FROM result');
    expect(cells).toEqual([['100']]);
    expect(notes).toEqual([expect.stringContaining('items.spec.containers')]);
    expect(await selectRows(PODS, 'SELECT limits.daily FROM result')).toEqual([['50']]);
  });

  test('a note names a larger list that has the same columns', async () => {
    const suites = createArray(20, (index) => ({
      name: `suite${index}`,
      cases: createArray(3, (slot) => ({ name: `case${slot}` })),
    }));
    expect((await runSql(suites, 'SELECT count(name) FROM result')).notes).toEqual([expect.stringContaining('cases')]);
  });

  test('text has line, text and heading', async () => {
    expect(
      await selectRows(createManual(), "SELECT line, heading FROM result WHERE text LIKE '%in 5 stages%'"),
    ).toEqual([['17', 'Programme 3']]);
  });

  test('a map has its keys in _key', async () => {
    const map = Object.fromEntries(createArray(2500, (index) => [`key${index}`, index === 9 ? null : { size: index }]));
    expect(await countWhere(map, 'size >= 0')).toBe(2499);
    expect(await selectRows(map, 'SELECT _key FROM result WHERE size = 77')).toEqual([['key77']]);
  });

  test('a field is found in objects that are large enough to be indexed as maps', async () => {
    const large = Object.fromEntries(createArray(120, (index) => [`lib${index}`, '1']));
    expect(
      await countWhere(createColumn('needs', [{ lib7: '1' }, large, { other: '1' }]), 'needs.lib7 IS NOT NULL'),
    ).toBe(2);
  });

  test('a value that was parsed as a document is whole', async () => {
    const body = `${createManual().repeat(4)}\n\nUse vinegar.`;
    expect(
      await selectRows(
        createColumn('body', ['short', body, 'plain']),
        "SELECT id, body FROM result WHERE body LIKE '%vinegar%'",
      ),
    ).toEqual([['1', body]]);
  });

  test('a tree has a row for each record at any depth', async () => {
    const file = { name: 'a.txt', type: 'file' };
    const createDirectory = (children: unknown[]) => ({ children, name: 'dir', type: 'directory' });
    const tree = [
      createDirectory([createDirectory([file, file]), file]),
      createDirectory([file, createDirectory([file])]),
    ];
    expect(await countWhere(tree, "type = 'file'")).toBe(5);
    expect(await countWhere(tree, '_parent IS NULL')).toBe(2);
  });

  test('alternating XML elements are each a list', async () => {
    const xml = `<r>${createArray(30, (index) => `<a><n>${index}</n></a><b><m>${index}</m></b>`).join('')}</r>`;
    expect(await countWhere(xml, 'n > 5')).toBe(24);
  });
});

describe('names', () => {
  const ORDERS = createArray(10, (index) => ({
    Id: index,
    from: `p${index % 2}`,
    group: 'a',
    billing_country: index < 3 ? 'AT' : 'DE',
    user_id: 1,
    sender: { name: 's' },
    receiver: { name: 'r' },
    'a"; DROP TABLE x; --': index,
    is_open: true,
  }));

  test.each([
    ['ID = 3', 1],
    ["from = 'p1' AND group = 'a'", 5],
    ["SENDER.name = 's' AND [receiver.name] = 'r' AND \"sender\".\"name\" = 's' AND result.sender.name = 's'", 10],
    ['"a""; DROP TABLE x; --" > 7', 2],
  ])('%s resolves without a note', async (condition, expected) => {
    const { cells, notes } = await runSql(ORDERS, `SELECT count(*) FROM result WHERE ${condition}`);
    expect([cells, notes]).toEqual([[[`${expected}`]], []]);
  });

  test.each(['country', 'billingCountry'])('one clear candidate for %s is used and named', async (name) => {
    const { cells, notes, sql } = await runSql(ORDERS, `SELECT count(*) FROM result WHERE ${name} = 'AT'`);
    expect(cells).toEqual([['3']]);
    expect(sql).toContain("billing_country = 'AT'");
    expect(notes).toEqual([expect.stringMatching(new RegExp(`${name}.*billing_country`))]);
  });

  test.each([
    ['SELECT "colour" FROM result', /no column colour/],
    ['SELECT count(*) FROM result WHERE colour IS NULL', /no column colour/],
    ['SELECT count(*) FROM result WHERE "group" = "open"', /no column open.*single quotes/],
    ['SELECT count(*) FROM result WHERE "group" IN (\'a\', "country")', /no column country/],
    ['SELECT name FROM result', /sender\.name or receiver\.name/],
    ['SELECT user FROM result', /no column user/],
    ['SELECT $x FROM result', /no column/],
    ['SELECT Id FROM result WHERE Id = ?', /unexpected character/],
    ['SELECT * FROM result JOIN users', /no table users/],
    ["SELECT 'a FROM result", /unclosed quote/],
    [`SELECT ${'1+'.repeat(4000)}1 FROM result`, /may have 8000 characters/],
  ])('statement %# is rejected with its cause', async (sql, message) => {
    await expect(runSql(ORDERS, sql)).rejects.toThrow(message);
  });

  test('names that differ only in case stay separate columns', async () => {
    expect(
      await selectRows(
        [
          { name: 'a', Name: 'b' },
          { name: 'c', Name: 'd' },
        ],
        'SELECT Name, name FROM result LIMIT 1',
      ),
    ).toEqual([['b', 'a']]);
  });
});

test.each([
  "ATTACH DATABASE ':memory:' AS other",
  'PRAGMA database_list',
  'DELETE FROM result',
  'SELECT 1; DROP TABLE result',
  "WITH t AS (SELECT 1) INSERT INTO result VALUES ('a')",
  'WITH t AS (SELECT 1) DELETE FROM result',
  'SELECT * FROM sqlite_master',
  'SELECT count(*) FROM sqlite_schema',
  'SELECT * FROM pragma_database_list()',
  "SELECT * FROM pragma_table_info('result')",
  "SELECT count(*) FROM dbstat('main')",
  'SELECT 1 FROM result WHERE 1 IN sqlite_master',
  "SELECT load_extension('x') FROM result",
  "SELECT readfile('config.json') FROM result",
])('%s is rejected', async (sql) => {
  await expect(runSql(createTickets(3), sql)).rejects.toMatchObject({ name: 'WinnowError' });
});
