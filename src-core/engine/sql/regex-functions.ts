// REGEXP and regexp_extract. They are in a module of their own, so that other statements do not load RE2.
import type { DatabaseSync, SQLOutputValue } from 'node:sqlite';
import type { RE2JS } from 're2js';
import { WinnowError } from '../../common/errors.ts';
import { compileRegex } from '../values/regex.ts';

const MAX_CACHED_PATTERN_COUNT = 100;

export function addRegexFunctions(database: DatabaseSync): void {
  const patterns = new Map<string, RE2JS>();
  function getPattern(source: SQLOutputValue): RE2JS {
    if (patterns.size >= MAX_CACHED_PATTERN_COUNT) patterns.clear();
    return patterns.getOrInsertComputed(String(source), (text) => compileRegex(text, 0));
  }

  const options = { deterministic: true, useBigIntArguments: true };
  database.function('regexp', options, (source, text) =>
    source === null || text === null ? null : BigInt(getPattern(source).test(String(text))),
  );
  database.function('regexp_extract', { ...options, varargs: true }, (text = null, source = null, group = null) => {
    if (text === null || source === null) return null;
    const pattern = getPattern(source);
    const groupIndex = group === null ? Math.min(1, pattern.groupCount()) : Number(group);
    if (!(groupIndex >= 0 && groupIndex <= pattern.groupCount())) {
      throw new WinnowError(
        'bad-pattern',
        `regexp_extract has no group ${String(group)}: the pattern has ${pattern.groupCount()}.`,
      );
    }
    const matcher = pattern.matcher(String(text));
    return matcher.find() ? matcher.group(groupIndex) : null;
  });
}
