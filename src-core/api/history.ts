import type { Span } from './call.ts';
import type { Decision, Reason } from './decision.ts';
import type { ServerReport, ToolReport } from './engine-service.ts';

/** One logged call. Token counts are estimates. */
export interface Activity {
  /** Increases with each logged call. */
  id: number;
  /** Unix time in milliseconds. */
  time: number;
  server: string;
  tool: string;
  /** Deleted after `retentionDays`. */
  intent?: string;
  decision: Decision;
  reason: Reason;
  /** Tokens that the server sent; 0 for a follow-up read. */
  tokensIn: number;
  /** Tokens that Claude received. */
  tokensOut: number;
  /** Net of the tokens of `intent`, so it can be negative. Excludes tokens over the client's result limit. */
  tokensSaved: number;
  addedMs: number;
  /** Undefined when the call never reached the decision cache. */
  cacheHit?: boolean;
  handle?: string;
  /** Why the LLM request for this call failed. */
  llmFailure?: string;
  /** The kinds of secret that were masked in the result. Undefined when none was. */
  maskedKinds?: string[];
}

export interface ActivityDetail extends Activity {
  /** The text blocks that Claude received. Undefined when the result passed whole, or after `retentionDays`. */
  received?: string[];
  /** The spans of the original that `received` quotes. */
  kept: Span[];
  /** The original can still be read, saved and tried with another intent. */
  originalStored: boolean;
}

export interface ActivityQuery {
  /** The `next` cursor of the previous page. */
  before?: number;
  /** 100 by default, 1,000 at most. */
  limit?: number;
  server?: string;
  /** Text that the server, tool or intent must contain, in any case. */
  search?: string;
  /** Excludes the results that passed whole and unmasked. */
  changedOnly?: boolean;
}

export interface ActivityPage {
  /** Newest first. */
  activities: Activity[];
  /** The cursor for older calls, if there are any. */
  next?: number;
}

/** Unix times in milliseconds. `to` is exclusive, and both bounds are optional. */
export interface Period {
  from?: number;
  to?: number;
}

export interface Usage {
  calls: number;
  /** Calls answered with a view, a table or a page. */
  filteredCalls: number;
  /** Tokens that the servers sent. */
  tokensProcessed: number;
  /** Tokens that Claude received, including follow-up reads. */
  tokensSent: number;
  /** Net of intents, follow-up reads and `definitionTokens`, so it can be negative. */
  tokensSaved: number;
  followUpTokens: number;
  /** What Winnow added to tool definitions. Negative when it made them smaller. */
  definitionTokens: number;
}

export interface Totals extends Usage {
  /** From 0 to 1, of the calls that reached the decision cache. */
  cacheHitRate: number;
  meanAddedMs: number;
}

export interface ServerUsage extends Usage {
  server: string;
}

export interface ToolUsage extends ServerUsage {
  tool: string;
  /** It was filtered, yet its follow-up reads and its `intent` definition cost more than its views saved. */
  costsMoreThanItSaves: boolean;
}

export interface Savings {
  totals: Totals;
  /** `servers` and `tools` are sorted by `tokensProcessed`, descending. */
  servers: ServerUsage[];
  tools: ToolUsage[];
}

export interface SeriesQuery extends Period {
  step: 'hour' | 'day';
}

/** One local hour or day. A series has no gaps, and sums to the totals of the same period. */
export interface SeriesPoint extends Pick<Usage, 'calls' | 'tokensProcessed' | 'tokensSaved'> {
  /** When the hour or day starts. */
  time: number;
}

/** A tool as it was last listed. Records of version 0.1.0 have no token counts. */
export interface ToolRecord extends Pick<ToolReport, 'name' | 'filteredByDefault'> {
  /** The tokens of its definition as the server wrote it. */
  originalTokens?: number;
  /** The tokens of its definition as Winnow lists it when it is not hidden. */
  listedTokens?: number;
  /** The time of its latest logged call. Derived when the servers are listed. */
  lastCalled?: number;
}

/** A server as its relays last reported it. */
export interface ServerRecord {
  server: string;
  /** The last reported state, which is stale if the relay was killed. */
  state: ServerReport['state'];
  client?: string;
  lastSeen: number;
  /** When a real client last started the server. Winnow's connection tests do not count. */
  lastUsed?: number;
  /** Cleared when the server next lists its tools, or recovers from the state `failed`. */
  lastError?: { message: string; time: number };
  tools: ToolRecord[];
}

/** The period over which a tool counts as used, or as used often. */
export const USAGE_PERIOD_DAYS = 30;
export const USAGE_PERIOD_MS = USAGE_PERIOD_DAYS * 86_400_000;
