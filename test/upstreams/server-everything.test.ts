import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { probeRemote } from '../../src-core/upstreams/sign-in.ts';
import {
  connectClient,
  callTool,
  CLIENT_INFO,
  connectModernClient,
  getResultText,
  listToolNames,
  createUnfilteredHome,
} from './support/clients.ts';
import { startEverythingServer } from './support/everything.ts';

function createFullFeaturedClient() {
  const client = new Client(CLIENT_INFO, { capabilities: { sampling: {}, elicitation: {}, roots: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    model: 'test',
    role: 'assistant',
    content: { type: 'text', text: 'a sampled reply' },
  }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///a-root' }] }));
  return client;
}

async function exerciseAllFeatures(client: Client) {
  const { resources } = await client.listResources();
  const ref = { type: 'ref/prompt', name: 'completable-prompt' } as const;
  return {
    server: client.getServerVersion(),
    tools: await listToolNames(client),
    resources,
    read: await client.readResource({ uri: resources[0]!.uri }),
    templates: await client.listResourceTemplates(),
    prompts: await client.listPrompts(),
    prompt: await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Köln' } }),
    completion: await client.complete({ ref, argument: { name: 'department', value: 'E' } }),
    unknown: await client.getPrompt({ name: 'none' }).catch(String),
    calls: await Promise.all([
      callTool(client, 'echo', { message: 'line\none \u2028 😀' }),
      callTool(client, 'get-sum', { a: 'not a number' }),
      callTool(client, 'get-tiny-image'),
      callTool(client, 'get-structured-content', { location: 'Chicago' }),
      callTool(client, 'trigger-sampling-request', { prompt: 'hello' }),
      callTool(client, 'trigger-elicitation-request'),
      callTool(client, 'get-roots-list'),
    ]),
  };
}

describe.each(['streamableHttp', 'sse'] as const)('server-everything over %s', { tags: 'slow' }, (transport) => {
  test('returns the same results as a direct connection, for both protocol revisions', async () => {
    const { url } = await startEverythingServer(transport);
    const directClient = createFullFeaturedClient();
    onTestFinished(() => directClient.close());
    await directClient.connect(
      new (transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url)),
    );

    const proxiedResults = await exerciseAllFeatures(
      await connectClient(['--url', url], {}, createFullFeaturedClient()),
    );
    expect(proxiedResults).toEqual(await exerciseAllFeatures(directClient));
    expect(JSON.stringify(proxiedResults.calls)).toMatch(/a sampled reply.*a-root/);

    const modernClient = await connectModernClient(['--url', url], 'auto');
    expect(getResultText(await callTool(modernClient, 'echo', { message: 'hi' }))).toBe('Echo: hi');
    expect(await probeRemote(createUnfilteredHome(), url)).toEqual({
      kind: 'url',
      serverName: proxiedResults.server!.name,
    });
  });

  test('forwards progress, fails a call when the server is killed, and recovers after a restart', async () => {
    const server = await startEverythingServer(transport);
    const client = await connectClient(['--url', server.url]);
    const slowCall = { name: 'trigger-long-running-operation', arguments: { duration: 200, steps: 1000 } };
    const interrupted = await client.callTool(slowCall, undefined, { onprogress: () => void server.stop() });
    expect(interrupted.isError).toBe(true);
    expect(getResultText(interrupted)).toContain('may have run');
    expect(getResultText(await callTool(client, 'echo', { message: 'down' }))).toContain('cannot be reached');

    await server.start();
    const echoes = await Promise.all(['a', 'b', 'c'].map((message) => callTool(client, 'echo', { message })));
    expect(echoes.map(getResultText)).toEqual(['Echo: a', 'Echo: b', 'Echo: c']);
  });
});
