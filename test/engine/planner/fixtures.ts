import type { JsonObject } from '../../../src-core/common/json.ts';
import { openDocument } from '../../../src-core/engine/lazy-document.ts';
import { translateQuestion } from '../../../src-core/engine/planner/question-to-sql.ts';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';

/** A seeded generator, so that no two columns are correlated. */
function createRandom(seed: number) {
  let state = seed;
  const drawInteger = (min: number, max: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return min + (state % (max - min + 1));
  };
  return { drawInteger, drawItem: <Item>(items: Item[]) => items[drawInteger(0, items.length - 1)]! };
}

const { drawInteger, drawItem } = createRandom(20_240_301);
const createRows = <Row>(count: number, createRow: (index: number) => Row) =>
  Array.from({ length: count }, (_, index) => createRow(index));
const formatDay = (dayIndex: number) => new Date(Date.UTC(2024, 0, 1 + dayIndex)).toISOString().slice(0, 10);

export const formatCsv = (rows: Record<string, string | number | boolean>[]) =>
  [Object.keys(rows[0]!), ...rows.map((row) => Object.values(row))]
    .map((cells) => cells.map((cell) => (String(cell).includes(',') ? `"${cell}"` : cell)).join(','))
    .join('\n');

export const orders = createRows(400, (index) => {
  const dayIndex = drawInteger(0, 300);
  return {
    order_id: 5000 + index,
    customer: drawItem(['Acme', 'Borealis Ltd', "O'Neill", 'Zoë Labs', 'Kestrel']),
    country: drawItem(['France', 'Spain', 'US', 'New Zealand']),
    status: drawItem(['late', 'delivered', 'delivered', 'cancelled', 'on hold']),
    order_date: formatDay(dayIndex),
    shipped_date: index % 7 === 0 ? '' : formatDay(dayIndex + drawInteger(1, 40)),
    amount: drawInteger(100, 200_000) / 100,
    quantity: drawInteger(1, 12),
    weight_kg: drawInteger(1, 90),
    is_gift: drawItem(['yes', 'no', 'no']),
    coupon: drawItem(['', '', 'SPRING10']),
  };
});

const LOGINS = ['ada', 'lin', 'omar', 'vera'];
export const issues = createRows(300, (index) => {
  const isOpen = drawInteger(0, 2) === 0;
  const createdTime = Date.UTC(2022, 0, 1 + 3 * index, drawInteger(0, 23));
  return {
    number: index + 1,
    title: `${drawItem(['Crash', 'Slow start', 'Typo', 'Memory leak', '100% load'])} in the ${drawItem(['parser', 'cache', 'location bar', 'cat command'])} module`,
    state: isOpen ? 'open' : 'closed',
    user: { login: drawItem([...LOGINS, 'guest']), id: drawInteger(1, 9) },
    assignee: drawInteger(0, 3) === 0 ? null : { login: drawItem([...LOGINS, 'triager']) },
    labels: ['bug', 'docs', 'good first issue'].filter(() => drawInteger(0, 3) === 0).map((name) => ({ name })),
    milestone: drawInteger(0, 1) ? { title: drawItem(['Alpha', 'Beta']), state: drawItem(['open', 'closed']) } : null,
    comments: drawInteger(0, 2) * drawInteger(0, 40),
    locked: drawInteger(0, 9) === 0,
    created_at: new Date(createdTime).toISOString(),
    closed_at: isOpen ? null : new Date(createdTime + drawInteger(1, 90) * 86_400_000).toISOString(),
  };
});

export const films = createRows(200, (index) => ({
  title: `Film ${index}`,
  year: drawInteger(1980, 2020),
  rating: index % 9 === 0 ? 7.5 : drawInteger(30, 95) / 10,
  runtime_minutes: drawInteger(70, 200),
  genres: drawItem(['Drama', 'Comedy', 'Drama, Comedy', 'Horror, Drama', 'Docudrama']),
  budget: drawInteger(1, 9000) * 10_000,
}));

export const flights = createRows(200, (index) => ({
  code: `F${index}`,
  origin: drawItem(['LIS', 'OSL', 'RIX']),
  destination: drawItem(['LIS', 'OSL', 'VIE']),
  price: `$${drawInteger(40, 900)}`,
}));

export const pods = createRows(60, (index) => ({
  name: `pod-${index}`,
  phase: drawItem(['Running', 'Running', 'Pending', 'Failed']),
  containers: createRows(drawInteger(1, 3), (containerIndex) => ({
    name: `c-${index}-${containerIndex}`,
    image: drawItem(['nginx', 'redis']),
    restartCount: drawItem([0, 0, 0, 2, 7]),
    memory: drawItem(['128Mi', '900Mi', '2Gi']),
  })),
}));

export const logLines = createRows(500, (index) => {
  const event = drawItem([
    'INFO request served',
    'INFO finished with no error',
    'WARN connection reset by peer',
    'ERROR disk full',
  ]);
  return `${new Date(Date.UTC(2024, 4, 1, 0, 0, index)).toISOString()} ${event}`;
});

export function createInterpreter(content: unknown, toolName = 'run_query', callArguments: JsonObject = {}) {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const catalog = openDocument({ text, blockStarts: [0] }).getCatalog();
  const translate = (question: string) =>
    translateQuestion(question, catalog, { tool: { name: toolName, readOnly: true }, arguments: callArguments })?.sql;

  /** Resolves to the statement and its output's cells. Rejects when `question` is declined. */
  async function answer(question: string) {
    const sql = translate(question);
    if (sql === undefined) throw new Error(`Declined: ${question}`);
    const { rows, columns } = await executeStatement(sql, catalog, IN_PROCESS_SQL);
    const getColumn = (name: string) =>
      rows.map(({ cells }) => cells[columns.findIndex((column) => column.name === name)]);
    return { sql, rows: rows.map(({ cells }) => cells), getColumn };
  }
  return { translate, answer };
}
