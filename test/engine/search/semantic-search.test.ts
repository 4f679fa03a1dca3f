import { expect, test, vi } from 'vitest';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';
import { CLAUDE_DESKTOP_PROFILE } from '../../../src-core/api/client-profiles.ts';
import { createIntentView } from '../../../src-core/engine/intent-view.ts';
import { openDocument } from '../../../src-core/engine/lazy-document.ts';

/** A mock of the embedding model: similarity 1 for passages that match `pattern`, otherwise 0. */
const createMockScorer = (pattern: RegExp) =>
  vi.fn(async (_: string, texts: string[]) => texts.map((text) => Number(pattern.test(text))));

async function renderView(
  text: string,
  intent: string,
  score?: (question: string, texts: string[]) => Promise<number[] | undefined>,
) {
  const document = openDocument({ text, blockStarts: [0] });
  const client = CLAUDE_DESKTOP_PROFILE;
  const request = { intent, handle: 'wn_00000000', budget: 2000, client, pagination: document.getPagination(client) };
  return (
    await createIntentView(document, request, {
      sql: IN_PROCESS_SQL,
      semanticScorer: score && { scorePassages: score },
    })
  ).text;
}

const spellNumber = (number: number) => String(number).replace(/\d/g, (digit) => 'klmnopqrst'[Number(digit)]!);
const createSentences = (count: number) =>
  Array.from({ length: count }, (_, n) => `Export ${spellNumber(n)} goes to the shared drive overnight.`);
const PRICE = 'The price is twelve dollars.';
const NOTES = [
  'Renew a subscription on the account page.',
  ...createSentences(400),
  PRICE,
  ...createSentences(400),
].join('\n\n');
const QUESTION = 'What money does a subscription cost?';

test('adds a passage that shares no word with the question, and keeps the lexical match', async () => {
  expect(await renderView(NOTES, QUESTION)).not.toContain(PRICE);
  const text = await renderView(NOTES, QUESTION, createMockScorer(/price/));
  expect(text).toContain(PRICE);
  expect(text).toContain('account page');
});

test('quotes the similar sentence of a long value', async () => {
  const createBody = (id: number) => [...createSentences(60), id === 17 ? PRICE : '', ...createSentences(60)].join(' ');
  const records = Array.from({ length: 30 }, (_, id) => ({
    id,
    title: `Ticket ${spellNumber(id)}`,
    body: createBody(id),
  }));
  const text = await renderView(JSON.stringify(records), QUESTION, createMockScorer(/price/));
  expect(text).toMatch(/Ticket lr.*twelve dollars/);
  expect(text.length).toBeLessThan(createBody(17).length / 2);
});

test('returns the lexical view when the model finds no similar passage', async () => {
  const lexicalView = await renderView(NOTES, QUESTION);
  expect(await renderView(NOTES, QUESTION, async () => undefined)).toBe(lexicalView);
  expect(await renderView(NOTES, QUESTION, createMockScorer(/giraffe/))).toBe(lexicalView);
});

test.each([
  '',
  'price in dollars',
  `${QUESTION} | price twelve dollars`,
  `${QUESTION} | renew fee charge bill tariff`,
  'subscription money cost fee tariff',
  'Overview of giraffes',
])('does not call the model for %j', async (intent) => {
  const score = createMockScorer(/price/);
  await renderView(NOTES, intent, score);
  expect(score).not.toHaveBeenCalled();
});

test('passes each log template to the model once, as plain words', async () => {
  const lines = Array.from(
    { length: 500 },
    (_, n) => `2024-03-01 10:00:00 INFO sentReply ${n} to https://example.org/${n}`,
  );
  const score = createMockScorer(/disk/);
  await renderView([...lines, '2024-03-01 10:00:01 INFO disk 3fa9c2e1 is full'].join('\n'), 'storage exhausted', score);
  expect(score.mock.calls[0]![1]).toEqual(['info sent reply to ', 'info disk is full ']);
});

test('passes the leading chunks and the later lexical matches of a huge result to the model', async () => {
  const score = createMockScorer(/renew/);
  await renderView(
    [...createSentences(60_000), 'Renew a subscription on the account page.'].join('\n\n'),
    QUESTION,
    score,
  );
  const texts = score.mock.calls[0]![1];
  expect(texts.join('').length).toBeLessThan(700_000);
  expect(texts).toContain('renew a subscription on the account page ');
});

test.each(['renew fee', 'fee charge bill tariff expense'])(
  'calls the model despite the expansion terms %j',
  async (expansionTerms) => {
    expect(await renderView(NOTES, `${QUESTION} | ${expansionTerms}`, createMockScorer(/price/))).toContain(PRICE);
  },
);

test("passes a message's text to the model without its author, time and constant fields", async () => {
  const messages = Array.from({ length: 200 }, (_, index) => ({
    type: index === 77 ? 'alert' : 'message',
    user: index % 2 ? 'ada' : 'lin',
    time: new Date(Date.UTC(2024, 0, 1, index)).toISOString(),
    text: index === 77 ? 'the disk is full' : `all is well ${index}`,
  }));
  const score = createMockScorer(/disk/);
  await renderView(JSON.stringify(messages), 'storage exhausted', score);
  expect(score.mock.calls[0]![1]).toEqual(['text all is well ', 'type alert text the disk is full ']);
});
