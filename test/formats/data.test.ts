import { parseEvents } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { streamYamlEvents } from '../../src-core/formats/data/yaml-events.ts';
import { Kind, getNodeText } from '../../src-core/formats/document.ts';
import {
  findNodes,
  formatOutline,
  parseText,
  parseValue,
  getRecords,
  getSourceText,
  getTexts,
} from './document-helpers.ts';
import { SAMPLES } from './samples.ts';

const LONG_MARKDOWN = `# Notes\n\n${'A "quoted" sentence about tea.\n\n'.repeat(100)}## End\n\nThe last words.`;

describe('JSON', () => {
  it('preserves the spelling of numbers, and parses JSON inside strings', () => {
    expect(formatOutline(parseText(SAMPLES.JSON))).toEqual([
      'Object',
      '  total: Literal 2',
      '  items: Array',
      '    Object',
      '      id: Literal 9007199254740993',
      '      name: String Zoë 😀',
      '      tags: Array',
      '        String a',
      '        String b',
      '    Object',
      '      id: Literal 2',
      '      body: Object',
      '        inner: Array',
      '          Literal 1',
      '          Object',
      '            deep: String say "hi"',
      '      gone: Literal null',
    ]);
  });

  it('parses a large string as an embedded document, with spans in the escaped source', () => {
    const document = parseText(JSON.stringify({ path: 'notes.md', content: LONG_MARKDOWN }));
    expect(formatOutline(document).slice(2, 4)).toEqual(['  content: Section', '    Section # Notes']);
    const passages = findNodes(document, Kind.Passage);
    expect(getSourceText(document, passages[50]!)).toBe(String.raw`A \"quoted\" sentence about tea.`);
    expect(getSourceText(document, passages.at(-1)!)).toBe('The last words.');
  });

  it('keeps the prose around a value', () => {
    const document = parseText(`Found 1 user:\n${SAMPLES.JSON}\nNext cursor: abc`);
    expect(document.format).toBe('JSON');
    expect(getTexts(document, Kind.Passage)).toEqual(['Found 1 user:', 'Next cursor: abc']);
  });

  it('parses JSON Lines as one Array, and keeps a truncated line as text', () => {
    const document = parseText(`${SAMPLES['JSON Lines']}{"level":"cut\n${SAMPLES['JSON Lines']}`);
    expect(getRecords(document).map(({ n }) => n)).toEqual(['1', '2', '3', '1', '2', '3']);
    expect(getTexts(document, Kind.Passage)).toEqual(['{"level":"cut']);
  });
});

describe('YAML', () => {
  it('keeps comments, anchors and tags', () => {
    expect(formatOutline(parseText(SAMPLES.YAML))).toEqual([
      'Object',
      '  #comment: String # Services',
      '  defaults: Object',
      '    #anchor: String &base',
      '    retries: Literal 3',
      '    #comment: String # at most',
      '  services: Array',
      '    Object',
      '      name: String api',
      '      <<: String *base',
      '      ports: Array',
      '        Literal 80',
      '        String 443',
      '      retries: Literal 3',
      '    Object',
      '      name: String worker',
      '      script: String make\nmake test',
      '      role: String !Ref Worker',
    ]);
  });

  it('parses multiple documents as one Array', () => {
    expect(formatOutline(parseText('---\nkind: Pod\n---\nkind: Job\n', 'all.yaml'))).toEqual([
      'Array',
      '  Object',
      '    kind: String Pod',
      '  Object',
      '    kind: String Job',
    ]);
    expect(formatOutline(parseText('# One\n---\nkind: Pod\n', 'one.yaml'))[0]).toBe('Object');
  });

  it('expands an alias of a collection or of a long scalar', () => {
    const note = 'word '.repeat(40).trim();
    expect(parseValue(`a: &ports [80, 443]\nb: *ports\nc: &note ${note}\nd: *note\n`, 'a.yaml')).toMatchObject({
      b: [80, 443],
      d: note,
    });
  });

  it('merges with precedence to own keys, then to the earlier alias, also through another merge', () => {
    const text = `base: &base {zone: a, tier: low, limits: {cpu: 1}}
large: &large
  <<: *base
  tier: high
other: &other {zone: b, tier: mid, owner: ops}
job:
  limits: {cpu: 4}
  <<: [*large, *other]
  name: sync
`;
    expect(parseValue(text, 'a.yaml')).toHaveProperty('job', {
      '<<': ['*large', '*other'],
      limits: { cpu: 4 },
      name: 'sync',
      tier: 'high',
      zone: 'a',
      owner: 'ops',
    });
  });

  it('gives an inherited value the span of its alias', () => {
    const document = parseText('a: &a {x: 1}\nb:\n  <<: *a\n', 'a.yaml');
    expect(getSourceText(document, document.size - 1)).toBe('*a');
  });

  it('does not expand a recursive alias', () => {
    expect(parseValue('a: &a\n  self: *a\n', 'a.yaml')).toHaveProperty('a.self', '*a');
  });

  it('bounds exponential expansion, and adds a note', () => {
    const levels = Array.from({ length: 60 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`);
    const document = parseText(['k0: &k0 [x]', ...levels].join('\n'), 'a.yaml');
    expect(document.size).toBeLessThan(70_000);
    expect(document.notes).toEqual([expect.stringContaining('too large to expand')]);
  });

  it('yields the same events for every chunk length', () => {
    const text = `${SAMPLES.YAML}list:\n- - a\n  - b\n- "two\n  lines"\n- |\n- {a: 1,\n  b: 2}\n-\n  x: >\n    y: z\n---\n- a\n- b\n`;
    for (let length = 1; length < text.length; length++)
      expect([...streamYamlEvents(text, length)].flat()).toEqual(parseEvents(text, {}));
    expect([...streamYamlEvents(text, 20)].length).toBeGreaterThan(5);
  });

  it('rolls back to text on a syntax error in the last chunk', () => {
    const document = parseText(`items:\n${'  - name: tea\n'.repeat(5000)}  - name: "open\n`, 'a.yaml');
    expect(document.format).not.toBe('YAML');
    expect(findNodes(document, Kind.Object)).toEqual([]);
    expect(document.keys).toEqual([]);
    expect(getNodeText(document, 1)).toMatch(/^items:/);
  });
});

describe('XML', () => {
  it('parses attributes and child elements as fields, allowing duplicate keys', () => {
    expect(formatOutline(parseText(SAMPLES.XML))).toEqual([
      'shop: Object',
      '  open: String yes',
      '  #comment: String stock',
      '  item: Object',
      '    id: String 1',
      '    #text: String Tea & cake',
      '  item: Object',
      '    id: String 2',
      '    name: String <b>Jam</b>',
      '    sold: Literal <sold/>',
    ]);
  });

  it('parses an element with only white space as empty', () => {
    expect(formatOutline(parseText('<?xml version="1.0"?><a><b>\n\t</b><c></c></a>'))).toEqual([
      'a: Object',
      '  b: String',
      '  c: String',
    ]);
  });

  it('never expands an entity that the document declares', () => {
    const document = parseText('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a><b>&e;</b></a>');
    expect(getTexts(document, Kind.String)).toEqual(['&e;']);
  });

  it.each(['<shop><item>Tea</shop>', '<shop><item>Tea</item>', '<?php echo $tea; ?>'])('%s is text', (text) => {
    expect(parseText(text).text).toContain(text);
  });
});
