// Describes a result's tables by the names and types that a statement uses.
import type { TableDescription } from '../../api/statement.ts';
import { MAIN_TABLE_NAME } from './bound-statement.ts';
import { formatIdentifier } from './statement.ts';
import type { TableCatalog } from './table-catalog.ts';
import type { Column, Table } from './table.ts';

const MAX_COLUMN_COUNT = 500;

export const formatTableName = (table: Table, catalog: TableCatalog): string =>
  table === catalog.mainTable ? MAIN_TABLE_NAME : formatIdentifier(table.definition.name);

export const describeColumn = (column: Column): TableDescription['columns'][number] => ({
  name: formatIdentifier(column.name),
  type: column.definition.structure === 'array' ? 'array' : column.getSampleType(),
});

/** Returns the columns of `SELECT *`. */
export const listVisibleColumns = (table: Table): Column[] =>
  table.columns.filter(({ definition }) => !definition.isHidden);

export function describeTables(catalog: TableCatalog): TableDescription[] {
  return catalog.tables.map((table) => {
    const columns = listVisibleColumns(table);
    return {
      name: formatTableName(table, catalog),
      rowCount: table.definition.rowCount,
      columns: columns.slice(0, MAX_COLUMN_COUNT).map(describeColumn),
      columnCount: columns.length,
    };
  });
}
