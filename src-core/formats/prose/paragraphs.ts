import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import type { Lines } from '../lines.ts';
import { addEachLine, addLines, MAX_LENGTH } from '../verbatim.ts';

const SPEAKER =
  /^(?:[[(]?[\d:.\-/ TZ,]{4,30}(?:[AP]M)?[\])]?[ -]{0,3})?(<[^>]{1,30}> |[\p{L}*@][^:：\n]{0,40}(?:: |：))/u;
const WRAPPED_LINE = /^(?=.{50,125}$)\s*(?:\S+ +){6}|^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}].{25,60}[^。！？]$/u;
const SAMPLE_LINE_COUNT = 40;

function sampleFirstLines(lines: Lines, first: number, stop: number): string[] {
  return Array.from({ length: Math.min(stop - first, SAMPLE_LINE_COUNT) }, (_, index) =>
    lines.getPrefix(first + index),
  );
}

/** Requires a repeated speaker, because the lines of a record, such as "Title: …", also have labels. */
function isTranscript(sample: string[]): boolean {
  const speakers = sample.flatMap((line) => SPEAKER.exec(line)?.[1] ?? []);
  return speakers.length * 2 > sample.length && new Set(speakers).size < speakers.length;
}

function isWrapped(sample: string[]): boolean {
  const continuedLines = sample.filter((line) => WRAPPED_LINE.test(line) && !/[.!?\d)]$/.test(line));
  return (
    continuedLines.length * 2 > sample.length &&
    sample.filter((line) => /[.。] ?/.test(line)).length * 5 > sample.length
  );
}

/** Adds consecutive non-blank lines as one Passage, or as one per dialogue turn or per unwrapped line. */
export function addParagraph(builder: DocumentBuilder, lines: Lines, first: number, stop: number): void {
  if (stop - first === 1) return addLines(builder, Kind.Passage, lines, first, stop);
  const sample = sampleFirstLines(lines, first, stop);
  if (stop - first > 2 && isTranscript(sample)) return addTurns(builder, lines, first, stop);
  const isLong = lines.getEnd(stop - 1) - lines.getStart(first) > MAX_LENGTH[Kind.Passage];
  if ((isLong || stop - first === lines.count) && !isWrapped(sample)) addEachLine(builder, lines, first, stop);
  else addLines(builder, Kind.Passage, lines, first, stop);
}

function addTurns(builder: DocumentBuilder, lines: Lines, first: number, stop: number): void {
  for (let line = first + 1; line <= stop; line++) {
    if (line < stop && !SPEAKER.test(lines.getPrefix(line))) continue;
    addLines(builder, Kind.Passage, lines, first, line);
    first = line;
  }
}
