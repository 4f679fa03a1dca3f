import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameReader, writeFrame } from '../../src-core/rpc/frames.ts';
import { pushChunks } from '../jsonrpc/chunks.ts';

test('reads the written frames for any chunking', async () => {
  const frame = fc.tuple(fc.string({ unit: 'binary' }), fc.uint8Array({ maxLength: 200 }));
  const smallSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  const property = fc.property(fc.array(frame), smallSizes, (frames, sizes) => {
    const written: Uint8Array[] = [];
    const stream: any = { cork() {}, uncork() {}, write: (bytes: Uint8Array) => written.push(bytes) };
    for (const [header, payload] of frames) writeFrame(stream, header, payload);
    const received: unknown[] = [];
    const reader = new FrameReader((header, payload) => received.push([header, new Uint8Array(payload)]));
    pushChunks(Buffer.concat(written), sizes, reader);
    expect(received).toEqual(frames);
    expect(reader.hasPartialFrame).toBe(false);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

test('throws before allocating when a frame exceeds MAX_FRAME_BYTES', () => {
  expect(() => new FrameReader(() => {}).push(Buffer.from('GET / HTTP/1.1\r\n'))).toThrow('Invalid frame');
});
