import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addPrefix, createPrefilter, findCandidateOffsets } from '../../src-core/common/prefilter.ts';

function listCandidates(words: string[], text: string) {
  const prefilter = createPrefilter();
  for (const [index, word] of words.entries()) addPrefix(prefilter, word, 1 << index);
  const candidates: [number, number][] = [];
  findCandidateOffsets(prefilter, text, (offset, mask) => candidates.push([offset, mask]));
  return candidates;
}

test('reports exactly the offsets and words whose first three letters match, across blocks and windows', async () => {
  const unit = fc.constantFrom('a', 'b', 'c', 'D');
  const words = fc.array(fc.string({ unit, minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 20 });
  const paddingLengths = fc.constantFrom(0, 1, 2, 3, 16_370, 16_383);
  await fc.assert(
    fc.property(words, paddingLengths, fc.string({ unit, maxLength: 30 }), (prefixes, paddingLength, suffix) => {
      const text = `${' '.repeat(paddingLength)}${suffix}  `;
      const expected = Array.from(suffix, (_, index) => {
        const rest = suffix.slice(index).toLowerCase();
        const bits = prefixes.map((word, bit) => Number(rest.startsWith(word.slice(0, 3).toLowerCase())) << bit);
        return [paddingLength + index, bits.reduce((mask, bit) => mask | bit)];
      });
      expect(listCandidates(prefixes, text)).toEqual(expected.filter(([, mask]) => mask !== 0));
    }),
  );
});

test.each(['tot', 'ито', '合计', 'x'])('finds %s in upper case at the end of a text', (word) => {
  expect(listCandidates([word], `12 ${word.toUpperCase()}`)).toEqual([[3, 1]]);
});
