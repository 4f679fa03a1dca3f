import { Kind } from '../document.ts';
import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { addLines, MAX_LENGTH } from '../verbatim.ts';

const COMMIT = /^(?:commit:? ['"]?[\da-f]{7,64}\b|From [\da-f]{40} )/i;
const FILE = /^(?:diff -\S|Index: \S)/;
const HUNK = /^@@+ -\d/;
const DIFF_START =
  /^(?:diff --git |--- .*\n\+\+\+ .*\n@@ -\d|@@ -\d[\d,]* \+\d|[Cc]ommit:? ['"]?[\da-f]{7,64}\b.*\n(?:Author|Merge): |From [\da-f]{40} )/m;
const COMMIT_LEVEL = 0;
const FILE_LEVEL = 1;
const HUNK_LEVEL = 2;

/** Parses unified diffs, patches and the output of `git log` and `git show`. */
export function parseDiff({ builder, text }: ParserContext): string | undefined {
  const diffStart = DIFF_START.exec(text.slice(0, 8000));
  if (!diffStart || diffStart.index * 2 > text.length || /^(?:```|#+ )/m.test(text.slice(0, diffStart.index)))
    return undefined;
  const lines = new Lines(text);
  const openLevels: number[] = [];

  function getHeaderLevel(line: number, isInHeader: boolean): number | undefined {
    const head = lines.getPrefix(line);
    if (HUNK.test(head)) return HUNK_LEVEL;
    if (COMMIT.test(head)) return COMMIT_LEVEL;
    if (FILE.test(head)) return FILE_LEVEL;
    const isFilePair = !isInHeader && head.startsWith('--- ') && lines.getPrefix(line + 1).startsWith('+++ ');
    return isFilePair && HUNK.test(lines.getPrefix(line + 2)) ? FILE_LEVEL : undefined;
  }

  let first = lines.skipBlankLines(0);
  for (let stop; first < lines.count; first = stop) {
    const level = getHeaderLevel(first, false);
    for (stop = first + 1; stop < lines.count && getHeaderLevel(stop, level === FILE_LEVEL) === undefined;) stop++;
    if (level === undefined || level === HUNK_LEVEL) {
      addLines(builder, level === undefined ? Kind.Passage : Kind.Block, lines, first, stop);
      continue;
    }
    for (; (openLevels.at(-1) ?? -1) >= level; openLevels.pop()) builder.close(lines.getEnd(first - 1));
    const body = findHeaderStop(lines, first, stop);
    builder.open(Kind.Section, body > first ? lines.getRangeText(first, body) : '', lines.getStart(first));
    openLevels.push(level);
    addLines(builder, Kind.Passage, lines, body, stop);
  }
  while (openLevels.pop() !== undefined) builder.close(text.length);
  return 'diff';
}

/** Returns the line after a header: its first blank line, or the indented subject that `git log` prints next. */
function findHeaderStop(lines: Lines, first: number, stop: number): number {
  const isWithinHeaderLimit = (line: number): boolean =>
    line < stop && lines.getEnd(line) - lines.getStart(first) <= MAX_LENGTH[Kind.Passage];
  let line = first;
  while (isWithinHeaderLimit(line) && !lines.isBlank(line)) line++;
  return lines.isBlank(line) && isWithinHeaderLimit(line + 1) && lines.getIndent(line + 1) === 4 ? line + 2 : line;
}
