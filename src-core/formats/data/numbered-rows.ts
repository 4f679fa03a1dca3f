// Lines such as `Row 12: ['a', 'b']`, as spreadsheet and database servers print them.
import { Kind } from '../document.ts';
import { findLineEnd } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { addProse, MAX_PREAMBLE_LENGTH, MAX_PROSE_RATIO } from './json.ts';
import { PythonScanner } from './python-scanner.ts';
import { TRUNCATION_NOTE } from './truncated-json.ts';

const ROW_LABEL = /^[ \t]{0,8}(?:- )?(?:(?<label>\p{L}{1,12}) {0,6}#?)?(?<number>\d{1,9})[:.)]\s{1,8}(?=[[({])/dgmu;
const OMITTED_ROWS = /\d (?:more|additional|further) (?:rows|records|lines|results)|truncated/i;
const MIN_ROW_COUNT = 3;

/** Adds an Array with an Object for each row, which has the row's number and its `cells` or its `record`. */
export function parseNumberedRows(context: ParserContext): string | undefined {
  const { builder, text } = context;
  if (text.slice(0, MAX_PREAMBLE_LENGTH).search(ROW_LABEL) < 0) return undefined;
  const scanner = new PythonScanner(context);
  let parsedEnd = 0;
  let proseLength = 0;
  let rowCount = 0;
  let previousNumber = Infinity;
  for (const match of text.matchAll(ROW_LABEL)) {
    if (match.index < parsedEnd) continue;
    const { label = 'row', number } = match.groups as { label?: string; number: string };
    const gap = text.slice(parsedEnd, match.index).trim();
    if ((proseLength += gap.length) > MAX_PROSE_RATIO * text.length) return undefined;
    // The numbers restart in the next sheet.
    if (Number(number) <= previousNumber) {
      if (rowCount > 0) builder.close(parsedEnd);
      addProse(context, [parsedEnd, match.index]);
      builder.open(Kind.Array, '', match.index);
    } else if (gap) return undefined;
    const valueStart = match.index + match[0].length;
    const isComplete = builder.tryParse(() => {
      builder.open(Kind.Object, '', match.index);
      builder.add(Kind.Literal, number, ...match.indices!.groups!.number!, builder.internKey(label));
      if (!scanner.scan(valueStart, builder.internKey(text[valueStart] === '{' ? 'record' : 'cells'))) return undefined;
      builder.close(scanner.offset);
      return true;
    });
    if (!isComplete) {
      if (rowCount === 0 || text.slice(findLineEnd(text, valueStart)).search(ROW_LABEL) >= 0) return undefined;
      builder.addNote(TRUNCATION_NOTE);
      break;
    }
    parsedEnd = scanner.offset;
    previousNumber = Number(number);
    rowCount++;
  }
  const trailer = text.slice(parsedEnd);
  if (rowCount < MIN_ROW_COUNT || proseLength + trailer.length > MAX_PROSE_RATIO * text.length) return undefined;
  builder.close(parsedEnd);
  addProse(context, [parsedEnd, text.length]);
  if (OMITTED_ROWS.test(trailer)) builder.addNote(TRUNCATION_NOTE);
  return 'numbered rows';
}
