// Finds the rows of a list that aggregate its other rows. A label is not sufficient: a company may be named Total.
import { once } from '../../common/memoize.ts';
import { addPrefix, createPrefilter, findCandidateOffsets } from '../../common/prefilter.ts';
import { type Document, getChildren, getNodeText, Kind } from '../document.ts';
import {
  type ColumnSum,
  ColumnSums,
  type Figure,
  parseFigure,
  parseFigures,
  parseFigureValue,
  type RowCells,
  stripEmphasis,
} from './column-sums.ts';
import { MISSING_VALUE } from './csv-layout.ts';

const TOTAL = 'totals?|sum|summe|gesamt|ergebnis|totale|totaal|итого|合计|总计|合計';
const UNAMBIGUOUS_TOTAL =
  '(?:sub|sous|grand)[ _-]?total[es]?|subtotaal|(?:zwischen|gesamt)summe|gesamtergebnis|小计|小計';
const MEAN = 'average|avg|mean';
const LABEL_WORD_PATTERN = new RegExp(`${TOTAL}|${UNAMBIGUOUS_TOTAL}|${MEAN}`, 'i');
/** Every label contains one of these, and few other words do. */
const LABEL_FRAGMENTS = 'tot sum amt bni ито 合计 总计 合計 小计 小計 rag avg mea'.split(' ');
const getFragmentPrefilter = once(() => {
  const prefilter = createPrefilter();
  for (const [index, fragment] of LABEL_FRAGMENTS.entries()) addPrefix(prefilter, fragment, 1 << index);
  return prefilter;
});
/** The first pattern that matches a cell gives its label type. */
const LABEL_PATTERNS: [LabelType, RegExp][] = [
  ['unambiguous', new RegExp(`^(?:${UNAMBIGUOUS_TOTAL}):?$`, 'i')],
  ['bare', new RegExp(`^(?:${TOTAL})(?: \\([^()]*\\))?:?$`, 'i')],
  ['mean', new RegExp(`^(?:${MEAN})[.:]?$`, 'i')],
  ['qualified', new RegExp(`(?<!\\p{L})(?:${TOTAL}|${UNAMBIGUOUS_TOTAL})(?!\\p{L})`, 'iu')],
];
const SUM_FORMULA = /^=(?:SUM|SUBTOTAL)\(/i;
/** A label must occur within this many characters of the start of its row. */
const MAX_LABEL_OFFSET = 100;
/** Rows that are longer on average are tested one by one, so that nested lists are not scanned once for each level. */
const MAX_PREFILTERED_ROW_LENGTH = 400;
const MIN_ROW_COUNT = 3;
/** A shorter list needs a label, which spares the many short lists inside records from being read. */
const MIN_UNLABELLED_ROW_COUNT = 6;
const SUM_TOLERANCE = 0.005;
/** Rounded addends may differ from their total by this fraction at most. */
const MAX_ROUNDING_RATIO = 0.001;
/** A labelled first or last row with this fraction of a column's sum is its total, perhaps of more rows. */
const MIN_INEXACT_SUM_RATIO = 0.9;
const MIN_INEXACT_ROW_COUNT = 3;
/** The number of non-zero addends, over all matching columns, that makes a coincidence unlikely. */
const MIN_ADDEND_COUNT = { blank: 3, named: 10 };
const SAMPLE_ROW_COUNT = 20;
/** Subtotals may nest. This many of the preceding ones are tried as the start of a group. */
const MAX_GROUP_COUNT = 16;

/** `blank` lacks a cell that records have. `named` is any other first or last row. */
type LabelType = 'unambiguous' | 'bare' | 'mean' | 'qualified' | 'blank' | 'named';

interface Candidate {
  index: number;
  type: LabelType;
  figures: Map<number, Figure>;
  lacksName: boolean;
}

/** Returns the items of the Array `list` that are totals, subtotals or means of the others, in order. */
export function findTotalRows(document: Document, list: number): number[] {
  const { kind, next, text, textStart } = document;
  const firstRow = list + 1;
  if (firstRow >= next[list]! || kind[firstRow] !== Kind.Object || next[firstRow] === next[list]) return [];
  // A row with nested values is not a row of a table.
  for (let node = firstRow + 1; node < next[firstRow]!; node++) if (next[node]! > node + 1) return [];
  const rows = getChildren(document, list);
  const hasLabel = (): boolean => LABEL_WORD_PATTERN.test(text.slice(textStart[list], textStart[next[list]!]));
  if (rows.length < MIN_ROW_COUNT || (rows.length < MIN_UNLABELLED_ROW_COUNT && !hasLabel())) return [];
  const indexes = new TotalRowFinder(document, rows).findIndexes();
  // A list of mostly totals, such as an invoice's summary, has them as its records.
  return indexes.length * 2 > rows.length ? [] : indexes.map((index) => rows[index]!);
}

class TotalRowFinder {
  private readonly document: Document;
  private readonly rows: number[];
  /** Set for a short list, whose rows are each read several times. A result may have thousands of such lists. */
  private readonly cachedCells: RowCells[] | undefined;
  private nameKeys: number[] | undefined;

  constructor(document: Document, rows: number[]) {
    this.document = document;
    this.rows = rows;
    if (rows.length <= SAMPLE_ROW_COUNT) this.cachedCells = rows.map((_, index) => this.readCells(index));
  }

  findIndexes(): number[] {
    const candidates = this.findCandidates();
    if (candidates.length === 0) return [];
    // Only the columns in which a candidate has a figure are ever compared.
    const keys = new Set(candidates.flatMap(({ figures }) => [...figures.keys()]));
    const hasRecordFigures = once(() => this.hasRecordFigures(candidates));
    // `segments[n]` sums the rows between candidates n - 1 and n.
    const segments = [...candidates.map(({ index }) => index), this.rows.length].map((stop, position) =>
      this.sumRows((candidates[position - 1]?.index ?? -1) + 1, stop, keys),
    );
    const tableSums = new ColumnSums();
    for (const segment of segments) tableSums.addSums(segment);

    const precedingSums = new ColumnSums();
    let groups = [new ColumnSums()];
    let precedingRecordCount = 0;
    return candidates.flatMap((candidate, position) => {
      for (const sums of [precedingSums, ...groups]) sums.addSums(segments[position]!);
      precedingRecordCount += segments[position]!.rowCount;
      const isEdge = precedingRecordCount === 0 || precedingRecordCount === tableSums.rowCount;
      const scopes = [tableSums, precedingSums, ...groups, segments[position + 1]!];
      const isTotal =
        scopes.some((sums) => matchesSums(candidate, sums)) ||
        (isTotalByLabel(candidate, tableSums, isEdge) && hasRecordFigures());
      if (isTotal) {
        groups = [...groups.slice(1 - MAX_GROUP_COUNT), new ColumnSums()];
        return [candidate.index];
      }
      for (const sums of [precedingSums, ...groups]) sums.addRow(candidate.figures);
      return [];
    });
  }

  /** Selects rows by their own cells, so that a table without totals is never summed. */
  private findCandidates(): Candidate[] {
    const lastIndex = this.rows.length - 1;
    const labelFlags = this.flagLabelledRows();
    // Grouped queries mark subtotals with empty cells, and always end or start with the grand total.
    const edges = new Map([0, lastIndex].map((index) => [index, this.createUnlabelledCandidate(index)]));
    const hasBlankEdge = edges.values().some((edge) => edge?.type === 'blank');
    const candidates: Candidate[] = [];
    for (let index = 0; index <= lastIndex; index++) {
      const labelled = labelFlags[index] ? this.createLabelledCandidate(index) : undefined;
      const isEdge = index === 0 || index === lastIndex;
      if (labelled) candidates.push(labelled);
      if (labelled || !(isEdge || hasBlankEdge)) continue;
      const candidate = isEdge ? edges.get(index) : this.createUnlabelledCandidate(index);
      if (candidate && (candidate.type === 'blank' || (isEdge && this.canBeSum(candidate)))) candidates.push(candidate);
    }
    return candidates;
  }

  /** Returns 1 for each row that matches `LABEL_WORD_PATTERN` within `MAX_LABEL_OFFSET` characters. */
  private flagLabelledRows(): Uint8Array {
    const { rows } = this;
    const { text, textStart, next } = this.document;
    const getRowEnd = (index: number): number => textStart[next[rows[index]!]!]!;
    const computeFlag = (index: number): number => {
      const start = textStart[rows[index]!]!;
      return Number(LABEL_WORD_PATTERN.test(text.slice(start, Math.min(getRowEnd(index), start + MAX_LABEL_OFFSET))));
    };
    const listStart = textStart[rows[0]!]!;
    const listText = text.slice(listStart, getRowEnd(rows.length - 1));
    if (listText.length > MAX_PREFILTERED_ROW_LENGTH * rows.length) return Uint8Array.from(rows.keys(), computeFlag);
    const flags = new Uint8Array(rows.length);
    let index = -1;
    let rowEnd = listStart;
    findCandidateOffsets(getFragmentPrefilter(), listText, (offset) => {
      if (listStart + offset < rowEnd) return;
      while (rowEnd <= listStart + offset) rowEnd = getRowEnd(++index);
      flags[index] = computeFlag(index);
    });
    return flags;
  }

  private createLabelledCandidate(index: number): Candidate | undefined {
    const cells = this.readCells(index);
    const label = [...cells].find(([, text]) => getLabelType(text));
    if (!label) return undefined;
    const [labelKey, labelText] = label;
    const type = getLabelType(labelText)!;
    const neighbors = [this.readCells(index - 1), this.readCells(index + 1)];
    if (this.isInLabelRun(index, labelKey, labelText)) return undefined;

    const figures = parseFigures(cells, this.document.decimalCommaKeys);
    // Besides its label and figures, a total row may only repeat the name of its group.
    const hasOwnName = [...cells].some(
      ([key, text]) =>
        key !== labelKey &&
        /^\p{L}/u.test(text) &&
        !figures.has(key) &&
        neighbors.every((row) => row.get(key) !== text),
    );
    // A figure before the label is an id.
    for (const key of cells.keys().take([...cells.keys()].indexOf(labelKey))) figures.delete(key);
    const hasFormula = cells.values().some((text) => SUM_FORMULA.test(text));
    return {
      index,
      type: hasOwnName ? 'named' : hasFormula ? 'unambiguous' : type,
      figures,
      lacksName: this.getNameKeys().some((key) => !cells.has(key)),
    };
  }

  /** Consecutive rows with such labels are records, as in "Total cases" and "Total deaths". */
  private isInLabelRun(index: number, labelKey: number, labelText: string): boolean {
    const getLabel = (distance: number): string => this.readCells(index + distance).get(labelKey) ?? '';
    if (getLabelType(labelText) === 'qualified') return getLabelType(getLabel(index === 0 ? 1 : -1)) === 'qualified';
    // The last subtotal and the grand total may share a label, so a run has three rows.
    const isRepeated = (distance: number): boolean => getLabel(distance) === labelText;
    return isRepeated(-1) ? isRepeated(-2) || isRepeated(1) : isRepeated(1) && isRepeated(2);
  }

  private createUnlabelledCandidate(index: number): Candidate | undefined {
    const cells = this.readCells(index);
    const figures = parseFigures(cells, this.document.decimalCommaKeys);
    const lacksName = figures.size > 0 && this.getNameKeys().some((key) => !cells.has(key));
    return figures.size > 0 ? { index, type: lacksName ? 'blank' : 'named', figures, lacksName } : undefined;
  }

  /** Returns the keys that nearly every sampled row has. */
  private getNameKeys(): number[] {
    if (this.nameKeys) return this.nameKeys;
    const count = Math.min(SAMPLE_ROW_COUNT, this.rows.length);
    const sample = Array.from({ length: count }, (_, index) =>
      this.readCells(Math.floor((index * this.rows.length) / count)),
    );
    const keys = Map.groupBy(
      sample.flatMap((cells) => [...cells.keys()]),
      (key) => key,
    );
    return (this.nameKeys = [...keys]
      .filter(([key, occurrences]) => occurrences.length > count / 2 && isNameColumn(sample, key))
      .map(([key]) => key));
  }

  /** Whether some figure of the candidate is not exceeded by its column's sum. Most tables fail within a few rows. */
  private canBeSum({ index, figures }: Candidate): boolean {
    const remainders = new Map(
      [...figures].filter(([, { value }]) => value > 0).map(([key, { value }]) => [key, value]),
    );
    if (this.rows.length * remainders.size <= MIN_ADDEND_COUNT.named) return false;
    for (let other = 0; other < this.rows.length && remainders.size > 0; other++) {
      const cells = other === index ? undefined : this.readCells(other);
      for (const [key, remainder] of remainders) {
        const value = parseFigureValue(cells?.get(key) ?? '', this.document.decimalCommaKeys.has(key)) || 0;
        if (remainder - value < -SUM_TOLERANCE) remainders.delete(key);
        else remainders.set(key, remainder - value);
      }
    }
    return remainders.values().some((remainder) => remainder < SUM_TOLERANCE);
  }

  /** Whether a row other than `candidates` has a figure. */
  private hasRecordFigures(candidates: Candidate[]): boolean {
    const candidateIndexes = new Set(candidates.map(({ index }) => index));
    return this.rows.some(
      (_, index) =>
        !candidateIndexes.has(index) && parseFigures(this.readCells(index), this.document.decimalCommaKeys).size > 0,
    );
  }

  private sumRows(first: number, stop: number, keys: Set<number>): ColumnSums {
    const sums = new ColumnSums();
    sums.rowCount = stop - first;
    for (let index = first; index < stop && keys.size > 0; index++) this.addRowValues(sums, this.rows[index]!, keys);
    return sums;
  }

  private addRowValues(sums: ColumnSums, row: number, keys: Set<number>): void {
    const { key, next, decimalCommaKeys } = this.document;
    for (let node = row + 1; node < next[row]!; node = next[node]!) {
      if (!keys.has(key[node]!)) continue;
      const value = parseFigureValue(this.readCell(node), decimalCommaKeys.has(key[node]!));
      if (!Number.isNaN(value)) sums.addValue(key[node]!, value);
    }
  }

  private readCell(node: number): string {
    return stripEmphasis(getNodeText(this.document, node).slice(0, MAX_LABEL_OFFSET).trim());
  }

  private readCells(index: number): RowCells {
    const { document, cachedCells } = this;
    if (cachedCells?.[index]) return cachedCells[index];
    const cells: RowCells = new Map();
    const row = this.rows[index];
    if (row === undefined) return cells;
    for (let node = row + 1; node < document.next[row]!; node = document.next[node]!) {
      const text = this.readCell(node);
      if (!MISSING_VALUE.test(text)) cells.set(document.key[node]!, text);
    }
    return cells;
  }
}

/** The first column identifies a row even when it is numeric, as a year or an id does. */
function isNameColumn(sample: RowCells[], key: number): boolean {
  return (
    sample[sample.length >> 1]!.keys().next().value === key ||
    sample.filter((cells) => cells.has(key) && !parseFigure(cells.get(key)!, false)).length > sample.length / 2
  );
}

function getLabelType(text: string): LabelType | undefined {
  return LABEL_PATTERNS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** One matching column suffices, as others may be means or ratios. With a single addend, all columns must match. */
function matchesSums({ type, figures }: Candidate, { rowCount, byKey }: ColumnSums): boolean {
  const isLabelled = type !== 'blank' && type !== 'named';
  const isMatch = ({ value, roundingError }: Figure, { sum }: ColumnSum): boolean => {
    if (type === 'mean') return rowCount > 2 && Math.abs(value - sum / rowCount) <= roundingError;
    const roundingTolerance = Math.min(roundingError * rowCount, Math.abs(value) * MAX_ROUNDING_RATIO);
    return Math.abs(value - sum) < Math.max(SUM_TOLERANCE, isLabelled ? roundingTolerance : 0);
  };
  const nonZeroFigures = [...figures].filter(([, { value }]) => value !== 0);
  const matchingColumns = nonZeroFigures.flatMap(([key, figure]) => {
    const column = byKey.get(key);
    return column && isMatch(figure, column) ? [column] : [];
  });
  if (matchingColumns.length === 0) return false;
  if (isLabelled) return rowCount > 1 || matchingColumns.length === nonZeroFigures.length;
  const addendCount = matchingColumns.reduce(
    (count, { nonZeroCount }) => count + (nonZeroCount > 1 ? nonZeroCount : 0),
    0,
  );
  return addendCount >= MIN_ADDEND_COUNT[type];
}

/** Decides a labelled row that matches no sum, as when the table shows only some of the rows that it totals. */
function isTotalByLabel({ type, figures, lacksName }: Candidate, tableSums: ColumnSums, isEdge: boolean): boolean {
  if (type !== 'bare') return type === 'unambiguous';
  const isNearSum = ([key, { value }]: [number, Figure]): boolean => {
    const sum = tableSums.byKey.get(key)?.sum ?? 0;
    return sum !== 0 && value / sum >= MIN_INEXACT_SUM_RATIO;
  };
  return lacksName || (isEdge && tableSums.rowCount >= MIN_INEXACT_ROW_COUNT && figures.entries().some(isNearSum));
}
