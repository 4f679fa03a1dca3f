import { describe, expect, it } from 'vitest';
import { Kind, getNodeText } from '../../src-core/formats/document.ts';
import { MAX_LENGTH } from '../../src-core/formats/verbatim.ts';
import { findNodes, formatOutline, parseText, getRecords, getSourceText, getTexts } from './document-helpers.ts';
import { SAMPLES } from './samples.ts';

describe('prose', () => {
  it('nests Markdown under headings, lead-ins and items', () => {
    expect(formatOutline(parseText(SAMPLES.Markdown))).toEqual([
      'Section # Guide',
      '  Passage Read this first. It is short.',
      '  Section ## Options',
      '    Section You can set:',
      '      Section - `size`, in bytes',
      '        Passage   - at most 10',
      '      Passage - `mode`',
      '    Block ```sh\n# not a heading\nrun --fast\n```',
      '    Array',
      '      Object',
      '        Flag: String fast',
      '        Default: String off',
    ]);
  });

  it('parses a text of several chunks as the concatenation of its parts', () => {
    const part = `${SAMPLES.Markdown}\n1. Step\n\n    More on it.\n\n    - Detail\n\n`;
    expect(formatOutline(parseText(part.repeat(400)))).toEqual(
      Array.from({ length: 400 }, () => formatOutline(parseText(part))).flat(),
    );
  });

  it.each([997, 998, 999, 2500])('ends a fence of %i lines at its closing delimiter', (count) => {
    const document = parseText(`# One\n\n\`\`\`\n${'# a\n'.repeat(count)}\`\`\`\n# Two\n`);
    expect(getTexts(document, Kind.Section)).toEqual(['# One', '# Two']);
  });

  it('distinguishes indented prose from indented code', () => {
    expect(formatOutline(parseText('NAME\n       Brews tea.\n\n       • Green\n       • Black\n'))).toEqual([
      'Section NAME',
      '  Passage        Brews tea.',
      '  Passage        • Green',
      '  Passage        • Black',
    ]);
    expect(getTexts(parseText('# Use\n\n    brew\n', 'a.md'), Kind.Block)).toEqual(['    brew']);
    expect(getTexts(parseText('Write::\n\n  Title\n  =====\n', 'a.rst'), Kind.Block)).toEqual(['  Title\n  =====']);
  });

  it('nests underlined headings in the order of their styles', () => {
    expect(formatOutline(parseText(SAMPLES.text))).toEqual([
      'Section Brewing',
      '  Passage Boil the water. Wait a minute.',
      '  Section Serving',
      '    Passage Pour it.',
    ]);
  });

  it('creates one Passage per dialogue turn', () => {
    expect(getTexts(parseText('Ann: Is it ready?\nBo: Not yet,\nbut soon.\nAnn: Good.'), Kind.Passage)).toEqual([
      'Ann: Is it ready?',
      'Bo: Not yet,\nbut soon.',
      'Ann: Good.',
    ]);
  });

  it.each(['One short sentence. ', '这是一个句子。', '😀'])('splits a long line of %j at unit boundaries', (unit) => {
    const passages = getTexts(parseText(`x${unit.repeat(3000)}`), Kind.Passage);
    expect(Math.max(...passages.map(({ length }) => length))).toBeLessThanOrEqual(MAX_LENGTH[Kind.Passage]);
    expect(passages.every((passage) => passage.trim().endsWith(unit.trim()))).toBe(true);
    expect(passages.join('').replaceAll(' ', '')).toBe(`x${unit.repeat(3000)}`.replaceAll(' ', ''));
  });
});

describe('HTML', () => {
  it('nests the visible text under its headings, and appends the links', () => {
    const document = parseText(SAMPLES.HTML);
    expect(formatOutline(document).filter((line) => !/Object|String/.test(line))).toEqual([
      'Passage Menu',
      'Section Drinks',
      '  Passage Tea & coffee.',
      '  Section Prices',
      '    Array',
      '    Block brew  --hot',
      '    Passage Milk',
      '    Passage Sugar',
      'links: Section',
      '  Passage [coffee](/coffee)',
    ]);
    expect(getRecords(document)).toEqual([
      { Item: 'Tea', Price: '2' },
      { Item: 'Tea', Price: '3' },
    ]);
  });

  it('excludes text outside cells from the records of a table', () => {
    const document = parseText('<table><tr><th>a<th>b<tr>sold out<td>1<td>2</table>');
    expect(getRecords(document)).toEqual([{ a: '1', b: '2' }]);
    expect(getTexts(document, Kind.Passage)).toEqual(['sold out']);
  });

  it('keeps the source of a page that has only scripts', () => {
    expect(parseText('<!doctype html><script>start(42)</script>').text).toContain('start(42)');
  });
});

describe('logs', () => {
  it('keeps a Java trace with its entry', () => {
    const lines = SAMPLES.log.trimEnd().split('\n');
    expect(getTexts(parseText(SAMPLES.log), Kind.Entry)).toEqual([
      lines[0],
      lines.slice(1, -1).join('\n'),
      lines.at(-1),
    ]);
  });

  it('creates one record per access log request, and keeps a truncated line', () => {
    const document = parseText(SAMPLES['access log']);
    expect(getRecords(document).map((record) => Object.values(record).join('|'))).toEqual([
      '192.0.2.1|ada|01/Mar/2025:10:00:00 +0100|GET|/tea?cups=2|HTTP/1.1|200|512|-|Pot/1.0 (big)',
      '192.0.2.2|-|01/Mar/2025:10:00:01 +0100|POST|/jam|HTTP/1.0|404|-',
      '192.0.2.3|-|01/Mar/2025:10:00:02 +0100||-||400|0|-|a \\" b|0.25',
    ]);
    expect(getRecords(document)[0]).toMatchObject({ client_ip: '192.0.2.1', status: '200', referer: '-' });
    for (const node of findNodes(document, Kind.String))
      expect(getSourceText(document, node)).toBe(getNodeText(document, node));
    expect(getTexts(document, Kind.Entry)).toEqual([SAMPLES['access log'].split('\n')[3]]);
  });

  it('keeps a Python trace with its entry', () => {
    const entry = `10:00:01 ERROR Failed\nTraceback (most recent call last):\n  File "a.py", line 3, in run\n    go()\nKeyError: 'id'`;
    expect(getTexts(parseText(`10:00:00 INFO Up\n${entry}\n10:00:02 INFO Down`), Kind.Entry)[1]).toBe(entry);
  });

  it('strips ANSI escapes, and maps each entry to its source span', () => {
    const document = parseText('10:00:00 \x1b[32mINFO\x1b[0m Up\r\n10:00:01 \x1b[31mERROR\x1b[0m Down\r\n');
    expect(getTexts(document, Kind.Entry)).toEqual(['10:00:00 INFO Up', '10:00:01 ERROR Down']);
    expect(getSourceText(document, 2)).toBe('10:00:01 \x1b[31mERROR\x1b[0m Down');
  });
});

describe('code', () => {
  it('keeps functions whole with their comments, and nests methods under their class', () => {
    expect(formatOutline(parseText(SAMPLES['source code']))).toEqual([
      "Block import { open } from './file.js';",
      "Block /** Counts lines. */\nexport function countLines(path) {\n  const text = open(path);\n\n  return text.split('\\n').length;\n}",
      'Section class Shelf {',
      '  Block   add(book) {\n    this.books.push(book);\n    this.sort();\n  }',
    ]);
  });

  it('ignores unindented lines inside a multi-line string', () => {
    const first = '@cached\ndef usage():\n    return """\nUsage: tea\n\ndef fake():\n"""';
    const second = 'def main():\n    print(usage())';
    expect(getTexts(parseText(`${first}\n\n\n${second}\n`, 'tea.py'), Kind.Block)).toEqual([first, second]);
  });

  it('finds the same blocks when the lines are numbered', () => {
    const code = SAMPLES['source code'].trimEnd();
    const numbered = code.split('\n').map((line, index) => `${String(index + 1).padStart(6)}\t${line}`);
    const blocks = getTexts(parseText(numbered.join('\n')), Kind.Block);
    expect(blocks[1]).toBe(numbered.slice(2, 8).join('\n'));
    expect(blocks.map((block) => block.replaceAll(/^ *\d+\t/gm, ''))).toEqual(getTexts(parseText(code), Kind.Block));
  });

  it('creates one Entry per line of grep output', () => {
    const lines = ['src/a.ts:3:const a = open();', 'src/a.ts:9:  open(a);', 'src/b.ts:1:import { open } from "x";'];
    expect(getTexts(parseText(lines.join('\n')), Kind.Entry)).toEqual(lines);
  });

  it('does not parse the comments of a configuration file as headings', () => {
    const text = '# The port to listen on.\n# Use 0 for any.\nPort 22\n\n# Who may log in,\n# by name.\nAllow ada\n';
    expect(findNodes(parseText(text), Kind.Section)).toEqual([]);
  });

  it('nests the hunks of a diff under their file', () => {
    expect(formatOutline(parseText(SAMPLES.diff))).toEqual([
      'Section diff --git a/tea.txt b/tea.txt\n--- a/tea.txt\n+++ b/tea.txt',
      '  Block @@ -1,2 +1,2 @@\n boil\n-wait\n+steep',
      '  Block @@ -9 +9 @@\n-drink\n+sip',
    ]);
  });
});

describe('page snapshots', () => {
  it('nests elements, and pins an open dialog but not an empty alert', () => {
    const document = parseText(`### Page\n\n\`\`\`yaml\n${SAMPLES['page snapshot']}\`\`\`\n`);
    expect(Array.from(document.parent.subarray(2))).toEqual([1, 2, 2, 2, 5]);
    expect(getNodeText(document, 3)).toBe('  - link "Home" [ref=e2]:\n    - /url: /');
    expect(document.pinned.map((node) => getNodeText(document, node).trim())).toEqual(['- dialog "Cookies" [ref=e4]:']);
  });
});
