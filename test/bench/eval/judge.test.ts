import { expect, test } from 'vitest';
import { findMissingFacts, isWrongCount } from './judge.ts';

const findMissing = (reply: string, ...facts: string[]) =>
  findMissingFacts(reply, { kind: 'lookup', facts, about: [] });
const hasCount = (reply: string, answer = '71') =>
  findMissingFacts(reply, { kind: 'count', facts: [], answer, about: ['Failed', 'c++'] }).length === 0;

test('returns the missing facts', () => {
  expect(findMissing('the port is 8080', 'port is 8080', 'host')).toEqual(['host']);
});

test.each([
  ['**Use** the `retry`\n   option', 'use the retry option'],
  ['caf\\u00e9 \\"open\\"', 'café "open"'],
  ['cafe\u0301', 'café'],
  ['one\\nTwo', 'one two'],
  ['a (b) [c]+', '(b) [c]+'],
  ['256, then 25.', '25'],
])('finds in %j the fact %j', (reply, fact) => {
  expect(findMissing(reply, fact)).toEqual([]);
});

test.each(['256', '125', ''])('does not find 25 in %j', (reply) => {
  expect(findMissing(reply, '25')).toEqual(['25']);
});

test.each(['71 of 400 records failed', 'FAILED: 71', 'passed 3, failed 71; skipped 2', 'c++ (71)'])(
  'accepts %j as the count',
  (reply) => expect(hasCount(reply)).toBe(true),
);

test.each([
  '3 of 71 failed',
  'failed on line 71',
  'failed on page 71',
  '71 more failed',
  'failed after 71.5 s',
  'failed at 10:71',
  'failed: 710',
  'failed: x71',
  '71 passed, 3 failed',
  '71\nfailed',
  '71 unfailed',
  'SQL: SELECT 71 AS failed FROM result\n3',
  'Coverage: 71 failed',
  'SQL: SELECT n FROM result\nn\n1\n2\n3\n71',
  'SQL: SELECT COUNT(*) FROM result\n3\n\n71',
  `71 ${'x '.repeat(200)} failed`,
])('rejects %j as the count', (reply) => expect(hasCount(reply)).toBe(false));

test('ignores a thousands separator', () => {
  expect(hasCount('1,200 failed', '1200')).toBe(true);
  expect(hasCount('1,200 failed', '200')).toBe(false);
});

test.each(['SQL: SELECT COUNT(*) FROM result\n71', 'Complete.\nSQL: SELECT n FROM result\nn\n1\n2\n71\n\nMore text'])(
  'accepts the count in the short SQL output of %j',
  (reply) => expect(hasCount(reply)).toBe(true),
);

test('ignores facts in the lines that repeat the input of the caller', () => {
  const reply = "SQL: SELECT city FROM result WHERE name = 'Ada'\nOslo\n\nCoverage: Grace no match";
  expect(findMissing(reply, 'Ada', 'Oslo', 'Grace')).toEqual(['Ada', 'Grace']);
});

test.each([
  ['SQL: SELECT COUNT(*) FROM result\n70', true],
  ['SQL: SELECT COUNT(*) FROM result\n71', false],
  ['70 failed', false],
])('isWrongCount(%j) is %s', (reply, expected) => {
  expect(isWrongCount(reply, { kind: 'count', facts: [], answer: '71', about: ['failed'] })).toBe(expected);
});
