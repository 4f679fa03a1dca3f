// Renders one table: its default values, aliases for long repeated values, and its rows.
import { escapeMarkers } from '../view/quote.ts';
import { computeColumnLayout, type TableColumn } from './column-layout.ts';

export interface Table {
  title: string;
  rowCount: number;
  columns: TableColumn[];
  /** One id per row, when the rows have parent or child rows in another table. */
  ids: string[] | undefined;
  /** Whether identical rows are rendered once, with all their ids. */
  canMergeRows: boolean;
}

export interface TableBody {
  /** Explains the notation of `lines`, for the notice. */
  legend: string;
  lines: string[];
}

const CELL_SEPARATOR = ' | ';
const EMPTY_ROW = '|';
const MIN_ALIASED_LENGTH = 32;

export function renderTable({ title, rowCount, columns, ids, canMergeRows }: Table): string[] {
  const { emptyLabels, defaults, denseColumns, sparseColumns } = computeColumnLayout(columns);
  const rows = Array.from({ length: rowCount }, (_, rowIndex) => {
    const labelByCell = new Map<string, string>();
    // A long value that repeats within a row becomes a reference to its first column.
    const formatCell = ({ label, cells }: TableColumn): string => {
      const cell = cells[rowIndex] ?? '';
      const firstLabel = cell.length >= MIN_ALIASED_LENGTH ? labelByCell.getOrInsert(cell, label) : label;
      return firstLabel === label ? cell : `‹${firstLabel}›`;
    };
    const cells = denseColumns.map(formatCell);
    const labeledCells = sparseColumns
      .filter((column) => column.cells[rowIndex] !== undefined)
      .map((column) => [column.label, formatCell(column)] as const);
    return { id: ids?.[rowIndex], cells, labeledCells };
  });
  const rowGroups = [
    ...Map.groupBy(rows, (row, index) =>
      canMergeRows ? JSON.stringify([row.cells, row.labeledCells]) : index,
    ).values(),
  ];

  const aliasByCell = assignAliases(
    rowGroups.flatMap(([row]) => [...row!.cells, ...row!.labeledCells.map(([, cell]) => cell)]),
  );
  const applyAlias = (cell: string): string => aliasByCell.get(cell) ?? cell;
  const rowLines = rowGroups.map((group) => {
    const { cells, labeledCells } = group[0]!;
    const labeledTexts = labeledCells.map(([label, cell]) => `${label}: ${applyAlias(cell)}`);
    const text = [...cells.map(applyAlias), ...labeledTexts].join(CELL_SEPARATOR);
    const line = labeledCells.length > 0 ? text : text.replace(/(?: \| )+$/, '');
    return ids ? `[${group.map(({ id }) => id).join(', ')}] ${line}`.trimEnd() : line || EMPTY_ROW;
  });
  const headerLines = [
    `## ${title}`,
    defaults.length > 0 && `${rowCount > 1 ? 'Unless a row says otherwise: ' : ''}${defaults.join(CELL_SEPARATOR)}`,
    emptyLabels.length > 0 && `Always empty: ${emptyLabels.join(', ')}`,
    ...Array.from(aliasByCell, ([cell, alias]) => `${alias} = ${cell}`),
    denseColumns.length > 0 && `Columns: ${denseColumns.map(({ label }) => label).join(CELL_SEPARATOR)}`,
  ].filter((line) => line !== false);
  const hasRowContent = ids || rowLines.some((line) => line !== EMPTY_ROW);
  return [...headerLines, ...(hasRowContent ? rowLines : [])].map(escapeMarkers);
}

/** Assigns an alias such as `§1` to each long value that occurs more than once in `cells`. */
function assignAliases(cells: string[]): Map<string, string> {
  const seenCells = new Set<string>();
  const aliasByCell = new Map<string, string>();
  for (const cell of cells.filter(({ length }) => length >= MIN_ALIASED_LENGTH)) {
    if (seenCells.has(cell)) aliasByCell.getOrInsertComputed(cell, () => `§${aliasByCell.size + 1}`);
    seenCells.add(cell);
  }
  return aliasByCell;
}
