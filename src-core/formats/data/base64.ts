// Decodes base64 that holds text, so that it can be searched and quoted. Binary data and tokens stay encoded.
import { isUtf8 } from 'node:buffer';
import { Kind, NO_KEY, ROOT } from '../document.ts';
import { addEmbeddedDocument, isEmbeddedDocument, type ParserContext } from '../parser-context.ts';

/** The key that marks a value as decoded. */
const DECODED_KEY = '#base64-decoded';
const MIN_LENGTH = 16;
/** A shorter value is decoded only under a key that matches `CONTENT_KEY`. */
const MIN_UNNAMED_LENGTH = 1000;
const CONTENT_KEY = /(?:data|contents?|body|raw|payload|blob|text|message|base64|b64)$/i;
/** A caller must pass these back as they are, or should not read them. */
const OPAQUE_KEY = /cursor|token|secret|password|credential|signature|key$|id$/i;
const ALPHABET_FLAGS = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/-]/.test(String.fromCharCode(code))));
const ENCODED = /^[\w+/\r\n-]+={0,2}\s*$/;
// oxlint-disable-next-line no-control-regex -- control characters identify binary data
const CONTROL_CHARACTER = /[\0-\x08\x0e-\x1a\x1c-\x1f\x7f]/;
/** Text has spaces, unless it is JSON or in a script without them. An encoded identifier has none. */
const TEXT_EVIDENCE = /\S\s+\S|^[{[]"?.*[}\]]$|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Thai}]{4}/u;

/** Runs for most strings of a result, and is several times faster than a regular expression. */
function hasEncodedPrefix(value: string): boolean {
  for (let index = 0; index < MIN_LENGTH - '=='.length; index++)
    if (!ALPHABET_FLAGS[value.charCodeAt(index) & 127]) return false;
  return true;
}

/** Returns undefined unless `encoded` is base64 or base64url of UTF-8 text. */
function decodeBase64Text(encoded: string): string | undefined {
  // The first bytes reject most binary data before all of it is decoded.
  if (CONTROL_CHARACTER.test(Buffer.from(encoded.slice(0, 200), 'base64').toString('latin1'))) return undefined;
  if (!ENCODED.test(encoded)) return undefined;
  const bytes = Buffer.from(encoded, 'base64');
  if (!isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  return !CONTROL_CHARACTER.test(text) && TEXT_EVIDENCE.test(text) ? text : undefined;
}

/** If `value` is encoded text, adds an Object whose only field is that text. [`start`, `end`) excludes any quotes. */
export function tryAddBase64Text(
  context: ParserContext,
  value: string,
  start: number,
  end: number,
  key: number,
): boolean {
  if (value.length < MIN_LENGTH || !hasEncodedPrefix(value)) return false;
  const { builder } = context;
  if (value.length < MIN_UNNAMED_LENGTH && !isContentKey(builder.keys, key)) return false;
  if (builder.isAtMaxDepth || OPAQUE_KEY.test(builder.keys[key] ?? '')) return false;
  const text = decodeBase64Text(value);
  if (text === undefined) return false;
  builder.open(Kind.Object, '', start, key);
  const decodedKey = builder.internKey(DECODED_KEY);
  if (isEmbeddedDocument(context, text.length)) {
    const mapOffset = (offset: number): number => start + Math.floor((offset * (end - start)) / text.length);
    addEmbeddedDocument(context, text, { start, end, key: decodedKey }, mapOffset);
  } else builder.add(Kind.String, text, start, end, decodedKey);
  builder.close(end);
  return true;
}

const isContentKey = (keys: string[], key: number): boolean => key !== NO_KEY && CONTENT_KEY.test(keys[key]!);

/** Parses a result that is one base64 text. */
export function parseBase64(context: ParserContext): string | undefined {
  const { builder, text } = context;
  // A field's value has been tested already, together with its key.
  const isTopLevel = builder.currentNode === ROOT;
  return isTopLevel && tryAddBase64Text(context, text, 0, text.length, NO_KEY) ? 'base64' : undefined;
}
