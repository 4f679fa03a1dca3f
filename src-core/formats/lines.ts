const TAB = 9;
const SPACE = 32;
const TAB_WIDTH = 4;
const PREFIX_LENGTH = 300;

export function findLineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end;
}

/** An index of the lines of a text that allocates no string per line. Lines out of range are blank. */
export class Lines {
  readonly text: string;
  readonly count: number;
  private readonly starts: number[] = [0];

  constructor(text: string) {
    this.text = text;
    for (let start = 0; start < text.length;) this.starts.push((start = findLineEnd(text, start) + 1));
    this.count = this.starts.length - 1;
  }

  getStart(line: number): number {
    return this.starts[line]!;
  }

  getEnd(line: number): number {
    return this.starts[line + 1]! - 1;
  }

  getText(line: number): string {
    return line < 0 || line >= this.count ? '' : this.text.slice(this.getContentStart(line), this.getEnd(line));
  }

  /** Returns a prefix that is long enough to classify `line` and short enough to bound the cost of any pattern. */
  getPrefix(line: number, skippedLength = 0): string {
    if (line < 0 || line >= this.count) return '';
    const start = this.getContentStart(line);
    return this.text.slice(start + skippedLength, Math.min(start + PREFIX_LENGTH, this.getEnd(line)));
  }

  /** Returns the text of the lines in [`first`, `stop`). */
  getRangeText(first: number, stop: number): string {
    return this.text.slice(this.getStart(first), this.getEnd(stop - 1));
  }

  /** Returns the indentation width of `line`, or -1 if it is blank. */
  getIndent(line: number): number {
    if (line < 0 || line >= this.count) return -1;
    let width = 0;
    for (let offset = this.getContentStart(line), end = this.getEnd(line); offset < end; offset++) {
      const code = this.text.charCodeAt(offset);
      if (code === SPACE) width++;
      else if (code === TAB) width += TAB_WIDTH;
      else return width;
    }
    return -1;
  }

  isBlank(line: number): boolean {
    return this.getIndent(line) < 0;
  }

  /** Returns the first non-blank line at or after `line`, or `count`. */
  skipBlankLines(line: number): number {
    while (line < this.count && this.isBlank(line)) line++;
    return line;
  }

  /** Returns `stop` reduced by the number of trailing blank lines. */
  trimBlankLines(first: number, stop: number): number {
    while (stop > first && this.isBlank(stop - 1)) stop--;
    return stop;
  }

  protected getContentStart(line: number): number {
    return this.getStart(line);
  }
}

const SAMPLE_WINDOWS = 4;
const SAMPLE_WINDOW_LENGTH = 6000;

/** Returns line prefixes from evenly spaced windows of `text`, including blank lines, for format detection. */
export function sampleLines(text: string): string[] {
  const windowCount = text.length > SAMPLE_WINDOWS * SAMPLE_WINDOW_LENGTH ? SAMPLE_WINDOWS : 1;
  return Array.from({ length: windowCount }, (_, windowIndex) => {
    const start = Math.floor((text.length * windowIndex) / windowCount);
    const lines = (windowCount === 1 ? text : text.slice(start, start + SAMPLE_WINDOW_LENGTH)).split('\n');
    return lines.slice(windowIndex === 0 ? 0 : 1).map((line) => line.slice(0, PREFIX_LENGTH));
  }).flat();
}

/** Returns the fraction of the non-blank `lines` that match `pattern`. */
export function computeMatchRatio(lines: string[], pattern: RegExp): number {
  const nonBlankLines = lines.filter((line) => line.trim() !== '');
  return nonBlankLines.filter((line) => pattern.test(line)).length / Math.max(1, nonBlankLines.length);
}
