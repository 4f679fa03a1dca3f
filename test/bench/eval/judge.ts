import type { Case } from './corpus.ts';

export type Expectation = Pick<Case, 'kind' | 'facts' | 'answer' | 'about'>;

/** A longer reply is not counted as answered, because the whole payload would contain every fact. */
export const MAX_REPLY_TOKENS = 2000;

const CLAUSE_SEPARATOR = /\n|[,;] | · /;
const MAX_CLAUSE_LENGTH = 300;
/** A longer SQL output may contain the expected count by chance. */
const MAX_SQL_OUTPUT_LINES = 4;
const CONTEXT_LENGTH = 8;
// These are matched against normalized, lower-case text.
const SQL_PREFIX = 'sql: ';
const COVERAGE_PREFIX = 'coverage: ';

/** Removes differences that quoting may introduce: JSON escapes, Markdown syntax, case and spacing. */
function normalizeText(text: string) {
  const unescaped = text
    .replaceAll(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replaceAll(/\\[nrt](?=[^a-z])/g, ' ');
  return unescaped
    .replaceAll(/[*`\\]/g, '')
    .normalize('NFC')
    .toLowerCase()
    .replaceAll(/[^\S\n]+/g, ' ');
}

/** Whether `text` has an occurrence of `substring` without `excludedPrefix` before it or `excludedSuffix` after it. */
function hasOccurrence(text: string, substring: string, excludedPrefix?: RegExp, excludedSuffix?: RegExp) {
  for (let index = text.indexOf(substring); index >= 0; index = text.indexOf(substring, index + 1)) {
    const end = index + substring.length;
    const before = text.slice(Math.max(0, index - CONTEXT_LENGTH), index);
    if (!excludedPrefix?.test(before) && !excludedSuffix?.test(text.slice(end, end + CONTEXT_LENGTH))) return true;
  }
  return false;
}

function hasFact(text: string, fact: string) {
  // "256" does not contain the fact "25".
  return hasOccurrence(text, fact, /^\d/.test(fact) ? /\d$/ : undefined, /\d$/.test(fact) ? /^\d/ : undefined);
}

/** Blanks the lines that repeat the caller's input, which may contain a fact that was never found. */
function removeCallerInput(text: string) {
  return text
    .split('\n')
    .map((line) => (line.startsWith(SQL_PREFIX) || line.startsWith(COVERAGE_PREFIX) ? '' : line))
    .join('\n');
}

/** Returns the output of each statement in `text`: the lines after its `SQL: ` line, up to a blank line. */
function extractSqlOutputs(text: string) {
  return text.split(/\n\n+/).flatMap((paragraph) => {
    const lines = paragraph.split('\n').filter(Boolean);
    return lines.flatMap((line, index) => (line.startsWith(SQL_PREFIX) ? [lines.slice(index + 1)] : []));
  });
}

function hasCount(reply: string, count: string, subjects: string[]) {
  const text = reply.replaceAll(/(?<=\b\d{1,3}),(?=\d{3}\b)/g, '');
  // A total, a position, a remainder, or part of a word, date or decimal is not the count.
  const hasNumber = (part: string) =>
    hasOccurrence(part, count, /(\w|\d[-./:]|\b(of|line|lines|page) )$/, /^(\w|[-.:]\d| more\b)/);
  const hasSubject = (clause: string) => subjects.some((subject) => hasOccurrence(clause, subject, /\w$/, /^\w/));
  return (
    extractSqlOutputs(text).some((lines) => lines.length <= MAX_SQL_OUTPUT_LINES && lines.some(hasNumber)) ||
    removeCallerInput(text)
      .split(CLAUSE_SEPARATOR)
      .some((clause) => clause.length <= MAX_CLAUSE_LENGTH && hasNumber(clause) && hasSubject(clause))
  );
}

/** Returns the expected facts that `reply` lacks, or an empty array if it contains the answer. */
export function findMissingFacts(reply: string, { kind, facts, answer = '', about }: Expectation): string[] {
  const text = normalizeText(reply);
  if (kind === 'count') return hasCount(text, answer, about.map(normalizeText)) ? [] : [`${answer} with ${about[0]}`];
  const singleLine = removeCallerInput(text).replaceAll(/\s+/g, ' ');
  return facts.filter((fact) => !hasFact(singleLine, normalizeText(fact)));
}

/** Whether `reply` to a count case shows an executed statement but lacks the expected count. */
export function isWrongCount(reply: string, expectation: Expectation) {
  return expectation.kind === 'count' && /^SQL: /m.test(reply) && findMissingFacts(reply, expectation).length > 0;
}
