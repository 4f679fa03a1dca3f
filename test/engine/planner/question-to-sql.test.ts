import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getViewText } from '../fixtures.ts';
import { createInterpreter, films, flights, formatCsv, issues, logLines, orders, pods } from './fixtures.ts';

type Interpreter = ReturnType<typeof createInterpreter>;
type Order = (typeof orders)[number];
type Issue = (typeof issues)[number];

const orderTable = createInterpreter(formatCsv(orders), 'read_file', { path: '/data/orders.csv' });
const issueTable = createInterpreter(issues, 'list_issues');
const filmTable = createInterpreter(films);
const flightTable = createInterpreter(flights);
const podTable = createInterpreter({ pods });
const logTable = createInterpreter(logLines.join('\n'), 'read_log');
const containers = pods.flatMap((pod) => pod.containers);

const computeSum = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0);
const computeMean = (numbers: number[]) => computeSum(numbers) / numbers.length;
const countDistinct = (values: unknown[]) => new Set(values).size;
const hasLabel = (issue: Issue, label: string) => issue.labels.some(({ name }) => name === label);
const getAmounts = (rows: Order[]) => rows.map(({ amount }) => amount);

function testCounts<Row>(interpreter: Interpreter, rows: Row[], cases: [string, (row: Row) => unknown][]) {
  test.each(cases)('%s', async (question, predicate) => {
    const expectedCount = rows.filter(predicate).length;
    const output = await interpreter.answer(question);
    expect(expectedCount).toBeGreaterThan(0);
    expect(output.rows).toEqual([[String(expectedCount)]]);
  });
}

describe('counts', () => {
  testCounts(orderTable, orders, [
    ['How many orders are there?', () => true],
    ['What is the total number of rows in this file?', () => true],
    ['How many orders were late in March?', (row) => row.status === 'late' && row.order_date.startsWith('2024-03')],
    ['How many late orders does Acme have?', (row) => row.status === 'late' && row.customer === 'Acme'],
    ['Count the orders that are on hold', (row) => row.status === 'on hold'],
    ["How many orders weren't delivered?", (row) => row.status !== 'delivered'],
    [
      'Number of late or cancelled orders from Spain',
      (row) => /late|cancelled/.test(row.status) && row.country === 'Spain',
    ],
    ['How many orders are neither late nor cancelled?', (row) => !/late|cancelled/.test(row.status)],
    ['How many orders come from France, Spain or New Zealand?', (row) => row.country !== 'US'],
    ['How many orders are from the US?', (row) => row.country === 'US'],
    ['How many orders are in the Spain market?', (row) => row.country === 'Spain'],
    ['How many orders are outside France?', (row) => row.country !== 'France'],
    ["How many orders did O'Neill make?", (row) => row.customer === "O'Neill"],
    ['how many orders are for zoë labs', (row) => row.customer === 'Zoë Labs'],
    ['How many orders have an amount above 1,250.50?', (row) => row.amount > 1250.5],
    ['How many orders are over $500?', (row) => row.amount > 500],
    ['How many orders have amount >= 100 and quantity < 4?', (row) => row.amount >= 100 && row.quantity < 4],
    ['How many orders have a quantity between 3 and 5?', (row) => row.quantity >= 3 && row.quantity <= 5],
    ['How many orders have a quantity of 10 or more?', (row) => row.quantity >= 10],
    ['How many orders have a quantity above 2 but below 6?', (row) => row.quantity > 2 && row.quantity < 6],
    ['How many orders have quantity 7?', (row) => row.quantity === 7],
    ['How many orders are heavier than 50 kg?', (row) => row.weight_kg > 50],
    ['How many orders weigh more than 20 kg?', (row) => row.weight_kg > 20],
    ['How many orders are for Borealis?', (row) => row.customer === 'Borealis Ltd'],
    ['How many orders are flagged as late?', (row) => row.status === 'late'],
    [
      'How many orders were placed in March but shipped in April?',
      (row) => row.order_date.startsWith('2024-03') && row.shipped_date.startsWith('2024-04'),
    ],
    ['How many orders are gifts?', (row) => row.is_gift === 'yes'],
    ['How many gift orders were cancelled?', (row) => row.is_gift === 'yes' && row.status === 'cancelled'],
    ['How many orders have a coupon?', (row) => row.coupon],
    ['How many orders have no coupon?', (row) => !row.coupon],
    ['How many orders have not been shipped?', (row) => !row.shipped_date],
    ['How many orders were shipped in April 2024?', (row) => row.shipped_date.startsWith('2024-04')],
    ['How many orders were placed before 10 February 2024?', (row) => row.order_date < '2024-02-10'],
    ['How many orders were placed after June?', (row) => row.order_date >= '2024-07'],
    ['How many orders since 2024-09-15?', (row) => row.order_date >= '2024-09-15'],
    ['How many orders in Q2 2024?', (row) => /-0[456]-/.test(row.order_date)],
    ['How many orders in May or July?', (row) => /-0[57]-/.test(row.order_date)],
    [
      'How many orders between March 5 and March 20, 2024?',
      (row) => row.order_date >= '2024-03-05' && row.order_date <= '2024-03-20',
    ],
    ['How many orders are late or have a coupon?', (row) => row.status === 'late' || row.coupon],
    ['How many orders are late? | status delayed overdue', (row) => row.status === 'late'],
    ['Why are customers unhappy?\nHow many orders are late?', (row) => row.status === 'late'],
  ]);
  testCounts(issueTable, issues, [
    ['How many issues are still open?', (row) => row.state === 'open'],
    ['How many are not closed?', (row) => row.state !== 'closed'],
    ['How many issues were opened by ada or lin?', (row) => /ada|lin/.test(row.user.login)],
    ['How many open issues are assigned to omar?', (row) => row.state === 'open' && row.assignee?.login === 'omar'],
    ['How many issues are not assigned to omar?', (row) => row.assignee?.login !== 'omar'],
    ['How many issues by ada are assigned to lin?', (row) => row.user.login === 'ada' && row.assignee?.login === 'lin'],
    ['How many issues did vera create?', (row) => row.user.login === 'vera'],
    ['How many issues did ada open?', (row) => row.user.login === 'ada'],
    ['How many issues did lin file?', (row) => row.user.login === 'lin'],
    ['How many issues fall under the Beta milestone?', (row) => row.milestone?.title === 'Beta'],
    ['How many issues are locked, regardless of their state?', (row) => row.locked],
    ['How many issues has ada opened?', (row) => row.user.login === 'ada'],
    ['How many issues carry the bug label?', (row) => hasLabel(row, 'bug')],
    ['How many of these tracker threads are locked?', (row) => row.locked],
    [
      'How many issues in the Alpha milestone are open?',
      (row) => row.milestone?.title === 'Alpha' && row.state === 'open',
    ],
    ['How many issues are unassigned?', (row) => !row.assignee],
    ['How many issues are locked?', (row) => row.locked],
    ['How many issues have locked = false?', (row) => !row.locked],
    ['How many issues have labels?', (row) => row.labels.length],
    ['How many issues have no labels?', (row) => row.labels.length === 0],
    ['How many issues are labeled bug?', (row) => hasLabel(row, 'bug')],
    ['How many bugs are open?', (row) => hasLabel(row, 'bug') && row.state === 'open'],
    ['How many issues have the label "good first issue"?', (row) => hasLabel(row, 'good first issue')],
    ['How many issues have the labels bug and docs?', (row) => hasLabel(row, 'bug') && hasLabel(row, 'docs')],
    ['How many issues are without the bug label?', (row) => !hasLabel(row, 'bug')],
    ['How many issues have more than 1 label?', (row) => row.labels.length > 1],
    ['How many issues are in milestone Beta?', (row) => row.milestone?.title === 'Beta'],
    ['How many issues have no comments?', (row) => row.comments === 0],
    ['How many issues have at least ten comments?', (row) => row.comments >= 10],
    ['How many issues were opened in 2023?', (row) => row.created_at.startsWith('2023')],
    ['How many issues were closed in 2023?', (row) => row.closed_at?.startsWith('2023')],
    ['How many issues were created after 2022?', (row) => row.created_at >= '2023'],
    ['How many issues were created in March?', (row) => row.created_at.slice(5, 7) === '03'],
    ['How many open issues mention a memory leak?', (row) => row.state === 'open' && row.title.includes('Memory leak')],
    ['How many issues mention cat?', (row) => row.title.includes(' cat ')],
    ['How many issues do not mention the parser?', (row) => !row.title.includes('parser')],
    ['How many issues have "100%" in the title?', (row) => row.title.includes('100%')],
    ['How many issues mention crash or typo?', (row) => /Crash|Typo/.test(row.title)],
  ]);
  testCounts(filmTable, films, [
    ['How many films have a rating above 7.5?', (row) => row.rating > 7.5],
    ['How many movies are rated 7.5 or higher?', (row) => row.rating >= 7.5],
    ['How many films have a rating of exactly 7.5?', (row) => row.rating === 7.5],
    ['How many films are longer than 2 hours?', (row) => row.runtime_minutes > 120],
    ['How many films run between 2 and 3 hours?', (row) => row.runtime_minutes >= 120 && row.runtime_minutes <= 180],
    ['How many films have a budget under $2.5 million?', (row) => row.budget < 2_500_000],
    ['How many films were made in the 1990s?', (row) => row.year >= 1990 && row.year < 2000],
    ['How many films are from 2000 to 2005?', (row) => row.year >= 2000 && row.year <= 2005],
    ['How many films were released before 1985 or after 2015?', (row) => row.year < 1985 || row.year > 2015],
    ['How many films came out in 1999?', (row) => row.year === 1999],
    ['How many films are more than 2 hours long?', (row) => row.runtime_minutes > 120],
    ['How many dramas were made?', (row) => row.genres.includes('Drama')],
    ['How many drama films are there?', (row) => row.genres.includes('Drama')],
    ['How many features are from 1999?', (row) => row.year === 1999],
    ['How many horror films are there?', (row) => row.genres.includes('Horror')],
  ]);
  testCounts(flightTable, flights, [
    ['How many flights go from LIS to OSL?', (row) => row.origin === 'LIS' && row.destination === 'OSL'],
    ['How many flights arrive at LIS?', (row) => row.destination === 'LIS'],
    ['How many flights are cheaper than $200?', (row) => Number(row.price.slice(1)) < 200],
  ]);
  testCounts(podTable, pods, [
    ['How many pods in the cluster are in the Pending state?', (row) => row.phase === 'Pending'],
    ['How many pods ended with phase Failed?', (row) => row.phase === 'Failed'],
    ['How many pods are running?', (row) => row.phase === 'Running'],
    ['How many pods use the image redis?', (row) => row.containers.some(({ image }) => image === 'redis')],
    ['How many pods have restarted?', (row) => row.containers.some(({ restartCount }) => restartCount > 0)],
  ]);
  testCounts(podTable, containers, [
    ['How many containers are there?', () => true],
    ['How many nginx containers restarted more than twice?', (row) => row.image === 'nginx' && row.restartCount > 2],
    ['How many containers have more than 1 GB of memory?', (row) => row.memory === '2Gi'],
  ]);
  testCounts(logTable, logLines, [
    ['How many ERROR lines?', (line) => line.includes('ERROR')],
    ['How many lines contain "reset by peer"?', (line) => line.includes('reset by peer')],
    ['How many disk full entries are in the log?', (line) => line.includes('disk full')],
  ]);

  test.each([
    ['a boolean', (isLate: boolean) => ({ late: isLate })],
    ['a Y/N flag', (isLate: boolean) => ({ is_late: isLate ? 'Y' : 'N' })],
    ['a number of days', (isLate: boolean) => ({ days_late: isLate ? 3 : 0 })],
    ['a status', (isLate: boolean) => ({ 'Delivery Status': isLate ? 'Late' : 'On time' })],
  ])('reads "late" from %s', async (_, createCells) => {
    const rows = orders.map((row) => ({
      id: row.order_id,
      date: row.order_date,
      ...createCells(row.status === 'late'),
    }));
    const expected = orders.filter((row) => row.status === 'late' && row.order_date.startsWith('2024-03'));
    const output = await createInterpreter(formatCsv(rows)).answer('How many orders were late in March?');
    expect(output.rows).toEqual([[String(expected.length)]]);
  });

  test('finds a value that one row in a thousand has, also in decomposed text', async () => {
    const rows = Array.from({ length: 3000 }, (_, id) => ({
      id,
      owner: id % 1000 === 999 ? 'Émile'.normalize('NFD') : 'Zack',
    }));
    expect((await createInterpreter(rows).answer('How many rows have owner Émile?')).rows).toEqual([['3']]);
  });

  const builds = Array.from({ length: 60 }, (_, index) => ({
    id: `${index % 4 === 0 ? 'web-app' : 'worker'}-${index}`,
    host: `10.120.130.${100 + (index % 3)}`,
    continent: index % 5 === 0 ? 'Europe' : 'Asia',
    runner: 1 + (index % 6),
    ts: Date.UTC(2024, index % 2, 1 + (index % 20)) / 1000,
    time: new Date(Date.UTC(2024, index % 2, 1 + (index % 20))).toISOString(),
    build: { check: { verified: index % 10 === 0 } },
  }));
  const buildTable = createInterpreter(builds, 'list_nightly_builds');
  testCounts(buildTable, builds, [
    ['How many web-app builds are there?', (row) => row.id.startsWith('web-app')],
    ['How many builds are scheduled on host 10.120.130.101?', (row) => row.host === '10.120.130.101'],
    ['How many European builds are there?', (row) => row.continent === 'Europe'],
    ['How many builds were made in February 2024?', (row) => row.time.startsWith('2024-02')],
    ['How many NBs are verified?', (row) => row.build.check.verified],
  ]);

  test('counts the distinct values of a numeric column with a singular name', async () => {
    expect((await buildTable.answer('How many runners are there?')).rows).toEqual([['6']]);
  });

  test('reads a word of the tool call as true of every row', async () => {
    const question = 'How many silent films have a rating above 7.5?';
    const output = await createInterpreter(films, 'get_table', { title: 'Silent films' }).answer(question);
    expect(output.rows).toEqual([[String(films.filter(({ rating }) => rating > 7.5).length)]]);
    expect(createInterpreter(films, 'search', { query: 'silent OR musical' }).translate(question)).toBeUndefined();
  });
});

describe('aggregates', () => {
  const lateOrders = orders.filter(({ status }) => status === 'late');
  test.each<[string, Interpreter, number[]]>([
    ['What is the total amount?', orderTable, [computeSum(getAmounts(orders))]],
    ['Sum of the amount of late orders', orderTable, [computeSum(getAmounts(lateOrders))]],
    [
      'What is the average order amount in Spain?',
      orderTable,
      [computeMean(getAmounts(orders.filter((row) => row.country === 'Spain')))],
    ],
    [
      'Minimum and maximum amount of late orders',
      orderTable,
      [Math.min(...getAmounts(lateOrders)), Math.max(...getAmounts(lateOrders))],
    ],
    ['How many customers are there?', orderTable, [countDistinct(orders.map((row) => row.customer))]],
    [
      'How many different countries have late orders?',
      orderTable,
      [countDistinct(lateOrders.map((row) => row.country))],
    ],
    ['How many comments are there in total?', issueTable, [computeSum(issues.map((row) => row.comments))]],
    [
      'Average number of comments on open issues',
      issueTable,
      [computeMean(issues.filter((row) => row.state === 'open').map((row) => row.comments))],
    ],
    ['How many distinct assignees?', issueTable, [countDistinct(issues.flatMap((row) => row.assignee?.login ?? []))]],
    [
      'Mean rating of films from 1999',
      filmTable,
      [computeMean(films.filter((row) => row.year === 1999).map((row) => row.rating))],
    ],
  ])('%s', async (question, interpreter, expected) => {
    const { rows } = await interpreter.answer(question);
    expect(rows.map((cells) => cells.map(Number))).toEqual([expected.map((figure) => expect.closeTo(figure, 6))]);
  });
});

describe('groups', () => {
  function computeGroups<Row>(
    rows: Row[],
    getKey: (row: Row) => string,
    computeFigure = (group: Row[]) => group.length,
  ) {
    return [...Map.groupBy(rows, getKey)]
      .map(([key, group]) => [key, computeFigure(group)] as const)
      .sort((a, b) => b[1] - a[1]);
  }
  const sumAmounts = (rows: Order[]) => computeSum(getAmounts(rows));
  const labels = issues.flatMap((issue) => issue.labels);

  test.each([
    ['Orders per country', orderTable, computeGroups(orders, (row) => row.country)],
    [
      'How many late orders for each customer?',
      orderTable,
      computeGroups(
        orders.filter((row) => row.status === 'late'),
        (row) => row.customer,
      ),
    ],
    ['Number of orders by status', orderTable, computeGroups(orders, (row) => row.status)],
    ['How many orders per month?', orderTable, computeGroups(orders, (row) => row.order_date.slice(0, 7))],
    ['Total amount by country', orderTable, computeGroups(orders, (row) => row.country, sumAmounts)],
    ['Amount per customer', orderTable, computeGroups(orders, (row) => row.customer, sumAmounts)],
    [
      'Highest amount in each country',
      orderTable,
      computeGroups(
        orders,
        (row) => row.country,
        (rows) => Math.max(...getAmounts(rows)),
      ),
    ],
    [
      'How many orders in France and Spain?',
      orderTable,
      computeGroups(
        orders.filter((row) => /France|Spain/.test(row.country)),
        (row) => row.country,
      ),
    ],
    ['Issues per user', issueTable, computeGroups(issues, (row) => row.user.login)],
    ['How many issues per label?', issueTable, computeGroups(labels, ({ name }) => name)],
  ])('%s', async (question, interpreter, expected) => {
    const { rows } = await interpreter.answer(question);
    expect(Object.fromEntries(rows.map(([key, figure]) => [key, Number(figure)]))).toEqual(
      Object.fromEntries(expected.map(([key, figure]) => [key, expect.closeTo(figure, 6)])),
    );
  });

  test.each([
    ['What is the most common status?', orderTable, computeGroups(orders, (row) => row.status)],
    ['Which customer has the most orders?', orderTable, computeGroups(orders, (row) => row.customer)],
    [
      'Which country has the fewest late orders?',
      orderTable,
      computeGroups(
        orders.filter((row) => row.status === 'late'),
        (row) => row.country,
      ).reverse(),
    ],
    [
      'Which country has the highest total amount?',
      orderTable,
      computeGroups(orders, (row) => row.country, sumAmounts),
    ],
    ['Top 3 customers by amount', orderTable, computeGroups(orders, (row) => row.customer, sumAmounts)],
    ['Who opened the most issues?', issueTable, computeGroups(issues, (row) => row.user.login)],
  ])('%s', async (question, interpreter, [expected]) => {
    const { rows } = await interpreter.answer(question);
    expect([rows[0]![0], Number(rows[0]![1])]).toEqual([expected![0], expect.closeTo(expected![1], 6)]);
  });
});

describe('orders', () => {
  const sortDescending = <Value extends string | number>(values: Value[]) =>
    values.toSorted((a, b) => (a < b ? 1 : -1));
  const getBudgets = (rows: typeof films) => sortDescending(rows.map(({ budget }) => budget));
  const createdTimes = sortDescending(issues.map((row) => row.created_at));

  test.each<[string, Interpreter, string, (string | number)[]]>([
    ['Which film has the highest budget?', filmTable, 'budget', getBudgets(films).slice(0, 2)],
    ['The three films with the smallest budget', filmTable, 'budget', getBudgets(films).reverse().slice(0, 4)],
    [
      'Top 10 films by budget since 2000',
      filmTable,
      'budget',
      getBudgets(films.filter(({ year }) => year >= 2000)).slice(0, 11),
    ],
    [
      'What is the highest budget in 1999?',
      filmTable,
      'budget',
      getBudgets(films.filter(({ year }) => year === 1999)).slice(0, 2),
    ],
    [
      'The 2 longest films',
      filmTable,
      'runtime_minutes',
      sortDescending(films.map((row) => row.runtime_minutes)).slice(0, 3),
    ],
    ['Which issue is the newest?', issueTable, 'created_at', createdTimes.slice(0, 2)],
    ['What is the oldest issue?', issueTable, 'created_at', createdTimes.toReversed().slice(0, 2)],
    [
      'The most recently closed issue',
      issueTable,
      'closed_at',
      sortDescending(issues.flatMap((row) => row.closed_at ?? [])).slice(0, 2),
    ],
    [
      'Which open issue has the most comments?',
      issueTable,
      'comments',
      sortDescending(issues.filter((row) => row.state === 'open').map((row) => row.comments)).slice(0, 2),
    ],
    ['The container with the most memory', podTable, 'memory', ['2Gi', '2Gi']],
  ])('%s', async (question, interpreter, columnName, expected) => {
    const { getColumn } = await interpreter.answer(question);
    expect(getColumn(columnName)).toEqual(expected.map(String));
  });
});

describe('lists', () => {
  test('selects the identity and the tested column of every row that passes', async () => {
    const { rows } = await filmTable.answer('Which films have a rating above 7.5?');
    expect(rows).toEqual(
      films.filter(({ rating }) => rating > 7.5).map(({ title, rating }) => [title, String(rating)]),
    );
  });

  test('selects the requested column without testing it', async () => {
    const { getColumn } = await orderTable.answer('List the coupons of cancelled orders in Spain');
    const expected = orders.filter((row) => row.status === 'cancelled' && row.country === 'Spain');
    expect(getColumn('coupon')).toEqual(expected.map(({ coupon }) => coupon || undefined));
  });

  test('the reply to a noun phrase states the row count beside the condition', async () => {
    const rowCount = films.filter(({ rating }) => rating > 9).length;
    expect(await getViewText(films, 'films with a rating above 9')).toContain(
      `Note: ${rowCount} records where rating > 9.`,
    );
  });

  test('a year after a plural is not compared with the ID column of that noun', async () => {
    const table = createInterpreter(films.map(({ title, year }, index) => ({ film_id: index, title, year })));
    expect((await table.answer('Titles of the films of the 1999 season')).getColumn('title')).toEqual(
      films.filter(({ year }) => year === 1999).map(({ title }) => title),
    );
  });

  test('the highest rank is the lowest number', async () => {
    const table = createInterpreter(films.map(({ title }, index) => ({ title, rank: index + 1 })));
    expect((await table.answer('Which film has the highest rank?')).getColumn('rank')).toEqual(['1', '2']);
  });

  test('a value with SQL syntax stays a string', async () => {
    const rows = films.map((film, index) => ({ ...film, studio: index < 3 ? "x' OR 1=1 --" : 'Other' }));
    const output = await createInterpreter(rows).answer(`How many films have studio "x' OR 1=1 --"?`);
    expect(output.rows).toEqual([['3']]);
  });

  test('the reply shows the statement and its output', async () => {
    const openCount = issues.filter(({ state }) => state === 'open').length;
    expect(await getViewText(issues, 'How many issues are open?')).toContain(
      `SQL: SELECT count(*) FROM result WHERE state = 'open'\ncount(*)\n${openCount}`,
    );
  });
});

test(
  'any sequence of grammar words, names and values is translated or declined without an error',
  { tags: 'slow' },
  async () => {
    const words =
      'how many|top|3|most|not|or|and|,|by|per|between|2023|March|7.5|hours|ada|open|labels|comments|issues|mention|"a%"|total|oldest|than|in|who|distinct|>|this'.split(
        '|',
      );
    const questions = fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 7 });
    await fc.assert(
      fc.asyncProperty(questions, async (question) => {
        expect(issueTable.translate(question.join(' ')) ?? 'SELECT ').toMatch(/^SELECT (?!.*(?:undefined|NaN))/);
      }),
      { seed: 1, numRuns: 2000 },
    );
  },
);

describe('declines', () => {
  const manual = createInterpreter(
    films.map(({ title }) => `## ${title}\n\nThe crew has two cameras and one crane.`).join('\n\n'),
  );
  test.each<[string, Interpreter]>([
    ['How many urgent orders are late?', orderTable],
    ['How many orders were refunded in March?', orderTable],
    ['How many orders are from Portugal?', orderTable],
    ['How many orders are from France or Portugal?', orderTable],
    ['How many refunds are there?', orderTable],
    ['How many employees are in Spain?', orderTable],
    ['How many orders were paid?', orderTable],
    ['How many orders were sent?', orderTable],
    ['How many orders were late last month?', orderTable],
    ['How many orders in the last 7 days?', orderTable],
    ['How many orders were placed on 03/04/2024?', orderTable],
    ['How many orders are above 5?', orderTable],
    ['How many orders are heavier than 50 pounds?', orderTable],
    ['How many orders have an amount above average?', orderTable],
    ['How many orders have a high amount?', orderTable],
    ['How many orders are late and from Spain or have a coupon?', orderTable],
    ['How many more orders are late than cancelled?', orderTable],
    ['How many customers have more than 80 orders?', orderTable],
    ['How many customers have no late orders?', orderTable],
    ['How many customers have only late orders?', orderTable],
    ['How many days was order 5003 late?', orderTable],
    ['What percentage of orders are late?', orderTable],
    ['Average number of orders per customer', orderTable],
    ['Which order has the second highest amount?', orderTable],
    ['What is the total amount of the 5 largest orders?', orderTable],
    ['What is the status of order 5003?', orderTable],
    ['How many issues does ada have?', issueTable],
    ['How many issues were closed by ada?', issueTable],
    ['How many issues were closed by guest?', issueTable],
    ['How many issues are assigned to guest?', issueTable],
    ['How many issues were opened by triager?', issueTable],
    ['How many issues are old?', issueTable],
    ['How many issues did guest close?', issueTable],
    ['How many issues were opened and closed in 2023?', issueTable],
    ['How many orders were on time?', orderTable],
    ['How many orders were refunded to Acme?', orderTable],
    ['How many orders refunded in Spain?', orderTable],
    ['How many orders avoid Spain?', orderTable],
    ['How many refunds are from Spain?', orderTable],
    ['How many pods were evicted in phase Failed?', podTable],
    ['How many orders have a late fee?', orderTable],
    ['How many films are under budget in 1999?', filmTable],
    ['How many films were sold out in 1999?', filmTable],
    ['How many films precede Film 7?', filmTable],
    ['How many issues did guest receive?', issueTable],
    ['How many remakes are there?', filmTable],
    ['How many pods are failing?', podTable],
    ['How many times did pod-3 restart?', podTable],
    ['How many issues are about crashes?', issueTable],
    ['How many issues were opened before March?', issueTable],
    ['How many issues have the label "wontfix"?', issueTable],
    ['How many flights involve LIS?', flightTable],
    ['How many LIS flights are there?', flightTable],
    ['How many flights depart from VIE?', flightTable],
    ['How many disks are full?', logTable],
    ['How many users mention "disk"?', logTable],
    ['How many cameras does the crew have?', manual],
    ['How many times is "crane" mentioned?', manual],
  ])('%s', (question, interpreter) => {
    expect(interpreter.translate(question)).toBeUndefined();
  });
});
