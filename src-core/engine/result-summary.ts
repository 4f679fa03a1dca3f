// The part of a result that an LLM gets in order to interpret a question. docs/providers.md states these limits.
import { sortByScore } from '../common/sorting.ts';
import type { ResultSummary } from './search/model-interfaces.ts';
import type { TableCatalog } from './sql/table-catalog.ts';
import { describeColumn, formatTableName, listVisibleColumns } from './sql/table-description.ts';
import type { Column, Table } from './sql/table.ts';
import { computeOutline } from './view/outline.ts';

const MAX_TABLE_COUNT = 3;
const MAX_COLUMN_COUNT = 60;
const MAX_CANDIDATE_COLUMN_COUNT = 600;
const MAX_SAMPLE_COUNT = 3;
const MAX_SAMPLE_LENGTH = 40;
const MAX_HEADING_COUNT = 30;
const LINK_PATTERN = /^\w+:\/\//;

/** Excludes plain text, since a count of its lines would be mistaken for a record count. */
export function listQueryableTables(catalog: TableCatalog): Table[] {
  const { contentKind, paths } = catalog.schema;
  const textTable = contentKind === 'log' ? undefined : catalog.getTable(paths.text);
  return catalog.tables
    .filter((table) => table !== textTable && table.definition.rowCount > 1)
    .slice(0, MAX_TABLE_COUNT);
}

export function summarizeResult(catalog: TableCatalog): ResultSummary {
  const { schema } = catalog;
  return {
    format: schema.document.format,
    tables: listQueryableTables(catalog).map((table) => ({
      name: formatTableName(table, catalog),
      rowCount: table.definition.rowCount,
      columns: sortByScore(listVisibleColumns(table), ({ name }) => -name.split('.').length)
        .slice(0, MAX_CANDIDATE_COLUMN_COUNT)
        .values()
        .map((column) => ({ ...describeColumn(column), samples: sampleValues(column) }))
        .filter(({ samples }) => samples.length === 0 || !samples.every((sample) => LINK_PATTERN.test(sample)))
        .take(MAX_COLUMN_COUNT)
        .toArray(),
    })),
    headings: computeOutline(schema).slice(0, MAX_HEADING_COUNT),
  };
}

function sampleValues(column: Column): string[] {
  const values = column.sampleCells().map((cell) => cell.slice(0, MAX_SAMPLE_LENGTH).toWellFormed());
  return [...new Set(values)].slice(0, MAX_SAMPLE_COUNT);
}
