export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const toObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
export const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Returns undefined when `text` is not valid JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const BACKSLASH = 0x5c;

/** Returns the offset after the string that opens at `start`, or `text.length + 1` when it is unterminated. */
export function findStringEnd(text: string, start: number): number {
  const quoteMark = text[start]!;
  for (
    let quoteIndex = text.indexOf(quoteMark, start + 1);
    quoteIndex >= 0;
    quoteIndex = text.indexOf(quoteMark, quoteIndex + 1)
  ) {
    let previousIndex = quoteIndex - 1;
    while (text.charCodeAt(previousIndex) === BACKSLASH) previousIndex--;
    if ((quoteIndex - previousIndex) % 2 === 1) return quoteIndex + 1;
  }
  return text.length + 1;
}
