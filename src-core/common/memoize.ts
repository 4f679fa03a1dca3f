/** Caches the result of `compute` for each key, until the key is garbage-collected. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key) => cache.getOrInsertComputed(key, compute);
}

/** Calls `compute` on first use and caches its result. */
export function once<Value>(compute: () => Value): () => Value {
  let cached: { value: Value } | undefined;
  return () => (cached ??= { value: compute() }).value;
}
