import type { Writable } from 'node:stream';
import { trackChunkAllocation } from '../system/garbage-collection.ts';

/** The maximum message size in either direction. */
export const MAX_MESSAGE_BYTES = 300 * 1024 * 1024;

/** The first and last `EDGE_BYTES` of a message, which are enough to read its id. */
export interface MessageEdges {
  head: Buffer;
  tail: Buffer;
}

export interface LineListener {
  /** Receives one JSON-RPC message without its line feed. The listener takes ownership of `line`. */
  onLine(line: Buffer): void;
  onOversized(edges: MessageEdges): void;
}

const LINE_FEED = 0x0a;
const LINE_END = Buffer.of(LINE_FEED);
const EMPTY_BUFFER: Buffer = Buffer.alloc(0);
export const EDGE_BYTES = 1024;
/** Unwritten pages use no physical memory, so a large growth factor is free and avoids long copies. */
const GROWTH_FACTOR = 16;
const LARGE_LINE_BYTES = 512 * 1024;
/** Allocators return a freed block of this size to the system, but may retain a smaller one. */
const MMAP_THRESHOLD_BYTES = 33 * 1024 * 1024;
const MAX_CONCAT_BYTES = 4096;

/** Splits a byte stream into lines in linear time. Copies incrementally, so a long line's end causes no pause. */
export class LineFramer {
  readonly #listener: LineListener;
  readonly #maxLineBytes: number;
  #buffer = EMPTY_BUFFER;
  #length = 0;
  /** Set while the remainder of an oversized line is discarded. */
  #edges: MessageEdges | undefined;

  constructor(listener: LineListener, maxLineBytes: number = MAX_MESSAGE_BYTES) {
    this.#listener = listener;
    this.#maxLineBytes = maxLineBytes;
  }

  get hasPartialLine(): boolean {
    return this.#length > 0 || this.#edges !== undefined;
  }

  push(chunk: Buffer): void {
    trackChunkAllocation(chunk);
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      const part = chunk.subarray(start, end);
      start = end + 1;
      if (this.#length === 0 && !this.#edges && part.length <= this.#maxLineBytes) {
        this.#listener.onLine(part);
      } else {
        this.#appendPart(part);
        this.flush();
      }
    }
    if (start < chunk.length) this.#appendPart(chunk.subarray(start));
  }

  /** Emits the buffered bytes as a line. Call it when the stream ends without a line feed. */
  flush(): void {
    const line = this.#buffer.subarray(0, this.#length);
    const edges = this.#edges;
    this.#buffer = EMPTY_BUFFER;
    this.#length = 0;
    this.#edges = undefined;
    if (edges) this.#listener.onOversized(edges);
    else if (line.length > 0) this.#listener.onLine(line);
  }

  #appendPart(part: Buffer): void {
    const length = this.#length + part.length;
    if (this.#edges || length > this.#maxLineBytes) return this.#discardPart(part);
    if (length > this.#buffer.length) {
      const capacity = Math.max(length * GROWTH_FACTOR, length > LARGE_LINE_BYTES ? MMAP_THRESHOLD_BYTES : 0);
      const grownBuffer = Buffer.allocUnsafeSlow(Math.min(capacity, this.#maxLineBytes));
      this.#buffer.copy(grownBuffer, 0, 0, this.#length);
      this.#buffer = grownBuffer;
    }
    part.copy(this.#buffer, this.#length);
    this.#length = length;
  }

  #discardPart(part: Buffer): void {
    const previousBytes = this.#edges?.tail ?? this.#buffer.subarray(0, this.#length);
    this.#edges = {
      head:
        this.#edges?.head ??
        Buffer.concat([previousBytes, part], Math.min(EDGE_BYTES, previousBytes.length + part.length)),
      tail: Buffer.concat([previousBytes.subarray(-EDGE_BYTES), part.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES),
    };
    this.#buffer = EMPTY_BUFFER;
    this.#length = 0;
  }
}

/** Returns `false` when the caller should wait for the stream's `drain` event. */
export function writeLine(stream: Writable, line: Uint8Array): boolean {
  if (line.length < MAX_CONCAT_BYTES) return stream.write(Buffer.concat([line, LINE_END]));
  stream.cork();
  stream.write(line);
  const canWriteMore = stream.write(LINE_END);
  stream.uncork();
  return canWriteMore;
}
