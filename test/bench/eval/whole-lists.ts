// Measures the tokens of the intent `all` on lists of JSON records, and whether it preserves the facts.
import { isJsonObject } from '../../../src-core/common/json.ts';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { readPayload, type Case } from './corpus.ts';
import { findMissingFacts } from './judge.ts';
import { formatTable, formatPercent, sumValues } from './table.ts';
import type { WrappedReplay } from './wrapped-replay.ts';

type Metric = 'pages' | 'originalTokens' | 'tokens' | 'cases' | 'kept';
type Row = Record<Metric, number> & { payload: string; missing: string[]; text: string };

const MIN_RECORD_COUNT = 5;
const MAX_PAGE_COUNT = 100;

/** True for an array of objects, and for an object in which one such array is over half of the text. */
function isRecordList(text: string) {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return false;
  }
  const size = JSON.stringify(value).length;
  return (isJsonObject(value) ? Object.values(value) : [value]).some(
    (list) =>
      Array.isArray(list) &&
      list.length >= MIN_RECORD_COUNT &&
      list.every(isJsonObject) &&
      JSON.stringify(list).length > size / 2,
  );
}

/** Parses the `winnow_query` arguments for the next page from the notice in `reply`. */
function parseNextPageArguments(reply: string): Record<string, unknown> | undefined {
  const [, handle, offset] = /^\[winnow (wn_\w+)\].*\boffset\W{1,3}(\d+)/m.exec(reply) ?? [];
  return handle ? { handle, intent: 'all', offset: Number(offset) } : undefined;
}

async function readAllPages(winnow: WrappedReplay, entry: Case) {
  const pages = [await winnow.ask(entry, 'all')];
  for (let next = parseNextPageArguments(pages[0]!); next; next = parseNextPageArguments(pages.at(-1)!)) {
    if (pages.push(await winnow.call('winnow_query', next)) > MAX_PAGE_COUNT) {
      throw new Error(`${entry.payload} has more than ${MAX_PAGE_COUNT} pages`);
    }
  }
  return pages;
}

export async function measureWholeLists(winnow: WrappedReplay, cases: Case[]) {
  const rows: Row[] = [];
  for (const group of Map.groupBy(cases, (entry) => entry.path).values()) {
    const first = group[0]!;
    const original = readPayload(first);
    if (!isRecordList(original)) continue;
    const pages = await readAllPages(winnow, first);
    const text = pages.join('\n');
    // A count case has no facts: the caller derives the count from the records.
    const missingByCase = group.filter(({ kind }) => kind !== 'count').map((entry) => findMissingFacts(text, entry));
    rows.push({
      payload: first.payload,
      pages: pages.length,
      originalTokens: countTokens(original),
      tokens: countTokens(text),
      cases: missingByCase.length,
      kept: missingByCase.filter((missing) => missing.length === 0).length,
      missing: missingByCase.flat(),
      text,
    });
  }
  if (rows.length === 0) throw new Error('No payload is a list of JSON records');

  const createTableRow = (name: string, group: Row[]) => {
    const sumMetric = (key: Metric) => sumValues(group.map((row) => row[key]));
    return {
      Payload: name,
      Pages: sumMetric('pages'),
      'Original tokens': sumMetric('originalTokens'),
      Tokens: sumMetric('tokens'),
      Share: formatPercent(sumMetric('tokens'), sumMetric('originalTokens')),
      'Cases with all facts': `${sumMetric('kept')} of ${sumMetric('cases')}`,
    };
  };
  return {
    rows,
    report: formatTable([...rows.map((row) => createTableRow(row.payload, [row])), createTableRow('all', rows)]),
  };
}
