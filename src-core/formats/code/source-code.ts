import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { HEAD_LENGTH } from '../text-sample.ts';
import { addLines, MAX_LENGTH } from '../verbatim.ts';
import { detectCode, hasCodeExtension } from './detect.ts';
import { hasLineNumbers, NumberedLines, stripLineNumbers } from './numbered-lines.ts';

const PREFIX = /^\s*(?:\/\/|\/\*|\*|#(?!include|define|endif|pragma)|--(?: |$)|@\w|\[[A-Z]\w*[(\]]|template\s*<|""")/;
const CONTINUATION =
  /^\s*(?:[)\]}{.?:|&]|(?:end|else|elif|elsif|except|finally|catch|rescue|ensure|fi|done|esac|where)\b|<\/|>)/;
const CONTAINER =
  /^\s*(?:[\w()]+ ){0,5}?(?:class|impl|namespace|module|mod|trait|object|extension|defmodule)\b(?!\s*[.=(:,])/;
/** Labels and preprocessor directives are not indented, even inside a function. */
const UNINDENTED_LABEL = /^(?:#\s*(?:if|else|elif|endif)|\s*(?:public|private|protected):|\w+:$)/;
const BARE_CLOSER = /^\s*(?:[)\]};,]+|end)\s*$/;
// Single-line comments and strings are matched only so that delimiters within them are skipped.
const LEXEME = /"""|'''|\/\*(?=[\s*!])|`|\/\/.*|(?<!\S)# .*|"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'/g;
const MAX_LITERAL_LENGTH = 20_000;
const MAX_GROUP_LENGTH = 1500;
const MAX_SECTION_DEPTH = 12;
const MAX_SIGNATURE_LINES = 12;

/** Parses code with a known extension or with line numbers, before another parser can misdetect it. */
export function parseNamedOrNumberedCode(context: ParserContext): string | undefined {
  const { text, extension } = context;
  const hasExtension = hasCodeExtension(extension);
  if (!hasLineNumbers(text)) return hasExtension ? addCode(context.builder, new Lines(text)) : undefined;
  const isCode = hasExtension || detectCode({ head: stripLineNumbers(text.slice(0, HEAD_LENGTH)) }) > 0;
  return isCode ? addCode(context.builder, new NumberedLines(text)) : undefined;
}

export function parseCode({ builder, text }: ParserContext): string {
  return addCode(builder, new Lines(text));
}

function addCode(builder: DocumentBuilder, lines: Lines): string {
  new CodeParser(builder, lines).addUnits(0, lines.count, 0);
  return 'source code';
}

/** Flags the lines that start inside a multi-line comment or string, whose indentation is not significant. */
function findQuotedLines(lines: Lines): Uint8Array {
  const { text } = lines;
  const quoted = new Uint8Array(lines.count);
  const unclosed = new Set<string>();
  let line = 0;
  LEXEME.lastIndex = 0;
  for (let match; (match = LEXEME.exec(text));) {
    const [opener] = match;
    if (!['"""', "'''", '/*', '`'].includes(opener) || unclosed.has(opener)) continue;
    const closer = opener === '/*' ? '*/' : opener;
    let close = text.indexOf(closer, LEXEME.lastIndex);
    while (close > 0 && closer === '`' && text[close - 1] === '\\') close = text.indexOf(closer, close + 1);
    if (close < 0) unclosed.add(opener);
    if (close < 0) continue;
    LEXEME.lastIndex = close + closer.length;
    if (close - match.index > MAX_LITERAL_LENGTH) continue;
    for (; line < lines.count && lines.getStart(line) <= close; line++)
      if (lines.getStart(line) > match.index) quoted[line] = 1;
  }
  return quoted;
}

/** Splits code by indentation, which works for any conventionally formatted language. */
class CodeParser {
  private readonly builder: DocumentBuilder;
  private readonly lines: Lines;
  private readonly quoted: Uint8Array;

  constructor(builder: DocumentBuilder, lines: Lines) {
    this.builder = builder;
    this.lines = lines;
    this.quoted = findQuotedLines(lines);
  }

  addUnits(from: number, to: number, depth: number): void {
    const { lines, builder } = this;
    let groupStart = from;
    for (let first = lines.skipBlankLines(from), next; first < to; first = next) {
      const opening = this.skipPrefix(first, to);
      next = this.findUnitStop(opening, to);
      const stop = lines.trimBlankLines(first, next);
      const isStatement =
        stop - opening <= 2 && !/^\s*(?:async |export )*(?:def|func|function|fn) /.test(lines.getPrefix(opening));
      const joinsGroup =
        isStatement &&
        !lines.isBlank(first - 1) &&
        lines.getEnd(stop - 1) - lines.getStart(groupStart) <= MAX_GROUP_LENGTH;
      if (!joinsGroup) {
        addLines(builder, Kind.Block, lines, groupStart, first);
        groupStart = first;
      }
      if (isStatement) continue;
      this.addUnit(first, opening, stop, depth);
      groupStart = next;
    }
    addLines(builder, Kind.Block, lines, groupStart, to);
  }

  /** Skips the comments and decorators that precede a definition, and returns the definition's first line. */
  private skipPrefix(first: number, to: number): number {
    const { lines } = this;
    let line = first;
    while (line + 1 < to && PREFIX.test(lines.getPrefix(line))) {
      let next = line + 1;
      const isDecorator = /^\s*(?:@|#\[)/.test(lines.getPrefix(line));
      const isInside = (): boolean =>
        lines.getIndent(next) > lines.getIndent(line) || /^\s*[)\]}]/.test(lines.getPrefix(next));
      while (next < to && (this.quoted[next] || (isDecorator && isInside()))) next++;
      if (next === to || lines.isBlank(next) || lines.getPrefix(line).includes('"""')) break;
      line = next;
    }
    return line;
  }

  private findUnitStop(opening: number, to: number): number {
    const { lines } = this;
    const indent = lines.getIndent(opening);
    let isInBody = false;
    for (let line = opening + 1; line < to; line++) {
      if (this.quoted[line] || lines.isBlank(line)) continue;
      const head = lines.getIndent(line) > indent ? undefined : lines.getPrefix(line);
      if (head === undefined) isInBody = true;
      else if (CONTINUATION.test(head)) isInBody = /[{:]\s*$/.test(head);
      else if (!UNINDENTED_LABEL.test(head) || !(isInBody || line === opening + 1)) return line;
    }
    return to;
  }

  private addUnit(first: number, opening: number, stop: number, depth: number): void {
    const { lines, builder } = this;
    const isTooLong = lines.getEnd(stop - 1) - lines.getStart(first) > MAX_LENGTH[Kind.Block];
    const body =
      depth < MAX_SECTION_DEPTH && (isTooLong || CONTAINER.test(lines.getPrefix(opening)))
        ? this.findBodyStart(opening, stop)
        : stop;
    const fitsHeading = (line: number): boolean =>
      lines.getEnd(body - 1) - lines.getStart(line) <= MAX_LENGTH[Kind.Passage] / 2;
    if (body >= stop || !fitsHeading(opening)) return addLines(builder, Kind.Block, lines, first, stop);
    // A heading is repeated with every excerpt of its Section, so a long comment is excluded from it.
    const heading = fitsHeading(first) ? first : opening;
    addLines(builder, Kind.Block, lines, first, heading);
    builder.open(Kind.Section, lines.getRangeText(heading, body), lines.getStart(heading));
    const hasCloser =
      lines.getIndent(stop - 1) <= lines.getIndent(opening) && BARE_CLOSER.test(lines.getText(stop - 1));
    const last = hasCloser ? stop - 1 : stop;
    const label = lines.skipBlankLines(body);
    const membersStart = label < last && UNINDENTED_LABEL.test(lines.getPrefix(label)) ? label + 1 : body;
    addLines(builder, Kind.Block, lines, body, membersStart);
    this.addUnits(membersStart, last, depth + 1);
    builder.close(lines.getEnd(stop - 1));
  }

  /** Returns the line after the signature at `opening`, which may span several lines. */
  private findBodyStart(opening: number, stop: number): number {
    for (let line = opening; line < Math.min(stop, opening + MAX_SIGNATURE_LINES); line++) {
      if (/(?:[{:]|\bdo)\s*(?:(?:\/\/|#).*)?$/.test(this.lines.getPrefix(line))) return line + 1;
      if (
        !/[(,]\s*$/.test(this.lines.getPrefix(line)) &&
        !/^\s*(?:[{)]|extends|implements|where|:)/.test(this.lines.getPrefix(line + 1))
      )
        break;
    }
    return opening + 1;
  }
}
