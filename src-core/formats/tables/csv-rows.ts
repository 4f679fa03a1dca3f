import Papa from 'papaparse';
import { type Cell, createCell } from './records.ts';

/** The rows of a chunk are collected in the young generation, and detection parses only one chunk. */
const CHUNK_LENGTH = 16_384;
const QUOTE = 34;
const SPACE = 32;

export interface Row {
  cells: Cell[];
  start: number;
  end: number;
}

type RowVisitor = (row: Row) => boolean | void;

/** Calls `visit` for each non-empty row from offset `from`, until it returns true. */
export function visitRows(text: string, from: number, delimiter: string, visit: RowVisitor): void {
  const reader = new RowReader(text, from, delimiter, visit);
  let outcome: ChunkOutcome = 'read';
  for (let length = CHUNK_LENGTH; outcome === 'read' && reader.offset < text.length;) {
    const { offset } = reader;
    outcome = reader.readChunk(text.slice(offset, offset + length), offset + length < text.length);
    length = reader.offset === offset ? 2 * length : CHUNK_LENGTH;
  }
  if (outcome !== 'malformed') return;
  for (const chunk of normalizeQuotes(text.slice(reader.offset), delimiter))
    if (reader.readChunk(chunk, false) === 'stopped') return;
}

/** `malformed` means that `RowReader.offset` is at a row with a misplaced quote. */
type ChunkOutcome = 'read' | 'stopped' | 'malformed';

/** Adds the source offsets that Papaparse does not report. */
class RowReader {
  /** The start of the next row. */
  offset: number;
  private readonly text: string;
  private readonly delimiter: string;
  private readonly visit: RowVisitor;
  // `Papa.parse` would drop a byte order mark, which shifts the offsets, and keeps its rows alive until a full collection.
  private readonly parser: Papa.Parser;

  constructor(text: string, offset: number, delimiter: string, visit: RowVisitor) {
    this.text = text;
    this.offset = offset;
    this.delimiter = delimiter;
    this.visit = visit;
    this.parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false });
  }

  /** The offsets in `chunk` match `text` from `offset`. The last row of a truncated chunk is left for the next one. */
  readChunk(chunk: string, isTruncated: boolean): ChunkOutcome {
    const origin = this.offset;
    const { data: rows, errors } = this.parser.parse(chunk, 0, isTruncated) as Papa.ParseResult<string[]>;
    const malformedIndex = errors[0]?.row;
    // A last line feed is followed by an empty row.
    for (let index = 0; index < rows.length && this.offset < origin + chunk.length; index++) {
      const row = index === malformedIndex ? undefined : this.locateCells(rows[index]!, chunk, origin);
      if (!row) return 'malformed';
      this.offset = row.end + 1;
      if (row.cells.some(isNonEmpty) && this.visit(row)) return 'stopped';
    }
    return 'read';
  }

  /** Returns undefined when a quote follows spaces. */
  private locateCells(values: string[], chunk: string, origin: number): Row | undefined {
    const { text, delimiter } = this;
    const cells: Cell[] = [];
    let end = this.offset - 1;
    for (let column = 0; column < values.length; column++) {
      const value = values[column]!;
      const start = end + 1;
      end = start + value.length;
      const firstCode = chunk.charCodeAt(start - origin);
      if (firstCode === QUOTE) {
        end += value.includes('"') ? value.split('"').length + 1 : 2;
        while (end < text.length && chunk[end - origin] !== delimiter && chunk[end - origin] !== '\n') end++;
      } else if (firstCode === SPACE && /^ +"/.test(value)) return undefined;
      const cell = createCell(text, start, end);
      if (firstCode === QUOTE) cell.text = value;
      cells[column] = cell;
    }
    return { cells, start: this.offset, end };
  }
}

const isNonEmpty = ({ text }: Cell): boolean => text !== '';

/**
 * Papaparse merges the rows after an unbalanced quote, and ignores a quote that follows spaces. This yields `text` in
 * chunks of whole rows of the same length, with unbalanced quotes masked and leading spaces moved after their cell.
 */
function* normalizeQuotes(text: string, delimiter: string): Generator<string, void> {
  const boundary = `[\\n\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}]`;
  const tokenPattern = new RegExp(`\\n|(?<=^|${boundary})( *)(?:("[^"]*(?:""[^"]*)*")(?= *(?:${boundary}|$))|")`, 'g');
  let chunk = '';
  let copiedEnd = 0;
  for (const { 0: token, 1: spaces, 2: quoted, index } of text.matchAll(tokenPattern)) {
    chunk += text.slice(copiedEnd, index) + (token === '\n' ? token : (quoted ?? "'") + spaces!);
    copiedEnd = index + token.length;
    if (token !== '\n' || chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  yield `${chunk}${text.slice(copiedEnd)}\n`;
}
