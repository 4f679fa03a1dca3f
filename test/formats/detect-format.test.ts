import { describe, expect, it } from 'vitest';
import { Kind } from '../../src-core/formats/document.ts';
import { parseDocument } from '../../src-core/formats/parse-document.ts';
import { getRecords, getTexts, parseText } from './document-helpers.ts';

const EXAMPLE = '```hcl\nresource "shop" "main" {\n  name = "tea"\n  hours = {\n    open = 9\n  }\n}\n```\n';
const TABLE = `| Shop | Sales |\n|---|---|\n${'| Harbour | 1,200 |\n'.repeat(30)}`;

describe('format detection', () => {
  it.each([
    ['front matter', `---\nlayout: "shop"\n---\n\n# shop\n\n`, ''],
    ['an introduction', 'Manages a shop.\nIt needs an owner.\n\nSee the guide.\n\nOr the examples.\n\n', ''],
    ['indented fences', 'Manages a shop.\n\n', '    '],
    ['HTML tags', '<p align="center"><img src="shop.png"/></p>\n\n', ''],
  ])('detects a manual with %s and mostly code as Markdown', (_, opening, indent) => {
    const document = parseText(
      opening + `## Example\n\n1. Write:\n\n${EXAMPLE.replace(/^(?=.)/gm, indent)}\n`.repeat(20),
    );
    expect(document.format).toBe('Markdown');
    expect(getTexts(document, Kind.Section).filter((text) => text === '## Example')).toHaveLength(20);
  });

  it('detects code with Markdown in a docstring as code', () => {
    const docstring = `"""Shops.\n\n## Use\n\n${EXAMPLE}\n## Limits\n\nNone.\n"""\n`;
    expect(parseText(docstring + 'def open_shop():\n    return Shop(1)\n\n'.repeat(5)).format).toBe('source code');
  });

  it.each(['', 'Found 30 shops, unsorted:\n\n', 'Shops, by sales\n\n## All, so far\n\n'])(
    'splits a Markdown table with thousands commas at its pipes after %j',
    (preamble) => {
      expect(getRecords(parseText(preamble + TABLE))).toEqual(
        Array.from({ length: 30 }, () => ({ Shop: 'Harbour', Sales: '1,200' })),
      );
    },
  );

  it('parses the columns of dpkg -l', () => {
    const text = `Desired=Unknown/Install
|/ Err?=(none)/Reinst-required
||/ Name     Version Description
+++-========-=======-==================
ii  tea      1:2.0-1 brews tea | coffee
rc  long-jam 3.14.15 spreads, thickly
`;
    expect(getRecords(parseText(text))).toEqual([
      { Status: 'ii', Name: 'tea', Version: '1:2.0-1', Description: 'brews tea | coffee' },
      { Status: 'rc', Name: 'long-jam', Version: '3.14.15', Description: 'spreads, thickly' },
    ]);
  });

  it.each([
    [{}, 'text'],
    [{ name: 'https://example.org/a.csv?page=2' }, 'CSV'],
    [{ name: 'report://7', mimeType: 'Text/CSV; charset=utf-8' }, 'CSV'],
    [{ name: 'a.py', mimeType: 'text/csv' }, 'CSV'],
    [{ name: 'a.csv', mimeType: 'text/plain' }, 'CSV'],
    [{ name: 'https://example.rs' }, 'text'],
  ])('decides an ambiguous text by the hint %j', (hint, format) => {
    expect(parseDocument({ text: 'item,count\ntea,3', blockStarts: [0], ...hint }).format).toBe(format);
  });
});
