/** Maps offsets in a rewritten text, such as a decoded string, back to offsets in the original. */
export class OffsetMap {
  /** For each replacement: its end offset in the rewritten text, then the cumulative shift at that offset. */
  private pairs = new Int32Array(64);
  private count = 0;
  private shift = 0;
  private lastCount = 0;

  /** Records a replacement that ends at offset `end` of the original and removes `shortenedBy` characters. */
  add(end: number, shortenedBy: number): void {
    if (this.count * 2 === this.pairs.length) {
      const larger = new Int32Array(this.pairs.length * 4);
      larger.set(this.pairs);
      this.pairs = larger;
    }
    this.shift += shortenedBy;
    this.pairs[this.count * 2] = end - this.shift;
    this.pairs[this.count++ * 2 + 1] = this.shift;
  }

  readonly mapOffset = (offset: number): number => {
    const count = (this.lastCount = this.countReplacements(offset));
    return count === 0 ? offset : offset + this.pairs[count * 2 - 1]!;
  };

  /** Counts the replacements that end at or before `offset`. Offsets mostly ascend, so the search starts at the last count. */
  private countReplacements(offset: number): number {
    const { pairs, count, lastCount } = this;
    let low = lastCount > 0 && pairs[lastCount * 2 - 2]! <= offset ? lastCount : 0;
    let high = low;
    for (let step = 1; high < count && pairs[high * 2]! <= offset; step *= 2) high = Math.min(count, high + step);
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (pairs[middle * 2]! <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Replaces each match of a global pattern, which must not match the empty string. */
export function replaceWithOffsets(
  original: string,
  pattern: RegExp,
  getReplacement: (match: string) => string,
): { text: string; mapOffset: (offset: number) => number } {
  const offsetMap = new OffsetMap();
  const chunks: string[] = [];
  let parts: string[] = [];
  let copiedEnd = 0;
  for (const { 0: match, index } of original.matchAll(pattern)) {
    const replaced = getReplacement(match);
    if (parts.push(original.slice(copiedEnd, index), replaced) > 4096) {
      chunks.push(parts.join(''));
      parts = [];
    }
    copiedEnd = index + match.length;
    offsetMap.add(copiedEnd, match.length - replaced.length);
  }
  return { text: [...chunks, ...parts, original.slice(copiedEnd)].join(''), mapOffset: offsetMap.mapOffset };
}
