// Parses an intent into search terms and the kind of answer that it requests.
import type { ToolCall } from '../../api/call.ts';
import { splitWords, STOP_WORDS } from '../../common/words.ts';
import { extractTerms, getTermKey, type Term } from './terms.ts';

export interface ParsedIntent {
  /** The intent without the terms that Winnow or an LLM added. */
  writtenText: string;
  /** The question, without the expansion terms. */
  text: string;
  /** Words that the result is likely to use, separated by whitespace. */
  expansionTerms: string;
  terms: Term[];
  /** The term ids of each line of the intent. An intent without terms has no need. */
  needs: number[][];
  isCountQuery: boolean;
  /** Needs every match, not only the best, as a list or a superlative does. */
  isListQuery: boolean;
  isOverviewQuery: boolean;
  isErrorQuery: boolean;
  isTimeQuery: boolean;
  /** Asks for a cause or a remedy, which is seldom in the line that has the question's words. */
  isExplanationQuery: boolean;
}

const MAX_INTENT_LENGTH = 2000;
const MAX_NEED_COUNT = 12;
/** A text is a keyword list when it has enough words and few stop words. */
const MIN_KEYWORD_COUNT = 4;
const MAX_STOP_WORD_RATIO = 1 / 8;
const COUNT_PATTERN =
  /\bhow (?:many|often)\b|(?:^|\b(?:the|total|a|and) )(?:number|count|share|percentage) of\b|^\W*count\b|\btally\b|多少[个条次篇行人项]?|几[个条次篇行]|数量|总数|いくつ|何[件個回人]|件数/i;
const LIST_PATTERN =
  /\b(?:all|every|each|list|any|enumerate|timeline|titles|names|ids|which of|most|least|(?:high|low|larg|small|long|slow|lat|new|old|earli)est)\b|最|所有|全部|列出|哪些|每个|すべて|全て|一覧/i;
const PLURAL_SUBJECT_PATTERN =
  /\b(?:which|what)\s+(?:[\w-]+\s+){0,2}?(?!(?:is|was|has|does|this|its|happens)\b)[\w-]+[^s\W]s\b|^\W*(?:the\s+)?(?:[\w-]+\s+)?[\w-]+[^s\W]s\s+(?:and \w+ )?(?:of|that|with|whose|where|from|in)\b/i;
const OVERVIEW_PATTERN =
  /\b(?:overview|summar\w+|sum up|recap|outline|agenda|gist|main|overall|structure|highlights|key points|big picture|walk (?:me )?through|feel for|health check|what['’]?s new|what is (?:in )?this|what (?:does|is) (?:this|the) .*\b(?:cover|about))\b|概括|介绍|概述|概览|总结|概要|要約/i;
const ERROR_PATTERN =
  /\b(?:why\b.*\b(?:fail|crash|br[eo]a?k|red)\w*|diagnos\w+|wrong|broke\w*|trouble|problems?|errors?|fail(?:ed|ing|ures?|s)?|crash\w*|complain\w*|root cause|unhealthy|succeed\w*|successful\w*)\b|错误|失败|异常|エラー|失敗/i;

const TIME_PATTERN = /\b(?:when|dates?|times?|timeline|timestamps?|ts)\b|何时|时候|いつ/i;
const EXPLANATION_PATTERN =
  /\b(?:why|causes?|reasons?|fix(?:e[ds])?|solutions?|(?:re)?solved?|workarounds?|advice)\b|为什么|原因|なぜ/i;

export function parseIntent(intent: string, extraExpansionTerms = ''): ParsedIntent {
  const boundedIntent = intent.slice(0, MAX_INTENT_LENGTH).normalize('NFC');
  const [text, inlineExpansionTerms] = splitIntent(boundedIntent);
  const expansionTerms = `${inlineExpansionTerms} ${extraExpansionTerms.slice(0, MAX_INTENT_LENGTH)}`.trim();
  const terms = extractTerms(text, expansionTerms);
  return {
    writtenText: boundedIntent,
    text,
    expansionTerms,
    terms,
    needs: groupTermsByNeed(terms, text, boundedIntent),
    isCountQuery: COUNT_PATTERN.test(text),
    isListQuery: LIST_PATTERN.test(text) || PLURAL_SUBJECT_PATTERN.test(text),
    isOverviewQuery: OVERVIEW_PATTERN.test(text),
    isErrorQuery: ERROR_PATTERN.test(text),
    isTimeQuery: TIME_PATTERN.test(text),
    isExplanationQuery: EXPLANATION_PATTERN.test(text),
  };
}

/** A term that occurs in no line, such as an extra expansion term, belongs to every need. */
function groupTermsByNeed(terms: Term[], question: string, intent: string): number[][] {
  const lines = question.includes('\n') ? intent.split('\n').slice(0, MAX_NEED_COUNT) : [];
  const keySets = lines.map((line) => new Set(extractTerms(line, '').map(getTermKey))).filter(({ size }) => size > 0);
  if (keySets.length < 2) return terms.length > 0 ? [terms.map(({ id }) => id)] : [];
  const isShared = (key: string): boolean => !keySets.some((keys) => keys.has(key));
  return keySets.map((keys) =>
    terms.filter((term) => keys.has(getTermKey(term)) || isShared(getTermKey(term))).map(({ id }) => id),
  );
}

const splitKeywords = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

export function isKeywordList(text: string): boolean {
  const words = splitKeywords(text);
  const stopWordCount = words.filter((word) => STOP_WORDS.has(word.toLowerCase())).length;
  return words.length >= MIN_KEYWORD_COUNT && stopWordCount <= words.length * MAX_STOP_WORD_RATIO;
}

/** Returns the question and the expansion terms, which follow a `|` or any separator before a keyword list. */
function splitIntent(intent: string): [string, string] {
  if (/[|｜]/.test(intent)) {
    const needs = intent.split('\n').map((line) => line.split(/[|｜]/));
    return [
      needs
        .map(([text]) => text!.trim())
        .join('\n')
        .trim(),
      needs
        .flatMap((parts) => parts.slice(1))
        .join(' ')
        .trim(),
    ];
  }
  for (const separator of intent.matchAll(/[?？;；\n—–]|\s[-/:]+\s|::|[.:]\s/g)) {
    const end = separator.index + separator[0].length;
    const tail = intent.slice(end);
    if (isKeywordList(tail)) return [intent.slice(0, end).trim(), splitKeywords(tail).join(' ')];
  }
  return [intent.trim(), ''];
}

const SEARCH_ARGUMENT_WORDS = new Set(
  'q query queries search pattern keyword keywords term terms topic question prompt grep regex'.split(' '),
);
/** A query-language statement selects which rows are returned; it does not indicate which are relevant. */
const STATEMENT_PATTERN = /^\s*(?:select|with|show|match|query|mutation)\b[^]*[\s({]|^\s*[{[]/i;

/** Returns the search terms among a call's arguments, as a fallback for a missing intent. */
export function inferIntent(call: ToolCall): string {
  return Object.entries(call.arguments)
    .filter(([name]) => splitWords(name).some((word) => SEARCH_ARGUMENT_WORDS.has(word)))
    .flatMap(([, value]) => (Array.isArray(value) ? (value as unknown[]) : [value]))
    .filter((value) => typeof value === 'string' && !STATEMENT_PATTERN.test(value) && /[\p{L}\p{N}]/u.test(value))
    .join(' ')
    .replaceAll('|', ' ');
}
