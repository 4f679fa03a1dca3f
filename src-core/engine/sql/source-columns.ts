// The `line` and `text` of a record that is one line of the original. A caller cannot know that Winnow will read a
// command's output as a table, and may search it as text.
import { stripVTControlCharacters } from 'node:util';
import { splitWords } from '../../common/words.ts';
import type { Document } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getLineNumber } from '../schema/lines.ts';
import type { Path } from '../schema/paths.ts';
import { TEXT_CODEC } from '../values/column-types.ts';
import { getSynonyms } from './column-lookup.ts';
import { INTEGER_CODEC, type ColumnDefinition, type TableDefinition } from './table.ts';

const LINE_BASED_FORMATS = new Set(['table', 'access log']);

const hasSeveralLineLists = ({ document, lists }: DocumentSchema): boolean =>
  LINE_BASED_FORMATS.has(document.format) && lists.length > 1;

function defineSourceColumns({ source, sourceStart, sourceEnd }: Document, nodes: Int32Array): ColumnDefinition[] {
  const getLine = (row: number): string => String(getLineNumber(source, sourceStart[nodes[row]!]!));
  const getText = (row: number): string =>
    stripVTControlCharacters(source.text.slice(sourceStart[nodes[row]!], sourceEnd[nodes[row]!])).trimEnd();
  return [
    { name: 'line', codec: INTEGER_CODEC, getCell: getLine },
    { name: 'text', codec: TEXT_CODEC, getCell: getText },
  ];
}

/** Returns undefined when a field of `list` may be what `name` means. */
export function findSourceColumn(schema: DocumentSchema, list: Path, name: string): ColumnDefinition | undefined {
  const { document } = schema;
  if (!LINE_BASED_FORMATS.has(document.format) || !schema.lists.includes(list)) return undefined;
  const foldedName = name.toLowerCase();
  const fieldWords = [...list.children.values()].flatMap((field) => splitWords(field.name));
  if ([foldedName, ...getSynonyms(foldedName)].some((word) => fieldWords.includes(word))) return undefined;
  const column = defineSourceColumns(document, list.nodes).find((each) => each.name === foldedName);
  // A statement that names no field reads the line table, or it would miss the lines outside `list`.
  return column && { ...column, isHidden: true, isInherited: hasSeveralLineLists(schema) };
}

/** The rows of every table and the lines between them. Returns undefined when one list has them all. */
export function defineLineTable(schema: DocumentSchema): TableDefinition | undefined {
  if (!hasSeveralLineLists(schema)) return undefined;
  const { document, lists } = schema;
  const nodes = Int32Array.from(lists.flatMap((list) => [...list.nodes])).sort(
    (a, b) => document.sourceStart[a]! - document.sourceStart[b]!,
  );
  return {
    name: 'lines',
    rowNoun: 'lines',
    rowCount: nodes.length,
    getColumns: () => defineSourceColumns(document, nodes),
  };
}
