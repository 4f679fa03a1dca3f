import { expect, test } from 'vitest';
import { parseNumberInput } from '../../renderer/settings/number-input.ts';

test.each([
  ['2000', false, 2000],
  ['2,000', false, 2000],
  ['2\u202f000', false, 2000],
  ["2'000", false, 2000],
  ['1.000.000', false, 1_000_000],
  ['0.075', true, 0.075],
  ['0,075', true, 0.075],
  ['2,5', true, 2.5],
  ['.5', true, 0.5],
  ['1.8750', true, 1.875],
  ['1,234.5', true, 1234.5],
  ['1.234,5', true, 1234.5],
  ['1,000,00', false, NaN],
  ['0x10', false, NaN],
  ['lots', false, NaN],
])('parses %s (allowsFraction: %s) as %d', (text, allowsFraction, value) => {
  expect(parseNumberInput(text, allowsFraction)).toEqual({ value });
});

test.each([
  ['2.000', false, '2000 or 2'],
  ['2.500', false, '2500'],
  ['1,250', true, '1250 or 1.25'],
  ['1.875', true, '1875 or 1.8750'],
])('reports %s (allowsFraction: %s) as ambiguous, and suggests %s', (text, allowsFraction, spellings) => {
  const { value, ambiguity } = parseNumberInput(text, allowsFraction);
  expect(value).toBeNaN();
  expect(ambiguity?.split('Write ')[1]).toBe(`${spellings}.`);
});
