// Mocks of the two daemons that proxy real MCP servers. Mozilla's is based on its source, mcpctl's on its docs.
import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { CLIENT_INFO } from './clients.ts';
import { getServerScriptPath } from './everything.ts';
import { sendJson, startHttpServer } from './loopback.ts';

const PAGE_SIZE = 3;

export async function connectRealServer(name: string, ...args: string[]) {
  const client = new Client(CLIENT_INFO);
  const command = { command: process.execPath, args: [getServerScriptPath(name), ...args], stderr: 'ignore' as const };
  await client.connect(new StdioClientTransport(command));
  return client;
}

/** Sends a request to a real server, and paginates list results by `PAGE_SIZE`. */
async function requestPage(
  client: Client,
  method: string,
  { cursor = '0', ...params }: any,
  isPaged = true,
): Promise<any> {
  const result: any = await client.request({ method, params }, ResultSchema);
  if (!method.endsWith('/list') || !isPaged) return result;
  const [key, items] = Object.entries<any>(result).find(([, value]) => Array.isArray(value))!;
  const nextOffset = Number(cursor) + PAGE_SIZE;
  return {
    [key]: items.slice(Number(cursor), nextOffset),
    nextCursor: nextOffset < items.length ? String(nextOffset) : undefined,
  };
}

async function handleMozillaRoute(client: Client, [kind, name]: string[], query: URLSearchParams, body: any) {
  const page = { cursor: query.get('cursor') ?? undefined };
  if (kind === 'tools' && !name) return requestPage(client, 'tools/list', {}, false);
  if (!name) return requestPage(client, `${kind}/list`, page);
  if (kind === 'prompts') return requestPage(client, 'prompts/get', { name, ...body });
  if (kind === 'tools') {
    const result = await requestPage(client, 'tools/call', { name, arguments: body });
    const firstText = result.content.find((block: any) => block.type === 'text')?.text ?? '';
    if (result.isError) throw new Error(firstText);
    return JSON.stringify(firstText);
  }
  if (name === 'content') return (await requestPage(client, 'resources/read', { uri: query.get('uri') })).contents;
  const { resourceTemplates: templates, nextCursor } = await requestPage(client, 'resources/templates/list', page);
  return { templates, nextCursor };
}

export async function startTestDaemon(dialect: 'mcpctl' | 'mozilla', servers: Record<string, Client>) {
  const state = {
    token: undefined as string | undefined,
    /** The failure to inject into the requests for each server. */
    injectedFailures: {} as Record<string, 'hang' | 'reset' | 502 | undefined>,
    idPrefix: 'id-',
    listPath: '/api/v1/servers',
    /** The server and body of each received tool call. */
    calls: [] as { server: string; body: string }[],
  };
  const http = await startHttpServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://daemon');
    const sendError = (status: number, message: string) =>
      sendJson(
        response,
        status,
        dialect === 'mcpctl' ? { error: message } : { status, detail: 'failed', errors: [{ message }] },
      );
    if (dialect === 'mcpctl' && pathname === '/health') return sendJson(response, 200, { status: 'ok' });
    if (state.token && request.headers.authorization !== `Bearer ${state.token}`) return sendError(401, 'Unauthorized');
    if (pathname === state.listPath) {
      const list = Object.keys(servers).map((name) =>
        dialect === 'mozilla' ? name : { id: state.idPrefix + name, name },
      );
      return sendJson(response, 200, list);
    }
    if (dialect === 'mozilla' && pathname === '/api/v1/health/servers') return sendJson(response, 200, { servers: [] });
    if (!pathname.startsWith(dialect === 'mcpctl' ? '/api/v1/mcp/proxy' : '/api/v1/servers/'))
      return sendError(404, 'No route');

    const rawBody = await text(request);
    const body = rawBody ? JSON.parse(rawBody) : undefined;
    const [nameInPath, ...route] = pathname.split('/').slice(4).map(decodeURIComponent);
    const name = Object.keys(servers).find((serverName) =>
      dialect === 'mozilla' ? serverName === nameInPath : state.idPrefix + serverName === body.serverId,
    );
    if (!name) return sendError(404, 'Server not found');
    if (dialect === 'mcpctl' ? body.method === 'tools/call' : route[0] === 'tools' && body)
      state.calls.push({ server: name, body: rawBody });
    if (state.injectedFailures[name] === 'hang') return;
    if (state.injectedFailures[name] === 'reset') return request.socket.destroy();
    if (state.injectedFailures[name] === 502) return sendError(502, 'The server is down');
    try {
      if (dialect === 'mozilla')
        return sendJson(response, 200, await handleMozillaRoute(servers[name]!, route, searchParams, body));
      sendJson(response, 200, {
        jsonrpc: '2.0',
        id: 1,
        result: await requestPage(servers[name]!, body.method, body.params),
      });
    } catch (error: any) {
      if (dialect === 'mozilla') return sendError(error.code === -32601 ? 501 : 502, error.message);
      sendJson(response, 200, { jsonrpc: '2.0', id: 1, error: { code: error.code, message: error.message } });
    }
  });
  return Object.assign(state, http, { args: ['--mcpd', http.origin] });
}
