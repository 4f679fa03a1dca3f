// Finds the SELECT that each token belongs to, with that SELECT's output items and sources.
import { findClosingIndex, findOpeningIndex, isToken, type Clause, type Token } from './statement.ts';

/** An expression of a select list, as inclusive token indices, without its alias. */
export interface SelectItem {
  start: number;
  end: number;
  /** In lower case. */
  alias?: string;
}

/** A subquery, common table expression or table-valued function in a FROM clause. */
export interface DerivedSource {
  /** In lower case. */
  name: string | undefined;
  /** One for each SELECT of a compound. */
  scopes: Scope[];
  /** In lower case. They replace the names of the select list. */
  columnNames?: string[];
}

export interface Scope {
  /** The index of the SELECT keyword. */
  start: number;
  depth: number;
  /** The scope whose columns a correlated name may read. */
  parent: Scope | undefined;
  /** Every SELECT of this one's compound, or only itself. */
  arms: Scope[];
  items: SelectItem[];
  tableTokens: Token[];
  derivedSources: DerivedSource[];
  isGrouped: boolean;
}

/** `clause` is the scope's own, also for a token inside `OVER (…)` or `FILTER (…)`. */
export type TokenScopes = Map<Token, { scope: Scope; clause: Clause }>;

export const JSON_TABLE_COLUMNS = ['key', 'value', 'type', 'atom', 'id', 'parent', 'fullkey', 'path', 'json', 'root'];

export function parseScopes(tokens: Token[]): TokenScopes {
  const tokenScopes: TokenScopes = new Map();
  const scopes: Scope[] = [];
  const stack: { scope: Scope; clause: Clause }[] = [];
  for (const [index, token] of tokens.entries()) {
    while (stack.length > 0 && stack.at(-1)!.scope.depth > token.depth) stack.pop();
    if (isToken(token, 'SELECT')) {
      const previousArm = stack.at(-1)?.scope.depth === token.depth ? stack.pop()!.scope : undefined;
      const enclosing = stack.at(-1)?.scope;
      const scope: Scope = {
        start: index,
        depth: token.depth,
        parent: tokens[findOpeningIndex(tokens, index)]?.clause === 'from' ? enclosing?.parent : enclosing,
        arms: previousArm?.arms ?? [],
        items: parseItems(tokens, index),
        tableTokens: [],
        derivedSources: [],
        isGrouped: isToken(tokens[index + 1], 'DISTINCT'),
      };
      scope.arms.push(scope);
      scopes.push(scope);
      stack.push({ scope, clause: 'select' });
    }
    const current = stack.at(-1);
    if (!current) continue;
    if (token.depth === current.scope.depth) current.clause = token.clause;
    if (current.clause === 'group') current.scope.isGrouped = true;
    tokenScopes.set(token, { ...current });
  }
  for (const [index, token] of tokens.entries()) {
    const scope = tokenScopes.get(token)?.scope;
    if (token.role === 'table') scope?.tableTokens.push(token);
    else if (token.clause === 'from' && isToken(tokens[index - 1], 'FROM', 'JOIN', ',', '('))
      scope?.derivedSources.push(parseDerivedSource(tokens, index, scopes));
  }
  return tokenScopes;
}

function parseItems(tokens: Token[], selectIndex: number): SelectItem[] {
  const { depth } = tokens[selectIndex]!;
  const items: SelectItem[] = [];
  let start = selectIndex + (isToken(tokens[selectIndex + 1], 'DISTINCT', 'ALL') ? 2 : 1);
  for (let index = start; index <= tokens.length; index++) {
    const token = tokens[index];
    if (token && token.depth > depth) continue;
    const isLast =
      token?.depth !== depth || token.clause !== 'select' || isToken(token, 'UNION', 'INTERSECT', 'EXCEPT');
    if (!isLast && !isToken(token, ',')) continue;
    const last = tokens[index - 1]!;
    const hasKeyword = isToken(tokens[index - 2], 'AS');
    const hasAlias =
      hasKeyword || (last.role === 'alias' && !isCaseEnd(last) && !isToken(tokens[index - 2], 'OVER', 'COLLATE'));
    const end = index - 1 - Number(hasAlias) - Number(hasKeyword);
    items.push({ start, end, alias: hasAlias ? last.value.toLowerCase() : undefined });
    if (isLast) break;
    start = index + 1;
  }
  return items;
}

/** END is no reserved word, so it is a name that follows a value. */
export const isCaseEnd = (token: Token | undefined): boolean =>
  token?.role === 'alias' && token.text.toUpperCase() === 'END';

function parseDerivedSource(tokens: Token[], index: number, scopes: Scope[]): DerivedSource {
  const token = tokens[index]!;
  const findArms = (openIndex: number): Scope[] => {
    const closingIndex = findClosingIndex(tokens, openIndex);
    const isInside = ({ start, depth }: Scope): boolean =>
      start > openIndex && start < closingIndex && depth === tokens[openIndex]!.depth + 1;
    return scopes.find(isInside)?.arms ?? [];
  };
  const isExpressionName = token.role === 'alias';
  const lastIndex = isExpressionName ? index : findClosingIndex(tokens, token.role === 'function' ? index + 1 : index);
  const alias = tokens[lastIndex + (isToken(tokens[lastIndex + 1], 'AS') ? 2 : 1)];
  const name = (alias?.kind === 'name' ? alias : token).value.toLowerCase();
  if (token.role === 'function') return { name, scopes: [], columnNames: JSON_TABLE_COLUMNS };
  if (!isExpressionName) return { name, scopes: isToken(token, '(') ? findArms(index) : [] };

  const nameIndex = tokens.findIndex(
    (other, position) =>
      other.clause === 'with' &&
      other.value.toLowerCase() === token.value.toLowerCase() &&
      isToken(tokens[position + 1], 'AS', '('),
  );
  const keywordIndex = tokens.findIndex((other, position) => position > nameIndex && isToken(other, 'AS'));
  const openIndex = tokens.findIndex((other, position) => position > keywordIndex && isToken(other, '('));
  const columnNames = tokens
    .slice(nameIndex + 1, keywordIndex)
    .flatMap(({ kind, value }) => (kind === 'name' ? [value.toLowerCase()] : []));
  return { name, scopes: findArms(openIndex), columnNames: columnNames.length > 0 ? columnNames : undefined };
}

/** Returns `sources` and the sources that they read, at any depth. */
export function collectSources(sources: DerivedSource[]): DerivedSource[] {
  const collected = new Set(sources);
  for (const { scopes } of collected)
    for (const source of scopes.flatMap(({ derivedSources }) => derivedSources)) collected.add(source);
  return [...collected];
}

/** Returns the items of `arms` at `position`, unless a `*` before it hides the position. */
export const getItemsAt = (tokens: Token[], arms: Scope[], position: number): SelectItem[] =>
  arms.flatMap(({ items }) =>
    items.slice(0, position + 1).some(({ end }) => isToken(tokens[end], '*')) ? [] : (items[position] ?? []),
  );

/** Returns the items that `sources` declare as `name`, or undefined when none does. A function's column has no item. */
export function findDeclaredItems(tokens: Token[], sources: DerivedSource[], name: string): SelectItem[] | undefined {
  const pending = new Set(sources);
  for (const { scopes, columnNames } of pending) {
    const [first] = scopes;
    const position = (columnNames ?? first?.items.map(({ alias }) => alias) ?? []).indexOf(name);
    if (position >= 0)
      return scopes.length === 1 && !columnNames ? [first!.items[position]!] : getItemsAt(tokens, scopes, position);
    const isForwarded = ({ start, end }: SelectItem): boolean =>
      isToken(tokens[end], '*') || (start === end && tokens[end]!.parts.at(-1)?.toLowerCase() === name);
    if (!columnNames && first?.items.some(isForwarded)) for (const source of first.derivedSources) pending.add(source);
  }
  return undefined;
}
