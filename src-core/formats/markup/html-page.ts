import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import type { Cell } from '../tables/records.ts';
import { addVerbatim, MAX_LENGTH, type VerbatimKind } from '../verbatim.ts';

/** Buffers visible text and adds it to the Section of the preceding heading. */
export class PageWriter {
  private readonly builder: DocumentBuilder;
  private readonly levels: number[] = [];
  private text = '';
  private start = 0;
  private end = 0;

  constructor(builder: DocumentBuilder) {
    this.builder = builder;
  }

  get isEmpty(): boolean {
    return this.text === '';
  }

  appendText(text: string, start: number, end: number): void {
    if (this.isEmpty) {
      if (text.trim() === '') return;
      this.start = start;
    }
    this.text += text;
    this.end = end;
  }

  /** Sets the source offset that `drainText` reports if no text is written. */
  moveTo(offset: number): void {
    this.end = offset;
  }

  writeSeparator(separator: string): void {
    if (!this.isEmpty) this.text += separator;
  }

  /** Returns and clears the buffered text. White space is collapsed unless `preservesWhitespace` is set. */
  drainText(preservesWhitespace = false): Cell {
    const text = preservesWhitespace ? this.text.replace(/^\n/, '').trimEnd() : collapseWhitespace(this.text);
    this.text = '';
    return { text, start: text === '' ? this.end : this.start, end: this.end };
  }

  add(kind: VerbatimKind, { text, start, end }: Cell): void {
    if (text === '') return;
    // The text is shorter than its source with tags, so the spans of its chunks are interpolated.
    this.builder.withOffsetMapping(
      (offset) => start + Math.floor((offset * (end - start)) / text.length),
      () => addVerbatim(this.builder, kind, text, 0, text.length),
    );
  }

  addHeading(level: number): void {
    const heading = this.drainText();
    if (heading.text === '' || heading.text.length > MAX_LENGTH[Kind.Passage]) return this.add(Kind.Passage, heading);
    this.closeSections(level, heading.start);
    this.builder.open(Kind.Section, heading.text, heading.start);
    this.levels.push(level);
  }

  closeSections(level: number, end: number): void {
    for (; (this.levels.at(-1) ?? -1) >= level; this.levels.pop()) this.builder.close(end);
  }
}

export function collapseWhitespace(text: string): string {
  return text.replace(/[ \t\n\u00a0]{2,}|[\t\n\u00a0]/g, ' ').trim();
}
