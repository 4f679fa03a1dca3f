// Finds secrets that have no format of their own, by their context: a URL, an authorization scheme or a name.
// secretlint's URL rules cover few schemes and password characters, and report the whole URL.
import type { Span } from '../api/call.ts';
import { PLACEHOLDER_PREFIX } from '../api/secret-placeholder.ts';
import { matchAtOffsets } from './candidates.ts';
import { DOUBLE_QUOTES, getQuoteDepth } from './escapes.ts';
import { createEndFinder, isCursorValue, type Detector, type Finding } from './finding.ts';

const QUOTES = `${DOUBLE_QUOTES}'\``;
/** Not `\s`, which matches the byte 0xA0 inside a UTF-8 sequence. */
const WHITESPACE = String.raw`\0-\x20`;

const URL_PASSWORD_PATTERN = new RegExp(
  String.raw`://[^${WHITESPACE}${DOUBLE_QUOTES}:/]{0,128}:([^${WHITESPACE}${DOUBLE_QUOTES}/]+)@(?=[\w[$%{/])`,
  'y',
);
/** What follows the colon is a port, and the `@` belongs to later text. */
const PORT_PATTERN = /^\d{1,5}[?#,;|')>\]]/;
const AUTHORIZATION_PATTERN = /(?:[Bb]earer|Basic) ([\w.~+/-]{12}[\w.~+/-]*=*)/y;
const BASIC_CREDENTIALS_PATTERN = /^[ -~]+:[ -~]+$/;

const NAME_ENDINGS = ['password', 'passwd', 'passphrase', 'pass', 'pwd', 'secret', 'token', 'key', 'auth', 'sig'];
/** Matches the end of a name and what separates it from its value. Group 2 is the name's closing quote. */
const NAME_PATTERN = new RegExp(
  String.raw`(${NAME_ENDINGS.join('|')})(?:([${QUOTES}]?)(?:(?:,|\r?\n)[ \t\r\n]{0,40}[${QUOTES}]?value[${QUOTES}]?:|\]?[ \t]{0,40}(?::=|=>|[:=](?![:=])))[ \t]{0,40}|>(?=[^<]{1,200}</))`,
  'yi',
);
const NAME_START_PATTERN = /[\w.-]*$/;
const MAX_NAME_LENGTH = 40;
const PASSWORD_NAME_PATTERN = /(?:password|passwd|passphrase|pwd|[_.-]pass)$/i;
const SECRET_NAME_PATTERN = /secret(?:[_-]?key)?$/i;
const TOKEN_NAME_PATTERN =
  /(?:token|(?:api|access|account|private|signing|encryption|master|app|auth|client|subscription|license)[_.-]?key|^_?auth|^sig)$/i;

const TOKEN_TERMINATOR = /[^\w.~+/%=|:-]/g;
const PARAMETER_TERMINATOR = new RegExp(`[${WHITESPACE}${QUOTES}&;<]`, 'g');
const WORD_TERMINATOR = new RegExp(`[${WHITESPACE}${QUOTES}]`, 'g');
/** In JSON, one of these follows the quote that closes a string. */
const AFTER_STRING_PATTERN = /[ \t\r\n]*[,:}\]]/y;

/** Only this much of a value is classified, so that the cost stays linear when values overlap. */
const MAX_CLASSIFIED_LENGTH = 128;
const MIN_PASSWORD_LENGTH = 4;
const MIN_TOKEN_LENGTH = 16;
/** A variable, a template, a redacted value, a type or a keyword. */
const NON_SECRET_PATTERN =
  /^(?:\$[{(]|\$[A-Za-z_]+$|\{\{|[#%]\{|%\(|\{\w*\}$|%[A-Z_]+%$|<[\w -]+>|\[\w+\]$|(.)\1*$|\*{3}|\.{3}|your[_ -]|(?:my|the|new|old)?[_-]?(?:pass(?:word)?|secret)$|(?:true|false|null|none|undefined|string|number|boolean|bytes|text|required|optional|redacted|hidden|empty)$)/i;
/** A call, a subscript, a generic type or a member access. */
const EXPRESSION_PATTERN =
  /^[!&*@]?[A-Za-z_$]+(?:[([<](?:$|[A-Za-z_.]*(?:[)\]>,(]|$))|(?:\??\.|::|->)[A-Za-z_$]{2,}\b)|^[{[(]/;
const IDENTIFIER_PATTERN = /^[A-Za-z_$-]+[.!?:]?$/;
const PATH_PATTERN = /^(?:~\/|\/[A-Za-z][a-z_.-]+(?:\/|$)|\.\.?\/|[A-Za-z]:\\|\w+:\/\/)/;
/** Words, each with an optional number, as in a resource name or a constant. */
const WORDS_PATTERN =
  /^(?:(?:[A-Za-z][a-z]*|[A-Z]{2,})\d{0,4}|\d{1,4})(?:[_./:-]+(?:(?:[A-Za-z][a-z]*|[A-Z]{2,})\d{0,4}|\d{1,4}))+$/;

const createFinding = (kind: string, span: Span): Finding => ({ kind, ...span, isContextual: true });

/** A page can end inside a placeholder. */
const isPlaceholder = (value: string): boolean =>
  value.startsWith(PLACEHOLDER_PREFIX) || PLACEHOLDER_PREFIX.startsWith(value);

const isLiteral = (value: string): boolean => !isPlaceholder(value) && !NON_SECRET_PATTERN.test(value);

function isRandomToken(value: string): boolean {
  if (value.length < MIN_TOKEN_LENGTH || value.includes(' ') || WORDS_PATTERN.test(value)) return false;
  const hasDigitAndLetter = /\d/.test(value) && /[A-Za-z]/.test(value);
  // Camel case has far fewer capitals than random letters have.
  const capitalRatio = value.replaceAll(/[^A-Z]/g, '').length / value.length;
  return hasDigitAndLetter || (capitalRatio > 0.3 && capitalRatio < 0.75);
}

export const CREDENTIAL_DETECTORS: Detector[] = [
  { keywords: ['://'], findSecrets: findUrlPasswords },
  { keywords: ['Bearer', 'Basic'], findSecrets: findAuthorizationValues },
  { keywords: NAME_ENDINGS, findSecrets: findNamedValues },
];

function* findUrlPasswords(text: string, offsets: number[]): Generator<Finding> {
  for (const { 0: match, 1: password = '', index } of matchAtOffsets(text, URL_PASSWORD_PATTERN, offsets)) {
    const end = index + match.length - '@'.length;
    if (isLiteral(password) && !PORT_PATTERN.test(password))
      yield createFinding('password', { start: end - password.length, end });
  }
}

function* findAuthorizationValues(text: string, offsets: number[]): Generator<Finding> {
  for (const { 0: match, 1: value = '', index } of matchAtOffsets(text, AUTHORIZATION_PATTERN, offsets)) {
    const span = trimPunctuation(text, { start: index + match.length - value.length, end: index + match.length }, '.');
    const sample = value.slice(0, MAX_CLASSIFIED_LENGTH);
    if (!match.startsWith('Basic')) {
      if (isLiteral(sample) && isRandomToken(sample)) yield createFinding('token', span);
    } else if (BASIC_CREDENTIALS_PATTERN.test(Buffer.from(sample, 'base64').toString('latin1')))
      yield createFinding('password', span);
  }
}

function* findNamedValues(text: string, offsets: number[]): Generator<Finding> {
  const findTokenEnd = createEndFinder(text, TOKEN_TERMINATOR);
  const findParameterEnd = createEndFinder(text, PARAMETER_TERMINATOR);
  const findWordEnd = createEndFinder(text, WORD_TERMINATOR);
  let maskedEnd = 0;
  for (const { 0: match, 1: nameEnd = '', 2: nameQuote, index } of matchAtOffsets(text, NAME_PATTERN, offsets)) {
    if (index < maskedEnd) continue;
    const name = NAME_START_PATTERN.exec(text.slice(Math.max(0, index - MAX_NAME_LENGTH), index))![0] + nameEnd;
    const isPassword = PASSWORD_NAME_PATTERN.test(name);
    const isSecret = SECRET_NAME_PATTERN.test(name);
    if (!isPassword && !isSecret && !TOKEN_NAME_PATTERN.test(name)) continue;

    const start = index + match.length;
    const precedingCharacter = text[index + nameEnd.length - name.length - 1] ?? '';
    const isElement = nameQuote === undefined;
    const isParameter = /[?&;]/.test(precedingCharacter) && match.endsWith('=');
    const isQuoted = getQuoteDepth(text.charCodeAt(start)) !== undefined || text[start] === "'";
    let span: Span | undefined;
    if (isElement) span = precedingCharacter === '/' ? undefined : { start, end: findParameterEnd(start) };
    else if (isQuoted) span = findQuotedValue(text, start, text[start] === nameQuote);
    // An unquoted value of a quoted name is a JSON number or literal, which a placeholder would make invalid.
    else if (nameQuote) continue;
    else if (isParameter) span = { start, end: findParameterEnd(start) };
    else if (isPassword || isSecret) span = trimPunctuation(text, { start, end: findWordEnd(start) }, ',;');
    else span = trimPunctuation(text, { start, end: findTokenEnd(start) }, '.:|');
    if (!span || span.end - span.start < MIN_PASSWORD_LENGTH) continue;

    const value = text.slice(span.start, Math.min(span.end, span.start + MAX_CLASSIFIED_LENGTH));
    const isVariable = /^[A-Z\d_]+$/.test(name) && /^\w+=$/.test(match);
    const canBeCode = !isQuoted && !isElement && !isParameter && !isVariable;
    if (!isLiteral(value) || PATH_PATTERN.test(value) || (canBeCode && EXPRESSION_PATTERN.test(value))) continue;
    if (isPassword || (isSecret && isVariable)) {
      if (value.includes(' ') && !/phrase$/i.test(name) && !/\d/.test(value)) continue;
      if (canBeCode && IDENTIFIER_PATTERN.test(value) && !isYamlScalar(text, match, span)) continue;
    } else if (!isRandomToken(value) || isCursorValue(text, span.start)) continue;
    maskedEnd = span.end;
    yield createFinding(isPassword ? 'password' : 'token', span);
  }
}

/** True when the word at `span` follows a colon and ends its line, which is rare in code and in prose. */
function isYamlScalar(text: string, nameMatch: string, { start, end }: Span): boolean {
  const endsLine =
    end === text.length || /[\r\n]/.test(text[end]!) || getQuoteDepth(text.charCodeAt(end)) !== undefined;
  return endsLine && nameMatch.endsWith(': ') && !/pass|pwd/i.test(text.slice(start, end));
}

/** `quoteIndex` may be the end of the enclosing string, unless `isMemberValue` shows that it opens one. */
function findQuotedValue(text: string, quoteIndex: number, isMemberValue: boolean): Span | undefined {
  const start = quoteIndex + 1;
  const quote = text.charCodeAt(quoteIndex);
  const depth = getQuoteDepth(quote);
  if (depth !== undefined && !isMemberValue && isAfterString(text, start)) return undefined;
  let end = start;
  for (; end < text.length && text.charCodeAt(end) !== quote && text[end] !== '\n'; end++) {
    const innerDepth = getQuoteDepth(text.charCodeAt(end));
    if (innerDepth === undefined) continue;
    // A truncated value ends with the string that encloses it.
    if (depth === undefined ? innerDepth === 0 || isAfterString(text, end + 1) : innerDepth < depth) break;
  }
  return { start, end };
}

function isAfterString(text: string, index: number): boolean {
  AFTER_STRING_PATTERN.lastIndex = index;
  return AFTER_STRING_PATTERN.test(text);
}

function trimPunctuation(text: string, { start, end }: Span, punctuation: string): Span {
  return { start, end: end > start && punctuation.includes(text[end - 1]!) ? end - 1 : end };
}
