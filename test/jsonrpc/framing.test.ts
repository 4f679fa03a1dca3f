import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineFramer } from '../../src-core/jsonrpc/framing.ts';
import { pushChunks } from './chunks.ts';

const PROPERTY_OPTIONS = { seed: 7, numRuns: 500 };
const chunkSizes = fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1 });

test('emits each line for any chunking, and only the head and tail of an oversized line', async () => {
  const line = fc
    .tuple(fc.uint8Array(), fc.nat(400))
    .map(([bytes, repeatCount]) => Buffer.concat(Array(repeatCount).fill(bytes.filter((byte) => byte !== 0x0a))));
  const property = fc.property(
    fc.array(line),
    chunkSizes,
    fc.integer({ min: 1024, max: 3000 }),
    (lines, sizes, limit) => {
      const received: Buffer[][] = [];
      const listener = {
        onLine: (bytes: Buffer) => received.push([bytes]),
        onOversized: ({ head, tail }: any) => received.push([head, tail]),
      };
      pushChunks(
        Buffer.concat(lines.flatMap((bytes) => [bytes, Buffer.from('\n')])),
        sizes,
        new LineFramer(listener, limit),
      );
      const expected = lines.map((bytes) =>
        bytes.length > limit ? [bytes.subarray(0, 1024), bytes.subarray(-1024)] : [bytes],
      );
      const toHex = (messages: Buffer[][]) => messages.map((parts) => parts.map((part) => part.toString('hex')));
      expect(toHex(received)).toEqual(toHex(expected));
    },
  );
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('flush emits a last line that has no line feed', () => {
  const received: string[] = [];
  const framer = new LineFramer({ onLine: (line) => received.push(line.toString()), onOversized() {} });
  framer.push(Buffer.from('one\r\ntw'));
  framer.push(Buffer.from('o'));
  expect(received).toEqual(['one\r']);
  framer.flush();
  expect(received).toEqual(['one\r', 'two']);
});
