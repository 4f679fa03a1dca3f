import { WinnowError } from '../../common/errors.ts';

const HEADER_LINE_PATTERN = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/s;
const HEADER_VALUE_PATTERN = /^[\t\x20-\x7e\xa0-\xff]*$/;

/** Parses `Name: value` lines, and expands `${VAR}` when `env` is given. Error messages never contain a value. */
export function parseHeaders(lines: readonly string[], env?: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, rawValue = ''] = HEADER_LINE_PATTERN.exec(line) ?? [];
      if (!name) throw new WinnowError('bad-header', 'A header must be written as "Name: value".');
      return [
        name.toLowerCase(),
        validateHeaderValue(`The header ${name}`, env ? expandVariables(name, rawValue, env) : rawValue),
      ];
    }),
  );
}

/** Parses a pasted token, which may have a "Bearer" prefix or a trailing line break. */
export function parseToken(input: string): string {
  const token = validateHeaderValue('The token', input).replace(/^Bearer\s+/i, '');
  if (!token) throw new WinnowError('bad-header', 'The token is empty.');
  return token;
}

function expandVariables(headerName: string, value: string, env: NodeJS.ProcessEnv): string {
  return value.replaceAll(/\$\{(\w+)\}/g, (_, variable: string) => {
    const variableValue = env[variable];
    if (!variableValue)
      throw new WinnowError('bad-header', `The header ${headerName} needs ${variable}, which is not set.`);
    return variableValue;
  });
}

function validateHeaderValue(subject: string, value: string): string {
  if (HEADER_VALUE_PATTERN.test(value.trim())) return value.trim();
  throw new WinnowError('bad-header', `${subject} holds a line break or a character that HTTP does not allow.`);
}
