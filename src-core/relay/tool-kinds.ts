// Most servers do not annotate their tools, so a tool's behaviour is inferred from its name.
import { toArray, toObject, type JsonObject } from '../common/json.ts';
import { createWordSet, splitWords } from '../common/words.ts';

const READ_WORDS = createWordSet(
  'read get list search find query fetch retrieve view show describe lookup browse grep cat open download export ' +
    'snapshot screenshot tree info status diff diffs log logs history stat count',
);
const WRITE_WORDS = createWordSet(
  'write overwrite create edit update modify replace delete remove move rename add put insert append patch upsert ' +
    'upload save mkdir',
);
/** These are nouns as often as verbs, so they count only in a name without any of `READ_WORDS`. */
const AMBIGUOUS_WRITE_WORDS = createWordSet('set send post push commit merge close toggle assign archive');
const BROWSER_WORDS = createWordSet('browser playwright puppeteer tab');
/** Actions that return a confirmation, in a browser too. */
const CONFIRMED_ACTION_WORDS = createWordSet(
  'close resize emulate reply link transition copy fork reset checkout scale reconnect restart cleanup clear sort ' +
    'format import forward transform install uninstall upgrade',
);
/** These return the whole page in a tool with one of `BROWSER_WORDS`, and a confirmation elsewhere. */
const INPUT_ACTION_WORDS = createWordSet('click hover drag fill press type dialog');
/** These match the last words of a name. */
const BINARY_RESULT_PATTERN =
  /\b(?:screenshot|screencast(?: \w+)?|heap ?snapshot|(?:page|issue) images|media file|download(?: \w+)? attachments?)$/;
const SHORT_RESULT_PATTERN =
  /\b(?:ping|whoami|health(?: check)?|count|watchers|transitions|restrictions|(?:get|generate)(?: \w+)? link|get (?:me|self|user)|user (?:profile|details)|file info|allowed directories)$/;
const MEMORY_WORDS = createWordSet('memory memories remember recall forget');
/** With one of these, "memory" means RAM. */
const DIAGNOSTIC_WORDS = createWordSet('usage info stats dump leak leaks profile address');
const GRAPH_TOOL_PATTERN = /(?:read_graph|(?:search|open)_nodes|_(?:entities|relations|observations))$/;
/** With these at its root, a schema may reject or redefine a new property. */
const CLOSED_SCHEMA_KEYWORDS = [
  '$ref',
  '$dynamicRef',
  'allOf',
  'anyOf',
  'oneOf',
  'if',
  'propertyNames',
  'maxProperties',
];

export const hasAnyWord = (name: string, words: Set<string>): boolean =>
  splitWords(name).some((word) => words.has(word));

const isVerb = (word: string): boolean =>
  READ_WORDS.has(word) || WRITE_WORDS.has(word) || AMBIGUOUS_WRITE_WORDS.has(word);

/** Returns the object of the verb in `toolName`: `[issue, comments]` for `jira_get_issue_comments_by_id`. */
export function getToolNouns(toolName: string): string[] {
  const words = splitWords(toolName);
  const verbIndex = words.findIndex(isVerb);
  const following = words.slice(verbIndex + 1);
  const qualifierIndex = following.findIndex((word) => /^(?:by|with|for|from|in|to|as)$/.test(word));
  const nouns = (qualifierIndex > 0 ? following.slice(0, qualifierIndex) : following).filter(
    (word) => !/^(?:a|an|the|\d+|v)$/.test(word),
  );
  return nouns.length > 0 ? nouns : words.slice(0, Math.max(0, verbIndex));
}

/** Also true for a tool of unknown purpose. */
export function canModify(name: string, annotations: JsonObject): boolean {
  if (annotations['readOnlyHint'] === true) return false;
  return annotations['destructiveHint'] === true || hasAnyWord(name, WRITE_WORDS) || !hasAnyWord(name, READ_WORDS);
}

/** True for a tool that modifies something and returns a small result. A browser action returns the whole page. */
export function isPlainWrite(name: string, annotations: JsonObject): boolean {
  if (annotations['readOnlyHint'] === true || hasAnyWord(name, READ_WORDS) || hasAnyWord(name, BROWSER_WORDS))
    return false;
  return hasAnyWord(name, WRITE_WORDS) || hasAnyWord(name, AMBIGUOUS_WRITE_WORDS);
}

/** False for a tool whose result is too small for `intent` to save more tokens than it adds. A large result is still filtered. */
export function canReturnMuch(name: string, annotations: JsonObject): boolean {
  const words = splitWords(name).join(' ');
  if (BINARY_RESULT_PATTERN.test(words) || SHORT_RESULT_PATTERN.test(words)) return false;
  if (!canModify(name, annotations) || hasAnyWord(name, READ_WORDS)) return true;
  if (hasAnyWord(name, INPUT_ACTION_WORDS)) return hasAnyWord(name, BROWSER_WORDS);
  return !hasAnyWord(name, CONFIRMED_ACTION_WORDS);
}

/** True for an MCP Apps tool, whose result is input to a page that the client renders. */
export function isAppTool(definition: JsonObject): boolean {
  const meta = toObject(definition['_meta']);
  const { resourceUri = meta['ui/resourceUri'], visibility } = toObject(meta['ui']);
  return resourceUri !== undefined || (Array.isArray(visibility) && !visibility.includes('model'));
}

/** True when `schema` does not declare `intent`, and adding that property cannot change its meaning. */
export function canAddIntent(schema: JsonObject): boolean {
  if ('intent' in toObject(schema['properties']) || toArray(schema['required']).includes('intent')) return false;
  return schema['type'] === 'object' && !CLOSED_SCHEMA_KEYWORDS.some((keyword) => keyword in schema);
}

/**
 * Returns the tools that store the model's memories, whose results are small and needed in full. When they are the
 * majority of an unknown server's tools, returns all of `names`.
 */
export function findMemoryTools(names: string[]): Set<string> {
  const hasGraph = ['read_graph', 'add_observations'].every((suffix) => names.some((name) => name.endsWith(suffix)));
  const matches = names.filter(
    (name) =>
      (hasGraph && GRAPH_TOOL_PATTERN.test(name)) ||
      (hasAnyWord(name, MEMORY_WORDS) && !hasAnyWord(name, DIAGNOSTIC_WORDS)),
  );
  if (matches.length < 2) return new Set();
  return new Set(!hasGraph && matches.length * 2 > names.length ? names : matches);
}
