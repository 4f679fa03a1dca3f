import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  appendElement,
  listRawElements,
  findRawValue,
  removeMember,
  setMember,
} from '../../src-core/jsonrpc/json-edits.ts';
import { scanSpans, scanValidPrefix } from '../../src-core/jsonrpc/json-spans.ts';
import { getMessageEdges, parseEnvelope } from '../../src-core/jsonrpc/messages.ts';

const PROPERTY_OPTIONS = { seed: 11, numRuns: 500 };
const syntaxString = fc.string({
  unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', ':', ' ', 'id', '1', '😀', '\n'),
});
const jsonValue = fc.oneof(
  fc.jsonValue({ maxDepth: 3 }),
  syntaxString,
  fc.dictionary(syntaxString, syntaxString, { maxKeys: 3 }),
);
const indent = fc.constantFrom('', ' ', '\t\r');

test('each edit equals the same edit of the parsed value', async () => {
  const object = fc.dictionary(syntaxString, jsonValue, { maxKeys: 5 });
  const property = fc.property(
    object,
    syntaxString,
    jsonValue,
    fc.nat(),
    indent,
    (inner, newKey, value, keyIndex, space) => {
      const text = JSON.stringify({ before: inner, inner, list: Object.values(inner) }, null, space);
      const key = [...Object.keys(inner), newKey][keyIndex % (Object.keys(inner).length + 1)]!;
      const valueJson = JSON.stringify(value);
      const [set, removed, appended] = [JSON.parse(text), JSON.parse(text), JSON.parse(text)];
      set.inner[key] = JSON.parse(valueJson);
      delete removed.inner[key];
      appended.list.push(JSON.parse(valueJson));
      expect(JSON.parse(setMember(text, ['inner'], key, valueJson))).toEqual(set);
      expect(JSON.parse(removeMember(text, ['inner'], key))).toEqual(removed);
      expect(JSON.parse(appendElement(text, ['list'], valueJson))).toEqual(appended);
      expect(setMember(Buffer.from(text), ['inner'], key, valueJson).toString()).toBe(
        setMember(text, ['inner'], key, valueJson),
      );
      expect(listRawElements(text, ['list']).map((element) => JSON.parse(element))).toEqual(JSON.parse(text).list);
      expect(removeMember(setMember(text, ['inner'], 'new', valueJson), ['inner'], 'new')).toBe(text);
    },
  );
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('preserves all other bytes, and finds an escaped or repeated key', () => {
  const text = '{ "a": 9007199254740993, "int\\u0065nt": 1,  "b": 1.0e2, "intent": "x", "c": "\\u00e9" }';
  expect(removeMember(text, [], 'intent')).toBe('{ "a": 9007199254740993, "b": 1.0e2, "c": "\\u00e9" }');
  expect(findRawValue(text, ['intent'])).toBe('"x"');
});

test('invalid JSON throws no exception and yields no span past its end', async () => {
  const property = fc.property(fc.constantFrom('{"id":', '[', '{', ''), syntaxString, (start, rest) => {
    const text = start + rest;
    parseEnvelope(getMessageEdges(Buffer.from(text)));
    removeMember(setMember(text, [], 'id', '1'), [], 'id');
    const bytes = Buffer.from(text);
    const { children } = scanValidPrefix(bytes, {});
    expect(children.filter(({ end }) => end > bytes.length && end !== Infinity)).toEqual([]);
  });
  await fc.assert(property, { ...PROPERTY_OPTIONS, numRuns: 5000 });
});

test('parseEnvelope reads the id from the head or tail, never from the result', async () => {
  const ids = fc.oneof(fc.integer(), syntaxString);
  const orders = fc.shuffledSubarray(['jsonrpc', 'id', 'result'], { minLength: 3 });
  const property = fc.property(ids, jsonValue, orders, indent, (id, value, order, space) => {
    const members: any = {
      jsonrpc: '2.0',
      id,
      result: { id: -1, padding: 'x'.repeat(3000), last: { value, a: 1, id: 0.5 } },
    };
    const line = JSON.stringify(Object.fromEntries(order.map((key) => [key, members[key]])), null, space);
    expect(parseEnvelope(getMessageEdges(Buffer.from(line)))).toEqual({ id: JSON.stringify(id), isReply: true });
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('finds the end of a long string at any offset of its escapes', async () => {
  const part = fc.tuple(fc.integer({ min: 8183, max: 8198 }), fc.string({ unit: fc.constantFrom('"', '\\', 'é') }));
  const property = fc.property(fc.array(part, { maxLength: 4 }), (parts) => {
    const value = parts.map(([length, suffix]) => 'x'.repeat(length) + suffix).join('');
    const text = JSON.stringify({ first: value, copy: value, nested: [value], last: 1 });
    expect(findRawValue(text, ['copy'])).toBe(JSON.stringify(value));
    expect(findRawValue(text, ['last'])).toBe('1');
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('scanSpans throws a SyntaxError for every truncation of a message', () => {
  const bytes = Buffer.from('{"id":12,"result":{"content":[{"text":"a\\"}"},7],"other":{"b":["}"]}}}');
  const paths = { result: { content: { '*': {} } } };
  expect(scanSpans(bytes, paths).end).toBe(bytes.length);
  for (let length = 0; length < bytes.length; length++) {
    expect(() => scanSpans(bytes.subarray(0, length), paths)).toThrow(SyntaxError);
  }
});
