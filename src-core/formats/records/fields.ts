// The `Key: value` fields of records that are written as lines of text.
import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import type { Lines } from '../lines.ts';
import { type Cell, createCell } from '../tables/records.ts';

export interface Field extends Cell {
  key: string;
}

const MAX_KEY_WORD_COUNT = 5;
const KEY = String.raw`[\p{L}_][\p{L}\p{N}_./#%$()'&@-]{0,40}(?: [\p{L}\p{N}_./#%$()'&@-]{1,20}){0,${MAX_KEY_WORD_COUNT - 1}}`;
const EMOJI = String.raw`(?:\p{Extended_Pictographic}\ufe0f? {0,2})?`;
const BOLD_KEY = String.raw`${EMOJI}\*\*(${KEY})(?:\*\* ?[:：]|[:：]\*\*)`;
const PLAIN_KEY = String.raw`${EMOJI}(${KEY})[ \t]{0,40}(?::(?=[ \t]|$)|：)`;
const FIRST_KEY = new RegExp(String.raw`^\s{0,40}(?:[-*+•] +|\d{1,9}[.)] +)?(?:${BOLD_KEY}|${PLAIN_KEY})`, 'u');
/** A comma separates fields only before a bold key, since a plain value may contain "word, word: word". */
const NEXT_KEY = new RegExp(String.raw`(?:[,;] | [|·•–—-] )${BOLD_KEY}| [|·•] ${PLAIN_KEY}`, 'gu');

/** Returns the fields of `line`, which are none unless it starts with a key. A value runs to the end of the line. */
export function parseFieldLine(lines: Lines, line: number, isSplitKey: (key: string) => boolean): Field[] {
  const text = lines.getText(line);
  const firstKey = FIRST_KEY.exec(text);
  if (!firstKey) return [];
  const offset = lines.getStart(line);
  const nextKeys = /[|·•]|\*\*/.test(text.slice(firstKey[0].length))
    ? [...text.matchAll(NEXT_KEY)].filter((match) => match.index >= firstKey[0].length && isSplitKey(getKey(match)))
    : [];
  return [firstKey, ...nextKeys].map((match, index) => {
    const cell = createCell(
      lines.text,
      offset + match.index + match[0].length,
      offset + (nextKeys[index]?.index ?? text.length),
    );
    return { key: getKey(match), text: cell.text, start: cell.start, end: cell.end };
  });
}

const getKey = (match: RegExpExecArray): string => (match[1] ?? match[2])!;

export function addRecord(builder: DocumentBuilder, fields: Field[], start: number, end: number): void {
  builder.open(Kind.Object, '', start);
  for (const field of fields)
    builder.add(Kind.String, field.text, field.start, field.end, builder.internKey(field.key));
  builder.close(end);
}
