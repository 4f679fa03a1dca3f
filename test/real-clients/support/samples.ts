import { hash } from 'node:crypto';
import type { ClientProfile } from '../../../src-core/api/client-profiles.ts';

type SizeUnit = ClientProfile['sizeUnit'];

const WORDS = 'with the driver after lunch near a busy depot and before another early train'.split(' ');

const getRandomBytes = (seed: number) => [...hash('sha256', String(seed), 'buffer')];

/** Each function returns a distinct, deterministic value for `index`. */
export const VALUE_GENERATORS = {
  // The words vary, so that a table cannot factor the column out as a template.
  prose: (index: number) =>
    `The "blue" parcel ${index} left ${getRandomBytes(index)
      .slice(0, 10)
      .map((byte) => WORDS[byte % WORDS.length])
      .join(' ')}`,
  // About one token for every two characters.
  hex: (index: number) => hash('sha256', String(index)),
  // Rare ideographs: three UTF-8 bytes and about two tokens for each character.
  CJK: (index: number) => String.fromCharCode(...getRandomBytes(index).map((byte) => 0x9000 + byte * 13)),
};

export type ContentKind = keyof typeof VALUE_GENERATORS;
export const CONTENT_KINDS = Object.keys(VALUE_GENERATORS) as ContentKind[];

const measureText = (text: string, unit: SizeUnit) => (unit === 'bytes' ? Buffer.byteLength(text) : text.length);

/** Returns as many values of `kind` as fit in `size` when each is followed by a line end. */
export function createValues(kind: ContentKind, size: number, unit: SizeUnit) {
  const values: string[] = [];
  for (let totalSize = 0; ;) {
    const value = VALUE_GENERATORS[kind](values.length);
    totalSize += measureText(value, unit) + 1;
    if (totalSize > size) return values;
    values.push(value);
  }
}

/** Returns text of exactly `size`, with one value on each line. */
export function createText(kind: ContentKind, size: number, unit: SizeUnit = 'characters') {
  const text = createValues(kind, size, unit).join('\n');
  return text + '.'.repeat(size - measureText(text, unit));
}

/** Formats `values` as JSON records that are several times larger than their table. */
export const formatRecords = (values: string[]) =>
  JSON.stringify(
    values.map((note, id) => ({ id, note, delivery_status: 'delivered', warehouse_region: 'north' })),
    null,
    4,
  );

export const createResult = (text: string) => ({ content: [{ type: 'text' as const, text }] });

export const findHandle = (text: string) => /wn_[a-z0-9]{8}/.exec(text)?.[0];
