import { OffsetMap } from '../offset-map.ts';

const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U000[\da-fA-F]{5}|["'\\/bfnrt])/g;
const STICKY_ESCAPE = new RegExp(ESCAPE, 'y');
const CONTROL_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

function decodeEscape(escape: string): string {
  if (escape.length > 2) return String.fromCodePoint(Number.parseInt(escape.slice(2), 16));
  return CONTROL_ESCAPES[escape[1]!] ?? escape[1]!;
}

/** Decodes a JSON or Python string literal, including its quotes. An unknown escape is left unchanged. */
export function decodeString(quoted: string): string {
  if (quoted[0] === '"') {
    try {
      return JSON.parse(quoted) as string;
    } catch {
      // `JSON.parse` rejects raw line breaks and Python escapes, which are decoded below.
    }
  }
  return quoted.slice(1, -1).replace(ESCAPE, decodeEscape);
}

/** Returns a mapping from offsets in the decoded value to offsets in the text where `quoted` begins at `start`. */
export function createStringOffsetMapper(quoted: string, start: number): (offset: number) => number {
  const offsetMap = new OffsetMap();
  for (let index = quoted.indexOf('\\'); index >= 0; index = quoted.indexOf('\\', index)) {
    STICKY_ESCAPE.lastIndex = index;
    // Nearly every escape in a string that contains JSON is a quote.
    const end =
      quoted[index + 1] === '"' ? index + 2 : STICKY_ESCAPE.test(quoted) ? STICKY_ESCAPE.lastIndex : index + 1;
    offsetMap.add(end - 1, end - index - (end - index > 2 ? decodeEscape(quoted.slice(index, end)).length : 1));
    index = end;
  }
  return (offset) => start + 1 + offsetMap.mapOffset(offset);
}
