// SQLite groups rows by sorting them. On rows whose groups are already adjacent, that sort is several times faster.
// So a statement that groups by a column gets its table in that order.
import { groupIndices } from '../../common/sorting.ts';
import type { TypedValue } from '../values/column-types.ts';
import type { BoundStatement, ColumnBinding } from './bound-statement.ts';
import { getItemsAt } from './scopes.ts';
import { isToken } from './statement.ts';

const ROW_ID_PATTERN = /^(?:rowid|_rowid_|oid)$/i;
/** 2^32 divided by the golden ratio, which spreads similar values over the high bits. */
const HASH_MULTIPLIER = 0x9e_37_79_b1;
const MAX_HASHED_LENGTH = 64;
/** Reordering more rows at once makes each read of a value a cache miss. */
const BLOCK_ROW_COUNT = 32_768;
/** With smaller groups, reordering a block costs more than the sort gains. */
const MIN_MEAN_GROUP_SIZE = 2;

/** Returns the first term of GROUP BY if it is a column, and the statement depends on row order only within a group. */
export function findGroupingColumn({
  tokens,
  scopes,
  columns,
  itemReferences,
  edits,
}: BoundStatement): ColumnBinding | undefined {
  const termIndex = tokens.findIndex((token) => isToken(token, 'GROUP')) + 2;
  const [term, next] = [tokens[termIndex], tokens[termIndex + 1]];
  if (term?.clause !== 'group' || (next?.clause === 'group' && !isToken(next, ','))) return undefined;
  const scope = scopes.get(term)?.scope;
  const isSingleScan =
    scope?.tableTokens.length === 1 &&
    scope.derivedSources.length === 0 &&
    tokens.filter((token) => isToken(token, 'SELECT')).length === 1;
  if (!isSingleScan || tokens.some(({ parts }) => ROW_ID_PATTERN.test(parts.at(-1) ?? ''))) return undefined;
  const [item = { start: termIndex, end: termIndex }] =
    term.kind === 'number' ? getItemsAt(tokens, [scope], Number(term.text) - 1) : (itemReferences.get(term) ?? []);
  const token = tokens[item.start]!;
  return item.start === item.end && !edits.has(token) ? columns.get(token)?.[0] : undefined;
}

/** Returns the row indices with equal `values` adjacent within each block. Rows of one value keep their order. */
export function clusterRows(values: TypedValue[]): Int32Array {
  const rowOrder = new Int32Array(values.length);
  for (let start = 0; start < values.length; start += BLOCK_ROW_COUNT) {
    const block = values.slice(start, start + BLOCK_ROW_COUNT);
    const members = clusterBlock(block);
    for (let index = 0; index < block.length; index++) rowOrder[start + index] = start + (members?.[index] ?? index);
  }
  return rowOrder;
}

/** A `Map` takes four times as long, and a hash collision is harmless: it only interleaves two groups. */
function clusterBlock(values: TypedValue[]): Int32Array | undefined {
  const shift = Math.clz32(2 * values.length + 1);
  // A group's number is from 1, so 0 marks a free bucket.
  const groupsByBucket = new Int32Array(2 ** (32 - shift));
  const groups = new Int32Array(values.length);
  let groupCount = 0;
  for (let row = 0; row < values.length; row++)
    groups[row] = groupsByBucket[hashValue(values[row]!) >>> shift] ||= ++groupCount;
  return values.length < MIN_MEAN_GROUP_SIZE * groupCount ? undefined : groupIndices(groups, groupCount + 1).members;
}

function hashValue(value: TypedValue): number {
  if (typeof value !== 'string') return Math.imul(1000 * (value ?? 0), HASH_MULTIPLIER);
  let hash = value.length;
  for (let offset = Math.max(0, value.length - MAX_HASHED_LENGTH); offset < value.length; offset++)
    hash = Math.imul(hash ^ value.charCodeAt(offset), HASH_MULTIPLIER);
  return hash;
}
