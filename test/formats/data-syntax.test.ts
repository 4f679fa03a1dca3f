import { describe, expect, it } from 'vitest';
import { TRUNCATION_NOTE } from '../../src-core/formats/data/truncated-json.ts';
import { Kind } from '../../src-core/formats/document.ts';
import { createArray } from '../engine/fixtures.ts';
import { findNodes, getSourceText, getTexts, parseText, parseValue } from './document-helpers.ts';
import { DATA_SAMPLES } from './samples.ts';

const ITEMS = createArray(60, (id) => ({ id, name: `item ${id}` }));
const LIST = JSON.stringify(ITEMS);

describe('Python reprs', () => {
  it.each<[string, unknown]>([
    [`"O'Neil"`, "O'Neil"],
    ["Decimal('-1.50')", -1.5],
    ["UUID('12345678-aaaa')", '12345678-aaaa'],
    ['np.float64(2.5)', 2.5],
    ["Timestamp('2024-01-02 03:04:05+0000', tz='UTC')", '2024-01-02 03:04:05+0000'],
    ["b'plain'", 'plain'],
    ["(1, 'a')", [1, 'a']],
    ['(1,)', [1]],
    ['()', []],
    ["{'a', 'b'}", ['a', 'b']],
    ['frozenset({3})', [3]],
    ["{1: 'a', (2, 3): 'b', None: 'c'}", { 1: 'a', '(2, 3)': 'b', None: 'c' }],
    ["OrderedDict([('a', 1), ('b', [2])])", { a: 1, b: [2] }],
    ["OrderedDict({'a': 1})", { a: 1 }],
    ["RealDictRow([('a', 1)])", { a: 1 }],
    ["defaultdict(<class 'list'>, {'a': [1]})", { a: [1] }],
    ["User(id=1, home=Town(name='Oslo'))", { id: 1, home: { name: 'Oslo', '#type': 'Town' }, '#type': 'User' }],
    ["<Record id=1 name='a > b'>", { id: 1, name: 'a > b', '#type': 'Record' }],
    ["Row((7, 'x'), {'id': 0, 'name': 1})", { id: 7, name: 'x' }],
    ["<State.OPEN: 'open'>", 'open'],
  ])('parses %s', (repr, expected) => {
    expect(parseValue(`[{'field': ${repr}, 'last': 1}]`)).toEqual([{ field: expected, last: 1 }]);
  });

  it.each([
    'None',
    'True',
    String.raw`b'\x00\xff'`,
    'datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.timezone(datetime.timedelta(seconds=7200)))',
    'datetime.timedelta(days=1)',
    '<memory at 0x7f3a>',
    '<Level.HIGH: 3>',
    "ValueError('no )')",
  ])('keeps the spelling of %s', (repr) => {
    expect(parseValue(`[{'field': ${repr}}]`)).toEqual([{ field: repr }]);
  });

  it('gives a Decimal the span of its digits', () => {
    const document = parseText("[{'sum': Decimal('1.50')}]");
    expect(getSourceText(document, document.size - 1)).toBe('1.50');
  });

  it.each([
    ["{'id': 1}\n{'id': 2}", [{ id: 1 }, { id: 2 }]],
    [
      "(1, 'a')\n(2, 'b')",
      [
        [1, 'a'],
        [2, 'b'],
      ],
    ],
    ['Row(id=1)\nRow(id=2)', [1, 2].map((id) => ({ id, '#type': 'Row' }))],
  ])('parses one repr per line as a list', (text, expected) => {
    expect(parseValue(text)).toEqual(expected);
  });

  it.each(['(1) First point\n(2) Second point', 'print(a=1)\nprint(a=2)', 'Button(text=label)\nButton(text=title)'])(
    'leaves %j as text',
    (text) => expect(parseValue(text)).toBeUndefined(),
  );

  it('rejects wrappers that nest without bound', () => {
    expect(parseValue(`[${'UUID('.repeat(20_000)}`)).toBeUndefined();
  });
});

describe('TOON', () => {
  it('parses tables, nested columns, inline arrays, lists and keyed rows', () => {
    expect(parseValue(DATA_SAMPLES.TOON)).toEqual({
      name: 'shop',
      items: [
        { id: 1, owner: { name: 'Ada', age: 36 }, note: 'a, b' },
        { id: 2, owner: { name: 'Lin', age: 41 }, note: null },
      ],
      tags: ['x', 'y'],
      mixed: [{ id: 1, sizes: [3, 4] }, ['z']],
      stock: { tea: { count: 3 }, jam: { count: 4 } },
    });
  });

  it('keeps the spelling of numbers, and the text around the table', () => {
    const document = parseText('Found these.\n[2]{id}:\n  9007199254740993\n  1.50\n\nAsk for more.');
    expect(getTexts(document, Kind.Literal)).toEqual(['9007199254740993', '1.50']);
    expect(getTexts(document, Kind.Passage)).toEqual(['Found these.', 'Ask for more.']);
  });

  it('adds a note when rows are missing, and keeps an incomplete row as text', () => {
    const text = 'items[9]{id,name}:\n  1,a\n  2,b\n  3';
    expect(parseValue(text)).toEqual({
      items: [
        { id: 1, name: 'a' },
        { id: 2, name: 'b' },
      ],
    });
    expect(parseText(text).notes).toEqual([TRUNCATION_NOTE]);
  });

  it.each([
    'sshd[2]: accepted, closed\nsshd[2]: a, b',
    'items[2]{a,b}:\n  1,2,3\n  4,5',
    'stack[0]:\n  at main\n  at run',
  ])('rejects %j', (text) => expect(parseText(text).format).not.toBe('TOON'));
});

describe('JSON within other text', () => {
  it.each([
    ['a label with quotes', `Results for "tea" (page 1): ${LIST}`],
    ['prose on both sides', `The query returned ${LIST} in 4 ms.`],
    ['a tag', `<result>${LIST}</result>`],
    ['a fence', `Here are the items:\n\n\`\`\`json\n${JSON.stringify(ITEMS, null, 2)}\n\`\`\`\n\nDone.`],
    ['a JSON string', JSON.stringify(LIST)],
    ['a JSON string twice', JSON.stringify(JSON.stringify(JSON.stringify(ITEMS, null, 2)))],
  ])('finds the list in %s', (_, text) => {
    expect(parseValue(text)).toEqual(ITEMS);
    expect(parseText(text).notes).toEqual([]);
  });
});

describe('truncated JSON', () => {
  const head = LIST.slice(0, LIST.indexOf('item 50'));

  it.each([
    ['no marker', head],
    ['a marker with quotes', `${head}\n\n[Output truncated. Pass "offset" for the rest.]`],
    ['a label', `Items: ${head}…`],
    ['an ellipsis item', `${JSON.stringify(ITEMS.slice(0, 50)).slice(0, -1)}, ... 10 more]`],
    ['Python quotes', `${head.replaceAll('"', "'")}...`],
    ['an omitted middle', `${head}\n[... 9000 characters omitted ...]\n${LIST.slice(-800)}`],
    [
      'a cut last line',
      `${ITEMS.slice(0, 50)
        .map((item) => JSON.stringify(item))
        .join('\n')}\n{"id":50,"na`,
    ],
  ])('keeps the complete records with %s, and adds a note', (_, text) => {
    expect(parseValue(text)).toEqual(ITEMS.slice(0, 50));
    expect(parseText(text).notes).toEqual([TRUNCATION_NOTE]);
  });

  it('keeps the incomplete record as text', () => {
    expect(getTexts(parseText(`${head}ite [cut]`), Kind.Passage)).toEqual(['{"id":50,"name":"ite [cut]']);
  });

  it('keeps an item that contains the records', () => {
    expect(parseValue(`{"sheets":[{"name":"a","items":${head}`)).toEqual({
      sheets: [{ name: 'a', items: ITEMS.slice(0, 50) }],
    });
  });

  it('parses the JSON in a string that is cut', () => {
    const text = JSON.stringify({ result: JSON.stringify(ITEMS, null, 4) });
    const document = parseText(text.slice(0, text.indexOf('item 50')));
    expect(getTexts(document, Kind.Literal)).toEqual(createArray(50, String));
    expect(document.notes).toEqual([TRUNCATION_NOTE]);
  });

  it('leaves JSON with a syntax error in its middle as text', () => {
    const document = parseText(LIST.replace('"id":25', '"id" 25'));
    expect(findNodes(document, Kind.Object)).toEqual([]);
    expect(document.notes).toEqual([]);
  });
});

describe('base64', () => {
  const sentence = 'Zoë left the key under the mat?>>';
  const encode = (content: string | Uint8Array, encoding: BufferEncoding = 'base64') =>
    Buffer.from(content).toString(encoding);

  it.each([encode(sentence), encode(sentence, 'base64url'), encode(sentence).replace(/.{20}/g, '$&\n')])(
    'decodes %j and marks it',
    (content) => expect(parseValue({ content })).toEqual({ content: { '#base64-decoded': sentence } }),
  );

  it('decodes in YAML, and a whole result in its own format', () => {
    expect(parseValue(`body: ${encode(sentence)}\n`, 'a.yaml')).toEqual({ body: { '#base64-decoded': sentence } });
    expect(getTexts(parseText(encode(JSON.stringify(ITEMS, null, 2))), Kind.Literal)).toEqual(createArray(60, String));
  });

  it.each([
    ['data', encode(Uint8Array.from(createArray(3000, (index) => (index * 37) % 256)))],
    ['data', encode('cursor:v2:opaque-position')],
    ['nextCursor', encode(sentence.repeat(50))],
    ['label', encode(sentence)],
    ['content', 'InternationalizationSettings'],
    ['data', '3f786850e387550fdab836ed7e6dc881de23001b'],
  ])('does not decode a %s value that is binary, opaque or a word', (key, value) => {
    const document = parseText(JSON.stringify({ [key]: value }));
    expect(document.keys).toEqual([key]);
    expect(document.text.replaceAll('\n', '')).toBe(value);
  });
});
