// A statement whose names are bound to tables, columns and select items.
import { WinnowError } from '../../common/errors.ts';
import type { SelectItem, TokenScopes } from './scopes.ts';
import type { Statement, Token } from './statement.ts';
import type { Column, Table, Variant } from './table.ts';

export const MAIN_TABLE_NAME = 'result';

export interface ColumnBinding {
  table: Table;
  column: Column;
  /** The alias or table name before the column, as written. */
  qualifier?: string;
  variant?: Variant;
}

export const getStoredName = ({ column, variant }: ColumnBinding): string =>
  variant ? `${column.name}:${variant}` : column.name;

/** Replaces a token's text, or puts text around it. */
export interface TokenEdit {
  prefix?: string;
  /** Tokens are rendered with their own edits. */
  text?: string | Token[];
  suffix?: string;
}

export interface BoundStatement extends Statement {
  scopes: TokenScopes;
  tables: Map<Token, Table>;
  /** An unqualified name has one binding for each table in its scope that has the column. */
  columns: Map<Token, ColumnBinding[]>;
  /** For an alias or a position: the items that it stands for, one for each SELECT of a compound. */
  itemReferences: Map<Token, SelectItem[]>;
  edits: Map<Token, TokenEdit>;
  notes: string[];
}

/** The reply lists the columns of `tables`, so that the next statement can be right. */
export class UnknownNameError extends WinnowError {
  readonly tables: Table[];

  constructor(message: string, tables: Table[]) {
    super('unknown-name', message);
    this.tables = tables;
  }
}
