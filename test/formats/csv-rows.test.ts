import { expect, test } from 'vitest';
import { visitRows } from '../../src-core/formats/tables/csv-rows.ts';

const CHUNK_LENGTH = 16_384;

function readRows(text: string) {
  const rows: { values: string[]; source: string }[] = [];
  visitRows(text, 0, ',', ({ cells, start, end }) => {
    rows.push({ values: cells.map((cell) => cell.text), source: text.slice(start, end) });
  });
  return rows;
}

test.each([
  { source: '1,"a ""b"",\nc" ,d', values: ['1', 'a "b",\nc', 'd'] },
  { source: '\ufeff2, "e,f",g', values: ['\ufeff2', 'e,f', 'g'] },
  { source: '3,"unclosed,h', values: ['3', '"unclosed', 'h'] },
])('reads $source the same wherever a chunk ends in it', (row) => {
  for (let overlap = 0; overlap <= row.source.length + 2; overlap++) {
    const padding = 'x'.repeat(CHUNK_LENGTH - overlap - 1);
    expect(readRows(`${padding}\n${row.source}\n4,last`).slice(1)).toEqual([
      row,
      { source: '4,last', values: ['4', 'last'] },
    ]);
  }
});

test('reads a quoted value that spans several chunks', () => {
  const value = 'line, with a comma\n'.repeat(5000);
  expect(readRows(`a,b\n1,"${value}"\n2,c\n`).map(({ values }) => values)).toEqual([
    ['a', 'b'],
    ['1', value],
    ['2', 'c'],
  ]);
});
