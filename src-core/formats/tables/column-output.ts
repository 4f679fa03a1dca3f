import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import type { TextSample } from '../text-sample.ts';
import { addEachLine } from '../verbatim.ts';
import { addAlignedTable, isAlignedTableStart } from './aligned.ts';
import { addRuledTable, computeRuledRowRatio, isRuledTableStart } from './ruled.ts';

/** The text is rejected after more consecutive lines than this outside a table. */
const MAX_NON_TABLE_LINES = 12;
const MIN_RULED_ROW_RATIO = 0.5;
/** Delimited text and YAML can also line up in columns, and then their own syntax decides. */
const ALIGNED_EVIDENCE = 0.8;

export function detectColumnOutput(sample: TextSample): number {
  if (computeRuledRowRatio(sample) > MIN_RULED_ROW_RATIO) return 1;
  const lines = new Lines(sample.head);
  for (let line = lines.skipBlankLines(0), count = 0; line < lines.count && count <= MAX_NON_TABLE_LINES; count++) {
    if (isRuledTableStart(lines, line) || isAlignedTableStart(lines, line)) return ALIGNED_EVIDENCE;
    line = lines.skipBlankLines(line + 1);
  }
  return 0;
}

/** Parses a text that is mostly tables, such as the output of `ps`, `kubectl`, `ls -l` or a database shell. */
export function parseColumnOutput({ builder, text }: ParserContext): string | undefined {
  const lines = new Lines(text);
  let nonTableLineCount = 0;
  let nonTableLength = 0;
  for (let line = lines.skipBlankLines(0); line < lines.count;) {
    const stop = addAlignedTable(builder, lines, line) ?? addRuledTable(builder, lines, line);
    if (stop === undefined) {
      if (++nonTableLineCount > MAX_NON_TABLE_LINES || /^(?:#+ |```)/.test(lines.getPrefix(line))) return undefined;
      nonTableLength += lines.getText(line).length;
      addEachLine(builder, lines, line, line + 1);
    } else nonTableLineCount = 0;
    line = lines.skipBlankLines(stop ?? line + 1);
  }
  return nonTableLength * 2 < text.trim().length ? 'table' : undefined;
}
