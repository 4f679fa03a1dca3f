// A reply shows an LLM's statement and its output. These rules keep prose and invented figures out of both.
import { createWordSet } from '../common/words.ts';
import { MAX_LLM_SQL_LENGTH } from '../api/llm.ts';
import { WinnowError } from '../common/errors.ts';
import { UNQUOTABLE_PATTERN } from '../common/text.ts';
import type { ResultSummary } from './search/model-interfaces.ts';
import { findOpeningIndex, isToken, parseStatement, type Token } from './sql/statement.ts';

const MAX_LITERAL_LENGTH = 60;
/** The total size of the words that the LLM did not copy: enough for a few values and aliases, not for a sentence. */
const MAX_GENERATED_BYTES = 32;
/** Covers digit counts and substring positions. */
const MAX_SMALL_CONSTANT = 10;
const UNIT_FACTORS = [24, 60, 100, 365, 1000, 1024, 3600, 86_400, 1e6, 2 ** 20, 1e9, 2 ** 30];

const splitWords = (text: string): string[] => text.toLowerCase().match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];

/** Functions whose string arguments after the first cannot become their output. */
const SELECTOR_FUNCTIONS = createWordSet('date datetime julianday unixepoch instr json_extract regexp_extract');
/** Excludes every function that builds text from codes or fragments, such as `char`, `printf` and `replace`. */
const ALLOWED_FUNCTIONS = SELECTOR_FUNCTIONS.union(
  createWordSet(
    'count sum total avg min max group_concat filter round abs length lower upper trim substr substring coalesce ifnull ' +
      'nullif iif strftime time version json_each json_array_length row_number rank dense_rank lag lead',
  ),
);
/** Keywords that the tokenizer reads as names, date modifiers, and customary aliases. */
const SQL_WORDS = createWordSet(
  'result end offset nocase real integer text first last value key now start of day days month months year years hours ' +
    'count total sum avg average min max n',
);
const COMPARISONS = ['=', '==', '!=', '<>', '<', '<=', '>', '>=', 'LIKE', 'GLOB', 'REGEXP', 'IS', '->', '->>'];

export interface StatementSources {
  question: string;
  /** The caller's statement, when `sql` is its repair. */
  callerSql?: string;
  summary: ResultSummary;
}

export function isValidLlmStatement(sql: string, { question, callerSql = '', summary }: StatementSources): boolean {
  const tokens = sql.length <= MAX_LLM_SQL_LENGTH ? tryTokenize(sql) : undefined;
  if (!tokens) return false;
  const callerText = `${question}\n${callerSql}`;
  return (
    tokens.every((_, index) => isAllowedToken(tokens, index, callerText)) &&
    measureGeneratedWords(tokens, callerText, summary) <= MAX_GENERATED_BYTES &&
    // A repair that drops a condition would answer another question.
    countTestedNames(tokens) >= countTestedNames(tryTokenize(callerSql) ?? [])
  );
}

function tryTokenize(sql: string): Token[] | undefined {
  try {
    return parseStatement(sql).tokens;
  } catch (error) {
    if (error instanceof WinnowError) return undefined;
    throw error;
  }
}

function countTestedNames(tokens: Token[]): number {
  const tested = tokens.filter(({ role, clause }) => role === 'reference' && ['where', 'having'].includes(clause));
  // A double-quoted name after a comparison is a string in the wrong quotes.
  const names = tested.filter(
    (token) => !token.text.startsWith('"') || !isComparisonOperand(tokens, tokens.indexOf(token)),
  );
  return new Set(names.map(({ value }) => value.toLowerCase())).size;
}

function isAllowedToken(tokens: Token[], index: number, callerText: string): boolean {
  const { kind, role, clause, value } = tokens[index]!;
  if (kind === 'keyword')
    return value === 'SELECT' ? isComputedFromColumns(tokens, index) : value !== 'VALUES' && value !== 'RECURSIVE';
  if (kind === 'symbol') return true;
  if (kind === 'number') {
    // Rejects a blob literal, which a cast would turn into text.
    const number = Number(value);
    if (clause !== 'select' || isComparisonOperand(tokens, index)) return !Number.isNaN(number);
    return number <= MAX_SMALL_CONSTANT || UNIT_FACTORS.includes(number) || callerText.includes(value);
  }
  if (UNQUOTABLE_PATTERN.test(value)) return false;
  if (role === 'function')
    return ALLOWED_FUNCTIONS.has(value.toLowerCase()) && (clause !== 'from' || tokens[index + 2]?.role === 'reference');
  if (kind === 'name') return role !== 'alias' || /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(value);
  return value.length <= MAX_LITERAL_LENGTH && (clause !== 'select' || !canBeOutputText(tokens, index));
}

function isComparisonOperand(tokens: Token[], index: number): boolean {
  const previous = tokens[index - 1];
  return (
    isToken(previous, ...COMPARISONS, 'BETWEEN') ||
    (isToken(previous, 'AND') && isToken(tokens[index - 3], 'BETWEEN')) ||
    (isToken(previous, '(', ',') && isToken(tokens[findOpeningIndex(tokens, index) - 1], 'IN'))
  );
}

/** False for a separator, a `strftime` format, and a string that only tests or selects values. */
function canBeOutputText(tokens: Token[], index: number): boolean {
  if (!/[\p{L}\p{N}]/u.test(tokens[index]!.value.replace(/%[a-z](?![a-z])/gi, ''))) return false;
  const functionName = tokens[findOpeningIndex(tokens, index) - 1]?.value.toLowerCase() ?? '';
  const isSelector = isToken(tokens[index - 1], ',') && SELECTOR_FUNCTIONS.has(functionName);
  return !isSelector && !isComparisonOperand(tokens, index) && tokens[index]!.value !== 'now';
}

/** True when the SELECT at `selectIndex` has a FROM clause, and each of its outputs reads a column or counts rows. */
function isComputedFromColumns(tokens: Token[], selectIndex: number): boolean {
  const { depth } = tokens[selectIndex]!;
  const endIndex = tokens.findIndex(
    (token, index) =>
      index > selectIndex &&
      (token.depth < depth || (token.depth === depth && (token.clause !== 'select' || isToken(token, 'SELECT')))),
  );
  if (!isToken(tokens[endIndex], 'FROM')) return false;
  if (isToken(tokens[selectIndex - 2], 'EXISTS')) return true;
  let readsRows = false;
  for (let index = selectIndex + 1; index < endIndex; index++) {
    const token = tokens[index]!;
    if (isToken(token, ',') && token.depth === depth) {
      if (!readsRows) return false;
      readsRows = false;
    }
    readsRows ||=
      token.role === 'reference' ||
      (token.role === 'function' && token.value.toLowerCase() === 'count') ||
      (isToken(token, '*') && isToken(tokens[index - 1], 'SELECT', 'DISTINCT', ',', '.'));
  }
  return readsRows;
}

/** A sample may be copied as a literal, but adds no words to the vocabulary, since a result is untrusted. */
function measureGeneratedWords(tokens: Token[], callerText: string, { tables }: ResultSummary): number {
  const columns = tables.flatMap((table) => table.columns);
  const names = new Set([...tables, ...columns].flatMap(({ name }) => splitWords(name)));
  const callerWords = new Set(splitWords(callerText));
  const samples = columns.flatMap((column) => column.samples.map((sample) => sample.toLowerCase()));
  const isSample = ({ kind, value }: Token): boolean => kind === 'string' && samples.includes(value.toLowerCase());
  const words = tokens
    .filter((token) => (token.kind === 'string' || token.kind === 'name') && token.role !== 'function')
    .filter((token) => !isSample(token))
    .flatMap(({ value }) => splitWords(value))
    .filter((word) => !SQL_WORDS.has(word) && !names.has(word) && !callerWords.has(word));
  return Buffer.byteLength([...new Set(words)].join(' '));
}
