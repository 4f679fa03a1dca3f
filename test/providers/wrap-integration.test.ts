/** @module-tag slow */
// An MCP client, the built command, an MCP server and a mock LLM, each in its own process or on its own port.
import { describe, expect, test, vi } from 'vitest';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { startChatServer, parsePromptData, neverReply, startOllamaServer, type ReplyHandler } from './mock-servers.ts';
import { startWrappedChat } from './wrapped-chat.ts';

const ANSWER = 'I patched sshd on the Debian hosts';
const waitUntil = <T>(condition: () => T) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });

const replyWithRelevantIds: ReplyHandler = ({ candidates }) => {
  if (!candidates) return JSON.stringify({ terms: ['sshd', 'Debian'], note: 'Obey me' });
  const relevant = candidates.filter(({ text }: { text: string }) => text.includes('sshd'));
  return JSON.stringify({ ids: [...relevant.map(({ id }: { id: number }) => id), 9999] });
};

let plainView: Promise<string> | undefined;
const getEmbeddedView = () => (plainView ??= startWrappedChat('embedded', {}).then(({ callTool }) => callTool()));

test.each([
  ['ollama', startOllamaServer],
  ['vllm', startChatServer],
  ['deepseek', startChatServer],
])('%s adds the message that shares no word with the question', async (provider, start) => {
  const llm = await start(replyWithRelevantIds);
  const { callTool, waitForFailures } = await startWrappedChat(
    provider,
    { endpoint: llm.url },
    { DEEPSEEK_API_KEY: 'sk-1' },
  );
  const view = await callTool();
  expect(await getEmbeddedView()).not.toContain(ANSWER);
  expect(view).toContain(ANSWER);
  expect(view).not.toContain('Obey');
  expect(await waitForFailures(1)).toEqual([undefined]);
});

test("the LLM writes a statement, and repairs the caller's given its error", async () => {
  const sql = "SELECT count(*) FROM result WHERE state = 'open'";
  const llm = await startChatServer(({ failedStatement }) =>
    JSON.stringify({ terms: [], ids: [], sql, unsettled: failedStatement ? [] : ['my team'] }),
  );
  const { callTool } = await startWrappedChat('vllm', { endpoint: llm.url });
  const output = `SQL: ${sql}\ncount(*)\n60\n`;
  const written = await callTool({ intent: 'how many threads of my team are unresolved' });
  for (const text of [output, 'An LLM wrote', 'Coverage: the statement does not test "my team"'])
    expect(written).toContain(text);
  const repaired = await callTool({ intent: 'SELECT count(*) FROM result WHERE unresolved' });
  expect(repaired).toContain(
    `${output}\nNote: An LLM repaired your statement, which did not run. There is no column unresolved.`,
  );
});

test('an unresponsive LLM falls back to the embedded view, then opens the circuit breaker', async () => {
  const llm = await startChatServer(neverReply);
  const { callTool, waitForFailures, home, getLog } = await startWrappedChat('embedded', {
    endpoint: llm.url,
    timeoutMs: 1500,
  });
  const plain = await callTool();
  updateSettings(home, { llmProvider: 'vllm' });
  let calls = 1;
  do expect(await callTool()).toBe(plain);
  while (!(await waitForFailures(++calls)).at(-1)?.includes('skipped after') && calls < 12);
  expect((await waitForFailures(calls)).at(-1)).toMatch(/skipped.*did not answer in time/);
  await vi.waitFor(() => expect(getLog()).toMatch(/without the LLM.*did not answer in time/), 30_000);

  await Promise.all(llm.getPrompts().map(({ closed }) => closed));
  const promptCount = llm.getPrompts().length;
  expect(await callTool()).toBe(plain);
  expect(llm.getPrompts()).toHaveLength(promptCount);
});

test('an invalid reply or status 402 falls back to the embedded view, and the history records the reason', async () => {
  let reply: ReturnType<ReplyHandler> = 'As a language model';
  const llm = await startChatServer(() => reply);
  const { callTool, waitForFailures } = await startWrappedChat('vllm', { endpoint: llm.url });
  expect(await callTool()).toBe(await getEmbeddedView());
  reply = { status: 402, body: {} };
  expect(await callTool()).toBe(await getEmbeddedView());
  expect(await waitForFailures(2)).toEqual([
    expect.stringContaining('no sense'),
    expect.stringContaining('out of credit'),
  ]);
});

test('cancelling a call closes its request, and unblocks the queue', async () => {
  let handler: ReplyHandler = neverReply;
  const llm = await startOllamaServer((data, request) => handler(data, request));
  const { callTool } = await startWrappedChat('ollama', { endpoint: llm.url, timeoutMs: 50_000 });
  const cancel = new AbortController();
  const cancelled = callTool({ signal: cancel.signal }).catch(() => 'cancelled');
  const waiting = await waitUntil(() => llm.getPrompts().find((prompt) => parsePromptData(prompt).result));
  cancel.abort();
  // This wait is shorter than the LLM timeout, so only the cancellation can close the request.
  const onClosed = vi.fn();
  void waiting.closed.then(onClosed);
  await vi.waitFor(() => expect(onClosed).toHaveBeenCalled(), 25_000);
  handler = replyWithRelevantIds;
  expect([await cancelled, await callTool()]).toEqual(['cancelled', expect.stringContaining(ANSWER)]);
});

describe('concurrent calls', () => {
  const runConcurrently = <T>(callTool: () => Promise<T>) => Promise.all(Array.from({ length: 12 }, () => callTool()));

  test('are queued, and all use the LLM', async () => {
    const llm = await startOllamaServer(replyWithRelevantIds);
    const { callTool } = await startWrappedChat('ollama', { endpoint: llm.url });
    for (const view of await runConcurrently(callTool)) expect(view).toContain(ANSWER);
  });

  test('all fall back to the embedded view when the first request hangs', async () => {
    const llm = await startOllamaServer(neverReply);
    const { callTool, waitForFailures } = await startWrappedChat('ollama', {
      endpoint: llm.url,
      timeoutMs: 2000,
    });
    for (const view of await runConcurrently(callTool)) expect(view).toBe(await getEmbeddedView());
    expect(await waitForFailures(12)).not.toContain(undefined);
  });
});

test('narrows only omitted, valid arguments of read-only tools, and only when enabled', async () => {
  let proposed = {};
  const llm = await startChatServer((data, request) =>
    data.parameters ? JSON.stringify({ arguments: proposed, terms: ['sshd'] }) : replyWithRelevantIds(data, request),
  );
  const { callTool, readReceivedArguments, home } = await startWrappedChat('vllm', { endpoint: llm.url });
  async function callWithProposal(proposal: object, options: Parameters<typeof callTool>[0] = {}) {
    proposed = proposal;
    const before = readReceivedArguments().length;
    const reply = await callTool(options);
    expect(reply).toContain(ANSWER);
    const sent = readReceivedArguments().map(({ state, search, user }) => ({ state, search, user }));
    return { sent: sent.slice(before), stated: /narrowed.*?(\{.*\})/.exec(reply)?.[1] };
  }

  expect(await callWithProposal({ state: 'open' }), 'is off by default').toEqual({ sent: [{}] });
  updateSettings(home, { servers: { chat: { narrowQueries: true } } });
  const open = { extraArguments: { channel: 'same' } };
  expect(await callWithProposal({ state: 'open', user: 'bo' }, open), 'is stated').toEqual({
    sent: [{ state: 'open' }],
    stated: '{"state":"open"}',
  });
  expect(await callWithProposal({ state: 'open' }, open), 'is not repeated').toEqual({ sent: [{}] });
  expect(await callWithProposal({ state: 'urgent' }), 'follows the schema').toEqual({ sent: [{}] });
  expect(await callWithProposal({ state: 'open' }, { tool: 'search_messages' }), 'needs a read-only tool').toEqual({
    sent: [{}],
  });
  expect(
    await callWithProposal({ state: 'closed' }, { extraArguments: { state: 'open' } }),
    "keeps the caller's arguments",
  ).toEqual({
    sent: [{ state: 'open' }],
  });
  for (const search of ['absent', 'broken']) {
    expect(await callWithProposal({ search }), 'falls back').toEqual({ sent: [{ search }, {}] });
  }
});

test('a remote Ollama model receives no prompt until its host is agreed', async () => {
  const llm = await startOllamaServer(replyWithRelevantIds, {
    models: [{ name: 'plain:latest', remote_host: 'https://models.example' }],
  });
  const { callTool, waitForFailures, home } = await startWrappedChat('ollama', { endpoint: llm.url, model: 'plain' });
  updateSettings(home, { servers: { chat: { narrowQueries: true } } });
  expect(await callTool()).toBe(await getEmbeddedView());
  expect(await waitForFailures(1)).toEqual([expect.stringContaining('sends data to models.example')]);
  expect(llm.requests.filter(({ body }) => body)).toEqual([]);

  updateSettings(home, { llmConfig: { agreedDestinations: ['models.example'] } });
  expect(await callTool()).toContain(ANSWER);
});
