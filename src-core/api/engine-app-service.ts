import type { Span } from './call.ts';
import type { ServerReport } from './engine-service.ts';
import type {
  Activity,
  ActivityDetail,
  ActivityPage,
  ActivityQuery,
  ServerRecord,
  Period,
  Savings,
  SeriesPoint,
  SeriesQuery,
} from './history.ts';
import type { LlmHealth, LlmSecrets } from './llm.ts';
import type { CsvExport, StatementPreview, TableDescription } from './statement.ts';

export type Secrets = LlmSecrets;

/** A view rendered for the user. It is neither logged nor counted as savings. */
export interface ViewPreview {
  /** The text blocks that Claude would get. */
  blocks: string[];
  kept: Span[];
  /** The original's handle, for `readOriginal`. */
  handle: string;
  intent: string;
  tokensIn: number;
  tokensOut: number;
  ms: number;
  /** Why the LLM request failed. */
  llmFailure?: string;
}

export interface OriginalSlice extends Span {
  text: string;
  /** The length of the whole original, in UTF-16 code units. */
  length: number;
}

export interface StorageUsage {
  originals: number;
  originalBytes: number;
  historyBytes: number;
}

export type EngineEvent =
  | { type: 'call'; activity: Activity }
  /** A server started, listed its tools or ended. A listing also changes the savings. */
  | { type: 'server'; server: ServerRecord }
  /** The LLM failed, entered its cooldown or recovered. */
  | { type: 'llm'; health: LlmHealth }
  | { type: 'model'; status: ModelStatus }
  | { type: 'deleted' };

/**
 * The engine methods that the app calls. Each takes at most one JSON value and returns one, so that it can be called
 * across processes. Those that take a handle reject with the code `unknown-handle` when its original does not exist.
 */
export interface EngineAppService {
  getSavings(period: Period): Promise<Savings>;
  getSeries(query: SeriesQuery): Promise<SeriesPoint[]>;
  /** Net tokens saved since local midnight. */
  getTokensSavedToday(): Promise<number>;
  listActivity(query: ActivityQuery): Promise<ActivityPage>;
  getActivityDetail(request: { id: number }): Promise<ActivityDetail | null>;
  listServers(): Promise<ServerRecord[]>;
  /** Returns the whole original by default. The range grows by one code unit where it would split a surrogate pair. */
  readOriginal(request: { handle: string; start?: number; end?: number }): Promise<OriginalSlice>;
  /** Writes the original to `path` as UTF-8. */
  saveOriginal(request: { handle: string; path: string }): Promise<void>;
  /** The table `result` comes first. */
  listTables(request: { handle: string }): Promise<TableDescription[]>;
  runStatement(request: { handle: string; sql: string }): Promise<StatementPreview>;
  /** Runs `sql` and writes its output to `path`. */
  saveCsv(request: { handle: string; sql: string; path: string }): Promise<CsvExport>;
  tryIntent(request: { handle: string; intent: string }): Promise<ViewPreview>;
  /** Filters the built-in sample with the current settings, by default for the first of `SAMPLE_INTENTS`. */
  filterSample(request: { intent?: string }): Promise<ViewPreview>;
  /** Replaces all secrets. They are held in memory only. Until the first call, keys come from the environment. */
  setSecrets(secrets: Secrets): Promise<void>;
  getLlmHealth(): Promise<LlmHealth>;
  /** Closes the circuit breaker of a failing LLM, so that the next call uses it again. */
  resetLlmHealth(): Promise<void>;
  getModelStatus(): Promise<ModelStatus>;
  /**
   * Downloads the embedded model if it is missing, and loads it; otherwise that happens when a call first needs it.
   * With `retry`, ignores the backoff after an earlier failure.
   */
  prepareModel(options: { retry?: boolean }): Promise<ModelStatus>;
  getStorageUsage(): Promise<StorageUsage>;
  /** `results` are the originals and what Claude received; `history` is the log of calls and the savings. */
  deleteStored(request: { results: boolean; history: boolean }): Promise<void>;
}

/** Questions that the built-in sample, a list of support tickets, can answer. */
export const SAMPLE_INTENTS = [
  'Why was a customer charged twice? | duplicate payment refund invoice billing',
  'How many tickets have priority urgent? | priority urgent count',
  'Which ticket mentions an expired certificate? | TLS SSL certificate expired',
] as const;

/** A bridge that is connected to the app. A client may run several for one server. */
export interface AttachedBridge {
  pid: number;
  /** The bridge's Winnow version. */
  version: string;
  /** False when the RPC protocols differ. Results then pass whole until the client restarts. */
  compatible: boolean;
  /** Unix time in milliseconds. */
  attachedAt: number;
  /** The bridge's reports, merged. */
  report: ServerReport;
}

/** The state of the embedded model. Until it is `ready`, passages are ranked lexically. */
export type ModelStatus = { model: string; directory: string } & (
  | { state: 'off' }
  /** Not on disk and not downloading. `offline` is true when HF_HUB_OFFLINE forbids the download. */
  | { state: 'absent'; offline: boolean }
  | { state: 'downloading'; receivedBytes: number; totalBytes: number }
  | { state: 'loading' }
  | { state: 'ready' }
  /** `retryAt`, a Unix time in milliseconds, is the earliest time for another download. */
  | { state: 'failed'; error: string; retryAt?: number }
);
