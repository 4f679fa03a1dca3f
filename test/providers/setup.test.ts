import { describe, expect, test } from 'vitest';
import type { PullProgress } from '../../src-core/api/llm.ts';
import {
  createChoicePatch,
  inspectProvider,
  pullOllamaModel,
  runProviderTrial,
} from '../../src-core/providers/setup.ts';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { sendJson } from '../support/json-server.ts';
import { createTempDirectory } from '../support/paths.ts';
import { startChatServer, startOllamaServer, replyValidly, startMockServer, getClosedPortUrl } from './mock-servers.ts';
import { createAddresses, createContext } from './samples.ts';

const { signal } = new AbortController();

describe('inspectProvider', () => {
  const models = [{ name: 'big:cloud' }, { name: 'nomic-embed-text:latest' }, { name: 'small:latest', size: 5 }];

  test("lists Ollama's chat models, local models first", async () => {
    const { url } = await startOllamaServer(replyValidly, { models });
    expect(
      await inspectProvider({ provider: 'ollama' }, createContext({ addresses: createAddresses({ ollama: url }) })),
    ).toEqual({
      choice: { provider: 'ollama', endpoint: url, model: 'small:latest' },
      state: 'ready',
      message: expect.stringContaining('2 models'),
      models: [
        { name: 'small:latest', bytes: 5 },
        { name: 'big:cloud', destination: 'ollama.com' },
      ],
      destinations: [],
    });
  });

  test('reports not-agreed for a cloud model and needs-model for a missing one, and still lists the models', async () => {
    const { url: endpoint } = await startOllamaServer(replyValidly, { models });
    const inspectStatus = (model: string) => inspectProvider({ provider: 'ollama', endpoint, model }, createContext());
    expect(await inspectStatus('big:cloud')).toMatchObject({
      state: 'not-agreed',
      destinations: ['ollama.com'],
      models: [{}, {}],
    });
    expect(await inspectStatus('absent')).toMatchObject({ state: 'needs-model', models: [{}, {}] });
  });

  test('finds the OpenAI-compatible server among the default addresses', async () => {
    const [stopped, other, real] = [
      await getClosedPortUrl(),
      await startMockServer((_, response) => response.end('<html>')),
      await startChatServer(replyValidly),
    ];
    const inspectAddresses = (...vllm: [string, ...string[]]) =>
      inspectProvider({ provider: 'vllm' }, createContext({ addresses: createAddresses({ vllm }) }));
    expect(await inspectAddresses(stopped, other.url, real.url)).toMatchObject({
      state: 'ready',
      choice: { endpoint: real.url, model: 'm' },
    });
    expect(await inspectAddresses(stopped, other.url)).toMatchObject({ state: 'not-found' });
  });

  test('reports needs-key with the key name on status 401', async () => {
    const { url } = await startMockServer((_, response) => sendJson(response, 401, { error: 'Unauthorized' }));
    const status = await inspectProvider({ provider: 'vllm', endpoint: `${url}/v1` }, createContext());
    expect(status).toMatchObject({ state: 'needs-key', keyName: `vllm ${url}` });
  });

  test("lists DeepSeek's models only with consent and a key", async () => {
    const server = await startChatServer(replyValidly, {
      '/models': { data: [{ id: 'deepseek-v4-pro' }, { id: 'deepseek-flash' }] },
    });
    const inspectStatus = (overrides: object) =>
      inspectProvider(
        { provider: 'deepseek' },
        createContext({ addresses: createAddresses({ deepseek: server.url }), ...overrides }),
      );
    const [secrets, agreedDestinations] = [{ deepseek: 'sk-1' }, ['api.deepseek.com']];
    expect(await inspectStatus({ secrets })).toMatchObject({ state: 'not-agreed', destinations: agreedDestinations });
    expect(await inspectStatus({ agreedDestinations })).toMatchObject({ state: 'needs-key', keyName: 'deepseek' });
    expect(server.requests).toEqual([]);
    expect(await inspectStatus({ secrets, agreedDestinations })).toMatchObject({
      state: 'ready',
      choice: { model: 'deepseek-flash' },
    });
  });

  test('reports a missing Gemini CLI and an invalid address', async () => {
    const gemini = await inspectProvider({ provider: 'gemini-cli' }, createContext());
    expect(gemini).toMatchObject({ state: 'not-found', destinations: ['googleapis.com'] });
    const bad = await inspectProvider({ provider: 'vllm', endpoint: 'localhost:1' }, createContext());
    expect(bad).toMatchObject({ state: 'failing', message: expect.stringContaining('http://') });
  });
});

test('createChoicePatch requires consent, and clears the previous endpoint and model', () => {
  const home = createTempDirectory();
  const remote = { provider: 'vllm', endpoint: 'http://gpu.example:1', model: 'm' } as const;
  expect(() => createChoicePatch(remote, createContext())).toThrow('not agreed');
  const agreed = createContext({ agreedDestinations: ['gpu.example:1', 'googleapis.com'] });
  expect(updateSettings(home, createChoicePatch(remote, agreed)).llmConfig.endpoint).toBe(remote.endpoint);
  const { llmProvider, llmConfig } = updateSettings(home, createChoicePatch({ provider: 'gemini-cli' }, agreed));
  expect([llmProvider, llmConfig.endpoint, llmConfig.model]).toEqual(['gemini-cli', undefined, undefined]);
});

describe('pullOllamaModel', () => {
  async function startPull(lines: object[], { ends = true, cancel = new AbortController() } = {}) {
    const server = await startMockServer((_, response) =>
      response[ends ? 'end' : 'write'](lines.map((x) => `${JSON.stringify(x)}\n`).join('')),
    );
    const progressEvents: PullProgress[] = [];
    const onProgress = (progress: PullProgress) => (ends ? progressEvents.push(progress) : cancel.abort());
    const done = pullOllamaModel({ model: 'small', endpoint: server.url }, createContext(), onProgress, cancel.signal);
    return { server, progressEvents, done };
  }

  test("sums the progress of the model's files", async () => {
    const { progressEvents, done } = await startPull([
      { status: 'pulling manifest' },
      { status: 'pulling a', digest: 'a', total: 100 },
      { status: 'pulling a', digest: 'a', total: 100, completed: 100 },
      { status: 'pulling b', digest: 'b', total: 10, completed: 10 },
      { status: 'success' },
    ]);
    await done;
    expect(progressEvents.map((x) => `${x.completedBytes}/${x.totalBytes}`)).toEqual([
      '0/0',
      '0/100',
      '100/100',
      '110/110',
      '110/110',
    ]);
  });

  test.each([
    [{ error: 'pull model manifest: file does not exist' }, 'has no model small'],
    [{ error: 'write: no space left on device' }, 'disk is full'],
    [{ status: 'pulling a' }, 'pull again to resume'],
  ])('reports an actionable error when the last line is %j', async (last, expectedText) => {
    await expect((await startPull([{ status: 'pulling manifest' }, last])).done).rejects.toThrow(expectedText);
  });

  test('can be cancelled', async () => {
    const { server, done } = await startPull([{ status: 'pulling manifest' }], { ends: false });
    await expect(done).rejects.toMatchObject({ name: 'AbortError' });
    await server.requests[0]!.closed;
  });
});

test('runProviderTrial distinguishes a correct, an inaccurate, a slow and an unreachable model', async () => {
  const runTrial = async (ids: number[], timeoutMs = 100_000) => {
    const { url } = await startChatServer(() => JSON.stringify({ terms: ['ssh'], ids }));
    return runProviderTrial({ provider: 'vllm', endpoint: url }, createContext(), timeoutMs, signal);
  };
  expect(await runTrial([2, 5])).toMatchObject({ passed: true, terms: ['ssh'] });
  expect(await runTrial([1])).toMatchObject({ passed: false, message: expect.stringContaining('wrong messages') });
  expect(await runTrial([2, 5], -1)).toMatchObject({ passed: false, message: expect.stringContaining('faster model') });
  const absent = { provider: 'ollama', endpoint: await getClosedPortUrl() } as const;
  await expect(runProviderTrial(absent, createContext(), 1000, signal)).rejects.toThrow('Start it');
});
