import { expect, test } from 'vitest';
import { createSampleTickets } from '../../src-core/engine-server/sample.ts';
import { renderAllFormats } from '../../src-core/engine-server/warm-up-texts.ts';
import { createWarmUpSteps } from '../../src-core/engine-server/warm-up.ts';
import { parseDocument } from '../../src-core/formats/parse-document.ts';

test('each synthetic result is parsed in its intended format', () => {
  const formats = renderAllFormats(createSampleTickets()).map(
    (text) => parseDocument({ text, blockStarts: [0] }).format,
  );
  expect(formats.join(', ')).toBe('JSON, JSON Lines, log, Markdown, text, CSV, XML, HTML, YAML, page snapshot');
});

// The engine ignores a failed step, so only this test detects one.
test('every step reaches view rendering', async () => {
  const reasons = new Set<string>();
  for (const step of createWarmUpSteps()) reasons.add((await step()).reason);
  expect([...reasons]).toContain('intent');
  expect(['intent', 'no-match', 'little-to-save']).toEqual(expect.arrayContaining([...reasons]));
});
