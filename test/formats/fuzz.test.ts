import { encode } from '@toon-format/toon';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Kind, getNodeText } from '../../src-core/formats/document.ts';
import { parseDocument } from '../../src-core/formats/parse-document.ts';
import { parseSnapshotTables } from '../../src-core/formats/tables/snapshot-tables.ts';
import {
  findNodes,
  formatOutline,
  parseText,
  parseBlocks,
  getRecords,
  getSourceText,
  toJsonValue,
} from './document-helpers.ts';
import { findInvariantViolations, findLostWords } from './invariants.ts';
import { DATA_SAMPLES, SAMPLES, SNAPSHOT_TABLE } from './samples.ts';

const RUNS = { seed: 20_270_105, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
const SYNTAX_TOKENS = [
  ...Array.from('{}[]()"\',:;|\\<>&#-=*`\n\n\t /'),
  ...'\r\n~\n\n~\n  ~- ~: ~```~---\n~<td>~</p>~<table>~<h2>~<!--~"""~😀~字'.split('~'),
];

const edits = fc.array(
  fc.record({
    position: fc.nat(999),
    remove: fc.nat(12),
    insert: fc.constantFrom('', ...SYNTAX_TOKENS),
    copy: fc.nat(80),
  }),
  { minLength: 1, maxLength: 6 },
);

/** Generates `sample` with random deletions, insertions and duplications. */
function mutateSample(sample: string): fc.Arbitrary<string> {
  return edits.map((list) =>
    list
      .reduce((text, { position: at, remove, insert, copy }) => {
        const offset = at % (text.length + 1);
        const repeated = copy > 50 ? text.slice(offset, offset + copy - 40) : '';
        return text.slice(0, offset) + repeated + insert + text.slice(offset + (remove > 6 ? remove - 6 : 0));
      }, sample)
      .toWellFormed(),
  );
}

const VARIANT_SAMPLES = {
  'one-line git log': '* a1b2c3d (HEAD -> main) Steep\n|\\\n| * 0f9e8d7 Pour\n* 1234abc Boil\n* 77abc01 Fill\n',
  'blank-line records': 'Id: 1\nFrom: Ada\nBody: Tea,\n  please\n\nThanks.\n\n'.repeat(5),
  'CSV with totals': 'item,count\ntea,3\njam, red,1\nSubtotal,4\nsalt,12\noil,2\nrye,5\n,23\n',
  'package list': '||/ Name Version\n+++-====-=======\nii  tea  2.0\nrc  jam  3.1\n',
};

describe.each(Object.entries({ ...SAMPLES, ...VARIANT_SAMPLES, ...DATA_SAMPLES }))(
  'mutated %s',
  { tags: 'slow' },
  (_, sample) => {
    it('satisfies the document invariants', async () => {
      const names = fc.constantFrom(undefined, undefined, 'a.csv', 'a.yaml', 'a.md', 'a.py', 'a.html', 'a.log');
      await fc.assert(
        fc.property(mutateSample(sample), names, (text, name) => {
          expect(findInvariantViolations(parseDocument({ text, blockStarts: [0], name }))).toEqual([]);
        }),
        RUNS,
      );
    });
  },
);

// Markup, escapes and keywords are not words of the document.
const {
  HTML: _html,
  XML: _xml,
  JSON: _json,
  YAML: _yaml,
  iCalendar: _calendar,
  'git log': _gitLog,
  ...PLAIN
} = SAMPLES;
describe.each(Object.entries({ ...PLAIN, ...VARIANT_SAMPLES }))('mutated %s', { tags: 'slow' }, (_, sample) => {
  it('keeps every word', async () => {
    const texts = mutateSample(sample).filter((text) => !/\\\w|^\s*<|<h2>|<table>/.test(text));
    await fc.assert(
      fc.property(texts, (text) => {
        expect(findLostWords(parseText(text))).toEqual([]);
      }),
      RUNS,
    );
  });
});

describe('mutated snapshot tables', () => {
  it('satisfy the document invariants', async () => {
    await fc.assert(
      fc.property(mutateSample(SNAPSHOT_TABLE), (text) => {
        expect(findInvariantViolations(parseSnapshotTables(parseText(text)))).toEqual([]);
      }),
      RUNS,
    );
  });
});

describe('any text', () => {
  it('satisfies the document invariants for any sequence of blocks', async () => {
    const block = fc.oneof(
      fc.string({ unit: fc.constantFrom('a', 'B', '1', ...SYNTAX_TOKENS), maxLength: 60 }),
      fc.constantFrom('file:///a.csv', ...Object.values(SAMPLES)),
    );
    await fc.assert(
      fc.property(fc.array(block, { maxLength: 4 }), (blocks) => {
        expect(findInvariantViolations(parseBlocks(blocks))).toEqual([]);
      }),
      RUNS,
    );
  });

  it('parses identically with CRLF line endings and a byte order mark', async () => {
    const texts = fc.oneof(...Object.values(SAMPLES).map(mutateSample)).map((text) => text.replaceAll('\r', ''));
    await fc.assert(
      fc.property(texts, (text) => {
        expect(formatOutline(parseText(`\ufeff${text.replaceAll('\n', '\r\n')}`))).toEqual(
          formatOutline(parseText(text)),
        );
      }),
      RUNS,
    );
  });
});

describe('generated data', () => {
  it('JSON values equal those of JSON.parse, also inside a string', async () => {
    const values = fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 });
    await fc.assert(
      fc.property(values, fc.nat(2), (value, indent) => {
        const text = JSON.stringify({ value }, null, indent);
        expect(toJsonValue(parseText(text), 1)).toEqual(JSON.parse(text));
        const outer = parseText(JSON.stringify({ body: text }));
        expect(toJsonValue(outer, 2)).toEqual(JSON.parse(text));
        for (const node of findNodes(outer, Kind.Literal))
          expect(getSourceText(outer, node)).toBe(getNodeText(outer, node));
      }),
      RUNS,
    );
  });

  it('TOON values survive a round trip through the reference encoder', async () => {
    const text = fc.string({ unit: fc.constantFrom(...Array.from('ab1 ,|:-"[]{}#\\\n\t字')), maxLength: 6 });
    const scalar = fc.oneof(text, fc.integer({ min: -999, max: 999 }), fc.boolean(), fc.constant(null));
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        scalar,
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(text, tie('value'), { maxKeys: 3 }),
        fc.dictionary(text, fc.record({ x: scalar, y: scalar }), { maxKeys: 3 }),
      ),
    }));
    const rows = fc.array(fc.record({ id: scalar, owner: fc.record({ name: scalar }) }), {
      minLength: 1,
      maxLength: 3,
    });
    await fc.assert(
      fc.property(fc.record({ rows, value }), fc.constantFrom(',', '|', '\t'), (data, delimiter) => {
        expect(toJsonValue(parseText(encode(data, { delimiter })), 1)).toEqual(JSON.parse(JSON.stringify(data)));
      }),
      RUNS,
    );
  });

  it('JSON that is cut at any offset keeps exactly its complete records', () => {
    const items = Array.from({ length: 12 }, (_, id) => ({ id, tags: ['a]', 'b"'], owner: { name: `it's ${id}` } }));
    for (const indent of [0, 2]) {
      const text = JSON.stringify({ total: 12, items }, null, indent);
      const ends = [...text.matchAll(/\}\s*\}/g)].map((match) => match.index + match[0].length);
      for (let end = ends[3]!; end < text.length; end++) {
        const document = parseText(`${text.slice(0, end)}... [truncated]`);
        const completeItems = items.slice(0, ends.filter((itemEnd) => itemEnd <= end).length);
        expect(toJsonValue(document, 1)).toEqual({ total: 12, items: completeItems });
        expect(document.notes).toHaveLength(1);
      }
    }
  });

  it('CSV keeps every word for any placement of quotes', async () => {
    const tokens = fc.array(fc.constantFrom('', ...Array.from('""",,\n \t\ufeff')), { maxLength: 40 });
    await fc.assert(
      fc.property(tokens, (list) => {
        const body = list.map((token, index) => token || `w${index} `).join('');
        expect(findLostWords(parseText(`a,b\n1,2\n3,4\n${body}`, 'data.csv'))).toEqual([]);
      }),
      RUNS,
    );
  });

  it('CSV cells survive a round trip', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...Array.from('ab1 ,;"\n\t😀')), maxLength: 8 });
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 8 });
    const quoteCell = (text: string) => `"${text.replaceAll('"', '""')}"`;
    await fc.assert(
      fc.property(rows, fc.constantFrom(',', ';', '\t'), (cells, delimiter) => {
        const lines = [['id', 'left', 'right'], ...cells.map((row, id) => [id, ...row.map(quoteCell)])];
        const document = parseText(lines.map((line) => line.join(delimiter)).join('\n'), 'data.csv');
        expect(getRecords(document)).toEqual(cells.map(([left, right], id) => ({ id: String(id), left, right })));
      }),
      RUNS,
    );
  });
});
