// The SDK's transports parse and reserialize each message, which rounds big integers and drops messages with unknown
// members. This `fetch` wrapper sends and receives the source text, and gives the transport only placeholders.
import type { FetchLike, JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { MAX_MESSAGE_BYTES } from '../../jsonrpc/framing.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import { readText, createTooLargeError } from '../http/request.ts';
import { parseMessages, type Message } from '../messages.ts';
import { JsonStreamSplitter } from './json-stream.ts';

const EVENT_STREAM = 'text/event-stream';
/** Signals to the transport that a stream has delivered its reply and need not be resumed. */
const PLACEHOLDER_REPLY = '{"jsonrpc":"2.0","id":0,"result":{}}';
/** The transport stores the session id only if `initialize` matches its schema, which servers may not require. */
const PLACEHOLDER_INITIALIZE_PARAMS = { protocolVersion: '', capabilities: {}, clientInfo: { name: '', version: '' } };

export interface MessageSink {
  onMessage(message: Message): void;
  /** Resolves when reading may continue. */
  waitForDrain(): Promise<void>;
  /** A stream contained a message larger than `MAX_MESSAGE_BYTES`, whose request id is unknown. */
  onOverflow(error: Error): void;
}

/** Returns the fields from which the transport derives headers. The result serializes to `text` as one JSON string. */
export function toTransportMessage({ text, id, method, params }: Message): JSONRPCMessage {
  const transportParams = method === 'initialize' ? { ...params, ...PLACEHOLDER_INITIALIZE_PARAMS } : params;
  const placeholder = method
    ? { method, params: transportParams, ...(id !== undefined && { id: 0 }) }
    : { id: 0, result: {} };
  return Object.defineProperty({ jsonrpc: '2.0', ...placeholder }, 'toJSON', { value: () => text }) as JSONRPCMessage;
}

export function createVerbatimFetch(endpoint: Endpoint, sink: MessageSink): FetchLike {
  return async (url, init = {}) => {
    const body = typeof init.body === 'string' ? (JSON.parse(init.body) as string) : undefined;
    const response = await endpoint.fetch(new URL(url), { ...init, body });
    const contentType = response.headers.get('content-type')?.toLowerCase() ?? '';
    if (!response.body || response.status === 202) return response;
    if (contentType.startsWith(EVENT_STREAM)) {
      const events = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(createEventInterceptor(endpoint.address, sink));
      return new Response(events, response);
    }
    if (!contentType.startsWith('application/json')) return response;
    // Return an empty event stream, so that the transport reports the end of JSON and SSE replies identically.
    const headers = new Headers(response.headers);
    headers.set('content-type', EVENT_STREAM);
    if (new Headers(init.headers).get('mcp-method') === 'subscriptions/listen') {
      const events = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(createJsonInterceptor(endpoint.address, sink));
      return new Response(events, { headers });
    }
    for (const message of parseMessages(await readText(response))) sink.onMessage(message);
    return new Response('', { headers });
  };
}

/** Diverts each message of a JSON body to `sink` as it arrives, since a subscription's body does not end. */
function createJsonInterceptor(address: string, sink: MessageSink): TransformStream<string, Uint8Array> {
  const splitter = new JsonStreamSplitter();
  return new TransformStream({
    async transform(chunk, controller) {
      await sink.waitForDrain();
      for (const message of splitter.push(chunk).flatMap(parseMessages)) sink.onMessage(message);
      if (splitter.pendingLength <= MAX_MESSAGE_BYTES) return;
      sink.onOverflow(createTooLargeError(address));
      controller.terminate();
    },
  });
}

/** Diverts an event stream's messages to `sink`, and forwards event ids, retry intervals and `endpoint` events. */
function createEventInterceptor(address: string, sink: MessageSink): TransformStream<string, Uint8Array> {
  let pendingOutput = '';
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onRetry: (retryMs) => (pendingOutput += `retry: ${retryMs}\n`),
    onEvent: (event) => (pendingOutput += interceptEvent(event, sink)),
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') sink.onOverflow(createTooLargeError(address));
    },
  });
  return new TransformStream({
    async transform(chunk, controller) {
      await sink.waitForDrain();
      parser.feed(chunk);
      if (pendingOutput) controller.enqueue(Buffer.from(pendingOutput));
      pendingOutput = '';
    },
  });
}

function interceptEvent({ id, event = 'message', data }: EventSourceMessage, sink: MessageSink): string {
  const idLine = id === undefined ? '' : `id: ${id}\n`;
  if (event === 'endpoint') return `${idLine}event: endpoint\ndata: ${data.trim()}\n\n`;
  const messages = event === 'message' ? parseMessages(data) : [];
  for (const message of messages) sink.onMessage(message);
  const hasReply = messages.some((message) => message.method === undefined);
  return `${idLine}event: ${hasReply ? 'message' : 'intercepted'}\ndata: ${PLACEHOLDER_REPLY}\n\n`;
}
