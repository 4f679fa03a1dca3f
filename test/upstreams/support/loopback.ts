import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Starts a restartable HTTP server on an ephemeral port. It stops when the test finishes. */
export async function startHttpServer(handler: RequestListener) {
  const server = createServer(handler);
  const listen = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address() as AddressInfo;
  const stop = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  onTestFinished(stop);
  return { server, origin: `http://127.0.0.1:${port}`, port, stop, start: () => listen(port) };
}

export async function findFreePort() {
  const { port, stop } = await startHttpServer(() => {});
  await stop();
  return port;
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export interface ReceivedRequest {
  method: string;
  text: string;
  body: any;
  request: IncomingMessage;
  response: ServerResponse;
}

/** Starts a Streamable HTTP server with sessions. `onCall` writes the raw response to each `tools/call`. */
export async function startScriptedServer(onCall: (call: ReceivedRequest) => unknown) {
  const requests: ReceivedRequest[] = [];
  const sessions = new Set<unknown>();
  const server = await startHttpServer(async (request, response) => {
    const session = request.headers['mcp-session-id'];
    if (request.method === 'DELETE') sessions.delete(session);
    if (request.method !== 'POST') return response.writeHead(405).end();
    const rawBody = await text(request);
    const body = JSON.parse(rawBody);
    if (body.method !== 'initialize' && !sessions.has(session)) return response.writeHead(404).end();
    const call = { method: body.method, text: rawBody, body, request, response };
    requests.push(call);
    if (body.id === undefined) return response.writeHead(202).end();
    if (body.method === 'tools/call') return onCall(call);
    if (body.method !== 'initialize')
      return sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result: { tools: [] } });
    const id = `session-${requests.length}`;
    sessions.add(id);
    const serverInfo = { name: 'scripted', version: '1' };
    const result = { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo };
    sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result }, { 'mcp-session-id': id });
  });
  const filterRequests = (method: string) => requests.filter((call) => call.method === method);
  return { ...server, url: `${server.origin}/mcp`, sessions, requests, filterRequests };
}

export const sendTextResult = ({ body, response }: ReceivedRequest, resultText: string) =>
  sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result: { content: [{ type: 'text', text: resultText }] } });
