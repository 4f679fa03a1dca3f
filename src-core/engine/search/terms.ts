// Converts a question and its expansion terms into weighted search terms.
import { stemWord, UNSPACED_SCRIPT_PATTERN } from '../../common/text.ts';
import { GENERIC_WORDS, STOP_WORDS, splitWords } from '../../common/words.ts';
import {
  EXPANSION_TERM_WEIGHT,
  GENERIC_TERM_WEIGHT,
  HYPHENATED_SUBWORD_WEIGHT,
  IDENTIFIER_WEIGHT,
  PARTIAL_BIGRAM_WEIGHT,
  PHRASE_WEIGHT,
  PROPER_NAME_WEIGHT,
  REPEATED_TERM_BONUS,
  SUBWORD_WEIGHT,
} from './weights.ts';

/**
 * - `word` matches by its stem.
 * - `identifier` matches by `pattern`, and is specific enough to identify a record: `ORD-1042`, `display_name`.
 * - `literal` matches by `pattern`, and is any other token: "read-only", "12", a bigram of an unspaced script.
 * - `phrase` matches where the two terms of `pair` are adjacent.
 */
export type TermKind = 'word' | 'identifier' | 'literal' | 'phrase';

export interface Term {
  id: number;
  /** The spelling in the intent. */
  text: string;
  kind: TermKind;
  stem: string;
  pattern?: string;
  pair?: [number, number];
  weight: number;
  /** The offset in the question, or -1 for an expansion term. */
  offset: number;
  /** The term occurs only as a part of a longer token. */
  isSubword: boolean;
}

type TokenTerm = Omit<Term, 'id' | 'offset'>;

/** How the intent uses a token. A `generic` token names the records rather than their content. */
type TokenRole = 'plain' | 'properName' | 'generic';

const ROLE_WEIGHTS: Record<TokenRole, number> = {
  plain: 1,
  properName: PROPER_NAME_WEIGHT,
  generic: GENERIC_TERM_WEIGHT,
};

/** These bound the cost of a scan, whatever the length of the intent. */
const MAX_TERM_COUNT = 160;
const MAX_TOKEN_LENGTH = 200;
/** The number of characters before a token that determine its role. */
const LOOKBEHIND_LENGTH = 30;

/** In "which releases fix it" the plural names the records, not something in them. */
const SUBJECT_PREFIX_PATTERN = /\b(?:which|(?:of|list) (?:the|these))\s+$/i;
const TOKEN_PATTERN =
  /[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+|[^\s,;!?"“”‘`()<>{}|\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+/g;
const SURROUNDING_PUNCTUATION_PATTERN = /^[^\p{L}\p{N}]+|(?:['’]s)?[^\p{L}\p{N}\p{M}+#]*$/gu;
/** The boundaries between the words of an identifier, where a document may use another separator. */
export const SUBWORD_BOUNDARY_PATTERN = /(?<=\p{L})[-_](?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/gu;
let segmenter: Intl.Segmenter | undefined;

export const isExpansionTerm = ({ offset }: Pick<Term, 'offset'>): boolean => offset < 0;

/** Equal for equivalent terms: an identifier and a literal with the same pattern match the same text. */
export const getTermKey = ({ pattern, kind, stem }: TokenTerm): string => `${pattern ? 'pattern' : kind} ${stem}`;

export function extractTerms(question: string, expansionTerms: string): Term[] {
  const terms = new Map<string, Term>();
  for (const [source, isExpansion] of [
    [question, false],
    [expansionTerms, true],
  ] as const) {
    const sourceWeight = isExpansion ? EXPANSION_TERM_WEIGHT : 1;
    let previous: Term | undefined;
    for (const { 0: token, index } of source.normalize('NFC').matchAll(TOKEN_PATTERN)) {
      const offset = isExpansion ? -1 : index;
      const role = inferTokenRole(
        token,
        isExpansion ? '' : source.slice(Math.max(0, index - LOOKBEHIND_LENGTH), index),
      );
      const added = createTokenTerms(token, sourceWeight * ROLE_WEIGHTS[role], role, isExpansion).map((term) =>
        addTerm(terms, { ...term, offset }),
      );
      const current = UNSPACED_SCRIPT_PATTERN.test(token) ? undefined : added[0];
      if (current && previous && current !== previous) {
        addTerm(terms, {
          text: `${previous.text} ${current.text}`,
          stem: `${previous.stem} ${current.stem}`,
          kind: 'phrase',
          pair: [previous.id, current.id],
          weight: sourceWeight * PHRASE_WEIGHT,
          offset: Math.min(offset, previous.offset),
          isSubword: false,
        });
      }
      previous = current;
    }
  }
  return [...terms.values()];
}

/** Adds `term`, or merges it into an equivalent one. Returns undefined when `MAX_TERM_COUNT` is reached. */
function addTerm(terms: Map<string, Term>, term: Omit<Term, 'id'>): Term | undefined {
  const key = getTermKey(term);
  const existing = terms.get(key);
  if (existing) {
    const isRepeatedAsExpansion = !isExpansionTerm(existing) && isExpansionTerm(term);
    const bonus = isRepeatedAsExpansion && !term.isSubword ? REPEATED_TERM_BONUS : 0;
    existing.weight = Math.max(existing.weight, term.weight) + bonus;
    existing.isSubword &&= term.isSubword;
    if (term.kind === 'identifier' && !isRepeatedAsExpansion) existing.kind = term.kind;
  } else if (terms.size < MAX_TERM_COUNT) terms.set(key, { ...term, id: terms.size });
  return terms.get(key);
}

function inferTokenRole(token: string, precedingText: string): TokenRole {
  if (/^\p{Lu}\p{L}/u.test(token) && /[^\s.?!:][^\S\n]+$/.test(precedingText)) return 'properName';
  const isGeneric =
    GENERIC_WORDS.has(token.toLowerCase().replace(/s?\W*$/, '')) ||
    /^entries/i.test(token) ||
    (SUBJECT_PREFIX_PATTERN.test(precedingText) && token.endsWith('s'));
  return isGeneric ? 'generic' : 'plain';
}

const OPTIONAL_SEPARATOR = '[-_ ]?';

/** Creates a term that matches `segments` in order, with an optional separator between them. */
const createPatternTerm = (
  kind: 'identifier' | 'literal',
  text: string,
  segments: string[],
  weight: number,
): TokenTerm => ({
  text,
  kind,
  stem: segments.join(OPTIONAL_SEPARATOR).toLowerCase(),
  pattern: segments.map((segment) => RegExp.escape(segment)).join(OPTIONAL_SEPARATOR),
  weight,
  isSubword: false,
});

const createWordTerm = (text: string, weight: number, isSubword: boolean): TokenTerm => ({
  text,
  kind: 'word',
  stem: stemWord(text.toLowerCase()),
  weight,
  isSubword,
});

/** Returns the term for the whole token, followed by those for its subwords. */
function createTokenTerms(token: string, weight: number, role: TokenRole, isExpansion: boolean): TokenTerm[] {
  if (UNSPACED_SCRIPT_PATTERN.test(token)) return createBigramTerms(token, weight);
  const isSignedInteger = /^[-+]\d+$/.test(token);
  const text = isSignedInteger ? token : token.replace(SURROUNDING_PUNCTUATION_PATTERN, '').slice(0, MAX_TOKEN_LENGTH);
  const words = splitWords(text);
  if (words.length === 0 || /^\p{L}+['’]\p{L}{1,2}$/u.test(text)) return [];
  if (words.length === 1 && /^[\p{L}\p{M}]+$/u.test(text)) {
    // An upper-case stop word is a name, as in "the US".
    const isName = role === 'properName' || ((text.length > 1 || isExpansion) && text === text.toUpperCase());
    return STOP_WORDS.has(words[0]!) && !isName ? [] : [createWordTerm(text, weight, false)];
  }

  // `display_name` also matches `displayName` and "display name".
  const segments = text.split(SUBWORD_BOUNDARY_PATTERN);
  const isProse = /^\p{L}\p{Ll}*(-\p{Ll}+)+$/u.test(text) || /^\W?\d{1,2}$/.test(text);
  const kind = isProse || role === 'generic' ? 'literal' : 'identifier';
  const isHash = /\d[a-f]+\d/i.test(text);
  const subwords = isHash ? [] : words.filter((word) => word.length > 1 && !/^\d/.test(word) && !STOP_WORDS.has(word));
  const subwordWeight = weight * (isProse ? HYPHENATED_SUBWORD_WEIGHT : SUBWORD_WEIGHT);
  return [
    createPatternTerm(kind, text, segments, weight * (isProse ? 1 : IDENTIFIER_WEIGHT)),
    ...subwords.map((subword) => createWordTerm(subword, subwordWeight, true)),
  ];
}

/** Uses character bigrams, since the document may segment its words differently from the question. */
function createBigramTerms(token: string, weight: number): TokenTerm[] {
  segmenter ??= new Intl.Segmenter(undefined, { granularity: 'word' });
  const segments = Array.from(segmenter.segment(token), ({ segment }) => (STOP_WORDS.has(segment) ? ' ' : segment));
  // A Thai or Lao character is a letter rather than a morpheme, so its bigrams would match almost everywhere.
  if (/[\u0e00-\u0eff]/.test(token))
    return segments
      .filter(({ length }) => length > 1)
      .map((word) => createPatternTerm('literal', word, [word], weight));
  return segments
    .join('')
    .split(' ')
    .flatMap((run) => {
      if (run.length === 1) return [createPatternTerm('literal', run, [run], weight * SUBWORD_WEIGHT)];
      return Array.from({ length: Math.max(0, run.length - 1) }, (_, index) => {
        const bigram = run.slice(index, index + 2);
        const word = run.length === 2 ? run : segments.find((segment) => segment.includes(bigram));
        const share = word ? 1 / (word.length - 1) : PARTIAL_BIGRAM_WEIGHT;
        return createPatternTerm('literal', bigram, [bigram], weight * share);
      });
    });
}
