import { IN_PROCESS_SQL } from '../../src-core/engine/sql/in-process.ts';
import { getClientProfile } from '../../src-core/api/client-profiles.ts';
import type { JsonObject } from '../../src-core/common/json.ts';
import { openDocument } from '../../src-core/engine/lazy-document.ts';
import { filterDocument } from '../../src-core/engine/pipeline.ts';
import { answerQuery } from '../../src-core/engine/query/answer-query.ts';
import type { ModelBackends } from '../../src-core/engine/search/model-interfaces.ts';

export const HANDLE = 'wn_test1234';

interface FilterOptions {
  tool?: string;
  args?: JsonObject;
  canWrite?: boolean;
  budget?: number;
  backends?: ModelBackends;
  clientName?: string;
}

const createDocument = (content: unknown) =>
  openDocument({ text: typeof content === 'string' ? content : JSON.stringify(content), blockStarts: [0] });

export function getFilterResult(content: unknown, intent: string | undefined, options: FilterOptions = {}) {
  const { tool = 'list_things', args = {}, canWrite = false, budget = 2000, backends = {} } = options;
  const call = {
    server: 'test',
    tool: { name: tool, readOnly: true },
    arguments: args,
    intent,
    serverCanWrite: canWrite,
    clientName: options.clientName ?? 'claude-ai',
  };
  return filterDocument(
    createDocument(content),
    { call, handle: HANDLE, tokenThreshold: 1000, budget },
    { ...backends, sql: IN_PROCESS_SQL },
  );
}

/** Returns the text that the client receives. Throws when the decision is `whole`. */
export async function getViewText(content: unknown, intent: string | undefined, options?: FilterOptions) {
  const outcome = await getFilterResult(content, intent, options);
  if (outcome.decision === 'whole')
    throw new Error(`Expected a view, but the result was not filtered: ${outcome.reason}`);
  return outcome.blocks.join('\n');
}

export async function runQuery(content: unknown, args: JsonObject, clientName = 'claude-ai') {
  const reply = await answerQuery(
    createDocument(content),
    { handle: HANDLE, arguments: { handle: HANDLE, ...args }, budget: 2000, client: getClientProfile(clientName) },
    { sql: IN_PROCESS_SQL },
  );
  return { ...reply, text: reply.blocks.join('\n') };
}

export const createArray = <Item>(count: number, createItem: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => createItem(index));

const TOPICS = ['printer', 'invoice', 'badge', 'laptop', 'calendar', 'headset', 'monitor'];

export const createTickets = (count = 300) =>
  createArray(count, (index) => ({
    number: 1000 + index,
    title: `Request ${index} about the ${TOPICS[index % 7]}`,
    state: index % 10 === 0 ? 'open' : 'closed',
    owner: {
      login: `agent${index % 4}`,
      id: 70 + (index % 4),
      profile: `https://desk.example/people/agent${index % 4}`,
    },
    opened_at: new Date(Date.UTC(2024, 0, 1 + index)).toISOString(),
    minutes_spent: (index * 37) % 301,
    labels: index % 50 === 7 ? [{ name: 'hardware' }, { name: 'vendor' }] : [],
    url: `https://desk.example/tickets/${1000 + index}`,
    body: `The ${TOPICS[index % 7]} needs attention. It was checked on round ${index} and nothing unusual turned up.`,
  }));

export const createManual = (extra = '') =>
  [
    '# Kiln manual',
    ...createArray(
      60,
      (index) =>
        `## Programme ${index}\n\nProgramme ${index} heats the chamber in ${index + 2} stages and then holds it. Keep the door shut until the lamp goes out.`,
    ),
    extra,
  ].join('\n\n');

export const createServerLog = (extra: string[] = []) =>
  [
    ...createArray(600, (index) => {
      const timestamp = new Date(Date.UTC(2024, 4, 1, 0, 0, index)).toISOString();
      return index % 40 === 0
        ? `${timestamp} WARN disk usage at ${60 + index / 40} percent`
        : `${timestamp} INFO served request ${index} in ${(index * 7) % 90}ms with no error`;
    }),
    ...extra,
  ].join('\n');
