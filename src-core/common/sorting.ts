/** Returns the first index in ascending `values` whose element is at least `value`. */
export function findLowerBound(values: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns `items` in a stable sort by descending score. Calls `getScore` once per item. */
export function sortByScore<Item>(items: Iterable<Item>, getScore: (item: Item) => number): Item[] {
  return [...items]
    .map((item) => ({ item, score: getScore(item) }))
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

/** Groups indices by key with a counting sort. Group `k` is `members.subarray(starts[k], starts[k + 1])`. */
export function groupIndices(keys: Int32Array, groupCount: number): { starts: Int32Array; members: Int32Array } {
  const starts = new Int32Array(groupCount + 1);
  for (let index = 0; index < keys.length; index++) starts[keys[index]! + 1]!++;
  for (let group = 0; group < groupCount; group++) starts[group + 1]! += starts[group]!;
  const nextOffsets = starts.slice();
  const members = new Int32Array(keys.length);
  for (let index = 0; index < keys.length; index++) members[nextOffsets[keys[index]!]!++] = index;
  return { starts, members };
}

/** Returns up to `maxCount` ascending indices. The step is irrational, so that periodic data is not sampled at one phase. */
export function sampleIndices(length: number, maxCount: number): number[] {
  const indices: number[] = [];
  for (let index = 0; index < Math.min(length, maxCount); index++) {
    // `% 1` on a fraction is a slow library call.
    const phase = index * Math.SQRT2 - Math.floor(index * Math.SQRT2);
    indices.push(length <= maxCount ? index : Math.floor(((index + phase) / maxCount) * length));
  }
  return indices;
}

export const sampleEvenly = <Item>(items: ArrayLike<Item>, maxCount: number): Item[] =>
  sampleIndices(items.length, maxCount).map((index) => items[index]!);
