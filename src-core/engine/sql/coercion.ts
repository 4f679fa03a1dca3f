// Rewrites the expressions that SQLite would evaluate without an error but wrongly, such as text compared with a number.
import { isPlaceholder, type TypedValue } from '../values/column-types.ts';
import { getStoredName, type BoundStatement, type ColumnBinding } from './bound-statement.ts';
import {
  EQUALITY_OPERATORS,
  findComparison,
  findEnclosingCall,
  inferUsage,
  listUses,
  PATTERN_OPERATORS,
  RANGE_OPERATORS,
  type ColumnUse,
} from './column-uses.ts';
import { JSON_TABLE_COLUMNS } from './scopes.ts';
import {
  findClosingIndex,
  findOpeningIndex,
  formatIdentifier,
  isToken,
  quoteIdentifier,
  quoteString,
  type Token,
} from './statement.ts';
import type { Column } from './table.ts';
import { createTypeError, parseLiteral, selectVariant } from './variant-selection.ts';

type TokenEdits = BoundStatement['edits'];

const MAX_QUOTED_LENGTH = 80;
const TEXT_RESULT_PATTERN = /^(?:regexp_extract|strftime|substr|substring|replace|version)$/;
/** A pattern whose first group captures an integer or a decimal. */
const NUMERIC_CAPTURE_PATTERN = /^(?:[^(]|\\\()*\((?:\\d|\[0-9\])\+(?:\\\.\??\\d[+*])?\)/;

/** Sets the `variant` of the bindings in `statement`, and adds to its `edits` and `notes`. */
export function coerceOperands(statement: BoundStatement): void {
  const { tokens, columns, edits } = statement;
  const orderedColumns = new Set<Column>();
  const usedBindings = new Set<ColumnBinding>();
  const soughtLiterals = new Map<Column, Token[]>();
  for (const [index, token] of tokens.entries()) {
    if (token.role === 'function') coerceFunctionResult(statement, index);
    const bindings = columns.get(token);
    if (!bindings) continue;
    const binding = bindings[0]!;
    if (!binding.column.isScalar) {
      coerceJsonOperand(tokens, index, binding, edits);
      for (const [alias, [item]] of statement.itemReferences) {
        if (alias.clause !== 'order' && item?.start === index && item.end === index)
          coerceJsonOperand(tokens, tokens.indexOf(alias), binding, edits);
      }
      continue;
    }
    const uses = listUses(statement, { start: index, end: index });
    if (uses.length === 0) continue;
    if (uses.some(({ usage }) => usage && usage !== 'text' && usage !== 'pattern')) orderedColumns.add(binding.column);
    const variant = binding.variant ?? selectVariant(tokens, binding.column, uses);
    for (const each of bindings) usedBindings.add(Object.assign(each, { variant }));
    for (const use of uses) {
      coerceLiterals(statement, binding, use, soughtLiterals);
      if (binding.column.getTyped(variant).codec.type !== 'date') continue;
      matchIsoFormat(tokens, use.end, edits);
      reportExcludedDay(statement, binding, use);
    }
  }
  for (const [column, literals] of soughtLiterals) respellLiterals(statement, column, literals);
  preserveMismatchedValues(statement, orderedColumns, usedBindings);
  forwardVariants(statement);
}

/** Adds to `soughtLiterals` the texts that are tested for equality. */
function coerceLiterals(
  { tokens, edits }: BoundStatement,
  { column, variant }: ColumnBinding,
  { comparison, isComputed, start, end }: ColumnUse,
  soughtLiterals: Map<Column, Token[]>,
): void {
  if (!comparison || isToken(comparison.operator, ...PATTERN_OPERATORS)) return;
  const { operator, literals } = comparison;
  const { codec } = column.getTyped(variant);
  for (const literal of literals) {
    if (literal.value === '' && isToken(operator, '=', '==')) {
      // A blank cell is NULL.
      if (start === end && !isComputed) edits.set(tokens[start]!, { prefix: 'coalesce(', suffix: ", '')" });
    } else if (codec.type === 'version') edits.set(literal, { text: `version(${quoteString(literal.value)})` });
    else if (literal.kind === 'number') continue;
    else if (codec.type !== 'text') {
      const value = parseLiteral(codec, literal.value) ?? literal.value;
      // A computed value has no affinity, so SQLite would not convert '5' for it.
      if (String(value) !== literal.value || isComputed)
        edits.set(literal, { text: typeof value === 'number' ? String(value) : quoteString(value) });
    } else if (!isComputed && isToken(operator, ...EQUALITY_OPERATORS) && literal.value !== '')
      soughtLiterals.getOrInsert(column, []).push(literal);
  }
}

/** Reports the literals that no row has, and replaces one that differs only in case from exactly one value. */
function respellLiterals({ edits, notes }: BoundStatement, column: Column, literals: Token[]): void {
  const missingTexts = new Set<TypedValue>(literals.map(({ value }) => value));
  const maxLength = 2 * Math.max(...literals.map(({ value }) => value.length)) + 8;
  const texts = column.getTyped(column.getTyped().codec.type === 'text' ? undefined : 'text').values;
  for (const text of texts) if (missingTexts.delete(text) && missingTexts.size === 0) return;
  const missingLiterals = literals.filter(({ value }) => missingTexts.has(value));
  const spellingsByFolded = new Map(missingLiterals.map(({ value }) => [foldText(value), new Set<string>()]));
  for (const text of texts)
    if (typeof text === 'string' && text.length < maxLength) spellingsByFolded.get(foldText(text))?.add(text);
  for (const literal of missingLiterals) {
    const [first, second] = spellingsByFolded.get(foldText(literal.value))!;
    const spelling = first !== undefined && second === undefined ? quoteString(first) : undefined;
    if (spelling) edits.set(literal, { text: spelling });
    notes.push(
      `No row has ${formatIdentifier(column.name)} = ${literal.value.length > MAX_QUOTED_LENGTH ? `${quoteString(literal.value.slice(0, MAX_QUOTED_LENGTH).toWellFormed())}…` : literal.text}${spelling ? `, so ${spelling} was used` : ''}.`,
    );
  }
}

const foldText = (text: string): string => text.trim().normalize().toLowerCase();

/** `datetime()` puts a space where a date column has a T. */
function matchIsoFormat(tokens: Token[], index: number, edits: TokenEdits): void {
  if (!isToken(tokens[index + 1], ...RANGE_OPERATORS)) return;
  const upperIndex = Math.max(index + 2, findClosingIndex(tokens, index + 3)) + 2;
  for (const callIndex of isToken(tokens[index + 1], 'BETWEEN') ? [index + 2, upperIndex] : [index + 2]) {
    const call = tokens[callIndex];
    if (call?.role === 'function' && call.value.toLowerCase() === 'datetime')
      edits.set(call, { text: 'strftime' }).set(tokens[callIndex + 1]!, { suffix: "'%Y-%m-%dT%H:%M:%SZ', " });
  }
}

/** A day without a time sorts before every time of that day, so `<=` and `=` exclude them. */
function reportExcludedDay(
  { notes }: BoundStatement,
  { column, variant }: ColumnBinding,
  { comparison }: ColumnUse,
): void {
  const day = comparison?.literals.at(-1)?.value ?? '';
  if (!comparison?.lastToken || !isToken(comparison.operator, '<=', '=', 'BETWEEN') || !/^\d{4}-\d\d-\d\d$/.test(day))
    return;
  const prefix = `${day}T`;
  if (!column.getTyped(variant).values.some((value) => typeof value === 'string' && value.startsWith(prefix))) return;
  const name = formatIdentifier(column.name);
  notes.push(`${name} has times on ${day}, which sort after '${day}'. To include that day, test date(${name}).`);
}

/** SQLite orders a function's text after every number. The result of `version()` compares only with another. */
function coerceFunctionResult(statement: BoundStatement, index: number): void {
  const { tokens, edits, scopes } = statement;
  const name = tokens[index]!.value.toLowerCase();
  const closingIndex = findClosingIndex(tokens, index + 1);
  if (closingIndex < 0 || !TEXT_RESULT_PATTERN.test(name)) return;
  const pattern = tokens[closingIndex - 1]!;
  const isNumericCapture =
    name === 'regexp_extract' && pattern.kind === 'string' && NUMERIC_CAPTURE_PATTERN.test(pattern.value);
  for (const { start, end, usage, comparison } of listUses(statement, { start: index, end: closingIndex })) {
    const [first, last] = [tokens[start]!, tokens[end]!];
    // A position, or a term that sorts a compound, cannot be part of an expression.
    const isOutputTerm =
      first.kind === 'number' || (first.clause === 'order' && scopes.get(first)?.scope.arms.length !== 1);
    const isNumeric = comparison ? comparison.literals[0]?.kind === 'number' : isNumericCapture && usage === 'order';
    if (usage === 'pattern' || isOutputTerm) continue;
    if (name === 'version')
      for (const literal of comparison?.literals ?? [])
        edits.set(literal, { text: `version(${quoteString(literal.value)})` });
    else if (isNumeric) edits.set(first, { prefix: 'CAST(' }).set(last, { ...edits.get(last), suffix: ' AS NUMERIC)' });
  }
}

/** A comparison of an array with a value becomes a test of its items. */
function coerceJsonOperand(
  tokens: Token[],
  index: number,
  { column, variant }: ColumnBinding,
  edits: TokenEdits,
): void {
  const operand = { start: index, end: index };
  const comparison = findComparison(tokens, operand);
  const call = findEnclosingCall(tokens, operand);
  const usage = inferUsage(tokens, operand, comparison, call);
  const isArray = column.definition.structure === 'array';
  const isShadowed = JSON_TABLE_COLUMNS.includes(tokens[index]!.value.toLowerCase());
  // A field inside an array is `[]` in a row where no item has it.
  const isNullTest =
    isToken(tokens[index + 1], 'IS') && isToken(tokens[index + (isToken(tokens[index + 2], 'NOT') ? 3 : 2)], 'NULL');
  if (isArray && column.definition.isHidden && isNullTest)
    edits.set(tokens[index]!, { prefix: 'nullif(', suffix: ", '[]')" });
  if (
    isArray &&
    call &&
    /^(?:lower|upper|trim)$/.test(call.name) &&
    isToken(tokens[call.end + 1], '=', '!=', '<>', 'IN')
  )
    throw createTypeError(column, 'is a JSON array, so use LIKE or json_each');
  // JSON text starts and ends with a bracket, so an anchored pattern can only mean an item.
  const isItemPattern =
    isArray &&
    isToken(comparison?.operator, 'LIKE') &&
    !/^[%[].*[%\]]$|^%$/s.test(comparison!.literals[0]!.value) &&
    !isToken(tokens[tokens.indexOf(comparison!.lastToken!) + 1], 'ESCAPE');
  if (variant || (usage === 'pattern' && !isItemPattern) || usage === 'text') return;
  if (comparison?.literals.every(({ kind, value }) => kind === 'string' && /^(?:[[{]|$)/.test(value))) return;
  if (!comparison?.lastToken || !isArray || isShadowed) {
    if (!comparison && usage !== 'number' && usage !== 'order') return;
    throw createTypeError(
      column,
      isArray
        ? 'is a JSON array, so use json_each or json_array_length'
        : 'is a JSON object, so name one of its fields',
    );
  }
  const { operator, isNegated, lastToken } = comparison;
  const isInequality = isToken(operator, '!=', '<>');
  const negation = isNegated ? tokens.slice(index).find((token) => isToken(token, 'NOT')) : undefined;
  if (isInequality) edits.set(operator, { text: '=' });
  if (negation) edits.set(negation, { text: '' });
  edits.set(tokens[index]!, {
    prefix: `${isInequality || isNegated ? 'NOT ' : ''}EXISTS (SELECT 1 FROM json_each(`,
    suffix: ') WHERE value',
  });
  edits.set(lastToken, { suffix: ')' });
}

/** As NULLs, the values that are not of a column's type would merge into one group and match nothing in a join. */
function preserveMismatchedValues(
  { tokens, columns }: BoundStatement,
  orderedColumns: Set<Column>,
  usedBindings: Set<ColumnBinding>,
): void {
  const comparesIdentity = tokens.some((token) =>
    isToken(token, 'GROUP', 'DISTINCT', 'JOIN', 'NULL', 'IN', 'PARTITION'),
  );
  if (!comparesIdentity) return;
  for (const [column, bindings] of Map.groupBy([...columns.values()].flat(), (binding) => binding.column)) {
    if (orderedColumns.has(column) || !column.isScalar) continue;
    const hasMismatch = column.getTyped().mismatchedRows.some((row) => !isPlaceholder(column.definition.getCell(row)!));
    if (hasMismatch) for (const binding of bindings) if (!usedBindings.has(binding)) binding.variant ??= 'text';
  }
}

/** A subquery that selects a column must also select each variant of it that the outer statement uses. */
function forwardVariants({ tokens, columns, edits }: BoundStatement): void {
  for (const [index, token] of tokens.entries()) {
    const binding = columns.get(token)?.[0];
    const isSelected = isToken(tokens[index - 1], 'SELECT', 'DISTINCT', ',') && isToken(tokens[index + 1], ',', 'FROM');
    if (!binding || token.clause !== 'select' || !isSelected) continue;
    const openIndex = findOpeningIndex(tokens, index);
    if (tokens[openIndex]?.clause !== 'from' && tokens[openIndex]?.clause !== 'with') continue;
    const outerTokens = tokens.toSpliced(openIndex, findClosingIndex(tokens, openIndex) - openIndex);
    const outerBindings = outerTokens
      .flatMap((outer) => columns.get(outer) ?? [])
      .filter(({ column }) => column === binding.column);
    const names = new Set(outerBindings.map(getStoredName)).difference(new Set([getStoredName(binding)]));
    const prefix = binding.qualifier === undefined ? '' : `${formatIdentifier(binding.qualifier)}.`;
    edits.set(token, { suffix: [...names].map((name) => `, ${prefix}${quoteIdentifier(name)}`).join('') });
  }
}
