// The LLM is a mock of the OpenAI API, written from its documentation.
import { expect, test } from 'vitest';
import { startChatServer, neverReply, type ReplyHandler } from '../providers/mock-servers.ts';
import { ANSWER, CALL, PARCELS, startEngine } from './harness.ts';

/** Shares no word with the result. */
const PARAPHRASE = { intent: 'anything harmed during shipping?' };
const replyWithTerms: ReplyHandler = ({ candidates }) =>
  JSON.stringify(candidates ? { ids: candidates.slice(0, 1).map(({ id }: any) => id) } : { terms: ['crushed'] });

async function startEngineWithLlm(script: ReplyHandler, timeoutMs = 50_000) {
  const server = await startChatServer(script);
  const llmConfig = { endpoint: server.url, model: 'm', timeoutMs };
  return { server, ...startEngine({ llmProvider: 'vllm', llmConfig }) };
}

test("the LLM's expansion terms find the answer, and a repeated call is served from the cache", async () => {
  expect((await startEngine().filterToView(PARCELS, PARAPHRASE)).text).not.toContain(ANSWER);
  const { filterToView, getLastCall } = await startEngineWithLlm(replyWithTerms);
  expect((await filterToView(PARCELS, PARAPHRASE)).text).toContain(ANSWER);
  expect((await filterToView(PARCELS, PARAPHRASE)).text).toContain(ANSWER);
  expect((await getLastCall()).cacheHit).toBe(true);
});

test('a view cached during an LLM failure is recomputed after recovery', async () => {
  let isDown = true;
  const failure = { status: 400, body: { error: { message: 'Model is loading' } } };
  const { filterToView, getLastCall, events } = await startEngineWithLlm((...args) =>
    isDown ? failure : replyWithTerms(...args),
  );
  expect((await filterToView(PARCELS, PARAPHRASE)).text).not.toContain(ANSWER);
  expect((await getLastCall()).llmFailure).toBeTypeOf('string');
  expect(events).toContainEqual({ type: 'llm', health: expect.objectContaining({ state: 'failing' }) });
  isDown = false;
  expect((await filterToView(PARCELS, PARAPHRASE)).text).toContain(ANSWER);
});

test('an intent for which the LLM did not help is not sent to it again when the content changes', async () => {
  const { filterToView, server } = await startEngineWithLlm(({ candidates }) =>
    JSON.stringify(candidates ? { ids: [] } : { terms: [] }),
  );
  await filterToView(PARCELS, PARAPHRASE);
  const promptCount = server.getPrompts().length;
  expect(promptCount).toBeGreaterThan(0);
  await filterToView(PARCELS.replace('lamp', 'vase'), PARAPHRASE);
  expect(server.getPrompts()).toHaveLength(promptCount);
});

test('an LLM that never replies times out, and the view is still returned', async () => {
  const { filterToView, getLastCall } = await startEngineWithLlm(neverReply, 200);
  expect((await filterToView(PARCELS, PARAPHRASE)).decision).toBe('view');
  expect((await getLastCall()).llmFailure).toBeTypeOf('string');
});

test('the narrowing request starts with the call, and is aborted when the call ends', async () => {
  const { engine, server } = await startEngineWithLlm(neverReply);
  const ended = new AbortController();
  const tool = { ...CALL.tool, inputSchema: { properties: { depot: { type: 'string' } } } };
  void engine.callStarted({ callId: 'call', call: { ...CALL, tool }, mayNarrow: true }, ended.signal).catch(() => {});
  await expect.poll(() => server.getPrompts(), { timeout: 60_000 }).toHaveLength(1);
  ended.abort();
  await server.getPrompts()[0]!.closed;
});

test('by default no LLM is used, and an absent model is reported as such', async () => {
  const { engine } = startEngine();
  expect((await engine.getLlmHealth()).state).toBe('off');
  expect(await engine.prepareModel({})).toMatchObject({ state: 'absent', offline: true });
  expect((await startEngine({ embeddedModel: false }).engine.getModelStatus()).state).toBe('off');
});
