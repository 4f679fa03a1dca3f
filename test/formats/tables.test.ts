import { describe, expect, it } from 'vitest';
import { Kind, getNodeText } from '../../src-core/formats/document.ts';
import { parseSnapshotTables } from '../../src-core/formats/tables/snapshot-tables.ts';
import { findNodes, parseText, getRecords, getSourceText, getTexts } from './document-helpers.ts';
import { SAMPLES, SNAPSHOT_TABLE } from './samples.ts';

const HEADER = 'item,count,price\n';
const ROWS = 'tea,3,2.5\njam,1,4\nsalt,12,0.75\n';
const CLEAN = HEADER + ROWS;
const RECORDS = [
  { item: 'tea', count: '3', price: '2.5' },
  { item: 'jam', count: '1', price: '4' },
  { item: 'salt', count: '12', price: '0.75' },
];

describe('delimited text', () => {
  it.each([
    ['the clean file', CLEAN],
    ['a byte order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['semicolons', CLEAN.replaceAll(',', ';')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['bars', CLEAN.replaceAll(',', '|')],
    ['a declared delimiter', `sep=:\n${CLEAN.replaceAll(',', ':')}`],
    ['spaces after commas', CLEAN.replaceAll(',', ', ')],
    ['quotes everywhere', CLEAN.replaceAll(/[^,\n]+/g, '"$&"')],
    ['an empty last column', CLEAN.replaceAll('\n', ',\n')],
    ['title rows', `Stock report,,\nExported 1 May, by hand\n,,\n${CLEAN}`],
    ['many comment lines', `${'# From the shop, unchecked\n'.repeat(70)}${CLEAN}`],
    ['a row of units', `${HEADER},fragments,EUR\n${ROWS}`],
    ['empty rows', `${CLEAN.replaceAll('\n', '\n\n')},,\n`],
    ['a total and a footnote', `${CLEAN}Total,16,7.25\nPrices as of May,,\n`],
  ])('returns the same records with %s', (_, text) => {
    expect(getRecords(parseText(text))).toEqual(RECORDS);
    expect(getRecords(parseText(text, 'STOCK.CSV'))).toEqual(RECORDS);
  });

  it('keeps titles and totals as text, and pins the units', () => {
    const document = parseText(`Stock report\n${HEADER},fragments,EUR\n${ROWS}Total,16,7.25\n`);
    expect(getTexts(document, Kind.Passage)).toEqual(['Stock report', `${HEADER},fragments,EUR`, 'Total,16,7.25']);
    expect(document.pinned.map((node) => getNodeText(document, node))).toEqual([`${HEADER},fragments,EUR`]);
  });

  it('keeps a record that resembles a total row or a units row', () => {
    expect(getRecords(parseText(`${HEADER}Total,1,2\n${ROWS}`))).toHaveLength(4);
    expect(getRecords(parseText(`${HEADER}oil,n/a,ask\n${ROWS}`))).toHaveLength(4);
  });

  it.each([
    ['Subtotal,4,6.5', 'Total,16,7.25'],
    ['Total,4,6.5', 'Total,12,0.75\nTotal,16,7.25'],
    ['Breakfast Total,4,3.25', 'Total for spices,12,0.75\nGrand Total,16,'],
    ['Sub-total:,~5,', 'Summe,17,7'],
    ['小计,4,6.5', '合计,16,7.25'],
  ])('keeps the subtotal %j and the total as text', (subtotal, total) => {
    const document = parseText(`${CLEAN.replace('salt', `${subtotal}\nsalt`)}${total}\n`);
    expect(getRecords(document)).toEqual(RECORDS);
    expect(getTexts(document, Kind.Passage)).toEqual([subtotal, ...total.split('\n')]);
  });

  it.each([
    'area,shop,sales\nEast,a,1\nEast,b,2\nEast,Total,3\nWest,c,4\nWest,Total,4\n',
    'area;shop;sales\nEast;a;1.000,5\nEast;b;2\nEast Ergebnis;;1.002,5\nWest;c;4\n',
    'area,shop,sales\nEast,a,1\nEast,b,2\nTotal,,3.1\nWest,c,4\n',
  ])('excludes the group totals of %j from the records', (text) => {
    expect(getRecords(parseText(text)).map(({ shop }) => shop)).toEqual(['a', 'b', 'c']);
  });

  it.each([
    'firm,shops\nShell,3\nBP,4\nTotal,5\nEni,6\n',
    'id,film,year\n1,Up,2009\n2,Heat,1995\n3,Total Recall,1990\n',
    'film,year,gross\nGhost,1990,505\nTotal Recall,1990,261\nUp,2009,735\n',
    'measure,count\nTotal cases,1\nTotal deaths,1\nTotal tests,2\n',
    'sex,year,people\nTotal,2020,5\nTotal,2021,5\nTotal,2022,10\n',
  ])('parses every row of %j as a record', (text) => {
    expect(getRecords(parseText(text, 'a.csv'))).toHaveLength(text.split('\n').length - 2);
  });

  it.each([
    ['"Big" jam', '"Big" jam'],
    ['"jam', '"jam'],
    ['    "jam,"', 'jam,'],
    ['  "jam, ""red"""', 'jam, "red"'],
  ])('parses the cell %j and the 2000 rows after it', (cellSource, item) => {
    const document = parseText(`${HEADER}${cellSource},1,4\n${'"salt,\nfine",12,0.75\n'.repeat(2000)}`, 'a.csv');
    const salt = { item: 'salt,\nfine', count: '12', price: '0.75' };
    expect(getRecords(document)).toEqual([
      { item, count: '1', price: '4' },
      ...Array.from({ length: 2000 }, () => salt),
    ]);
    expect(getSourceText(document, 3)).toBe(cellSource.trim());
    expect(getSourceText(document, document.size - 3)).toBe('"salt,\nfine"');
  });

  it('starts a new Array at a second table', () => {
    const document = parseText(`${CLEAN}\ncity,shops\nOslo,2\n`, 'report.csv');
    expect(getRecords(document)).toEqual([...RECORDS, { city: 'Oslo', shops: '2' }]);
    expect(findNodes(document, Kind.Array)).toHaveLength(3);
  });

  it('generates names for unnamed and duplicate columns', () => {
    expect(getRecords(parseText(ROWS))[0]).toEqual({ 'column 1': 'tea', 'column 2': '3', 'column 3': '2.5' });
    expect(Object.keys(getRecords(parseText(`a,a,b\n${ROWS}`))[0]!)).toEqual(['a', 'a (2)', 'b']);
  });

  it.each([
    ['a;b\nx;1,5\ny;2\n', ['b']],
    ['a;b\n1.234;1.061,7\n12;2\n', ['a', 'b']],
    ['a;b\n1,234;x\n2,500;y\n', ['a']],
    ['a;b\n1.234;x\n622;y\n', ['a']],
    ['a;b\n1.234;x\n2.500;y\n', []],
    ['a;b\n1.5;1,234\n2.25;7\n', []],
    ['a,b\n"1,234",x\n"2,500",y\n', []],
    ['a,b\n1.5,x\n"3,4",y\n', []],
  ])('finds the decimal commas of %j', (text, expected) => {
    const { decimalCommaKeys, keys } = parseText(text, 'a.csv');
    expect([...decimalCommaKeys].map((key) => keys[key])).toEqual(expected);
  });

  it('does not detect sentences with commas as CSV', () => {
    expect(
      parseText('Well, it rained, so we stayed.\nThen, at noon, it stopped.\nWe left, wet, and late.').format,
    ).toBe('text');
  });
});

describe('column output', () => {
  it('parses aligned and ruled tables', () => {
    expect(getRecords(parseText(SAMPLES.table))).toEqual([
      { NAME: 'api-1', READY: '1/1', STATUS: 'Running', AGE: '3d' },
      { NAME: 'worker-2', READY: '0/1', STATUS: 'CrashLoopBackOff', AGE: '12m' },
      { id: '1', name: 'Ada' },
      { id: '2', name: 'Grace' },
    ]);
  });

  it('keeps spaces inside names and values, and empty cells', () => {
    const text = `CONTAINER ID   STATUS       PORTS    NAMES
4f1c2a9be301   Up 2 hours   80/tcp   web
9a7d11c0ffee   Exited (1)            job`;
    expect(getRecords(parseText(text))[1]).toEqual({
      'CONTAINER ID': '9a7d11c0ffee',
      STATUS: 'Exited (1)',
      PORTS: '',
      NAMES: 'job',
    });
  });

  it('does not use a data row as the header', () => {
    expect(getRecords(parseText('28K\t/srv/a\n1.2M\t/srv/b\n4.0K\t/srv/c\n'))).toHaveLength(3);
    const packages = ['adduser  3.134', 'apt      2.6.1', 'bash     5.2.1', 'curl     7.8.1'];
    expect(parseText(packages.map((row) => `ii  ${row}  all`).join('\n')).keys).toEqual([]);
  });

  it('names the columns of ls -l', () => {
    const text = 'total 8\n-rw-r--r-- 1 ada staff 4096 Jan  5 18:37 my notes.txt\n';
    expect(getRecords(parseText(text))[0]).toMatchObject({
      size: '4096',
      modified: 'Jan  5 18:37',
      name: 'my notes.txt',
    });
  });

  it.each([
    '+----+-----+\n| id | who |\n+----+-----+\n|  1 | Ada |\n+----+-----+',
    '┌────┬─────┐\n│ id │ who │\n├────┼─────┤\n│ 1  │ Ada │\n└────┴─────┘',
    '| id | who |\n|:--|--:|\n| 1 | Ada |',
  ])('parses a table with an outer border', (text) => {
    expect(getRecords(parseText(text))).toEqual([{ id: '1', who: 'Ada' }]);
  });
});

describe('tables of a page snapshot', () => {
  it('reads each cell, and notes the rows that are not records', () => {
    const document = parseSnapshotTables(parseText(SNAPSHOT_TABLE));
    expect(getRecords(document)).toEqual([
      { Item: 'Ada\'s: "green"', Count: '3' },
      { Item: 'Jam (red)', Count: '4' },
    ]);
    expect(document.notes).toEqual([expect.stringContaining('merged cells'), expect.stringContaining('Total')]);
  });
});
