import { type Document, type Envelope, Kind, NO_KEY, NO_NODE, type Source } from './document.ts';

/** The maximum nesting depth of a node, which lets later stages recurse safely. */
export const MAX_DEPTH = 256;
const TEXTS_PER_CHUNK = 1024;
/** A shorter run is joined with the pending texts, which keeps the number of chunks low. */
const MIN_UNCOPIED_RUN_LENGTH = 4096;
const LINE_FEED = 10;
const MIN_GROWTH_FACTOR = 1.5;
const MAX_GROWTH_FACTOR = 10;
const CAPACITY_MARGIN = 1.1;

/** Rejects a text that is malformed or nested too deeply for a parser's format. Any other error is a parser bug. */
export class FormatMismatchError extends Error {
  override readonly name = 'FormatMismatchError';
}

function copyColumn<Column extends Int32Array | Uint8Array>(column: Column, target: Column): Column {
  target.set(column);
  return target;
}

/** Fills a document's columns in document order, and rolls back the nodes of a parser that rejects its input. */
export class DocumentBuilder {
  size = 0;
  depth = 0;
  /** The open node that is the parent of new nodes. */
  currentNode: number = NO_NODE;
  envelope: Envelope | undefined;
  readonly keys: string[] = [];
  readonly decimalCommaKeys = new Set<number>();
  private readonly sourceLength: number;
  private readonly keyIds = new Map<string, number>();
  private readonly pinned: number[] = [];
  private readonly notes: string[] = [];
  private kind: Uint8Array;
  private parent: Int32Array;
  private next: Int32Array;
  private key: Int32Array;
  private textStart: Int32Array;
  private sourceStart: Int32Array;
  private sourceEnd: Int32Array;
  // Node texts are joined in chunks, so that millions of small strings are collected in the young generation.
  private readonly chunks: string[] = [];
  private pendingTexts: string[] = [];
  private textLength = 0;
  // The texts of the latest nodes, while they are consecutive lines of `runText`. Such a run needs no copy.
  private runText = '';
  private runStart = 0;
  private runEnd = -1;

  constructor(sourceLength: number) {
    this.sourceLength = sourceLength;
    const capacity = 64 + (sourceLength >> 4);
    this.kind = new Uint8Array(capacity);
    this.parent = new Int32Array(capacity);
    this.next = new Int32Array(capacity);
    this.key = new Int32Array(capacity);
    this.textStart = new Int32Array(capacity);
    this.sourceStart = new Int32Array(capacity);
    this.sourceEnd = new Int32Array(capacity);
    // The root has no line feed, so that the text of a log can be its source.
    this.currentNode = this.addNode(Kind.Array, 0, 0, 0, NO_KEY);
    this.depth = 1;
  }

  get isAtMaxDepth(): boolean {
    return this.depth >= MAX_DEPTH;
  }

  get isInArray(): boolean {
    return this.kind[this.currentNode] === Kind.Array;
  }

  internKey(name: string): number {
    let id = this.keyIds.get(name);
    if (id === undefined) this.keyIds.set(name, (id = this.keys.push(name) - 1));
    return id;
  }

  add(kind: Kind, text: string, start: number, end: number, key: number = NO_KEY): number {
    if (this.runEnd >= 0) this.endRun();
    this.appendText(text);
    return this.addNode(kind, text.length + 1, start, end, key);
  }

  /** Adds a node whose text is [`start`, `end`) of `text`. */
  addSlice(kind: Kind, text: string, start: number, end: number): void {
    const { runEnd } = this;
    if (runEnd < 0 || start !== runEnd + 1 || text.charCodeAt(runEnd) !== LINE_FEED || text !== this.runText) {
      if (runEnd >= 0) this.endRun();
      this.runText = text;
      this.runStart = start;
    }
    this.runEnd = end;
    this.addNode(kind, end - start + 1, start, end, NO_KEY);
  }

  open(kind: Kind, text: string, start: number, key: number = NO_KEY): number {
    if (this.isAtMaxDepth) throw new FormatMismatchError(`Nesting depth exceeds ${MAX_DEPTH} at offset ${start}`);
    this.depth++;
    return (this.currentNode = this.add(kind, text, start, start, key));
  }

  close(end: number): void {
    const node = this.currentNode;
    this.next[node] = this.size;
    this.sourceEnd[node] = end;
    this.currentNode = this.parent[node]!;
    this.depth--;
  }

  pinNode(node: number): void {
    this.pinned.push(node);
  }

  /** Adds a sentence to `Document.notes`. Duplicates are dropped. */
  addNote(note: string): void {
    this.notes.push(note);
  }

  /** Runs `parse`, and rolls back its nodes, keys and notes if it returns undefined or throws `FormatMismatchError`. */
  tryParse<Result>(parse: () => Result | undefined): Result | undefined {
    const { size, depth, currentNode: current, envelope } = this;
    const keyCount = this.keys.length;
    const noteCount = this.notes.length;
    let result: Result | undefined;
    try {
      result = parse();
    } catch (error) {
      if (!(error instanceof FormatMismatchError)) throw error;
    }
    if (result !== undefined) return result;
    this.depth = depth;
    this.currentNode = current;
    this.envelope = envelope;
    this.truncate(size);
    this.notes.length = noteCount;
    while (this.keys.length > keyCount) {
      this.keyIds.delete(this.keys.pop()!);
      this.decimalCommaKeys.delete(this.keys.length);
    }
    return undefined;
  }

  /** Runs `parse` on an embedded text, then converts the source offsets of its nodes with `mapOffset`. */
  withOffsetMapping<Result>(mapOffset: (offset: number) => number, parse: () => Result): Result {
    const firstNode = this.size;
    const result = parse();
    for (let node = firstNode; node < this.size; node++) {
      this.sourceStart[node] = mapOffset(this.sourceStart[node]!);
      this.sourceEnd[node] = mapOffset(this.sourceEnd[node]!);
    }
    return result;
  }

  buildDocument(format: string, source: Source): Document {
    this.close(source.text.length);
    this.flush();
    this.widenSpans();
    const { size } = this;
    this.textStart[size] = this.textLength;
    return {
      format,
      source,
      text: this.chunks.join(''),
      size,
      kind: this.kind.subarray(0, size),
      parent: this.parent.subarray(0, size),
      next: this.next.subarray(0, size),
      key: this.key.subarray(0, size),
      keys: this.keys,
      textStart: this.textStart.subarray(0, size + 1),
      sourceStart: this.sourceStart.subarray(0, size),
      sourceEnd: this.sourceEnd.subarray(0, size),
      pinned: this.pinned,
      notes: [...new Set(this.notes)],
      envelope: this.envelope,
      decimalCommaKeys: this.decimalCommaKeys,
    };
  }

  /** Extends each span to cover the node's children, such as the comment that precedes a YAML mapping. */
  private widenSpans(): void {
    const { parent, sourceStart, sourceEnd } = this;
    for (let node = this.size - 1; node > 0; node--) {
      const parentNode = parent[node]!;
      if (sourceStart[node]! < sourceStart[parentNode]!) sourceStart[parentNode] = sourceStart[node]!;
      if (sourceEnd[node]! > sourceEnd[parentNode]!) sourceEnd[parentNode] = sourceEnd[node]!;
    }
  }

  /** `textLength` includes the line feed. */
  private addNode(kind: Kind, textLength: number, start: number, end: number, key: number): number {
    const node = this.size++;
    if (this.size === this.kind.length) this.growCapacity(start);
    this.kind[node] = kind;
    this.parent[node] = this.currentNode;
    this.next[node] = node + 1;
    this.key[node] = key;
    this.textStart[node] = this.textLength;
    this.sourceStart[node] = start;
    this.sourceEnd[node] = end;
    this.textLength += textLength;
    return node;
  }

  private appendText(text: string): void {
    if (this.pendingTexts.push(text) === TEXTS_PER_CHUNK) this.flush();
  }

  private endRun(): void {
    const { runText, runStart, runEnd } = this;
    this.runEnd = -1;
    if (runEnd - runStart < MIN_UNCOPIED_RUN_LENGTH) return this.appendText(runText.slice(runStart, runEnd));
    this.flush();
    if (runText.charCodeAt(runEnd) === LINE_FEED) this.chunks.push(runText.slice(runStart, runEnd + 1));
    else this.chunks.push(runText.slice(runStart, runEnd), '\n');
  }

  /** Moves all text into `chunks`. */
  private flush(): void {
    if (this.runEnd >= 0) this.endRun();
    if (this.pendingTexts.length === 0) return;
    this.pendingTexts.push('');
    this.chunks.push(this.pendingTexts.join('\n'));
    this.pendingTexts = [];
  }

  private truncate(size: number): void {
    if (size === this.size) return;
    this.flush();
    for (let excess = this.textLength - this.textStart[size]!; excess > 0;) {
      const chunk = this.chunks.pop()!;
      if (chunk.length > excess) this.chunks.push(chunk.slice(0, -excess));
      excess -= chunk.length;
    }
    this.textLength = this.textStart[size]!;
    this.size = size;
    while ((this.pinned.at(-1) ?? NO_NODE) >= size) this.pinned.pop();
  }

  /** Extrapolates the final node count from `offset`, because each discarded copy stays in memory until collected. */
  private growCapacity(offset: number): void {
    const projectedFactor = (CAPACITY_MARGIN * this.sourceLength) / (offset + 1);
    const capacity = Math.ceil(this.size * Math.min(MAX_GROWTH_FACTOR, Math.max(MIN_GROWTH_FACTOR, projectedFactor)));
    this.kind = copyColumn(this.kind, new Uint8Array(capacity));
    this.parent = copyColumn(this.parent, new Int32Array(capacity));
    this.next = copyColumn(this.next, new Int32Array(capacity));
    this.key = copyColumn(this.key, new Int32Array(capacity));
    this.textStart = copyColumn(this.textStart, new Int32Array(capacity));
    this.sourceStart = copyColumn(this.sourceStart, new Int32Array(capacity));
    this.sourceEnd = copyColumn(this.sourceEnd, new Int32Array(capacity));
  }
}
