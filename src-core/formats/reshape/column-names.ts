// Finds the column names that a query result declares beside its rows.
import { type Document, getChildren, getNodeText, Kind, NO_NODE, ROOT } from '../document.ts';
import { findField, hasKey, isScalar } from './rewrite.ts';

const NAME_LIST_KEY =
  /col(?:umn)?s$|^column|^col_?names|fields$|^field_?names|head(?:ers?|ings)$|^(?:schema|meta(?:data)?|description|row_?type|keys|names)$/i;
/** An object that may contain the name list. */
const SCHEMA_KEY = /schema|meta|manifest|header/i;
/** The keys of a column's name, in order of preference. */
const NAME_KEYS = [
  /^(?:col(?:umn)?_?|field_?)?name$/i,
  /^(?:label|title|header|text|display_?name)$/i,
  /^(?:field|column|key|id)$/i,
];
const CAPTION_NAMES = /^\W{0,4}(?:columns?|fields|headers?)\b[^:\n]{0,20}:\**(.+)$/gim;
const MAX_CAPTION_LENGTH = 4000;
const MAX_SCHEMA_DEPTH = 2;
/** Bounds the search in an object that is a map of many lists. */
const MAX_SIBLING_COUNT = 50;

/** Returns each list of names near `rows`, nearest first. */
export function findColumnNameLists(document: Document, rows: number): string[][] {
  const lists: string[][] = [];
  function visitFields(object: number, excludedField: number, depth: number): void {
    let fieldCount = 0;
    for (
      let field = object + 1;
      field < document.next[object]! && fieldCount++ < MAX_SIBLING_COUNT;
      field = document.next[field]!
    ) {
      if (field === excludedField) continue;
      if (document.kind[field] === Kind.Array && hasKey(document, field, NAME_LIST_KEY)) {
        const names = getChildren(document, field).map((column) => findColumnName(document, column));
        if (names.every((name) => name !== undefined)) lists.push(names);
      } else if (
        document.kind[field] === Kind.Object &&
        depth < MAX_SCHEMA_DEPTH &&
        hasKey(document, field, SCHEMA_KEY)
      )
        visitFields(field, NO_NODE, depth + 1);
    }
  }
  const parent = document.parent[rows]!;
  const grandparent = document.parent[parent]!;
  if (parent === ROOT || document.kind[parent] === Kind.Section) return findNamesInCaption(document, rows);
  if (document.kind[parent] !== Kind.Object) return lists;
  visitFields(parent, rows, 0);
  if (document.kind[grandparent] === Kind.Object) visitFields(grandparent, parent, 0);
  return lists;
}

/** Reads the last line such as `Columns: id, name` in the source before `rows`. */
function findNamesInCaption({ source, sourceStart }: Document, rows: number): string[][] {
  const caption = source.text.slice(Math.max(0, sourceStart[rows]! - MAX_CAPTION_LENGTH), sourceStart[rows]);
  const line = [...caption.matchAll(CAPTION_NAMES)].at(-1)?.[1];
  return line ? [line.split(/[,|]/).map((name) => /[^\s'"`[(](?:.*[^\s'"`\])])?/.exec(name)?.[0] ?? '')] : [];
}

/** A column is its name, an object with its name, or an array that starts with its name. */
function findColumnName(document: Document, column: number): string | undefined {
  let name = column;
  if (document.kind[column] === Kind.Object)
    name =
      NAME_KEYS.map((pattern) => findField(document, column, pattern)).find((field) => field !== NO_NODE) ?? NO_NODE;
  else if (document.next[column]! > column + 1) name = document.kind[column + 1] === Kind.String ? column + 1 : NO_NODE;
  return isScalar(document, name) ? getNodeText(document, name) : undefined;
}
