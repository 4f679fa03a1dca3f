import { expect, test } from 'vitest';
import { countWhere, runSql } from './run-sql.ts';

test('comments between the entries of a YAML map are not rows, and do not split its table', async () => {
  const entries = Array.from({ length: 60 }, (_, index) => {
    const comment = index % 20 === 0 ? `  # group ${index}\n` : '';
    return `${comment}  /items/${index}:\n    ${index % 3 ? 'get' : 'post'}:\n      operationId: item${index}\n      responses: {}\n`;
  });
  expect(await countWhere(`openapi: 3.0.0\npaths:\n${entries.join('')}`, "method = 'post'")).toBe(20);
});

test.each([
  ['archive', /no table archive.*archive\.orders/],
  ['text', /no table text/],
])('the table name %s is not taken for the main table', async (name, message) => {
  const createOrders = (length: number) => Array.from({ length }, (_, id) => ({ id }));
  const result = { current: createOrders(300), archive: { orders: createOrders(5) } };
  await expect(runSql(result, `SELECT count(*) FROM ${name}`)).rejects.toThrow(message);
});

test.each(['(SELECT max(id) FROM result)', '(SELECT max(id) FROM result r)', '(SELECT min(id) FROM result) + 1'])(
  'the header of %s names the table as the statement does',
  async (expression) => {
    const { names } = await runSql([{ id: 1 }, { id: 2 }], `SELECT ${expression}, count(*) FROM result`);
    expect(names).toEqual([expression, 'count(*)']);
  },
);

test.each([
  ['(SELECT max(r.id) FROM result AS "r")', '(SELECT max(r.id) FROM result AS r)'],
  ['(SELECT min(id) FROM orders)', '(SELECT min(id) FROM orders)'],
])('the header of %s keeps its alias and its name for the table', async (expression, expected) => {
  const sql = `SELECT (SELECT max(id) FROM result), ${expression} FROM result LIMIT 1`;
  expect((await runSql({ orders: [{ id: 1 }, { id: 2 }] }, sql)).names[1]).toBe(expected);
});
