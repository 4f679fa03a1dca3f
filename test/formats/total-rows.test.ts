import { describe, expect, it } from 'vitest';
import { getNodeText, Kind } from '../../src-core/formats/document.ts';
import { findNodes, formatOutline, getRecords, getTexts, parseText } from './document-helpers.ts';

type Row = (string | number | null)[];
const HEADER = ['firm', 'shops', 'sales'];
const ROWS: Row[] = [
  ['Alder', 3, 120],
  ['Birch', 14, 75],
  ['Cedar', 8, 310],
  ['Elm', 21, 46],
  ['Fir', 5, 99],
  ['Oak', 9, 250],
];
const NAMES = ROWS.map(([name]) => name);

const formatLines = (rows: Row[], formatRow: (row: Row) => string) => `${rows.map(formatRow).join('\n')}\n`;
const formatHtmlRow = (row: Row, tag = 'td') =>
  `<tr>${row.map((cell) => `<${tag}>${cell ?? ''}</${tag}>`).join('')}</tr>`;
const toObjects = (rows: Row[]) =>
  rows.map((row) => Object.fromEntries(HEADER.map((key, column) => [key, row[column]])));
const FORMATTERS: Record<string, (rows: Row[]) => string> = {
  CSV: (rows) => formatLines([HEADER, ...rows], (row) => row.join(',')),
  Markdown: (rows) =>
    `# Firms\n\n${formatLines([HEADER, ['---', '---', '---'], ...rows], (row) => `| ${row.join(' | ')} |`)}`,
  HTML: (rows) => `<table>${formatHtmlRow(HEADER, 'th')}${formatLines(rows, (row) => formatHtmlRow(row))}</table>`,
  columns: (rows) => formatLines([HEADER, ...rows], (row) => row.map((cell) => String(cell ?? '').padEnd(14)).join('')),
  JSON: (rows) => JSON.stringify(toObjects(rows)),
};
const getNames = (text: string) => getRecords(parseText(text)).map(({ firm }) => firm);

describe.each(Object.entries(FORMATTERS))('total rows in %s', (_, formatTable) => {
  it.each<[string, Row[]]>([
    ['a last total', [...ROWS, ['Total', 60, 900]]],
    ['a first total', [['TOTAL', 60, 900], ...ROWS]],
    ['a bold total', [...ROWS, ['**Total**', '**60**', '**900**']]],
    ['an unlabelled last total', [...ROWS, [null, 60, 900]]],
    ['an unlabelled first total', [[null, 60, 900], ...ROWS]],
    ['a total with any label', [...ROWS, ['Yhteensä', 60, 900]]],
    ['a total of more rows than are shown', [...ROWS, ['Total', 700, 9000]]],
    ['a total and a mean', [...ROWS, ['Total', 60, 900], ['Average', 10, 150]]],
    [
      'subtotals under their groups',
      [...ROWS.slice(0, 3), ['East total', 25, 505], ...ROWS.slice(3), ['West total', 35, 395]],
    ],
    [
      'subtotals above their groups',
      [['East total', 25, 505], ...ROWS.slice(0, 3), ['West total', 35, 395], ...ROWS.slice(3)],
    ],
    [
      'unlabelled subtotals',
      [...ROWS.slice(0, 3), [null, 25, 505], ...ROWS.slice(3), [null, 35, 395], [null, 60, 900]],
    ],
  ])('keeps %s as text, with a note', (_title, rows) => {
    const document = parseText(formatTable(rows));
    const totalCount = rows.length - ROWS.length;
    expect(getRecords(document).map(({ firm }) => firm)).toEqual(NAMES);
    expect(getTexts(document, Kind.Passage)).toHaveLength(totalCount);
    expect(document.notes).toEqual([expect.stringMatching(`^${totalCount} total row`)]);
  });

  it.each<[string, Row[]]>([
    ['a first firm named Total', [['Total', 12, 340], ...ROWS]],
    ['a middle firm named Total', ROWS.toSpliced(3, 0, ['Total', 12, 340])],
    ['a last firm named Total', [...ROWS, ['Total', 30, 400]]],
    ['a last row without a name', [...ROWS, [null, 30, 400]]],
    ['a named row with one coinciding sum', [...ROWS, ['Pine', 60, 12]]],
  ])('keeps %s as a record', (_title, rows) => {
    const document = parseText(formatTable(rows));
    expect(getRecords(document)).toHaveLength(rows.length);
    expect(document.notes).toEqual([]);
  });
});

describe('total rows', () => {
  it('quotes the row in its note', () => {
    expect(parseText(FORMATTERS.CSV!([...ROWS, ['Total', 60, 900]])).notes).toEqual([
      '1 total row is excluded from the records: Total,60,900',
    ]);
  });

  it('excludes a tfoot row whatever it holds', () => {
    const text = FORMATTERS.HTML!(ROWS).replace(
      '</table>',
      `<tfoot>${formatHtmlRow(['Median', 8.5, 110])}</tfoot></table>`,
    );
    const document = parseText(text);
    expect(getNames(text)).toEqual(NAMES);
    expect(getTexts(document, Kind.Passage)).toEqual(['Median | 8.5 | 110']);
    expect(document.notes).toEqual([expect.stringContaining('Median | 8.5 | 110')]);
  });

  it('excludes a total under a rule in aligned columns', () => {
    expect(getNames(FORMATTERS.columns!([...ROWS, ['-'.repeat(35)], ['total', 60, 900]]))).toEqual(NAMES);
  });

  it('moves the total of a nested list to a field beside the list', () => {
    const outline = formatOutline(
      parseText(JSON.stringify({ rows: toObjects([...ROWS, ['Total', 60, 900]]), page: 1 })),
    );
    expect(outline.slice(-5)).toEqual([
      '  #total: Object',
      '    firm: String Total',
      '    shops: Literal 60',
      '    sales: Literal 900',
      '  page: Literal 1',
    ]);
  });

  it('keeps the pinned nodes that follow a moved row', () => {
    const document = parseText(
      `/a.csv:\n${FORMATTERS.CSV!([...ROWS, ['Total', 60, 900]])}\n---\n/b.csv: Error - ENOENT`,
    );
    expect(findNodes(document, Kind.Object)).toHaveLength(ROWS.length);
    expect(document.pinned.map((node) => getNodeText(document, node))).toEqual(['/b.csv: Error - ENOENT']);
  });
});

describe('rows with more cells than the header', () => {
  it('rejoins an unquoted comma before a space', () => {
    const document = parseText(FORMATTERS.CSV!(ROWS.with(4, ['Fir, Inc.', 5, 99])));
    expect(getRecords(document)[4]).toEqual({ firm: 'Fir, Inc.', shops: '5', sales: '99' });
    expect(document.notes).toEqual([expect.stringMatching(/^1 row has more cells .*index 4.*unquoted/)]);
  });

  it.each(['CSV', 'Markdown', 'HTML'])('names the other rows of %s in a note', (format) => {
    const document = parseText(FORMATTERS[format]!(ROWS.with(2, ['Cedar', 8, 1, 310])));
    expect(getRecords(document)[2]).toEqual({ firm: 'Cedar', shops: '8', sales: '1', 'column 4': '310' });
    expect(document.notes).toEqual([expect.stringMatching(/^1 row has more cells .*index 2.*wrong columns/)]);
  });
});

it.each([10, 1000])('finds a subtotal among rows with notes of %i characters', (noteLength) => {
  const records = toObjects(ROWS).map((record) => ({ ...record, note: 'x'.repeat(noteLength) }));
  const subtotal = { firm: 'Subtotal', shops: 25, sales: 505, note: '' };
  expect(getNames(JSON.stringify(records.toSpliced(3, 0, subtotal)))).toEqual(NAMES);
});
