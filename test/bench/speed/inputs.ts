// Generates a deterministic result of each format.
import { closeSync, existsSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { PROBES, NONCE_PLACEHOLDER } from './probes.ts';

export const SIZES = { '10KB': 1e4, '1MB': 1e6, '10MB': 1e7, '100MB': 1e8 };
export type Size = keyof typeof SIZES;

interface Item {
  id: number;
  time: string;
  user: string;
  level: string;
  ms: number;
  title: string;
  text: string;
}

interface Format {
  head?: string;
  item: (item: Item) => string;
  tail?: string;
}

const formatRecord = ({ id, time, user, level, ms, title, text }: Item) =>
  JSON.stringify({ id, created_at: time, author: { login: user }, level, duration_ms: ms, title, body: text });

const COLUMN_NAMES = JSON.stringify(['id', 'created_at', 'author', 'level', 'duration_ms', 'title', 'body']);
const formatCells = ({ id, time, user, level, ms, title, text }: Item) =>
  JSON.stringify([id, time, user, level, ms, title, text]);

export const FORMATS = {
  json: {
    head: '{"items":[',
    item: (item) => (item.id > 0 ? ',' : '') + formatRecord(item),
    tail: '],"has_more":false}',
  },
  chat: {
    // 10 MB are about 80,000 messages. A planted fact has no comma, so it stays whole.
    head: '{"ok":true,"messages":[',
    item: ({ id, time, user, text }) =>
      (id > 0 ? ',' : '') + JSON.stringify({ id, user, ts: time.slice(0, 19), text: text.split(', ').at(-1) }),
    tail: ']}',
  },
  jsonl: { item: (item) => `${formatRecord(item)}\n` },
  python: {
    head: '[',
    item: ({ id, time, user, level, ms, title, text }) =>
      `${id > 0 ? ', ' : ''}{'id': ${id}, 'created_at': datetime.datetime(${time.match(/\d+/g)!.map(Number).join(', ')}), ` +
      `'author': '${user}', 'level': '${level}', 'duration_ms': Decimal('${ms}'), 'title': '${title}', 'body': '${text}'}`,
    tail: ']',
  },
  toon: {
    // The count is not known in advance, so this is also a truncated table.
    head: 'items[999999999]{id,created_at,author,level,duration_ms,title,body}:\n',
    item: (item) => `  ${formatCells(item).slice(1, -1)}\n`,
  },
  rowArrays: {
    head: `{"columns":${COLUMN_NAMES},"rows":[`,
    item: (item) => (item.id > 0 ? ',' : '') + formatCells(item),
    tail: ']}',
  },
  numberedRows: { head: `Row 1: ${COLUMN_NAMES}\n`, item: (item) => `Row ${item.id + 2}: ${formatCells(item)}\n` },
  truncatedJson: { head: '{"items":[', item: (item) => `${formatRecord(item)},`, tail: '{"id":\n[truncated]' },
  log: {
    item: ({ id, time, user, level, ms, text }) => `${time} ${level} [${user}] request ${id}: ${text} (${ms} ms)\n`,
  },
  csv: {
    head: 'id,created_at,author,level,duration_ms,title,body\n',
    item: ({ id, time, user, level, ms, title, text }) => `${id},${time},${user},${level},${ms},${title},"${text}"\n`,
  },
  columns: {
    head: `${'ID'.padEnd(10)}${'CREATED'.padEnd(27)}${'AUTHOR'.padEnd(12)}${'LEVEL'.padEnd(8)}MESSAGE\n`,
    item: ({ id, time, user, level, text }) =>
      `${String(id).padEnd(10)}${time.padEnd(27)}${user.padEnd(12)}${level.padEnd(8)}${text}\n`,
  },
  yaml: {
    head: 'items:\n',
    item: ({ id, time, user, level, ms, title, text }) =>
      `  - id: ${id}\n    created_at: "${time}"\n    author:\n      login: ${user}\n    level: ${level}\n` +
      `    duration_ms: ${ms}\n    title: ${title}\n    body: ${text}\n`,
  },
  xml: {
    head: '<?xml version="1.0"?>\n<items>\n',
    item: ({ id, time, user, level, title, text }) =>
      `  <item id="${id}" created="${time}" level="${level}"><author>${user}</author>` +
      `<title>${title}</title><body>${text}</body></item>\n`,
    tail: '</items>\n',
  },
  html: {
    head: '<!doctype html>\n<html><head><title>Reports</title></head><body><main>\n',
    item: ({ id, user, title, text }) =>
      `<section class="report"><h2>${title}</h2><p>${text}. By <a href="/reports/${id}">${user}</a>.</p></section>\n`,
    tail: '</main></body></html>\n',
  },
  markdown: {
    head: '# Reports\n\n',
    item: ({ id, user, ms, title, text }) =>
      `## ${title}\n\n${text}.\n\n- By [${user}](/reports/${id})\n- Took \`${ms}\` ms\n\n`,
  },
  text: { item: ({ id, title, text }) => `${text}. Then came ${title}.${id % 4 === 3 ? '\n\n' : ' '}` },
  code: {
    head: "import { report } from './report.js';\n\n",
    item: ({ id, level, ms, title, text }) =>
      `// ${text}\nexport function step${id}(job) {\n  if (job.ms > ${ms}) {\n` +
      `    return report('${level}', '${title}');\n  }\n  return null;\n}\n\n`,
  },
  diff: {
    item: ({ id, ms, user, title, text }) =>
      `diff --git a/notes/${id}.txt b/notes/${id}.txt\n--- a/notes/${id}.txt\n+++ b/notes/${id}.txt\n` +
      `@@ -${ms},3 +${ms},3 @@\n ${user}\n-${title}\n+${text}\n end\n`,
  },
  snapshot: {
    head: '- main [ref=e1]:\n',
    item: ({ id, title, text }) =>
      `  - article [ref=e${3 * id + 2}]:\n    - link "${title}" [ref=e${3 * id + 3}] [cursor=pointer]:\n` +
      `      - /url: /reports/${id}\n    - paragraph [ref=e${3 * id + 4}]: ${text}\n`,
  },
  records: {
    head: '# Reports\n\n',
    item: ({ id, user, ms, title, text }) =>
      `## ${title}\n**Id**: ${id}\n**Author**: ${user}\n**Duration**: ${ms} ms\n\n${text}.\n\n`,
  },
  blocks: {
    item: ({ id, time, user, text }) => `Id: ${id}\nFrom: ${user}\nDate: ${time}\nSubject: ${text}\n\n`,
  },
  commits: {
    item: ({ id, time, user, text }) =>
      `commit ${id.toString(16).padStart(40, 'a')}\nAuthor: ${user} <${user}@example.org>\nDate:   ${time}\n\n    ${text}\n\n`,
  },
  calendar: {
    head: 'BEGIN:VCALENDAR\nVERSION:2.0\n',
    item: ({ id, time, title, text }) =>
      `BEGIN:VEVENT\nUID:${id}\nDTSTART:${time.replaceAll(/[-:]|\.\d+/g, '')}\nSUMMARY:${title}\n` +
      `DESCRIPTION:\n ${text}\nEND:VEVENT\n`,
    tail: 'END:VCALENDAR\n',
  },
  totals: {
    head: 'id,author,duration_ms,body\n',
    item: ({ id, user, ms, text }) => `${id},${user},${ms},"${text}"\n${id % 20 === 19 ? 'Subtotal,,25000,\n' : ''}`,
  },
} satisfies Record<string, Format>;
export type FormatName = keyof typeof FORMATS;

// Some of these also occur in the questions, and some are non-ASCII, as in real results.
const COMMON_WORDS = `the to of and in for is on with was request error user failed after update server date timeout
  account storage limit valid region manager job queue cache retry payment connection session café don’t`.split(/\s+/);
const SYLLABLES = 'ba ke lo mi nu ra se ti vo zu fa gre plo sta wen dor'.split(' ');
const RARE_WORD_COUNT = 20_000;
const PHRASE_COUNT = 50_000;
const BATCH_ITEMS = 1000;

function createRandomGenerator() {
  let state = 1;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Returns three-word phrases whose word frequencies follow Zipf's law. */
function generatePhrases() {
  const random = createRandomGenerator();
  const rare = Array.from({ length: RARE_WORD_COUNT }, (_, index) =>
    (index + SYLLABLES.length).toString(16).replace(/./g, (digit) => SYLLABLES[Number.parseInt(digit, 16)]!),
  );
  const words = [...COMMON_WORDS, ...rare];
  const pickWord = () => words[Math.floor(words.length ** random()) - 1];
  return Array.from({ length: PHRASE_COUNT }, () => `${pickWord()} ${pickWord()} ${pickWord()}`);
}

const phrases = generatePhrases();

/** Writes about `bytes` bytes unless the file exists. Returns the file name, which gives no format hint. */
export function writeInput(directory: string, formatName: FormatName, bytes: number) {
  const name = `input-${Object.keys(FORMATS).indexOf(formatName)}-${bytes}`;
  if (existsSync(join(directory, name))) return name;
  const format: Format = FORMATS[formatName];
  const random = createRandomGenerator();
  const pickPhrase = () => phrases[Math.floor(random() * PHRASE_COUNT)]!;
  const file = openSync(join(directory, name), 'w');
  let batch = format.head ?? '';
  let probeCount = 0;
  for (let id = 0, size = 0; size < bytes; id++) {
    const isProbeDue = probeCount < PROBES.length && size > (bytes * (probeCount + 1)) / (PROBES.length + 1);
    const fillerText = `${pickPhrase()} ${pickPhrase()}, ${pickPhrase()} ${pickPhrase()} ${id === 0 ? NONCE_PLACEHOLDER : pickPhrase()}`;
    const item = format.item({
      id,
      time: new Date(Date.UTC(2024, 0) + id * 1370).toISOString(),
      user: `user${Math.floor(random() * 500)}`,
      level: random() < 0.9 ? 'INFO' : random() < 0.7 ? 'WARN' : 'ERROR',
      ms: Math.ceil(5000 * random() ** 3),
      title: pickPhrase(),
      text: isProbeDue ? PROBES[probeCount++]!.text : fillerText,
    });
    size += Buffer.byteLength(item);
    batch += item;
    if (id % BATCH_ITEMS > 0) continue;
    writeSync(file, batch);
    batch = '';
  }
  writeSync(file, batch + (format.tail ?? ''));
  closeSync(file);
  return name;
}
