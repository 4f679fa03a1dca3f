import { expect, test } from 'vitest';
import type { LlmReranker } from '../../src-core/engine/search/model-interfaces.ts';
import { getViewText, createManual, getFilterResult, createTickets } from './fixtures.ts';

const UNAVAILABLE_LLM: LlmReranker = {
  writeStatement: async () => undefined,
  suggestTerms: async () => undefined,
  selectCandidates: async () => undefined,
};
const createLlmOptions = (overrides: Partial<LlmReranker>) => ({
  backends: { llmReranker: { ...UNAVAILABLE_LLM, ...overrides } },
});

test('the view is unchanged when every LLM operation resolves to undefined', async () => {
  const outcome = await getFilterResult(createTickets(), 'printer trouble', createLlmOptions({}));
  expect(outcome).toMatchObject({ blocks: [await getViewText(createTickets(), 'printer trouble')], llmHelped: false });
});

test("the LLM's terms and selection add matches to the view", async () => {
  const options = createLlmOptions({
    suggestTerms: async () => ['fuse'],
    selectCandidates: async (_question, candidates) => ({
      evaluatedIds: candidates.map(({ id }) => id),
      selectedIds: [999, ...candidates.filter(({ text }) => text.includes('fuse')).map(({ id }) => id)],
    }),
  });
  const view = await getViewText(
    createManual('## Wiring\n\nThe fuse is rated 16 amperes.'),
    'why does the lamp go dark in my studio',
    options,
  );
  expect(view).toContain('The fuse is rated 16 amperes.');
  expect(view).toContain('Keep the door shut until the lamp goes out.');
});

test('the LLM is not called when the match is certain', async () => {
  const options = createLlmOptions({ suggestTerms: () => Promise.reject(new Error('Unexpected LLM request')) });
  expect(await getViewText(createManual('Wipe off glaze GL-204 with vinegar.'), 'glaze GL-204', options)).toContain(
    'vinegar',
  );
});

test("without a lexical match, the LLM's selection is added to the overview", async () => {
  const view = await getViewText(
    createTickets(),
    'zeppelin',
    createLlmOptions({ suggestTerms: async () => ['vendor'] }),
  );
  expect(view).toMatch(/state.*closed.*open/);
  expect(view).toContain("Some of what follows is an LLM's choice.");
  expect(view).toContain('[107] 1107');
});
