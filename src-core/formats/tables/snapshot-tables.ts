// The tables of a page snapshot, as records. They form a document of their own, since views quote the elements.
import { formatCount } from '../../common/text.ts';
import { DocumentBuilder } from '../builder.ts';
import { type Document, getChildren, getNodeText, Kind } from '../document.ts';
import { extractTotalRows } from './extract-totals.ts';
import { type Cell, RecordWriter } from './records.ts';

const ROLE = /^\s*(?:uid=\w+ |- '?)(\w+)/;
const QUOTED_NAME = /^ ("(?:[^"\\\n]|\\["\\bfnrt]|\\u[\da-f]{4})*")/;
const INLINE_TEXT = /^(?: \[[^\]\n]*\])*'?: (.+)/;
const TABLE_ROLE = /^(?:table|grid|treegrid)$/;
const CELL_ROLE = /^(?:cell|gridcell|rowheader|columnheader)$/;

const getRole = (document: Document, node: number): string => ROLE.exec(getNodeText(document, node))?.[1] ?? '';

/** Returns a document with one Array for each table of `snapshot` that has a header row. Its source is the same. */
export function parseSnapshotTables(snapshot: Document): Document {
  const builder = new DocumentBuilder(snapshot.source.text.length);
  for (let node = 0; node < snapshot.size; node++) {
    const isTable = snapshot.kind[node] === Kind.Element && TABLE_ROLE.test(getRole(snapshot, node));
    // A table within a cell is part of that cell's text.
    if (isTable && addTable(builder, snapshot, node)) node = snapshot.next[node]! - 1;
  }
  return extractTotalRows(builder.buildDocument(snapshot.format, snapshot.source));
}

function addTable(builder: DocumentBuilder, snapshot: Document, table: number): boolean {
  const getCellNodes = (row: number): number[] =>
    getChildren(snapshot, row).filter((node) => CELL_ROLE.test(getRole(snapshot, node)));
  const readCell = (node: number): Cell => ({
    text: readText(snapshot, node),
    start: snapshot.sourceStart[node]!,
    end: snapshot.sourceEnd[node]!,
  });
  const [headerRow, ...rows] = getChildren(snapshot, table)
    .flatMap((node) => (getRole(snapshot, node) === 'rowgroup' ? getChildren(snapshot, node) : node))
    .filter((node) => getRole(snapshot, node) === 'row');
  const header = headerRow === undefined ? [] : getCellNodes(headerRow);
  if (header.filter((node) => getRole(snapshot, node) === 'columnheader').length < 2) return false;

  const records = new RecordWriter(builder, header.map(readCell), snapshot.sourceStart[table]!);
  for (const row of rows) {
    const cells = getCellNodes(row);
    // A snapshot omits `colspan` and `rowspan`, so the columns of a shorter row are unknown.
    if (cells.length >= header.length)
      records.add(cells.map(readCell), snapshot.sourceStart[row]!, snapshot.sourceEnd[row]!);
  }
  const omittedCount = rows.length - records.rowCount;
  if (omittedCount > 0)
    builder.addNote(`Rows with merged cells are excluded from the records: ${formatCount(omittedCount)}.`);
  records.close(snapshot.sourceEnd[table]!);
  return true;
}

/** Returns the accessible name or inline text of an element, or else the texts of its children. */
function readText(snapshot: Document, node: number): string {
  const line = getNodeText(snapshot, node);
  const role = ROLE.exec(line)?.[0] ?? '';
  const rest = line.slice(role.length);
  const name = QUOTED_NAME.exec(rest)?.[1];
  if (name) return unquote(role.includes("'") ? name.replaceAll("''", "'") : name);
  const inlineText = INLINE_TEXT.exec(rest)?.[1];
  if (inlineText) return QUOTED_NAME.exec(` ${inlineText}`)?.[1] === inlineText ? unquote(inlineText) : inlineText;
  return getChildren(snapshot, node)
    .map((child) => readText(snapshot, child))
    .filter(Boolean)
    .join(' ');
}

/** `QUOTED_NAME` admits only JSON escapes, but it admits control characters, which JSON does not. */
const unquote = (quoted: string): string => JSON.parse(quoted.replace(/\p{Cc}/gu, ' ')) as string;
