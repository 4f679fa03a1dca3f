import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { editDefinition } from '../../../src-core/relay/definitions/definition.ts';
import { scanToolList } from '../../../src-core/relay/definitions/raw-definitions.ts';
import { removeIndentation, summarizeDescription } from '../../../src-core/relay/definitions/descriptions.ts';
import { abbreviateSchema, compactSchema } from '../../../src-core/relay/definitions/schemas.ts';
import { compareSchemas, schemaArbitrary } from './schema-arbitraries.ts';

const SEED = 1709;

const scanDefinition = (text: string) => scanToolList(Buffer.from(`{"result":{"tools":[${text}]}}`)).definitions[0]!;

test('a compacted schema accepts the same arguments, and an abbreviated one accepts them too', async () => {
  const counts = { valid: 0, invalid: 0, shortened: 0 };
  const property = fc.property(schemaArbitrary, fc.integer({ min: 1, max: 3 }), async (original, maxDepth) => {
    const compact = compactSchema(original, 'tool');
    const brief = abbreviateSchema(compact, maxDepth);
    const { validCount, invalidCount, disagreements } = await compareSchemas({ original, compact, brief }, 25, SEED);
    expect(disagreements).toEqual([]);
    counts.valid += validCount;
    counts.invalid += invalidCount;
    counts.shortened += Number(JSON.stringify(compact).length < JSON.stringify(original).length);
  });
  await fc.assert(property, { seed: SEED, numRuns: 400 });
  expect(Math.min(counts.valid, counts.invalid)).toBeGreaterThan(2000);
  expect(counts.shortened).toBeGreaterThan(200);
});

test('compaction removes unreachable definitions, generated titles and neutral keywords', () => {
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'get_noteArguments',
    type: 'object',
    properties: {
      note_id: { title: 'Note Id', type: 'string', default: null },
      title: { title: 'Heading of the note', const: { title: '', default: null } },
      tree: { $ref: '#/$defs/Tree' },
      labels: { type: 'object', additionalProperties: true },
    },
    required: [],
    additionalProperties: true,
    $defs: { Tree: { items: { $ref: '#/$defs/Tree' } }, Unused: { $ref: '#/$defs/AlsoUnused' }, AlsoUnused: {} },
  };
  expect(compactSchema(schema, 'get_note')).toEqual({
    type: 'object',
    properties: { ...schema.properties, note_id: { type: 'string' } },
    $defs: { Tree: schema.$defs.Tree },
  });
});

test.each([
  ['an anchor', { properties: { a: { $ref: '#item' } }, $defs: { Item: { $anchor: 'item' } } }],
  ['an escaped pointer', { properties: { a: { $ref: '#/$defs/a~1b' } }, $defs: { 'a/b': {} } }],
  ['a draft 7 tuple', { $schema: 'http://json-schema.org/draft-07/schema#', properties: { a: { items: [{}] } } }],
])('compaction keeps a schema with %s', (_title, schema) => {
  expect(compactSchema(schema, 'tool')).toEqual(schema);
});

test('abbreviation inlines references, and ends at maxDepth and in a cycle', () => {
  const node = { type: 'object', description: 'A node of the tree', properties: { next: { $ref: '#/$defs/Node' } } };
  const order = { type: 'string', enum: ['asc', 'desc'] };
  const schema = {
    type: 'object',
    properties: { order: { ...order, default: 'asc' }, node: { $ref: '#/$defs/Node' }, loop: { $ref: '#/$defs/Loop' } },
    required: ['order'],
    $defs: { Node: node, Loop: { $ref: '#/$defs/Loop' } },
  };
  expect(abbreviateSchema(schema, 2)).toEqual({
    type: 'object',
    properties: { order, node: { type: 'object', properties: { next: { type: 'object' } } }, loop: {} },
    required: ['order'],
  });
});

test('a number that JSON.parse would round keeps its digits', () => {
  const text = '{"name":"a","inputSchema":{"required":[],"properties":{"id":{"enum":[9007199254740993,1e999]}}}}';
  expect(
    editDefinition(scanDefinition(text), JSON.parse(text), { mode: 'compact', canModify: false, gainsIntent: false })
      .text,
  ).toBe(text.replace('"required":[],', ''));
});

test('a schema nested beyond the call stack is listed unchanged', () => {
  const text = `{"name":"a","inputSchema":${'{"items":'.repeat(50_000)}{}${'}'.repeat(50_000)}}`;
  expect(
    editDefinition(scanDefinition(text), JSON.parse(text), { mode: 'brief', canModify: false, gainsIntent: false }),
  ).toEqual({
    text,
  });
});

test.each([
  ['Reads it.\n\n    Example:\n      key: 1\n    ', 'Reads it.\n\nExample:\n  key: 1'],
  ['\n    Reads it.\n      - a\n  ', 'Reads it.\n  - a'],
  ['rules:\n  - a\n  - b', 'rules:\n  - a\n  - b'],
])('removeIndentation(%j)', (text, expected) => {
  expect(removeIndentation(text)).toBe(expected);
});

test.each([
  ['Reads a note. Then more.', 'Reads a note.'],
  ['Reads a note, e.g. Plan.md, from\nDropbox. Then more.', 'Reads a note, e.g. Plan.md, from Dropbox.'],
  ['Reads a note\nKnown errors:\n404', 'Reads a note'],
  ['📝 Goal\n  1. Reads a note.\n  2. Then more.', 'Reads a note.'],
  ['Reads a note. It is slow. Deprecated: use get_note.', 'Reads a note. Deprecated: use get_note.'],
  ['读取笔记。然后更多。', '读取笔记。'],
  ['Usage:', 'Usage:'],
])('summarizeDescription(%j)', (description, expected) => {
  expect(summarizeDescription(description)).toBe(expected);
});
