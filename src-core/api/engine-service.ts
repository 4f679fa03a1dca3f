import type { JsonObject } from '../common/json.ts';
import type { Span, ToolCall } from './call.ts';
import type { Decision, Reason } from './decision.ts';

/** An id-like member of the object that a result consists of, such as `uid`. */
export interface StatedId {
  key: string;
  value: string;
}

/** Describes a view, table or page for the write guard. */
export interface PartialResult {
  /** `records` is mostly one list, which may be a document or a listing. `other` is a log or a page snapshot. */
  kind: 'document' | 'records' | 'other';
  statedIds: StatedId[];
  /** The length of the original's text. */
  textLength: number;
  shownSpans: Span[];
}

export type FilterReply =
  | {
      decision: 'whole';
      /** Set when the result has no text, or the engine found that the client shows all of it. */
      isWithinLimit?: true;
    }
  | {
      decision: 'view' | 'table' | 'page';
      /** The whole JSON-RPC line to send in place of the server's, without a line end. */
      line: string;
      handle: string;
      partial: PartialResult;
    };

export interface QueryReply {
  /** The text blocks of the tool result. */
  blocks: string[];
  isError: boolean;
  /** Set when the reply is an exact page. */
  page?: { number: number; of: number };
  /** The parts of the original that the reply shows, for the write guard. */
  shown?: { handle: string; spans: Span[] };
}

/** A call that the relay answered without the engine. */
export interface CallReport {
  /** In milliseconds since 1970. */
  time: number;
  server: string;
  tool: string;
  intent?: string;
  decision: Extract<Decision, 'whole' | 'stopped' | 'query'>;
  reason: Reason;
  /** The length of the result's text, from which its tokens are estimated. */
  characters: number;
  /** The length of what Winnow appended to a result that passed whole. */
  appendedCharacters?: number;
  /** The kinds of secret that were masked in the result. */
  maskedKinds?: string[];
  addedMs: number;
}

/** The definitions are sent as text, since only the engine loads the tokenizer. */
export interface ToolReport {
  name: string;
  filteredByDefault: boolean;
  isHidden: boolean;
  /** The name, description and input schema as the server wrote them. Empty for `winnow_query`. */
  originalDefinition: string;
  /** The same as Winnow lists them, or would list them if the tool were not hidden. */
  listedDefinition: string;
}

/** A server's state, as its relay sees it. */
export interface ServerReport {
  server: string;
  /** A remote server is `sign-in-needed` or `failed` while its relay keeps running. */
  state: 'starting' | 'running' | 'sign-in-needed' | 'failed' | 'ended';
  /** The client's `clientInfo.name`. */
  client?: string;
  error?: string;
  /** Sent once the tool list is known. */
  tools?: ToolReport[];
}

/** The interface that a relay uses, for both the app's engine and its own child process. */
export interface EngineService {
  /**
   * Sent as a call starts, if it needs an LLM call or the SQL process, so that those start while the server works.
   * With `mayNarrow`, the relay waits for the optional arguments to add, if any.
   */
  callStarted(
    request: { callId: string; call: ToolCall; mayNarrow: boolean },
    signal: AbortSignal,
  ): Promise<{ narrowing?: JsonObject }>;
  /** `line` is the server's reply, unparsed. `receivedAt` is when the relay received it, in milliseconds since 1970. */
  filter(
    request: { callId: string; call: ToolCall; receivedAt: number; line: Uint8Array; maskedKinds?: string[] },
    signal: AbortSignal,
  ): Promise<FilterReply>;
  query(
    request: { server: string; arguments: JsonObject; clientName?: string },
    signal: AbortSignal,
  ): Promise<QueryReply>;
  reportCalls(reports: CallReport[]): void;
  reportServer(report: ServerReport): void;
}
