// Turns a bound statement into the SQL that a reply shows, and into the SQL and tables that SQLite gets.
import { hash } from 'node:crypto';
import { isTextType } from '../values/codec.ts';
import { getStoredName, MAIN_TABLE_NAME, type BoundStatement, type ColumnBinding } from './bound-statement.ts';
import { clusterRows, findGroupingColumn } from './row-order.ts';
import type { StoredColumn, StoredTable } from './runner.ts';
import type { Scope } from './scopes.ts';
import {
  formatIdentifier,
  isReservedName,
  isToken,
  quoteIdentifier,
  type TableReference,
  type Token,
} from './statement.ts';
import { listVisibleColumns } from './table-description.ts';
import type { Table } from './table.ts';

/** The name of the extra output column that identifies each row's source. */
export const ROW_ID_NAME = '_winnow_row';
const MAX_STAR_COLUMN_COUNT = 500;

export interface TableLayout {
  table: Table;
  stored: StoredTable;
  /** By stored name. `isLoaded` is false for a column that only the output needs. */
  bindings: Map<string, ColumnBinding & { isLoaded: boolean }>;
}

export interface CompiledStatement {
  /** On one line. Running it again gives the same output. */
  displaySql: string;
  sql: string;
  layouts: TableLayout[];
  hasStar: boolean;
}

export function compileStatement(statement: BoundStatement): CompiledStatement {
  const { tokens, tables, tableReferences, columns, edits } = statement;
  const starTokens = tokens.filter(
    (token, index) => isToken(token, '*') && isToken(tokens[index - 1], 'SELECT', 'DISTINCT', 'ALL', ',', '.'),
  );
  const hasStar = starTokens.length > 0;
  const rowSource = findRowSource(statement);
  // The cells of `*` are then read from the document, for the output's rows only.
  const defersStar =
    rowSource !== undefined &&
    starTokens.every(({ depth }) => depth === 0) &&
    !tokens.some(
      (token, index) =>
        isToken(token, 'NATURAL') ||
        (isToken(token, 'IN') && !isToken(tokens[index + 1], '(')) ||
        (token.depth === 0 && isToken(token, 'GROUP')) ||
        (token.kind === 'number' && token.clause === 'order'),
    );
  const needsAllColumns = hasStar || tokens.some((token) => isToken(token, 'NATURAL'));
  const layouts = createLayouts(statement, needsAllColumns, defersStar);

  function renderToken(token: Token, quoteName: (name: string) => string, isDisplay: boolean): string {
    const binding = columns.get(token)?.[0];
    if (binding)
      return [binding.qualifier, getStoredName(binding)]
        .filter((name) => name !== undefined)
        .map(quoteName)
        .join('.');
    const table = tables.get(token);
    if (table && !isDisplay) {
      const layout = layouts.find((each) => each.table === table)!;
      const reference = tableReferences.find((each) => each.token === token)!;
      return formatStoredReference(layout, reference);
    }
    if (token.kind === 'name' && token.role !== 'function' && isReservedName(token)) return quoteIdentifier(token.text);
    // SQLite would read an unresolved `$name` as a parameter, which is NULL.
    if (token.kind === 'name' && /^[@$#]/.test(token.text)) return token.parts.map(quoteIdentifier).join('.');
    if (token !== rowSource?.fromToken || isDisplay) return token.text;
    return `, ${quoteIdentifier(rowSource.qualifier)}._rowid_ AS ${ROW_ID_NAME} ${token.text}`;
  }

  const render = (quoteName: (name: string) => string, isDisplay: boolean, renderedTokens = tokens): string =>
    renderedTokens
      .map((token): string => {
        const { prefix = '', text = renderToken(token, quoteName, isDisplay), suffix = '' } = edits.get(token) ?? {};
        const content = typeof text === 'string' ? text : render(quoteName, isDisplay, text).trimStart();
        return content && `${token.hasSpaceBefore || (prefix && !isDisplay) ? ' ' : ''}${prefix}${content}${suffix}`;
      })
      .join('');
  const displaySql = render(formatIdentifier, true).replace(
    /[\n-\r\x85\u2028\u2029]/g,
    (character) => `' || char(${character.charCodeAt(0)}) || '`,
  );
  return { displaySql, sql: render(quoteIdentifier, false), layouts, hasStar };
}

/** Returns the text that replaces a table's name. Without an `alias`, that name becomes one, for qualified columns. */
export function formatStoredReference({ stored }: TableLayout, { token, alias }: TableReference): string {
  const storedName = quoteIdentifier(stored.name);
  return alias ? storedName : `${storedName} AS ${quoteIdentifier(token.parts.at(-1) ?? MAIN_TABLE_NAME)}`;
}

/** Finds the one table whose rows the outer SELECT reads, when adding its row id to the output changes nothing else. */
function findRowSource({
  tokens,
  tableReferences,
}: BoundStatement): { fromToken: Token; qualifier: string } | undefined {
  const outerTokens = tokens.filter(({ depth }) => depth === 0);
  const outerReferences = tableReferences.filter(({ token }) => token.depth === 0);
  const fromToken = outerTokens.find((token) => isToken(token, 'FROM') && token.clause === 'from');
  const changesRows = outerTokens.some((token) => isToken(token, 'DISTINCT', 'UNION', 'INTERSECT', 'EXCEPT'));
  const hasNestedTable = tokens.some(
    (token, index) =>
      token.clause === 'from' &&
      token.depth === 0 &&
      (token.role === 'alias'
        ? isToken(tokens[index - 1], 'FROM', 'JOIN', ',')
        : isToken(token, '(') && tokens[index - 1]?.role !== 'function'),
  );
  if (!fromToken || changesRows || hasNestedTable || outerReferences.length !== 1) return undefined;
  const { token, alias } = outerReferences[0]!;
  return { fromToken, qualifier: alias?.value ?? token.parts.at(-1)! };
}

function createLayouts(statement: BoundStatement, hasStar: boolean, defersStar: boolean): TableLayout[] {
  const { tokens, tables, scopes } = statement;
  const bindingsByTable = new Map(
    Array.from(new Set(tables.values()), (table) => [table, collectBindings(statement, table, hasStar, defersStar)]),
  );
  // A compound matches the columns of `*` by position, but two results may have their fields in different orders.
  const isStarSelect = ({ items, tableTokens }: Scope): boolean =>
    tableTokens.length === 1 && items.some(({ end }) => isToken(tokens[end], '*'));
  const alignedTables = new Set(
    [...new Set(scopes.values().map(({ scope }) => scope.arms))]
      .filter((arms) => arms.length > 1 && arms.every(isStarSelect))
      .flatMap((arms) => arms.map(({ tableTokens }) => tables.get(tableTokens[0]!)!)),
  );
  const alignedBindings = new Map(
    [...alignedTables].flatMap((table) =>
      Array.from(bindingsByTable.get(table)!, ([name, binding]) => [name.toLowerCase(), binding] as const),
    ),
  );
  return Array.from(bindingsByTable, ([table, bindings]) => {
    if (!alignedTables.has(table))
      return createLayout(table, bindings, [...bindings.keys()], findGroupingColumn(statement));
    const names = Array.from(alignedBindings.values(), (other) => {
      const column = table.findColumn(other.column.name);
      const binding = { ...other, table, column: column ?? other.column };
      if (column) bindings.set(getStoredName(binding), binding);
      return getStoredName(binding);
    });
    return createLayout(table, bindings, names);
  });
}

function collectBindings(
  { columns, notes }: BoundStatement,
  table: Table,
  hasStar: boolean,
  defersStar: boolean,
): TableLayout['bindings'] {
  const bindings: TableLayout['bindings'] = new Map();
  const starColumns = hasStar ? listVisibleColumns(table) : [];
  if (starColumns.length > MAX_STAR_COLUMN_COUNT)
    notes.push(
      `* gives the first ${MAX_STAR_COLUMN_COUNT} of ${starColumns.length} columns. Select the others by name.`,
    );
  for (const column of starColumns.slice(0, MAX_STAR_COLUMN_COUNT))
    bindings.set(column.name, { table, column, isLoaded: !defersStar });
  const namedBindings = [...columns.values()].flat().filter((binding) => binding.table === table);
  // A subquery may select the base column while the outer statement tests another.
  for (const binding of namedBindings.sort((a, b) => (getStoredName(a) < getStoredName(b) ? -1 : 1))) {
    bindings.set(getStoredName(binding), { ...binding, isLoaded: true });
  }
  if (!bindings.values().some(({ isLoaded }) => isLoaded))
    bindings.set('_index', { table, column: table.findColumn('_index')!, isLoaded: true });
  return bindings;
}

/** NUMERIC stores 10.00 as an integer, and `price / 4` would then be 2. */
function selectAffinity({ column, variant }: ColumnBinding): StoredColumn['affinity'] {
  const { codec, values } = column.getTyped(variant);
  if (isTextType(codec.type)) return 'TEXT';
  const hasDecimals =
    codec.type !== 'unix time' &&
    (values.some((value) => value !== null && !Number.isInteger(value)) ||
      column.sampleCells().some((cell) => /[.,]00?(?!\d)/.test(cell)));
  // An integer past 2^53 is a string, which REAL would round.
  return hasDecimals && !values.some((value) => typeof value === 'string') ? 'REAL' : 'NUMERIC';
}

/** A name that is not in `bindings` becomes a column of NULLs. */
function createLayout(
  table: Table,
  bindings: TableLayout['bindings'],
  names: string[],
  grouping?: ColumnBinding,
): TableLayout {
  const storedColumns = names.map((name): StoredTable['columns'][number] => {
    const binding = bindings.get(name);
    if (!binding?.isLoaded) return { name, affinity: 'TEXT' };
    return { name, affinity: selectAffinity(binding), values: binding.column.getTyped(binding.variant).values };
  });
  const signature = JSON.stringify([
    table.id,
    storedColumns.map(({ name, values }) => [name, values !== undefined]),
    grouping && getStoredName(grouping),
  ]);
  const stored = {
    name: `t${hash('sha256', signature).slice(0, 16)}`,
    rowCount: table.definition.rowCount,
    columns: storedColumns,
    rowOrder: grouping && clusterRows(grouping.column.getTyped(grouping.variant).values),
  };
  return { table, stored, bindings };
}
