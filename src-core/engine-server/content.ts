import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, parseJson } from '../common/json.ts';
import type { Source } from '../formats/document.ts';
import type { Part } from '../store/originals.ts';

/** Just under the longest string that V8 can hold. */
export const MAX_CONTENT_BYTES = 500 * 2 ** 20;

/** A result's text, not yet decoded. */
export interface Content {
  parts: Part[];
  /** The `structuredContent`, which may duplicate `parts`. */
  structured?: Part;
  /** Set when the result has `structuredContent`, even if that repeats a text block. Returns it as compact JSON. */
  getStructuredText?: () => string;
  /** The MIME type of the embedded resource, if there is exactly one. */
  mimeType?: string;
  isError: boolean;
}

export function createTextContent(text: string): Content {
  return { parts: [{ bytes: Buffer.from(text), quoted: false, text }], isError: false };
}

export function createSource(blocks: string[], name: string | undefined, mimeType?: string): Source {
  let nextStart = 0;
  const blockStarts = blocks.map(({ length }) => (nextStart += length + 1) - length - 1);
  return { text: blocks.length === 1 ? blocks[0]! : blocks.join('\n'), blockStarts, name, mimeType };
}

/** True when `json` duplicates `blocks` in one of the forms that servers use to send both. */
export function isTextDuplicate(json: string, blocks: string[]): boolean {
  if (blocks.length === 0) return false;
  // SDKs put a list or a string under one key, since `structuredContent` once had to be an object.
  const unwrapped = json.slice(/^\{"\w*":/.exec(json)?.[0].length ?? json.length, -1);
  const spellings = unwrapped ? [json, unwrapped] : [json];
  if (blocks.some((block) => spellings.some((compact) => isSameExceptWhitespace(block, compact)))) return true;
  const structured = parseJsonOrText(json);
  const members = isJsonObject(structured) ? Object.values(structured) : [];
  const values = blocks.map(parseJsonOrText);
  const forms = [...values, ...blocks, values, blocks, blocks.map((text) => ({ type: 'text', text }))];
  const candidates = members.length === 1 ? [structured, members[0]] : [structured];
  return candidates.some((candidate) => forms.some((form) => isDeepStrictEqual(candidate, form)));
}

const parseJsonOrText = (text: string): unknown => parseJson(text) ?? text;

/** The common case, decided without parsing: `indented` is `compact` with whitespace. */
function isSameExceptWhitespace(indented: string, compact: string): boolean {
  let matchedLength = 0;
  let inString = false;
  let escaped = false;
  for (let index = 0; index < indented.length; index++) {
    const code = indented.charCodeAt(index);
    if (code !== compact.charCodeAt(matchedLength)) {
      if (inString || code > 0x20) return false;
      continue;
    }
    matchedLength++;
    if (code === 0x22 && !escaped) inString = !inString;
    escaped = code === 0x5c && !escaped;
  }
  return matchedLength === compact.length;
}
