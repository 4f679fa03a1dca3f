// Finds an intent's terms in one pass over the text. An inverted index would cost more than it saves for a single query.
import { addPrefix, createPrefilter, findCandidateOffsets } from '../../common/prefilter.ts';
import { addNfdAlternatives, stemWord, UNSPACED_SCRIPT_PATTERN } from '../../common/text.ts';
import { SUBWORD_BOUNDARY_PATTERN, type Term } from './terms.ts';
import { PREFIX_MATCH_STRENGTH } from './weights.ts';

/** `strength` is 1 for a stem or literal match, and less for a prefix match. */
export type MatchListener = (start: number, end: number, term: number, strength: number) => void;
export type Scanner = (text: string, onMatch: MatchListener) => void;

const [OTHER, LOWER, UPPER, DIGIT] = [0, 1, 2, 3];
const UNKNOWN = 255;
const characterClasses = new Uint8Array(0x10000).fill(UNKNOWN);

function getCharacterClass(text: string, offset: number): number {
  if (offset < 0 || offset >= text.length) return OTHER;
  const code = text.charCodeAt(offset);
  if (characterClasses[code] === UNKNOWN) {
    const character = text[offset]!;
    const isLetter = /[\p{L}\p{M}]/u.test(character) && !UNSPACED_SCRIPT_PATTERN.test(character);
    characterClasses[code] = /\d/.test(character)
      ? DIGIT
      : !isLetter
        ? OTHER
        : /\p{Lu}/u.test(character)
          ? UPPER
          : LOWER;
  }
  return characterClasses[code]!;
}

/** True between two words, also inside `camelCase`, `HTTPServer` and `amd64`. */
function isWordBoundary(text: string, offset: number): boolean {
  const before = getCharacterClass(text, offset - 1);
  const after = getCharacterClass(text, offset);
  if (before === OTHER || after === OTHER) return true;
  if (before === UPPER && after === UPPER) {
    const isPlural = text[offset + 1] === 's' && getCharacterClass(text, offset + 2) !== LOWER;
    return getCharacterClass(text, offset + 1) === LOWER && !isPlural;
  }
  return before !== after && !(before === UPPER && after === LOWER);
}

const MAX_WORD_LENGTH = 40;
const MIN_PREFIX_LENGTH = 4;
/** The maximum number of characters between the two terms of a phrase. */
const MAX_PHRASE_GAP = 3;

/** Returns the prefix shared by every inflection of the term. */
export function getInflectionPrefix({ text, stem }: Term): string {
  const word = text.toLowerCase();
  let length = 0;
  while (length < stem.length && stem[length] === word[length]) length++;
  const prefix = word.slice(0, length);
  // "policy" and "policies" differ at the last letter of the stem.
  return prefix.length > MIN_PREFIX_LENGTH ? prefix.replace(/[iy]$/, '') : prefix;
}

/** Words use the low bits of a prefilter mask, and literals the high bits. */
const BITS_PER_KIND = 15;
const WORD_MASK = 2 ** BITS_PER_KIND - 1;

/** A term that a word in the text matches, with the strength of the match. */
export interface TermMatch {
  term: number;
  strength: number;
}

export function createScanner(terms: Term[]): Scanner {
  const prefilter = createPrefilter();
  const words = terms
    .filter(({ kind }) => kind === 'word')
    .map((term, index) => {
      const prefix = getInflectionPrefix(term);
      // Uses the original case, since "İ" in lower case is two characters.
      addPrefix(prefilter, term.text.slice(0, prefix.length), 1 << (index % BITS_PER_KIND));
      // The stem "make" ends in a letter that "making" lacks.
      return { term, prefix, root: prefix.replace(/e$/, '') };
    });
  const literals: { id: number; bit: number; pattern: RegExp }[] = [];
  const phrases = new Map<number, number>();
  for (const { id, text, pattern, pair } of terms) {
    if (pair) phrases.set(pair[0] * terms.length + pair[1], id);
    if (!pattern) continue;
    const bit = 1 << (BITS_PER_KIND + (literals.length % BITS_PER_KIND));
    literals.push({ id, bit, pattern: new RegExp(addNfdAlternatives(pattern), 'iy') });
    addPrefix(prefilter, text.split(SUBWORD_BOUNDARY_PATTERN, 1)[0]!, bit);
  }
  if (words.length + literals.length === 0) return () => {};

  const matchesByWord = new Map<string, TermMatch[]>();
  const matchWord = (rawWord: string): TermMatch[] => {
    const word = rawWord.toLowerCase().normalize();
    const candidates = words.filter(({ root }) => word.startsWith(root));
    const stem = candidates.length > 0 ? stemWord(word) : '';
    const termMatches = candidates.flatMap(({ term, prefix }) => {
      if (term.stem === stem || term.text.toLowerCase() === word) return [{ term: term.id, strength: 1 }];
      return prefix.length >= MIN_PREFIX_LENGTH && word.startsWith(prefix)
        ? [{ term: term.id, strength: PREFIX_MATCH_STRENGTH }]
        : [];
    });
    matchesByWord.set(rawWord, termMatches);
    return termMatches;
  };

  return (text, onMatch) => {
    let lastTerm = -1;
    let lastStart = 0;
    let lastEnd = 0;
    const emitMatch = (start: number, end: number, term: number, strength: number): void => {
      onMatch(start, end, term, strength);
      if (start < lastEnd) return;
      const phrase =
        lastTerm >= 0 && start - lastEnd <= MAX_PHRASE_GAP ? phrases.get(lastTerm * terms.length + term) : undefined;
      if (phrase !== undefined && !text.slice(lastStart, start).includes('\n\n')) onMatch(start, end, phrase, strength);
      lastTerm = term;
      lastStart = start;
      lastEnd = end;
    };

    findCandidateOffsets(prefilter, text, (start, mask) => {
      if (!isWordBoundary(text, start)) return;
      if (mask > WORD_MASK) {
        for (const { id, bit, pattern } of literals) {
          if ((mask & bit) === 0) continue;
          pattern.lastIndex = start;
          if (pattern.test(text) && isWholeLiteral(text, start, pattern.lastIndex))
            emitMatch(start, pattern.lastIndex, id, 1);
        }
      }
      if (
        (mask & WORD_MASK) === 0 ||
        getCharacterClass(text, start) === OTHER ||
        getCharacterClass(text, start) === DIGIT
      )
        return;
      let end = start + 1;
      while (end - start < MAX_WORD_LENGTH && !isWordBoundary(text, end)) end++;
      const word = text.slice(start, end);
      for (const { term, strength } of matchesByWord.get(word) ?? matchWord(word))
        emitMatch(start, end, term, strength);
    });
  };
}

/** Rejects partial matches of a literal: "3.4" in "3.45", and "12" in "0.12" or "a12f". */
function isWholeLiteral(text: string, start: number, end: number): boolean {
  if (!isWordBoundary(text, end)) return text[end] === 's' && isWordBoundary(text, end + 1);
  if (getCharacterClass(text, start) !== DIGIT) return true;
  const isInsideId = getCharacterClass(text, start - 1) === LOWER && text[start - 1] !== 'v';
  return !isInsideId && !(text[start - 1] === '.' && getCharacterClass(text, start - 2) === DIGIT);
}
