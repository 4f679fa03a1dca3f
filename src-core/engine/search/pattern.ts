import { RE2JS } from 're2js';
import { WinnowError } from '../../common/errors.ts';
import { addNfdAlternatives } from '../../common/text.ts';
import { getNodeKey, getNodeText } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getNodeAtOffset } from '../schema/nodes.ts';
import { compileRegex } from '../values/regex.ts';

export interface Matcher {
  test: (text: string) => boolean;
  /** Calls `visit` once for each node whose text matches. */
  findNodes: (schema: DocumentSchema, visit: (node: number) => void) => void;
}

const MAX_PATTERN_LENGTH = 500;
const MATCH_TIMEOUT_MS = 5000;

/** Plain text is a case-insensitive substring. `/…/` is an RE2 regular expression, which cannot backtrack. */
export function createMatcher(pattern: string): Matcher {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new WinnowError(
      'bad-pattern',
      `A pattern may have ${MAX_PATTERN_LENGTH} characters; this one has ${pattern.length}.`,
    );
  }
  const [, source, flags] = parseRegexLiteral(pattern) ?? [];
  return source
    ? createRegexMatcher(source, flags!)
    : createTextMatcher(new RegExp(addNfdAlternatives(RegExp.escape(pattern.normalize())), 'gi'));
}

/** Returns the source and flags when `pattern` is a regular expression literal. "/var/log/" is a path, not one. */
export function parseRegexLiteral(pattern: string): RegExpExecArray | undefined {
  const parts = /^\/(.+)\/([gimsu]{0,5})$/s.exec(pattern);
  return parts && (/[\\^$*+?()[\]{}|]/.test(parts[1]!) || !parts[1]!.includes('/')) ? parts : undefined;
}

/** Calls `visit` for each map entry whose key matches. Such a key is data, like a package name in a lock file. */
export function findMatchingMapEntries(schema: DocumentSchema, matcher: Matcher, visit: (node: number) => void): void {
  for (const { name, nodes } of schema.paths.all) {
    if (name !== '*') continue;
    for (const node of nodes) if (matcher.test(getNodeKey(schema.document, node) ?? '')) visit(node);
  }
}

function createTextMatcher(pattern: RegExp): Matcher {
  return {
    test: (value) => value.search(pattern) >= 0,
    findNodes(schema, visit) {
      const { text, textStart } = schema.document;
      pattern.lastIndex = 0;
      for (let match = pattern.exec(text); match && match.index < text.length; match = pattern.exec(text)) {
        const node = getNodeAtOffset(schema.document, match.index);
        visit(node);
        pattern.lastIndex = textStart[node + 1]!;
      }
    },
  };
}

function createRegexMatcher(source: string, flags: string): Matcher {
  const options = (flags.includes('i') ? RE2JS.CASE_INSENSITIVE : 0) | (flags.includes('s') ? RE2JS.DOTALL : 0);
  const pattern = compileRegex(source, RE2JS.MULTILINE | options);
  const deadline = performance.now() + MATCH_TIMEOUT_MS;
  const test = (value: string): boolean => {
    if (performance.now() > deadline) {
      throw new WinnowError(
        'slow-pattern',
        `The pattern ran for over ${MATCH_TIMEOUT_MS / 1000} seconds. Use plain text or a simpler pattern.`,
      );
    }
    return pattern.test(value);
  };
  return {
    test,
    findNodes({ document }, visit) {
      for (let node = 0; node < document.size; node++) {
        const text = getNodeText(document, node);
        if (text && test(text)) visit(node);
      }
    },
  };
}
