import type { JsonObject } from '../common/json.ts';

/** A tool's metadata from its server's listing. */
export interface ToolFacts {
  name: string;
  description?: string;
  inputSchema?: JsonObject;
  /** The server marked it with `readOnlyHint`. */
  readOnly: boolean;
}

export interface ToolCall {
  server: string;
  tool: ToolFacts;
  /** As sent to the server, without Winnow's `intent`. */
  arguments: JsonObject;
  intent?: string;
  /** The server has a tool that may change something, so Claude may write a result back. */
  serverCanWrite: boolean;
  /** The client's `clientInfo.name`, which selects its profile. */
  clientName?: string;
}

/** A range of a result's text, in UTF-16 code units. `end` is not included. */
export interface Span {
  start: number;
  end: number;
}
