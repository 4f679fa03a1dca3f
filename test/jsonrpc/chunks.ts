/** Pushes `bytes` to `reader` in chunks whose lengths cycle through `sizes`. */
export function pushChunks(bytes: Buffer, sizes: number[], reader: { push(chunk: Buffer): void }) {
  for (let start = 0, index = 0; start < bytes.length; index++) {
    reader.push(bytes.subarray(start, (start += sizes[index % sizes.length]!)));
  }
}
