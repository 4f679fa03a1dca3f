// Runs one statement on stored results. Every figure that Winnow states comes from here, whoever wrote the statement.
import { HANDLE_PATTERN } from '../../api/markers.ts';
import { WinnowError } from '../../common/errors.ts';
import { formatCount } from '../../common/text.ts';
import { bindStatement } from './bind.ts';
import { UnknownNameError, type BoundStatement, type ColumnBinding, getStoredName } from './bound-statement.ts';
import { coerceOperands } from './coercion.ts';
import { describeMixedCurrencies } from './currency-notes.ts';
import { compileStatement, type CompiledStatement } from './compile.ts';
import { convertOutput, type OutputColumn, type OutputRow } from './output-cells.ts';
import type { SqlRunner } from './runner.ts';
import { formatIdentifier, isToken, parseStatement, type Token } from './statement.ts';
import type { TableCatalog } from './table-catalog.ts';
import type { Table } from './table.ts';

const DEFAULT_MAX_ROW_COUNT = 2000;
/** Unlike `min` and `max`, these never return a cell of the source. */
const COMPUTING_AGGREGATE_PATTERN = /^(?:count|sum|total|avg)$/i;
const MAX_HANDLE_COUNT = 8;
const MAX_EXAMPLE_COUNT = 2;
const MAX_EXAMPLE_LENGTH = 40;

export interface SqlEnvironment {
  runSelect: SqlRunner;
  /** Rejects with a `WinnowError` when no result is stored as `handle`. */
  openCatalog(handle: string): Promise<TableCatalog>;
}

export interface StatementResult {
  /** The statement that ran, on one line. */
  sql: string;
  columns: OutputColumn[];
  /** From `offset`. Fewer than remain when the output is past a limit. */
  rows: OutputRow[];
  offset: number;
  rowCount: number;
  tables: Table[];
  /** Each substitution and conversion that the output depends on. */
  notes: string[];
  /** No row passed the conditions: there is no output, or an aggregate of nothing. */
  isEmpty: boolean;
  /** The outer SELECT computes figures over groups of rows. */
  isAggregate: boolean;
  /** The columns in WHERE, ON and HAVING. */
  testedColumns: ColumnBinding[];
  /** The string literals that those conditions seek, without wildcards. */
  soughtTexts: string[];
}

export interface StatementOptions {
  offset?: number;
  maxRowCount?: number;
}

/** `catalog` provides the table `result`. Rejects with a `WinnowError` that names the cause when `sql` cannot run. */
export async function executeStatement(
  sql: string,
  catalog: TableCatalog,
  environment: SqlEnvironment,
  { offset = 0, maxRowCount = DEFAULT_MAX_ROW_COUNT }: StatementOptions = {},
): Promise<StatementResult> {
  const parsed = parseStatement(sql);
  const prefixes = parsed.tableReferences.map(({ token }) => token.value.split('.', 1)[0]!.toLowerCase());
  const handles = [...new Set(prefixes.filter((prefix) => HANDLE_PATTERN.test(prefix)))];
  if (handles.length > MAX_HANDLE_COUNT) {
    throw new WinnowError(
      'bad-sql',
      `A statement may read ${MAX_HANDLE_COUNT} handles; this one reads ${handles.length}.`,
    );
  }
  const catalogsByHandle = new Map<string, TableCatalog>();
  for (const handle of handles) catalogsByHandle.set(handle, await environment.openCatalog(handle));

  const statement = bindStatement(parsed, catalog, catalogsByHandle);
  coerceOperands(statement);
  const compiled = compileStatement(statement);
  const storedTables = compiled.layouts.map(({ stored }) => stored);
  const request = { sql: compiled.sql, tableNames: storedTables.map(({ name }) => name), offset, maxRowCount };
  const output = await environment.runSelect(request, storedTables);
  const { columns, rows } = convertOutput(statement, compiled, output);

  const conditionTokens = statement.tokens.filter(({ clause }) => ['where', 'on', 'having'].includes(clause));
  const testedColumns = uniqueByName(conditionTokens.flatMap((token) => statement.columns.get(token) ?? []));
  const tables = compiled.layouts.map(({ table }) => table);
  return {
    sql: compiled.displaySql,
    columns,
    rows,
    offset,
    rowCount: output.rowCount,
    tables,
    notes: [
      ...new Set([
        ...statement.notes,
        ...tables.flatMap(({ definition }) => definition.notes ?? []),
        ...describeConversions(statement, compiled),
        ...describeMixedCurrencies(statement),
      ]),
    ],
    isEmpty:
      output.rowCount === 0 ||
      (output.rowCount === 1 && rows.length === 1 && isAggregateOfNothing(statement, rows[0]!)),
    isAggregate: statement.tokens.some(
      ({ role, depth, value }) => role === 'function' && depth <= 1 && COMPUTING_AGGREGATE_PATTERN.test(value),
    ),
    testedColumns,
    soughtTexts: conditionTokens
      .filter(({ kind }) => kind === 'string')
      .flatMap(({ value }) => value.split('%').filter(Boolean)),
  };
}

/** A sum or a minimum of 0 comes from rows that passed. Of no rows, a count is 0 and other aggregates are NULL. */
function isAggregateOfNothing({ tokens, scopes }: BoundStatement, { cells }: OutputRow): boolean {
  const { scope } = scopes.values().find((each) => each.scope.depth === 0) ?? {};
  const itemTokens = scope?.items.map(({ start, end }) => tokens.slice(start, end + 1)) ?? [];
  const hasCall = (item: Token[], pattern: RegExp): boolean =>
    item.some(({ role, value }) => role === 'function' && pattern.test(value));
  const isZeroCount = (item: Token[] = []): boolean =>
    hasCall(item, /^(?:count|total|coalesce|ifnull)$/i) && !item.some((token) => isToken(token, 'CASE', 'WHERE'));
  return (
    tokens.some((token) => isToken(token, 'WHERE')) &&
    !tokens.some((token) => isToken(token, 'GROUP') && token.depth === 0) &&
    itemTokens.some((item) => hasCall(item, /^(?:count|sum|total|avg|min|max|median|group_concat)$/i)) &&
    cells.every((cell, index) => cell === undefined || (cell === '0' && isZeroCount(itemTokens[index])))
  );
}

export interface StatementFailure {
  result?: undefined;
  error: WinnowError;
  tables: Table[];
  catalog: TableCatalog;
}

export type StatementOutcome = { result: StatementResult; error?: undefined } | StatementFailure;

/** Resolves to the error, with the tables whose columns would help to correct it, where `executeStatement` rejects. */
export async function tryStatement(...parameters: Parameters<typeof executeStatement>): Promise<StatementOutcome> {
  try {
    return { result: await executeStatement(...parameters) };
  } catch (error) {
    if (!(error instanceof WinnowError)) throw error;
    return { error, tables: error instanceof UnknownNameError ? error.tables : [], catalog: parameters[1] };
  }
}

const uniqueByName = (bindings: ColumnBinding[]): ColumnBinding[] => [
  ...new Map(bindings.map((binding) => [`${binding.table.id} ${getStoredName(binding)}`, binding])).values(),
];

/** A column that is only printed needs no note, since its cells are the source's. */
function describeConversions({ tokens, columns }: BoundStatement, { hasStar }: CompiledStatement): string[] {
  const hasOrdinalOrAlias = tokens.some(
    ({ kind, role, clause }) =>
      (clause === 'order' || clause === 'group') && (kind === 'number' || role === 'reference'),
  );
  const usedBindings = tokens.flatMap((token, index) => {
    const isOnlyPrinted =
      token.clause === 'select' &&
      token.depth === 0 &&
      isToken(tokens[index - 1], 'SELECT', ',') &&
      isToken(tokens[index + 1], ',', 'FROM');
    return isOnlyPrinted && (hasStar || !hasOrdinalOrAlias) ? [] : (columns.get(token) ?? []);
  });
  return uniqueByName(usedBindings).flatMap(describeConversion);
}

/** Returns what a figure from the column's typed values depends on. */
export function describeConversion({ column, variant }: ColumnBinding): string[] {
  const { codec, mismatchedRows } = column.getTyped(variant);
  const name = formatIdentifier(column.name);
  const notes = codec.assumption ? [`${name} ${codec.assumption}.`] : [];
  if (mismatchedRows.length === 0) return notes;
  const cells = new Set(
    mismatchedRows
      .slice(0, 100)
      .map((row) => JSON.stringify(column.definition.getCell(row)!.slice(0, MAX_EXAMPLE_LENGTH))),
  );
  const count = `${formatCount(mismatchedRows.length)} ${mismatchedRows.length === 1 ? 'value' : 'values'}`;
  return [
    ...notes,
    `${name} has ${count} not of type ${codec.type}, read as NULL: ${[...cells].slice(0, MAX_EXAMPLE_COUNT).join(', ')}.`,
  ];
}
