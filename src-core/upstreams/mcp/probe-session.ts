import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/client';
import { getErrorCode } from '../../common/errors.ts';
import { toObject } from '../../common/json.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import { WINNOW_IMPLEMENTATION, type ClientPort } from '../backend.ts';
import { hasStatus } from '../http/errors.ts';
import { requestWithTimeout } from '../http/request.ts';
import { createMessage, MODERN_VERSION, type RpcRequest } from '../messages.ts';
import { Connection } from './connection.ts';
import { performHandshake } from './handshake.ts';

const CREDENTIAL_ERROR_CODES = ['sign-in-needed', 'refresh-failed', 'scope-refused', 'tokens-unreadable'];
const NULL_CLIENT: ClientPort = { send() {}, async waitForDrain() {} };
const INITIALIZE_REQUEST = createMessage({
  id: 0,
  method: 'initialize',
  params: { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo: WINNOW_IMPLEMENTATION },
}) as RpcRequest;
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN_VERSION,
  'io.modelcontextprotocol/clientInfo': WINNOW_IMPLEMENTATION,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Connects and lists the tools, since some servers check credentials only after `initialize`. */
export async function probeSession(endpoint: Endpoint): Promise<{ serverName?: string }> {
  const handshake = await performHandshake(endpoint, NULL_CLIENT, INITIALIZE_REQUEST).catch((error: unknown) => {
    // A server of revision 2026-07-28 rejects `initialize` with a JSON-RPC error.
    if (hasStatus(error, 400, 404) && error.body['jsonrpc']) return undefined;
    throw error;
  });
  const connection = handshake?.connection ?? new Connection('streamable', endpoint, NULL_CLIENT);
  const result = handshake?.reply.body['result'];
  try {
    if (!handshake) await connection.start();
    if (result) await connection.post(createMessage({ method: 'notifications/initialized' }));
    const request = createMessage({ id: 1, method: 'tools/list', params: result ? {} : { _meta: MODERN_META } });
    await requestWithTimeout(endpoint.address, (signal) => connection.request(request as RpcRequest, signal));
  } catch (error) {
    // A server without tools may reject the listing in any other way.
    if (CREDENTIAL_ERROR_CODES.includes(getErrorCode(error) ?? '') || hasStatus(error, 401)) throw error;
  } finally {
    void connection.close();
  }
  const { name } = toObject(toObject(result)['serverInfo']);
  return { serverName: typeof name === 'string' ? name : undefined };
}
