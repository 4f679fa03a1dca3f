import { expect, onTestFinished, test, vi } from 'vitest';
import type { Encoder } from '../../src-core/embedding/encoder.ts';
import { createPassageScorer, TOKENS_PER_CALL } from '../../src-core/embedding/passage-scores.ts';

const SUBJECTS = [/cost|price/, /disk|drive/, /port/, /note/];
const embedWord = (text: string) => Float32Array.from(SUBJECTS, (subject) => Number(subject.test(text)));
const TOKENS = 20;

/** Has one dimension per subject. Only inference maps "no price" to the zero vector. A batch has every other input. */
function createMockScorer() {
  const texts: string[] = [];
  const embedText = vi.fn((text: string) => embedWord(text.replace('no price', '')));
  const encoder: Encoder = {
    embedWord,
    tokenizeText: (text) => Array<number>(TOKENS).fill(texts.push(text) - 1),
    async *embedInputs(inputs) {
      for (const batch of Map.groupBy(inputs.entries(), ([index]) => index % 2).values())
        yield new Map(batch.map(([index, [id]]) => [index, embedText(texts[id!]!)]));
    },
  };
  return { embedText, score: createPassageScorer(encoder, { isEnglishOnly: true }) };
}
const notes = Array.from({ length: 500 }, (_, index) => `note ${index}`);

test('ranks a synonym first, and limits inference to TOKENS_PER_CALL', async () => {
  const { score, embedText } = createMockScorer();
  expect(await score('what is the cost', [...notes, 'the price'])).toEqual([...notes.map(() => 0), 1]);
  expect(embedText).toHaveBeenCalledTimes(1 + TOKENS_PER_CALL / TOKENS);
});

test('weights the inference score above the word-embedding score', async () => {
  const scores = await createMockScorer().score('cost', ['no price', 'price of a drive', 'note', 'port']);
  expect(scores?.map((score) => (score === 1 ? 'best' : score > 0))).toEqual([true, 'best', false, false]);
});

test('returns undefined for a non-Latin script, a question without content words, or no similar passage', async () => {
  const { score } = createMockScorer();
  for (const question of ['服务器的 port 是什么端口', 'what is it', '8080', 'disk']) {
    expect(await score(question, ['port', 'note'])).toBeUndefined();
  }
  expect(await score('which port', ['port', 'note'])).toEqual([1, 0]);
});

test('uses the similarities computed so far when the timeout expires', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const { score, embedText } = createMockScorer();
  embedText.mockImplementation((text) => (vi.advanceTimersByTime(1100), embedWord(text.replace('no price', ''))));
  const scores = (await score('cost', ['no price', 'price of a drive', 'price of a drive and port', 'note']))!;
  expect(embedText.mock.calls.flat()).toEqual(['cost', 'no price', 'price of a drive and port']);
  // The two passages of the first batch swap their ranks, and the one between them keeps its own.
  expect([...scores.keys()].sort((a, b) => scores[b]! - scores[a]!).slice(0, 3)).toEqual([2, 1, 0]);
});
