import { expect, test } from 'vitest';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { selectBestChunks, truncateToTokens } from './baselines.ts';

const filler = 'The job ran and nothing happened.\n'.repeat(1000);
const text = `${filler}Certificates expire in March.\n${filler}服务器的端口是八千\n${filler}`;

test('truncation keeps the start, up to the budget', () => {
  const reply = truncateToTokens(text, 500);
  expect(text.startsWith(reply)).toBe(true);
  expect(countTokens(reply)).toBeGreaterThan(490);
  expect(countTokens(reply)).toBeLessThanOrEqual(500);
});

test.each([
  ['when does the certificate expire', 'in March'],
  ['端口', '八千'],
])('BM25 finds the chunk for %j within the budget', (question, fact) => {
  const reply = selectBestChunks(text, question, 500);
  expect(reply).toContain(fact);
  expect(countTokens(reply)).toBeLessThanOrEqual(500);
});
