// Binds each name in an expression to a column or a select item, from the innermost SELECT outwards.
import { UnknownNameError, type BoundStatement, type ColumnBinding } from './bound-statement.ts';
import { findColumns, type MatchLevel } from './column-lookup.ts';
import { collectSources, findDeclaredItems, getItemsAt, type DerivedSource, type Scope } from './scopes.ts';
import { findOpeningIndex, formatIdentifier, isToken, type Token } from './statement.ts';
import { VARIANTS, type Table, type Variant } from './table.ts';
import { findValueField, isUsedAsValue } from './value-field.ts';

/** Names that SQLite defines, and keywords of window frames. */
const BUILT_IN_PATTERN = /^(?:rowid|_rowid_|oid|column\d+|rows|range|groups|unbounded|current|end|offset)$/i;
const VARIANT_PATTERN = new RegExp(`^(.+):(${VARIANTS.join('|')})$`);
const AGGREGATE_FUNCTION_PATTERN = /^(?:count|sum|avg|total|min|max|median|group_concat|string_agg|json_group_array)$/i;
const MAX_LISTED_NAME_COUNT = 8;

/** What a name can read in one SELECT. */
interface Namespace {
  tables: Table[];
  sources: DerivedSource[];
  /** Set where the aliases of this scope's select list are visible. */
  aliasScope?: Scope;
}

/** Fills `columns` and `itemReferences` of `statement`. Returns the error for the first name without a single meaning. */
export function bindColumns(statement: BoundStatement, level: MatchLevel): UnknownNameError | undefined {
  for (const [index, token] of statement.tokens.entries()) {
    if (bindOutputTerm(statement, index)) continue;
    if (token.role !== 'reference' || isToken(statement.tokens[index + 1], '.')) continue;
    const error = bindName(statement, index, level);
    if (error) return error;
  }
  return undefined;
}

function isWholeTerm({ tokens, scopes }: BoundStatement, index: number): boolean {
  const [token, next] = [tokens[index]!, tokens[index + 1]];
  const isTermEnd =
    !next || next.clause !== token.clause || isToken(next, ',', ')', 'ASC', 'DESC', 'NULLS', 'COLLATE', 'UNION');
  return token.depth === scopes.get(token)?.scope.depth && isToken(tokens[index - 1], 'BY', ',') && isTermEnd;
}

/** Binds a term of ORDER BY that is a position or an alias, which hides a column of the same name. */
function bindOutputTerm(statement: BoundStatement, index: number): boolean {
  const { tokens, scopes, itemReferences } = statement;
  const token = tokens[index]!;
  if (token.clause !== 'order' || !isWholeTerm(statement, index)) return false;
  const { arms } = scopes.get(token)!.scope;
  const items =
    token.kind === 'number'
      ? getItemsAt(tokens, arms, Number(token.text) - 1)
      : findDeclaredItems(
          tokens,
          [{ name: undefined, scopes: arms.map((arm) => ({ ...arm, derivedSources: [] })) }],
          token.value.toLowerCase(),
        );
  if (items) itemReferences.set(token, items);
  return items !== undefined;
}

/** Returns the namespaces of the name at `index`, innermost first. A qualified name has one. */
function listNamespaces(statement: BoundStatement, index: number): { namespaces: Namespace[]; qualifier?: string } {
  const { tokens, scopes, tables, tableReferences } = statement;
  const token = tokens[index]!;
  const { scope: innermost, clause } = scopes.get(token) ?? {};
  const prefix = token.parts.length > 1 ? token.parts[0]!.toLowerCase() : undefined;
  const namespaces: Namespace[] = [];
  for (let scope = innermost; scope; scope = scope.parent) {
    const arms = scope === innermost && clause === 'order' ? scope.arms : [scope];
    const references = tableReferences.filter((each) => arms.some((arm) => arm.tableTokens.includes(each.token)));
    const sources = arms.flatMap(({ derivedSources }) => derivedSources);
    const reference = references.find(
      (each) => (each.alias?.value ?? each.token.parts.at(-1)!).toLowerCase() === prefix,
    );
    const source = sources.find(({ name }) => name === prefix);
    if (reference || source) {
      const namespace = { tables: reference ? [tables.get(reference.token)!] : [], sources: source ? [source] : [] };
      return { namespaces: [namespace], qualifier: token.parts[0] };
    }
    namespaces.push({
      tables: references.map((each) => tables.get(each.token)!),
      sources,
      aliasScope: scope === innermost && clause === 'select' ? undefined : scope,
    });
  }
  // In `id IN (SELECT id FROM other)`, SQLite would read the outer `id` when `other` has none, and pass every row.
  const isOnlyItem =
    innermost?.items.length === 1 && innermost.items[0]!.start === index && innermost.items[0]!.end === index;
  return { namespaces: isOnlyItem && namespaces[0]!.tables.length > 0 ? namespaces.slice(0, 1) : namespaces };
}

function getReachableTables({ tables }: BoundStatement, namespace: Namespace): Table[] {
  const tokens = collectSources(namespace.sources).flatMap(({ scopes }) => scopes.flatMap((each) => each.tableTokens));
  return [...new Set([...namespace.tables, ...tokens.map((token) => tables.get(token)!)])];
}

function bindName(statement: BoundStatement, index: number, level: MatchLevel): UnknownNameError | undefined {
  const { tokens, itemReferences, notes } = statement;
  const token = tokens[index]!;
  const { namespaces, qualifier } = listNamespaces(statement, index);
  const writtenName = qualifier === undefined ? token.value : token.parts.slice(1).join('.');
  const tableGroups = namespaces.map((namespace) => getReachableTables(statement, namespace));
  const isColumnName = tableGroups.flat().some((table) => table.findColumn(writtenName));
  const [, name = writtenName, variant] = (isColumnName ? null : VARIANT_PATTERN.exec(writtenName)) ?? [];
  const foldedName = writtenName.toLowerCase();
  const isSameAlias = (other: Token): boolean => other.role === 'alias' && other.value.toLowerCase() === foldedName;
  // SQLite names a subquery's item that has no alias by its text, such as "count(*)".
  const isItemText = name.endsWith(')') && namespaces.some(({ sources }) => sources.length > 0);
  const isOptional =
    isItemText ||
    BUILT_IN_PATTERN.test(name) ||
    tokens.some((other) => other.clause === 'window' && isSameAlias(other));
  const isPossibleString = /^"[^"]*"$/.test(token.text) && isValuePosition(tokens, index);
  const isExactOnly = isOptional || isPossibleString;

  let matches: ColumnBinding[] = [];
  let isExact = false;
  for (const [depth, { tables, sources, aliasScope }] of namespaces.entries()) {
    const isTableColumn = findMatches(tables, name, 'exact').length > 0;
    const declaredItems = isTableColumn ? undefined : findDeclaredItems(tokens, sources, foldedName);
    matches = declaredItems ? [] : findMatches(tableGroups[depth]!, name, 'exact');
    isExact = matches.length > 0;
    const aliasItem = aliasScope?.items.find(({ alias }) => alias === foldedName);
    if (aliasItem && depth === 0 && (isExact || declaredItems) && replaceShadowedAlias(statement, index))
      return undefined;
    const items = declaredItems ?? (aliasItem && !isExact ? [aliasItem] : undefined);
    if (items) {
      itemReferences.set(token, items);
      return undefined;
    }
    if (!isExact && !isExactOnly) matches = findMatches(tableGroups[depth]!, name, 'ending');
    if (matches.length > 0) break;
  }
  const nearestTables = tableGroups.find(({ length }) => length > 0) ?? [...new Set(statement.tables.values())];
  if (matches.length === 0 && isOptional) return undefined;
  if (matches.length === 0 && level === 'candidate' && !isExactOnly) {
    matches = findMatches(nearestTables, name, level);
    if (matches.length === 1)
      notes.push(
        `There is no column ${formatIdentifier(name)}, so ${formatIdentifier(matches[0]!.column.name)} was used.`,
      );
  }
  const isAmbiguous = !isExact && matches.some(({ column }) => column.name !== matches[0]!.column.name);
  if (matches.length === 0 || isAmbiguous)
    return new UnknownNameError(describeUnknownColumn(name, matches, isPossibleString), nearestTables);

  for (const match of variant || !isUsedAsValue(tokens, index) ? [] : matches) {
    const field = match.column.definition.structure === 'object' && findValueField(match.table, match.column);
    if (!field) continue;
    notes.push(`${formatIdentifier(name)} is an object, so ${formatIdentifier(field.name)} was used.`);
    match.column = field;
  }
  statement.columns.set(
    token,
    matches.map((match) => ({ ...match, qualifier, variant: variant as Variant | undefined })),
  );
  return undefined;
}

/**
 * SQLite prefers a column to an alias of the same name, so `sum(total) AS total … HAVING total > 5` tests an arbitrary
 * row, and `date(day) AS day … GROUP BY day` does not group by date. Replaces such a name by the alias's expression.
 */
function replaceShadowedAlias(statement: BoundStatement, index: number): boolean {
  const { tokens, scopes, edits, itemReferences } = statement;
  const token = tokens[index]!;
  const { scope, clause } = scopes.get(token)!;
  const item = scope.items.find(({ alias }) => alias === token.value.toLowerCase())!;
  const expression = tokens.slice(item.start, item.end + 1);
  const isAggregate = ({ role, value }: Token): boolean =>
    role === 'function' && AGGREGATE_FUNCTION_PATTERN.test(value);
  let isInsideAggregate = false;
  for (let open = findOpeningIndex(tokens, index); open > scope.start; open = findOpeningIndex(tokens, open))
    isInsideAggregate ||= isAggregate(tokens[open - 1]!) || tokens[open - 1]!.value.toUpperCase() === 'FILTER';
  const isShadowed = expression.some(isAggregate)
    ? clause === 'having' && !isInsideAggregate
    : clause === 'group' && isWholeTerm(statement, index) && expression.length > 1;
  if (!isShadowed || expression.some((each) => isToken(each, 'OVER'))) return false;
  edits.set(token, { prefix: '(', text: expression, suffix: ')' });
  itemReferences.set(token, [item]);
  return true;
}

const findMatches = (tables: Table[], name: string, level: MatchLevel): ColumnBinding[] =>
  tables.flatMap((table) => findColumns(table, name, level).map((column) => ({ table, column })));

/** True to the right of a comparison and in an IN list, where a double-quoted name may be meant as a string. */
function isValuePosition(tokens: Token[], index: number): boolean {
  if (isToken(tokens[index - 1], '=', '==', '!=', '<>', 'LIKE', 'GLOB', 'REGEXP', 'IS')) return true;
  const openIndex = findOpeningIndex(tokens, index);
  return isToken(tokens[openIndex - 1], 'IN') && !isToken(tokens[openIndex + 1], 'SELECT', 'WITH');
}

export function describeUnknownColumn(name: string, matches: ColumnBinding[], isPossibleString: boolean): string {
  const candidates = matches.slice(0, MAX_LISTED_NAME_COUNT).map(({ column }) => formatIdentifier(column.name));
  if (matches.length > 0)
    return `Column ${formatIdentifier(name)} is ambiguous: it could be ${candidates.join(' or ')}.`;
  return `There is no column ${formatIdentifier(name)}.${isPossibleString ? ' Write a string in single quotes.' : ''}`;
}
