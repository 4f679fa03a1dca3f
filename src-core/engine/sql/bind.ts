// Binds a statement's names to tables, and selects the table that `result` means. A name that has no single meaning is an error.
import { HANDLE_PATTERN } from '../../api/markers.ts';
import { bindColumns, describeUnknownColumn } from './bind-columns.ts';
import { MAIN_TABLE_NAME, UnknownNameError, type BoundStatement } from './bound-statement.ts';
import type { MatchLevel } from './column-lookup.ts';
import { parseScopes } from './scopes.ts';
import { formatIdentifier, isToken, type Statement, type TableReference } from './statement.ts';
import type { TableCatalog } from './table-catalog.ts';
import type { Table } from './table.ts';
import { VALUE_AGGREGATE_PATTERN } from './value-field.ts';

const MAX_LISTED_TABLE_COUNT = 8;

/** `catalogsByHandle` holds the other stored results that the statement names. */
export function bindStatement(
  statement: Statement,
  catalog: TableCatalog,
  catalogsByHandle: Map<string, TableCatalog>,
): BoundStatement {
  const notes: string[] = [];
  const namedTables = new Map(
    statement.tableReferences.map((reference) => [reference, findNamedTable(reference, catalog, catalogsByHandle)]),
  );
  const unknownNames = new Set(
    statement.tableReferences
      .filter((reference) => !namedTables.get(reference))
      .map(({ token }) => token.value.toLowerCase()),
  );
  if (!unknownNames.has(MAIN_TABLE_NAME) && unknownNames.size === 1 && namedTables.values().every((table) => !table)) {
    const [name] = unknownNames;
    // A name that means another part of the result is not a guess at the main table's name.
    const isOtherPart = name === 'text' || findTablesUnder(name!, catalog).some((table) => table !== catalog.mainTable);
    if (isOtherPart || isSystemTable(name!)) throw createUnknownTableError(name!, catalog);
    notes.push(`There is no table ${formatIdentifier(name!)}, so result was read.`);
  } else {
    unknownNames.delete(MAIN_TABLE_NAME);
    for (const name of unknownNames) throw createUnknownTableError(name, catalog);
  }

  const scopes = parseScopes(statement.tokens);
  const readsMainTable = namedTables.values().some((table) => !table);
  const bindTo = (mainTable: Table, level: MatchLevel): BoundStatement | UnknownNameError => {
    const tables = new Map(
      statement.tableReferences.map((reference) => [reference.token, namedTables.get(reference) ?? mainTable]),
    );
    const { name } = mainTable.definition;
    const tableNotes =
      mainTable === catalog.mainTable
        ? []
        : [`The columns are in ${formatIdentifier(name)}, so that was read as result.`];
    const bound: BoundStatement = {
      ...statement,
      scopes,
      tables,
      columns: new Map(),
      itemReferences: new Map(),
      edits: new Map(),
      notes: [...notes, ...tableNotes],
    };
    return bindColumns(bound, level) ?? (readsMainTable ? checkOwnColumn(bound, mainTable) : undefined) ?? bound;
  };
  const first = bindTo(catalog.mainTable, 'ending');
  if (!(first instanceof UnknownNameError) && !(readsMainTable && hasArrayAsScalar(first))) {
    const isLarger = ({ definition }: Table): boolean => definition.rowCount > catalog.mainTable.definition.rowCount;
    const largerTables = readsMainTable && first.columns.size > 0 ? catalog.tables.filter(isLarger) : [];
    const rival = largerTables.find((table) => !(bindTo(table, 'exact') instanceof UnknownNameError));
    if (rival) first.notes.push(`Table ${formatIdentifier(rival.definition.name)} also has these columns.`);
    return first;
  }
  for (const level of ['ending', 'candidate'] as const) {
    for (const table of readsMainTable ? catalog.resultCandidates : [catalog.mainTable]) {
      const bound = bindTo(table, level);
      if (!(bound instanceof UnknownNameError) && !hasArrayAsScalar(bound)) return bound;
    }
    if (!(first instanceof UnknownNameError)) return first;
  }
  const last = bindTo(catalog.mainTable, 'candidate');
  if (last instanceof UnknownNameError) throw last;
  return last;
}

/** Returns an error when the statement names only inherited columns of `table`, whose rows it would miscount. */
function checkOwnColumn({ columns }: BoundStatement, table: Table): UnknownNameError | undefined {
  const bindings = [...columns.values()].flat().filter((binding) => binding.table === table);
  return bindings.length > 0 && bindings.every(({ column }) => column.definition.isInherited)
    ? new UnknownNameError(describeUnknownColumn(bindings[0]!.column.name, [], false), [table])
    : undefined;
}

const isSystemTable = (name: string): boolean => /^(?:(?:main|temp)\.)?(?:sqlite_|pragma_|dbstat$|wn_)/.test(name);

/** Returns undefined for `result`, and for a name that no table has. */
function findNamedTable(
  { token }: TableReference,
  catalog: TableCatalog,
  catalogsByHandle: Map<string, TableCatalog>,
): Table | undefined {
  const [prefix = '', ...keys] = token.value.split('.');
  const handleCatalog = HANDLE_PATTERN.test(prefix.toLowerCase())
    ? catalogsByHandle.get(prefix.toLowerCase())
    : undefined;
  if (handleCatalog) return keys.length > 0 ? handleCatalog.findTable(keys.join('.')) : handleCatalog.mainTable;
  if (token.value.toLowerCase() === MAIN_TABLE_NAME) return undefined;
  return (
    catalog.findTable(token.value) ??
    (prefix.toLowerCase() === MAIN_TABLE_NAME ? catalog.findTable(keys.join('.')) : undefined)
  );
}

function createUnknownTableError(name: string, catalog: TableCatalog): UnknownNameError {
  const names = findTablesUnder(name, catalog).map(({ definition }) => formatIdentifier(definition.name));
  const hint = names.length > 0 ? ` Tables with that key: ${names.slice(0, MAX_LISTED_TABLE_COUNT).join(', ')}.` : '';
  return new UnknownNameError(`There is no table ${formatIdentifier(name)}.${hint}`, [catalog.mainTable]);
}

const findTablesUnder = (key: string, catalog: TableCatalog): Table[] =>
  catalog.tables.filter(({ definition }) => `.${definition.name.toLowerCase()}.`.includes(`.${key}.`));

/**
 * True when the statement aggregates, groups or sorts by a JSON array, or selects one by its last key alone. A nested list may
 * hold it as a plain column.
 */
function hasArrayAsScalar({ tokens, columns }: BoundStatement): boolean {
  return tokens.some((token, index) => {
    if (columns.get(token)?.[0]?.column.definition.structure !== 'array') return false;
    const [beforePrevious, previous] = [tokens[index - 2], tokens[index - 1]];
    if (isToken(previous, '(')) return VALUE_AGGREGATE_PATTERN.test(beforePrevious?.value ?? '');
    const isSelectedByEnding =
      token.clause === 'select' && !columns.get(token)![0]!.table.findColumn(token.value) && token.parts.length === 1;
    return token.clause === 'group' || token.clause === 'order' || isSelectedByEnding;
  });
}
