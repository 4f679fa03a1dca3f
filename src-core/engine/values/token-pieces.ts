// Splits text into the pieces that `o200k_base` encodes separately. With Unicode classes, its pattern takes 20 ms to
// compile and most of the time of a count. So each non-ASCII character is first replaced by a substitute of its class.
import {
  UNICODE_16_LETTER_RANGES,
  UNICODE_16_NUMBER_RANGES,
  UNICODE_16_O200K_LOWER_RANGES,
  UNICODE_16_O200K_UPPER_RANGES,
} from 'gpt-tokenizer/encodingParams/unicode16Data';

const CASELESS_LETTER = 'ª';
const MARK = '¨';
const LETTER = `A-Za-z${CASELESS_LETTER}`;
const UPPER = `[A-Z${CASELESS_LETTER}${MARK}]`;
const LOWER = `[a-z${CASELESS_LETTER}${MARK}]`;
const CONTRACTION = "(?:'(?:[sSdDmMtT]|[lL][lL]|[vVrR][eE]))?";
const PIECE_PATTERN = new RegExp(
  [
    String.raw`[^\r\n${LETTER}\d]?${UPPER}*${LOWER}+${CONTRACTION}`,
    String.raw`[^\r\n${LETTER}\d]?${UPPER}+${LOWER}*${CONTRACTION}`,
    String.raw`\d{1,3}| ?[^\s${LETTER}\d]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  ].join('|'),
  'y',
);
const NON_ASCII_PATTERN = /[\ud800-\udbff][\udc00-\udfff]|[\x80-\uffff]/g;

const createClassPattern = (ranges: string): RegExp => new RegExp(`[${ranges}]`, 'u');
const UPPER_PATTERN = createClassPattern(UNICODE_16_O200K_UPPER_RANGES);
const LOWER_PATTERN = createClassPattern(UNICODE_16_O200K_LOWER_RANGES);
const LETTER_PATTERN = createClassPattern(UNICODE_16_LETTER_RANGES);
const NUMBER_PATTERN = createClassPattern(UNICODE_16_NUMBER_RANGES);

function computeSubstitute(character: string): string {
  // A long s ends a contraction as an s does.
  if (character === 'ſ') return 's';
  const [isUpper, isLower] = [UPPER_PATTERN.test(character), LOWER_PATTERN.test(character)];
  if (isUpper && isLower) return LETTER_PATTERN.test(character) ? CASELESS_LETTER : MARK;
  if (isUpper || isLower) return isUpper ? 'A' : 'a';
  if (NUMBER_PATTERN.test(character)) return '0';
  return /\p{White_Space}/u.test(character) ? '\t' : '#';
}

const substitutes = new Map<string, string>();
const getSubstitute = (character: string): string => substitutes.getOrInsertComputed(character, computeSubstitute);

/** Returns the sum of `measure` over the pieces of `text`. */
export function sumOverPieces(text: string, measure: (piece: string) => number): number {
  const substituted = text.replace(NON_ASCII_PATTERN, getSubstitute);
  const hasSurrogatePairs = substituted.length < text.length;
  let sum = 0;
  for (let index = 0, start = 0; index < substituted.length; index = PIECE_PATTERN.lastIndex) {
    PIECE_PATTERN.lastIndex = index;
    PIECE_PATTERN.test(substituted);
    let end = start + PIECE_PATTERN.lastIndex - index;
    if (hasSurrogatePairs)
      for (let offset = start; offset < end; offset++) if (text.codePointAt(offset)! > 0xff_ff) end++;
    sum += measure(text.slice(start, end));
    start = end;
  }
  return sum;
}
