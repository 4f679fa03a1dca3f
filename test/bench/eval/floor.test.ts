import { expect, test } from 'vitest';
import { findFloorViolations } from './floor.ts';

const floor = { logs: { full: 9, 'no-sql': 8, bare: 5 } };

test('a gain in one mode does not offset a loss in another', () => {
  const counts = { logs: { full: 12, 'no-sql': 8, bare: 4 } };
  expect(findFloorViolations(counts, floor)).toEqual([expect.stringMatching(/^logs, bare: 4 /)]);
});

test('a corpus that has a floor but was not measured is a violation', () => {
  expect(findFloorViolations({}, floor)).toEqual([expect.stringMatching(/^logs: /)]);
});
