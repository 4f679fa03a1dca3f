import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTextDuplicate } from '../../src-core/engine-server/content.ts';
import { parseToolResult } from '../../src-core/engine-server/tool-result.ts';
import { decodePart } from '../../src-core/store/originals.ts';

const RUNS = { seed: 7, numRuns: 400 };
const parseResult = (result: unknown) => parseToolResult(Buffer.from(JSON.stringify({ id: 1, result })));

test('extracts the same texts as JSON.parse for any layout, and preserves all other members', async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...'"\\{}[],: \n\ud83dé日a'.split('')) }), { minLength: 1 });
  await fc.assert(
    fc.property(texts, fc.jsonValue(), fc.constantFrom('', ' ', '\t'), (blocks, other, indent) => {
      const content = blocks.map((text) => ({ other, text, type: 'text' }));
      const line = JSON.stringify({ other, result: { _meta: other, content }, id: 'x' }, null, indent);
      const result = parseToolResult(Buffer.from(line))!;
      expect(result.parts.map(decodePart)).toEqual(blocks);
      const expected = JSON.parse(line);
      expected.result.content = [{ ...expected.result.content[0], text: 'view' }];
      expect(JSON.parse(result.rewrite(['view'], 'wn_00000000'))).toEqual(expected);
    }),
    RUNS,
  );
});

test('throws SyntaxError for a truncated line, and no other error for a corrupted one', async () => {
  const line = '{"id":1,"result":{"content":[{"type":"text","text":"a\\"b"}],"structuredContent":{"a":[1,{}]}}}';
  for (let end = 0; end < line.length; end++) {
    expect(() => parseToolResult(Buffer.from(line.slice(0, end)))).toThrow(SyntaxError);
  }
  await fc.assert(
    fc.property(fc.nat(line.length), fc.constantFrom(...'"\\{}[],: '.split(''), ''), (index, character) => {
      try {
        parseToolResult(Buffer.from(line.slice(0, index) + character + line.slice(index + 1)));
        return true;
      } catch (error) {
        return error instanceof SyntaxError;
      }
    }),
    RUNS,
  );
});

test('a value nested a million deep does not overflow the stack', () => {
  const deep = '['.repeat(1e6) + ']'.repeat(1e6);
  const result = parseToolResult(Buffer.from(`{"result":{"_meta":${deep},"content":[{"type":"text","text":"a"}]}}`));
  expect(result?.parts.map(decodePart)).toEqual(['a']);
});

test.each([
  ['an interim result', { resultType: 'input_required', content: [{ type: 'text', text: 'a' }] }],
  ['an image', { content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }] }],
  ['a binary resource', { content: [{ type: 'resource', resource: { uri: 'file:///a', blob: 'AAAA' } }] }],
  ['a page for the client', { content: [{ type: 'resource', resource: { uri: 'ui://a', text: '<p>' } }] }],
  ['text for the user alone', { content: [{ type: 'text', text: 'a', annotations: { audience: ['user'] } }] }],
  ['content that is no list', { content: 'a' }],
  ['nothing', null],
])('%s has no text to filter', (_, result) => {
  expect(parseResult(result)).toBeUndefined();
});

test.each([
  ['indented', '{"a":[1,"b c"]}', ['{\n  "a": [1, "b c"]\n}'], true],
  ['under one key', '{"result":[1,2]}', ['[1, 2]'], true],
  ['a block for each element', '{"result":[{"a":1},{"a":2}]}', ['{"a": 1}', '{"a": 2}'], true],
  ['in another order', '{"a":1,"b":2}', ['{"b":2,"a":1}'], true],
  ['with a field more', '{"a":1,"next":"p2"}', ['{"a":1}'], false],
  ['with other spaces in a string', '{"a":"bc"}', ['{"a":"b c"}'], false],
  ['beside empty text', '{"a":1}', [''], false],
])('structuredContent %s', (_, json, blocks, isRepeat) => {
  expect(isTextDuplicate(json, blocks)).toBe(isRepeat);
});
