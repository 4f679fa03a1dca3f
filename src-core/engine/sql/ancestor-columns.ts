// The columns that a nested list takes from the records around it: a series' labels, or the key of a map's entry.
import { getNodeKey, getNodeText, Kind, NO_NODE } from '../../formats/document.ts';
import { findEnclosingRecord, getFieldNodes, type DocumentSchema } from '../schema/document-schema.ts';
import { isValue } from '../schema/nodes.ts';
import { findEnclosingList, findGroupedList, formatPath, getDescendantPaths, type Path } from '../schema/paths.ts';
import { readCell } from './cells.ts';
import type { ColumnDefinition } from './table.ts';

const DEFAULT_KEY_NAME = '_key';
const IDENTIFIER_NAME_PATTERN = /(?:id|number|code|status|year)$/i;
const FILE_NAME_PATTERN = /^file_?(?:name|path)?$/i;

function getEnclosingLists(list: Path): Path[] {
  const parentList = list.isRecursive ? undefined : findEnclosingList(list.parent);
  return parentList ? [parentList, ...getEnclosingLists(parentList)] : [];
}

const getMaps = (list: Path): Path[] => [list, ...getEnclosingLists(list)].filter(({ name }) => name === '*');

function defineKeyColumn(schema: DocumentSchema, list: Path, map: Path, name: string): ColumnDefinition {
  return { name, getCell: (row) => getNodeKey(schema.document, findEnclosingRecord(schema, list.nodes[row]!, map)) };
}

/** Returns a column for the key of `list`, if it is a map, and of each map around it. */
export function defineKeyColumns(schema: DocumentSchema, list: Path, fieldNames: string[]): ColumnDefinition[] {
  return getMaps(list).map((map, level) => {
    const { keyName } = map;
    const isFree = keyName !== undefined && !fieldNames.some((name) => name.toLowerCase() === keyName);
    return defineKeyColumn(schema, list, map, isFree ? keyName : `${'_parent'.repeat(level)}${DEFAULT_KEY_NAME}`);
  });
}

/** Finds `name`, in full or by its ending, among the fields of the nearest enclosing record that has it. */
export function findAncestorColumn(schema: DocumentSchema, list: Path, name: string): ColumnDefinition | undefined {
  if (getMaps(list).length + getEnclosingLists(list).length === 0) return undefined;
  const { document } = schema;
  const ending = `.${name.toLowerCase()}`;
  const filterByEnding = (base: Path, includeLists: boolean): Path[] =>
    getDescendantPaths(base, includeLists).filter((path) =>
      `.${formatPath(path, base).toLowerCase()}`.endsWith(ending),
    );
  if (filterByEnding(list, true).length > 0) return undefined;

  const map = getMaps(list).find(
    ({ keyName }) => name === DEFAULT_KEY_NAME || (keyName === 'path' && FILE_NAME_PATTERN.test(name)),
  );
  if (map) return { ...defineKeyColumn(schema, list, map, name), isHidden: true };
  for (const ancestor of getEnclosingLists(list)) {
    const fields = filterByEnding(ancestor, false).filter(({ nodes }) => isValue(document, nodes[0]!));
    const field =
      fields.length === 1 ? fields[0] : fields.find((path) => formatPath(path, ancestor).length === name.length);
    // Beside a map's entries, the path has only the values of the objects that are too small to be maps.
    if (!field || field.parent!.children.values().some((sibling) => sibling.name === '*')) continue;
    // An amount would be repeated for each nested row, and its sum multiplied.
    const isAmount = field.nodes.subarray(0, 20).some((node) => isNumber(schema, node));
    if (isAmount && !IDENTIFIER_NAME_PATTERN.test(name)) return undefined;
    return {
      name,
      isHidden: true,
      isInherited: findGroupedList(ancestor) !== list,
      getCell(row) {
        const record = findEnclosingRecord(schema, list.nodes[row]!, ancestor);
        const [node = NO_NODE] = getFieldNodes(schema, field, record);
        return node === NO_NODE ? undefined : readCell(document, node);
      },
    };
  }
  return undefined;
}

function isNumber({ document }: DocumentSchema, node: number): boolean {
  const text = getNodeText(document, node);
  return document.kind[node] === Kind.Literal ? /\d/.test(text) : /^\p{Sc}?-?[\d,]+\.\d+$/u.test(text);
}
