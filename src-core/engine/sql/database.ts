// An in-memory SQLite database in which a statement can read its own tables and nothing else.
import { constants, DatabaseSync, type SQLOutputValue } from 'node:sqlite';
import { getErrorMessage, WinnowError } from '../../common/errors.ts';
import { once } from '../../common/memoize.ts';
import type { TypedValue } from '../values/column-types.ts';
import { encodeVersion } from '../values/versions.ts';
import {
  MAX_CELL_LENGTH,
  type OutputValue,
  type SelectRequest,
  type SqlOutput,
  type StoredColumn,
  type TableHeader,
} from './runner.ts';
import { quoteIdentifier } from './statement.ts';

const MAX_OUTPUT_LENGTH = 4_000_000;
const PARAMETERS_PER_INSERT = 200;
const TABLE_FUNCTIONS = ['json_each', 'json_tree', 'jsonb_each', 'jsonb_tree'];
const FORBIDDEN_FUNCTIONS = ['load_extension', 'fts3_tokenizer'];

export class SqlDatabase {
  readonly #database = new DatabaseSync(':memory:', { enableDoubleQuotedStringLiterals: false });
  readonly #tableNames = new Set<string>();
  #hasRegexFunctions = false;

  constructor() {
    // Without this, a large sort would write results to a temporary file.
    this.#database.exec('PRAGMA temp_store = MEMORY; PRAGMA journal_mode = OFF');
    this.#database.function('version', { deterministic: true }, (text) => encodeVersion(String(text)) ?? null);
  }

  #createTable(name: string, columns: StoredColumn[]): void {
    const definitions = columns.map((column) => `${quoteIdentifier(column.name)} ${column.affinity}`);
    this.#database.exec(`CREATE TABLE ${quoteIdentifier(name)} (${definitions.join(', ')})`);
    this.#tableNames.add(name);
  }

  dropTable(name: string): void {
    this.#database.exec(`DROP TABLE ${quoteIdentifier(name)}`);
    this.#tableNames.delete(name);
  }

  /** Creates the table for its first batch. `values` holds the values of `loadedNames`, row after row. */
  insertRows({ name, columns, loadedNames }: TableHeader, values: TypedValue[]): void {
    if (!this.#tableNames.has(name)) this.#createTable(name, columns);
    const rowParameters = `(${loadedNames.map(() => '?').join(',')})`;
    const batchSize = Math.ceil(PARAMETERS_PER_INSERT / loadedNames.length) * loadedNames.length;
    const prepareInsert = (valueCount: number): ReturnType<DatabaseSync['prepare']> =>
      this.#database.prepare(
        `INSERT INTO ${quoteIdentifier(name)} (${loadedNames.map(quoteIdentifier).join(',')}) VALUES ` +
          Array.from({ length: valueCount / loadedNames.length }, () => rowParameters).join(','),
      );
    const getBatchInsert = once(() => prepareInsert(batchSize));
    this.#database.exec('BEGIN');
    for (let start = 0; start < values.length; start += batchSize) {
      const batch = values.slice(start, start + batchSize);
      (batch.length === batchSize ? getBatchInsert() : prepareInsert(batch.length)).run(...batch);
    }
    this.#database.exec('COMMIT');
  }

  async select({ sql, tableNames, offset, maxRowCount }: SelectRequest): Promise<SqlOutput> {
    if (!this.#hasRegexFunctions && /regexp/i.test(sql)) {
      (await import('./regex-functions.ts')).addRegexFunctions(this.#database);
      this.#hasRegexFunctions = true;
    }
    this.#database.setAuthorizer((action, first, second) =>
      this.#isAllowed(action, first ?? '', second ?? '', tableNames) ? constants.SQLITE_OK : constants.SQLITE_DENY,
    );
    try {
      const statement = this.#database.prepare(sql);
      statement.setReturnArrays(true);
      statement.setReadBigInts(true);
      const rows: OutputValue[][] = [];
      let rowCount = 0;
      let outputLength = 0;
      for (const row of statement.iterate() as Iterable<unknown> as Iterable<SQLOutputValue[]>) {
        if (rowCount++ < offset || rows.length >= maxRowCount || outputLength > MAX_OUTPUT_LENGTH) continue;
        rows.push(row.map(convertValue));
        for (const value of rows.at(-1)!) outputLength += String(value).length;
      }
      const columns = statement
        .columns()
        .map(({ name, table, column }) => ({ name, tableName: table, columnName: column }));
      return { columns, rows, rowCount };
    } catch (cause) {
      throw cause instanceof WinnowError
        ? cause
        : new WinnowError('bad-sql', `SQLite: ${getErrorMessage(cause)}.`, { cause });
    } finally {
      this.#database.setAuthorizer(null);
    }
  }

  #isAllowed(action: number, tableName: string, functionName: string, tableNames: string[]): boolean {
    if (action === constants.SQLITE_FUNCTION) return !FORBIDDEN_FUNCTIONS.includes(functionName.toLowerCase());
    if (action !== constants.SQLITE_READ)
      return action === constants.SQLITE_SELECT || action === constants.SQLITE_RECURSIVE;
    if (tableNames.includes(tableName) || TABLE_FUNCTIONS.includes(tableName)) return true;
    // SQLite also reports a common table expression of which no column is read.
    return functionName === '' && !this.#tableNames.has(tableName) && !/^(?:sqlite_|pragma_|dbstat$)/i.test(tableName);
  }
}

function convertValue(value: SQLOutputValue): OutputValue {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return `x'${Buffer.from(value.subarray(0, MAX_CELL_LENGTH)).toString('hex')}'`;
  // One extra character shows that the value was cut.
  return typeof value === 'string' ? value.slice(0, MAX_CELL_LENGTH + 1) : value;
}
