import { describe, expect, test, vi } from 'vitest';
import {
  startChatServer,
  parsePromptData,
  replyInSequence,
  neverReply,
  startOllamaServer,
  replyValidly,
  startMockServer,
  getClosedPortUrl,
  type ReplyHandler,
} from './mock-servers.ts';
import { createCandidates, createTestService } from './samples.ts';

const CHOSEN = { answer: { evaluatedIds: [3, 8], selectedIds: [3] }, failure: undefined };
const createFailureMatcher = (expectedText: string) => ({
  answer: undefined,
  failure: expect.stringContaining(expectedText),
});
const replyWithNoIds = () => '{"ids":[]}';
const createCompletion = (message: object, finish_reason = 'stop', usage = {}) => ({
  status: 200,
  body: { choices: [{ message, finish_reason }], usage },
});

describe('Ollama', () => {
  test('receives a schema, with thinking and truncation disabled and a constant num_ctx', async () => {
    const server = await startOllamaServer(replyValidly);
    const { suggestTerms, choose } = createTestService('ollama', { endpoint: server.url });
    expect((await suggestTerms()).answer).toEqual(['sshd']);
    expect(await choose()).toEqual(CHOSEN);
    const chats = server.requests.filter(({ path }) => path === '/api/chat').map(({ body }) => body);
    const common = { model: 'small:latest', stream: false, truncate: false, shift: false, options: { num_ctx: 8192 } };
    expect(chats).toMatchObject([common, common, common]);
    expect(server.getPrompts()[1]!.body).toMatchObject({ think: false, format: { required: ['ids'] } });
  });

  test('may ignore the schema, and receives none for a cloud model', async () => {
    const server = await startOllamaServer(() => 'Sure!\n```json\n{"ids":[3,99]}\n```', {
      models: [{ name: 'big:cloud' }],
    });
    const { choose } = createTestService('ollama', { endpoint: server.url, agreedDestinations: ['ollama.com'] });
    expect(await choose()).toEqual(CHOSEN);
    expect(server.getPrompts()[0]!.body).not.toHaveProperty('format');
  });

  test('is used through a gateway that offers only chat, if the model is named', async () => {
    const reply = JSON.stringify({ message: { content: '{"ids":[3]}' } });
    const { url: endpoint } = await startMockServer(({ path }, response) =>
      path === '/api/chat' ? response.end(reply) : response.writeHead(404).end(),
    );
    expect(await createTestService('ollama', { endpoint, model: 'small' }).choose()).toEqual(CHOSEN);
  });

  test('receives a thinking level for gpt-oss', async () => {
    const server = await startOllamaServer(replyValidly, { models: [{ name: 'gpt-oss:20b' }] });
    await createTestService('ollama', { endpoint: server.url }).choose();
    expect(server.getPrompts()[0]!.body.think).toBe('low');
  });

  test.each([
    [[false, true], false],
    [[false], false],
    [[true], true],
    [['high', 'medium', 'low'], 'low'],
    [['brief', 'deep'], 'brief'],
  ])('with thinking.values %j receives think %j', async (values, expected) => {
    const server = await startOllamaServer(replyValidly, { thinking: { values } });
    await createTestService('ollama', { endpoint: server.url }).choose();
    const { think, options } = server.getPrompts()[0]!.body;
    expect([think, options.num_predict > 1000]).toEqual([expected, expected !== false]);
  });

  test("receives batches that fit the model's context window", async () => {
    const server = await startOllamaServer(replyWithNoIds, { context: 2048 });
    await createTestService('ollama', { endpoint: server.url }).choose(createCandidates(10));
    expect(server.getPrompts().length).toBeGreaterThan(1);
    for (const { body } of server.getPrompts()) expect(body.messages[1].content.length).toBeLessThan(2048 * 2);
  });

  test('continues loading a model after the call times out', async () => {
    const loading = Promise.withResolvers<void>();
    const server = await startOllamaServer(replyValidly, { loaded: loading.promise });
    const { choose, settings, startCall } = createTestService('ollama', { endpoint: server.url, timeoutMs: 300 });
    startCall().close();
    const load = await vi.waitUntil(() => server.requests.find(({ path }) => path === '/api/chat'), 60_000);
    const onClosed = vi.fn();
    void load.closed.then(onClosed);
    expect(await choose()).toEqual(createFailureMatcher('still loading'));
    expect(onClosed).not.toHaveBeenCalled();
    loading.resolve();
    settings.llmConfig.timeoutMs = 100_000;
    expect(await choose()).toEqual(CHOSEN);
  });

  test('reports an unreachable server, a missing model and insufficient memory', async () => {
    expect(await createTestService('ollama', { endpoint: await getClosedPortUrl() }).choose()).toEqual(
      createFailureMatcher('Start it'),
    );
    const server = await startOllamaServer(() => ({
      status: 500,
      body: { error: 'model requires more system memory' },
    }));
    expect(await createTestService('ollama', { endpoint: server.url, model: 'big' }).choose()).toEqual(
      createFailureMatcher('no model big'),
    );
    expect(await createTestService('ollama', { endpoint: server.url }).choose()).toEqual(
      createFailureMatcher('smaller one'),
    );
  });

  test('prints nothing when an error is not JSON, since stdout may carry the protocol', async () => {
    const log = vi.spyOn(console, 'log');
    const server = await startMockServer((_, response) => response.writeHead(404).end('<html>'));
    expect(await createTestService('ollama', { endpoint: server.url }).choose()).toEqual(
      createFailureMatcher('Check the address'),
    );
    expect(log).not.toHaveBeenCalled();
  });
});

describe('an OpenAI-compatible server', () => {
  const startService = async (handler: ReplyHandler, getResponses?: Record<string, unknown>) => {
    const server = await startChatServer(handler, getResponses);
    return { server, ...createTestService('vllm', { endpoint: server.url }) };
  };

  test.each(['', '/', '/v1', '/v1/', '/v1/chat/completions'])(
    'is reached with the endpoint suffix %j',
    async (suffix) => {
      const server = await startChatServer(replyValidly);
      expect(await createTestService('vllm', { endpoint: server.url + suffix }).choose()).toEqual(CHOSEN);
      expect(server.getPrompts()).toMatchObject([
        {
          path: '/v1/chat/completions',
          body: {
            model: 'm',
            response_format: { type: 'json_schema' },
            chat_template_kwargs: { enable_thinking: false },
          },
        },
      ]);
    },
  );

  const createModelList = (entry: object) => ({ '/v1/models': { data: [{ id: 'm', ...entry }] } });
  const instance = { id: 'm', config: { context_length: 1500 } };
  test.each([
    ['vLLM', createModelList({ max_model_len: 1500 })],
    [
      'llama.cpp',
      {
        ...createModelList({ meta: { n_ctx_train: 131_072 } }),
        '/props': { default_generation_settings: { n_ctx: 1500 } },
      },
    ],
    ['LM Studio', { ...createModelList({}), '/api/v1/models': { models: [{ loaded_instances: [instance] }] } }],
  ])('receives batches that fit the context window reported by %s', async (_, getResponses) => {
    const { server, choose } = await startService(replyWithNoIds, getResponses);
    expect((await choose(createCandidates(8))).answer?.evaluatedIds).toHaveLength(8);
    for (const { body } of server.getPrompts()) expect(body.messages[1].content.length).toBeLessThan(1500 * 1.5);
  });

  test.each([
    ['vLLM', { status: 400, body: { error: { message: "This model's maximum context length is 1024 tokens." } } }],
    ['llama.cpp', { status: 400, body: { error: { type: 'exceed_context_size_error', n_ctx: 1024 } } }],
    ['LM Studio, with an error', { status: 200, body: { error: 'The prompt is greater than the context length' } }],
    ['LM Studio, with no content', createCompletion({ content: '' }, 'length')],
    ['a server that cuts the prompt', createCompletion({ content: '{"ids":[0]}' }, 'stop', { prompt_tokens: 4096 })],
  ])('receives smaller batches after an overflow in %s', async (_, overflow) => {
    const { choose } = await startService((data) => (data.candidates.length > 4 ? overflow : replyWithNoIds()));
    expect((await choose(createCandidates(8))).answer).toEqual({
      evaluatedIds: [0, 1, 2, 3, 4, 5, 6, 7],
      selectedIds: [],
    });
  });

  test('fails when every batch overflows', async () => {
    const { choose } = await startService(() => ({
      status: 400,
      body: { error: { type: 'exceed_context_size_error' } },
    }));
    expect(await choose(createCandidates(8))).toEqual(createFailureMatcher('window is too small'));
  });

  test('does not mark a truncated candidate as seen', async () => {
    const { server, choose } = await startService(replyWithNoIds);
    const { answer } = await choose([
      { id: 1, text: '漢字😀'.repeat(20_000) },
      { id: 2, text: 'short' },
    ]);
    expect(answer).toEqual({ evaluatedIds: [2], selectedIds: [] });
    expect(parsePromptData(server.getPrompts()[0]!).candidates[0].text.isWellFormed()).toBe(true);
  });

  test('receives a simpler request in all later calls after it rejects a parameter', async () => {
    const refusal = { status: 400, body: { error: { message: 'Unrecognized request argument' } } };
    const { server, choose } = await startService((data, request) =>
      request.body.response_format ? refusal : replyValidly(data, request),
    );
    expect([await choose(), await choose()]).toEqual([CHOSEN, CHOSEN]);
    expect(server.getPrompts()).toHaveLength(4);
  });

  test.each(['reasoning', 'reasoning_content'])(
    'may reply in the %s field, unless the reply is truncated',
    async (field) => {
      const replies = [
        createCompletion({ content: null, [field]: '{"ids":[3]}' }),
        createCompletion({ [field]: '{"ids":[8]} or' }, 'length'),
      ];
      const { choose } = await startService(replyInSequence(...replies));
      expect([await choose(), await choose()]).toEqual([CHOSEN, createFailureMatcher('thought aloud')]);
    },
  );

  test('reports a missing model', async () => {
    const { choose } = await startService(() => ({
      status: 404,
      body: { error: { message: 'The model `m` does not exist.' } },
    }));
    expect(await choose()).toEqual(createFailureMatcher('does not have that model'));
  });

  test("keeps the first batch's selection when a later batch fails", async () => {
    const { server, startCall } = await startService((data) =>
      data.candidates[0].id === 0 ? '{"ids":[1]}' : neverReply(),
    );
    const call = startCall();
    const choosing = call.createReranker(Date.now()).selectCandidates('jobs', createCandidates(30));
    await vi.waitUntil(() => server.getPrompts().length === 2, 60_000);
    await server.close();
    const seen = parsePromptData(server.getPrompts()[0]!).candidates.map(({ id }: { id: number }) => id);
    expect(await choosing).toEqual({ evaluatedIds: seen, selectedIds: [1] });
  });
});

describe('DeepSeek', () => {
  const KEY = 'sk-0123456789abcdef';
  const createDeepSeekService = (endpoint: string, timeoutMs = 100_000) =>
    createTestService(
      'deepseek',
      { endpoint, timeoutMs, agreedDestinations: ['api.deepseek.com'] },
      { getSecrets: () => ({ deepseek: KEY }) },
    );

  test('receives a JSON-mode request with an example, with thinking disabled', async () => {
    const server = await startChatServer(replyValidly);
    expect(await createDeepSeekService(server.url).choose()).toEqual(CHOSEN);
    expect(server.requests).toMatchObject([
      {
        path: '/chat/completions',
        headers: { authorization: `Bearer ${KEY}` },
        body: { model: 'deepseek-flash', thinking: { type: 'disabled' }, response_format: { type: 'json_object' } },
      },
    ]);
    expect(server.requests[0]!.body.messages[0].content).toMatch(/JSON[^]*Example/);
  });

  test.each([
    ['only spaces', '     '],
    ['429', { status: 429, body: {} }],
    ['503', { status: 503, body: {} }],
  ])('is retried once after %s', async (_, first) => {
    expect(
      await createDeepSeekService((await startChatServer(replyInSequence(first, '{"ids":[3]}'))).url).choose(),
    ).toEqual(CHOSEN);
  });

  test.each([
    [401, 'did not accept the key'],
    [402, 'out of credit'],
    [422, 'refused the request'],
    [429, 'limiting requests'],
    [500, 'Try later'],
  ])('explains status %i without repeating the key or the prompt', async (status, expectedText) => {
    const server = await startChatServer((data) => ({
      status,
      body: { error: { message: `${KEY} ${data.question}` } },
    }));
    const outcome = await createDeepSeekService(server.url).choose();
    expect(outcome).toEqual(createFailureMatcher(expectedText));
    expect(outcome.failure).not.toMatch(/0123|Linux/);
  });

  test('may send blank lines before its reply, but not past the deadline', async () => {
    const reply = JSON.stringify(createCompletion({ content: '{"ids":[3]}' }).body);
    expect(
      await createDeepSeekService(
        (await startMockServer((_, response) => response.end(`\n\n\n${reply}`))).url,
      ).choose(),
    ).toEqual(CHOSEN);
    const queueing = await startMockServer(async ({ closed }, response) => {
      const timer = setInterval(() => response.write('\n'), 20);
      await closed.finally(() => clearInterval(timer));
    });
    expect(await createDeepSeekService(queueing.url, 400).choose()).toEqual(createFailureMatcher('in time'));
  });
});
