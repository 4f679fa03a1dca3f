import markdownIt, { type Env, type StateBlock, type Token } from 'markdown-it';
import { once } from '../../common/memoize.ts';
import { MAX_DEPTH } from '../builder.ts';
import type { Lines } from '../lines.ts';
import { findRuledTableStop, isRuledTableStart } from '../tables/ruled.ts';
import { type Heading, type HeadingDetector, MAX_TITLE_LENGTH } from './headings.ts';

/** Text is parsed in chunks, because markdown-it's tokens take many times the memory of their lines. */
const CHUNK_LINES = 1000;
const CODE_DIRECTIVE = /^\s*\.\. (?:code|code-block|sourcecode)::|^(?!\s*\.\. ).*::$/;
const ITEM_OR_FENCE = /^\s*(?:(?:[-*+•]|\d+[.)])\s|```)/;

/** The lines in [`first`, `stop`). The values of `type` are markdown-it's token types. */
export interface Block {
  type: 'heading_open' | 'paragraph_open' | 'fence' | 'code_block' | 'table' | 'hr';
  first: number;
  stop: number;
  /** The bullet, or the mark after the number, if the block starts a list item. */
  marker?: string;
  heading?: Heading;
}

interface Chunk extends Env {
  lines: Lines;
  headings: HeadingDetector;
  /** The line of the text at which the chunk starts. */
  origin: number;
}

// The blockquote rule takes quadratic time, so a quote is a paragraph. The table rule gives no cell offsets.
const getParser = once(() => {
  const parser = markdownIt('zero', { maxNesting: Infinity }).enable(['code', 'fence', 'hr', 'list', 'heading']);
  parser.block.ruler.before('code', 'plain_text_block', parsePlainTextBlock, { alt: ['paragraph'] });
  parser.block.State = class extends parser.block.State {
    /** Blocks are quoted from the text, so their content need not be copied. */
    override getLines(): string {
      return '';
    }
  };
  return parser;
});

/** Yields the blocks from line `origin` in order. Every non-blank line is in exactly one block. */
export function* streamBlocks(lines: Lines, headings: HeadingDetector, origin: number): Generator<Block, void> {
  while ((origin = lines.skipBlankLines(origin)) < lines.count) {
    const stop = Math.min(origin + CHUNK_LINES, lines.count);
    const blocks = parseChunk({ lines, headings, origin }, stop);
    if (stop < lines.count && blocks.length > 1) {
      // The last block may continue in the next chunk, which should start outside any list item.
      const lastTopLevelIndex = blocks.findLastIndex(({ first }) => lines.getIndent(first) === 0);
      blocks.length = lastTopLevelIndex > 0 ? lastTopLevelIndex : blocks.length - 1;
    }
    const last = blocks.at(-1)!;
    if (last.type === 'fence' && last.stop - last.first >= CHUNK_LINES - 1) last.stop = findLongFenceStop(lines, last);
    yield* blocks;
    origin = last.stop;
  }
}

/** Returns the line after a fence that exceeds a chunk. Parsing it whole would double the memory per result. */
function findLongFenceStop(lines: Lines, { first, stop }: Block): number {
  const delimiter = /`{3,}|~{3,}/.exec(lines.getText(first))![0];
  const isClosingDelimiter = (line: string): boolean => line.startsWith(delimiter) && /^[`~]+$/.test(line);
  while (stop < lines.count && !isClosingDelimiter(lines.getPrefix(stop - 1).trim())) stop++;
  return stop;
}

function parseChunk(chunk: Chunk, stop: number): Block[] {
  const { lines, origin } = chunk;
  const tokens: Token[] = [];
  const parser = getParser();
  parser.block.parse(lines.getRangeText(origin, stop).replaceAll('• ', '* '), parser, chunk, tokens);
  const blocks: Block[] = [];
  for (const { type, map, markup, meta } of tokens) {
    if (!map || type === 'inline' || type.endsWith('list_open')) continue;
    const first = origin + map[0];
    const block: Block = { type: 'paragraph_open', first, stop: origin + map[1] };
    const item = blocks.at(-1)?.first === first ? blocks.at(-1) : undefined;
    if (type === 'list_item_open') {
      if (!item) blocks.push({ ...block, stop: first + 1, marker: markup });
    } else if (item) {
      item.stop = block.stop;
      if (type === 'fence') item.type = type;
    } else {
      if (type !== 'heading_open') block.type = type as Block['type'];
      else if (meta || lines.getText(first).length <= MAX_TITLE_LENGTH) {
        block.type = type;
        block.heading = (meta?.heading as Heading) ?? { level: markup.length, line: first, stop: block.stop };
      }
      blocks.push(block);
    }
  }
  return blocks;
}

/** A block rule for plain text and reStructuredText. With `isProbe`, only reports whether a paragraph ends here. */
function parsePlainTextBlock(state: StateBlock, start: number, end: number, isProbe: boolean): boolean {
  const { lines, headings, origin } = state.env as Chunk;
  const line = origin + start;
  if (isProbe) return isRuledTableStart(lines, line);
  const pushToken = (type: Block['type'], stop: number, heading?: Heading): true => {
    Object.assign(state.push(type, '', 0), { map: [start, stop - origin], meta: { heading } });
    state.line = Math.min(stop - origin, end);
    return true;
  };
  const isItemStart = (token?: Token): boolean => token?.type === 'list_item_open' && token.map![0] === start;
  // markdown-it drops text past its nesting limit, and rescans a line for each list item that starts on it.
  if (state.level > MAX_DEPTH * 2 || (isItemStart(state.tokens.at(-1)) && isItemStart(state.tokens.at(-3))))
    return pushToken('paragraph_open', line + 1);
  if (isItemStart(state.tokens.at(-1))) return false;

  const indent = lines.getIndent(line);
  const previousLine = indent > 0 ? lines.trimBlankLines(0, line) - 1 : -1;
  if (indent > lines.getIndent(previousLine) && CODE_DIRECTIVE.test(lines.getPrefix(previousLine))) {
    let stop = line + 1;
    while (stop < lines.count && (lines.isBlank(stop) || lines.getIndent(stop) >= indent)) stop++;
    return pushToken('code_block', stop);
  }

  const heading = headings.findHeading(line);
  if (heading) return pushToken('heading_open', heading.stop, heading);
  const tableStop = findRuledTableStop(lines, line);
  if (tableStop !== undefined) return pushToken('table', tableStop);

  // Manual pages and standards indent their prose, which is parsed as if it were not indented.
  const { blkIndent } = state;
  if (state.sCount[start]! - blkIndent < 4 || (headings.usesHashes && !ITEM_OR_FENCE.test(lines.getPrefix(line))))
    return false;
  state.blkIndent = state.sCount[start]!;
  state.level++;
  state.md.block.tokenize(state, start, end);
  state.level--;
  state.blkIndent = blkIndent;
  return true;
}
