import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface ReceivedRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** Resolves when the response is sent or the client disconnects. */
  closed: Promise<unknown>;
}

export function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** Sends `events` as one complete server-sent event stream. An event's `type`, if any, is also its SSE name. */
export function sendEvents(response: ServerResponse, events: Record<string, unknown>[]) {
  const frames = events.map(
    (event) => `${typeof event.type === 'string' ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join(''));
}

/** An HTTP server on a free loopback port that records each request. */
export async function startJsonServer(handleRequest: (request: ReceivedRequest, response: ServerResponse) => unknown) {
  const requests: ReceivedRequest[] = [];
  const server = createServer(async (request, response) => {
    const closed = once(response, 'close');
    const body = await text(request).catch(() => '');
    const received = { path: request.url!, headers: request.headers, body: body && JSON.parse(body), closed };
    requests.push(received);
    await handleRequest(received, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
