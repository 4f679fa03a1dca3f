// The fractional weights and thresholds that decide what a view contains. They were tuned together, so measure a
// change to any of them with the benchmark.

/** Limits on the size of a view, as fractions of its token budget. */
export const BUDGET_SHARE = {
  statement: 0.85,
  /** When the intent has several needs, the others must get their view too. */
  statementAmongNeeds: 0.6,
  allRows: 0.8,
  pinned: 0.5,
  /** A truncated cursor is unusable, so cursors have a higher limit than other pinned values. */
  cursor: 0.7,
  notice: 0.5,
  envelope: 0.25,
} as const;

/** Fractions of the token budget that a step may add to the tokens already used. */
export const BUDGET_INCREMENT = {
  recordErrors: 0.2,
  /** The best matches, which precede the outliers and the overview. */
  firstMatches: 0.3,
  outliers: 0.15,
  extremes: 0.3,
  fileList: 0.45,
  outline: 0.15,
  overview: 0.35,
  /** Search matches after a statement's rows, in case the statement missed. */
  besideStatement: 0.15,
  besideInferredStatement: 0.3,
  llmMatches: 0.3,
} as const;

/** Priorities are relative to that of the best match, which has 1. */
export const MATCH = {
  /** A view omits what has a lower priority, even when budget remains. */
  minPriority: 0.1,
  minPriorityWhenCertain: 0.33,
  /** Target lengths in characters: for a match at first, for its second form, and for the best matches at last. */
  briefRowLength: 140,
  briefTextLength: 550,
  mediumLength: 900,
  fullLength: 1700,
  /** Each longer form multiplies the priority by this. */
  textLengthDiscount: 0.8,
  rowLengthDiscount: 0.7,
  /** The number of best matches that also show values which the question does not refer to. */
  detailedRowCount: 8,
  detailedMessageCount: 1,
  /** The number of best messages that show their id and time, unless the question is about time. */
  identifiedMessageCount: 8,
} as const;

/** The priority of the context of a match, as a factor of the match's priority. */
export const CONTEXT = {
  following: 0.4,
  preceding: 0.3,
  /** The distance, in characters, over which those factors decay by a factor of e. */
  decayLength: 600,
  /** For the first passage under a matching heading. */
  body: 0.9,
  bodyDecayLength: 2500,
  /** For the other passages of a short section. */
  shortSection: 0.5,
  reply: 0.7,
  /** In characters. */
  targetLength: 550,
  /** Priorities from several matches combine as a p-norm with this exponent. */
  normExponent: 3,
} as const;

/** Cumulative fractions of the tokens available to an overview. */
export const OVERVIEW_SHARE = {
  listSizes: 0.2,
  categories: 0.3,
  listAncestors: 0.3,
  sampleRecord: 0.4,
  outline: 0.8,
} as const;

/** Above this fraction of failed records, errors may be the ordinary content of a list. */
export const MAX_INCIDENTAL_ERROR_RATIO = 0.5;

export const COLUMN = {
  /** The fraction of records that must have a field for it to be a column or a category. */
  minPresence: 0.5,
  minFillRatio: 0.1,
  minMentionScore: 0.7,
  /** A weaker mention qualifies above this value when no other field matches the same word better. */
  minNearestMention: 0.3,
  depthPenalty: 0.15,
} as const;

/** How strongly the question refers to a field. */
export const FIELD_MENTION = {
  depthPenalty: 0.1,
  /** A field more than `tieMargin` below another of the same name is scaled by `outrankedFactor`. */
  tieMargin: 0.05,
  outrankedFactor: 0.45,
  /** The fraction of a parent's score that its children inherit. */
  inheritance: 0.85,
  wideObjectInheritance: 0.5,
} as const;

/** The priority of one value within its record. */
export const LEAF = {
  matchWeight: 0.9,
  mentionWeight: 0.8,
  proximityWeight: 0.6,
  basePriority: 0.1,
  shortTopLevelPriority: 0.3,
  opaqueFactor: 0.1,
  /** A link counts as a match only when it outscores every other value by this factor. */
  linkMargin: 1.5,
  /** Match scores are divided by at least this fraction of the highest term weight. */
  normalizationFloor: 0.3,
  matchFactorWithRequired: 0.6,
  /** The relevance of a list item without a match, when a sibling has one. */
  minItemRelevance: 0.3,
} as const;

export const ROW = {
  /** The lowest leaf priority that a row includes, by level of detail. */
  minPriorityFull: 0.02,
  minPriorityMedium: 0.25,
  minPriorityBrief: 0.45,
  /** The same for a value that is longer than the row's remaining length. */
  minLongValuePriority: 0.25,
  minLongValuePriorityCompact: 0.8,
  maxValueShare: 0.8,
} as const;

export const EXCERPT = {
  /** A sentence needs this fraction of the best sentence's score. */
  minSentenceScore: 0.25,
  /** A gap marker costs as much as a few words, so a text within this factor of the target length stays whole. */
  lengthTolerance: 1.25,
  /** The length of a page element's row, as a multiple of the target length. */
  maxRowLengthFactor: 1.5,
  /** One descendant gets at most the target length divided by this. */
  minDescendantDivisor: 1.5,
  /** A log parameter with more distinct values per entry than this is an identifier, and is not listed. */
  maxDistinctRatio: 0.5,
} as const;
