// Splits a statement into tokens and finds the role of each name. SQLite checks the grammar.
import { createWordSet } from '../../common/words.ts';
import { WinnowError } from '../../common/errors.ts';

export const MAX_STATEMENT_LENGTH = 8000;
const MAX_NESTING_DEPTH = 30;

export type Clause = 'with' | 'select' | 'from' | 'on' | 'where' | 'group' | 'having' | 'order' | 'limit' | 'window';

export interface Token {
  kind: 'name' | 'keyword' | 'string' | 'number' | 'symbol';
  /** As written. */
  text: string;
  /** A keyword in upper case, a string's content, or a name's parts joined by dots. */
  value: string;
  /** The parts of a name such as `user.login`, without quotes. */
  parts: string[];
  hasSpaceBefore: boolean;
  clause: Clause;
  depth: number;
  openingIndex?: number;
  closingIndex?: number;
  role?: 'table' | 'function' | 'alias' | 'reference';
}

export interface TableReference {
  token: Token;
  alias: Token | undefined;
}

export interface Statement {
  tokens: Token[];
  /** Excludes common table expressions, subqueries and table-valued functions. */
  tableReferences: TableReference[];
}

const IDENTIFIER = String.raw`[\p{L}\p{M}_@$#][\p{L}\p{M}\p{N}_$]*|"(?:[^"]|"")*"|\x60(?:[^\x60]|\x60\x60)*\x60|\[[^\]]*\]`;
const IDENTIFIER_PATTERN = new RegExp(String.raw`${IDENTIFIER}|\d\w*`, 'gu');
const TOKEN_PATTERN = new RegExp(
  [
    String.raw`(?<space>\s+|--.*|/\*[^]*?\*/)`,
    String.raw`(?<number>x'[\da-f]*'|0x[\da-f]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d+)?)`,
    String.raw`(?<string>'(?:[^']|'')*')`,
    String.raw`(?<name>(?:${IDENTIFIER})(?:\.(?:${IDENTIFIER}|\d\w*))*)`,
    String.raw`(?<symbol>->>?|\|\||[<>!=]=|<>|<<|>>|[-+*/%<>=(),.;&|~])`,
  ].join('|'),
  'iuy',
);

/** Keywords that cannot be an unquoted name in the positions where a SELECT uses them. */
const KEYWORDS = createWordSet(
  'ALL AND AS BETWEEN BY CASE CAST COLLATE CROSS DISTINCT ELSE ESCAPE EXCEPT EXISTS FALSE FROM FULL GLOB GROUP HAVING IN ' +
    'INDEXED INNER INTERSECT IS ISNULL JOIN LEFT LIKE LIMIT MATERIALIZED NATURAL NOT NOTNULL NULL NULLS ON OR ORDER OUTER OVER ' +
    'PARTITION RECURSIVE REGEXP RIGHT SELECT THEN TRUE UNION USING VALUES WHEN WHERE WINDOW WITH ASC DESC ' +
    'CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP',
);
/** Reserved words that results often use as field names. */
const RESERVED_FIELD_NAMES = createWordSet(
  'FROM TO GROUP ORDER INDEX DEFAULT CHECK REFERENCES TABLE VALUES SET LIMIT UPDATE DELETE INSERT CREATE COMMIT TRANSACTION ' +
    'ADD PRIMARY UNIQUE CONSTRAINT FOREIGN WHEN WHERE LEFT RIGHT FULL PARTITION WINDOW CAST DROP',
);
const NAME_FOLLOWERS = createWordSet(
  ', ) = == != <> < <= > >= ; LIKE GLOB REGEXP IN IS BETWEEN FROM AS ASC DESC ORDER LIMIT',
);
const CLAUSES = createWordSet('WITH SELECT FROM ON WHERE GROUP HAVING ORDER LIMIT WINDOW');

export function parseStatement(sql: string): Statement {
  const tokens = tokenize(sql);
  if (!['SELECT', 'WITH', 'VALUES'].includes(tokens[0]?.value ?? '') || tokens.some(({ text }) => text === ';')) {
    throw new WinnowError('bad-sql', 'Only one SELECT statement can run: results are read-only.');
  }
  assignClauses(tokens);
  return { tokens, tableReferences: assignRoles(tokens) };
}

export const isToken = (token: Token | undefined, ...values: string[]): boolean =>
  (token?.kind === 'keyword' || token?.kind === 'symbol') && values.includes(token.value);

/** Returns the index of the parenthesis that closes the one at `openIndex`, or -1. */
export const findClosingIndex = (tokens: Token[], openIndex: number): number => tokens[openIndex]?.closingIndex ?? -1;

/** Returns the index of the innermost open parenthesis around the token at `index`, or -1. */
export const findOpeningIndex = (tokens: Token[], index: number): number => tokens[index]!.openingIndex ?? -1;

export const quoteIdentifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const quoteString = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Quotes `name` only when `parseStatement` would not read it as that name. */
export function formatIdentifier(name: string): string {
  const isPlain = /^[a-z_]\w*(?:\.[a-z_]\w*)*$/i.test(name);
  const isKeyword = KEYWORDS.has(name.toUpperCase()) || RESERVED_FIELD_NAMES.has(name.toUpperCase());
  return isPlain && !isKeyword ? name : quoteIdentifier(name);
}

export const isReservedName = (token: Token): boolean => RESERVED_FIELD_NAMES.has(token.text.toUpperCase());

function tokenize(sql: string): Token[] {
  if (sql.length > MAX_STATEMENT_LENGTH) {
    throw new WinnowError(
      'bad-sql',
      `A statement may have ${MAX_STATEMENT_LENGTH} characters; this one has ${sql.length}.`,
    );
  }
  const tokens: Token[] = [];
  let hasSpaceBefore = false;
  for (let offset = 0; offset < sql.length; offset = TOKEN_PATTERN.lastIndex) {
    TOKEN_PATTERN.lastIndex = offset;
    const match = TOKEN_PATTERN.exec(sql);
    if (!match || match[0].includes('\0')) {
      const cause = /['"`[]/.test(sql[offset]!) ? 'an unclosed quote' : 'an unexpected character';
      throw new WinnowError(
        'bad-sql',
        `The statement has ${cause} at ${JSON.stringify(sql.slice(offset, offset + 30))}.`,
      );
    }
    const { space, name, string, number } = match.groups!;
    if (space === undefined) {
      const text = match[0];
      const parts = name ? name.match(IDENTIFIER_PATTERN)!.map(unquote) : [];
      const isKeyword = KEYWORDS.has(text.toUpperCase());
      const kind = isKeyword ? 'keyword' : name ? 'name' : string ? 'string' : number ? 'number' : 'symbol';
      const value = isKeyword ? text.toUpperCase() : name ? parts.join('.') : string ? unquote(text) : text;
      tokens.push({
        kind,
        text,
        value,
        parts,
        hasSpaceBefore: hasSpaceBefore && tokens.length > 0,
        clause: 'with',
        depth: 0,
      });
    }
    hasSpaceBefore = space !== undefined;
  }
  while (tokens.at(-1)?.text === ';') tokens.pop();
  for (const [index, token] of tokens.entries()) {
    const isFieldName =
      isReservedName(token) &&
      !isValueEnd(tokens[index - 1]) &&
      NAME_FOLLOWERS.has(tokens[index + 1]?.text.toUpperCase() ?? ';');
    if (isFieldName) Object.assign(token, { kind: 'name', value: token.text });
  }
  return tokens;
}

const isValueEnd = (token: Token | undefined): boolean =>
  ['name', 'string', 'number'].includes(token?.kind ?? '') || isToken(token, ')', 'NULL', 'TRUE', 'FALSE');

function unquote(text: string): string {
  const quote = text[0]!;
  if (quote === '[') return text.slice(1, -1);
  return `"'\``.includes(quote) ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

function assignClauses(tokens: Token[]): void {
  const clauses: Clause[] = ['with'];
  const openIndices: number[] = [];
  for (const [index, token] of tokens.entries()) {
    if (isToken(token, ')') && clauses.length > 1) {
      clauses.pop();
      tokens[openIndices.pop()!]!.closingIndex = index;
    }
    const depth = clauses.length - 1;
    const isDistinctFrom = isToken(token, 'FROM') && isToken(tokens[index - 1], 'DISTINCT');
    if (token.kind === 'keyword' && CLAUSES.has(token.value) && !isDistinctFrom)
      clauses[depth] = token.value.toLowerCase() as Clause;
    else if (isToken(token, 'USING')) clauses[depth] = 'on';
    else if (isToken(token, 'JOIN')) clauses[depth] = 'from';
    else if (isToken(token, ',') && clauses[depth] === 'on' && clauses[depth - 1] !== 'on') clauses[depth] = 'from';
    Object.assign(token, { clause: clauses[depth], depth, openingIndex: openIndices.at(-1) });
    if (!isToken(token, '(')) continue;
    if (openIndices.push(index) > MAX_NESTING_DEPTH)
      throw new WinnowError('bad-sql', `A statement may nest ${MAX_NESTING_DEPTH} parentheses; this one nests more.`);
    // The arguments of a table-valued function are expressions, not tables.
    const isTableFunction = clauses[depth] === 'from' && tokens[index - 1]?.kind === 'name';
    clauses.push(isTableFunction || isToken(tokens[index + 1], 'VALUES') ? 'on' : clauses[depth]!);
  }
}

function assignRoles(tokens: Token[]): TableReference[] {
  const references: TableReference[] = [];
  const expressionNames = new Set<string>();
  for (const [index, token] of tokens.entries()) {
    if (token.kind !== 'name') continue;
    const [previous, next] = [tokens[index - 1], tokens[index + 1]];
    if (token.clause === 'with') {
      token.role = 'alias';
      if (!isToken(previous, '(') && isToken(next, 'AS', '(')) expressionNames.add(token.value.toLowerCase());
    } else if (isToken(next, '(')) token.role = 'function';
    else if (token.clause === 'from' && isToken(previous, 'FROM', 'JOIN', ',', '(')) {
      token.role = expressionNames.has(token.value.toLowerCase()) ? 'alias' : 'table';
      const alias = tokens[index + (isToken(next, 'AS') ? 2 : 1)];
      if (token.role === 'table') references.push({ token, alias: alias?.kind === 'name' ? alias : undefined });
    } else {
      // After a complete value, a name is an alias or a keyword such as END, OFFSET or PRECEDING.
      const isDeclaration =
        isToken(previous, 'AS', 'COLLATE', 'OVER', 'NULLS', 'WINDOW', 'ASC', 'DESC') || isValueEnd(previous);
      const isWindowName = token.clause === 'window' && isToken(next, 'AS');
      const isExpressionName = isToken(previous, 'IN') && expressionNames.has(token.value.toLowerCase());
      token.role = isDeclaration || isWindowName || isExpressionName ? 'alias' : 'reference';
    }
  }
  return references;
}
