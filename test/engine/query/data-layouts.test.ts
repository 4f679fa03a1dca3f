import { describe, expect, it } from 'vitest';
import { getViewText, runQuery, createArray } from '../fixtures.ts';

/** Returns the output rows of `sql`, without the header. */
async function selectRows(content: unknown, sql: string) {
  const { text } = await runQuery(content, { sql });
  const lines = text.split('\n\n')[0]!.split('\n');
  const statementIndex = lines.findIndex((line) => line.startsWith('SQL: '));
  return statementIndex < 0 ? text : lines.slice(statementIndex + 2);
}

describe('SQL on Python values', () => {
  const rows = `[${[
    "{'id': 1, 'note': None, 'paid': True, 'wait': datetime.timedelta(days=1, seconds=5), 'seen': datetime.datetime(2024, 7, 1, 0, 30, tzinfo=datetime.timezone(datetime.timedelta(seconds=7200)))}",
    "{'id': 2, 'note': 'None', 'paid': False, 'wait': datetime.timedelta(0), 'seen': datetime.datetime(2024, 6, 30, 21, 0, tzinfo=zoneinfo.ZoneInfo(key='America/New_York'))}",
    "{'id': 3, 'note': 'late', 'paid': True, 'wait': datetime.timedelta(seconds=55), 'seen': datetime.datetime(2024, 7, 1, 0, 0, 1, tzinfo=datetime.timezone.utc)}",
  ].join(', ')}]`;

  it.each([
    ['SELECT id FROM result WHERE note IS NULL', ['1']],
    ['SELECT id FROM result WHERE paid', ['1', '3']],
    ['SELECT id FROM result WHERE wait > 60', ['1']],
    ["SELECT id FROM result WHERE seen >= '2024-07-01' ORDER BY seen", ['3', '2']],
  ])('%s', async (sql, expected) => {
    expect(await selectRows(rows, sql)).toEqual(expected);
  });
});

describe('SQL on nested lists', () => {
  const series = createArray(20, (index) => ({
    metric: { instance: `node-${index}` },
    weight: 5,
    values: createArray(10, (step) => [1718000000 + step * 60, String(index * 10 + step)]),
  }));

  it("reads a series' labels beside its samples", async () => {
    expect(
      await selectRows(series, 'SELECT instance, MAX(value) FROM result GROUP BY 1 ORDER BY 2 DESC LIMIT 1'),
    ).toEqual(['node-19 | 199']);
    expect(await selectRows(series, "SELECT COUNT(*) FROM result WHERE value > 194 AND instance = 'node-19'")).toEqual([
      '5',
    ]);
  });

  it('does not repeat an amount for each nested row', async () => {
    expect(await selectRows(series, 'SELECT SUM(weight) FROM "values"')).toContain('There is no column weight');
  });

  it('reads the records of a map of lists, with their key', async () => {
    const findings = Object.fromEntries(
      createArray(6, (file) => [
        `src/f${file}.py`,
        createArray(file + 1, (line) => ({ line, level: line % 2 ? 'error' : 'hint' })),
      ]),
    );
    expect(
      await selectRows(findings, "SELECT COUNT(*), COUNT(DISTINCT file) FROM result WHERE level = 'error'"),
    ).toEqual(['9 | 5']);
  });

  it('states the number of keys of a map of lists in a view', async () => {
    const matches = Object.fromEntries(
      createArray(31, (file) => [`lib/f${file}.go`, createArray(20, (line) => `${line}: dial(host${file})`)]),
    );
    expect(await getViewText(matches, 'where dial is used')).toContain('31 paths, with 620 items');
  });

  it('reads the enclosing list when a statement names only its columns', async () => {
    const threads = createArray(3, (id) => ({
      topic: `t${id}`,
      replies: createArray(200, (index) => ({ text: `reply number ${index}`, likes: index })),
    }));
    expect(await selectRows(threads, "SELECT COUNT(*) FROM result WHERE topic <> 't0'")).toEqual(['2']);
    expect(await selectRows(threads, "SELECT COUNT(*) FROM replies WHERE topic <> 't0'")).toEqual(['400']);
  });

  it('does not merge lists of different entities', async () => {
    const lists = Object.fromEntries(
      ['users', 'teams', 'roles', 'sites', 'plans'].map((name) => [
        name,
        createArray(4, (id) => ({ id, [name[0]!]: 1 })),
      ]),
    );
    expect(await selectRows(lists, 'SELECT COUNT(*) FROM teams')).toEqual(['4']);
  });

  it('reads a map keyed by id that also has a total', async () => {
    const users = { ...Object.fromEntries(createArray(9, (index) => [`U10${index}`, { age: 20 + index }])), total: 9 };
    expect(await selectRows(users, 'SELECT _key FROM result WHERE age > 26')).toEqual(['U107', 'U108']);
  });

  it('counts the operations of an API description by method', async () => {
    const operation = { summary: 'Does one thing', responses: { 200: { description: 'OK' } } };
    const paths = Object.fromEntries(
      createArray(12, (index) => [
        `/things/${index}`,
        { parameters: [], get: operation, ...(index % 3 === 0 && { delete: operation }) },
      ]),
    );
    const api = { openapi: '3.1.0', paths };
    expect(await selectRows(api, 'SELECT method, COUNT(*) FROM result GROUP BY 1')).toEqual(['delete | 4', 'get | 12']);
    expect(await selectRows(api, "SELECT path FROM result WHERE method = 'delete' LIMIT 1")).toEqual(['/things/0']);
  });
});

describe('SQL on several sheets', () => {
  it('counts rows, not sheets', async () => {
    const values = [['Id', 'Status'], ...createArray(40, (index) => [String(index), index % 4 ? 'Open' : 'Done'])];
    const sheets = { valueRanges: ['Jan', 'Feb'].map((name) => ({ range: `${name}!A1:B41`, values })) };
    expect(await selectRows(sheets, "SELECT COUNT(*) FROM result WHERE Status = 'Done'")).toEqual(['20']);
  });
});

describe('SQL on an object that stands for one value', () => {
  const pages = createArray(20, (index) => ({
    id: index,
    owner: { name: 'Ada Byron', login: 'ada' },
    priority: { id: index % 2, name: index % 2 ? 'High' : 'Low' },
    properties: {
      ...Object.fromEntries(Array.from('ABCDEFGHIJKL', (name) => [name, { type: 'number', number: index }])),
      Name: { type: 'title', title: [{ plain_text: `Task ${index}` }] },
      Status: { type: 'status', status: { name: index < 5 ? 'Done' : 'Open' } },
    },
  }));

  it.each([
    ["SELECT COUNT(*) FROM result WHERE priority = 'High'", ['10']],
    ["SELECT SUM(C) FROM result WHERE Status = 'Done'", ['10']],
    ["SELECT id FROM result WHERE Name = 'Task 7'", ['7']],
  ])('%s', async (sql, expected) => {
    expect(await selectRows(pages, sql)).toEqual(expected);
  });

  it('does not choose between two fields', async () => {
    expect(await selectRows(pages, "SELECT id FROM result WHERE owner = 'ada'")).toContain('name one of its fields');
  });
});
