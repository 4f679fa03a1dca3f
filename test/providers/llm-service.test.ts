import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  startChatServer,
  parsePromptData,
  replyInSequence,
  neverReply,
  startOllamaServer,
  replyValidly,
  type ReplyHandler,
} from './mock-servers.ts';
import { CALL, CALL_WITH_INTENT, CANDIDATES, QUESTION, SUMMARY, createTestService } from './samples.ts';

const waitUntil = <T>(condition: () => T) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

async function startService(script: ReplyHandler, timeoutMs = 100_000) {
  const server = await startChatServer(script);
  const onHealth = vi.fn();
  return { server, onHealth, ...createTestService('vllm', { endpoint: server.url, timeoutMs }, { onHealth }) };
}

function advanceClock(ms: number) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  vi.setSystemTime(Date.now() + ms);
}
afterEach(() => void vi.useRealTimers());

test('startCall returns undefined when no LLM is configured', () => {
  const { service } = createTestService('embedded', {});
  expect(service.startCall(CALL_WITH_INTENT)).toBeUndefined();
  expect(service.getHealth().state).toBe('off');
});

describe('interpretation', () => {
  const sql = 'SELECT count(*) FROM result';
  const replyWithStatement = () => JSON.stringify({ terms: ['sshd'], sql, unsettled: ['my team'] });

  test('sends the schema and the failed statement, and one request yields both statement and terms', async () => {
    const { server, startCall } = await startService(replyWithStatement);
    const reranker = startCall(CALL_WITH_INTENT).createReranker(Date.now());
    const failedStatement = { sql: 'SELECT x FROM result', error: 'There is no column x.' };
    expect(await reranker.writeStatement(QUESTION, SUMMARY, failedStatement)).toEqual({ sql, unsettled: ['my team'] });
    expect(await reranker.suggestTerms(QUESTION, () => SUMMARY)).toEqual(['sshd']);
    expect(server.getPrompts().map(parsePromptData)).toMatchObject([
      { failedStatement, result: { tables: [{ name: 'result', columns: { sent: ['date', '2024-05-01'] } }, {}] } },
    ]);
  });

  test('does not ask for SQL when only terms are needed', async () => {
    const { server, suggestTerms } = await startService(replyWithStatement);
    expect((await suggestTerms()).answer).toEqual(['sshd']);
    expect(JSON.stringify(server.getPrompts()[0]!.body)).not.toMatch(/sql/i);
  });
});

describe('narrowing', () => {
  const replyWithNarrowing = () => '{"arguments":{"search":"security","channel":"other"},"terms":["sshd"]}';

  test('returns the valid arguments, from a prompt without text from an earlier result', async () => {
    const { server, startCall, writeStatement } = await startService(replyWithNarrowing);
    await writeStatement();
    expect(await startCall(CALL_WITH_INTENT, true).narrowing).toEqual({ search: 'security' });
    expect(Object.keys(parsePromptData(server.getPrompts()[1]!).parameters)).toEqual([
      'search',
      'state',
      'since',
      'labels',
    ]);
    expect(JSON.stringify(server.getPrompts()[1]!.body)).not.toContain('Lunch');
  });

  test('requires mayNarrow and an intent', async () => {
    const { startCall } = await startService(replyWithNarrowing);
    expect(await startCall(CALL_WITH_INTENT, false).narrowing).toBeUndefined();
    expect(await startCall(CALL, true).narrowing).toBeUndefined();
  });

  test("resolves to undefined on a timeout, and skips the call's later requests", async () => {
    const { server, startCall } = await startService(neverReply, 600);
    const call = startCall(CALL_WITH_INTENT, true);
    expect(await call.narrowing).toBeUndefined();
    expect(await call.createReranker(Date.now()).selectCandidates(QUESTION, CANDIDATES)).toBeUndefined();
    expect(server.getPrompts().filter((prompt) => parsePromptData(prompt).candidates)).toEqual([]);
  });
});

describe('the timeout', () => {
  test('covers interpretation and reranking together', async () => {
    const { startCall } = await startService(replyValidly);
    const call = startCall();
    const reranker = call.createReranker(Date.now());
    expect(await reranker.writeStatement(QUESTION, SUMMARY)).toBeDefined();
    advanceClock(100_000);
    expect(await reranker.selectCandidates(QUESTION, CANDIDATES)).toBeUndefined();
    expect(call.failure).toContain('No time');
  });

  test('skips reranking that cannot finish in time, without opening the circuit breaker', async () => {
    const { server, startCall, service } = await startService((data, request) => {
      advanceClock(80_000);
      return replyValidly(data, request);
    });
    for (let count = 0; count < 4; count++) {
      const call = startCall();
      const reranker = call.createReranker(Date.now());
      expect(await reranker.writeStatement(QUESTION, SUMMARY)).toBeDefined();
      expect(await reranker.selectCandidates(QUESTION, CANDIDATES)).toBeUndefined();
      call.close();
      expect(call.failure).toContain('Too little time');
    }
    expect([server.getPrompts().length, service.getHealth().state]).toEqual([4, 'ready']);
  });

  test("excludes the upstream server's latency", async () => {
    const { startCall } = await startService(replyValidly);
    const call = startCall();
    advanceClock(500_000);
    expect(await call.createReranker(Date.now()).selectCandidates(QUESTION, CANDIDATES)).toBeDefined();
  });

  test('applies to every queued call, and a queue timeout does not count as a provider failure', async () => {
    const server = await startOllamaServer(neverReply);
    const { startCall, choose, settings, service } = createTestService('ollama', { endpoint: server.url });
    void startCall().createReranker(Date.now()).selectCandidates(QUESTION, CANDIDATES);
    await waitUntil(() => server.getPrompts().length === 1);
    settings.llmConfig.timeoutMs = 1000;
    for (const { failure } of await Promise.all(Array.from({ length: 10 }, () => choose()))) {
      expect(failure).toContain('busy with other calls');
    }
    expect(server.getPrompts()).toHaveLength(1);
    expect(service.getHealth().state).toBe('ready');
  });
});

test('concurrent calls each receive their own reply', async () => {
  const server = await startOllamaServer((data) => JSON.stringify({ ids: [data.candidates[0].id] }));
  const { choose } = createTestService('ollama', { endpoint: server.url });
  const ids = Array.from({ length: 20 }, (_, id) => id);
  const outcomes = await Promise.all(ids.map((id) => choose([{ id, text: 'x' }])));
  expect(outcomes.flatMap(({ answer }) => answer?.selectedIds)).toEqual(ids);
});

test('cancelling a call closes its request, and records no failure', async () => {
  const { server, startCall, service } = await startService(neverReply);
  const call = startCall();
  const pendingStatement = call.createReranker(Date.now()).writeStatement(QUESTION, SUMMARY);
  await waitUntil(() => server.getPrompts().length === 1);
  call.close();
  expect(await pendingStatement).toBeUndefined();
  await server.getPrompts()[0]!.closed;
  expect([call.failure, service.getHealth().state]).toEqual([undefined, 'ready']);
});

describe('the circuit breaker', () => {
  const noCredit = { status: 402, body: {} };

  test('opens after three failures, admits one trial call per cooldown, and closes on success', async () => {
    const { server, choose, service, onHealth } = await startService(
      replyInSequence(noCredit, noCredit, noCredit, noCredit, '{"ids":[3]}'),
    );
    for (let call = 0; call < 3; call++) await choose();
    expect((await choose()).failure).toMatch(/skipped.*out of credit/);
    expect(server.getPrompts()).toHaveLength(3);

    advanceClock(31_000);
    await Promise.all([choose(), choose()]);
    expect(server.getPrompts()).toHaveLength(4);
    advanceClock(31_000);
    expect(service.getHealth().state).toBe('cooldown');
    advanceClock(31_000);
    expect((await choose()).answer?.selectedIds).toEqual([3]);
    expect(onHealth.mock.calls.map(([{ state }]) => state)).toEqual([
      'failing',
      'failing',
      'cooldown',
      'cooldown',
      'ready',
    ]);
  });

  test('opens on invalid replies too, and resets when the settings change', async () => {
    const { choose, service, settings } = await startService(() => 'As a language model');
    for (let call = 0; call < 3; call++) await choose();
    expect(service.getHealth()).toMatchObject({ state: 'cooldown', message: expect.stringContaining('no sense') });
    settings.llmConfig.model = 'another';
    expect(service.getHealth().state).toBe('ready');
  });
});
