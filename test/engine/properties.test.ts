import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { getFilterResult, runQuery } from './fixtures.ts';

// Shrinking inputs of this size takes minutes, and the seed reproduces a failure.
const RUN_PARAMETERS = { seed: 20_270_105, endOnFailure: true, numRuns: Number(process.env.PROPERTY_RUNS ?? 60) };

const word = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.constantFrom(
      'kiln',
      'glaze',
      'firing',
      'error',
      'shelf',
      'Cone',
      '12',
      '2024-03-01',
      'open',
      'ramp_rate',
    ),
  },
  fc.constantFrom(
    '窑炉温度',
    '😀😀',
    '𝒳𝒴',
    'naïve',
    '"quoted"',
    'a|b',
    'back\\slash',
    '<|endoftext|>',
    '§1',
    'x'.repeat(300),
    '😀'.repeat(200),
  ),
  fc.stringMatching(/^[a-z]{3,9}$/),
);
const sentence = fc.array(word, { minLength: 3, maxLength: 30 }).map((words) => `${words.join(' ')}.`);
const paragraph = fc.array(sentence, { minLength: 1, maxLength: 12 }).map((sentences) => sentences.join(' '));
const createLargeArrayArbitrary = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { minLength: 40, maxLength: 80 });
const intent = fc
  .tuple(
    fc.constantFrom('', 'how many', 'list every', 'the latest', 'overview of', 'why did it fail', 'more than 3'),
    fc.array(word, { minLength: 1, maxLength: 4 }),
  )
  .map(([prefix, words]) => `${prefix} ${words.join(' ')}`);
const budget = fc.integer({ min: 200, max: 2000 });

const prose = createLargeArrayArbitrary(
  fc.oneof(
    { weight: 4, arbitrary: paragraph },
    word.map((heading) => `## ${heading}`),
  ),
).map((parts) => parts.join('\n\n'));
const log = createLargeArrayArbitrary(sentence).map((lines) =>
  lines.map((line, index) => `2024-03-01 10:00:${10 + (index % 50)} INFO ${line}`).join('\n'),
);
const records = createLargeArrayArbitrary(
  fc.record({
    id: fc.nat(),
    title: sentence,
    state: word,
    body: paragraph,
    tags: fc.array(fc.record({ name: word }), { maxLength: 3 }),
  }),
);
const anyJson = createLargeArrayArbitrary(fc.jsonValue({ stringUnit: 'grapheme', maxDepth: 4 }));

async function getViewOrSkip(content: unknown, question: string, tokenBudget: number) {
  const outcome = await getFilterResult(content, question, { budget: tokenBudget });
  fc.pre(outcome.decision === 'view');
  return outcome.decision === 'view' ? outcome.blocks.join('\n') : '';
}

const getBodyLines = (view: string) => view.split('\n\n').slice(1).join('\n\n').split('\n');

test('a view is within its budget and is well-formed Unicode', { tags: 'slow' }, async () => {
  const property = fc.asyncProperty(
    fc.oneof(prose, log, records, anyJson),
    intent,
    budget,
    async (content, question, tokenBudget) => {
      const view = await getViewOrSkip(content, question, tokenBudget);
      expect(countTokens(view)).toBeLessThanOrEqual(tokenBudget);
      expect(view.isWellFormed()).toBe(true);
      expect(view.includes('\ufffd') && !JSON.stringify(content).includes('\ufffd')).toBe(false);
    },
  );
  await fc.assert(property, { ...RUN_PARAMETERS, numRuns: 2 * RUN_PARAMETERS.numRuns });
});

test('every excerpt of a text view is a substring of the original', async () => {
  let quotedCount = 0;
  const property = fc.asyncProperty(fc.oneof(prose, log), intent, budget, async (text, question, tokenBudget) => {
    const lines = getBodyLines(await getViewOrSkip(text, question, tokenBudget)).filter(
      (line) => !line.startsWith('[⋯] line '),
    );
    const fragments = lines.flatMap((line) => line.split('[⋯]')).map((fragment) => fragment.trim());
    quotedCount += fragments.length;
    expect(fragments.filter((fragment) => !text.includes(fragment))).toEqual([]);
  });
  await fc.assert(property, RUN_PARAMETERS);
  expect(quotedCount).toBeGreaterThan(RUN_PARAMETERS.numRuns);
});

test('every cell of a row is a substring of a value of its record', async () => {
  let quotedCount = 0;
  const property = fc.asyncProperty(records, intent, budget, async (rows, question, tokenBudget) => {
    const flatRows = rows.map(({ id, title, state, body }) => ({ id, title, state, body }));
    for (const line of getBodyLines(await getViewOrSkip(flatRows, question, tokenBudget))) {
      const [, index, cells] = /^\[(\d+)\] (.*)/.exec(line) ?? [];
      if (cells === undefined) continue;
      const values = Object.values(flatRows[Number(index)]!).map(String);
      for (const cell of cells.split(' | ').map((cellText) => cellText.replace(/^(?:id|title|state|body): /, ''))) {
        const fragments = (cell.startsWith('"') ? (JSON.parse(cell) as string) : cell).split('[⋯]');
        quotedCount += fragments.length;
        expect(fragments.filter((fragment) => !values.some((value) => value.includes(fragment.trim())))).toEqual([]);
      }
    }
  });
  await fc.assert(property, RUN_PARAMETERS);
  expect(quotedCount).toBeGreaterThan(RUN_PARAMETERS.numRuns);
});

test('the concatenated pages equal the original', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom('😀', 'a', '\r\n', '窑'), { minLength: 1, maxLength: 7 }),
    async (units) => {
      const text = units.join('').repeat(70_000);
      const pages = [];
      for (let page = 1, pageCount = 1; page <= pageCount; page++) {
        const reply = await runQuery(text, { page });
        pageCount = reply.page!.of;
        pages.push(reply.blocks[1]!);
      }
      expect(pages.join('') === text).toBe(true);
      expect(pages.every((page) => page.isWellFormed())).toBe(true);
    },
  );
  await fc.assert(property, { ...RUN_PARAMETERS, numRuns: 15 });
});

test(
  'a query with arbitrary arguments returns a result or an error reply, and never throws',
  { tags: 'slow' },
  async () => {
    const text = fc.oneof(
      fc.string(),
      fc.constantFrom(
        'id',
        '-id',
        'tags.name',
        '*',
        "state = 'open'",
        "id > 3 AND title REGEXP 'k.l+n'",
        'body IS NULL',
        '3-9',
        'all',
      ),
    );
    const options = {
      intent: text,
      match: text,
      sql: fc
        .array(text, { maxLength: 3 })
        .map(
          ([columns = '*', ...conditions]) =>
            `SELECT ${columns} FROM result${conditions.length > 0 ? ' WHERE ' : ''}${conditions.join(' OR ')}`,
        ),
      lines: text,
      offset: fc.integer({ min: -1, max: 99 }),
    };
    const optionSubset = fc.tuple(fc.record(options), fc.subarray(Object.keys(options), { maxLength: 3 }));
    const property = fc.asyncProperty(
      fc.oneof(prose, log, records, anyJson),
      optionSubset,
      async (content, [allOptions, names]) => {
        const reply = await runQuery(
          content,
          Object.fromEntries(Object.entries(allOptions).filter(([name]) => names.includes(name))),
        );
        expect(reply.text).toMatch(/^\[winnow wn_test1234\] /);
      },
    );
    await fc.assert(property, { ...RUN_PARAMETERS, numRuns: 3 * RUN_PARAMETERS.numRuns });
  },
);
