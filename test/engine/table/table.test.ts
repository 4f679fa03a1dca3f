import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLAUDE_DESKTOP_PROFILE } from '../../../src-core/api/client-profiles.ts';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { getViewText, runQuery, createServerLog, createTickets, createArray } from '../fixtures.ts';

test('constant and derived values are rendered once, and nested rows reference their record', async () => {
  const table = await getViewText({ tickets: createTickets(), cursor: 'next-page' }, 'all');
  expect(table).toContain('All 300 records in tickets');
  expect(table).toContain('cursor = next-page');
  expect(table).toContain('url = https://desk.example/tickets/‹number›');
  expect(table).toContain('## tickets.owner, each once, by login');
  expect(table).toContain('[7.1, 57.1, 107.1, 157.1, 207.1, 257.1] vendor');
  expect(countTokens(table)).toBeLessThan(countTokens(JSON.stringify(createTickets())) * 0.6);
});

test('a flat table round-trips to its records', async () => {
  const value = fc.oneof(
    { weight: 8, arbitrary: fc.constant('usual') },
    fc.constantFrom(
      'a | b',
      '"',
      '(none)',
      '§1',
      '‹id›',
      'two\nlines',
      'a value long enough to be given a name of its own',
    ),
    fc.constant(undefined),
  );
  const row = fc.record({
    id: fc.nat(),
    kind: value,
    note: value,
    rare: fc.oneof(value, { weight: 6, arbitrary: fc.constant(undefined) }),
  });
  const property = fc.asyncProperty(fc.array(row, { minLength: 20, maxLength: 60 }), async (input) => {
    const rows = input.map((record, index) => ({
      ...record,
      link: index === 3 ? 'elsewhere' : `https://example.com/things/${record.id}`,
    }));
    const { text } = await runQuery(rows, { intent: 'all' });
    expect(parseTable(text)).toEqual(
      rows.map((record) => JSON.parse(JSON.stringify({ ...record, id: String(record.id) }))),
    );
  });
  await fc.assert(property, { seed: 7, numRuns: 150, endOnFailure: true });
});

/** Parses `table` by the rules in its legend. */
function parseTable(table: string) {
  const lines = table.split('\n');
  const splitCells = (line = '') =>
    Array.from(`${line} | `.matchAll(/((?:"(?:[^"\\]|\\.)*"|[^"])*?) \| /g), ([, cell]) => cell!);
  const findCells = (prefix: string) =>
    splitCells(lines.find((line) => line.startsWith(prefix))?.slice(prefix.length)).filter(Boolean);
  const splitOnce = (text: string, separator: string) =>
    [text.slice(0, text.indexOf(separator)), text.slice(text.indexOf(separator) + separator.length)] as const;
  const aliases = new Map(lines.filter((line) => /^§\d+ = /.test(line)).map((line) => splitOnce(line, ' = ')));
  const columns = findCells('Columns: ');
  return lines.slice(lines.findIndex((line) => line.startsWith('Columns: ')) + 1).map((line) => {
    const cells = new Map(findCells('Unless a row says otherwise: ').map((rule) => splitOnce(rule, ' = ')));
    splitCells(line).forEach((cell, index) =>
      cells.set(...(index < columns.length ? ([columns[index]!, cell] as const) : splitOnce(cell, ': '))),
    );
    const resolveCell = (cell = ''): string =>
      cell.startsWith('"')
        ? cell
        : (aliases.get(cell) ?? cell.replace(/‹(\w+)›/g, (_, name) => resolveCell(cells.get(name))));
    const values = [...cells]
      .map(([label, cell]) => [label, resolveCell(cell)] as const)
      .filter(([, cell]) => cell && cell !== '(none)');
    return Object.fromEntries(values.map(([label, cell]) => [label, cell.startsWith('"') ? JSON.parse(cell) : cell]));
  });
}

test('an empty object that only some records have is kept', async () => {
  const volumes = createArray(200, (index) => ({
    name: `volume-number-${index}`,
    ...(index === 5 ? { emptyDir: {} } : { size: index }),
  }));
  expect(await getViewText(volumes, 'all')).toMatch(/volume-number-5 .*emptyDir: \{\}/);
});

test('a list above the reply limit continues by offset, with each record exactly once', async () => {
  const rows = createTickets(3000);
  const replies = [await getViewText(rows, 'all')];
  for (let next; (next = /offset (\d+)/.exec(replies.at(-1)!.split('\n')[0]!));)
    replies.push((await runQuery(rows, { intent: 'all', offset: Number(next[1]) })).text);
  expect(replies.length).toBeGreaterThan(1);
  expect(Math.max(...replies.map(({ length }) => length))).toBeLessThanOrEqual(CLAUDE_DESKTOP_PROFILE.maxResultSize);
  const numbers = replies.flatMap((reply) =>
    Array.from(reply.matchAll(/^\[\d+\] (\d+) \| Request/gm), ([, number]) => Number(number)),
  );
  expect(numbers).toEqual(rows.map(({ number }) => number));
});

test('a log round-trips through its templates, in order', async () => {
  const log = createServerLog(['2024-05-01T01:00:00.000Z ERROR lost the database']);
  const [, definitions = '', rows = ''] = (await getViewText(log, 'all')).split('\n\n');
  const templates = new Map(
    definitions.split('\n').map((line) => [line.split(' ')[0], line.slice(line.indexOf('= ') + 2)]),
  );
  const lines = rows.split('\n').map((line) => {
    const [name, ...values] = line.split(' ');
    return templates.get(name)?.replace(/◇/g, () => values.shift()!) ?? line;
  });
  expect(lines.join('\n')).toBe(log);
});
