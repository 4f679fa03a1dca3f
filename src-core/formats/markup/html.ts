import { type Handler, Parser } from 'htmlparser2';
import { FormatMismatchError } from '../builder.ts';
import { Kind } from '../document.ts';
import { type ParserContext, parseSlice } from '../parser-context.ts';
import { formatTotalRowsNote } from '../tables/notes.ts';
import type { Cell } from '../tables/records.ts';
import { collapseWhitespace, PageWriter } from './html-page.ts';
import { DataTable, isHeaderRow, parseSpanAttribute, type TableCell } from './html-table.ts';

const BLOCK_NAMES =
  'address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr legend li main nav ol option p pre section summary table title tr ul';
const BLOCKS = new Set(BLOCK_NAMES.split(' '));
const FULL_PAGE =
  /^(?:(?![#`])[^<\n]*\n){0,5}\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*){0,9}<(?:!doctype html|html[\s>])/i;
const FRAGMENT =
  /^\s*(?:<!--[^>]*>\s*){0,9}<(?:a|article|body|div|h[1-6]|head|header|main|meta|nav|ol|p|section|span|table|ul)[\s>]/i;
const ROW_GROUP = /^t(?:head|body|foot)$/;
const MARKDOWN = /^(?:#{1,6} \S|```)/m;
const DESCRIPTIVE_META = /description|author|keywords|published|modified|og:title/i;
/** The parser's cost per tag grows with the number of open tags. */
const MAX_OPEN_TAGS = 2000;

interface Table {
  start: number;
  rowStart: number;
  /** A table is a layout table unless its first row is a header. */
  data: DataTable | 'undecided' | 'layout';
  cells: TableCell[];
  /** Text outside the cells of a data table, which is added after the table. */
  nonCellTexts: Cell[];
  /** The open `thead`, `tbody` or `tfoot`. */
  rowGroup?: string;
  cell?: Omit<TableCell, keyof Cell>;
}

export function parseHtml(context: ParserContext): string | undefined {
  const { text, extension } = context;
  const head = text.slice(0, 2000);
  const isFragment = /^x?html?$/.test(extension)
    ? /^\s*</.test(head)
    : FRAGMENT.test(head) && extension !== 'xml' && text.includes('</') && !MARKDOWN.test(text);
  if (!isFragment && !FULL_PAGE.test(head)) return undefined;
  const firstNode = context.builder.size;
  new HtmlParser(context).parse();
  // A page with only scripts has no visible text, so another parser takes its source.
  return context.builder.size > firstNode ? 'HTML' : undefined;
}

class HtmlParser implements Partial<Handler> {
  private readonly context: ParserContext;
  private readonly page: PageWriter;
  private readonly parser = new Parser(this);
  private readonly tables: Table[] = [];
  private readonly links = new Map<string, Cell>();
  private link: (Cell & { target: string }) | undefined;
  private hiddenElement: { start: number; isData: boolean } | undefined;
  private readonly dataSpans: [number, number][] = [];
  /** The open heading, `pre` or data cell, whose text becomes a single node, and the tag depth at its start. */
  private atomicElement: { name: string; depth: number } | undefined;
  private readonly footerTotals: string[] = [];
  private depth = 0;

  constructor(context: ParserContext) {
    this.context = context;
    this.page = new PageWriter(context.builder);
  }

  parse(): void {
    const { page, context } = this;
    const { builder, text } = context;
    this.parser.end(text);
    this.flush();
    page.closeSections(0, text.length);
    if (this.footerTotals.length > 0) builder.addNote(formatTotalRowsNote(this.footerTotals));
    if (context.canEmbed) for (const [start, end] of this.dataSpans) parseSlice(context, start, end);
    if (this.links.size === 0) return;
    builder.open(Kind.Section, '', 0, builder.internKey('links'));
    for (const link of this.links.values()) page.add(Kind.Passage, link);
    builder.close(text.length);
  }

  private get end(): number {
    return Math.min(this.context.text.length, this.parser.endIndex + 1);
  }

  onopentag(name: string, attributes: Record<string, string>): void {
    if (++this.depth > MAX_OPEN_TAGS) throw new FormatMismatchError(`HTML has more than ${MAX_OPEN_TAGS} open tags`);
    const { page, end } = this;
    const start = Math.min(this.parser.startIndex, end);
    if (name === 'script' || name === 'style')
      this.hiddenElement = { start: end, isData: attributes.type === 'application/ld+json' };
    else if (name === 'a' && attributes.href) this.link = { text: '', start, end, target: attributes.href };
    else if (name === 'img' && attributes.alt) this.ontext(` ${attributes.alt} `);
    else if (name === 'input' && attributes.type !== 'hidden')
      this.ontext(` ${attributes.value || attributes.placeholder || ''} `);
    else if (name === 'br') page.writeSeparator('\n');
    else if (
      name === 'meta' &&
      DESCRIPTIVE_META.test(attributes.name ?? attributes.property ?? '') &&
      !this.atomicElement
    ) {
      this.flush();
      page.appendText(attributes.content ?? '', start, end);
      this.flush();
    }
    const isCell = name === 'td' || name === 'th';
    if (this.atomicElement) return page.writeSeparator(isCell || BLOCKS.has(name) ? '\n' : '');
    if (BLOCKS.has(name)) this.flush();
    const table = this.tables.at(-1);
    if (name === 'table') this.tables.push({ start, rowStart: start, data: 'undecided', cells: [], nonCellTexts: [] });
    else if (ROW_GROUP.test(name) && table) table.rowGroup = name;
    else if (name === 'tr' && table) this.openRow(table, start);
    else if (isCell && table) this.openCell(table, name, attributes);
    else if (/^(?:h[1-6]|pre)$/.test(name) && !this.isInDataTable) this.atomicElement = { name, depth: this.depth };
  }

  ontext(text: string): void {
    if (this.hiddenElement) return;
    if (this.link) this.link.text += text;
    this.page.appendText(text, this.parser.startIndex, this.end);
  }

  onclosetag(name: string): void {
    const { page, atomicElement } = this;
    const closesAtomicElement = this.depth-- === atomicElement?.depth;
    const table = this.tables.at(-1);
    if (this.hiddenElement?.isData)
      this.dataSpans.push([this.hiddenElement.start, Math.max(this.hiddenElement.start, this.parser.startIndex)]);
    this.hiddenElement = undefined;
    if (name === 'a') this.closeLink();
    if (closesAtomicElement) {
      this.atomicElement = undefined;
      if (table?.cell) table.cells.push({ ...page.drainText(), ...table.cell });
      else if (atomicElement.name === 'pre') page.add(Kind.Block, page.drainText(true));
      else page.addHeading(Number(atomicElement.name[1]));
      if (table) table.cell = undefined;
    } else if (atomicElement) page.writeSeparator(BLOCKS.has(name) && atomicElement.name !== 'pre' ? '\n' : '');
    else if (table && (name === 'tr' || name === 'table')) this.closeRow(table, name === 'table');
    else if (table && ROW_GROUP.test(name)) table.rowGroup = undefined;
    else if (BLOCKS.has(name)) this.flush();
  }

  private get isInDataTable(): boolean {
    return this.tables.some(({ data }) => data instanceof DataTable);
  }

  private flush(): void {
    if (this.page.isEmpty) return;
    const table = this.tables.find(({ data }) => data instanceof DataTable);
    if (table) table.nonCellTexts.push(this.page.drainText());
    else this.page.add(Kind.Passage, this.page.drainText());
  }

  private openRow(table: Table, start: number): void {
    // Cells may occur without an enclosing row.
    if (table.cells.length > 0) this.closeRow(table, false);
    table.rowStart = start;
  }

  private openCell(table: Table, name: string, attributes: Record<string, string>): void {
    const isHeader = name === 'th' || table.rowGroup === 'thead';
    const isCorner =
      table.cells.length === 0 &&
      /^<td[^>]*>\s*<\/td>/i.test(this.context.text.slice(this.parser.startIndex, this.end + 20));
    if (table.data === 'undecided' && ((!isHeader && !isCorner) || this.isInDataTable))
      this.convertToLayoutTable(table);
    if (table.data === 'layout') return this.page.writeSeparator(' | ');
    this.flush();
    this.page.moveTo(this.end);
    table.cell = {
      isHeader,
      columnSpan: parseSpanAttribute(attributes.colspan),
      rowSpan: parseSpanAttribute(attributes.rowspan),
    };
    this.atomicElement = { name, depth: this.depth };
  }

  private convertToLayoutTable(table: Table): void {
    table.data = 'layout';
    for (const { text, start, end } of table.cells) {
      this.page.writeSeparator(' | ');
      this.page.appendText(text, start, end);
    }
  }

  private closeRow(table: Table, isLast: boolean): void {
    this.flush();
    if (table.data instanceof DataTable && table.rowGroup === 'tfoot') this.addFooterRow(table);
    else if (table.data instanceof DataTable) table.data.addRow(table.cells, table.rowStart, this.end);
    else if (table.data === 'undecided') {
      if (isHeaderRow(table.cells)) table.data = new DataTable(this.context.builder, table.cells, table.start);
      else {
        this.convertToLayoutTable(table);
        // A single-cell title row may precede the header.
        if (table.cells.length < 2) table.data = 'undecided';
      }
    }
    table.cells = [];
    if (isLast) {
      if (table.data instanceof DataTable) table.data.close(this.end);
      for (const nonCellText of table.nonCellTexts) this.page.add(Kind.Passage, nonCellText);
      this.tables.pop();
    }
    this.flush();
  }

  /** A row in `tfoot` summarizes its table, so it is never a record. */
  private addFooterRow({ cells, rowStart, nonCellTexts }: Table): void {
    const texts = cells.map(({ text }) => text).filter(Boolean);
    const text = texts.join(' | ');
    nonCellTexts.push({ text, start: rowStart, end: this.end });
    if (texts.length > 1 && /\d/.test(text)) this.footerTotals.push(text);
  }

  private closeLink(): void {
    const { link } = this;
    this.link = undefined;
    if (!link || /^(?:#|javascript:|data:)/.test(link.target) || this.links.has(link.target)) return;
    this.links.set(link.target, {
      text: `[${collapseWhitespace(link.text).slice(0, 200).toWellFormed()}](${link.target})`,
      start: link.start,
      end: this.end,
    });
  }
}
