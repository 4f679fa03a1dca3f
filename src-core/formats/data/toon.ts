// Token-Oriented Object Notation. Its reference decoder gives no offsets and rounds numbers, so this follows the
// specification instead.
import { findStringEnd } from '../../common/json.ts';
import { type DocumentBuilder, FormatMismatchError, MAX_DEPTH } from '../builder.ts';
import { Kind, NO_KEY } from '../document.ts';
import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { addEachLine } from '../verbatim.ts';
import { decodeString } from './json-escapes.ts';
import { MAX_PREAMBLE_LENGTH } from './json.ts';
import { TRUNCATION_NOTE } from './truncated-json.ts';

const QUOTED = String.raw`"(?:[^"\\\n]|\\.){0,500}"`;
const KEY = String.raw`${QUOTED}|[\p{L}_$@][\p{L}\d_.$@-]{0,200}`;
const BRACKETS = String.raw`\[#?(?<count>\d{1,9})(?<keyed>:)?(?<delimiter>[,|\t])?\](?:\{(?<fields>[^\n]{1,20000}?)\})?`;
const FIELD = new RegExp(String.raw`(?<key>${KEY})?(?:${BRACKETS})?:(?: |(?=\n)|$)`, 'uy');
/** The header of a table or a list. An inline array is no evidence, since `sshd[2]: a, b` is also a log line. */
const BLOCK_HEADER = new RegExp(String.raw`^ {0,200}(?:- )?(?:${KEY})?${BRACKETS}:\n +\S`, 'mu');
const ENTRY_KEY = new RegExp(String.raw`(${QUOTED}|[^":\n]{1,200}): ?`, 'y');
const FIELD_LIST_TOKEN = new RegExp(String.raw`${QUOTED}|[{}]|[^{}",|\t]+`, 'g');
const LITERAL = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?|true|false|null)$/i;
const DETECTION_LENGTH = 20_000;

/** A table's column, or with `children` a nested object whose columns follow in the same row. */
interface Column {
  key: number;
  children?: Column[];
}

interface Header {
  key?: string;
  count?: string;
  keyed?: string;
  delimiter?: string;
  fields?: string;
}

export function parseToon(context: ParserContext): string | undefined {
  const head = context.text.slice(0, DETECTION_LENGTH);
  if (!/[\]}]:\n/.test(head) || !BLOCK_HEADER.test(head)) return undefined;
  return new ToonParser(context).parse() ? 'TOON' : undefined;
}

const decodeKey = (token: string): string => (token[0] === '"' ? decodeString(token) : token.trim());

class ToonParser {
  private readonly builder: DocumentBuilder;
  private readonly text: string;
  private readonly lines: Lines;
  /** The next line to parse. */
  private line = 0;
  private hasBlockArray = false;

  constructor({ builder, text }: ParserContext) {
    this.builder = builder;
    this.text = text;
    this.lines = new Lines(text);
  }

  /** Lines before and after the data, such as a caption, are kept as text. */
  parse(): boolean {
    const { builder, lines } = this;
    const isField = (line: number): boolean =>
      line < lines.count && this.matchField(lines.getStart(line)) !== undefined;
    while (!isField(this.line))
      if (++this.line >= lines.count || lines.getStart(this.line) > MAX_PREAMBLE_LENGTH) return false;
    addEachLine(builder, lines, 0, this.line);
    const start = lines.getStart(this.line);
    if (this.text[start] === '[') this.parseField(start, 0);
    else {
      builder.open(Kind.Object, '', start);
      for (; isField(this.line); this.line = lines.skipBlankLines(this.line))
        this.parseMember(lines.getStart(this.line), 0);
      this.closeNode();
    }
    if (this.line < lines.count && this.text.length - lines.getStart(this.line) > MAX_PREAMBLE_LENGTH) return false;
    addEachLine(builder, lines, this.line, lines.count);
    return this.hasBlockArray;
  }

  private matchField(start: number): Header | undefined {
    FIELD.lastIndex = start;
    const header: Header | undefined = FIELD.exec(this.text)?.groups;
    return header?.key === undefined && header?.count === undefined ? undefined : header;
  }

  private parseMember(start: number, indent: number): void {
    if (this.text[start] === '[') this.throwMismatch('an array without a key in an object');
    this.parseField(start, indent);
  }

  /** Parses the field at `start` and the lines that are indented by more than `indent`. */
  private parseField(start: number, indent: number): void {
    const { builder, lines } = this;
    const header = this.matchField(start) ?? this.throwMismatch('no key');
    const valueStart = FIELD.lastIndex;
    const end = lines.getEnd(this.line++);
    const key = header.key === undefined ? NO_KEY : builder.internKey(decodeKey(header.key));
    if (header.count === undefined && valueStart < end) return this.addScalar(valueStart, end, key);
    builder.open(header.count === undefined || header.keyed ? Kind.Object : Kind.Array, '', start, key);
    if (header.count === undefined) this.parseMembers(indent);
    else if (valueStart < end) {
      const ends = this.findCellEnds(valueStart, end, header.delimiter);
      if (header.fields || header.keyed || ends.length !== Number(header.count))
        this.throwMismatch('a wrong inline array');
      ends.forEach((cellEnd, index) =>
        this.addScalar(index === 0 ? valueStart : ends[index - 1]! + 1, cellEnd, NO_KEY),
      );
    } else this.parseBlockArray(header, indent);
    this.closeNode();
  }

  private parseMembers(parentIndent: number): void {
    const { lines } = this;
    for (let indent; (indent = lines.getIndent(this.line)) > parentIndent;)
      this.parseMember(lines.getStart(this.line) + indent, indent);
  }

  private parseBlockArray(header: Header, indent: number): void {
    const count = header.fields ? this.parseRows(header, indent) : this.parseListItems(header, indent);
    this.hasBlockArray ||= count > 0;
    if (count > Number(header.count)) this.throwMismatch('more items than the header declares');
    if (count < Number(header.count)) this.builder.addNote(TRUNCATION_NOTE);
  }

  private parseListItems({ keyed }: Header, parentIndent: number): number {
    const { builder, lines, text } = this;
    let count = 0;
    for (let indent; (indent = lines.getIndent(this.line)) > parentIndent; count++) {
      const hyphen = lines.getStart(this.line) + indent;
      const start = hyphen + '- '.length;
      const end = lines.getEnd(this.line);
      if (keyed || text[hyphen] !== '-' || (start <= end && text[hyphen + 1] !== ' '))
        this.throwMismatch('no list item');
      const header = start < end ? this.matchField(start) : undefined;
      if (header?.key !== undefined) {
        builder.open(Kind.Object, '', hyphen);
        this.parseField(start, indent + '- '.length);
        this.parseMembers(indent);
        this.closeNode();
      } else if (header) this.parseField(start, indent);
      else {
        if (start < end) this.addScalar(start, end, NO_KEY);
        else builder.add(Kind.Object, '', hyphen, end);
        this.line++;
      }
    }
    return count;
  }

  private parseRows(header: Header, parentIndent: number): number {
    const { builder, lines } = this;
    const { columns, width } = this.parseColumns(header.fields!);
    let count = 0;
    for (let indent; (indent = lines.getIndent(this.line)) > parentIndent; count++) {
      const rowStart = lines.getStart(this.line) + indent;
      ENTRY_KEY.lastIndex = rowStart;
      const entry = header.keyed ? (ENTRY_KEY.exec(this.text) ?? this.throwMismatch('no entry key')) : undefined;
      let start = entry ? ENTRY_KEY.lastIndex : rowStart;
      const ends = this.findCellEnds(start, lines.getEnd(this.line), header.delimiter);
      const isLastRow = lines.getIndent(this.line + 1) <= parentIndent;
      // The last row of a truncated table may end within any cell.
      if (isLastRow && count + 1 < Number(header.count) && ends.length < width) break;
      if (ends.length !== width) this.throwMismatch(`${ends.length} cells for ${width} columns`);
      let cellIndex = 0;
      const addObject = (fields: Column[], key: number, objectStart: number): void => {
        builder.open(Kind.Object, '', objectStart, key);
        for (const field of fields) {
          if (field.children) addObject(field.children, field.key, start);
          else {
            this.addScalar(start, ends[cellIndex]!, field.key);
            start = ends[cellIndex++]! + 1;
          }
        }
        builder.close(start - 1);
      };
      addObject(columns, entry ? builder.internKey(decodeKey(entry[1]!)) : NO_KEY, rowStart);
      this.line++;
    }
    return count;
  }

  private parseColumns(fieldList: string): { columns: Column[]; width: number } {
    const levels: Column[][] = [[]];
    let width = 0;
    for (const [token] of fieldList.matchAll(FIELD_LIST_TOKEN)) {
      const columns = levels.at(-1)!;
      if (token === '{') {
        const group = columns.at(-1);
        if (!group || group.children || levels.length >= MAX_DEPTH) this.throwMismatch('a misplaced field group');
        levels.push((group.children = []));
        width--;
      } else if (token === '}') {
        if (levels.length === 1 || levels.pop()!.length === 0) this.throwMismatch('an empty or unopened field group');
      } else if (token.trim()) {
        columns.push({ key: this.builder.internKey(decodeKey(token)) });
        width++;
      }
    }
    if (levels.length > 1) this.throwMismatch('an unclosed field group');
    return { columns: levels[0]!, width };
  }

  /** Returns the offset of each `delimiter` outside quotes in [`start`, `end`), followed by `end`. */
  private findCellEnds(start: number, end: number, delimiter = ','): number[] {
    const row = this.text.slice(start, end);
    const ends: number[] = [];
    for (let offset = 0; ; offset++) {
      while (row[offset] === ' ') offset++;
      offset = row.indexOf(delimiter, row[offset] === '"' ? findStringEnd(row, offset) : offset);
      if (offset < 0) break;
      ends.push(start + offset);
    }
    ends.push(end);
    return ends;
  }

  private addScalar(start: number, end: number, key: number): void {
    const { builder, text } = this;
    while (start < end && text[start] === ' ') start++;
    const token = text.slice(start, end);
    if (token[0] === '"' && findStringEnd(token, 0) === token.length)
      builder.add(Kind.String, decodeString(token), start, end, key);
    else if (token === '[]') builder.add(Kind.Array, '', start, end, key);
    else builder.add(LITERAL.test(token) ? Kind.Literal : Kind.String, token, start, end, key);
  }

  private closeNode(): void {
    this.builder.close(this.lines.getEnd(this.line - 1));
  }

  private throwMismatch(cause: string): never {
    throw new FormatMismatchError(`TOON line ${this.line + 1} has ${cause}`);
  }
}
