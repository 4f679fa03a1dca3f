import { createHmac } from 'node:crypto';
import type { Span } from '../api/call.ts';
import { PLACEHOLDER_DIGEST_LENGTH, PLACEHOLDER_PREFIX } from '../api/secret-placeholder.ts';
import { encodeLike, findEncodedTexts } from './base64.ts';
import { createCandidateFinder } from './candidates.ts';
import { CREDENTIAL_DETECTORS } from './credentials.ts';
import { decodeEscapes, DOUBLE_QUOTES, type DecodedText } from './escapes.ts';
import { isCursorValue, type Finding } from './finding.ts';
import { PRIVATE_KEY_DETECTOR, PRIVATE_KEY_KIND } from './private-keys.ts';
import { TOKEN_DETECTOR } from './tokens.ts';

export interface MaskedLine {
  /** The same buffer as the input when it has no secret. */
  line: Buffer;
  /** Sorted and distinct. */
  kinds: string[];
}

interface Replacement extends Span {
  text: string;
  /** `text` is wrapped with a copy of this line break, at the same column. */
  lineBreak?: Span;
}

const QUOTE_PATTERN = new RegExp(`[${DOUBLE_QUOTES}]`, 'g');
const DETECTORS = [TOKEN_DETECTOR, PRIVATE_KEY_DETECTOR, ...CREDENTIAL_DETECTORS];
const findCandidates = createCandidateFinder(DETECTORS.map(({ keywords }) => keywords));

/**
 * Replaces each secret in `line` by a placeholder and keeps all other bytes, so JSON at any depth stays valid. Base64
 * that contains a secret is encoded again. `getKey` returns the HMAC key, and is called only when there is a secret.
 */
export function maskSecrets(line: Buffer, getKey: () => Buffer): MaskedLine {
  const decoded = decodeEscapes(line);
  const text = decoded.bytes.toString('latin1');
  const { keywordOffsets, base64Offsets } = findCandidates(decoded.bytes);
  const findings = mergeOverlaps(
    DETECTORS.flatMap(({ findSecrets }, index) => [...findSecrets(text, keywordOffsets[index]!)]),
  );
  const kinds = new Set(findings.map(({ kind }) => kind));
  const replacements = findings.map((finding): Replacement => {
    const { start, end } = finding;
    return { start, end, text: createPlaceholder(finding, text.slice(start, end), getKey()) };
  });

  let findingIndex = 0;
  for (const { start, end, bytes, lineBreak } of findEncodedTexts(text, base64Offsets)) {
    while (findingIndex < findings.length && findings[findingIndex]!.end <= start) findingIndex++;
    if (findingIndex < findings.length && findings[findingIndex]!.start < end) continue;
    const masked = maskSecrets(bytes, getKey);
    if (masked.line === bytes || isCursorValue(text, start)) continue;
    for (const kind of masked.kinds) kinds.add(kind);
    replacements.push({ start, end, lineBreak, text: encodeLike(text.slice(start, end), masked.line) });
  }
  if (replacements.length === 0) return { line, kinds: [] };
  replacements.sort((a, b) => a.start - b.start);
  return { line: applyReplacements(line, decoded, replacements), kinds: [...kinds].toSorted() };
}

/** Of findings with the same span, the first in `findings` determines the kind. */
function mergeOverlaps(findings: Finding[]): Finding[] {
  const merged: Finding[] = [];
  for (const finding of findings.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const previous = merged.at(-1);
    if (previous && finding.start < previous.end) previous.end = Math.max(previous.end, finding.end);
    else merged.push(finding);
  }
  return merged;
}

/** Depends on `secret` alone, not on its context, escaping or line breaks. Without `key`, a guess cannot be tested. */
function createPlaceholder({ kind, isContextual }: Finding, secret: string, key: Buffer): string {
  const canonical = kind === PRIVATE_KEY_KIND ? secret.replaceAll(/\s/g, '') : secret.replaceAll(QUOTE_PATTERN, '"');
  const digest = createHmac('sha256', key).update(canonical, 'latin1').digest('hex');
  const label = isContextual ? 'secret' : kind.replaceAll(' ', '_');
  return `${PLACEHOLDER_PREFIX}${label}_${digest.slice(0, PLACEHOLDER_DIGEST_LENGTH)}`.toUpperCase();
}

function applyReplacements(source: Buffer, { findSourceOffset }: DecodedText, replacements: Replacement[]): Buffer {
  const parts: Buffer[] = [];
  let copiedEnd = 0;
  for (const { start, end, text, lineBreak } of replacements) {
    parts.push(source.subarray(copiedEnd, findSourceOffset(start)));
    const lines = lineBreak ? text.match(new RegExp(`.{1,${lineBreak.start - start}}`, 'g'))! : [text];
    const separator = lineBreak
      ? source.toString('latin1', findSourceOffset(lineBreak.start), findSourceOffset(lineBreak.end))
      : '';
    parts.push(Buffer.from(lines.join(separator)));
    copiedEnd = findSourceOffset(end);
  }
  return Buffer.concat([...parts, source.subarray(copiedEnd)]);
}
