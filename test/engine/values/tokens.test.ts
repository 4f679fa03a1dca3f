import * as fc from 'fast-check';
import { countTokens as countWithLibrary } from 'gpt-tokenizer/encoding/o200k_base';
import vocabulary from 'gpt-tokenizer/bpeRanks/o200k_base';
import { expect, test } from 'vitest';
import {
  countTokens,
  estimateTokens,
  isCertainlyOverTokenLimit,
  createTokenLimitCheck,
} from '../../../src-core/engine/values/tokens.ts';
import { createManual, createServerLog, createTickets } from '../fixtures.ts';

const fragment = fc.oneof(
  fc.constantFrom(' ', '\n', '.', "'", '’', '_', '-', '/', '":"', '\u0301', '\u200d', '😀', '\ud83d'),
  fc.constantFrom('a', 's', 'll', 'the', 'It', 'don', 't', 'HTTP', 'é', '窑炉', 'हि', '1', '20', '2024', '٣', '½'),
);

const countExpectedTokens = (text: string) => countWithLibrary(text, { disallowedSpecial: new Set() });

test('countTokens equals the count of the unmodified library', async () => {
  const boundary = fc.constantFrom(
    ...Array.from('ſǅʰª¨É\u00a0\u0085\u2028\ufeff\r\t\udc00𝐀𝐚𝟏𠀀'),
    '<|endoftext|>',
    'VE',
    're',
  );
  const part = fc.oneof(fragment, boundary, fc.string({ unit: 'binary', maxLength: 2 }));
  const property = fc.property(fc.array(part, { maxLength: 30, size: 'max' }), (parts) => {
    expect(countTokens(parts.join(''))).toBe(countExpectedTokens(parts.join('')));
  });
  await fc.assert(property, { seed: 20_270_109, numRuns: 5000 });
});

test('countTokens equals the count of the unmodified library on each token of the vocabulary', () => {
  const tokens = vocabulary.filter((token) => typeof token === 'string');
  expect(tokens.filter((token) => countTokens(token) !== countExpectedTokens(token))).toEqual([]);
});

test('isCertainlyOverTokenLimit has no false positives', async () => {
  const property = fc.property(fc.array(fragment, { maxLength: 30, size: 'max' }), (fragments) => {
    const text = fragments.join('');
    expect(isCertainlyOverTokenLimit(text, countTokens(text))).toBe(false);
  });
  await fc.assert(property, { seed: 20_270_106, numRuns: 5000 });
});

test.each([
  ['prose', createManual()],
  ['compact JSON', JSON.stringify(createTickets())],
  ['a log', createServerLog()],
])('%s is certainly over half its token count, and is estimated within 5%%', (_, text) => {
  const tokenCount = countTokens(text);
  expect(isCertainlyOverTokenLimit(text, tokenCount / 2)).toBe(true);
  expect(estimateTokens(text) / tokenCount).toBeCloseTo(1, 1);
});

test.each([
  ['few words in many tokens', '窑炉温度很高'.repeat(400)],
  ['few tokens in many characters', `a${' '.repeat(9000)}b`],
  ['the longest tokens', ' '.repeat(128 * 70)],
])('createTokenLimitCheck is exact for %s', (_, text) => {
  const tokenCount = countTokens(text);
  const isOverLimit = createTokenLimitCheck(text);
  expect([isOverLimit(tokenCount - 1), isOverLimit(tokenCount)]).toEqual([true, false]);
});
