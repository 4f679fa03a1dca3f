// Selects the shortest lossless representation of each column of a table.
import { sortByScore } from '../../common/sorting.ts';

export interface TableColumn {
  label: string;
  /** One rendered cell per row, or undefined where the row has no value. */
  cells: (string | undefined)[];
}

export interface ColumnLayout {
  emptyLabels: string[];
  /** Each is `label = value`, where the value may reference other columns. Exceptions are in `sparseColumns`. */
  defaults: string[];
  denseColumns: TableColumn[];
  /** Columns that few rows have, which are rendered with their label in those rows. */
  sparseColumns: TableColumn[];
}

/** A constant or a template that predicts the cells of a column. */
interface DefaultRule {
  text: string;
  predictCell: (rowIndex: number) => string | undefined;
}

interface EvaluatedRule {
  rule: DefaultRule;
  exceptions: TableColumn['cells'];
  /** In characters. It is 0 for a rule without exceptions. */
  cost: number;
}

const MIN_DENSE_FILL_RATIO = 0.3;
/** A rule replaces a column only below this fraction of the column's cost. */
const MAX_RULE_COST_RATIO = 0.5;
const SEPARATOR_LENGTH = ' | '.length;
const LABELED_SEPARATOR_LENGTH = ' | : '.length;
const MIN_TEMPLATE_ROW_COUNT = 3;
const MIN_DERIVED_LENGTH = 8;
const MIN_COMPOSITE_LENGTH = 60;
const MAX_REFERENCE_COUNT = 40;
const MAX_PAIRED_REFERENCE_COUNT = 4;
const ABSENT_VALUE = '(none)';

const getPresentCells = ({ cells }: TableColumn): string[] => cells.filter((cell) => cell !== undefined);

export function computeColumnLayout(columns: TableColumn[]): ColumnLayout {
  const explicitColumns: TableColumn[] = [];
  const ruleByColumn = new Map<TableColumn, EvaluatedRule>();
  // Columns with short values come first, because templates derive long values from them.
  for (const column of sortByScore(columns, ({ cells }) => -(cells.find(Boolean)?.length ?? 0))) {
    const presentCells = getPresentCells(column);
    if (presentCells.length === 0) continue;
    const explicitCost = presentCells.reduce((sum, cell) => sum + cell.length + SEPARATOR_LENGTH, 0);
    const templateRules =
      presentCells.length >= MIN_TEMPLATE_ROW_COUNT ? inferTemplateRules(column, explicitColumns) : [];
    const evaluatedRules = [...inferConstantRules(column), ...templateRules].map((rule) => evaluateRule(column, rule));
    const [bestRule] = sortByScore(evaluatedRules, ({ cost }) => -cost);
    if (bestRule && bestRule.cost < explicitCost * MAX_RULE_COST_RATIO) ruleByColumn.set(column, bestRule);
    else explicitColumns.push(column);
  }

  const layout: ColumnLayout = { emptyLabels: [], defaults: [], denseColumns: [], sparseColumns: [] };
  for (const column of columns) {
    const { label, cells } = column;
    const evaluatedRule = ruleByColumn.get(column);
    if (evaluatedRule) {
      layout.defaults.push(`${label} = ${evaluatedRule.rule.text}`);
      layout.sparseColumns.push({ label, cells: evaluatedRule.exceptions });
    } else if (!explicitColumns.includes(column)) layout.emptyLabels.push(label);
    else if (getPresentCells(column).length < MIN_DENSE_FILL_RATIO * cells.length) layout.sparseColumns.push(column);
    else layout.denseColumns.push(column);
  }
  return layout;
}

function evaluateRule({ label, cells }: TableColumn, rule: DefaultRule): EvaluatedRule {
  const exceptions = cells.map((cell, index) =>
    cell === rule.predictCell(index) ? undefined : (cell ?? ABSENT_VALUE),
  );
  const exceptionCost = exceptions.reduce(
    (sum, cell) => sum + (cell === undefined ? 0 : label.length + cell.length + LABELED_SEPARATOR_LENGTH),
    0,
  );
  return { rule, exceptions, cost: exceptionCost === 0 ? 0 : exceptionCost + rule.text.length };
}

/** Returns a rule for the majority value, if there is one. */
function inferConstantRules({ cells }: TableColumn): DefaultRule[] {
  const countByCell = new Map<string | undefined, number>();
  for (const cell of cells) countByCell.set(cell, (countByCell.get(cell) ?? 0) + 1);
  return [...countByCell].flatMap(([text, count]) =>
    text !== undefined && count > cells.length / 2 ? [{ text, predictCell: () => text }] : [],
  );
}

/** Infers templates such as `https://example.com/issues/‹number›` from the last row that has a value. */
function inferTemplateRules({ cells }: TableColumn, otherColumns: TableColumn[]): DefaultRule[] {
  const sampleIndex = cells.findLastIndex(Boolean);
  const sample = cells[sampleIndex]!;
  if (sample.length < MIN_DERIVED_LENGTH) return [];
  const references = otherColumns
    .filter((other) => other.cells[sampleIndex] && sample.includes(other.cells[sampleIndex]))
    .reverse()
    .slice(0, MAX_REFERENCE_COUNT);
  const createRule = (...columns: TableColumn[]): DefaultRule => createTemplateRule(sample, sampleIndex, columns);
  // A reader searches for a short name such as `owner/repo` literally, so it is replaced only when it is an exact copy.
  if (!sample.includes('://') && sample.length < MIN_COMPOSITE_LENGTH)
    return references.filter((column) => column.cells[sampleIndex] === sample).map((column) => createRule(column));
  const longestReferences = references.slice(0, MAX_PAIRED_REFERENCE_COUNT);
  const pairRules = longestReferences.flatMap((first, index) =>
    longestReferences.slice(index + 1).map((second) => createRule(first, second)),
  );
  return [...references.map((column) => createRule(column)), ...pairRules];
}

/** Replaces each occurrence in `sample` of a cell of `references` with a reference to that column. */
function createTemplateRule(sample: string, sampleIndex: number, references: TableColumn[]): DefaultRule {
  let segments: (string | TableColumn)[] = [sample];
  for (const column of references) {
    segments = segments.flatMap((segment) =>
      typeof segment === 'string'
        ? segment
            .split(column.cells[sampleIndex]!)
            .flatMap((literal) => [column, literal])
            .slice(1)
        : [segment],
    );
  }
  const usedColumns = segments.filter((segment) => typeof segment !== 'string');
  return {
    text: segments.map((segment) => (typeof segment === 'string' ? segment : `‹${segment.label}›`)).join(''),
    predictCell: (rowIndex) =>
      usedColumns.some((column) => column.cells[rowIndex] === undefined)
        ? undefined
        : segments.map((segment) => (typeof segment === 'string' ? segment : segment.cells[rowIndex])).join(''),
  };
}
