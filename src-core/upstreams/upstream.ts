import type { LineListener } from '../jsonrpc/framing.ts';

export interface UpstreamExit {
  /** The user-facing reason for the exit. Undefined after a normal exit. */
  error?: string;
  /** The end of the server's stderr, which may contain any data that it has handled. */
  stderrTail?: string;
  exitCode?: number;
}

/** The state of a remote server, which can fail and recover without an exit. */
export type UpstreamHealth = { state: 'running' | 'sign-in-needed' } | { state: 'failed'; error: string };

/** Receives an upstream's events. No method is called before the function that opens the upstream returns. */
export interface UpstreamListener extends LineListener {
  /** Called when the write buffer has drained after `send` returned `false`. */
  onDrain(): void;
  /** Called before the reply that caused the change. */
  onHealthChange?(health: UpstreamHealth): void;
  /** Called exactly once as the last event, also after `close`. The relay fails the pending requests. */
  onExit(exit: UpstreamExit): void;
}

/** A server of any transport, as a stream of JSON-RPC lines. */
export interface Upstream {
  /** Sends one message without a line feed. Never throws. After `false`, the caller should wait for `onDrain`. */
  send(line: Buffer): boolean;
  /** Stops emitting lines until `resume`, for backpressure from the client. */
  pause(): void;
  resume(): void;
  /** Terminates the server within three seconds. Idempotent, and never rejects. */
  close(): Promise<void>;
}

export type OpenUpstream = (listener: UpstreamListener) => Upstream;
