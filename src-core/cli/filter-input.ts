import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { getErrorCode, getErrorMessage, WinnowError } from '../common/errors.ts';
import { MAX_CONTENT_BYTES } from '../engine-server/content.ts';
import { MEGABYTE } from '../store/originals-pruning.ts';

const READ_ERROR_MESSAGES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export interface DecodeOptions {
  /** A byte order mark overrides it. */
  encoding: string;
  /** Decodes invalid bytes as U+FFFD instead of throwing. */
  replaceInvalid?: boolean;
}

/** Reads the file at `path`, or stdin when `path` is undefined. */
export async function readInput(path: string | undefined, decoding: DecodeOptions): Promise<string> {
  const { encoding } = decoding;
  if (!normalizeEncoding(encoding)) {
    throw new WinnowError('usage', `"${encoding}" is not an encoding. Use a name such as windows-1252 or shift_jis.`);
  }
  if (!path && process.stdin.isTTY) throw new WinnowError('no-input', 'Name a file, or pipe text into winnow filter.');
  const bytes = await readBytes(path).catch((cause: unknown) => {
    const reason = READ_ERROR_MESSAGES[getErrorCode(cause) ?? ''] ?? getErrorMessage(cause);
    throw new WinnowError('unreadable', `Cannot read ${path ?? 'the input'}: ${reason}.`, { cause });
  });
  const name = path ?? 'The input';
  const text = decodeInput(bytes, decoding, name);
  if (text.includes('\0')) throw createBinaryInputError(name);
  return text;
}

function decodeInput(bytes: Buffer, { encoding, replaceInvalid }: DecodeOptions, name: string): string {
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: !replaceInvalid });
  try {
    return decoder.decode(bytes);
  } catch (cause) {
    if (decoder.encoding === 'utf-8' && bytes.includes(0)) throw createBinaryInputError(name);
    const advice =
      'Name its encoding with --encoding: a CSV from Excel in Western Europe or America needs --encoding windows-1252. ' +
      'If only a few bytes are damaged, add --replace-invalid.';
    throw new WinnowError('wrong-encoding', `${name} is not valid ${decoder.encoding}. ${advice}`, { cause });
  }
}

function createBinaryInputError(name: string): WinnowError {
  const advice = 'Export it as CSV, JSON or plain text, or name its encoding with --encoding.';
  return new WinnowError('not-text', `${name} is not text: it holds NUL bytes. ${advice}`);
}

async function readBytes(path: string | undefined): Promise<Buffer> {
  if (!path) return readStream(process.stdin);
  const stats = await stat(path);
  checkLength(stats.size);
  // A pipe has no size to check beforehand.
  return stats.isFile() ? readFile(path) : readStream(createReadStream(path));
}

async function readStream(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    checkLength((length += chunk.length));
  }
  return Buffer.concat(chunks, length);
}

function checkLength(bytes: number): void {
  if (bytes > MAX_CONTENT_BYTES) throw new Error(`it is over the limit of ${MAX_CONTENT_BYTES / MEGABYTE} MB`);
}
