// Validates the arguments of `winnow_query`. Models send numbers as strings and lists as arrays, so both are accepted.
import { splitStatement } from '../../api/intent.ts';
import { QUERY_TOOL } from '../../api/tool-definitions.ts';
import { WinnowError } from '../../common/errors.ts';
import type { JsonObject } from '../../common/json.ts';

export interface Query {
  sql?: string;
  intent?: string;
  match?: string;
  lines?: string;
  page?: number;
  offset: number;
}

const OPTION_NAMES = Object.keys(QUERY_TOOL.inputSchema.properties);

/** Options that callers try, each with the statement that does its job. */
const SQL_BY_OPTION = new Map([
  ['where', "SELECT * FROM result WHERE state = 'open' AND size > 5"],
  ['sort', 'SELECT * FROM result ORDER BY created_at DESC'],
  ['count', 'SELECT count(*) FROM result'],
  ['groupBy', 'SELECT user.login, count(*) FROM result GROUP BY 1 ORDER BY 2 DESC'],
  ['fields', 'SELECT title, user.login FROM result'],
  ['list', 'SELECT * FROM "items.spec.containers"'],
  ['limit', 'SELECT * FROM result LIMIT 20'],
]);

export function parseQuery(queryArguments: JsonObject): Query {
  requireKnownOptions(Object.keys(queryArguments));
  function parseText(name: string): string | undefined {
    const parts = [queryArguments[name] ?? ''].flat();
    if (parts.some((part) => typeof part === 'object')) throw new WinnowError('bad-query', `${name} must be text.`);
    return parts.map(String).join('\n') || undefined;
  }
  function parseInteger(name: string, minValue: number): number | undefined {
    const text = parseText(name);
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) >= minValue) return Number(text);
    throw new WinnowError('bad-query', `${name} must be a whole number from ${minValue}.`);
  }

  const intent = parseText('intent');
  const { needs, sql: intentSql, hasMoreStatements } = splitStatement(intent ?? '');
  const sql = parseText('sql');
  if (sql && intentSql) throw new WinnowError('bad-query', 'sql and intent each hold a statement. Send one.');
  const query: Query = {
    sql,
    intent,
    match: parseText('match'),
    lines: parseText('lines'),
    page: parseInteger('page', 1),
    offset: parseInteger('offset', 0) ?? 0,
  };
  // A statement alone, or one that is being paged, gets the budget of `sql`.
  if (intentSql && ((!needs && !hasMoreStatements) || query.offset > 0 || query.match))
    Object.assign(query, { sql: intentSql, intent: needs });
  requireCompatibleOptions(query);
  return query;
}

function requireKnownOptions(names: string[]): void {
  const unknownNames = names.filter((name) => !OPTION_NAMES.includes(name));
  if (unknownNames.length === 0) return;
  const hints = unknownNames.flatMap((name) =>
    SQL_BY_OPTION.has(name) ? [`In place of ${name}, use sql: ${SQL_BY_OPTION.get(name)}.`] : [],
  );
  const advice = hints.join(' ') || `The options are: ${OPTION_NAMES.join(', ')}.`;
  throw new WinnowError('bad-query', `There is no option ${JSON.stringify(unknownNames[0]!.slice(0, 40))}. ${advice}`);
}

/** An option that would have no effect is an error, or the caller would take the reply for what it asked. */
function requireCompatibleOptions(query: Query): void {
  const [first, second] = (['page', 'lines', 'sql', 'match', 'offset'] as const).filter((name) => query[name]);
  if (!second || (second === 'offset' && (first === 'sql' || first === 'match'))) return;
  const advice = first === 'sql' ? 'In a statement, use LIKE or REGEXP.' : `${first} gives the exact original.`;
  throw new WinnowError('bad-query', `${first} cannot be combined with ${second}. ${advice}`);
}

export function requireOffsetBelow(offset: number, count: number): void {
  if (offset > 0 && offset >= count)
    throw new WinnowError('bad-query', `offset ${offset} is past the end: there are ${count} in all.`);
}
