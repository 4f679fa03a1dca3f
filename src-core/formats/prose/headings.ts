import type { Lines } from '../lines.ts';

export interface Heading {
  level: number;
  /** The line that contains the title. */
  line: number;
  /** The line after the heading and its underline. */
  stop: number;
}

/** An ATX heading or a fence, which markdown-it parses. */
const MARKDOWN_MARK = /^ {0,3}#{1,6}[ \t]|^\s*(?:```|~~~)[`~]?\s*[\w+#-]*$/;
const UNDERLINE = /^([=\-~^"'`*+#_.:])\1{2,299}\s*$/;
const WIKI_HEADING = /^(={2,6}) ?[^=]+\1\s*$/;
const BOLD_LINE = /^\*\*[^*]{1,80}\*\*:?\s*$/;
const NUMBERED = /^(?:Appendix [A-Z]|\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2}){0,6})\.?\s+\p{Lu}.{0,80}[^.,;:\s]\s*$/u;
const CAPITALS = /^ {0,3}\p{Lu}[\p{Lu}\d ,.'&/()-]{2,60}$/u;
const CHAPTER = /^(?:(?:chapter|part|book|article|section) (?:\d+|[ivxlc]+)\b.{0,70}|第.{1,6}[章节節].{0,40})$/i;
export const MAX_TITLE_LENGTH = 300;
/** Deeper than any heading with an explicit level. */
const MINOR_LEVEL = 20;

/** Finds underlined headings, and those of wiki text, manual pages and numbered standards. */
export class HeadingDetector {
  readonly usesHashes: boolean;
  private readonly lines: Lines;
  /** An underline's level is the order in which its style first appears, except in Markdown. */
  private readonly styles: string[];

  constructor(lines: Lines) {
    this.lines = lines;
    this.usesHashes = /^#{1,6} \S/m.test(lines.text);
    this.styles = this.usesHashes ? ['=', '-'] : [];
  }

  /** Returns the heading at `line`, which must be a line where a paragraph can start. */
  findHeading(line: number): Heading | undefined {
    const title = this.lines.getText(line);
    if (title.length > MAX_TITLE_LENGTH || MARKDOWN_MARK.test(title)) return undefined;
    const wikiMatch = WIKI_HEADING.exec(title);
    if (wikiMatch) return { level: wikiMatch[1]!.length, line, stop: line + 1 };
    const underlined = this.findUnderlinedHeading(line, title);
    if (underlined) return underlined;
    const level = BOLD_LINE.test(title) ? MINOR_LEVEL * 2 : this.inferPlainLevel(line, title);
    return level === undefined ? undefined : { level, line, stop: line + 1 };
  }

  private findUnderlinedHeading(first: number, firstText: string): Heading | undefined {
    const { lines } = this;
    const hasOverline = UNDERLINE.test(firstText);
    const line = hasOverline ? first + 1 : first;
    const underline = lines.getPrefix(line + 1).trimEnd();
    if (!UNDERLINE.test(underline)) return undefined;
    const title = lines.getText(line).trim();
    if (hasOverline ? underline !== firstText.trimEnd() : /^[-*+] /.test(title)) return undefined;
    if (title === '' || title.length > MAX_TITLE_LENGTH || UNDERLINE.test(title)) return undefined;
    // Only Markdown's `=` and `-` underlines may be much shorter than the title. Its other marks are fences or rules.
    if (!/^[=-]/.test(underline) && underline.length < title.length - 2) return undefined;
    if (/^[`~]{3}$/.test(underline) && title.length !== 3) return undefined;
    const style = underline.slice(0, hasOverline ? 2 : 1);
    if (!this.styles.includes(style)) this.styles.push(style);
    return { level: this.styles.indexOf(style) + 1, line, stop: line + 2 };
  }

  private inferPlainLevel(line: number, title: string): number | undefined {
    const { lines } = this;
    if (this.styles.length > 0 || !lines.isBlank(line - 1)) return undefined;
    const isFollowedByBlank = lines.isBlank(line + 1);
    if (!isFollowedByBlank && lines.getIndent(line + 1) <= lines.getIndent(line)) return undefined;
    if (CAPITALS.test(title) || CHAPTER.test(title)) return MINOR_LEVEL;
    const number = isFollowedByBlank ? NUMBERED.exec(title) : null;
    // A short numbered line right before another is an item of a list.
    if (!number || (number[1] === '' && /^\d+\. /.test(lines.getPrefix(lines.skipBlankLines(line + 1)))))
      return undefined;
    return MINOR_LEVEL + number[1]!.split('.').length;
  }
}
