// Finds the field that stands for an object which a statement uses as one value, as in `status = 'Done'`.
import { isToken, type Token } from './statement.ts';
import type { Column, Table } from './table.ts';

const VALUE_KEYS = ['value', 'name', 'display_name', 'displayName', 'login', 'title', 'plain_text', 'start'];
/** The aggregates that compute with their argument's value, and so cannot take JSON text. */
export const VALUE_AGGREGATE_PATTERN = /^(?:sum|avg|total|min|max)$/i;
const COMPARISON_OPERATORS = ['=', '==', '!=', '<>', '<', '<=', '>', '>=', 'IN', 'BETWEEN'];

/** True when the token at `index` is compared, aggregated or sorted, which JSON text cannot be. */
export function isUsedAsValue(tokens: Token[], index: number): boolean {
  const [beforePrevious, previous, next, afterNext] = [-2, -1, 1, 2].map((distance) => tokens[index + distance]);
  if (isToken(next, ...COMPARISON_OPERATORS)) return !/^[[{]/.test(afterNext?.value ?? '');
  if (isToken(previous, '(')) return isToken(next, ')') && VALUE_AGGREGATE_PATTERN.test(beforePrevious?.value ?? '');
  return tokens[index]!.clause === 'order' && !isToken(next, '->', '->>');
}

/** Returns undefined unless exactly one field of the object column `object` can be its value. */
export function findValueField(table: Table, object: Column): Column | undefined {
  const findField = (parent: Column, key: string): Column | undefined =>
    table.columns.find(({ name }) => name === `${parent.name}.${key}`);
  // A tagged union, `{"type": "number", "number": 3}`, names the field that has its value.
  const [tag, ...otherTags] = new Set(findField(object, 'type')?.sampleCells());
  const tagged = tag !== undefined && otherTags.length === 0 ? findField(object, tag) : undefined;
  if (tagged?.isScalar) return tagged;
  const fields = VALUE_KEYS.flatMap((key) => findField(tagged ?? object, key) ?? []);
  const distinctSamples = new Set(fields.map((field) => field.sampleCells().join('\n')));
  return distinctSamples.size === 1 && fields[0]!.definition.structure !== 'object' ? fields[0] : undefined;
}
