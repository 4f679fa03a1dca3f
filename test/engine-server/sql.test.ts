// Statements in the real SQL process.
import { expect, test } from 'vitest';
import { ANSWER, PARCELS, startEngine } from './harness.ts';

const COUNT_SQL = 'SELECT count(*) FROM result';
const createRecords = (count: number, createRecord: (index: number) => object) =>
  JSON.stringify(Array.from({ length: count }, (_, index) => createRecord(index)));

function startSqlEngine() {
  const harness = startEngine({ embeddedModel: false });
  async function runSql(handle: string, sql: string) {
    const { blocks, isError } = await harness.query({ handle, sql });
    return { isError, text: blocks.join('\n'), lastLine: blocks.join('\n').split('\n').at(-1) };
  }
  return { ...harness, runSql };
}

test('joins results of different servers, and drops their tables when they are deleted', async () => {
  const { filterToView, runSql, engine } = startSqlEngine();
  const customers = createRecords(400, (index) => ({ id: index, region: index % 4 ? 'east' : 'west' }));
  const orders = createRecords(30_000, (index) => ({ customer_id: index % 400, total: 2 }));
  const { handle: customersHandle } = await filterToView(customers, { server: 'crm', intent: 'west' });
  const sql = `SELECT sum(total) FROM result o JOIN ${customersHandle} c ON c.id = o.customer_id WHERE region = 'west'`;
  const call = { server: 'shop', intent: `Revenue in the west\n${sql}` };
  const { handle, text } = await filterToView(orders, call);
  expect(text.split('\n').at(-1)).toBe('15000');
  expect((await runSql(handle, sql)).lastLine).toBe('15000');

  await engine.deleteStored({ results: true, history: false });
  expect((await filterToView(orders, call)).text).toContain(`No result is stored as ${customersHandle}`);
});

test('a statement cannot read a table that an earlier statement loaded', async () => {
  const { filterToView, runSql } = startSqlEngine();
  const { handle } = await filterToView(PARCELS, { intent: COUNT_SQL });
  expect(await runSql(handle, 'SELECT 1 FROM result WHERE 1 IN (SELECT name FROM sqlite_master)')).toMatchObject({
    isError: true,
  });
});

test('a non-terminating statement is stopped while other calls continue', { tags: 'slow' }, async () => {
  const { filterToView, runSql } = startSqlEngine();
  const { handle } = await filterToView(PARCELS);
  let hasEnded = false;
  const endlessSql = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
  const endlessQuery = runSql(handle, endlessSql).finally(() => (hasEnded = true));
  expect((await runSql(handle, COUNT_SQL)).lastLine).toBe('300');
  expect((await filterToView(PARCELS, { intent: 'crushed lamp' })).text).toContain(ANSWER);
  expect(hasEnded).toBe(false);
  expect(await endlessQuery).toMatchObject({ isError: true, text: expect.stringContaining('more than 7 seconds') });
  expect((await runSql(handle, COUNT_SQL)).lastLine).toBe('300');
});

test(
  'a statement that needs too much memory is stopped, and the need still gets its view',
  { tags: 'slow' },
  async () => {
    const { filterToView } = startSqlEngine();
    const sql = 'SELECT count(DISTINCT zeroblob(20000000 + _index)) FROM result';
    const { text } = await filterToView(PARCELS, { intent: `crushed lamp\n${sql}` });
    expect(text).toContain('more than 512 MB');
    expect(text).toContain(ANSWER);
  },
);

test('a cancelled call ends its statement', async () => {
  const { filter, filterToView } = startSqlEngine();
  const intent = 'SELECT count(*) FROM result a, result b, result c, result d, result e';
  await expect(filter(PARCELS, { intent }, AbortSignal.timeout(300))).rejects.toMatchObject({ name: 'TimeoutError' });
  expect((await filterToView(PARCELS, { intent: COUNT_SQL })).text).toMatch(/\n300$/);
});
