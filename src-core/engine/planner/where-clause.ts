// Joins a question's conditions with AND and OR, and declines where English leaves the precedence open.
import { formatEquality, type Condition } from './conditions.ts';
import type { Field } from './fields.ts';
import { consumePhrases, declineQuestion, hasType, type Phrase } from './phrases.ts';

export interface WhereClause {
  /** Empty when there is no condition. */
  sql: string;
  /** Set for "in France and Spain", which asks for a figure for each value. */
  enumeratedField?: Field;
}

export function formatWhereClause(phrases: Phrase[], unordered: Condition[]): WhereClause {
  const conditions = unordered.toSorted((a, b) => phrases.indexOf(a.operand) - phrases.indexOf(b.operand));
  const groups: Condition[][] = [];
  let enumeratedField: Field | undefined;
  for (const [index, condition] of conditions.entries()) {
    const previous = conditions[index - 1];
    const gap = previous ? phrases.slice(phrases.indexOf(previous.operand), phrases.indexOf(condition.operand)) : [];
    const disjunction = gap.find((phrase) => hasType(phrase, 'or'));
    const { field, kind } = condition;
    // No row has two values in one column, so "and" and a comma also list alternatives.
    const isEquality = (each: Condition): boolean =>
      each.kind === 'value' ? each.cells !== undefined : each.kind === 'range' && each.isEquality === true;
    const isSameColumn = previous?.field === field && previous.kind === kind;
    const isEnumeration =
      isSameColumn && !field.isArray && isEquality(previous) && isEquality(condition) && !condition.isNegated;
    if (isEnumeration && !gap.some((phrase) => hasType(phrase, 'and', 'or')))
      declineQuestion('One column has two values.');
    if (
      isEnumeration &&
      kind === 'value' &&
      !disjunction &&
      gap.some(({ text }) => text === 'and') &&
      !groups.at(-1)![0]!.isNegated
    )
      enumeratedField = field;
    if (
      !disjunction &&
      isSameColumn &&
      field.isArray &&
      gap.some(({ text }) => text === ',') &&
      phrases.some((phrase) => hasType(phrase, 'or'))
    )
      declineQuestion('A comma may be "and" or "or".');
    consumePhrases(disjunction);
    if (disjunction ?? isEnumeration) groups.at(-1)!.push(condition);
    else groups.push([condition]);
  }
  if (groups.length > 1 && groups.some((group) => group.some(({ field }) => field !== group[0]!.field)))
    declineQuestion('AND and OR join different columns.');
  const parts = groups.map(formatAlternatives);
  const sql = parts.map((part) => (parts.length > 1 && part.includes(' OR ') ? `(${part})` : part)).join(' AND ');
  return { sql, enumeratedField };
}

/** A negation before the first alternative covers them all: "not open or pending". */
function formatAlternatives(group: Condition[]): string {
  const [first, ...others] = group as [Condition, ...Condition[]];
  const isOneColumn = others.every(({ field }) => field === first.field);
  if (others.every(({ isNegated }) => !isNegated)) {
    if (first.isNegated && !isOneColumn && first.kind !== 'presence')
      declineQuestion('The scope of the negation is open.');
    if (first.isNegated) return group.map(({ negatedSql }) => negatedSql).join(' AND ');
    if (isOneColumn && group.every(({ cells }) => cells))
      return formatEquality(
        first.field,
        group.flatMap(({ cells }) => cells!),
      ).sql;
  }
  return group.map(({ sql, negatedSql, isNegated }) => (isNegated ? negatedSql : sql)).join(' OR ');
}
