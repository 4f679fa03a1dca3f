import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DocumentBuilder } from '../../src-core/formats/builder.ts';
import { getChildren, getNodeText, Kind, ROOT } from '../../src-core/formats/document.ts';
import { OffsetMap } from '../../src-core/formats/offset-map.ts';

test('the builder keeps the text of slices and values, and drops what is rolled back', async () => {
  const steps = fc.array(
    fc.record({
      length: fc.constantFrom(0, 3, 3000),
      separator: fc.constantFrom('\n', '\n', ' ', '\n\n', ''),
      action: fc.constantFrom('slice', 'slice', 'value', 'rollback'),
    }),
    { maxLength: 30 },
  );
  await fc.assert(
    fc.property(steps, (entries) => {
      const texts = entries.map(({ length }, index) => String(index % 10).repeat(length));
      const text = entries.map(({ separator }, index) => texts[index] + separator).join('');
      const builder = new DocumentBuilder(text.length);
      let start = 0;
      for (const [index, { length, separator, action }] of entries.entries()) {
        const addSlice = () => builder.addSlice(Kind.Entry, text, start, start + length);
        if (action === 'slice') addSlice();
        else if (action === 'value') builder.add(Kind.String, texts[index]!, start, start + length);
        else builder.tryParse(addSlice);
        start += length + separator.length;
      }
      const document = builder.buildDocument('text', { text, blockStarts: [0] });
      const expectedTexts = texts.filter((_, index) => entries[index]!.action !== 'rollback');
      expect(getChildren(document, ROOT).map((node) => getNodeText(document, node))).toEqual(expectedTexts);
      expect(document.text).toBe(expectedTexts.map((nodeText) => `${nodeText}\n`).join(''));
    }),
  );
});

test('an offset map gives the same offsets in any order of lookups', async () => {
  await fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 1, size: 'medium' }), fc.array(fc.nat()), (isRemoved, lookups) => {
      const offsetMap = new OffsetMap();
      isRemoved.forEach((removed, offset) => removed && offsetMap.add(offset + 1, 1));
      const keptOffsets = [...isRemoved, false].flatMap((removed, offset) => (removed ? [] : [offset]));
      const offsets = lookups.map((lookup) => lookup % keptOffsets.length);
      expect(offsets.map(offsetMap.mapOffset)).toEqual(offsets.map((offset) => keptOffsets[offset]));
    }),
  );
});
