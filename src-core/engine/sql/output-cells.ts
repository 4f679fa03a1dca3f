// Converts SQLite's output to cells. A selected cell is spelled as in the source, not as the value that was compared.
import type { Span } from '../../api/call.ts';
import { sortByScore } from '../../common/sorting.ts';
import type { Cell } from '../values/column-types.ts';
import { decodeVersion } from '../values/versions.ts';
import { type BoundStatement, type ColumnBinding, getStoredName } from './bound-statement.ts';
import { formatStoredReference, ROW_ID_NAME, type CompiledStatement } from './compile.ts';
import type { OutputValue, SqlOutput } from './runner.ts';
import { isToken } from './statement.ts';

export interface OutputColumn {
  name: string;
  /** Set for a column of a table, unset for a computed one. */
  source?: ColumnBinding;
  /** The statement selects it only through `*`. */
  isImplicit: boolean;
}

export interface OutputRow {
  cells: Cell[];
  /** Returns the cell's span in the original, when its row is known. */
  getSpan(columnIndex: number): Span | undefined;
}

/** Hides the noise of binary arithmetic, such as 0.30000000000000004. */
const SIGNIFICANT_DIGIT_COUNT = 15;

export function convertOutput(
  statement: BoundStatement,
  compiled: CompiledStatement,
  output: SqlOutput,
): { columns: OutputColumn[]; rows: OutputRow[] } {
  const { tokens } = statement;
  const hasRowId = output.columns.at(-1)?.name === ROW_ID_NAME;
  // SQLite reports the source of a compound's first SELECT only.
  const isCompound = tokens.some((token) => isToken(token, 'UNION', 'INTERSECT', 'EXCEPT'));
  const isGrouped = tokens.some((token) => isToken(token, 'GROUP'));
  const selectedNames = new Set(
    tokens
      .filter(({ clause }) => clause === 'select')
      .flatMap((token) => statement.columns.get(token)?.map(getStoredName) ?? []),
  );
  const rowTable = statement.tableReferences.find(({ token }) => token.depth === 0)?.token;

  const columns = output.columns
    .slice(0, hasRowId ? -1 : undefined)
    .flatMap(({ name, tableName, columnName }, index) => {
      const layout = compiled.layouts.find(({ stored }) => stored.name === tableName);
      const source = layout?.bindings.get(columnName ?? '');
      const isImplicit = source !== undefined && !selectedNames.has(columnName!);
      if (isImplicit && (source.variant || source.column.definition.isHidden)) return [];
      const hasSourceRow = hasRowId && source?.table === statement.tables.get(rowTable!);
      const formatValue = createValueFormatter(isCompound ? undefined : source, () =>
        output.rows.map((row) => row[index]!),
      );

      function findSourceRow(row: OutputValue[]): number | undefined {
        if (!source || !hasSourceRow || row.at(-1) === null) return undefined;
        const storedRow = Number(row.at(-1)) - 1;
        const sourceRow = layout?.stored.rowOrder?.[storedRow] ?? storedRow;
        if (!source.isLoaded) return sourceRow;
        // The NULL group has no one spelling, and a scalar subquery's value comes from another row.
        if (isGrouped && row[index] === null) return undefined;
        return String(source.column.getTyped(source.variant).values[sourceRow]) === String(row[index])
          ? sourceRow
          : undefined;
      }
      const header = source && name === columnName ? source.column.name : formatHeader(name, statement, compiled);
      return [{ name: header, source, isImplicit, index, findSourceRow, formatValue }];
    });

  const rows = output.rows.map((row) => ({
    cells: columns.map(({ source, index, findSourceRow, formatValue }) => {
      const sourceRow = findSourceRow(row);
      return sourceRow === undefined ? formatValue(row[index]!) : source!.column.definition.getCell(sourceRow);
    }),
    getSpan(columnIndex: number) {
      const { source, findSourceRow } = columns[columnIndex]!;
      const sourceRow = findSourceRow(row);
      return sourceRow === undefined ? undefined : source!.column.definition.getSpan?.(sourceRow);
    },
  }));
  return { columns: columns.map(({ name, source, isImplicit }) => ({ name, source, isImplicit })), rows };
}

/** SQLite names a computed column by its text, in which a subquery has the stored name of its table. */
function formatHeader(
  name: string,
  { tables, tableReferences }: BoundStatement,
  { layouts }: CompiledStatement,
): string {
  // A reference without an alias is replaced first, since its compiled text starts with that of any other.
  return sortByScore(tableReferences, ({ alias }) => Number(!alias))
    .reduce((header, reference) => {
      const layout = layouts.find(({ table }) => table === tables.get(reference.token));
      return layout ? header.replaceAll(formatStoredReference(layout, reference), () => reference.token.text) : header;
    }, name)
    .replace(/"([a-z_][\w.]*)"/gi, '$1');
}

/** Without its row, a value gets the source's spelling only when the column has just one for it. */
function createValueFormatter(
  source: ColumnBinding | undefined,
  getOutputValues: () => OutputValue[],
): (value: OutputValue) => Cell {
  let spellings: Map<OutputValue, Cell> | undefined;
  function findSpelling(value: OutputValue): Cell {
    if (!source) return undefined;
    const { codec, values } = source.column.getTyped(source.variant);
    if (codec.type === 'text' || codec.type === 'json') return undefined;
    if (!spellings) {
      spellings = new Map();
      const outputValues = new Set(getOutputValues());
      for (let row = 0; row < values.length; row++) {
        const each = values[row]!;
        if (!outputValues.has(each)) continue;
        const cell = source.column.definition.getCell(row);
        spellings.set(each, !spellings.has(each) || spellings.get(each) === cell ? cell : undefined);
      }
    }
    return spellings.get(value);
  }
  return (value) => (value === null ? undefined : (findSpelling(value) ?? formatComputedValue(value)));
}

function formatComputedValue(value: string | number): string {
  if (typeof value === 'string') return decodeVersion(value) ?? value;
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(SIGNIFICANT_DIGIT_COUNT)));
}
