import { describe, expect, test } from 'vitest';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { getViewText, createManual, createTickets, createArray } from '../fixtures.ts';

const NOUNS = 'anvil barrel candle drum easel funnel globe hinge ingot jug kettle ladle mallet'.split(' ');
/** Returns a distinct word without digits for each `index`. */
const createWord = (index: number) =>
  `${NOUNS[index % 13]}${NOUNS[Math.floor(index / 13) % 13]}${NOUNS[Math.floor(index / 169) % 13]}`;
const createSentence = (index: number) => `The ${createWord(index)} stands beside the ${createWord(index * 7 + 3)}.`;
const createProse = (index: number, count: number) =>
  createArray(count, (offset) => createSentence(index * count + offset)).join(' ');
const getCoverage = (view: string) => /^Coverage: (.*)/m.exec(view)![1]!.split('; ');

describe('the size of a view', () => {
  test('is small when an identifier finds one record', async () => {
    expect(countTokens(await getViewText(createTickets(), 'ticket 1207'))).toBeLessThan(400);
  });

  test('is the whole budget when many passages match equally', async () => {
    const text = createArray(400, (index) => `${createProse(index, 2)} ${index % 4 ? '' : 'It has a glaze.'}`).join(
      '\n\n',
    );
    expect(countTokens(await getViewText(text, 'glaze recipe'))).toBeGreaterThan(1800);
  });

  test('covers every row when the compact table fits', async () => {
    const rows = createArray(80, (index) => ({ region_name: `R${index * 13}`, sold_units: 5000 + index * 31 }));
    const view = await getViewText(JSON.stringify(rows, null, 8).replaceAll('\n', '\n\n'), 'regional performance');
    expect(rows.filter((row) => !view.includes(`${row.region_name} | ${row.sold_units}`))).toEqual([]);
  });

  test('covers every row with the asked columns when their keys do not fit', async () => {
    const commits = createArray(40, (index) => ({
      sha: createArray(8, (part) => ((index + 1) * 104_729 * (part + 7)).toString(16).slice(-5)).join(''),
      author: `writer${index % 3}`,
      date: new Date(Date.UTC(2024, 0, index + 1)).toISOString(),
      message: `${index === 3 ? 'Update documentation of' : 'Reword the guide to'} the ${createWord(index)}`,
      signature: createProse(index, 12),
    }));
    const view = await getViewText(commits, 'the documentation commits');
    expect(commits.filter(({ message }) => !view.includes(message))).toEqual([]);
  });
});

describe('variety', () => {
  test('shows the one record whose flag differs', async () => {
    const rows = createTickets(600).map((row, index) => ({ ...row, escalated: index === 512 }));
    expect(await getViewText(rows, 'escalated ticket')).toMatch(/^\[512\] .*true/m);
  });

  test('shows the lines whose status code differs', async () => {
    const lines = createArray(
      500,
      (index) => `fetched /${createWord(index)} (${{ 310: 502, 444: 410 }[index] ?? 204}) from cache`,
    );
    const view = await getViewText(lines.join('\n'), 'what went wrong');
    for (const index of [310, 444]) expect(view).toContain(lines[index]);
  });

  test('shows a rare kind of message before repeating a frequent kind', async () => {
    const getMessage = (index: number) =>
      index === 1500
        ? 'quota reached, upload rejected'
        : `upload rejected twice, retry of the upload for ${createWord(index)}`;
    const log = createArray(2000, (index) => `${new Date(index * 1000).toISOString()} INFO ${getMessage(index)}`);
    expect(await getViewText(log.join('\n'), 'upload rejected retry')).toContain('quota reached');
  });

  test("shows a run's failure and its verdict", async () => {
    const lines = createArray(400, (index) => `${index === 251 ? 'FAILED' : 'ok'} ${createWord(index)} is successful`);
    const view = await getViewText([...lines, '', '399 good, 1 bad'].join('\n'), 'Was the run successful?');
    expect(view).toContain(lines[251]);
    expect(view).toContain('399 good, 1 bad');
  });

  test("shows a reply's own text rather than every quotation of the question", async () => {
    const question = '> Who pays for the freight of the spare kiln, and is the freight insured?';
    const messages = createArray(
      120,
      (index) =>
        `## Reply ${index}\n\n${index === 90 ? 'Odile pays.' : createProse(index, 2)}\n\nEarlier:\n\n${question}`,
    );
    const view = await getViewText(messages.join('\n\n'), 'who pays for the freight of the spare kiln');
    expect(view).toContain('Odile pays.');
    expect(view.split(question).length).toBeLessThan(8);
  });
});

describe('context', () => {
  test('includes the turns around a match', async () => {
    const turns = createArray(900, (index) => `Speaker ${'ABC'[index % 3]}: ${createSentence(index)}`);
    turns.splice(
      500,
      0,
      'Speaker A: What about the warranty?',
      'Speaker B: Hm.',
      'Speaker C: Yes.',
      'Speaker B: Three years.',
    );
    expect(await getViewText(turns.join('\n'), 'warranty length')).toContain(turns.slice(499, 504).join('\n'));
  });

  test('includes the rest of a short list under a heading', async () => {
    const items = createArray(9, (index) => `- ${createSentence(index)}`).join('\n');
    expect(
      await getViewText(createManual(createManual(`## Packing checklist\n\n${items}`)), 'packing checklist'),
    ).toContain(items);
  });

  test('includes the blocks that follow a heading block', async () => {
    const blocks = createArray(300, (index) => ({
      kind: index % 3 ? 'paragraph' : 'header',
      data: { spans: [{ value: index === 150 ? 'Evacuation route' : createSentence(index) }] },
    }));
    const view = await getViewText(blocks, 'evacuation route');
    for (const index of [151, 152]) expect(view).toContain(createSentence(index));
  });

  test('includes the definition that a reference names', async () => {
    const routes = createArray(200, (index) => ({
      path: `/${createWord(index)}`,
      body: { $ref: `#/shapes/Shape${index}` },
    }));
    const shapes = Object.fromEntries(createArray(200, (index) => [`Shape${index}`, { maxItems: 7000 + index }]));
    expect(await getViewText({ routes, shapes }, createWord(120))).toContain('7120');
  });
});

describe('an outline', () => {
  test('names every file of a diff with its line', async () => {
    const files = createArray(40, (index) => {
      const path = `lib/${createWord(index)}.py`;
      return `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-# ${createProse(index, 4)}\n+# touched`;
    });
    const view = await getViewText(files.join('\n'), 'what was touched');
    for (const index of files.keys()) expect(view).toContain(`L${6 * index + 1} lib/${createWord(index)}.py`);
  });

  test('names the functions of a source file', async () => {
    const functions = createArray(
      40,
      (index) => `export function ${createWord(index)}() {\n  return '${createProse(index, 8)}';\n}`,
    );
    expect(await getViewText(functions.join('\n\n'), 'overview')).toMatch(
      new RegExp(`^Outline.*L157 export function ${createWord(39)}`, 'm'),
    );
  });
});

describe('the coverage line', () => {
  test('counts the records with each word, and those that the view shows', async () => {
    const rows = createTickets(900);
    for (const index of [5, 400, 899]) rows[index]!.body = 'Two surveys were sent.';
    const view = await getViewText(rows, 'survey monitor webcast');
    const shownCount = view.split('\n').filter((line) => /^\[\d+\] .*monitor/.test(line)).length;
    expect(getCoverage(view)).toEqual([
      'survey 3 of 3 shown',
      `monitor ${shownCount} of 128 shown`,
      'webcast no match',
    ]);
  });

  test('does not count a passage whose match is cut', async () => {
    const passages = createArray(
      200,
      (index) => `Glaze cracks ${index}. ${createProse(index, 30)} Soda. ${createProse(index + 1, 4)}`,
    );
    const view = await getViewText(passages.join('\n\n'), 'glaze cracks | soda', { budget: 600 });
    expect(getCoverage(view)).toContain(`soda ${view.split('Soda.').length - 1} of 200 shown`);
  });
});

describe('messages', () => {
  const createMessages = (createExtraFields = (_text: string) => ({})) =>
    createArray(600, (index) => {
      const text = `${createSentence(index)}${index % 25 === 0 ? ' We fired the kiln.' : ''}`;
      const time = new Date(Date.UTC(2024, 0, 1, index)).toISOString();
      return { user: `potter${index % 3}`, time, text, ...createExtraFields(text) };
    });
  const countTimes = (view: string) => view.match(/2024-01-\d\dT/g)!.length;

  test('keep their time among the best matches only, unless the question is about time', async () => {
    const view = await getViewText(createMessages(), 'kiln firing');
    expect(getCoverage(view)).toContain('kiln 24 of 24 shown');
    expect(countTimes(view)).toBe(8);
    expect(countTimes(await getViewText(createMessages(), 'when was the kiln fired'))).toBe(24);
  });

  test('omit a nested copy of their text, but not a nested value that adds to it', async () => {
    const copies = createMessages((text) => ({ blocks: [{ elements: [{ content: text.slice(4) }] }] }));
    expect(await getViewText(copies, 'kiln firing')).not.toContain('content');
    const additions = createMessages((text) => ({ blocks: [{ elements: [{ content: `${text} It cracked.` }] }] }));
    expect(await getViewText(additions, 'kiln firing')).toContain('It cracked.');
  });

  test('keep a nested field whose value the text repeats', async () => {
    const messages = createMessages((text) => ({
      details: { job: { action: { name: text.includes('kiln') ? 'fired the kiln' : 'none' } } },
    }));
    expect(await getViewText(messages, 'kiln firing')).toContain('name: fired the kiln');
  });
});

describe('a superlative that no statement accounts for', () => {
  const kilns = createArray(900, (index) => ({
    name: createWord(index),
    repair_cost: `$${(1000 + ((index * 7919) % 9001)).toLocaleString('en-US')}`,
    votes: { total: (index * 613) % 907, up: index % 5 },
  }));
  const getNames = (getValue: (kiln: (typeof kilns)[number]) => number) =>
    kilns
      .toSorted((a, b) => getValue(b) - getValue(a))
      .slice(0, 5)
      .map(({ name }) => name);
  const getCost = (kiln: (typeof kilns)[number]) => Number(kiln.repair_cost.replace(/\D/g, ''));

  test.each([
    ['highest repair cost, ignoring inflation', 'highest values of repair_cost', getNames(getCost)],
    ['lowest repair cost, ignoring inflation', 'lowest values of repair_cost', getNames((kiln) => -getCost(kiln))],
    ['most votes, roughly speaking', 'highest values of votes.total', getNames(({ votes }) => votes.total)],
  ])('gets the extreme records for "%s"', async (intent, summary, expectedNames) => {
    const view = await getViewText(kilns, intent);
    expect(view).not.toContain('SQL: ');
    expect(view.replaceAll('"', '')).toContain(`The rows include the 5 ${summary}.`);
    expect(expectedNames.filter((name) => !view.includes(name))).toEqual([]);
  });

  const getCostView = (createFields: (index: number) => object) =>
    getViewText(
      createArray(900, (index) => ({ name: createWord(index), ...createFields(index) })),
      'highest cost, ignoring inflation',
    );

  test('includes an integer past 2^53', async () => {
    const view = await getCostView((index) => ({ cost: index === 507 ? '9007199254740993' : index }));
    expect(view).toContain('the 5 highest values of cost.');
    expect(view).toContain('9007199254740993');
  });

  test.each([
    ['cost mixes currencies', (index: number) => ({ cost: `${index % 2 ? '¥' : '$'}${index}` })],
    ['currency has several values', (index: number) => ({ cost: index, currency: index % 2 ? 'JPY' : 'USD' })],
    ['cost has 1 value not of type number', (index: number) => ({ cost: index === 507 ? 'two million' : index })],
  ])('states that %s', async (expectedNote, createFields) => {
    expect(await getCostView(createFields)).toContain(`the 5 highest values of cost. ${expectedNote}`);
  });
});

describe("a search beside the caller's rows", () => {
  const getViewCount = async (sql: string) =>
    (await getViewText(createTickets(), `printer requests\n${sql}`)).match(/^\[winnow /gm)!.length;

  test('is omitted for exact conditions, and kept when the statement seeks words', async () => {
    expect(await getViewCount('SELECT number FROM result WHERE minutes_spent > 295')).toBe(1);
    expect(await getViewCount("SELECT number FROM result WHERE title LIKE '%Request 14 %'")).toBe(2);
  });
});

describe('context', () => {
  const createTranscript = (turns: Record<number, string>) =>
    createArray(
      600,
      (index) => turns[index] ?? `${['Potter', 'Painter', 'Buyer'][index % 3]}: ${createProse(index, 2)}`,
    ).join('\n');

  test("a turn with only a speaker's name does not displace the reply to a match", async () => {
    const entries = createArray(40, (index) => [
      [index * 15, 'Potter: Hm.'],
      [index * 15 + 1, `Painter: The glaze of ${createWord(index)} ran.`],
      [index * 15 + 2, `Buyer: Refire ${createWord(index + 99)}.`],
      [index * 15 + 3, `Potter: ${createProse(index, 2)}`],
    ]).flat();
    const view = await getViewText(createTranscript(Object.fromEntries(entries)), 'Potter glaze');
    expect(view.match(/Buyer: Refire/g)).toHaveLength(40);
  });

  test('matches of a common term are shown beside an unrelated match of a rare one', async () => {
    const turns = Object.fromEntries(createArray(100, (index) => [index * 6, `Buyer: Glaze ${createWord(index)}.`]));
    const view = await getViewText(createTranscript({ ...turns, 301: 'Painter: Specifically.' }), 'glaze specifically');
    expect(view.match(/Buyer: Glaze/g)!.length).toBeGreaterThan(20);
  });

  test('a short turn between two matches is shown', async () => {
    const entries = createArray(60, (index) => [
      [index * 10, `Potter: The glaze of ${createWord(index)} ran.`],
      [index * 10 + 1, 'Buyer: Oh no.'],
      [index * 10 + 2, `Painter: Which glaze was on ${createWord(index + 99)}?`],
    ]).flat();
    const view = await getViewText(createTranscript(Object.fromEntries(entries)), 'glaze');
    expect(view).toContain('ran.\nBuyer: Oh no.\nPainter');
    expect(view).not.toMatch(/ran\.\n\[⋯\].*\nPainter: Which/);
  });

  test('a short list is shown whole, however low its matching item ranks', async () => {
    const sections = createArray(
      30,
      (index) => `## Kiln ${index}\n\n${createProse(index, 4)} Glaze drips on a glaze shelf.`,
    );
    const text = `${sections.join('\n\n')}\n\n## Stock\n\nThese are sold out:\n\n- \`feldspar\`\n- \`glaze\`\n\n${createProse(99, 400)}`;
    expect(await getViewText(text, 'glaze')).toContain('- `feldspar`\n- `glaze`');
  });

  test.each([
    ['list', createArray(6, (index) => `- ${createProse(index + 500, 2)}`).join('\n')],
    ['block', `\`\`\`\n${createProse(500, 8)}\n\`\`\``],
  ])('a match that ends in a colon is shown with its %s', async (_kind, introduced) => {
    const matches = createArray(
      8,
      (index) => `## Kiln ${index}\n\nGlaze ${createWord(index)} is a glaze for a glaze kiln.`,
    );
    const others = createArray(
      70,
      (index) => `## Shelf ${index}\n\n${createProse(index, 2)} No glaze.\n\n${createProse(index, 9)}`,
    );
    const text = [...matches, `## Stock\n\nEach glaze needs these:\n\n${introduced}`, ...others].join('\n\n');
    expect(await getViewText(text, 'glaze')).toContain(introduced);
  });

  test('a record that matches by its subject shows its short text', async () => {
    const posts = createArray(400, (index) => ({
      subject: index % 20 === 0 ? `Glaze ${createWord(index)}` : createWord(index),
      content: index % 20 === 0 ? 'Thanks to you all!' : createProse(index, 3),
    }));
    expect((await getViewText(posts, 'glaze')).match(/Thanks to you all/g)).toHaveLength(20);
  });
});

test("coverage reports the caller's keywords that the result lacks, but not those that Winnow added", async () => {
  const coverage = getCoverage(await getViewText(createTickets(), 'printer problems | toner laptop'));
  expect(coverage.filter((item) => item.endsWith('no match'))).toEqual(['problems no match', 'toner no match']);
});

test('a capitalized stop word that starts a need is not a keyword', async () => {
  const coverage = getCoverage(await getViewText(createTickets(), 'printer requests\nThe laptop'));
  expect(coverage.map((item) => item.split(' ')[0])).toEqual(['printer', 'requests', 'laptop']);
});
