import { raceAbort } from '../../common/async.ts';
import { toObject } from '../../common/json.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import type { ClientPort } from '../backend.ts';
import { hasStatus, SignInRequiredError } from '../http/errors.ts';
import { requestWithTimeout } from '../http/request.ts';
import type { Message, RpcRequest } from '../messages.ts';
import { Connection, type TransportKind } from './connection.ts';
import { ProtocolErrorCode } from '@modelcontextprotocol/client';

/** A server's cold start may take most of a client's 60-second timeout. */
const HANDSHAKE_TIMEOUT_MS = 50_000;

export interface Handshake {
  connection: Connection;
  reply: Message;
}

/** Initializes a session over Streamable HTTP, and falls back to SSE as the specification describes. */
export async function performHandshake(
  endpoint: Endpoint,
  client: ClientPort,
  initialize: RpcRequest,
): Promise<Handshake> {
  const tryTransport = (kind: TransportKind): Promise<Handshake> => {
    const connection = new Connection(kind, endpoint, client);
    return requestWithTimeout(
      endpoint.address,
      (signal) => initializeConnection(connection, initialize, signal),
      HANDSHAKE_TIMEOUT_MS,
    ).catch((error: unknown) => {
      connection.abort(error);
      throw error;
    });
  };
  try {
    return await tryTransport('streamable');
  } catch (error) {
    if (!hasStatus(error, 400, 404, 405)) throw error;
    // This error comes from a server of revision 2026-07-28, which does not support SSE.
    if (toObject(error.body['error'])['code'] === ProtocolErrorCode.UnsupportedProtocolVersion) throw error;
    return tryTransport('sse').catch((sseError: unknown) =>
      Promise.reject(sseError instanceof SignInRequiredError ? sseError : error),
    );
  }
}

async function initializeConnection(
  connection: Connection,
  initialize: RpcRequest,
  signal: AbortSignal,
): Promise<Handshake> {
  await raceAbort(connection.start(), signal);
  const reply = await connection.request(initialize, signal);
  const { protocolVersion } = toObject(reply.body['result']);
  if (typeof protocolVersion === 'string') connection.setProtocolVersion(protocolVersion);
  return { connection, reply };
}
