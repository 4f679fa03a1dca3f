// An OpenAI-compatible server without a model, and two responders that test the engine's use of an LLM:
// one responds at random, and the oracle has each case's facts and its caller's statement.
import { createHash } from 'node:crypto';
import { splitStatement } from '../../src-core/api/intent.ts';
import { quoteString } from '../../src-core/engine/sql/statement.ts';
import { sendJson, startJsonServer } from '../support/json-server.ts';
import type { Case } from './eval/corpus.ts';
import { findMissingFacts } from './eval/judge.ts';

/** A reranking prompt has `candidates`. Any other prompt requests search terms, and perhaps a statement. */
export interface Prompt {
  question: string;
  failedStatement?: object;
  candidates?: { id: number; text: string }[];
  /** Each column maps to its type, then its samples. */
  result?: { tables: { name: string; columns: Record<string, string[]> }[] };
}

/** `instructions` is the system message, and `prompt` is the parsed user message. */
export type Responder = (prompt: Prompt, instructions: string) => object;

const listColumns = ({ result }: Prompt) =>
  (result?.tables ?? []).flatMap(({ name: table, columns }) =>
    Object.entries(columns).map(([column, [, ...samples]]) => ({ table, column, samples })),
  );

/** Returns replies that pass validation and depend only on `seed` and the prompt. */
export function createRandomResponder(seed: string): Responder {
  return (prompt) => {
    let state = createHash('sha256')
      .update(`${seed} ${JSON.stringify(prompt)}`)
      .digest();
    const random = () => (state = createHash('sha256').update(state).digest()).readUInt32BE() / 2 ** 32;
    const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)]!;
    // Few ids can shorten the view and many can displace its best matches, so both cases must occur.
    const selectionRate = pick([0.03, 0.1, 0.3, 0.7]);
    if (prompt.candidates) return { ids: prompt.candidates.filter(() => random() < selectionRate).map(({ id }) => id) };

    const words = JSON.stringify(prompt).match(/\p{L}{3,}/gu)!;
    const terms = Array.from({ length: 5 }, () => pick(words));
    if (listColumns(prompt).length === 0) return { terms };
    const { table, column, samples } = pick(listColumns(prompt));
    const pickColumn = () => pick(listColumns(prompt).filter((each) => each.table === table)).column;
    const clauses = [
      `SELECT ${random() < 0.2 ? 'count(*)' : pickColumn()} FROM ${table}`,
      random() < 0.5 && `WHERE ${column} ${pick(['=', '!=', '>', '<', 'LIKE'])} ${quoteString(pick(samples) ?? '')}`,
      random() < 0.3 && `ORDER BY ${pickColumn()} ${pick(['ASC', 'DESC'])} LIMIT ${pick([1, 3, 10])}`,
    ];
    return { terms, sql: clauses.filter(Boolean).join(' ') };
  };
}

const containsFact = (text: string, fact: string) =>
  findMissingFacts(text, { kind: 'lookup', facts: [fact], about: [] }).length === 0;

export function createOracleResponder(getCurrentCase: () => Case): Responder {
  return (prompt) => {
    const { kind, facts, about, callerIntent = '' } = getCurrentCase();
    if (prompt.candidates) {
      const isRelevant = (text: string) => [...facts, ...about].some((fact) => containsFact(text, fact));
      return { ids: prompt.candidates.filter(({ text }) => isRelevant(text)).map(({ id }) => id) };
    }
    // Never a whole fact: a view that quoted its search terms would then score without having found anything.
    const words = facts.flatMap((fact) => fact.match(/[\p{L}\p{N}_]{4,}/gu) ?? []);
    const terms = words.filter((word) => !facts.some((fact) => containsFact(word, fact)));
    const [sampleCountSql] = listColumns(prompt).flatMap(({ table, column, samples }) =>
      samples
        .filter((value) => kind === 'count' && about.some((word) => word.toLowerCase() === value.toLowerCase()))
        .map((value) => `SELECT count(*) FROM ${table} WHERE ${column} = ${quoteString(value)}`),
    );
    return { terms, sql: splitStatement(callerIntent).sql ?? sampleCountSql };
  };
}

export function startLlmMock(respond: Responder) {
  return startJsonServer(({ path, body }, response) => {
    if (path === '/v1/models') return sendJson(response, 200, { data: [{ id: 'mock', max_model_len: 32_768 }] });
    if (path !== '/v1/chat/completions') return sendJson(response, 404, { error: { message: 'Not found' } });
    const content = JSON.stringify(respond(JSON.parse(body.messages.at(-1).content), body.messages[0].content));
    return sendJson(response, 200, { choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }] });
  });
}
