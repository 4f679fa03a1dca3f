import { expect, test } from 'vitest';
import { getIntent, INTENT_MODES, selectPart } from './corpus.ts';

const QUESTION = 'How many orders are open?';
const STATEMENT = 'SELECT COUNT(*)\nFROM result';

test.each([
  [`open orders | state\n${STATEMENT}`, [`open orders | state\n${STATEMENT}`, 'open orders | state', QUESTION]],
  [STATEMENT, [STATEMENT, QUESTION, QUESTION]],
  [undefined, [QUESTION, QUESTION, QUESTION]],
])('derives the intent of each mode from callerIntent %j', (callerIntent, expected) => {
  expect(INTENT_MODES.map((mode) => getIntent({ intent: QUESTION, callerIntent }, mode))).toEqual(expected);
});

const createCases = (corpus: string) =>
  Array.from({ length: 24 }, (_, index) => ({ corpus, payload: `result-${index % 8}.json` }));
const listPayloads = (cases: { payload: string }[]) => new Set(cases.map(({ payload }) => payload));

test('splits a corpus into halves that share no payload, whatever the order of its cases', () => {
  const cases = createCases('meetings');
  const [tuning, heldOut] = [selectPart(cases, 'tuning'), selectPart(cases, 'held-out')];
  expect([tuning.length, heldOut.length]).toEqual([12, 12]);
  expect(listPayloads(tuning).isDisjointFrom(listPayloads(heldOut))).toBe(true);
  expect(listPayloads(selectPart(cases.toReversed(), 'tuning'))).toEqual(listPayloads(tuning));
});

test('holds out nothing of a corpus that was tuned on as a whole', () => {
  expect(selectPart(createCases('text'), 'held-out')).toEqual([]);
});
