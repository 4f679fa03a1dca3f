// Python's `repr` of query results and objects. The grammar is a superset of JSON.
import { MAX_DEPTH } from '../builder.ts';
import { Kind, NO_KEY } from '../document.ts';
import { JsonScanner } from './json-scanner.ts';

const QUOTE = 34;
const APOSTROPHE = 39;
const COMMA = 44;
const TYPE_KEY = '#type';
/** Bounds the search for the end of a value that is kept as one Literal. */
const MAX_OPAQUE_LENGTH = 2000;

const STRING = String.raw`'(?:[^'\\\n]|\\.){0,500}'|"(?:[^"\\\n]|\\.){0,500}"`;
const CONSTANT = /(?:True|False|None|nan|-?inf|NaT|undefined)\b|<NA>/y;
const SET_START = new RegExp(String.raw`\{(?:${STRING}|-?[\d.]{1,30})[,}]`, 'y');
const UNQUOTED_KEY = /-?[\w$.]{1,100}/y;
const CALL_START = /[A-Za-z_][\w.]{0,80}\(/y;
const KEYWORD = /[\p{L}_][\p{L}\d_]{0,100}=/uy;
const FIELDS_START = /<[A-Za-z_][\w.]{0,80} (?=\w{1,100}=)/y;
const STRING_ENUM_START = new RegExp(String.raw`<[\w.]{1,200}: (?=(?:${STRING})>)`, 'y');
/** Bytes with a `\x` escape are binary, and are not decoded. */
const TEXT_PREFIX = /u(?=['"])|b(?='(?:[^'\\]|\\[^x]){0,2000}'|"(?:[^"\\]|\\[^x]){0,2000}")/y;
const DECIMAL = /(?:decimal\.)?Decimal\('([-+\w.]{1,200})'\)/y;
const FACTORY_ARGUMENT = /(?:<[^<>]{1,200}>|None), /y;
const ITEM_LIST_START = /\[\((?=['"])/y;
/** The second argument of a row that is printed as its values and a map from each name to an index. */
const NAME_INDEX_MAP = /, \{(?:'[^'\\]{1,200}': \d{1,4}(?:, )?){1,500}\}\)/y;
const BRACKET_TOKEN = new RegExp(`${STRING}|[()<>]`, 'g');

/** Types whose positional or keyword arguments make up one scalar. */
const TIME_TYPE = /^(?:date|time|datetime|timedelta|relativedelta|timezone)$/i;
/** Types whose first argument is the whole value. */
const WRAPPER_TYPE =
  /^(?:UUID|ObjectId|ISODate|Timestamp|Timedelta|datetime64|(?:Pure)?(?:Posix|Windows)Path|IPv[46]\w+|\w*Url|URL|u?[iI]nt\d+|float\d+|Long|Decimal128|str_|bool_|(?:frozen)?set|deque|array|Counter|dict_\w+|mappingproxy)$/;
const MAPPING_TYPE = /dict(?:Row)?$/i;

export class PythonScanner extends JsonScanner {
  /** A wrapper adds no node, so the builder's depth limit does not bound this recursion. */
  private callDepth = 0;

  protected override isQuote(code: number): boolean {
    return code === QUOTE || code === APOSTROPHE;
  }

  protected override isObjectStart(): boolean {
    return this.text.charCodeAt(this.offset + 1) === QUOTE || this.findMatchEnd(SET_START) < 0;
  }

  /** A number, a constant, an identifier, or a tuple or call in its source spelling. */
  protected override scanUnquotedKey(): number {
    const { text, offset: start } = this;
    const nameEnd = Math.max(start, this.findMatchEnd(UNQUOTED_KEY));
    const end = text[nameEnd] === '(' || text[nameEnd] === '<' ? this.findClosingEnd(nameEnd) : nameEnd;
    if (end <= start) return NO_KEY;
    this.offset = end;
    return this.context.builder.internKey(text.slice(start, end));
  }

  protected override scanLiteral(key: number): boolean {
    if (super.scanLiteral(key) || this.scanPattern(CONSTANT, key)) return true;
    if (this.context.builder.depth + 1 >= MAX_DEPTH || this.callDepth >= MAX_DEPTH) return false;
    this.callDepth++;
    const isValid = this.scanCompound(key);
    this.callDepth--;
    return isValid;
  }

  private scanCompound(key: number): boolean {
    const { text, offset: start } = this;
    if (text[start] === '(') return this.scanItems(key, ')');
    if (text[start] === '{') return this.scanItems(key, '}');
    if (text[start] === '<') return this.scanAngleBrackets(key);
    if (this.skipPattern(TEXT_PREFIX)) return this.scanString(key);
    if (text[start] !== 'b' || !this.isQuote(text.charCodeAt(start + 1))) return this.scanCall(key);
    this.offset++;
    if (!this.skipString()) return false;
    const end = this.offset;
    this.offset = start;
    return this.addLiteral(end, key);
  }

  /** Scans a tuple or a set. With `itemKeys`, it becomes an Object. */
  private scanItems(key: number, closer: string, itemKeys?: number[]): boolean {
    const { builder } = this.context;
    builder.open(itemKeys ? Kind.Object : Kind.Array, '', this.offset++, key);
    for (let index = 0; !this.skipCharacter(closer); index++) {
      if (index === itemKeys?.length || !this.scan(this.offset, itemKeys?.[index])) return false;
      // One value in parentheses is not a tuple.
      if (!this.skipCharacter(',') && (this.text[this.offset] !== closer || (index === 0 && closer === ')')))
        return false;
    }
    builder.close(this.offset);
    return true;
  }

  private scanAngleBrackets(key: number): boolean {
    const { text, offset: start } = this;
    if (this.skipPattern(STRING_ENUM_START)) return this.scanString(key) && this.skipCharacter('>');
    if (this.skipPattern(FIELDS_START)) {
      if (this.context.builder.tryParse(() => this.scanFields(key, start, '>') || undefined)) return true;
      // A repr is one line. Rewinding past a line end would make the caller scan those lines again.
      if (text.slice(start, this.offset).includes('\n')) return false;
      this.offset = start;
    }
    return /[A-Za-z]/.test(text[start + 1] ?? '') && this.scanOpaque(key, start, start);
  }

  private scanCall(key: number): boolean {
    const { text, offset: start } = this;
    if (this.skipPattern(DECIMAL)) {
      const numberStart = text.indexOf("'", start) + 1;
      const numberEnd = this.offset - "')".length;
      this.context.builder.add(Kind.Literal, text.slice(numberStart, numberEnd), numberStart, numberEnd, key);
      return true;
    }
    if (!this.skipPattern(CALL_START)) return false;
    const opener = this.offset - 1;
    const name = text.slice(start, opener);
    const type = name.slice(name.lastIndexOf('.') + 1);
    if (TIME_TYPE.test(type) || this.skipCharacter(')')) return this.scanOpaque(key, start, opener);
    if (this.findMatchEnd(KEYWORD) >= 0) return this.scanFields(key, start, ')');
    const isMapping = MAPPING_TYPE.test(type);
    if (isMapping && this.findMatchEnd(ITEM_LIST_START) >= 0) return this.scanItemList(key, start);
    if (isMapping) this.skipPattern(FACTORY_ARGUMENT);
    else if (!WRAPPER_TYPE.test(type)) return this.scanIndexedRow(key) ?? this.scanOpaque(key, start, opener);
    if (!this.scan(this.offset, key)) return false;
    // Further arguments, such as `dtype`, describe the storage.
    const end = this.findClosingEnd(this.offset, 1);
    this.offset = Math.max(this.offset, end);
    return end >= 0;
  }

  /** Scans the `name=value` pairs of a dataclass, named tuple or record. `offset` is after the type's name. */
  private scanFields(key: number, start: number, closer: string): boolean {
    const { text } = this;
    const { builder } = this.context;
    const type = /[\w.]+/.exec(text.slice(start, this.offset))!;
    builder.open(Kind.Object, '', start, key);
    while (!this.skipCharacter(closer)) {
      const nameStart = this.offset;
      if (!this.skipPattern(KEYWORD)) return false;
      if (!this.scan(this.offset, builder.internKey(text.slice(nameStart, this.offset - 1)))) return false;
      if (this.skipSpace() === COMMA) this.offset++;
    }
    const typeStart = start + type.index;
    builder.add(Kind.String, type[0], typeStart, typeStart + type[0].length, builder.internKey(TYPE_KEY));
    builder.close(this.offset);
    return true;
  }

  /** Scans `[('a', 1), ('b', 2)])` as an Object. */
  private scanItemList(key: number, start: number): boolean {
    const { builder } = this.context;
    builder.open(Kind.Object, '', start, key);
    this.offset++;
    while (this.skipCharacter('(')) {
      const itemKey = this.isQuote(this.skipSpace()) ? this.scanKey(0) : this.scanUnquotedKey();
      if (
        itemKey === NO_KEY ||
        !this.skipCharacter(',') ||
        !this.scan(this.offset, itemKey) ||
        !this.skipCharacter(')')
      )
        return false;
      this.skipCharacter(',');
    }
    if (!this.skipCharacter(']') || !this.skipCharacter(')')) return false;
    builder.close(this.offset);
    return true;
  }

  /** Scans `(1, 'x'), {'id': 0, 'name': 1})` as an Object. Returns undefined for other arguments. */
  private scanIndexedRow(key: number): boolean | undefined {
    const { text, offset: start } = this;
    const tupleEnd = text[start] === '(' ? this.findClosingEnd(start) : -1;
    const end = tupleEnd < 0 ? -1 : this.findMatchEnd(NAME_INDEX_MAP, tupleEnd);
    if (end < 0) return undefined;
    const entries = [...text.slice(tupleEnd, end).matchAll(/'([^']+)': (\d+)/g)];
    if (entries.some((entry, index) => Number(entry[2]) !== index)) return undefined;
    const itemKeys = entries.map((entry) => this.context.builder.internKey(entry[1]!));
    if (!this.scanItems(key, ')', itemKeys)) return false;
    this.offset = end;
    return true;
  }

  /** Adds the text from `start` through the bracket that closes the one at `opener` as one Literal. */
  private scanOpaque(key: number, start: number, opener: number): boolean {
    const end = this.findClosingEnd(opener);
    this.offset = start;
    return end >= 0 && this.addLiteral(end, key);
  }

  /** Returns the offset at which the nesting of round and angle brackets, `depth` at `start`, reaches 0, or -1. */
  private findClosingEnd(start: number, depth = 0): number {
    const window = this.text.slice(start, start + MAX_OPAQUE_LENGTH);
    BRACKET_TOKEN.lastIndex = 0;
    while (BRACKET_TOKEN.test(window)) {
      const token = window[BRACKET_TOKEN.lastIndex - 1];
      if (token === '(' || token === '<') depth++;
      else if ((token === ')' || token === '>') && --depth === 0) return start + BRACKET_TOKEN.lastIndex;
    }
    return -1;
  }

  /** Returns the end of the match of the sticky `pattern` at `start`, or -1. */
  private findMatchEnd(pattern: RegExp, start = this.offset): number {
    pattern.lastIndex = start;
    return pattern.test(this.text) ? pattern.lastIndex : -1;
  }

  private skipPattern(pattern: RegExp): boolean {
    const end = this.findMatchEnd(pattern);
    if (end >= 0) this.offset = end;
    return end >= 0;
  }

  /** Skips white space, then `character` if it is next. */
  private skipCharacter(character: string): boolean {
    if (this.skipSpace() !== character.charCodeAt(0)) return false;
    this.offset++;
    return true;
  }
}
