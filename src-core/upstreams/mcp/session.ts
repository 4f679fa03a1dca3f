import { randomUUID } from 'node:crypto';
import { WinnowError } from '../../common/errors.ts';
import { toObject } from '../../common/json.ts';
import { setMember } from '../../jsonrpc/json-edits.ts';
import { hasProtocolVersion, METHOD_NOT_FOUND, RpcError } from '../../jsonrpc/messages.ts';
import { fetchAllPages } from '../../jsonrpc/pagination.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import type { Backend, ClientPort, ListKind } from '../backend.ts';
import { HttpError, SignInRequiredError } from '../http/errors.ts';
import { requestWithTimeout } from '../http/request.ts';
import { Connection } from './connection.ts';
import { performHandshake } from './handshake.ts';
import { ParamHeaders } from './param-headers.ts';
import * as rpc from '../messages.ts';

const INITIALIZED = 'notifications/initialized';
/** The server did not run the call, since its headers and arguments differ. */
const HEADER_MISMATCH = -32020;

/** Presents a remote MCP server as one continuous session, and reinitializes when the server's session expires. */
export class McpSession implements Backend {
  readonly #endpoint: Endpoint;
  readonly #client: ClientPort;
  readonly #paramHeaders: ParamHeaders;
  /** The requests to replay in a new session, keyed by the state that they set. */
  readonly #replayRequests = new Map<string, rpc.RpcRequest>();
  #initializeRequest: rpc.RpcRequest | undefined;
  /** The sign-in fallback answered `initialize`, and advertised every list capability. */
  #wasInitializedByFallback = false;
  #sessionConnection: Connection | undefined;
  #sessionlessConnection: Promise<Connection> | undefined;
  /** Requests wait for this handshake, since separate HTTP requests are unordered. */
  #pendingHandshake: Promise<unknown> | undefined;

  constructor(endpoint: Endpoint, client: ClientPort, warn: (text: string) => void) {
    this.#paramHeaders = new ParamHeaders(warn);
    this.#endpoint = endpoint;
    this.#client = client;
  }

  async request(request: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    try {
      if (request.method === 'initialize') return await this.#trackHandshake(this.#initializeSession(request));
      const isInSession = this.#initializeRequest && !hasProtocolVersion(request.params);
      return await (isInSession
        ? this.#requestInSession(request, signal)
        : this.#requestWithoutSession(request, signal));
    } catch (error) {
      throw toRpcError(error) ?? error;
    }
  }

  async post(message: rpc.Message): Promise<void> {
    const send = async (): Promise<void> =>
      this.#sessionConnection?.isUsable ? this.#sessionConnection.post(message) : undefined;
    // A reply must not wait for the handshake, which may depend on it.
    const sent = message.method && this.#pendingHandshake ? this.#pendingHandshake.then(send) : send();
    const settled = sent.catch(() => {});
    await (message.method === INITIALIZED ? this.#trackHandshake(settled) : settled);
  }

  notifyListChanged(kinds: readonly ListKind[]): void {
    if (!this.#initializeRequest) return;
    for (const kind of kinds) this.#client.send(rpc.createMessage({ method: `notifications/${kind}/list_changed` }));
  }

  async close(): Promise<void> {
    await Promise.all([
      this.#sessionConnection?.close(),
      this.#sessionlessConnection?.then((connection) => connection.closeWhenIdle()),
    ]);
    await this.#endpoint.waitForRefresh();
  }

  #trackHandshake<T>(step: Promise<T>): Promise<T> {
    const tracked = step.finally(() => {
      if (this.#pendingHandshake === tracked) this.#pendingHandshake = undefined;
    });
    this.#pendingHandshake = tracked;
    return tracked;
  }

  async #initializeSession(initialize: rpc.RpcRequest): Promise<string> {
    this.#initializeRequest = initialize;
    this.#sessionConnection?.closeWhenIdle();
    try {
      const { connection, reply } = await performHandshake(this.#endpoint, this.#client, initialize);
      this.#sessionConnection = connection;
      return reply.text;
    } catch (error) {
      this.#wasInitializedByFallback = error instanceof SignInRequiredError;
      throw error;
    }
  }

  async #requestWithoutSession(request: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    const existingConnection = this.#sessionlessConnection;
    if (
      !existingConnection ||
      (!(await existingConnection).isUsable && existingConnection === this.#sessionlessConnection)
    ) {
      const connection = new Connection('streamable', this.#endpoint, this.#client);
      this.#sessionlessConnection = connection.start().then(() => connection);
    }
    const connection = await this.#sessionlessConnection!;
    if (request.method === 'tools/call') return this.#callWithParamHeaders(connection, request, signal);
    const reply = await connection.request(request, signal);
    return request.method === 'tools/list' ? this.#paramHeaders.processListReply(reply) : reply.text;
  }

  /** After `HEADER_MISMATCH`, lists the tools and retries once, since the schema was unknown or has changed. */
  async #callWithParamHeaders(connection: Connection, call: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    const sendCall = (): Promise<rpc.Message> =>
      connection.request(call, signal, this.#paramHeaders.buildHeaders(call));
    try {
      const reply = await sendCall();
      if (toObject(reply.body['error'])['code'] !== HEADER_MISMATCH) return reply.text;
    } catch (error) {
      if (toRpcError(error)?.rpcCode !== HEADER_MISMATCH) throw error;
    }
    await fetchAllPages(async (cursor) => {
      const page = await connection.request(rpc.createListRequest(call, cursor), signal);
      this.#paramHeaders.processListReply(page);
      return toObject(page.body['result'])['nextCursor'];
    });
    return (await sendCall()).text;
  }

  async #requestInSession(request: rpc.RpcRequest, signal: AbortSignal): Promise<string> {
    for (let isRetry = false; ; isRetry = true) {
      const connection = await this.#ensureSession();
      try {
        return this.#processReply(request, await connection.request(request, signal));
      } catch (error) {
        if (!connection.isSessionExpiredError(error)) throw error;
        connection.closeWhenIdle();
        if (isRetry) throw error;
      }
    }
  }

  async #ensureSession(): Promise<Connection> {
    while (this.#pendingHandshake) await this.#pendingHandshake;
    return this.#sessionConnection?.isUsable ? this.#sessionConnection : this.#trackHandshake(this.#restoreSession());
  }

  async #restoreSession(): Promise<Connection> {
    const { address } = this.#endpoint;
    const { connection, reply } = await performHandshake(
      this.#endpoint,
      this.#client,
      assignInternalId(this.#initializeRequest!),
    );
    this.#sessionConnection = connection;
    try {
      const { message } = toObject(reply.body['error']);
      if (message) throw new WinnowError('not-mcp', `${address} refused a new session: ${JSON.stringify(message)}`);
      await connection.post(rpc.createMessage({ method: INITIALIZED }));
      const replays = [...this.#replayRequests.values()].map(assignInternalId);
      await requestWithTimeout(address, (signal) =>
        Promise.allSettled(replays.map((replay) => connection.request(replay, signal))),
      );
      return connection;
    } catch (error) {
      connection.abort(error);
      throw error;
    }
  }

  #processReply(request: rpc.RpcRequest, reply: rpc.Message): string {
    const { method, params } = request;
    const subscriptionKey = `resource ${JSON.stringify(params['uri'])}`;
    if ('result' in reply.body) {
      if (method === 'logging/setLevel') this.#replayRequests.set(method, request);
      if (method === 'resources/subscribe') this.#replayRequests.set(subscriptionKey, request);
      if (method === 'resources/unsubscribe') this.#replayRequests.delete(subscriptionKey);
    }
    const key = rpc.LIST_KEYS.get(method);
    const isMethodNotFound = toObject(reply.body['error'])['code'] === METHOD_NOT_FOUND;
    return key && isMethodNotFound && this.#wasInitializedByFallback
      ? rpc.formatResultLine(request, `{"${key}":[]}`)
      : reply.text;
  }
}

function assignInternalId(request: rpc.RpcRequest): rpc.RpcRequest {
  const id = `"winnow-${randomUUID()}"`;
  return { ...request, id, text: setMember(request.text, [], 'id', id) };
}

/** Clients select their protocol revision from the JSON-RPC error in an HTTP error response. */
function toRpcError(error: unknown): RpcError | undefined {
  if (!(error instanceof HttpError) || error.status >= 500 || !error.body['jsonrpc']) return undefined;
  const errorBody = toObject(error.body['error']);
  if (typeof errorBody['code'] !== 'number' || typeof errorBody['message'] !== 'string') return undefined;
  return new RpcError(errorBody['code'], errorBody['message'], JSON.stringify(errorBody));
}
