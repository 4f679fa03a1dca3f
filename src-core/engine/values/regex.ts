// Compiles a caller's regular expression with RE2, which matches in linear time.
import { RE2JS } from 're2js';
import { getErrorMessage, WinnowError } from '../../common/errors.ts';

const MAX_PROGRAM_SIZE = 2000;

export function compileRegex(source: string, flags: number): RE2JS {
  try {
    const pattern = RE2JS.compile(source, flags);
    if (pattern.programSize() > MAX_PROGRAM_SIZE) throw new Error('it repeats too much');
    return pattern;
  } catch (cause) {
    throw new WinnowError(
      'bad-pattern',
      `The pattern cannot be used: ${getErrorMessage(cause)}. Lookaround and backreferences are not supported.`,
      { cause },
    );
  }
}
