import { expect, test } from 'vitest';
import { createScanner } from '../../../src-core/engine/search/scan.ts';
import { extractTerms } from '../../../src-core/engine/search/terms.ts';
import { createArray } from '../fixtures.ts';

function findMatchedWords(question: string, text: string) {
  const terms = extractTerms(question, '');
  const words: string[] = [];
  createScanner(terms)(text, (start, end, term) => {
    if (terms[term]!.kind !== 'phrase' && !terms[term]!.isSubword) words.push(text.slice(start, end));
  });
  return words;
}

test.each([
  ['any case and inflection', 'policy', 'POLICY, Policies and a repolicy', ['POLICY', 'Policies']],
  ['a short word inside camelCase', 'ip', 'podIp, zip and ipsum', ['Ip']],
  ['a word that ends the text', 'db', 'the db', ['db']],
  ['decomposed accents', 'école', 'E\u0301cole and école', ['E\u0301cole', 'école']],
  ['Cyrillic', 'ошибка', 'Ошибка: ОШИБКА', ['Ошибка', 'ОШИБКА']],
  ['an inflection that drops a silent e', 'file', 'filing a filter, filed', ['filing', 'filed']],
  ['a dotted capital I', 'İzmir', 'Şube İzmir', ['İzmir']],
  ['either character for micro', '5\u00b5s 7\u03bcF', '5\u03bcs 7\u00b5F', ['5\u03bcs', '7\u00b5F']],
  ['Chinese', '温度', '窑炉温度很高', ['温度']],
  ['an identifier in other spellings', 'display_name', 'displayName, display name', ['displayName', 'display name']],
  ['a number only where it is whole', '3.4', '3.45 13.4 v3.4', ['3.4']],
])('matches %s', (_, question, text, expected) => {
  expect(findMatchedWords(question, text)).toEqual(expected);
});

test('distinguishes letters that share their low byte', () => {
  expect(findMatchedWords('kiln', 'ūiln kũln kiln')).toEqual(['kiln']);
});

test('matches a word once when it crosses a prefilter window boundary', () => {
  for (const padding of createArray(12, (step) => 16_384 - 8 + step)) {
    expect(findMatchedWords('glaze v2', `${'.'.repeat(padding)}glaze v2`)).toEqual(['glaze', 'v2']);
    expect(findMatchedWords('v2', `${'.'.repeat(padding)}v2`)).toEqual(['v2']);
  }
});

test('ignores stale prefilter bytes from a longer text', () => {
  expect(findMatchedWords('kiln', 'a kiln')).toEqual(['kiln']);
  expect(findMatchedWords('kiln', 'a k')).toEqual([]);
});

test('matches more words and identifiers than the prefilter has bits', () => {
  const words = createArray(26, (index) => `${String.fromCharCode(97 + index)}ropl`);
  const all = [...words, ...createArray(40, (index) => `${index + 10}x7`)];
  expect(findMatchedWords(all.join(' '), all.toReversed().join(', '))).toEqual(all.toReversed());
});
