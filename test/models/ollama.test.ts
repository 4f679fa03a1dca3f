// The test model is too small to rank accurately. These tests verify the protocol against a real server.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installOllama } from '../../build/scripts/ollama-install.ts';
import { startOllama, TEST_MODEL, type OllamaServer } from '../../build/scripts/ollama-server.ts';
import { createRerankPrompt, estimatePromptTokens } from '../../src-core/providers/prompts.ts';
import { inspectProvider, runProviderTrial } from '../../src-core/providers/setup.ts';
import { createOllamaTransport } from '../../src-core/providers/transports/ollama.ts';
import { createOpenAiCompatibleTransport } from '../../src-core/providers/transports/openai-compatible.ts';
import {
  CALL_WITH_INTENT,
  QUESTION,
  createCandidates,
  createTestService,
  createContext,
} from '../providers/samples.ts';
import { startWrappedChat } from '../providers/wrapped-chat.ts';

const model = TEST_MODEL;
const { signal } = new AbortController();
let ollama: OllamaServer;

beforeAll(async () => {
  await installOllama(model);
  ollama = await startOllama();
});
afterAll(() => ollama?.stop());

const PROVIDERS = ['ollama', 'vllm'] as const;

test.each(PROVIDERS)('%s lists the model, and reports a missing one', async (provider) => {
  const status = await inspectProvider({ provider, endpoint: ollama.url, model }, createContext());
  expect(status).toMatchObject({ state: 'ready', destinations: [] });
  expect(status.models.map(({ name }) => name)).toContain(model);
  const { failure } = await createTestService(provider, { endpoint: ollama.url, model: 'absent' }).choose();
  expect(failure).toMatch(/no model absent|does not have that model/);
});

test.each(PROVIDERS)('%s suggests terms, writes a statement, narrows and reranks', async (provider) => {
  const { suggestTerms, writeStatement, choose, startCall, service } = createTestService(provider, {
    endpoint: ollama.url,
    model,
    timeoutMs: 400_000,
  });
  expect(await suggestTerms()).toEqual({ answer: expect.arrayContaining([expect.any(String)]), failure: undefined });
  expect(await writeStatement()).toMatchObject({ answer: { unsettled: expect.any(Array) }, failure: undefined });
  expect(await choose()).toMatchObject({ answer: { evaluatedIds: [3, 8] }, failure: undefined });
  const call = startCall(CALL_WITH_INTENT, true);
  expect((await call.narrowing) ?? {}).not.toHaveProperty('channel');
  expect([call.failure, service.getHealth().state]).toEqual([undefined, 'ready']);
});

test.each(PROVIDERS)('%s handles a call through winnow wrap', async (provider) => {
  const { callTool, waitForFailures } = await startWrappedChat(provider, {
    endpoint: ollama.url,
    model,
    timeoutMs: 50_000,
  });
  expect(await callTool()).toContain('Building security wants badges');
  expect(await waitForFailures(1)).toEqual([undefined]);
});

test('a trial returns the sample and the duration', async () => {
  const trial = await runProviderTrial(
    { provider: 'ollama', endpoint: ollama.url, model },
    createContext(),
    10_000,
    signal,
  );
  expect(trial.sample).toHaveLength(6);
  expect(trial.ms).toBeGreaterThan(0);
});

test('rejects a prompt that exceeds the context window instead of truncating it', async () => {
  const transport = createOllamaTransport(ollama.url);
  const described = await transport.describeModel(model, signal);
  const completing = transport.complete(createRerankPrompt(QUESTION, createCandidates(60)), described, signal);
  await expect(completing).rejects.toMatchObject({ code: 'llm-overflow' });
});

test('estimates at least as many prompt tokens as the model counts', async () => {
  const transport = createOpenAiCompatibleTransport(ollama.url, undefined);
  const prompt = createRerankPrompt(QUESTION, [
    ...createCandidates(2),
    { id: 9, text: '服务器的安全补丁已经安装完毕。'.repeat(5) },
  ]);
  const described = { name: model, contextTokens: estimatePromptTokens(prompt) + 64, replyTokens: 20 };
  await expect(transport.complete(prompt, described, signal)).resolves.toContain('ids');
});
