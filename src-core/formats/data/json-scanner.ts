import type { Span } from '../../api/call.ts';
import { findStringEnd } from '../../common/json.ts';
import { Kind, NO_KEY } from '../document.ts';
import { addEmbeddedDocument, isEmbeddedDocument, type ParserContext } from '../parser-context.ts';
import { tryAddBase64Text } from './base64.ts';
import { decodeString, createStringOffsetMapper } from './json-escapes.ts';

const QUOTE = 34;
const COMMA = 44;
const COLON = 58;
const OPEN_BRACKET = 91;
const CLOSE_BRACKET = 93;
const OPEN_BRACE = 123;
const CLOSE_BRACE = 125;

const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y;
const JSON_PREFIX = /^\s{0,99}(?:\{\s*"|\[\s*["{[])/;
const KEY_CACHE_MASK = 1023;

/** A key and the span of its literal, with the quotes. */
interface ScannedKey extends Span {
  key: number;
  name: string;
}

/** Compares in place, which is faster than `startsWith` or a slice for a short `span`. */
function isRepeatedAt(text: string, offset: number, span: Span): boolean {
  const length = span.end - span.start;
  if (offset + length > text.length) return false;
  for (let index = 0; index < length; index++)
    if (text.charCodeAt(offset + index) !== text.charCodeAt(span.start + index)) return false;
  return true;
}

/** Validates JSON and adds its nodes in one pass, without recursion. `PythonScanner` extends the grammar. */
export class JsonScanner {
  /** The offset after the scanned value, or of its syntax error. */
  offset = 0;
  protected readonly context: ParserContext;
  protected readonly text: string;
  // The text between these two offsets has no backslash, so strings within it need no decoding.
  private unescapedStart = 0;
  private unescapedEnd = -1;
  private hasEscapes = false;
  /** The key that last followed each key. Records repeat their key order, and a comparison is cheaper than a hash. */
  private readonly nextKeyCache: ScannedKey[] = [];

  constructor(context: ParserContext) {
    this.context = context;
    this.text = context.text;
  }

  /** Adds the value at `start`. Returns false on a syntax error, and the caller must then roll back the builder. */
  scan(start: number, key: number = NO_KEY): boolean {
    const { builder } = this.context;
    const { depth } = builder;
    let lastKey = 0;
    this.offset = start;
    for (;;) {
      let code = this.skipSpace();
      if (code === OPEN_BRACKET || (code === OPEN_BRACE && this.isObjectStart())) {
        if (builder.isAtMaxDepth) return false;
        builder.open(code === OPEN_BRACE ? Kind.Object : Kind.Array, '', this.offset++, key);
        code = this.skipSpace();
      } else {
        if (!(this.isQuote(code) ? this.scanString(key) : this.scanLiteral(key))) return false;
        if (builder.depth === depth) return true;
        code = this.skipSeparator();
      }
      while (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
        if (builder.isInArray !== (code === CLOSE_BRACKET)) return false;
        builder.close(++this.offset);
        if (builder.depth === depth) return true;
        code = this.skipSeparator();
      }
      if (code < 0) return false;
      if (builder.isInArray) {
        key = NO_KEY;
      } else {
        key = lastKey = this.isQuote(code) ? this.scanKey(lastKey) : this.scanUnquotedKey();
        if (key === NO_KEY || this.skipSpace() !== COLON) return false;
        this.offset++;
      }
    }
  }

  /** Returns the code of the next character that is not white space, or -1 at the end. */
  protected skipSpace(): number {
    const { text } = this;
    for (let { offset } = this; offset < text.length; offset++) {
      const code = text.charCodeAt(offset);
      if (code > 32) {
        this.offset = offset;
        return code;
      }
    }
    this.offset = text.length;
    return -1;
  }

  /** Like `skipSpace`, after a value: only a comma or a closing bracket may follow. */
  private skipSeparator(): number {
    const code = this.skipSpace();
    if (code !== COMMA) return code === CLOSE_BRACE || code === CLOSE_BRACKET ? code : -1;
    this.offset++;
    return this.skipSpace();
  }

  protected isQuote(code: number): boolean {
    return code === QUOTE;
  }

  /** Whether the brace at `offset` opens an object. If not, `scanLiteral` receives it. */
  protected isObjectStart(): boolean {
    return true;
  }

  protected scanUnquotedKey(): number {
    return NO_KEY;
  }

  protected skipString(): boolean {
    const { text, offset } = this;
    const end = findStringEnd(text, offset);
    if (offset > this.unescapedEnd || offset < this.unescapedStart) {
      const backslash = text.indexOf('\\', offset);
      this.unescapedStart = offset;
      this.unescapedEnd = backslash < 0 ? text.length : backslash;
    }
    this.hasEscapes = end > this.unescapedEnd;
    this.offset = Math.min(end, text.length);
    return end <= text.length;
  }

  private decodeStringFrom(start: number): string {
    const { text, offset } = this;
    return this.hasEscapes ? decodeString(text.slice(start, offset)) : text.slice(start + 1, offset - 1);
  }

  protected scanKey(lastKey: number): number {
    const { text, offset: start } = this;
    const { builder } = this.context;
    const slot = lastKey & KEY_CACHE_MASK;
    const cached = this.nextKeyCache[slot];
    // A rollback may have removed the key.
    if (cached && isRepeatedAt(text, start, cached) && builder.keys[cached.key] === cached.name) {
      this.offset += cached.end - cached.start;
      return cached.key;
    }
    if (!this.skipString()) return NO_KEY;
    const key = builder.internKey(this.decodeStringFrom(start));
    this.nextKeyCache[slot] = { key, name: builder.keys[key]!, start, end: this.offset };
    return key;
  }

  protected scanString(key: number): boolean {
    const { context, offset: start } = this;
    if (!this.skipString()) return false;
    const end = this.offset;
    const value = this.decodeStringFrom(start);
    if (this.hasEscapes && this.tryParseEmbeddedJson(value, start, key)) return true;
    if (tryAddBase64Text(context, value, start + 1, end - 1, key)) return true;
    if (isEmbeddedDocument(context, value.length)) {
      addEmbeddedDocument(
        context,
        value,
        { start, end, key },
        createStringOffsetMapper(this.text.slice(start, end), start),
      );
    } else {
      context.builder.add(Kind.String, value, start, end, key);
    }
    return true;
  }

  // Each level of nesting doubles the backslashes, so the recursion here is shallow.
  private tryParseEmbeddedJson(value: string, start: number, key: number): boolean {
    if (!JSON_PREFIX.test(value)) return false;
    const { builder } = this.context;
    const mapOffset = createStringOffsetMapper(this.text.slice(start, this.offset), start);
    const inner = new JsonScanner({ ...this.context, text: value });
    const scanWhole = (): true | undefined => (inner.scan(0, key) && inner.skipSpace() < 0) || undefined;
    return builder.withOffsetMapping(mapOffset, () => builder.tryParse(scanWhole)) ?? false;
  }

  /** Scans any value that is not an object, an array or a string. */
  protected scanLiteral(key: number): boolean {
    return this.scanPattern(LITERAL, key);
  }

  /** Adds the match of the sticky `pattern` at `offset` as a Literal. */
  protected scanPattern(pattern: RegExp, key: number): boolean {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text) && this.addLiteral(pattern.lastIndex, key);
  }

  protected addLiteral(end: number, key: number): true {
    this.context.builder.add(Kind.Literal, this.text.slice(this.offset, end), this.offset, end, key);
    this.offset = end;
    return true;
  }
}
