import { describe, expect, it } from 'vitest';
import { Kind } from '../../src-core/formats/document.ts';
import { findNodes, formatOutline, getRecords, getTexts, parseText } from './document-helpers.ts';
import { SAMPLES } from './samples.ts';

const SHOPS = [
  { Name: 'North Street', Owner: 'Ada de Vries', Sales: '1,200' },
  { Name: 'Harbour', Owner: 'Ada Brook', Sales: '80' },
  { Name: 'Old Mill', Owner: 'Lin Wu', Sales: '455' },
  { Name: 'Station', Owner: 'Bo Ek', Sales: '19' },
];
type Shop = (typeof SHOPS)[number];
const TITLED_SHOPS = SHOPS.map(({ Name, ...fields }) => ({ title: Name, ...fields }));

const formatPlainFields = ({ Name, Owner, Sales }: Shop) => `Name: ${Name}\nOwner: ${Owner}\nSales: ${Sales}`;
const formatShops = (formatShop: (shop: Shop, index: number) => string, separator = '\n\n') =>
  SHOPS.map(formatShop).join(separator);

describe('labelled records', () => {
  it.each<[string, (shop: Shop, index: number) => string]>([
    ['bold keys', (shop) => `## ${shop.Name}\n**Owner**: ${shop.Owner}\n**Sales**: ${shop.Sales}`],
    ['a colon inside the bold', (shop) => `### ${shop.Name}\n\n**Owner:** ${shop.Owner}  \n\n**Sales:** ${shop.Sales}`],
    ['list items', (shop) => `## ${shop.Name}\n\n- **Owner**: ${shop.Owner}\n- **Sales**: ${shop.Sales}\n\n---`],
    ['plain list items', (shop) => `## ${shop.Name}\n* Owner: ${shop.Owner}\n* Sales: ${shop.Sales}`],
    ['one line of fields', (shop) => `## ${shop.Name}\n**Owner**: ${shop.Owner} | **Sales**: ${shop.Sales}`],
    [
      'numbered titles',
      (shop, index) => `${index + 1}. **${shop.Name}**\n   Owner: ${shop.Owner}\n   Sales: ${shop.Sales}`,
    ],
    ['nested items', (shop) => `- **${shop.Name}**\n  - Owner: ${shop.Owner}\n  - Sales: ${shop.Sales}`],
    ['plain titles', (shop) => `${shop.Name}\n👤 Owner: ${shop.Owner}\n💰 Sales: ${shop.Sales}`],
  ])('parses titled records with %s', (_, formatShop) => {
    const text = `# Shops\n\n${formatShops(formatShop)}\n`;
    expect(getRecords(parseText(text))).toEqual(TITLED_SHOPS);
    expect(getRecords(parseText(text, 'shops.md'))).toEqual(TITLED_SHOPS);
  });

  it.each([
    ['blank lines', formatShops(formatPlainFields)],
    ['a preamble that touches the first record', `Found 4 shops:\n${formatShops(formatPlainFields)}`],
    ['a labelled preamble', `Query: all shops\nCount: 4\n\n${formatShops(formatPlainFields)}`],
    ['rules', `Found 4 shops\n\n${formatShops(formatPlainFields, '\n-----\n')}`],
    [
      'a preamble of several lines',
      `Found 4 shops.\n\nSHOPS:\n${formatShops(formatPlainFields)}\n\nPass a name for details.`,
    ],
    ['no separator', formatShops(formatPlainFields, '\n')],
    ['padded keys', formatShops(formatPlainFields).replaceAll(':', '   :')],
    ['one line for each', formatShops((shop) => `- ${formatPlainFields(shop).replaceAll('\n', ' | ')}`, '\n')],
    ['numbers', formatShops((shop, index) => `${index + 1}. ${formatPlainFields(shop).replaceAll('\n', '\n   ')}`)],
  ])('parses untitled records with %s', (_, text) => {
    expect(getRecords(parseText(text))).toEqual(SHOPS);
  });

  it('parses decorated titles without blank lines', () => {
    const text = formatShops((shop, index) => `--- Row ${index} ---\n${formatPlainFields(shop)}`, '\n');
    expect(getRecords(parseText(text))).toEqual(
      SHOPS.map((shop, index) => ({ title: `--- Row ${index} ---`, ...shop })),
    );
  });

  it('does not take values with commas for CSV', () => {
    const record = { Name: 'Brook, Ada', Sales: '1,200' };
    expect(getRecords(parseText('Name: Brook, Ada\nSales: 1,200\n\n'.repeat(3)))).toEqual([record, record, record]);
  });

  it('keeps a record that lacks a field or has a rare one', () => {
    const extra = 'Owner: Kim Oh\nSales: 7\n\nName: Quay\nSales: 5\nClosed: yes: since May\n\nName: Dock';
    expect(getRecords(parseText(`${formatShops(formatPlainFields)}\n\n`.repeat(3) + extra)).slice(12)).toEqual([
      { Owner: 'Kim Oh', Sales: '7' },
      { Name: 'Quay', Sales: '5', Closed: 'yes: since May' },
      { Name: 'Dock' },
    ]);
  });

  it('keeps a multi-line body in its record, with the lines in it that resemble fields', () => {
    const body = 'Dear all,\n\nNote: we open late.\n--- Forwarded ---\nOwner: someone else';
    const labelled = formatShops((shop, index) => `${formatPlainFields(shop)}\nBody: ${index === 1 ? body : 'Fine.'}`);
    expect(getRecords(parseText(labelled))[1]).toEqual({ ...SHOPS[1], Body: body });
    const unlabelled = formatShops((shop, index) => `${formatPlainFields(shop)}\n\n${index === 1 ? body : 'Fine.'}`);
    expect(getRecords(parseText(unlabelled))).toEqual(
      SHOPS.map((shop, index) => ({ ...shop, body: index === 1 ? body : 'Fine.' })),
    );
  });

  it('finds an optional field before the first key and after a multi-line value', () => {
    const text = formatShops(
      (shop, index) =>
        `${index % 2 ? 'Flag: new\n' : ''}${formatPlainFields(shop)}\nNotes: a\nb${index % 2 ? '\nTag: x' : ''}`,
    );
    expect(getRecords(parseText(`Sales: all\n\n${text}\n\n${text}`)).slice(0, 2)).toEqual([
      { ...SHOPS[0], Notes: 'a\nb' },
      { Flag: 'new', ...SHOPS[1], Notes: 'a\nb', Tag: 'x' },
    ]);
  });

  it('does not split a record at a heading in its body', () => {
    const text = formatShops(
      (shop, index) =>
        `## ${shop.Name}\n**Owner**: ${shop.Owner}\n**Sales**: ${shop.Sales}${index === 1 ? '\n```\n## Not a shop\n```' : ''}`,
    );
    expect(getRecords(parseText(text)).map(({ title }) => title)).toEqual(SHOPS.map(({ Name }) => Name));
  });

  it('makes one list of grouped records, with the group as a field', () => {
    const text = formatShops(
      (shop, index) =>
        `${['## East\n\n', '', '## West\n\n', ''][index]}### ${shop.Name}\n- Owner: ${shop.Owner}\n- Sales: ${shop.Sales}`,
    );
    expect(getRecords(parseText(text)).map(({ section }) => section)).toEqual(['East', 'East', 'West', 'West']);
  });

  it('keeps a cursor after the last record as text', () => {
    const document = parseText(`${formatShops(formatPlainFields)}\n\nNext page token: abc123\n`);
    expect(getRecords(document)).toEqual(SHOPS);
    expect(getTexts(document, Kind.Passage)).toEqual(['Next page token: abc123']);
  });

  it.each([
    ['a dialogue', 'Ann: Is the tea ready yet?\nBo: No.\n\nAnn: When will it be?\nBo: Give it a few more minutes.\n\n'],
    ['three speakers in turn', 'Ann: so is the tea ready by now or not\nBo: Not yet.\nCy: Why not?\n'],
    ['short turns in any order', 'Ann: ok\nBo: yes\nAnn: fine\nCy: no\nBo: hm\nCy: right\nBo: so\n'],
    ['short replies', 'Ann: see you at five\nBo: sounds good\n\n'],
    ['questions and answers', '**Q**: How long do I steep it?\n**A**: Three minutes.\n\n'],
    ['a manual', '## size\n\nType: integer\nDefault: 3\n\nSets the size.\nIt is in bytes.\n\nSee the limits.\n\n'],
    ['code', 'import jobs\n\ndef run(job):\n    try:\n        job.start()\n    finally:\n        job.stop()\n\n'],
  ])('does not parse %s as records', (_, part) => {
    expect(findNodes(parseText(part.repeat(12)), Kind.Object)).toEqual([]);
  });
});

describe('git log', () => {
  const COMMIT = { commit: 'a1b2c3d', Author: 'Ada de Vries', AuthorEmail: 'ada@example.org' };

  it('parses the default format with file statistics', () => {
    expect(getRecords(parseText(SAMPLES['git log']))).toEqual([
      {
        ...COMMIT,
        refs: 'HEAD -> main',
        Date: 'Mon Mar 4 10:00:00 2024 +0100',
        Message: 'Steep longer\n\nAuthor: a line of the message',
        files: 'tea.txt | 3 ++-',
        files_changed: '1',
        insertions: '2',
        deletions: '1',
      },
      {
        commit: '0f9e8d7',
        Merge: '1111111 2222222',
        Author: 'Lin Wu',
        AuthorEmail: 'lin@example.org',
        Date: 'Sun Mar 3 09:00:00 2024 +0000',
        Message: 'Merge the jam branch',
      },
    ]);
  });

  it('ignores the graph, and names the committer', () => {
    const text =
      '* commit a1b2c3d\n| Author: Ada de Vries <ada@example.org>\n| Commit: Lin Wu <lin@example.org>\n| \n|     Steep\n| \n';
    const expected = { ...COMMIT, Committer: 'Lin Wu', CommitterEmail: 'lin@example.org', Message: 'Steep' };
    expect(getRecords(parseText(text.repeat(2)))).toEqual([expected, expected]);
  });

  it.each([
    ['a1b2c3d', 'Ada de Vries', 'Steep\n\nDate: soon\n', 'Steep\n\nDate: soon'],
    ["'a1b2c3d'", '<git.Actor "Ada de Vries <ada@example.org>">', "'Steep'", "'Steep'"],
  ])('parses the commit %s with a Message header', (hash, author, message, expected) => {
    const commit = `Commit: ${hash}\nAuthor: ${author}\nDate: 2024-03-04 10:00:00+01:00\nMessage: ${message}\n\n`;
    const records = getRecords(parseText(`Commit history:\n${commit.repeat(2)}`));
    expect(records).toHaveLength(2);
    expect(records[1]).toMatchObject({ Commit: 'a1b2c3d', Author: 'Ada de Vries', Message: expected });
  });

  it('parses one line for each commit', () => {
    const text =
      '*   a1b2c3d (HEAD -> main, tag: v2) Merge, at last\n|\\\n| * 0f9e8d7 (fix) Steep\n|/\n* 1234abc Boil\n';
    expect(getRecords(parseText(text))).toEqual([
      { commit: 'a1b2c3d', refs: 'HEAD -> main, tag: v2', Message: 'Merge, at last' },
      { commit: '0f9e8d7', Message: '(fix) Steep' },
      { commit: '1234abc', Message: 'Boil' },
    ]);
  });

  it('leaves commits with patches to the diff parser, and numbered lines to others', () => {
    expect(parseText(`${SAMPLES['git log']}\n${SAMPLES.diff}`).format).toBe('diff');
    expect(parseText('1700000001 started\n1700000002 running\n1700000003 stopped\n').format).toBe('log');
  });
});

describe('iCalendar', () => {
  it('unfolds lines, decodes escapes and keeps parameters', () => {
    const document = parseText(SAMPLES.iCalendar);
    expect(formatOutline(document)).toEqual([
      'Object',
      '  VERSION: String 2.0',
      '  VEVENT: Object',
      '    DTSTART: String 20240304T100000',
      '    DTSTART.TZID: String Europe/Oslo',
      '    SUMMARY: String Tea, with a long\ntitle',
      '    ATTENDEE: Object',
      '      value: String mailto:ada@example.org',
      '      CN: String Vries; de: Ada',
      '  VEVENT: Object',
      '    DTSTART: String 20240305T100000Z',
      '    RRULE: String FREQ=WEEKLY',
    ]);
    expect(document.notes).toEqual([expect.stringContaining('TZID'), expect.stringContaining('RRULE')]);
  });

  it('merges several calendars, and notes one that is cut off', () => {
    const document = parseText(SAMPLES.iCalendar + SAMPLES.iCalendar.slice(0, SAMPLES.iCalendar.indexOf('ATTENDEE')));
    expect(formatOutline(document).filter((line) => line === '  VEVENT: Object')).toHaveLength(3);
    expect(document.notes).toContainEqual(expect.stringContaining('cut off'));
  });
});
