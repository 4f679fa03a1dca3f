import { describe, expect, test } from 'vitest';
import { getViewText, createArray } from '../fixtures.ts';

const ANSWER = 'Gasket leaks near the boiler';
const INTENT = 'gasket leak';
const CURSOR = 'b2Zmc2V0OjQwMDAw';

const createRecords = (getFields: (index: number) => object = () => ({})) =>
  createArray(200, (index) => ({
    id: 500 + index,
    title: index === 120 ? ANSWER : `Routine inspection number ${index} of the plant`,
    ...getFields(index),
  }));
const formatRows = (rows: object[], separator: string) =>
  [Object.keys(rows[0]!), ...rows.map((row) => Object.values(row))].map((cells) => cells.join(separator)).join('\n');
const createCursorColumn = (key: string) => createRecords((index) => ({ [key]: index === 199 ? CURSOR : '' }));

describe('a cursor in the last row', () => {
  test.each([
    ['a CSV column', formatRows(createCursorColumn('NextCursor'), ',')],
    ['a TSV column with an ambiguous name', formatRows(createCursorColumn('after'), '\t')],
    ['a labelled CSV row', `${formatRows(createRecords(), ',')}\nnext_page_token,${CURSOR}`],
    ['a trailing JSON item', [...createRecords(), { continuationToken: CURSOR }]],
    ['a trailing JSON string', [...createRecords(), `next_cursor=${CURSOR}`]],
    [
      'edges that each have a cursor',
      { edges: createRecords((index) => ({ cursor: index < 199 ? `c${index}` : CURSOR })) },
    ],
  ])('is included from %s', async (_name, result) => {
    const view = await getViewText(result, INTENT);
    expect(view).toContain(ANSWER);
    expect(view).toContain(CURSOR);
  });

  test('is not inferred from an ordinary column named "next"', async () => {
    const rows = createRecords((index) => ({ next_visit: `week-${index}` }));
    expect(await getViewText(rows, INTENT)).not.toContain('week-199');
  });
});

describe('record errors', () => {
  const MESSAGE = 'Sensor did not respond';
  const createBatch = (failure: object, success: object = {}) =>
    createRecords((index) => (index === 33 ? failure : success));

  test.each([
    ['an error string', { results: createBatch({ error: MESSAGE }, { error: null }) }],
    ['an error object', { data: { items: createBatch({ error: { code: 504, message: MESSAGE } }) } }],
    ['an errors list', createBatch({ errors: [{ detail: MESSAGE }] }, { errors: [] })],
    ['a nested error', createBatch({ response: { errorMessage: MESSAGE } }, { response: { size: 3 } })],
    ['a failed status', createBatch({ status: 'FAILED', message: MESSAGE }, { status: 'done', message: 'stored' })],
    ['an HTTP status', createBatch({ statusCode: 503, reason: MESSAGE }, { statusCode: 200 })],
    ['a success flag', createBatch({ ok: false, message: MESSAGE }, { ok: true })],
    ['an error flag', createBatch({ isError: true, message: MESSAGE }, { isError: false })],
    ['a CSV column', formatRows(createBatch({ error: MESSAGE }, { error: '' }), ',')],
    ['a map entry', Object.fromEntries(createBatch({ error: MESSAGE }).map((row) => [`unit ${row.id}`, row]))],
  ])('include %s with its record, for an unrelated question', async (_name, result) => {
    const view = await getViewText(result, INTENT);
    expect(view).toContain(ANSWER);
    expect(view).toMatch(new RegExp(`533.*${MESSAGE}`));
    expect(view).not.toContain('not all are shown');
  });

  test('identify a record without key fields by its first value', async () => {
    const results = createArray(200, (index) => ({
      source: `https://plant.example/units/${index}`,
      ...(index === 33 ? { error: MESSAGE } : { text: index === 120 ? ANSWER : 'All readings are nominal' }),
    }));
    expect(await getViewText({ results }, INTENT)).toMatch(new RegExp(`units/33 .*${MESSAGE}`));
  });

  test('are counted when they exceed the budget, and a rare one precedes repeats', async () => {
    const results = createRecords((index) => {
      if (index === 199) return { error: MESSAGE };
      return index % 2 === 1 ? { error: `Quota exceeded after ${index} ms` } : {};
    });
    const view = await getViewText({ results }, INTENT);
    expect(view).toContain('100 of 200 records in results report a problem; not all are shown.');
    expect(view).toContain(MESSAGE);
    expect(view).toContain(ANSWER);
  });

  test('in a top-level list are counted when they exceed the budget', async () => {
    const errors = createArray(70, (index) => ({ message: `Shard ${index} did not respond in time` }));
    expect(await getViewText({ data: createRecords(), errors }, INTENT)).toContain('70 of 70 records in errors');
  });

  const formatTime = (index: number) => new Date(Date.UTC(2024, 0, 1, index)).toISOString();

  test.each([
    [
      'a structured log',
      createRecords((index) => (index % 9 ? { level: 'info' } : { level: 'error', error: MESSAGE })),
    ],
    [
      'a log without a level field',
      createRecords((index) => ({
        time: formatTime(index),
        msg: `Polled the sensor on line ${index} of the plant`,
        error: index % 9 ? null : MESSAGE,
      })),
    ],
    ['a list of error events', createRecords((index) => ({ seen: formatTime(index), exception: MESSAGE }))],
    ['a main list named errors', { errors: createRecords((index) => ({ seen: formatTime(index), type: MESSAGE })) }],
    ['error counts', createRecords((index) => ({ errors: index % 4, error_rate: 0.5 }))],
    ['placeholders', createRecords((index) => ({ error: index % 2 ? 'none' : false }))],
    ['a failed status without a message', createRecords((index) => ({ status: index % 9 ? 'passed' : 'failed' }))],
  ])('are not pinned in %s', async (_name, result) => {
    const view = await getViewText(result, INTENT);
    expect(view).toMatch(/: 1 of 200 records/);
    expect(view).not.toContain('not all are shown');
  });
});
