// The tables that a statement reads. A cell is read from the document only when a statement needs its column.
import { randomUUID } from 'node:crypto';
import type { Span } from '../../api/call.ts';
import { sampleEvenly } from '../../common/sorting.ts';
import {
  convertCells,
  forceCodec,
  inferCodec,
  JSON_CODEC,
  TEXT_CODEC,
  type Cell,
  type Codec,
  type ColumnType,
  type TypedColumn,
} from '../values/column-types.ts';

/** Another reading of a column, which a statement names as `"size:text"`. */
export const VARIANTS = ['text', 'number', 'date'] as const;
export type Variant = (typeof VARIANTS)[number];

export interface ColumnDefinition {
  name: string;
  getCell(row: number): Cell;
  /** The cell of an `array` or `object` column is JSON text. By default, `scalar`. */
  structure?: 'scalar' | 'array' | 'object';
  /** `SELECT *` omits the column. */
  isHidden?: boolean;
  /** The column belongs to an enclosing list or to the line table, which a statement that names no other column should read instead. */
  isInherited?: boolean;
  /** Replaces type inference. */
  codec?: Codec;
  hasDecimalComma?: boolean;
  /** The span of the cell in the original. */
  getSpan?(row: number): Span | undefined;
}

export interface TableDefinition {
  /** The name that a statement uses when this is not the main table. */
  name: string;
  /** What a row is, in the plural: "records", "log entries". */
  rowNoun: string;
  rowCount: number;
  getColumns(): ColumnDefinition[];
  /** Finds a column that `getColumns` cannot list, such as a rare key in a log. */
  findUnlistedColumn?(name: string): ColumnDefinition | undefined;
  /** What every reply about this table must state, such as a row of totals that was excluded. */
  notes?: string[];
}

const SAMPLE_ROW_COUNT = 32;
const VARIANT_SAMPLE_COUNT = 256;

export const INTEGER_CODEC: Codec = {
  type: 'number',
  parseCell: (cell) => (/^\d+$/.test(cell) ? Number(cell) : undefined),
};

export class Column {
  readonly name: string;
  readonly definition: ColumnDefinition;
  readonly #rowCount: number;
  readonly #typedByVariant = new Map<Variant | undefined, TypedColumn>();
  #sampleType: ColumnType | undefined;

  constructor(name: string, definition: ColumnDefinition, rowCount: number) {
    this.name = name;
    this.definition = definition;
    this.#rowCount = rowCount;
  }

  get isScalar(): boolean {
    return (this.definition.structure ?? 'scalar') === 'scalar';
  }

  /** Returns the non-null cells of evenly spaced rows. */
  sampleCells(maxRowCount = SAMPLE_ROW_COUNT): string[] {
    const count = Math.min(maxRowCount, this.#rowCount);
    const rows = Array.from({ length: count }, (_, index) => Math.floor((index * this.#rowCount) / count));
    return rows.flatMap((row) => this.definition.getCell(row) ?? []);
  }

  /** Infers the type from a sample, for listings. `getTyped` reads every row. */
  getSampleType(): ColumnType {
    return (this.#sampleType ??= this.#selectCodec(this.isScalar ? this.sampleCells() : []).type);
  }

  getTyped(variant?: Variant): TypedColumn {
    return this.#typedByVariant.getOrInsertComputed(variant, () => {
      const cells = this.#readCells();
      return convertCells(cells, this.#selectCodec(cells, variant));
    });
  }

  #readCells(): Cell[] {
    const { definition } = this;
    // An array that grows is copied several times, into the large object space.
    const cells: Cell[] = [];
    cells.length = this.#rowCount;
    for (let row = 0; row < cells.length; row++) cells[row] = definition.getCell(row);
    return cells;
  }

  /** Estimates from a sample which share of a text column's values are of the type `variant`. */
  estimateTypedRatio(variant: Variant): number {
    const texts = this.getTyped().values.filter(
      (value): value is string => typeof value === 'string' && /\S/.test(value),
    );
    const sample = sampleEvenly(texts, VARIANT_SAMPLE_COUNT);
    return (
      1 - convertCells(sample, this.#selectCodec(sample, variant)).mismatchedRows.length / Math.max(1, sample.length)
    );
  }

  #selectCodec(cells: Cell[], variant?: Variant): Codec {
    const hints = { columnName: this.name, hasDecimalComma: this.definition.hasDecimalComma };
    if (variant) return variant === 'text' ? TEXT_CODEC : forceCodec(cells, hints, variant);
    return this.definition.codec ?? (this.isScalar ? inferCodec(cells, hints) : JSON_CODEC);
  }
}

export class Table {
  /** Identifies the table's rows in a database that outlives one statement. */
  readonly id = randomUUID();
  readonly definition: TableDefinition;
  #columnsByName: Map<string, Column> | undefined;
  #listedColumns: Column[] | undefined;
  /** Also holds the names that no column has, since a search may read every row. */
  readonly #unlistedColumnsByName = new Map<string, Column | undefined>();

  constructor(definition: TableDefinition) {
    this.definition = definition;
  }

  get columns(): Column[] {
    return (this.#listedColumns ??= [...this.#getColumnsByName().values()]);
  }

  /** Matches `name` in any case. Among names that differ only in case, the exact one wins. */
  findColumn(name: string): Column | undefined {
    const listed = this.columns.find(({ definition }) => definition.name === name);
    const column = listed ?? this.#getColumnsByName().get(name.toLowerCase());
    if (column) return column;
    return this.#unlistedColumnsByName.getOrInsertComputed(name, () => {
      const definition = this.definition.findUnlistedColumn?.(name);
      return definition && this.#addColumn(definition);
    });
  }

  #getColumnsByName(): Map<string, Column> {
    if (this.#columnsByName) return this.#columnsByName;
    this.#columnsByName = new Map();
    for (const definition of this.definition.getColumns()) this.#addColumn(definition);
    this.#addColumn({ name: '_index', isHidden: true, codec: INTEGER_CODEC, getCell: String });
    return this.#columnsByName;
  }

  /** SQLite ignores case in names, so a name that collides gets a numeric suffix. */
  #addColumn(definition: ColumnDefinition): Column {
    const columnsByName = this.#getColumnsByName();
    const baseName = definition.name.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ').toWellFormed() || 'value';
    let name = baseName;
    for (let suffix = 2; columnsByName.has(name.toLowerCase()); suffix++) name = `${baseName}_${suffix}`;
    const column = new Column(name, definition, this.definition.rowCount);
    columnsByName.set(name.toLowerCase(), column);
    return column;
  }
}
