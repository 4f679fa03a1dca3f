import { expect, onTestFinished, test, vi } from 'vitest';
import { startEngine } from './harness.ts';

function startRecording() {
  const { engine, events } = startEngine();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const call = { server: 'post', tool: 'ping', decision: 'whole', reason: 'small', characters: 4, addedMs: 1 } as const;
  async function reportCallsAtInterval(ms: number, count: number) {
    for (let index = 0; index < count; index++) {
      engine.reportCalls([{ ...call, time: Date.now() }]);
      await vi.advanceTimersByTimeAsync(ms);
    }
  }
  return {
    reportCallsAtInterval,
    countLoggedCalls: () => events.filter(({ type }) => type === 'call').length,
  };
}

test('a burst of calls is logged after the debounce interval', async () => {
  const { reportCallsAtInterval, countLoggedCalls } = startRecording();
  await reportCallsAtInterval(50, 10);
  expect(countLoggedCalls()).toBe(0);
  await vi.advanceTimersByTimeAsync(100);
  expect(countLoggedCalls()).toBe(10);
});

test('continuous calls are logged within one second', async () => {
  const { reportCallsAtInterval, countLoggedCalls } = startRecording();
  await reportCallsAtInterval(50, 20);
  expect(countLoggedCalls()).toBeGreaterThanOrEqual(18);
});
