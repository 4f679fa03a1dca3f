import { setMaxListeners } from 'node:events';
import type { EngineService } from '../api/engine-service.ts';
import type { Settings } from '../api/settings.ts';
import { QUERY_TOOL } from '../api/tool-definitions.ts';
import { toObject, parseJson, type JsonObject } from '../common/json.ts';
import type { MessageEdges } from '../jsonrpc/framing.ts';
import {
  parseEnvelope,
  createErrorLine,
  toRequestId,
  INVALID_REQUEST,
  TOO_LARGE_SUFFIX,
  type RequestId,
  type Reply,
  RpcError,
} from '../jsonrpc/messages.ts';
import { scheduleGarbageCollection } from '../system/garbage-collection.ts';
import type { UpstreamExit, UpstreamHealth } from '../upstreams/upstream.ts';
import { CatalogLoader } from './catalog-loader.ts';
import { Catalog } from './catalog.ts';
import { DefinitionGate } from './definitions/definition-gate.ts';
import { ListingPolicy } from './definitions/listing-policy.ts';
import { createRandomId } from './guard/partial-reads.ts';
import { WriteGuard } from './guard/write-guard.ts';
import { PendingRequest } from './pending-request.ts';
import { answerQuery } from './query-call.ts';
import { Reporter } from './reporter.ts';
import { SecretMasking } from './secret-masking.ts';
import { ServerConnection } from './server-connection.ts';
import { RelayedCall, type CallContext } from './tool-call.ts';

export interface RelayOptions {
  serverName: string;
  /** The directory in which the guard shares its state with other relays. */
  home: string;
  getSettings: () => Settings;
  engine: EngineService;
  sendToClient: (line: Buffer) => void;
  sendToServer: (line: Buffer) => void;
}

/** Routes JSON-RPC lines. It edits tool lists and tool calls, and every other line passes byte for byte, unless it is masked. */
export class Relay {
  /** Receives the server's lines. */
  readonly server: ServerConnection;
  readonly #context: CallContext;
  readonly #sendToClient: (line: Buffer) => void;
  readonly #pendingRequests = new Map<RequestId, PendingRequest>();
  readonly #shutdownController = new AbortController();
  #idleListeners: (() => void)[] = [];
  /** From `initialize`. */
  #sessionClientName: string | undefined;
  #hasReportedRunning = false;
  #hasCalledTool = false;

  constructor({ serverName, home, getSettings: readSettings, engine, sendToClient, sendToServer }: RelayOptions) {
    this.#sendToClient = sendToClient;
    const masking = new SecretMasking(home, serverName, readSettings);
    const { getSettings } = masking;
    const server = new ServerConnection({
      masking,
      sendLine: sendToServer,
      forwardLine: (line, message) => this.#forwardToClient(line, message),
    });
    const listingPolicy = new ListingPolicy(home, serverName, getSettings);
    const catalog = new Catalog(listingPolicy);
    setMaxListeners(0, this.#shutdownController.signal);
    this.server = server;
    this.#context = {
      relayId: createRandomId(),
      serverName,
      getSettings,
      engine,
      server,
      masking,
      catalog,
      catalogLoader: new CatalogLoader(server, catalog, listingPolicy),
      listingPolicy,
      definitionGate: new DefinitionGate(home),
      guard: new WriteGuard(home, () => getSettings().retentionDays),
      reporter: new Reporter(engine, serverName),
      narrowedCallKeys: [],
      shutdownSignal: this.#shutdownController.signal,
    };
    this.#context.reporter.reportState({ state: 'starting' });
  }

  handleClientLine(line: Buffer): void {
    scheduleGarbageCollection(line.length);
    const text = line.toString();
    const message = toObject(parseJson(text));
    const { method } = message;
    const params = toObject(message['params']);
    if (method === 'notifications/cancelled')
      this.#cancelRequest(toRequestId(params['requestId'], text, ['params', 'requestId']));
    const id = typeof method === 'string' ? toRequestId(message['id'], text) : undefined;
    if (id === undefined) return this.server.sendLine(line);

    const request = new PendingRequest(
      { id, line, params },
      this.#resolveClientName(method, params),
      this.#closeRequest,
    );
    this.#pendingRequests.set(id, request);
    if (method === 'tools/call' && typeof params['name'] === 'string')
      return this.#handleToolCall(request, params['name']);
    // Applies a change of `maskSecrets` to this request's reply.
    this.#context.getSettings();
    this.server.sendRequest(id, line, (reply) => {
      if (method === 'tools/list') this.#handleToolList(request, reply);
      else request.close(reply.line);
      if (!this.#hasReportedRunning && !reply.message?.['error']) this.#reportRunning();
    });
  }

  handleOversizedClientLine(edges: MessageEdges): void {
    scheduleGarbageCollection();
    const { id, isReply } = parseEnvelope(edges);
    if (id === undefined) return;
    (isReply ? this.server.sendLine : this.#sendToClient)(
      createErrorLine(id, new RpcError(INVALID_REQUEST, `The client's message ${TOO_LARGE_SUFFIX}.`)),
    );
  }

  handleServerHealth(health: UpstreamHealth): void {
    this.#context.reporter.reportHealth(health);
  }

  handleServerExit({ error, stderrTail }: UpstreamExit): void {
    // Before the first tool call, `stderrTail` explains a failed start and holds no arguments or results.
    const cause = error && stderrTail && !this.#hasCalledTool ? `${error} It last printed: ${stderrTail}` : error;
    this.#context.masking.maskLine(Buffer.from(cause ?? ''), (outcome) => {
      const maskedCause = cause && ('failure' in outcome ? outcome.failure : outcome.line.toString());
      this.server.close(maskedCause ?? 'The server ended before it answered.');
      this.#context.reporter.reportState({ state: 'ended', error: maskedCause });
    });
  }

  /** Resolves when no client request is pending. */
  waitUntilIdle(): Promise<void> {
    return this.#pendingRequests.size === 0
      ? Promise.resolve()
      : new Promise((resolve) => this.#idleListeners.push(resolve));
  }

  /** Passes whole the results that are still being filtered, then flushes the guard and the reports. */
  async shutDown(): Promise<void> {
    this.#shutdownController.abort();
    await this.#context.masking.waitUntilIdle();
    await new Promise(setImmediate);
    this.#context.guard.tracker.flush();
    this.#context.reporter.flush();
  }

  readonly #closeRequest = (request: PendingRequest, reply?: Buffer): void => {
    if (reply) this.#sendToClient(reply);
    this.#pendingRequests.delete(request.id);
    if (this.#pendingRequests.size === 0) for (const resolve of this.#idleListeners.splice(0)) resolve();
  };

  /** A name in the request's own `_meta` takes precedence, then the one from `initialize`, then the latest one. */
  #resolveClientName(method: unknown, params: JsonObject): string | undefined {
    const { reporter } = this.#context;
    if (method === 'initialize') this.#sessionClientName = parseClientName(params['clientInfo']);
    const requestClientName = parseClientName(toObject(params['_meta'])['io.modelcontextprotocol/clientInfo']);
    reporter.clientName = requestClientName ?? this.#sessionClientName ?? reporter.clientName;
    return reporter.clientName;
  }

  #handleToolCall(request: PendingRequest, name: string): void {
    this.#hasCalledTool = true;
    if (name === QUERY_TOOL.name && !this.#context.catalog.hasTool(name)) void answerQuery(this.#context, request);
    else new RelayedCall(this.#context, request, name).start();
  }

  #cancelRequest(id: RequestId | undefined): void {
    if (id === undefined) return;
    this.server.removeHandler(id);
    this.#pendingRequests.get(id)?.close();
  }

  #handleToolList(request: PendingRequest, reply: Reply): void {
    const loading = this.#context.listingPolicy.loadFrequentTools();
    if (loading) void loading.then(() => this.#sendToolList(request, reply));
    else this.#sendToolList(request, reply);
  }

  #sendToolList(request: PendingRequest, { line }: Reply): void {
    const { catalog, reporter } = this.#context;
    const page = catalog.processPage(line, catalog.isFirstPage(request.params['cursor']));
    request.close(page?.line ?? line);
    // Many clients stop at an empty cursor, so the tools are reported then too.
    if (!page || page.nextCursor) return;
    // Frees what start-up allocated.
    scheduleGarbageCollection();
    this.#hasReportedRunning = true;
    reporter.reportState({ state: 'running', tools: catalog.createReport() });
  }

  #reportRunning(): void {
    this.#hasReportedRunning = true;
    this.#context.reporter.reportState({ state: 'running' });
  }

  #forwardToClient(line: Buffer, message?: JsonObject): void {
    if (message?.['method'] === 'notifications/tools/list_changed') this.#context.catalogLoader.invalidate();
    this.#sendToClient(line);
  }
}

function parseClientName(clientInfo: unknown): string | undefined {
  const { name } = toObject(clientInfo);
  return typeof name === 'string' ? name : undefined;
}
