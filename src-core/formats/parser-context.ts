import type { DocumentBuilder } from './builder.ts';
import { Kind } from './document.ts';

const MIN_EMBEDDED_LENGTH = 2000;
const LARGE_EMBEDDED_LENGTH = 20_000;

/** A parser's input and output. Offsets are relative to `text`, whose line endings are line feeds. */
export interface ParserContext {
  builder: DocumentBuilder;
  text: string;
  /** The lower-case file extension without the dot, or an empty string. */
  extension: string;
  /** The length of the whole result, of which `text` may be a part. */
  resultLength: number;
  /** Whether a text embedded in `text` may still be parsed as its own format. */
  canEmbed: boolean;
  /** Parses an embedded text and returns its format name. `mapOffset` converts its offsets to the outer text's. */
  parseEmbedded(text: string, mapOffset: (offset: number) => number, name?: string): string;
}

/** Adds the nodes of the text and returns its format name. Rejects with undefined or `FormatMismatchError`. */
export type FormatParser = (context: ParserContext) => string | undefined;

export function parseSlice(context: ParserContext, start: number, end: number, name?: string): string {
  return context.parseEmbedded(context.text.slice(start, end), (offset) => start + offset, name);
}

/** Whether a string value or code block of `length` characters is large enough to parse as an embedded document. */
export function isEmbeddedDocument(context: ParserContext, length: number): boolean {
  const isLarge = length > LARGE_EMBEDDED_LENGTH || length * 3 > context.resultLength;
  return length > MIN_EMBEDDED_LENGTH && context.canEmbed && isLarge;
}

/** Parses `value` as an embedded document, in a Section with the key `span.key`. */
export function addEmbeddedDocument(
  context: ParserContext,
  value: string,
  span: { start: number; end: number; key: number },
  mapOffset: (offset: number) => number,
): void {
  context.builder.open(Kind.Section, '', span.start, span.key);
  context.parseEmbedded(value, mapOffset);
  context.builder.close(span.end);
}
