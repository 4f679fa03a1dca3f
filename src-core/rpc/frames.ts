// A frame is two 32-bit lengths, a JSON header and a payload of raw bytes. This layout is the same in every version.
import type { Writable } from 'node:stream';
import { trackChunkAllocation } from '../system/garbage-collection.ts';

const PREFIX_BYTES = 8;
const MAX_FRAME_BYTES = 1024 * 1024 * 1024;
const EMPTY_PAYLOAD: Uint8Array = Buffer.alloc(0);

export function writeFrame(stream: Writable, header: unknown, payload: Uint8Array = EMPTY_PAYLOAD): void {
  const json = JSON.stringify(header);
  const prefixAndHeader = Buffer.allocUnsafe(PREFIX_BYTES + Buffer.byteLength(json));
  prefixAndHeader.writeUInt32BE(prefixAndHeader.length - PREFIX_BYTES, 0);
  prefixAndHeader.writeUInt32BE(payload.length, 4);
  prefixAndHeader.write(json, PREFIX_BYTES);
  stream.cork();
  stream.write(prefixAndHeader);
  if (payload.length > 0) stream.write(payload);
  stream.uncork();
}

/** Copies each byte once, into a buffer of the frame's size. `push` throws on an invalid frame. */
export class FrameReader {
  readonly #onFrame: (header: unknown, payload: Buffer) => void;
  readonly #prefix: Buffer = Buffer.alloc(PREFIX_BYTES);
  #target = this.#prefix;
  #writeOffset = 0;

  constructor(onFrame: (header: unknown, payload: Buffer) => void) {
    this.#onFrame = onFrame;
  }

  get hasPartialFrame(): boolean {
    return this.#writeOffset > 0 || this.#target !== this.#prefix;
  }

  push(chunk: Buffer): void {
    trackChunkAllocation(chunk);
    for (let offset = 0; offset < chunk.length;) {
      const copiedBytes = chunk.copy(this.#target, this.#writeOffset, offset);
      offset += copiedBytes;
      this.#writeOffset += copiedBytes;
      if (this.#writeOffset === this.#target.length) this.#advanceState();
    }
  }

  #advanceState(): void {
    const headerBytes = this.#prefix.readUInt32BE(0);
    const body = this.#target;
    this.#writeOffset = 0;
    if (body === this.#prefix) {
      const bodyBytes = headerBytes + this.#prefix.readUInt32BE(4);
      if (headerBytes === 0 || bodyBytes > MAX_FRAME_BYTES) {
        throw new RangeError(
          `Invalid frame: the header has ${headerBytes} of ${bodyBytes} bytes, and the maximum is ${MAX_FRAME_BYTES}.`,
        );
      }
      this.#target = Buffer.allocUnsafe(bodyBytes);
    } else {
      this.#target = this.#prefix;
      this.#onFrame(JSON.parse(body.toString('utf8', 0, headerBytes)), body.subarray(headerBytes));
    }
  }
}
