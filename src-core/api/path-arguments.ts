// Which arguments of a tool call locate a file. The engine and the relay's guard share these rules.
import type { JsonObject } from '../common/json.ts';
import { splitWords } from '../common/words.ts';

/** An `endpoint` is a source or destination, whose value may also be a date or a recipient. */
export type PathArgumentKind = 'path' | 'fileId' | 'url' | 'endpoint';

/** Each pattern matches the last words of an argument name. */
const PATH_ARGUMENT_PATTERNS: [PathArgumentKind, RegExp][] = [
  ['path', /(?:^| )(?:(?:file)?paths?|files?|file ?names?|pathnames?|uris?)$/],
  ['fileId', /(?:^| )file ?ids?$/],
  ['url', /(?:^| )urls?$/],
  ['endpoint', /(?:^| )(?:source|src|destination|dest|target|from|to)$/],
];
const LISTING_TOOL_PATTERN =
  /\b(?:list|ls|search|find|grep|glob|tree|diff|query|log|history|directory|run|exec|execute)\b/;
/** Overrides `LISTING_TOOL_PATTERN` for names such as `read_log_file`. */
const FILE_READ_TOOL_PATTERN = /\b(?:read|cat|open|download)\b.*\bfiles?\b/;

/** Splits an argument name into words and drops numbers, as in `path2`. */
export const splitArgumentName = (name: string): string[] => splitWords(name).filter((word) => !/^\d/.test(word));

export function classifyPathArgument(name: string): PathArgumentKind | undefined {
  const words = splitArgumentName(name).join(' ');
  return PATH_ARGUMENT_PATTERNS.find(([, pattern]) => pattern.test(words))?.[0];
}

export function isListingTool(toolName: string): boolean {
  const words = splitWords(toolName).join(' ');
  return LISTING_TOOL_PATTERN.test(words) && !FILE_READ_TOOL_PATTERN.test(words);
}

/** True when the call returns the content of files, in any format. */
export function isFileRead(toolName: string, args: JsonObject): boolean {
  const hasFileArgument = Object.entries(args).some(([name, value]) => {
    const kind = classifyPathArgument(name);
    return (kind === 'path' || kind === 'fileId') && (typeof value === 'string' || Array.isArray(value));
  });
  return hasFileArgument && !isListingTool(toolName);
}

/** Returns the first path or URL among `args`, whose extension may indicate the result's format. */
export function findSourceName(args: JsonObject): string | undefined {
  for (const [name, value] of Object.entries(args)) {
    const kind = classifyPathArgument(name);
    if ((kind === 'path' || kind === 'url') && typeof value === 'string') return value;
  }
  return undefined;
}
