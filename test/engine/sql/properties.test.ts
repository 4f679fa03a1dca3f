// Compares statements with the same computation in JavaScript, over generated records in each format.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectRows } from './run-sql.ts';

interface Order {
  id: number;
  city: string;
  state: string;
  rating: number;
  units: number;
  day: string;
}

const FIELD_NAMES = ['id', 'city', 'state', 'rating', 'units', 'day'] as const;
const CITIES = ['Graz', "L'Aquila", 'Zürich', 'Riga'];
const STATES = ['open', 'closed', 'late'];

const toRows = (orders: Order[]) => [
  [...FIELD_NAMES],
  ...orders.map((order) => FIELD_NAMES.map((name) => `${order[name]}`)),
];
const joinRows = (orders: Order[], formatRow: (cells: string[], index: number) => string) =>
  toRows(orders).map(formatRow).join('\n');
const joinFields = (order: Order, formatField: (name: string, value: unknown) => string, separator: string) =>
  FIELD_NAMES.map((name) => formatField(name, order[name])).join(separator);

const FORMATS: Record<string, (orders: Order[]) => string> = {
  JSON: (orders) => JSON.stringify({ ok: true, orders }, null, 2),
  'nested JSON': (orders) =>
    JSON.stringify(orders.map(({ id, city, ...details }) => ({ id, address: { city }, details }))),
  'JSON Lines': (orders) => orders.map((order) => JSON.stringify(order)).join('\n'),
  CSV: (orders) => joinRows(orders, (cells) => cells.join(',')),
  TSV: (orders) => joinRows(orders, (cells) => cells.join('\t')),
  'aligned columns': (orders) =>
    joinRows(orders, (cells, index) =>
      cells
        .map((cell) => (index ? cell : cell.toUpperCase()).padEnd(13))
        .join('')
        .trimEnd(),
    ),
  Markdown: (orders) =>
    joinRows(orders, (cells, index) => `| ${cells.join(' | ')} |${index ? '' : `\n${'|---'.repeat(cells.length)}|`}`),
  HTML: (orders) =>
    `<html><body><table>${joinRows(orders, (cells, index) => `<tr>${cells.map((cell) => (index ? `<td>${cell}</td>` : `<th>${cell}</th>`)).join('')}</tr>`)}</table></body></html>`,
  XML: (orders) =>
    `<?xml version="1.0"?>\n<orders>${orders.map((order) => `<order>${joinFields(order, (name, value) => `<${name}>${String(value)}</${name}>`, '')}</order>`).join('\n')}</orders>`,
  YAML: (orders) =>
    `orders:\n${orders.map((order) => `  - ${joinFields(order, (name, value) => `${name}: ${JSON.stringify(value)}`, '\n    ')}`).join('\n')}\n`,
};

const orders = fc
  .array(
    fc.record({
      city: fc.constantFrom(...CITIES),
      state: fc.constantFrom(...STATES),
      rating: fc.integer({ min: 0, max: 40 }).map((quarters) => quarters / 4),
      units: fc.integer({ min: -20, max: 1500 }),
      day: fc.nat(400).map((offset) => new Date(Date.UTC(2024, 0, 1 + offset)).toISOString().slice(0, 10)),
    }),
    { minLength: 15, maxLength: 50 },
  )
  .map((records) => records.map((record, index): Order => ({ id: index + 1, ...record })));

interface Condition {
  sql: string;
  isMet: (order: Order) => boolean;
}

const simpleCondition: fc.Arbitrary<Condition> = fc.oneof(
  fc
    .constantFrom(...CITIES)
    .map((city) => ({ sql: `city = '${city.replace("'", "''")}'`, isMet: (order: Order) => order.city === city })),
  fc
    .constantFrom(...STATES)
    .map((state) => ({ sql: `state NOT IN ('${state}', 'void')`, isMet: (order: Order) => order.state !== state })),
  fc.nat(20).map((halves) => ({ sql: `rating > ${halves / 2}`, isMet: (order: Order) => order.rating > halves / 2 })),
  fc.nat(1000).map((min) => ({
    sql: `units BETWEEN ${min} AND ${min + 400}`,
    isMet: ({ units }: Order) => units >= min && units <= min + 400,
  })),
  fc.integer({ min: 1, max: 9 }).map((month) => ({
    sql: `day >= '2024-0${month}-15'`,
    isMet: ({ day }: Order) => Date.parse(day) >= Date.UTC(2024, month - 1, 15),
  })),
);
const condition = fc.tuple(simpleCondition, simpleCondition, simpleCondition).map(([a, b, c]): Condition => ({
  sql: `(${a.sql} OR ${b.sql}) AND NOT ${c.sql}`,
  isMet: (order) => (a.isMet(order) || b.isMet(order)) && !c.isMet(order),
}));

const sumUnits = (group: Order[]) => group.reduce((sum, { units }) => sum + units, 0);

test.each(Object.keys(FORMATS))('filters, groups, orders and windows over %s', async (format) => {
  const property = fc.asyncProperty(orders, condition, async (records, { sql, isMet }) => {
    const text = FORMATS[format]!(records);
    const passing = records.filter(isMet);
    expect(await selectRows(text, `SELECT count(*) FROM result WHERE ${sql} AND id > 0`)).toEqual([
      [`${passing.length}`],
    ]);

    const groups = await selectRows(
      text,
      `SELECT city, state, sum(units), avg(rating) FROM result WHERE ${sql} GROUP BY 1, 2 ORDER BY min(id)`,
    );
    const expectedGroups = [...Map.groupBy(passing, ({ city, state }) => `${city} ${state}`).values()];
    expect(groups.map(([city, state, sum, mean]) => [city, state, Number(sum), Number(mean)])).toEqual(
      expectedGroups.map((group) => [
        group[0]!.city,
        group[0]!.state,
        sumUnits(group),
        expect.closeTo(group.reduce((sum, { rating }) => sum + rating, 0) / group.length, 9),
      ]),
    );

    const top = await selectRows(
      text,
      'SELECT id, day, sum(units) OVER (PARTITION BY city) FROM result ORDER BY rating DESC, id LIMIT 5',
    );
    const expectedTop = records.toSorted((a, b) => b.rating - a.rating).slice(0, 5);
    expect(top).toEqual(
      expectedTop.map(({ id, day, city }) => [
        `${id}`,
        day,
        `${sumUnits(records.filter((order) => order.city === city))}`,
      ]),
    );
  });
  await fc.assert(property, { seed: 20_270_108, numRuns: 25, endOnFailure: true });
});
