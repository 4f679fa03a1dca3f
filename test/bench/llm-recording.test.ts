import { expect, test } from 'vitest';
import { recordReply, replayReply, type Recording } from './llm-recording.ts';

const caseKey = 'parcels/1';
const question = 'Which parcels for my street are late?';
const createRecording = (): Recording => ({ source: 'test', cases: {} });
const createRerankPrompt = (...texts: string[]) => ({
  caseKey,
  prompt: { question, candidates: texts.map((text, id) => ({ id, text })) },
});

test('replays a selection after the ranks change, and reports only the new candidates', () => {
  const recording = createRecording();
  recordReply(recording, createRerankPrompt('delayed', 'delivered'), { ids: [0] });
  expect(replayReply(recording, createRerankPrompt('delivered', 'returned', 'delayed'))).toEqual({
    reply: { ids: [2] },
    unrecordedPrompt: { question, candidates: [{ id: 1, text: 'returned' }] },
  });
  expect(JSON.stringify(recording)).not.toMatch(/delayed|delivered/);
});

test('adds a later selection to the recorded one', () => {
  const recording = createRecording();
  recordReply(recording, createRerankPrompt('delayed', 'delivered'), { ids: [0] });
  recordReply(recording, createRerankPrompt('overdue'), { ids: [0] });
  expect(replayReply(recording, createRerankPrompt('overdue', 'delivered', 'delayed'))).toEqual({
    reply: { ids: [0, 2] },
  });
});

test('replays an interpretation without storing the question, and not for a repair or another case', () => {
  const recording = createRecording();
  const reply = { terms: ['overdue'], sql: 'SELECT id FROM result', unsettled: ['my street'] };
  recordReply(recording, { caseKey, prompt: { question } }, reply);
  expect(replayReply(recording, { caseKey, prompt: { question } })).toEqual({ reply });
  expect(JSON.stringify(recording)).not.toContain('street');
  for (const other of [
    { caseKey, prompt: { question, failedStatement: {} } },
    { caseKey: 'parcels/2', prompt: { question } },
  ]) {
    expect(replayReply(recording, other)).toEqual({ reply: { terms: [] }, unrecordedPrompt: other.prompt });
  }
});

test('throws for an id or an unsettled phrase that is not in the prompt', () => {
  expect(() => recordReply(createRecording(), createRerankPrompt('delayed'), { ids: [1] })).toThrow('id 1');
  expect(() => recordReply(createRecording(), { caseKey, prompt: { question } }, { unsettled: ['my town'] })).toThrow(
    'my town',
  );
});
