import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getChunkCount, splitChunk, getChunkWindow, mergeSpans } from '../../renderer/result/chunks.ts';

const run = fc.tuple(fc.constantFrom('a', 'word ', 'line\n', '\r\n', '😀', ','), fc.nat(3500));
const text = fc.array(run, { maxLength: 8 }).map((runs) => runs.map(([part, times]) => part.repeat(times)).join(''));
const spans = fc.array(fc.tuple(fc.nat(30_000), fc.nat(7000)), { maxLength: 5 });

test('chunks concatenate to the original, mark exactly the kept spans, and split no surrogate pair', async () => {
  const property = fc.property(text, spans, (original, ranges) => {
    const { length } = original;
    const kept = ranges.map(([start, size]) => ({ start, end: start + size }));
    const chunks = Array.from({ length: getChunkCount(length) }, (_, index) => {
      const { start, end } = getChunkWindow(index);
      return splitChunk(index, { start, end, length, text: original.slice(start, end) }, mergeSpans(kept, 0));
    });
    const chunkTexts = chunks.map((segments) => segments.map((segment) => segment.text).join(''));
    expect(chunkTexts.join('')).toBe(original);
    expect(chunkTexts.every((chunk) => chunk.isWellFormed())).toBe(true);

    const marks = chunks.flat().map((segment) => String(Number(segment.isKept)).repeat(segment.text.length));
    const expected = Array.from({ length }, (_, offset) =>
      Number(kept.some(({ start, end }) => start <= offset && offset < end)),
    );
    expect(marks.join('')).toBe(expected.join(''));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
