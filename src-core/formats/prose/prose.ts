import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import { Lines } from '../lines.ts';
import { isEmbeddedDocument, type ParserContext, parseSlice } from '../parser-context.ts';
import { isSnapshot } from '../snapshot.ts';
import { addRuledTable } from '../tables/ruled.ts';
import { addLines, MAX_LENGTH } from '../verbatim.ts';
import { type Block, streamBlocks } from './blocks.ts';
import { type Heading, HeadingDetector } from './headings.ts';
import { addParagraph } from './paragraphs.ts';

const BARE_FENCE = /^\s*(`{3,}|~{3,})([\w+#-]*)\s*$/;
const LEAD_IN_SUFFIX = /[:：][*_]{0,2}\s{0,9}$/;
const MODAL_HEADING = /^#+ (?:Modal state|Open dialog)\s*$/i;
const MAX_LEAD_IN_LENGTH = 200;
const MAX_ITEM_LINES = 40;
/** The number of blocks that may interrupt a list before the following items count as a new list. */
const MAX_INTERRUPTIONS = 4;

/** An open Section: a heading, a list item, or a line that introduces a list. Lists nest as they are indented. */
type Frame =
  | { type: 'heading'; level: number }
  | { type: 'item'; indent: number }
  | { type: 'lead-in'; indent: number; marker: string };

/** Parses Markdown, reStructuredText and plain text. It performs no detection. */
export function parseProse(context: ParserContext): string {
  return new ProseParser(context).parse();
}

function isParagraph({ type, marker }: Block): boolean {
  return type === 'paragraph_open' && !marker;
}

class ProseParser {
  private readonly context: ParserContext;
  private readonly builder: DocumentBuilder;
  private readonly lines: Lines;
  private readonly headings: HeadingDetector;
  private readonly frames: Frame[] = [];
  /** The line after the last one that was added. */
  private parsedStop = 0;
  private isPinning = false;
  private embeddedFormat: string | undefined;

  constructor(context: ParserContext) {
    this.context = context;
    this.builder = context.builder;
    this.lines = new Lines(context.text);
    this.headings = new HeadingDetector(this.lines);
  }

  parse(): string {
    this.parsedStop = this.addFrontMatter();
    const lookahead: Block[] = [];
    for (const block of streamBlocks(this.lines, this.headings, this.parsedStop)) {
      const last = lookahead.at(-1);
      // A paragraph that spans chunks arrives as several blocks.
      if (last?.stop === block.first && isParagraph(last) && isParagraph(block)) last.stop = block.stop;
      else if (lookahead.push(block) > MAX_INTERRUPTIONS) this.addNextBlock(lookahead);
    }
    while (lookahead.length > 0) this.addNextBlock(lookahead);
    this.closeWhile(() => true);
    return this.embeddedFormat ?? (this.headings.usesHashes ? 'Markdown' : 'text');
  }

  private addFrontMatter(): number {
    const match = /^(---|\+\+\+)\n[\w"#][^]*?\n\1$/my.exec(this.lines.text.slice(0, MAX_LENGTH[Kind.Block]));
    const stop = match ? match[0].split('\n').length : 0;
    addLines(this.builder, Kind.Block, this.lines, 0, stop);
    return stop;
  }

  /** Removes and adds the first block of `lookahead`. The remaining blocks determine whether it opens a Section. */
  private addNextBlock(lookahead: Block[]): void {
    const { lines, builder } = this;
    const block = lookahead.shift()!;
    const { type, first, stop, marker, heading } = block;
    const firstNode = builder.size;
    const indent = lines.getIndent(first);
    this.closeWhile((frame) => {
      if (frame.type === 'heading') return heading !== undefined && frame.level >= heading.level;
      if (frame.type === 'item') return heading !== undefined || indent <= frame.indent;
      return marker === undefined ? !this.isListContinued([block, ...lookahead], frame.marker) : indent < frame.indent;
    });
    if (heading) this.openHeading(heading, first);
    else if (type === 'fence') this.addFence(block);
    else if (type === 'table') addRuledTable(builder, lines, first);
    else if (type === 'code_block') addLines(builder, Kind.Block, lines, first, stop);
    else if (type !== 'hr') this.addText(block, lookahead[0]);
    this.parsedStop = lines.trimBlankLines(first, stop);
    if (this.isPinning) for (let node = firstNode; node < builder.size; node++) builder.pinNode(node);
  }

  private closeWhile(shouldClose: (frame: Frame) => boolean): void {
    while (this.frames.length > 0 && shouldClose(this.frames.at(-1)!)) {
      this.frames.pop();
      this.builder.close(this.lines.getEnd(this.parsedStop - 1));
    }
  }

  private openHeading({ level, line }: Heading, first: number): void {
    this.builder.open(Kind.Section, this.lines.getText(line), this.lines.getStart(first));
    this.frames.push({ type: 'heading', level });
    this.isPinning = MODAL_HEADING.test(this.lines.getText(line));
  }

  private isLeadIn({ stop }: Block): boolean {
    return LEAD_IN_SUFFIX.test(this.lines.getText(stop - 1).slice(-12));
  }

  private isListContinued(blocks: Block[], marker: string): boolean {
    const next = blocks.find((block) => block.marker ?? (block.heading || block.type === 'hr' || this.isLeadIn(block)));
    return next?.marker === marker;
  }

  private addText(block: Block, next: Block | undefined): void {
    const { lines, builder } = this;
    const { first, stop, marker } = block;
    const frame = next && !builder.isAtMaxDepth ? this.createFrame(block, next) : undefined;
    if (frame) {
      // A new lead-in ends the list before it.
      if (!marker) this.closeWhile(({ type }) => type === 'lead-in');
      builder.open(Kind.Section, lines.getRangeText(first, stop), lines.getStart(first));
      this.frames.push(frame);
    } else if (marker && stop - first < MAX_ITEM_LINES) addLines(builder, Kind.Passage, lines, first, stop);
    else addParagraph(builder, lines, first, stop);
  }

  private createFrame(block: Block, { first, marker }: Block): Frame | undefined {
    const { lines } = this;
    const length = lines.getEnd(block.stop - 1) - lines.getStart(block.first);
    const indent = lines.getIndent(block.first);
    const nextIndent = lines.getIndent(first);
    if (block.marker)
      return nextIndent > indent + 1 && length <= MAX_LENGTH[Kind.Passage] ? { type: 'item', indent } : undefined;
    if (!marker || length > MAX_LEAD_IN_LENGTH || !this.isLeadIn(block)) return undefined;
    return { type: 'lead-in', indent: Math.min(indent, nextIndent), marker };
  }

  private addFence({ first, stop }: Block): void {
    const { lines, context } = this;
    const [, delimiter, language] = BARE_FENCE.exec(lines.getText(first)) ?? [];
    const last = delimiter && BARE_FENCE.exec(lines.getText(stop - 1))?.[2] === '' ? stop - 1 : stop;
    const body = last > first + 1 ? lines.getRangeText(first + 1, last) : '';
    if (delimiter && (isEmbeddedDocument(context, body.length) || (context.canEmbed && isSnapshot(body)))) {
      const format = parseSlice(context, lines.getStart(first + 1), lines.getEnd(last - 1), `.${language}`);
      if (body.length * 2 > lines.text.length) this.embeddedFormat = format;
    } else addLines(this.builder, Kind.Block, lines, first, stop);
  }
}
