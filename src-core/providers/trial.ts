import type { ToolCall } from '../api/call.ts';
import type { LlmChoice, ProviderTestResult } from '../api/llm.ts';
import { Connection, runUntilDeadline } from './connection.ts';
import type { ProviderContext } from './destinations.ts';
import { formatLlmError, createLlmError } from './llm-errors.ts';
import { createProvider } from './provider.ts';

/** Exceeds the timeout of any call, so that a slow model's latency can be reported. */
const TRIAL_TIMEOUT_MS = 120_000;

const QUESTION = 'Which messages are about the security of our Linux servers?';
const MESSAGES = [
  { text: 'Lunch is at noon today, in the small meeting room.', relevant: false },
  { text: 'I patched the OpenSSH hole on all the Debian hosts last night.', relevant: true },
  { text: 'The new logo files are in the shared folder.', relevant: false },
  { text: 'Building security asks us to wear our badges.', relevant: false },
  { text: 'Someone tried 4,000 root passwords on the Ubuntu mail host, so I blocked them.', relevant: true },
  { text: 'The quarterly report is due on Friday.', relevant: false },
];
const CALL: ToolCall = {
  server: 'sample',
  tool: { name: 'read_messages', readOnly: true },
  arguments: {},
  serverCanWrite: false,
};

/** Runs query expansion and reranking on a built-in sample. The trial fails if it takes longer than `timeoutMs`. */
export async function runProviderTrial(
  choice: LlmChoice,
  context: ProviderContext,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<ProviderTestResult> {
  const connection = new Connection(choice, context, signal);
  const provider = createProvider(choice.provider, connection);
  try {
    await connection.warmUp();
    const startedAt = Date.now();
    return await runUntilDeadline(startedAt + TRIAL_TIMEOUT_MS, signal, async (scope) => {
      const { terms } = await provider.interpretQuery({ call: CALL, question: QUESTION }, scope);
      const candidates = MESSAGES.map(({ text }, index) => ({ id: index + 1, text }));
      const { selectedIds: chosen } = await provider.filterResponse(QUESTION, candidates, scope);
      const sample = MESSAGES.map((message, index) => ({ ...message, kept: chosen.includes(index + 1) }));
      const ms = Date.now() - startedAt;
      const failureMessage = findTrialFailure(sample, ms, timeoutMs);
      const message = failureMessage ?? `It kept the right messages in ${formatSeconds(ms)}.`;
      return { question: QUESTION, sample, terms, ms, passed: failureMessage === undefined, message };
    });
  } catch (error) {
    signal.throwIfAborted();
    throw createLlmError('failed', formatLlmError(error));
  }
}

const formatSeconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function findTrialFailure(sample: ProviderTestResult['sample'], ms: number, timeoutMs: number): string | undefined {
  const hasFalseNegative = sample.some(({ relevant, kept }) => relevant && !kept);
  const falsePositiveCount = sample.filter(({ relevant, kept }) => kept && !relevant).length;
  if (hasFalseNegative || falsePositiveCount > 1)
    return 'It answered, but chose the wrong messages. A larger model should do better.';
  if (ms <= timeoutMs) return undefined;
  return `It took ${formatSeconds(ms)}, and a call waits ${formatSeconds(timeoutMs)}. Choose a faster model, or allow it more time.`;
}
