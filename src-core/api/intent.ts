// The grammar of `intent`: one need per line, and an optional SQL statement.

const LINE_START = String.raw`(?:^|\n)[ \t]*(?:\x60{3}(?:sql)?\s*|SQL: )?`;
/** In lower case or inside a line, the table's name distinguishes a statement from a need such as "select a plan from the list". */
const STATEMENT_STARTS: [start: RegExp, fromClause: RegExp][] = [
  [new RegExp(String.raw`${LINE_START}(?=(?:SELECT|WITH)\s)`), /\b(?:FROM|from)\b/],
  [
    new RegExp(String.raw`${LINE_START}(?=select\s|with\s+(?:recursive\s+)?\w+\s*(?:\(|as\s*\())`, 'i'),
    /\bfrom\s+(?:result\b|wn_|["(])/i,
  ],
  [/[\s|;](?=SELECT\s)/, /\bFROM\s+(?:result\b|wn_)/],
];

/** Quoted text, a comment, a word, a code fence or any other character but a blank. */
const SQL_TOKEN_PATTERN = /'[^']*'|"[^"]*"|\x60{3}|\x60[^\x60]*\x60|--.*|\/\*[^]*?(?:\*\/|$)|[\p{L}\p{N}_]+|[^ \t\r]/gu;
/** A token after which a statement cannot end. */
const INCOMPLETE_PATTERN =
  /^(?:[-+*/%<>=,.|&]|select|distinct|from|join|on|using|where|and|or|not|in|is|like|glob|regexp|between|as|by|having|limit|offset|union|all|intersect|except|case|when|then|else|window|over|collate|escape|nulls|left|right|full|inner|outer|cross|natural|group|order)$/i;
/** A line that starts with one of these may continue a statement. */
const CONTINUATION_PATTERN =
  /^(?:[^\p{L}\p{N}\s]|(?:(?:group|order)\s+by|(?:(?:left|right|full|inner|outer|cross|natural)\s+)*join|on|using|where|and|or|not|in|is|like|glob|regexp|between|as|having|limit|offset|union|intersect|except|when|then|else|end|window|collate|escape|asc|desc|nulls)\b|(?!select)\w*$)/iu;
/** A need with its keywords, which SQL in upper case or with a comparison is not. */
const KEYWORD_LINE_PATTERN = /^(?![A-Z]{2,}\b)[^=<>|]+ \| [^=<>]+$/;
const MAX_STATEMENT_COUNT = 8;

export interface IntentParts {
  /** The lines outside the statements. */
  needs: string;
  /** The first statement. */
  sql?: string;
  hasMoreStatements?: boolean;
}

export function splitStatement(intent: string): IntentParts {
  const needs: string[] = [];
  const statements: string[] = [];
  let rest = intent;
  while (statements.length < MAX_STATEMENT_COUNT) {
    const start = findStatementStart(rest);
    needs.push(rest.slice(0, start?.index).trim());
    if (!start) break;
    rest = rest.slice(start.index + start[0].length);
    const end = findStatementEnd(rest);
    statements.push(rest.slice(0, end).trim());
    rest = rest.slice(end).replace(/^;?\s*(?:\x60{3}(?!sql))?/, '');
  }
  return {
    needs: needs.filter(Boolean).join('\n'),
    sql: statements[0],
    hasMoreStatements: statements.length > 1 || undefined,
  };
}

function findStatementStart(text: string): RegExpExecArray | undefined {
  const starts = STATEMENT_STARTS.flatMap(([start, fromClause]) => {
    const match = start.exec(text);
    return match && fromClause.test(text.slice(match.index)) ? [match] : [];
  });
  return starts.sort((a, b) => a.index - b.index)[0];
}

/** The statement that starts `text` ends at a semicolon, at a code fence, or before a line that cannot continue it. */
function findStatementEnd(text: string): number {
  let [depth, hasFrom, previous] = [0, false, ''];
  for (const { 0: token, index } of text.matchAll(SQL_TOKEN_PATTERN)) {
    if (token === ';' || token === '```') return index;
    if (token === '\n') {
      if (depth > 0 || !hasFrom || INCOMPLETE_PATTERN.test(previous)) continue;
      const lineEnd = text.indexOf('\n', index + 1);
      const line = text.slice(index + 1, lineEnd < 0 ? undefined : lineEnd).trim();
      if (KEYWORD_LINE_PATTERN.test(line) || !CONTINUATION_PATTERN.test(line)) return index;
    } else if (!/^(?:--|\/\*)/.test(token)) {
      depth += Number(token === '(') - Number(token === ')');
      if (depth === 0 && /^(?:select|from)$/i.test(token)) hasFrom = token.toLowerCase() === 'from';
      previous = token;
    }
  }
  return text.length;
}

/** True when `intent` requests the whole result. A statement narrows even that. */
export const isAllIntent = (intent: string): boolean =>
  /^\W*all[^\w|]*(?:$|\|)/i.test(intent.trim()) && splitStatement(intent).sql === undefined;
