import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/client';
import manifest from '../../package.json' with { type: 'json' };
import type { JsonObject } from '../common/json.ts';
import type { Message, RpcRequest } from './messages.ts';

export const LIST_KINDS = ['tools', 'resources', 'prompts'] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** A remote service that handles MCP requests. */
export interface Backend {
  /** Resolves to the serialized reply. */
  request(request: RpcRequest, signal: AbortSignal): Promise<string>;
  /** Forwards a notification, or the client's reply to a server request. Never rejects. */
  post(message: Message): Promise<void>;
  /** Sends list-changed notifications in the form that the client's protocol revision requires. */
  notifyListChanged(kinds: readonly ListKind[]): void;
  close(): Promise<void>;
}

/** Sends the server's requests and notifications to the client. */
export interface ClientPort {
  send(message: Message): void;
  /** Resolves when the upstream is not paused. */
  waitForDrain(): Promise<void>;
}

export const WINNOW_IMPLEMENTATION = { name: 'winnow', version: manifest.version };

export const WINNOW_CAPABILITIES = Object.fromEntries(LIST_KINDS.map((kind) => [kind, { listChanged: true }]));

/** Creates the result for an `initialize` request that Winnow handles locally. */
export function createInitializeResult({ params }: RpcRequest): JsonObject {
  const requestedVersion = SUPPORTED_PROTOCOL_VERSIONS.find((version) => version === params['protocolVersion']);
  const protocolVersion = requestedVersion ?? SUPPORTED_PROTOCOL_VERSIONS[0];
  return { protocolVersion, capabilities: WINNOW_CAPABILITIES, serverInfo: WINNOW_IMPLEMENTATION };
}
