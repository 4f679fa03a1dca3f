import { describe, expect, it } from 'vitest';
import { Kind, getNodeText } from '../../src-core/formats/document.ts';
import { findNodes, formatOutline, parseText, parseBlocks, getRecords } from './document-helpers.ts';
import { SAMPLES } from './samples.ts';

describe('parseDocument', () => {
  it.each(Object.entries(SAMPLES))('detects %s without a file name', (format, text) => {
    expect(parseText(text).format).toBe(format);
  });

  it('detects the format from the content when the extension is wrong', () => {
    expect(parseText(SAMPLES.JSON, 'data.csv').format).toBe('JSON');
    expect(parseText(SAMPLES.log, 'data.json').format).toBe('log');
  });

  it.each(['', ' \n\n'])('parses %j as an empty document', (text) => {
    expect(parseText(text).size).toBe(1);
  });

  it('parses each concatenated file in its own format, and pins an error line', () => {
    const document = parseText(SAMPLES.files);
    expect(formatOutline(document)).toEqual([
      'Section /shop/a.json:',
      '  Object',
      '    a: Literal 1',
      'Passage /shop/gone.txt: Error - ENOENT: no such file',
      'Section /shop/b.md:',
      '  Section # B',
      '    Passage Text.',
    ]);
    expect(document.pinned.map((node) => getNodeText(document, node))).toEqual([expect.stringContaining('gone.txt')]);
  });

  it('parses text blocks separately, in Sections named by resource URI', () => {
    expect(formatOutline(parseBlocks(['file:///a.yaml', 'a: 1\n', 'file:///b.txt', 'Plain words.']))).toEqual([
      'Section file:///a.yaml',
      '  Object',
      '    a: Literal 1',
      'Section file:///b.txt',
      '  Passage Plain words.',
    ]);
  });

  it('parses one block per record as one Array', () => {
    const document = parseBlocks(['{\n  "id": 1\n}', '{\n  "id": 2\n}']);
    expect(document.kind[1]).toBe(Kind.Array);
    expect(getRecords(document)).toEqual([{ id: '1' }, { id: '2' }]);
  });
});

describe('nesting', () => {
  const createIndentedLines = (depth: number, line: string) =>
    Array.from({ length: depth }, (_, level) => '  '.repeat(level) + line).join('\n');
  const nested = {
    JSON: (depth: number) => `${'{"a":'.repeat(depth)}"needle"${'}'.repeat(depth)}`,
    XML: (depth: number) => `${'<k>'.repeat(depth)}<v>needle</v>${'</k>'.repeat(depth)}`,
    YAML: (depth: number) => `${createIndentedLines(depth, 'a:')} needle`,
  };

  it.each(Object.entries(nested))('%s is structured up to MAX_DEPTH, and is text beyond it', (format, createText) => {
    expect(findNodes(parseText(createText(250)), Kind.Object)).toHaveLength(250);
    const deep = parseText(createText(format === 'YAML' ? 1000 : 100_000));
    expect(deep.format).not.toBe(format);
    expect(deep.text).toContain('needle');
  });

  it.each([
    ['HTML', `<html>${'<div>'.repeat(100_000)}needle`],
    ['a list', `# List\n\n${createIndentedLines(400, '- item')} needle`],
    ['a snapshot', `${createIndentedLines(400, '- generic [ref=e1]:')} needle`],
    [
      'a list that ends in a table',
      `# List\n\n${createIndentedLines(400, '- item')}\n${' '.repeat(810)}|a|b|\n|--|--|\n|needle|2|`,
    ],
  ])('%s keeps its deepest text', (_, text) => {
    expect(parseText(text).text).toContain('needle');
  });
});
