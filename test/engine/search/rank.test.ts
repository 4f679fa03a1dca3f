import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { isCertainlyMatched, isWeaklyMatched, orderMatches } from '../../../src-core/engine/search/order.ts';
import { createSearchContext, type SearchContext } from '../../../src-core/engine/search/search-context.ts';
import { searchSemantically } from '../../../src-core/engine/search/semantic-search.ts';
import { getNodeText } from '../../../src-core/formats/document.ts';
import {
  createSchema,
  DEFAULT_LENGTH,
  generateDocument,
  SEEDS,
  type DocumentOptions,
  type Sample,
} from './generated-documents.ts';

// The intents separate their terms with "of": a stop word prevents a phrase term.

interface RankOptions extends DocumentOptions {
  getMatches?: (context: SearchContext) => { unit: number }[] | Promise<{ unit: number }[]>;
}

const toSample = (sample: string | Sample): Sample => (typeof sample === 'string' ? { text: sample } : sample);
const repeatText = (text: string, count: number) => Array.from({ length: count }, () => text);

/** Returns the rankings that differ from the order of `expected`. Both document orders are tried, so a tie differs. */
async function findMisrankings(intent: string, expected: (string | Sample)[], options: RankOptions = {}) {
  const { getMatches = ({ ranking }) => ranking.matches } = options;
  const expectedSamples = expected.map(toSample);
  const misrankings: { seed: number; actual: Sample[] }[] = [];
  for (const seed of SEEDS) {
    for (const samples of [expectedSamples, expectedSamples.toReversed()]) {
      const { schema, sampleIndexByUnit } = generateDocument(seed, samples, options);
      const matches = await getMatches(createSearchContext(schema, intent));
      const actual = matches.flatMap(({ unit }) => samples[sampleIndexByUnit.get(unit) ?? -1] ?? []);
      if (!isDeepStrictEqual(actual, expectedSamples)) misrankings.push({ seed, actual });
    }
  }
  return misrankings;
}

const searchSamples = (intent: string, samples: (string | Sample)[], options: DocumentOptions = {}) =>
  createSearchContext(generateDocument(SEEDS[0]!, samples.map(toSample), options).schema, intent);

describe('BM25', () => {
  test('ranks a rare term above a common term', async () => {
    expect(
      await findMisrankings('walnut of cobalt of marble', ['cobalt', 'marble', 'walnut'], {
        background: [...repeatText('marble', 4), ...repeatText('walnut', 30)],
      }),
    ).toEqual([]);
  });

  test('counts a unit once in the document frequency, however often it repeats the term', async () => {
    expect(
      await findMisrankings('walnut of cobalt', ['cobalt', 'walnut'], {
        background: ['cobalt '.repeat(20), ...repeatText('walnut', 4)],
      }),
    ).toEqual([]);
  });

  test('ranks a higher term frequency first', async () => {
    expect(await findMisrankings('cobalt', ['cobalt '.repeat(4), 'cobalt '.repeat(2), 'cobalt'])).toEqual([]);
  });

  test('saturates term frequency: two distinct terms outrank many repeats of one', async () => {
    expect(
      await findMisrankings('cobalt of walnut', ['cobalt walnut', 'cobalt '.repeat(20)], { background: ['walnut'] }),
    ).toEqual([]);
  });

  test('ranks a shorter unit first at equal term frequency', async () => {
    expect(
      await findMisrankings(
        'cobalt',
        [0.5, 0.8, 3].map((factor) => ({ text: 'cobalt', length: factor * DEFAULT_LENGTH })),
      ),
    ).toEqual([]);
  });

  test('normalizes length only in part: a long unit with both terms outranks a short unit with one', async () => {
    expect(
      await findMisrankings(
        'cobalt of walnut',
        [
          { text: 'cobalt walnut', length: 3 * DEFAULT_LENGTH },
          { text: 'cobalt', length: DEFAULT_LENGTH / 3 },
        ],
        { background: ['walnut'] },
      ),
    ).toEqual([]);
  });

  test('caps the length bonus: a repeated term outranks a unit of little more than the term', async () => {
    expect(await findMisrankings('cobalt', ['cobalt cobalt', { text: 'cobalt', length: 14 }])).toEqual([]);
  });

  test('finds the best match after more weak matches than the ranking keeps', () => {
    const records = [...repeatText('walnut zaaaaa', 500), 'walnut cobalt'].map((notes) => ({ notes }));
    const { schema, ranking } = createSearchContext(createSchema(JSON.stringify(records)), 'walnut of cobalt');
    expect(getNodeText(schema.document, ranking.matches[0]!.node + 1)).toBe('walnut cobalt');
  });
});

describe('term weights', () => {
  test.each<[string, string, string[]]>([
    ['a question term above an expansion term', 'walnut | cobalt', ['walnut', 'cobalt']],
    ['two expansion terms above one question term', 'walnut | cobalt of marble', ['cobalt marble', 'walnut']],
    ['a term that the expansion repeats above another', 'walnut of cobalt | cobalt', ['cobalt', 'walnut']],
    ['an identifier above a word', 'walnut of 48213', ['48213', 'walnut']],
    ['a proper name above a word', 'walnut of Cobalt', ['cobalt', 'walnut']],
    ['an identifier above a proper name', 'walnut of Cobalt of 48213', ['48213', 'cobalt']],
    ['a word above a generic word', 'record of cobalt', ['cobalt', 'record']],
    ['a word above the plural that names the records', 'which releases have cobalt', ['cobalt', 'release']],
    ['a whole identifier above its subwords', 'cobalt_walnut', ['cobaltWalnut', 'walnut cobalt']],
    [
      'a word, then part of a hyphenated word, then part of an identifier',
      'copper_velvet of cobalt-walnut of marble',
      ['marble', 'cobalt', 'copper'],
    ],
    ['a Chinese word above a bigram that spans two words', '温度控制', ['温度', '度控']],
  ])('ranks %s', async (_, intent, expected) => {
    expect(await findMisrankings(intent, expected)).toEqual([]);
  });

  test('ranks a phrase above the same terms in reverse order', async () => {
    expect(await findMisrankings('cobalt walnut', ['cobalt walnut', 'walnut cobalt'])).toEqual([]);
  });

  test('ranks a phrase above the same terms with a word between them', async () => {
    expect(await findMisrankings('cobalt walnut', ['cobalt walnut', 'cobalt zaaaaa walnut'])).toEqual([]);
  });

  test('ranks a third term above a phrase', async () => {
    expect(await findMisrankings('cobalt walnut of marble', ['marble walnut cobalt', 'cobalt walnut'])).toEqual([]);
  });

  test('ignores stop words', () => {
    expect(searchSamples('what is the cobalt', ['what is the', 'cobalt']).ranking.matches.length).toBe(1);
  });
});

describe('hit strength', () => {
  test.each([
    ['connections', 'connected', 'connectome'],
    ['policies', 'policy', 'policyholder'],
  ])('for %j, ranks the inflection %j above the prefix match %j', async (intent, inflection, prefixMatch) => {
    expect(await findMisrankings(intent, [inflection, prefixMatch])).toEqual([]);
  });

  test('ranks a hit in text above a hit in a URL', async () => {
    expect(await findMisrankings('cobalt', ['cobalt', { text: '', urlPath: 'cobalt' }])).toEqual([]);
  });

  test('does not add up hits in a URL', async () => {
    expect(await findMisrankings('cobalt', ['cobalt', { text: '', urlPath: 'cobalt/'.repeat(8) }])).toEqual([]);
  });

  test('matches a key only where its value is not empty', () => {
    const records = Array.from({ length: 30 }, (_, id) => ({ id, cobalt: id === 17 ? 'zaaaaa' : null }));
    const { schema, ranking } = createSearchContext(createSchema(JSON.stringify(records)), 'cobalt');
    expect(ranking.matches.map(({ node }) => getNodeText(schema.document, node + 1))).toEqual(['17']);
  });
});

describe('neighbor credit', () => {
  const samples = [
    { text: 'cobalt walnut' },
    { text: 'cobalt', following: ['walnut'] },
    { text: 'cobalt', following: ['', 'walnut'] },
    { text: 'cobalt', following: ['', '', 'walnut'] },
  ];

  test.each(['prose', 'messages'] as const)('decreases with distance in %s', async (layout) => {
    expect(await findMisrankings('cobalt of walnut', samples, { layout })).toEqual([]);
  });

  test('does not apply to independent records', () => {
    const { ranking } = searchSamples('cobalt of walnut', samples.slice(1));
    expect(new Set(ranking.matches.map(({ score }) => score)).size).toBe(1);
  });
});

describe('diversity', () => {
  const getMatches = (context: SearchContext) => orderMatches(context, context.ranking.matches);
  const getTexts = (context: SearchContext) =>
    getMatches(context).map(({ node }) => {
      const { text, textStart, next } = context.schema.document;
      return text.slice(textStart[node], textStart[next[node]!]);
    });

  test('puts the best match of each need before the second best of any', () => {
    const texts = getTexts(
      searchSamples('cobalt of marble of velvet\nwalnut', [...repeatText('cobalt marble velvet', 3), 'walnut']),
    );
    expect(texts.findIndex((text) => text.includes('walnut'))).toBeLessThan(2);
  });

  test('ranks the match of a rare term high, although others have four terms to its one', () => {
    const intent = 'cobalt of marble of velvet of copper of walnut';
    const samples = [...repeatText('cobalt marble velvet copper', 6), 'walnut'];
    const normalizedScore = getMatches(searchSamples(intent, samples)).find(
      ({ termScores }) => termScores[4]! > 0,
    )!.normalizedScore;
    expect(normalizedScore).toBeGreaterThan(0.5);
  });

  test('keeps the match of a need whose terms score below hundreds of others', () => {
    const notes = [...repeatText('cobalt marble velvet', 500), ...repeatText('walnut', 900)];
    const schema = createSchema(JSON.stringify(notes.map((note) => ({ note }))));
    expect(getTexts(createSearchContext(schema, 'cobalt marble velvet\nwalnut')).slice(0, 2).join()).toContain(
      'walnut',
    );
  });
});

describe('semantic fusion', () => {
  const SIMILARITIES = { price: 1, tariff: 0.8, invoice: 0.45, budget: 0.35 };
  /** A mock of the embedding model. */
  const scorer = {
    scorePassages: async (_: string, texts: string[]) =>
      texts.map((text) => Object.entries(SIMILARITIES).find(([word]) => text.includes(word))?.[1] ?? 0),
  };
  const getMatches = async (context: SearchContext) => (await searchSemantically(context, scorer))!.rankedMatches;
  const intent = 'cobalt of marble of velvet';

  test('ranks a partial lexical match between strong and weak semantic matches', async () => {
    expect(await findMisrankings(intent, ['price.', 'cobalt', 'budget.'], { getMatches })).toEqual([]);
  });

  test('ranks the second occurrence of a chunk below a slightly less similar chunk', async () => {
    expect(await findMisrankings(intent, ['price.', 'tariff.', 'price.', 'invoice.'], { getMatches })).toEqual([]);
  });
});

describe('match reliability', () => {
  test.each<[string, string, string[], boolean]>([
    ['an identifier in one record', 'owner of ORD-48213', ['ORD-48213'], true],
    ['an identifier in many records', 'owner of ORD-48213', repeatText('ORD-48213', 4), false],
    ['an identifier in a list query', 'every ORD-48213', ['ORD-48213'], false],
    ['an identifier among the expansion terms', 'owner | ORD-48213', ['ORD-48213'], false],
    ['half of the words', 'owner of cobalt', ['cobalt'], false],
    ['every word in one record', 'walnut of cobalt', ['walnut cobalt', 'walnut', 'walnut'], true],
    ['every word in two records', 'walnut of cobalt', repeatText('walnut cobalt', 2), false],
    ['two needs', 'walnut\ncobalt', ['walnut cobalt'], false],
  ])('isCertainlyMatched for %s', (_, intent, samples, expected) => {
    expect(isCertainlyMatched(searchSamples(intent, samples))).toBe(expected);
  });

  test.each<[string, string[], boolean]>([
    ['one of three question terms', ['cobalt'], true],
    ['two of three question terms, in different records', ['cobalt', 'marble'], false],
    ['one expansion term', ['copper'], true],
    ['two expansion terms', ['copper walnut'], false],
  ])('isWeaklyMatched for %s', (_, samples, expected) => {
    expect(isWeaklyMatched(searchSamples('cobalt of marble of velvet | copper walnut silver', samples))).toBe(expected);
  });
});

describe('log entries', () => {
  function searchLog(intent: string, messages: string[]) {
    const lines = [...repeatText('heartbeat sent', 40), ...messages].map(
      (message, index) => `${new Date(Date.UTC(2024, 4, 1, 0, 0, index)).toISOString()} INFO ${message}`,
    );
    const { schema, ranking } = createSearchContext(createSchema(lines.join('\n')), intent);
    const getMessage = (node: number) => getNodeText(schema.document, node).split(' INFO ')[1];
    return ranking.matches.map(({ node, duplicateEntries }) => [node, ...duplicateEntries].map(getMessage));
  }

  test('groups entries with the same template and the same terms', () => {
    expect(searchLog('cobalt', ['cobalt job 701 done', 'cobalt job 702 was cancelled', 'cobalt job 703 done'])).toEqual(
      [['cobalt job 701 done', 'cobalt job 703 done'], ['cobalt job 702 was cancelled']],
    );
  });

  test('keeps one match for every distinct set of terms within a template', () => {
    const ids = [701, 702, 703, 704, 705, 706, 707];
    const messages = Array.from(
      { length: 2 ** ids.length - 1 },
      (_, index) => `moved ${ids.map((id, bit) => ((index + 1) & (1 << bit) ? id : 999)).join(' ')}`,
    );
    const groups = searchLog(ids.join(' of '), messages);
    expect(new Set(groups.map((group) => group.join('\n')))).toEqual(new Set(messages));
  });

  test('expands an error query with the words that logs use for errors', () => {
    expect(searchLog('what went wrong', ['fatal signal received'])).toEqual([['fatal signal received']]);
  });
});
