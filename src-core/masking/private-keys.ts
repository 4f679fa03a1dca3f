// Finds PEM and PGP private keys. secretlint's rule misses those that are encrypted, truncated, or have a prefix on
// each line, as in a diff or a numbered listing.
import type { Span } from '../api/call.ts';
import { matchAtOffsets } from './candidates.ts';
import { DOUBLE_QUOTES } from './escapes.ts';
import type { Detector, Finding } from './finding.ts';

export const PRIVATE_KEY_KIND = 'private key';

const HEADER_DASHES = '-----';
/** It starts after the dashes, of which tables and rules have too many to try each. */
const HEADER_PATTERN = /(?<=-----)BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/y;
const FOOTER_PATTERN = /-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
/** The most text between two parts of a key: armor headers, or the prefix of a line. */
const MAX_GAP_LENGTH = 240;
/** The next line of the body. The lookahead excludes a JSON number and a hexadecimal initialization vector. */
const BODY_LINE_PATTERN = new RegExp(
  String.raw`(?:(?!-----)[^]){0,${MAX_GAP_LENGTH}}?(?<![A-Za-z\d+/])(?=[\dA-Fa-f+/]{0,39}[G-Zg-z])([A-Za-z\d+/]{40}[A-Za-z\d+/]*={0,2})`,
  'y',
);
const QUOTE_PATTERN = new RegExp(`[${DOUBLE_QUOTES}]`);
/** Base64 at the end of a string that is not a member's key. */
const SHORT_LINE_PATTERN = new RegExp(
  String.raw`(?<![\w+/])(?:[A-Za-z\d+/=]{4})+(?=\r?\n?[${DOUBLE_QUOTES}](?! ?:))`,
  'g',
);

export const PRIVATE_KEY_DETECTOR: Detector = { keywords: ['BEGIN'], findSecrets: findPrivateKeys };

function findPrivateKeys(text: string, offsets: number[]): Finding[] {
  const findings: Finding[] = [];
  for (const { 0: header, index } of matchAtOffsets(text, HEADER_PATTERN, offsets)) {
    const start = index - HEADER_DASHES.length;
    const lines = findBodyLines(text, index + header.length);
    const bodyEnd = lines.at(-1)?.end;
    if (bodyEnd === undefined) continue;
    const tail = text.slice(bodyEnd, bodyEnd + MAX_GAP_LENGTH);
    const footer = FOOTER_PATTERN.exec(tail);
    const end = footer ? bodyEnd + footer.index + footer[0].length : bodyEnd;
    if (!QUOTE_PATTERN.test(text.slice(start, end))) {
      findings.push({ kind: PRIVATE_KEY_KIND, start, end });
      continue;
    }
    // The key is spread over several strings, whose quotes must stay.
    for (const { 0: line, index: offset } of tail.slice(0, footer?.index ?? 0).matchAll(SHORT_LINE_PATTERN))
      lines.push({ start: bodyEnd + offset, end: bodyEnd + offset + line.length });
    for (const line of lines) findings.push({ kind: PRIVATE_KEY_KIND, ...line });
  }
  return findings;
}

function findBodyLines(text: string, start: number): Span[] {
  const lines: Span[] = [];
  BODY_LINE_PATTERN.lastIndex = start;
  for (let match; (match = BODY_LINE_PATTERN.exec(text));) {
    const end = BODY_LINE_PATTERN.lastIndex;
    lines.push({ start: end - match[1]!.length, end });
  }
  return lines;
}
