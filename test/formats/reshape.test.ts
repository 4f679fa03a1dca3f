import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from 'vitest';
import { TRUNCATION_NOTE } from '../../src-core/formats/data/truncated-json.ts';
import { getNodeText, Kind } from '../../src-core/formats/document.ts';
import { createArray } from '../engine/fixtures.ts';
import { findNodes, getRecords, getSourceText, parseText, parseValue } from './document-helpers.ts';

const RECORDS = createArray(12, (index) => ({
  city: ['Oslo', 'Riga', 'Cork'][index % 3]!,
  visits: 100 + index * index,
}));
const NAMES = ['city', 'visits'];
const ROWS = RECORDS.map(({ city, visits }) => [city, visits]);
const GRID = [NAMES, ...ROWS];
const NAME_OBJECTS = NAMES.map((name) => ({ name, type: 'any' }));

const isUnchanged = (value: unknown) => isDeepStrictEqual(parseValue(value), value);

describe('rows with declared names', () => {
  it.each<[string, unknown]>([
    ['rows', { columns: NAMES, rows: ROWS }],
    ['data', { data: ROWS, headers: NAMES }],
    ['values', { fields: NAME_OBJECTS, values: ROWS }],
    ['data', { meta: NAME_OBJECTS, data: ROWS }],
    ['rows', { description: NAMES.map((name) => [name, 23, null]), rows: ROWS }],
    ['rows', { schema: { fields: NAME_OBJECTS }, rows: ROWS.map((row) => ({ f: row.map((v) => ({ v })) })) }],
    ['result.data_array', { manifest: { schema: { columns: NAME_OBJECTS } }, result: { data_array: ROWS } }],
    [
      'Rows',
      {
        Metadata: { ColumnInfo: NAME_OBJECTS },
        Rows: GRID.map((row) => ({ Data: row.map((cell) => ({ CharValue: cell })) })),
      },
    ],
    [
      'data.values',
      { schema: { fields: NAME_OBJECTS }, data: { values: [0, 1].map((column) => ROWS.map((row) => row[column])) } },
    ],
  ])('names the cells of %s', (path, content) => {
    expect(parseValue(content)).toHaveProperty(path, RECORDS);
  });

  it.each(['Columns: city, visits', "**Columns (2):** ['city', 'visits']"])(
    'reads the names in the caption %s',
    (caption) => {
      const document = parseText(`${caption}\nRows:\n${"('Oslo', 100)\n".repeat(12)}`);
      expect(getRecords(document)).toEqual(createArray(12, () => ({ city: 'Oslo', visits: '100' })));
    },
  );

  it('keeps nested cells and distinguishes repeated names', () => {
    expect(parseValue({ columns: ['id', 'id'], rows: [[1, { value: [2] }]] })).toHaveProperty('rows', [
      { id: 1, 'id (2)': { value: [2] } },
    ]);
  });

  it('keeps the span of each value', () => {
    const document = parseText(JSON.stringify({ columns: NAMES, rows: ROWS }, null, 1));
    for (const node of findNodes(document, Kind.Literal))
      expect(getSourceText(document, node)).toBe(getNodeText(document, node));
  });

  it('ignores names of another count, and arrays that are not rows', () => {
    expect(
      isUnchanged({
        columns: ['a', 'b', 'c'],
        rows: [
          [1, 2],
          [3, 4],
        ],
      }),
    ).toBe(true);
    expect(
      isUnchanged({
        columns: ['a', 'b'],
        bounds: [
          [1, 2],
          [3, 4],
        ],
      }),
    ).toBe(true);
  });
});

describe('a header row', () => {
  it('is recognized above figures', () => {
    expect(parseValue(GRID)).toEqual(RECORDS);
    expect(parseText(JSON.stringify(GRID)).notes).toEqual([]);
  });

  it('is recognized above categories, and by its years', () => {
    expect(parseValue([['Town', 'Tier'], ...ROWS.map(([city]) => [city, 'gold'])])).toHaveProperty('0', {
      Town: 'Oslo',
      Tier: 'gold',
    });
    expect(
      parseValue([
        ['Town', 2023, 2024],
        ['Oslo', 5, 6],
        ['Riga', 7, 8],
      ]),
    ).toHaveProperty('1', { Town: 'Riga', 2023: 7, 2024: 8 });
  });

  it('excludes titles, empty rows, repeated headers and totals from the records', () => {
    const values = [['Visits in May'], [], NAMES, ...ROWS.slice(0, 5), [], NAMES, ...ROWS.slice(5), ['Total', 1706]];
    expect(parseValue({ values })).toEqual({
      '#title': 'Visits in May',
      values: RECORDS,
      '#total': { city: 'Total', visits: 1706 },
    });
  });

  it('is assumed, with a note, in a range that starts at row 1', () => {
    const values = [
      ['Term', 'Meaning'],
      ['ale', 'a beer'],
      ['rye', 'a grain'],
    ];
    expect(parseValue({ range: 'Words!A1:B3', values })).toHaveProperty('values.0', { Term: 'ale', Meaning: 'a beer' });
    expect(parseText(JSON.stringify({ range: 'A1:B3', values })).notes).toHaveLength(1);
    expect(isUnchanged({ range: 'Words!A10:B12', values })).toBe(true);
  });

  it.each([[['Bergen', '99']], [['Bergen', 'n/a']], [['Oslo', 'pending']]])(
    'is not the record %j, and the columns are numbered',
    (firstRow) => {
      const records = parseValue([firstRow, ...ROWS]);
      expect(records).toHaveLength(13);
      expect(records).toHaveProperty('0', { 'column 1': firstRow[0], 'column 2': firstRow[1] });
    },
  );

  it('keeps a name whose column has no cells', () => {
    expect(parseValue([[...NAMES, 'remark'], ...ROWS])).toHaveProperty('0', { ...RECORDS[0], remark: '' });
  });

  it('leaves a matrix of numbers unchanged', () => {
    expect(isUnchanged({ coordinates: createArray(50, (index) => [index, index / 2]) })).toBe(true);
  });
});

describe('numbered rows', () => {
  const formatRows = (rows: unknown[]) =>
    rows.map((row, index) => `Row ${String(index + 1).padStart(2)}: ${JSON.stringify(row)}`).join('\n');

  it('become records that keep their numbers', () => {
    expect(parseValue(`Read 13 rows:\n${formatRows(GRID)}`)).toEqual(
      RECORDS.map((record, index) => ({ ...record, Row: index + 2 })),
    );
  });

  it('add a note when the server omitted some', () => {
    expect(parseText(`${formatRows(GRID)}\n... and 80 more rows`).notes).toEqual([TRUNCATION_NOTE]);
  });

  it('are not the links of a numbered list', () => {
    expect(
      parseValue(createArray(9, (index) => `${index + 1}. [${index}](https://example.com/)`).join('\n')),
    ).toBeUndefined();
  });
});

describe('cell objects', () => {
  const cells = GRID.flatMap((row, index) =>
    row.map((value, column) => ({ row: index + 1, column, address: `${'AB'[column]}${index + 1}`, value })),
  );

  it('become rows, by row and column or by address, in any order', () => {
    expect(parseValue(cells)).toEqual(RECORDS.map((record, index) => ({ ...record, row: index + 2 })));
    expect(parseValue(cells.map(({ address, value }) => ({ cell: address, value })).reverse())).toMatchObject(RECORDS);
    expect(parseValue(Object.fromEntries(cells.map(({ address, value }) => [address, value])))).toEqual(RECORDS);
  });

  it('keep their other fields, and their column when a cell is missing', () => {
    const edited = cells.map((cell) => (cell.address === 'B2' ? { ...cell, formula: '=10*10' } : cell));
    expect(parseValue(edited.filter(({ address }) => address !== 'A2'))).toHaveProperty('0', {
      visits: 100,
      'visits (formula)': '=10*10',
      row: 2,
    });
  });

  it('are unchanged when positions are sparse or repeat', () => {
    expect(
      isUnchanged(createArray(20, (index) => ({ row: index * 3, column: index, value: `finding ${index}` }))),
    ).toBe(true);
    expect(isUnchanged([...cells, ...cells])).toBe(true);
  });
});

describe('parallel arrays', () => {
  const columns = { city: RECORDS.map(({ city }) => city), visits: RECORDS.map(({ visits }) => visits) };

  it('become records, beside any other fields', () => {
    expect(parseValue({ daily: columns })).toEqual({ daily: RECORDS });
    expect(parseValue({ unit: 'people', ...columns })).toEqual({ unit: 'people', '#records': RECORDS });
  });

  it('become records in a short series when a longer one has the same keys', () => {
    expect(parseValue([columns, { city: ['Bern'], visits: [7] }])).toHaveProperty('1', {
      '#records': [{ city: 'Bern', visits: 7 }],
    });
  });

  it('may map row indices to values', () => {
    const toIndexMap = (values: unknown[]) => Object.fromEntries(values.entries());
    expect(parseValue({ city: toIndexMap(columns.city), visits: toIndexMap(columns.visits) })).toEqual(RECORDS);
  });

  it('are unchanged when short, of unequal length, all words or keyed by file', () => {
    expect(isUnchanged({ min: [1, 2, 3], max: [4, 5, 6] })).toBe(true);
    expect(isUnchanged({ city: columns.city, visits: columns.visits.slice(1) })).toBe(true);
    expect(isUnchanged({ tags: columns.city, authors: columns.city })).toBe(true);
    expect(isUnchanged({ 'src/a.ts': columns.visits, 'src/b.ts': columns.visits })).toBe(true);
  });
});

describe('samples', () => {
  it('splits an instant sample into fields', () => {
    expect(parseValue([{ metric: { job: 'api' }, value: [1718000000.5, '0.25'] }])).toEqual([
      { metric: { job: 'api' }, time: 1718000000.5, value: '0.25' },
    ]);
  });

  it.each<[string, (time: number) => unknown[], unknown]>([
    ['values', (time) => [time, '7'], { time: 1718000000, value: '7' }],
    ['datapoints', (time) => [7, time], { time: 1718000000, value: 7 }],
    ['prices', (time) => [time * 1000, 7], { time: 1718000000000, value: 7 }],
    ['values', (time) => [`${time}000000000`, 'a log line'], { time: '1718000000000000000', value: 'a log line' }],
  ])('names the time and the value in %s', (key, createSample, expected) => {
    expect(parseValue({ [key]: createArray(6, (index) => createSample(1718000000 + index)) })).toHaveProperty(
      `${key}.0`,
      expected,
    );
  });

  it('leaves intervals and unordered identifiers unchanged', () => {
    expect(isUnchanged({ value: [1718000000, 1718000060] })).toBe(true);
    expect(isUnchanged({ follows: createArray(8, (index) => [1718000000 + ((index * 5) % 8), index]) })).toBe(true);
  });
});
