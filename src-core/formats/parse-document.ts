import { DocumentBuilder } from './builder.ts';
import { rankParsers } from './detect-format.ts';
import type { Document, Source } from './document.ts';
import { parseEnvelope } from './envelope.ts';
import { getExtension, getHintName } from './format-hints.ts';
import { Lines } from './lines.ts';
import { replaceWithOffsets } from './offset-map.ts';
import type { ParserContext } from './parser-context.ts';
import { reshapeDocument } from './reshape/reshape-document.ts';
import { extractTotalRows } from './tables/extract-totals.ts';
import { hasRecordBlocks, parseTextBlocks } from './text-blocks.ts';
import { addEachLine } from './verbatim.ts';

/** The maximum nesting level at which an embedded text is parsed as its own format. */
const MAX_EMBEDDING_LEVEL = 6;
const NORMALIZED_SEQUENCE =
  // oxlint-disable-next-line no-control-regex -- ANSI colours, titles and links start with the escape character
  /^\ufeff|\r{1,2}\n|\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)/g;

/** Parses a result of any format. A text that every parser rejects becomes one node per line. */
export function parseDocument(source: Source): Document {
  const { text, blockStarts } = source;
  const name = getHintName(source);
  const builder = new DocumentBuilder(text.length);
  const context = createParserContext(builder, text, name, text.length, 0);
  const parseRange = (start: number, end: number): string => {
    const innerStarts = blockStarts.filter((offset) => offset > start && offset < end).map((offset) => offset - start);
    const slice = { text: text.slice(start, end), blockStarts: [0, ...innerStarts], name };
    return builder.withOffsetMapping(
      (offset) => start + offset,
      () => parseSource({ ...context, text: slice.text }, slice),
    );
  };
  const format = parseEnvelope(context, blockStarts, parseRange) ?? parseSource(context, { ...source, name });
  return extractTotalRows(reshapeDocument(builder.buildDocument(format, source)));
}

function parseSource(context: ParserContext, source: Source): string {
  const isSingleText = source.blockStarts.length < 2 || hasRecordBlocks(source);
  return isSingleText ? parseText(context) : parseTextBlocks(context, source);
}

function createParserContext(
  builder: DocumentBuilder,
  text: string,
  name: string | undefined,
  resultLength: number,
  level: number,
): ParserContext {
  return {
    builder,
    text,
    extension: getExtension(name),
    resultLength,
    canEmbed: level < MAX_EMBEDDING_LEVEL,
    parseEmbedded: (embeddedText, mapOffset, embeddedName) =>
      builder.withOffsetMapping(mapOffset, () =>
        parseText(createParserContext(builder, embeddedText, embeddedName, resultLength, level + 1)),
      ),
  };
}

/** Normalizes line endings and strips the byte order mark and ANSI escapes, so that parsers never see them. */
function parseText(context: ParserContext): string {
  const raw = context.text;
  if (!raw.includes('\r') && !raw.includes('\x1b') && raw[0] !== '\ufeff') return parseNormalizedText(context);
  const { text, mapOffset } = replaceWithOffsets(raw, NORMALIZED_SEQUENCE, (match) => (match[0] === '\r' ? '\n' : ''));
  // Some spreadsheets on a Mac still end lines with a carriage return alone.
  const normalized = text.includes('\n') ? text : text.replaceAll('\r', '\n');
  return context.builder.withOffsetMapping(mapOffset, () => parseNormalizedText({ ...context, text: normalized }));
}

function parseNormalizedText(context: ParserContext): string {
  for (const parse of rankParsers(context)) {
    const format = context.builder.tryParse(() => parse(context));
    if (format !== undefined) return format;
  }
  const lines = new Lines(context.text);
  addEachLine(context.builder, lines, 0, lines.count);
  return 'text';
}
