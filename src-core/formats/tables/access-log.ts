import { Kind } from '../document.ts';
import { Lines, computeMatchRatio } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import type { TextSample } from '../text-sample.ts';
import { addLines } from '../verbatim.ts';
import { type Cell, RecordWriter } from './records.ts';

const FIELDS = 'client_ip user time method path protocol status bytes referer user_agent extra'.split(' ');
const START = String.raw`^(\S+)( - )(\S+)( \[)(\d\d/\w{3}/\d{4}(?::\d\d){3} [+-]\d{4})(\] ")`;
const QUOTED = String.raw`(?:[^"\\]|\\.)*`;
/** The groups alternate between a field and its separator. A request line that is not HTTP is captured as `path`. */
const REQUEST = new RegExp(
  String.raw`${START}(?:([A-Z]+)( ))?(${QUOTED}?)(?:( )(HTTP/[\d.]+))?(" )(\d{3})( )(\d+|-)` +
    String.raw`(?:( ")(${QUOTED})(" ")(${QUOTED}))?("? |"?$)(.*)$`,
);
const MIN_MATCH_RATIO = 0.8;
const MAX_LINE_LENGTH = 20_000;

export function detectAccessLog({ lines }: TextSample): number {
  return Number(computeMatchRatio(lines, new RegExp(START)) >= MIN_MATCH_RATIO);
}

/** Parses the Common or Combined Log Format. Lines that do not match become Entry nodes after the records. */
export function parseAccessLog({ builder, text }: ParserContext): string | undefined {
  const lines = new Lines(text);
  const header = FIELDS.map((name) => ({ text: name, start: 0, end: 0 }));
  const records = new RecordWriter(builder, header, 0);
  const unmatchedLines: number[] = [];
  for (let line = 0; line < lines.count; line++) {
    const cells = parseRequestLine(lines.getText(line), lines.getStart(line));
    if (cells) records.add(cells, lines.getStart(line), lines.getEnd(line));
    else unmatchedLines.push(line);
  }
  records.close(text.length);
  for (const line of unmatchedLines) addLines(builder, Kind.Entry, lines, line, line + 1);
  return unmatchedLines.length * 2 < lines.count ? 'access log' : undefined;
}

function parseRequestLine(line: string, start: number): Cell[] | undefined {
  const match = line.length <= MAX_LINE_LENGTH && REQUEST.exec(line);
  if (!match) return undefined;
  const cells: Cell[] = [];
  for (let group = 1; group < match.length; group += 2) {
    const text = match[group] ?? '';
    cells.push({ text, start, end: start + text.length });
    start += text.length + (match[group + 1]?.length ?? 0);
  }
  while (cells.at(-1)!.text === '') cells.pop();
  return cells;
}
