// The tuned weights of search. Limits that only bound cost are declared next to the code that they bound.

// Term weights, relative to a plain word of the question.

export const EXPANSION_TERM_WEIGHT = 0.7;
/** Added to a term of the question each time that an expansion term repeats it. */
export const REPEATED_TERM_BONUS = 0.1;
export const IDENTIFIER_WEIGHT = 1.6;
export const PROPER_NAME_WEIGHT = 1.25;
/** A word that names the records rather than their content, such as "entries". */
export const GENERIC_TERM_WEIGHT = 0.45;
/** Two adjacent terms, in addition to the weight of each. */
export const PHRASE_WEIGHT = 0.5;
/** A part of an identifier, such as "display" in `display_name`, or a single character of an unspaced script. */
export const SUBWORD_WEIGHT = 0.35;
/** A part of a hyphenated word, such as "read" in "read-only". */
export const HYPHENATED_SUBWORD_WEIGHT = 0.84;
/** A bigram of an unspaced script that spans two words. The bigrams within a word share that word's weight. */
export const PARTIAL_BIGRAM_WEIGHT = 0.4;

// Hit strengths, relative to a stem match.

/** A longer word that starts with the term. */
export const PREFIX_MATCH_STRENGTH = 0.5;
/** A hit inside the value of a URL field. */
export const LINK_HIT_STRENGTH = 0.3;
/** Weaker hits, such as one in each URL of a record, do not add up: the term frequency is their maximum. */
export const MIN_ADDITIVE_STRENGTH = 0.5;

/** A term with a lower IDF, which occurs in about one unit of seven, is common. */
export const MIN_SPECIFIC_IDF = 2;

export const BM25 = {
  /** Term-frequency saturation. */
  k1: 0.9,
  /** Length normalization. */
  b: 0.6,
  /** A unit shorter than the mean length divided by this gains nothing from being shorter still. */
  minLengthDivisor: 3,
} as const;

/** The term frequency that a hit outside a unit adds to it. */
export const WINDOW = {
  /** For a hit in an adjacent passage, message or log entry. */
  neighborWeight: 0.2,
  /** The distance, in characters, over which `neighborWeight` decays by a factor of e. */
  decayLength: 400,
  maxDistance: 1200,
} as const;

/** Discounts for repeating what earlier matches contain. */
export const DIVERSITY = {
  /** Among several needs, the score of a need's nth match is divided by n to this power. */
  needExponent: 0.15,
  /** The factor for a text whose word pairs all occur in earlier matches. */
  minNoveltyFactor: 0.1,
  /** Applied to the fraction of such pairs, so that a few common phrases cost little. */
  noveltyExponent: 2,
  /** The score of the embedding model's best match, relative to that of a need. */
  semanticWeight: 0.85,
  /** The same for the best match of a rare term. */
  rareTermWeight: 0.7,
} as const;

/** When the best match is taken for the answer. Coverage is the fraction of the question's terms that it contains. */
export const CERTAINTY = {
  minCoverage: 0.8,
  minCoverageWithIdentifier: 0.5,
  maxRunnerUpRatio: 0.65,
} as const;

/** Fusion of lexical and semantic scores. */
export const FUSION = {
  /** The model runs when no match has this fraction of the question's terms. */
  maxCoverage: 0.7,
  /** The weight of lexical scores is the minimum, plus the coverage weight times the term coverage. */
  minLexicalWeight: 0.3,
  coverageWeight: 1,
  /** The factor applied to a chunk's score for each earlier occurrence of the same text. */
  repeatedChunkDecay: 0.7,
} as const;

/** Scores of a field name against the intent, relative to an exact match with a word of the question. */
export const FIELD_WEIGHTS = {
  /** An exact match with an identifier, literal or phrase of the question. */
  exactCompound: 1.2,
  expansionTerm: 0.75,
  /** Added to `expansionTerm` when an expansion term matches the whole name. */
  exactExpansionBonus: 0.1,
  /** The question's score is divided by this and added to such a match. */
  questionScoreDivisor: 3,
  subword: 0.4,
  synonym: 0.9,
  /** A shared prefix or suffix, or an abbreviation. */
  partialWord: 0.6,
  /** The importance of a filler or stop word within a name. */
  fillerWord: 0.25,
  /** A name matched word by word scores `wordByWord * matchedRatio ** matchedRatioExponent`. */
  wordByWord: 0.9,
  matchedRatioExponent: 1.3,
  /** The weight of the score inherited from ancestor keys, and its decay per level. */
  ancestor: 0.45,
  ancestorDecay: 0.6,
} as const;
