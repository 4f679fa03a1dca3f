// The optional models that refine lexical ranking. No method rejects or exceeds its timeout: on any failure it
// resolves to undefined, and the engine falls back to the previous stage.

/** The embedding model. */
export interface SemanticScorer {
  /**
   * Returns each passage's similarity to `question`: 1 for the most similar, 0 for those at the baseline, and
   * undefined when none is similar. Accepts thousands of passages, and is faster when given the same array again.
   */
  scorePassages(question: string, passages: string[]): Promise<number[] | undefined>;
}

export interface Candidate {
  id: number;
  text: string;
}

/** A result's schema and samples, small enough for a prompt. Names are spelled as a statement must write them. */
export interface ResultSummary {
  format: string;
  tables: { name: string; rowCount: number; columns: { name: string; type: string; samples: string[] }[] }[];
  headings: string[];
}

/** A caller's statement that did not run. */
export interface FailedStatement {
  sql: string;
  error: string;
}

export interface LlmStatement {
  /** Untrusted: the engine validates it. Unset when the question needs no statement. */
  sql?: string;
  /** Phrases of the question that `sql` does not test. */
  unsettled: string[];
}

/** The LLM operations available during one tool call. */
export interface LlmReranker {
  /** Writes a statement for `question`, or repairs `failedStatement`. */
  writeStatement(
    question: string,
    summary: ResultSummary,
    failedStatement?: FailedStatement,
  ): Promise<LlmStatement | undefined>;
  /** Returns expansion terms. Sends no request when an earlier one of this tool call asked for them. */
  suggestTerms(question: string, getSummary: () => ResultSummary): Promise<string[] | undefined>;
  /** `candidates` are in rank order. Returns the ids that the LLM evaluated, and the relevant ones among them. */
  selectCandidates(
    question: string,
    candidates: Candidate[],
  ): Promise<{ evaluatedIds: number[]; selectedIds: number[] } | undefined>;
}

export interface ModelBackends {
  semanticScorer?: SemanticScorer;
  llmReranker?: LlmReranker;
}
