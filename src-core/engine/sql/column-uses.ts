// Finds how a statement uses a column's value, through parentheses, aliases and the functions that keep its type.
import type { BoundStatement } from './bound-statement.ts';
import { isCaseEnd } from './scopes.ts';
import { findClosingIndex, findOpeningIndex, isToken, type Token } from './statement.ts';

/** An operand and the literals that it is compared with. */
export interface Comparison {
  operator: Token;
  isNegated: boolean;
  literals: Token[];
  /** Set when the operand is on the left. */
  lastToken?: Token;
}

/** `argument` is any function that has no other usage. */
export type Usage = 'number' | 'order' | 'date' | 'text' | 'pattern' | 'cast' | 'argument';

/** An expression, as inclusive token indices. */
export interface Operand {
  start: number;
  end: number;
}

export interface ColumnUse extends Operand {
  usage: Usage | undefined;
  comparison: Comparison | undefined;
  call: Call | undefined;
  /** The value has passed through a function or a CASE, so it may be another than the column's. */
  isComputed: boolean;
}

export interface Call extends Operand {
  /** In lower case. */
  name: string;
  arguments: Token[];
}

export const EQUALITY_OPERATORS = ['=', '==', '!=', '<>', 'IS', 'IN', 'WHEN'];
export const RANGE_OPERATORS = ['<', '<=', '>', '>=', 'BETWEEN'];
export const PATTERN_OPERATORS = ['LIKE', 'GLOB', 'REGEXP'];
const ARITHMETIC_OPERATORS = ['+', '-', '*', '/', '%'];
const TIGHTER_OPERATORS = [...ARITHMETIC_OPERATORS, '||', '->', '->>', 'COLLATE'];
const NUMERIC_FUNCTION_PATTERN = /^(?:sum|avg|total|round|abs|median|floor|ceil|ceiling|sqrt|pow|power|percentile\w*)$/;
const DATE_FUNCTION_PATTERN = /^(?:date|time|datetime|julianday|strftime|unixepoch|timediff)$/;
const TEXT_FUNCTION_PATTERN =
  /^(?:substr|substring|instr|replace|lower|upper|length|[lr]?trim|group_concat|string_agg|concat|concat_ws|version)$/;
/** Their result has the unit of their argument. */
const UNIT_PRESERVING_FUNCTION_PATTERN = /^(?:sum|avg|total|median|abs|min|max)$/;
/** They return one of their arguments. */
const SELECTOR_PATTERN = /^(?:coalesce|ifnull|nullif|iif|if|lag|lead|first_value|last_value)$/;

/** Bounds the work for a statement of deeply nested calls, since it runs in the engine's own process. */
const MAX_WRAPPER_COUNT = 12;

export function listUses(statement: BoundStatement, operand: Operand): ColumnUse[] {
  const { tokens, scopes, itemReferences } = statement;
  const uses: ColumnUse[] = [];
  const pending = [{ ...operand, wrapperCount: 0, isComputed: false, isAggregated: false, hasTextFallback: false }];
  // A recursive table expression refers to its own items.
  const visitedTokens = new Set<Token>();
  for (const state of pending) {
    if (state.wrapperCount++ > MAX_WRAPPER_COUNT) continue;
    const { start, end, isComputed, isAggregated } = state;
    const comparison = findComparison(tokens, state);
    const call = findEnclosingCall(tokens, state);
    const selector = findSelector(tokens, state, call);
    // In `coalesce(done, 'false') = 'false'`, both alternatives must be text.
    const isTextTest = state.hasTextFallback && isToken(comparison?.operator, ...EQUALITY_OPERATORS);
    const usage = isTextTest ? 'text' : selector ? undefined : inferUsage(tokens, state, comparison, call);
    // An aggregate is no cell of the column, so only its numeric uses and comparisons depend on the column's type.
    const isRelevant = isAggregated ? usage === 'number' || (comparison && usage !== 'pattern') : (usage ?? comparison);
    if (isRelevant) uses.push({ start, end, usage, comparison, call, isComputed });

    if (selector) {
      const hasTextFallback = state.hasTextFallback || selector.hasText;
      pending.push({
        ...state,
        start: selector.start,
        end: skipWindow(tokens, selector.end),
        isComputed: true,
        hasTextFallback,
      });
    } else if (call && UNIT_PRESERVING_FUNCTION_PATTERN.test(call.name))
      pending.push({
        ...state,
        start: call.start,
        end: skipWindow(tokens, call.end),
        isComputed: true,
        isAggregated: true,
      });
    else if (isParenthesized(tokens, state)) pending.push({ ...state, start: start - 1, end: end + 1 });
    else if (isScalarSubqueryItem(statement, state)) {
      const openIndex = findOpeningIndex(tokens, start);
      pending.push({ ...state, start: openIndex, end: findClosingIndex(tokens, openIndex), isComputed: true });
    }
    for (const [token, items] of itemReferences) {
      if (visitedTokens.has(token) || !items.some((item) => item.start === start && item.end === end)) continue;
      visitedTokens.add(token);
      // Another reading of a group's key, chosen only to sort it, would merge groups.
      const { scope, clause } = scopes.get(token)!;
      if (clause === 'order' && scope.isGrouped && !isAggregated) continue;
      const position = tokens.indexOf(token);
      pending.push({ ...state, start: position, end: position });
    }
  }
  return uses;
}

function isScalarSubqueryItem({ tokens }: BoundStatement, { start, end }: Operand): boolean {
  if (!isToken(tokens[start - 2], '(') || !isToken(tokens[start - 1], 'SELECT') || !isToken(tokens[end + 1], 'FROM'))
    return false;
  const { clause, closingIndex } = tokens[start - 2]!;
  return (
    closingIndex !== undefined && clause !== 'from' && clause !== 'with' && !isToken(tokens[start - 3], 'IN', 'EXISTS')
  );
}

const isLiteral = (token: Token | undefined): token is Token => token?.kind === 'string' || token?.kind === 'number';

const isParenthesized = (tokens: Token[], { start, end }: Operand): boolean =>
  isToken(tokens[start - 1], '(') &&
  isToken(tokens[end + 1], ')') &&
  tokens[start - 2]?.role !== 'function' &&
  !isToken(tokens[start - 2], 'IN', 'USING');

/** Returns the last index of the FILTER and OVER clauses after the call that ends at `end`. */
function skipWindow(tokens: Token[], end: number): number {
  if (!/^(?:filter|over)$/i.test(tokens[end + 1]?.text ?? '')) return end;
  return isToken(tokens[end + 2], '(')
    ? skipWindow(tokens, Math.max(end + 2, findClosingIndex(tokens, end + 2)))
    : end + 2;
}

/** Returns the indices of the keywords of the CASE around `index`, from CASE to END, without those of nested ones. */
function findCaseKeywords(tokens: Token[], index: number): number[] {
  const openCases: number[][] = [];
  for (const [position, token] of tokens.entries()) {
    if (isToken(token, 'CASE')) openCases.push([]);
    if (isToken(token, 'CASE', 'WHEN', 'THEN', 'ELSE') || isCaseEnd(token)) openCases.at(-1)?.push(position);
    const keywords = isCaseEnd(token) ? openCases.pop() : undefined;
    if (keywords && keywords[0]! < index && position > index) return keywords;
  }
  return [];
}

/** Finds the CASE or call that may return `operand` unchanged. `hasText` is true when it may also return a string. */
function findSelector(
  tokens: Token[],
  { start, end }: Operand,
  call?: Call,
): (Operand & { hasText: boolean }) | undefined {
  if (call && SELECTOR_PATTERN.test(call.name)) {
    if (/^i?if$/.test(call.name) && start === call.start + 2) return undefined;
    const hasText = call.arguments.some(
      (token, index) => token.kind === 'string' && isToken(call.arguments[index - 1], ','),
    );
    return { start: call.start, end: call.end, hasText };
  }
  const isResult =
    isToken(tokens[start - 1], 'THEN', 'ELSE') &&
    (isToken(tokens[end + 1], 'WHEN', 'ELSE') || isCaseEnd(tokens[end + 1]));
  const keywords = isResult ? findCaseKeywords(tokens, start) : [];
  if (keywords.length === 0) return undefined;
  const hasText = keywords.some(
    (index) => isToken(tokens[index], 'THEN', 'ELSE') && tokens[index + 1]?.kind === 'string',
  );
  return { start: keywords[0]!, end: keywords.at(-1)!, hasText };
}

export function findComparison(tokens: Token[], { start, end }: Operand): Comparison | undefined {
  const [previous, next] = [tokens[start - 1], tokens[end + 1]];
  if (isToken(previous, ...TIGHTER_OPERATORS) || isToken(next, ...TIGHTER_OPERATORS)) return undefined;
  const isReversed = isToken(previous, '=', '==', '!=', '<>', '<', '<=', '>', '>=') && isLiteral(tokens[start - 2]);
  if (isReversed && !isToken(tokens[start - 3], ...TIGHTER_OPERATORS))
    return { operator: previous!, isNegated: false, literals: [tokens[start - 2]!] };
  if (isToken(previous, 'CASE') && isToken(next, 'WHEN')) {
    const literals = findCaseKeywords(tokens, start).flatMap((index) =>
      isToken(tokens[index], 'WHEN') && isToken(tokens[index + 2], 'THEN') ? [tokens[index + 1]].filter(isLiteral) : [],
    );
    return literals.length > 0 ? { operator: next!, isNegated: false, literals } : undefined;
  }

  let position = end + 1;
  let isNegated = isToken(tokens[position], 'NOT');
  if (isNegated) position++;
  const operator = tokens[position++];
  if (!isToken(operator, ...EQUALITY_OPERATORS, ...RANGE_OPERATORS, ...PATTERN_OPERATORS) || isToken(operator, 'WHEN'))
    return undefined;
  if (isToken(operator, 'IS') && isToken(tokens[position], 'NOT')) [isNegated, position] = [true, position + 1];
  if (isToken(operator, 'IN')) {
    const closingIndex = isToken(tokens[position], '(') ? findClosingIndex(tokens, position) : -1;
    const items = tokens.slice(position + 1, closingIndex).filter((token) => !isToken(token, ','));
    const isLiteralList = closingIndex > 0 && items.every(isLiteral);
    return isLiteralList
      ? { operator: operator!, isNegated, literals: items, lastToken: tokens[closingIndex] }
      : undefined;
  }
  const literalIndices = isToken(operator, 'BETWEEN') ? [position, position + 2] : [position];
  const literals = literalIndices.map((literalIndex) => tokens[literalIndex]);
  if (!literals.every(isLiteral) || isToken(tokens[literalIndices.at(-1)! + 1], ...TIGHTER_OPERATORS)) return undefined;
  return { operator: operator!, isNegated, literals, lastToken: literals.at(-1) };
}

/** Returns the call that has `operand` as a whole argument. */
export function findEnclosingCall(tokens: Token[], { start, end }: Operand): Call | undefined {
  if (!isToken(tokens[start - 1], '(', ',', 'DISTINCT') || !isToken(tokens[end + 1], ')', ',', 'ORDER'))
    return undefined;
  const openIndex = findOpeningIndex(tokens, start);
  const name = tokens[openIndex - 1];
  const closingIndex = name?.role === 'function' ? findClosingIndex(tokens, openIndex) : -1;
  if (closingIndex < 0) return undefined;
  return {
    name: name!.value.toLowerCase(),
    arguments: tokens.slice(openIndex + 1, closingIndex),
    start: openIndex - 1,
    end: closingIndex,
  };
}

export function inferUsage(
  tokens: Token[],
  { start, end }: Operand,
  comparison?: Comparison,
  call?: Call,
): Usage | undefined {
  const [previous, next] = [tokens[start - 1], tokens[end + 1]];
  const operator = isToken(next, 'NOT') ? tokens[end + 2] : next;
  if (isToken(operator, ...PATTERN_OPERATORS)) return 'pattern';
  if (isToken(comparison?.operator, ...RANGE_OPERATORS))
    return comparison!.literals[0]!.kind === 'number' ? 'number' : 'order';
  if (isToken(previous, ...ARITHMETIC_OPERATORS) || isToken(next, ...ARITHMETIC_OPERATORS)) return 'number';
  if (isToken(previous, '||') || isToken(next, '||')) return 'text';
  if (isToken(operator, ...RANGE_OPERATORS) || isToken(previous, ...RANGE_OPERATORS)) return 'order';
  if (isToken(tokens[start - 2], 'CAST') && isToken(next, 'AS'))
    return /^(?:text|(?:var)?char)$/i.test(tokens[end + 2]?.value ?? '') ? 'text' : 'cast';
  if (!call)
    return tokens[start]!.clause === 'order' && isToken(previous, 'BY', ',') && !comparison ? 'order' : undefined;
  if (call.name === 'regexp_extract') return 'pattern';
  if (NUMERIC_FUNCTION_PATTERN.test(call.name)) return 'number';
  if (call.name === 'min' || call.name === 'max') return 'order';
  if (DATE_FUNCTION_PATTERN.test(call.name))
    return call.arguments.some(({ value }) => /^(?:unixepoch|auto)$/.test(value)) ? undefined : 'date';
  if (TEXT_FUNCTION_PATTERN.test(call.name)) return 'text';
  return call.name === 'count' ? undefined : 'argument';
}
