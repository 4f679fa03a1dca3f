// Moves total rows out of their lists after parsing, so that one check serves every format.
import { type Document, getChildren, getNodeText, Kind, ROOT } from '../document.ts';
import { applyRewrites, type Rewrite } from '../reshape/rewrite.ts';
import { formatTotalRowsNote } from './notes.ts';
import { findTotalRows } from './total-rows.ts';

/** The key of a total row whose list is a field of an Object. */
const TOTAL_KEY = '#total';
const MARKUP_OR_ESCAPE = /[<\\]|[^\P{Cc}\t]/u;

/** Returns `document` with each total row after its list, as text, and a note that quotes those rows. */
export function extractTotalRows(document: Document): Document {
  const { kind, parent } = document;
  const totalsByList = new Map<number, number[]>();
  for (let list = kind.indexOf(Kind.Array, ROOT + 1); list >= 0; list = kind.indexOf(Kind.Array, list + 1)) {
    // In a list of lists, a moved row would become an item.
    if (parent[list] !== ROOT && kind[parent[list]!] === Kind.Array) continue;
    const totals = findTotalRows(document, list);
    if (totals.length > 0) totalsByList.set(list, totals);
  }
  if (totalsByList.size === 0) return document;
  const note = formatTotalRowsNote([...totalsByList.values()].flat().map((row) => getRowText(document, row)));
  return { ...moveRows(document, totalsByList), notes: [...document.notes, note] };
}

/** Returns the source of `row`, or its values if the source has markup, escapes or several lines. */
function getRowText(document: Document, row: number): string {
  const sourceText = document.source.text.slice(document.sourceStart[row], document.sourceEnd[row]).trim();
  if (!MARKUP_OR_ESCAPE.test(sourceText)) return sourceText;
  return getChildren(document, row)
    .map((cell) => getNodeText(document, cell))
    .join(' | ');
}

function moveRows(document: Document, rowsByList: Map<number, number[]>): Document {
  const { kind, parent, sourceStart, sourceEnd } = document;
  const createRewrite = (list: number, rows: number[]): Rewrite => ({
    node: list,
    write(copier, key) {
      const { builder } = copier;
      const movedRows = new Set(rows);
      copier.addContainer(Kind.Array, list, key, () => {
        for (const row of getChildren(document, list)) if (!movedRows.has(row)) copier.copy(row);
      });
      for (const row of rows) {
        if (kind[parent[list]!] === Kind.Object) copier.copy(row, builder.internKey(TOTAL_KEY));
        else builder.add(Kind.Passage, getRowText(document, row).toWellFormed(), sourceStart[row]!, sourceEnd[row]!);
      }
    },
  });
  return applyRewrites(document, new Map(Array.from(rowsByList, ([list, rows]) => [list, createRewrite(list, rows)])));
}
