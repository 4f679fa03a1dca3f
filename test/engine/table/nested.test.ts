import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDocument } from '../../../src-core/engine/lazy-document.ts';
import { renderRecordTables } from '../../../src-core/engine/table/record-tables.ts';
import { getViewText, runQuery, createServerLog, createArray } from '../fixtures.ts';

const PROPERTY_OPTIONS = { seed: 11, endOnFailure: true, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const LEAF = '@leaf';
const key = fc.constantFrom('name', 'id', 'children', 'items', 'a', 'b', 'a.b', '', 'x | y', '2024');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constant(LEAF),
    fc.constantFrom(LEAF, null, '', [], {}, 'same'),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(key, tie('value'), { maxKeys: 5 }),
    fc.array(fc.record({ name: fc.constant(LEAF), children: tie('value'), id: tie('value') }), { maxLength: 3 }),
  ),
}));

/** Replaces each leaf with a unique value. */
function assignUniqueLeaves(content: unknown) {
  const leaves: string[] = [];
  const text = JSON.stringify(content).replaceAll(LEAF, () => leaves[leaves.push(`v${10_000 + leaves.length}`) - 1]!);
  return { leaves, schema: openDocument({ text, blockStarts: [0] }).getSchema() };
}

test('tables contain every value for any split into replies', async () => {
  const content = fc.oneof(fc.array(value, { minLength: 4, maxLength: 12 }), fc.dictionary(key, value, { minKeys: 3 }));
  let checkedCount = 0;
  const property = fc.property(
    content,
    fc.nat(),
    fc.array(fc.nat(), { maxLength: 3 }),
    (input, listIndex, splitIndexes) => {
      const { leaves, schema } = assignUniqueLeaves(input);
      const lists = schema.paths.all.filter(({ isItem, nodes }) => isItem && nodes.length > 0);
      fc.pre(lists.length > 0);
      const { nodes } = lists[listIndex % lists.length]!;
      const bounds = [
        ...new Set([0, ...splitIndexes.map((splitIndex) => nodes[splitIndex % nodes.length]!), schema.document.size]),
      ].sort((a, b) => a - b);
      const replies = bounds.slice(1).map((end, index) => renderRecordTables(schema, { start: bounds[index]!, end }));
      const text = replies.flatMap(({ lines }) => lines).join('\n');
      expect(leaves.filter((leaf) => !text.includes(leaf))).toEqual([]);
      checkedCount += leaves.length;
    },
  );
  await fc.assert(property, PROPERTY_OPTIONS);
  expect(checkedCount).toBeGreaterThan(PROPERTY_OPTIONS.numRuns);
});

async function fetchAllReplies(content: unknown) {
  const replies = [(await runQuery(content, { intent: 'all' })).text];
  for (let next; (next = /offset (\d+)/.exec(replies.at(-1)!.split('\n')[0]!));)
    replies.push((await runQuery(content, { intent: 'all', offset: Number(next[1]) })).text);
  expect(replies.length).toBeGreaterThan(1);
  return replies;
}

const names = createArray(16_000, (index) => `member-${100_000 + index}-${(index * 7919) % 1000}`);

test.each([
  ['one group of a list of groups', [{ members: names.map((name) => ({ name })), team: 'red' }], 'team = red'],
  ['a list of scalars', { names, cursor: 'abc' }, 'cursor = abc'],
  ['a map', { byName: Object.fromEntries(names.map((name) => [name, { seen: true }])), cursor: 'abc' }, 'cursor = abc'],
  ['a tree', [{ type: 'folder', children: names.map((name) => ({ type: 'file', name })), name: 'top' }], 'top'],
])('successive replies cover %s', async (_name, content, expectedField) => {
  const text = (await fetchAllReplies(content)).join('\n');
  expect(text.match(/member-\d+-\d+/g)).toEqual(names);
  expect(text).toContain(expectedField);
});

test('a log inside a field is compacted, with its sibling fields', async () => {
  const table = await getViewText({ command: 'serve', stdout: createServerLog(), exitCode: 3 }, 'all');
  expect(table).toContain('(×585)');
  expect(table).toContain('command: "serve"');
  expect(table).toContain('exitCode: 3');
});

test('keys and values that resemble table syntax are quoted', async () => {
  const rows = createArray(200, (index) => ({
    note: `## part ${index % 90}`,
    'a | b': index,
    'c.d': index * 2,
    c: { d: index * 3 },
  }));
  const { text } = await runQuery(rows, { intent: 'all' });
  expect(text).toContain('Columns: note | "a | b" | c.d | c.d (2)');
  expect(text.match(/^## /gm)).toHaveLength(1);
});
