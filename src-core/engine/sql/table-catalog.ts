// The tables of one document.
import { once } from '../../common/memoize.ts';
import { Kind } from '../../formats/document.ts';
import { parseSnapshotTables } from '../../formats/tables/snapshot-tables.ts';
import { inferSchema, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { isText } from '../schema/nodes.ts';
import { type Path, findGroupedList } from '../schema/paths.ts';
import { defineDiffTable } from './diff-table.ts';
import { defineLogTable } from './log-table.ts';
import { defineRecordTable } from './record-table.ts';
import { defineLineTable } from './source-columns.ts';
import { Table, type TableDefinition } from './table.ts';
import { defineTextTable } from './text-table.ts';

/** Bounds the search for a table in a document with thousands of distinct lists. */
const MAX_TABLE_COUNT = 200;

export class TableCatalog {
  readonly schema: DocumentSchema;
  readonly #tablesByList = new Map<Path, Table>();
  #lists: Path[] | undefined;
  readonly #getDiffTable = once(() => {
    const definition = defineDiffTable(this.schema);
    return definition ? [this.#createTable(definition)] : [];
  });

  readonly #getLineTable = once(() => {
    const definition = defineLineTable(this.schema);
    return definition && this.#createTable(definition);
  });

  readonly #getSnapshotTables = once(() => {
    if (!this.schema.document.kind.includes(Kind.Element)) return [];
    const schema = inferSchema(parseSnapshotTables(this.schema.document));
    const { notes } = schema.document;
    return schema.lists
      .filter(isRecordList)
      .map((list) => this.#createTable({ ...defineRecordTable(schema, list), notes }));
  });

  constructor(schema: DocumentSchema) {
    this.schema = schema;
  }

  /** The table that a statement calls `result`. */
  get mainTable(): Table {
    return this.#getListTables(this.#getLists()[0]!)[0]!;
  }

  /** The main table first, then the other lists by size, then the objects outside every list as one row each. */
  get tables(): Table[] {
    return [...this.#getLists().flatMap((list) => this.#getListTables(list)), ...this.#getSnapshotTables()];
  }

  /** The tables that `result` may mean, in order of preference. The line table includes the rows of `text`. */
  get resultCandidates(): Table[] {
    const lineTable = this.#getLineTable();
    if (!lineTable) return this.tables;
    return [...this.tables.filter((table) => table !== this.getTable(this.schema.paths.text)), lineTable];
  }

  getTable(list: Path): Table {
    return this.#tablesByList.getOrInsertComputed(list, () => {
      const { schema } = this;
      if (list !== schema.paths.text) return this.#createTable(defineRecordTable(schema, list));
      return this.#createTable(schema.contentKind === 'log' ? defineLogTable(schema) : defineTextTable(schema));
    });
  }

  /** Matches a list's path in any case, in full or by its last keys. */
  findTable(name: string): Table | undefined {
    const ending = `.${name.toLowerCase()}`;
    const matches = this.tables.filter(({ definition }) => `.${definition.name.toLowerCase()}`.endsWith(ending));
    const exact = matches.find(({ definition }) => definition.name.length === name.length);
    return exact ?? (matches.length === 1 ? matches[0] : undefined);
  }

  #createTable(definition: TableDefinition): Table {
    return new Table({ ...definition, notes: [...this.schema.document.notes, ...(definition.notes ?? [])] });
  }

  /** The files of a diff precede its lines. */
  #getListTables(list: Path): Table[] {
    return [...(list === this.schema.paths.text ? this.#getDiffTable() : []), this.getTable(list)];
  }

  #getLists(): Path[] {
    if (this.#lists) return this.#lists;
    const { document, lists, paths } = this.schema;
    const otherLists = paths.all.filter(
      ({ isItem, nodes }) => isItem && nodes.length > 0 && !isText(document, nodes[0]!),
    );
    const objects = paths.all.filter(({ parent, isItem, children }) => !parent && !isItem && children.size > 0);
    const ordered = new Set([
      ...lists.flatMap((list) => [findGroupedList(list) ?? list, list]),
      ...otherLists.filter(isRecordList).sort((a, b) => b.nodes.length - a.nodes.length),
      ...otherLists,
    ]);
    const text = paths.text.nodes.length > 0 || ordered.size + objects.length === 0 ? [paths.text] : [];
    return (this.#lists = [...new Set([...[...ordered].slice(0, MAX_TABLE_COUNT), ...objects, ...text])]);
  }
}
