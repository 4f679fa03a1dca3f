import { afterEach, describe, expect, test, vi } from 'vitest';
import { resolveEndpoint, getStaticDestinations, getDefaultAddresses } from '../../src-core/providers/destinations.ts';
import { startChatServer, neverReply, startOllamaServer, replyValidly, startMockServer } from './mock-servers.ts';
import { CALL_WITH_INTENT, createAddresses, createTestService } from './samples.ts';

/** Mocks `fetch`, for tests that name a remote host. */
const mockOfflineFetch = () => vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('offline'));
afterEach(() => void vi.restoreAllMocks());

test.each([
  ['', 'http://127.0.0.1:11434'],
  ['0.0.0.0', 'http://127.0.0.1:11434'],
  [':5000', 'http://127.0.0.1:5000'],
  ['"gpu.example:5000/llm/"', 'http://gpu.example:5000/llm'],
  ['https://gpu.example', 'https://gpu.example'],
  ['::', 'http://[::1]:11434'],
  ['[::1]:5000', 'http://[::1]:5000'],
])('parses OLLAMA_HOST %j as %s', (OLLAMA_HOST, endpoint) => {
  expect(resolveEndpoint({ provider: 'ollama' }, getDefaultAddresses({ OLLAMA_HOST }))).toBe(endpoint);
});

test.each([
  [{ endpoint: 'http://localhost:1' }, []],
  [{ endpoint: 'http://127.0.0.1.example:1' }, ['127.0.0.1.example:1']],
  [{ endpoint: 'http://192.0.2.7:1', model: 'big:120b-cloud' }, ['192.0.2.7:1', 'ollama.com']],
  [{ model: 'big:cloud' }, ['ollama.com']],
])('%j sends data to %j', (choice, hosts) => {
  expect(getStaticDestinations({ provider: 'ollama', ...choice })).toEqual(hosts);
});

describe('without consent', () => {
  test.each([
    ['deepseek', 'https://api.deepseek.com', 'api.deepseek.com'],
    ['vllm', 'http://gpu.example:1', 'gpu.example:1'],
    ['ollama', 'http://gpu.example:1', 'gpu.example:1'],
    ['gemini-cli', undefined, 'googleapis.com'],
  ] as const)('%s receives no request', async (provider, endpoint, host) => {
    const fetchMock = mockOfflineFetch();
    const { startCall, choose } = createTestService(
      provider,
      { endpoint },
      { getSecrets: () => ({ deepseek: 'sk-1' }) },
    );
    await startCall(CALL_WITH_INTENT, true).narrowing;
    expect((await choose()).failure).toContain(`sends data to ${host}`);
    expect(fetchMock).not.toHaveBeenCalled();
  });

  const models = [{ name: 'plain:latest', remote_host: 'https://ollama.com:443' }];

  test('a cloud model without a cloud tag receives no prompt, even from wrap', async () => {
    const server = await startOllamaServer(replyValidly, { models });
    const { choose, settings } = createTestService(
      'ollama',
      { endpoint: server.url, model: 'plain' },
      { isHeadless: true },
    );
    expect((await choose()).failure).toContain('sends data to ollama.com');
    expect(new Set(server.requests.map(({ path }) => path))).toEqual(new Set(['/api/tags']));
    settings.llmConfig.agreedDestinations = ['ollama.com'];
    expect((await choose()).answer?.selectedIds).toEqual([3]);
  });

  test("a cloud model receives no prompt through Ollama's OpenAI-compatible API", async () => {
    const server = await startChatServer(replyValidly, {
      '/v1/models': { data: [{ id: 'plain:latest' }] },
      '/api/tags': { models },
    });
    expect((await createTestService('vllm', { endpoint: server.url }).choose()).failure).toContain(
      'sends data to ollama.com',
    );
    expect(server.getPrompts()).toEqual([]);
  });

  test('wrap trusts an endpoint in config.json, but not one from OLLAMA_HOST', async () => {
    const fetchMock = mockOfflineFetch();
    const remote = 'http://gpu.example:1';
    const inherited = createTestService(
      'ollama',
      {},
      { isHeadless: true, addresses: createAddresses({ ollama: remote }) },
    );
    expect((await inherited.choose()).failure).toContain('not agreed');
    expect(fetchMock).not.toHaveBeenCalled();
    const written = createTestService('ollama', { endpoint: remote }, { isHeadless: true });
    expect((await written.choose()).failure).toContain(`cannot be reached at ${remote}`);
  });
});

test('a redirect is not followed', async () => {
  const redirectTarget = await startChatServer(replyValidly);
  const server = await startMockServer(({ path }, response) =>
    response.writeHead(307, { location: redirectTarget.url + path }).end(),
  );
  expect((await createTestService('vllm', { endpoint: server.url, model: 'm' }).choose()).failure).toContain(
    'redirects',
  );
  expect(redirectTarget.requests).toEqual([]);
});

test('pending requests are aborted when the provider changes', async () => {
  const server = await startChatServer(neverReply);
  const { choose, settings, service } = createTestService('vllm', { endpoint: server.url });
  const choosing = choose();
  await vi.waitUntil(() => server.getPrompts().length === 1, 60_000);
  settings.llmProvider = 'embedded';
  expect(service.getHealth().state).toBe('off');
  expect((await choosing).answer).toBeUndefined();
});

describe('an API key', () => {
  const environment = { DEEPSEEK_API_KEY: 'sk-deep\n', WINNOW_LLM_API_KEY: 'sk-server' };
  const getAuthorizationHeaders = ({ requests }: { requests: { headers: any }[] }) => [
    ...new Set(requests.map((request) => request.headers.authorization)),
  ];

  test.each([
    ['deepseek', 'Bearer sk-deep'],
    ['vllm', 'Bearer sk-server'],
  ] as const)("for %s comes from wrap's environment", async (provider, header) => {
    const server = await startChatServer(replyValidly);
    const { answer } = await createTestService(
      provider,
      { endpoint: server.url },
      { isHeadless: true, environment },
    ).choose();
    expect([answer?.selectedIds, getAuthorizationHeaders(server)]).toEqual([[3], [header]]);
  });

  test('is sent only to the origin that it was stored for', async () => {
    const [first, second] = [await startChatServer(replyValidly), await startChatServer(replyValidly)];
    const getSecrets = () => ({ [`vllm ${first.url}`]: 'sk-server', deepseek: 'sk-deep' });
    for (const { url } of [first, second]) await createTestService('vllm', { endpoint: url }, { getSecrets }).choose();
    expect([getAuthorizationHeaders(first), getAuthorizationHeaders(second)]).toEqual([
      ['Bearer sk-server'],
      [undefined],
    ]);
  });

  test("for DeepSeek does not go to another provider's leftover endpoint", async () => {
    const fetchMock = mockOfflineFetch();
    const { choose } = createTestService(
      'deepseek',
      { endpoint: 'http://gpu.example:1' },
      { isHeadless: true, environment },
    );
    expect((await choose()).failure).toContain('only to DeepSeek');
    expect(fetchMock).not.toHaveBeenCalled();
  });

  test('is not quoted in the error when it is malformed or part of the URL', async () => {
    const server = await startChatServer(replyValidly);
    const options = { isHeadless: true, environment: { WINNOW_LLM_API_KEY: 'hunter\n2' } };
    for (const endpoint of [server.url, server.url.replace('//', '//me:hunter2@')]) {
      const { failure } = await createTestService('vllm', { endpoint }, options).choose();
      expect(failure).toMatch(/malformed|password/);
      expect(failure).not.toContain('hunter');
    }
  });
});
